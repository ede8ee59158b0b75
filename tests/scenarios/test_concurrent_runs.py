"""Two controllers at work on one cloud at the same time."""

from __future__ import annotations

import pytest

from support.races import race

VOLUMES = [{"name": "data", "size": 10}]


def check_same_names(cloud, names):
    wanted = {"names": names, "data_volumes": VOLUMES, "on_failure": "rollback", **cloud.profile.address}

    results = race(cloud, wanted, wanted)

    instances = cloud.instances()
    assert sorted(instances) == names
    for kind in ("address", "volume"):
        assert sorted(each.attached_to or "" for each in cloud.held(kind)) == sorted(e.id for e in instances.values())
    for name in names:
        assert [result.of(name)["id"] for result in results] == [instances[name].id] * 2
        assert [result.outcomes[name] for result in results].count("created") == 1


@pytest.mark.parametrize("list_lag", [0, 9.5])
def test_the_same_names_end_as_one_instance_each(simulator, list_lag):
    simulator.backend.settings.list_lag = list_lag

    check_same_names(simulator, ["web1", "web2", "web3"])


def test_duplicates_on_the_real_nova(real):
    check_same_names(real, ["web1"])


@pytest.mark.parametrize("list_lag", [0, 9.5])
def test_reused_addresses_are_neither_shared_nor_stolen(openstack, list_lag):
    free = {openstack.operator.create_address().id for _address in range(4)}
    openstack.backend.settings.list_lag = list_lag
    wanted = {"auto_ip": True, "reuse_ips": True}

    results = race(openstack, {"names": "a[1:3]", **wanted}, {"names": "b[1:3]", **wanted})

    addresses = openstack.held("address")
    reported = {each["id"]: (each["public_ip"],) for result in results for each in result["instances"]}
    assert {each.attached_to: each.ips for each in addresses} == reported
    assert len(addresses) == 6
    assert free < {each.id for each in addresses}
    bound = [each.request.path for result in results for each in result.writes if each.status == 200]
    assert len(bound) == len(set(bound)) == 4
