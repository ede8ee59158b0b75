"""A volume and an address that the user already has."""

from __future__ import annotations

import pytest

SHOP = {"deployment": "shop"}


def own(cloud, location=None):
    volume, address = cloud.operator.create_volume("ledger", location), cloud.operator.create_address(location=location)
    options = {"data_volumes": [{"name": "data", "source": "ledger"}], cloud.profile.own_address_option: address.ips[0]}
    return {volume.id, address.id}, options


def attached(cloud):
    if cloud.speed != 1:
        cloud.backend.settings.skipped += 60  # Linode releases a deleted instance's volumes a moment later.
    return {each.id: each.attached_to for each in cloud.held() if each.kind in ("volume", "address")}


def marks(cloud):
    keys = ("description", "tags", "labels", "metadata")
    return {each.id: [each.size, *map(each.raw.get, keys)] for each in cloud.held() if each.kind != "instance"}


def test_they_survive_a_replacement_and_a_purge_of_everything(cloud):
    ids, options = own(cloud)
    before = marks(cloud)

    result = cloud.as_predicted("db1", **SHOP, **options, on_drift="update", expires_in="1h")

    assert ids <= {each["id"] for each in result.of("db1")["resources"] if not each["created"]}
    cloud.ok("db1", **SHOP, **options, state="replaced")
    assert attached(cloud) == dict.fromkeys(ids, cloud.instances()["db1"].id)

    cloud.as_predicted(**SHOP, all=True, state="absent", purge_volumes=True)

    assert (attached(cloud), marks(cloud)) == (dict.fromkeys(ids), before)


def test_they_survive_a_rollback_an_undo_and_a_teardown(simulator):
    ids, options = own(simulator)
    simulator.operator.allow("instance", 1)
    groups = [{"names": "db1", **options}, {"names": "db2"}]
    assert simulator.run(groups=groups, on_failure="rollback_all", preflight=False, concurrency=1).failed
    assert (attached(simulator), simulator.instances()) == (dict.fromkeys(ids), {})

    simulator.ok("db1", state="absent", undo=dict(simulator.ok("db1", **options)))
    simulator.ok("db1")
    simulator.as_predicted("db1", **options)
    assert attached(simulator) == dict.fromkeys(ids, simulator.instances()["db1"].id)
    simulator.ok("db1", **options, state="absent", purge_volumes=True)

    assert (attached(simulator), simulator.instances()) == (dict.fromkeys(ids), {})


def test_one_that_cannot_be_used_is_refused_before_any_write(simulator):
    _ids, options = own(simulator)
    simulator.ok("db1", **options, **SHOP)
    simulator.ok("old", data_volumes=[{"name": "data", "size": 10}])
    simulator.ok("old", state="absent")
    [ours] = [each for each in simulator.held("volume") if not each.attached_to]
    cases = [({option: value}, "conflict") for option, value in options.items()]
    for source, code in (("legder", "not_found"), (ours.id, "conflict")):
        cases.append(({"data_volumes": [{"name": "data", "source": source}]}, code))

    for wanted, code in cases:
        refused = simulator.run("db2", **wanted)
        assert (refused.causes, refused.writes) == ({("preflight", code)}, []), wanted

    for wanted in ({"names": "db2, db3", **options}, {"names": "db2", "data_volumes": [{"name": "data"}]}):
        refused = simulator.run(**wanted)
        assert (refused.causes, refused.requests) == ({("validate", "invalid_option")}, [])


@pytest.mark.parametrize("simulator", ["gce", "linode"], indirect=True)
def test_they_decide_the_location(simulator):
    option, (first, second) = simulator.profile.placement_option, simulator.profile.places
    ids, options = own(simulator, second)
    refused = simulator.run("db1", **options)
    assert ({step for step, _code in refused.causes}, refused.writes) == ({"preflight"}, [])

    simulator.ok("db1", **options, **{option: [first, second]})

    assert simulator.instances()["db1"].location == second
    assert attached(simulator) == dict.fromkeys(ids, simulator.instances()["db1"].id)
