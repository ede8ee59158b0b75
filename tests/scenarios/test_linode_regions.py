"""What is particular to several regions, and to the user's own volumes and addresses, on Linode."""

from __future__ import annotations

import pytest


def locations(cloud):
    return {name: each.location for name, each in cloud.instances().items()}


def test_a_type_that_a_region_lists_as_sold_out_costs_no_create_there(linode):
    linode.backend.knobs.sold_out.add(("us-east", "g6-nanode-1"))

    assert linode.ok("web1", region="us-east, eu-central", check=True).of("web1")["location"] == "eu-central"
    result = linode.ok("web[1:2]", region="US-East, eu-central")

    assert locations(linode) == {"web1": "eu-central", "web2": "eu-central"}
    assert len(result.writes) == 2


def test_a_create_whose_job_finds_no_room_gives_up_its_label_before_the_next_region(linode):
    linode.backend.knobs.overbooked.add("us-east")
    linode.backend.knobs.detach_seconds = 30
    linode.backend.quirks.visible_while_deleting = True

    result = linode.ok("web1", region="us-east, eu-central")

    assert locations(linode) == {"web1": "eu-central"}
    assert [each.status for each in result.writes] == [200, 200, 200]


def test_the_accounts_limit_is_no_reason_to_try_another_region(linode):
    linode.operator.allow("instance", 0)

    result = linode.run("web1", region="us-east, eu-central")

    assert (result.causes, len(result.writes)) == ({("create", "quota")}, 1)


@pytest.mark.parametrize("interfaces", ["legacy_config_only", "linode_only"])
def test_own_resources_choose_the_region_and_the_address_is_in_the_create(linode, interfaces):
    linode.backend.knobs.interfaces_for_new_linodes = interfaces
    address, volume = (
        linode.operator.create_address(location="eu-central"),
        linode.operator.create_volume("mine", "eu-central"),
    )
    task = {"region": "us-east, eu-central", "external_ip": f" {address.id} ", "reserved_ip": False}

    linode.ok("web1", **task, data_volumes=[{"name": "data", "source": "mine"}])

    instance = linode.instances()["web1"]
    assert (instance.location, instance.ips) == ("eu-central", (address.id,))
    rerun = linode.ok("web1", **task, data_volumes=[{"name": "data", "source": volume.id}])
    assert (rerun.writes, rerun.of("web1")["drift"]) == ([], [])
    assert [(each.attached_to, each.raw["tags"]) for each in linode.held()[1:]] == [(instance.id, [])] * 2


def test_a_bad_external_ip_is_refused(linode):
    free, ordinary = linode.operator.create_address().id, linode.operator.create_instance("other").ips[0]
    for options in ({"external_ip": "../profile"}, {"external_ip": "::1"}, {"external_ip": free, "reserved_ip": True}):
        refused = linode.run("web1", **options)
        assert (refused.causes, refused.requests) == ({("validate", "invalid_option")}, [])

    refused = linode.run("web1", external_ip=ordinary)

    assert (refused.causes, refused.writes) == ({("preflight", "not_found")}, [])
    assert free in refused["msg"]


def test_a_sold_out_region_refuses_one_create_for_many_names_and_the_rerun_is_cheap(linode):
    launched = linode.ok("web[1:8]", region="us-west, us-east")
    rerun = linode.ok("web[1:8]", region="us-west, us-east")

    assert [each.status for each in launched.writes] == [403] + [200] * 8
    assert not rerun.writes
    assert len(rerun.requests) <= 12
