"""The Linode simulator's resizes, rebuilds and reboots, through the real SDK."""

from __future__ import annotations

import math

import pytest

from lab.cloud import Disruption
from lab.linode import Quirks, catalog
from lab.linode.testing import bench, refusal

LARGER = "g6-standard-1"
NEXT = {"image": "linode/debian13", "authorized_keys": ["ssh-ed25519 AAAA next"]}
IN_VPC = {"purpose": "vpc", "subnet_id": catalog.SUBNET, "ipv4": {"nat_1_1": "any"}}
either_way = pytest.mark.parametrize("contrary", [False, True])


@pytest.fixture
def lab():
    with bench() as made:
        made.settings.boot_seconds = 100
        yield made


def launch(lab, contrary=False, **fields):
    lab.simulator.quirks = Quirks.contrary() if contrary else Quirks()
    return f"/linode/instances/{lab.operator.create_instance('web', **fields).id}"


def held(lab, kind="instance"):
    (only,) = (each for each in lab.operator.holdings() if each.kind == kind)
    return only


def outcomes(lab, action):
    return [event["status"] for event in lab.rows("/account/events", {"action": action})]


def disk_sizes(lab, web):
    return [disk["size"] for disk in lab.rows(f"{web}/disks")]


def finish(lab, path, **body):
    lab.post(path, **body)
    lab.wait(200)


@pytest.mark.parametrize(("migration", "moving", "is_up"), [("cold", "resizing", False), ("warm", "running", True)])
def test_a_resize_event_ends_before_the_disk_grows_and_the_instance_runs(lab, migration, moving, is_up):
    web = launch(lab)
    before = held(lab)
    assert lab.post(f"{web}/resize", type=LARGER, migration_type=migration) == {}
    assert (lab.get(web)["status"], held(lab).status) == ("running", "building")
    lab.wait(30)
    assert (lab.get(web)["status"], lab.get(web)["type"], bool(lab.simulator.hosts())) == (moving, LARGER, is_up)
    lab.wait(31)
    assert outcomes(lab, "linode_resize") == ["finished"]
    assert (lab.get(web)["status"], disk_sizes(lab, web)) == ("offline", [25088, 512])
    lab.wait(50)
    after = held(lab)
    assert (after.status, after.size, after.boot_disk, after.ips) == ("running", LARGER, before.boot_disk, before.ips)
    assert disk_sizes(lab, web) == [50688, 512]
    assert lab.operator.disruptions() == [Disruption("web", 0, 110, was_running=True, wipes=0)]


def test_a_stopped_instance_is_resized_cold_and_stays_stopped(lab):
    web = launch(lab, booted=False)
    assert "needs a running" in refusal(lab.post, f"{web}/resize", type=LARGER, migration_type="warm")
    finish(lab, f"{web}/resize", type=LARGER)
    assert (held(lab).status, held(lab).size) == ("stopped", LARGER)
    assert lab.operator.disruptions() == [Disruption("web", 0, 70, was_running=False, wipes=0)]
    assert "already has this plan" in refusal(lab.post, f"{web}/resize", type=LARGER)


def test_a_grown_disk_blocks_the_way_back_until_it_is_shrunk_offline(lab):
    web = launch(lab, type=LARGER)
    disk = f"{web}/disks/{held(lab).boot_disk}"
    assert "more disk" in refusal(lab.post, f"{web}/resize", type="g6-nanode-1")
    finish(lab, f"{disk}/resize", size=9000)
    lab.operator.stop(held(lab))
    finish(lab, f"{disk}/resize", size=100)
    finish(lab, f"{disk}/resize", size=9000)
    assert outcomes(lab, "disk_resize") == ["finished", "failed", "failed"]
    finish(lab, f"{web}/resize", type="g6-nanode-1")
    finish(lab, f"{web}/resize", type=LARGER, allow_auto_disk_resize=False)
    assert (held(lab).size, lab.get(disk)["size"]) == (LARGER, 9000)


def test_a_resize_may_shrink_the_disk_if_it_is_allowed_to(lab):
    web = launch(lab, contrary=True, type=LARGER)
    assert "more disk" in refusal(lab.post, f"{web}/resize", type="g6-nanode-1", allow_auto_disk_resize=False)
    finish(lab, f"{web}/resize", type="g6-nanode-1")
    assert disk_sizes(lab, web) == [25088, 512]


@either_way
def test_a_resize_may_leave_the_placement_group(lab, contrary):
    web = launch(lab, contrary, placement_group={"id": catalog.PLACEMENT_GROUP})
    finish(lab, f"{web}/resize", type=LARGER)
    members = lab.get(f"/placement/groups/{catalog.PLACEMENT_GROUP}")["members"]
    assert bool(lab.get(web)["placement_group"]) == bool(members) == contrary


@pytest.mark.parametrize(("contrary", "status"), [(False, "stopped"), (True, "running")])
def test_a_resize_without_capacity_fails_in_its_event(lab, contrary, status):
    web = launch(lab, contrary)
    lab.operator.sell_out(LARGER)
    finish(lab, f"{web}/resize", type=LARGER)
    assert outcomes(lab, "linode_resize") == ["failed"]
    assert (held(lab).status, held(lab).size, disk_sizes(lab, web)) == (status, "g6-nanode-1", [25088, 512])


def test_a_cold_resize_works_where_a_warm_one_failed(lab):
    web = launch(lab)
    lab.knobs.failing_warm_resizes.add("web")
    finish(lab, f"{web}/resize", type=LARGER, migration_type="warm")
    assert (held(lab).status, held(lab).size) == ("running", "g6-nanode-1")
    finish(lab, f"{web}/resize", type=LARGER)
    assert outcomes(lab, "linode_resize") == ["finished", "failed"]


@pytest.mark.parametrize(("contrary", "status"), [(False, "running"), (True, "rebuilding")])
def test_each_rebuild_brings_new_disks_and_a_new_config(lab, contrary, status):
    web = launch(lab, contrary, metadata={"user_data": "aGk="}, tags=["ours"])
    before, config = held(lab), lab.rows(f"{web}/configs")[0]["id"]
    reply = lab.post(f"{web}/rebuild", **NEXT, type=LARGER)
    assert (reply["image"], reply["status"], reply["type"]) == (NEXT["image"], status, "g6-nanode-1")
    lab.wait(30)
    assert (lab.rows(f"{web}/disks"), lab.simulator.hosts(), held(lab).status) == ([], [], "building")
    lab.wait(170)
    first = held(lab)
    assert (first.status, first.image, first.size, first.ips) == ("running", NEXT["image"], LARGER, before.ips)
    assert (first.raw["tags"], first.raw["has_user_data"]) == (["ours"], False)
    assert "authorized_users" not in first.raw["asked"]
    assert lab.rows(f"{web}/configs")[0]["id"] != config
    finish(lab, f"{web}/rebuild", **NEXT)
    assert len({before.boot_disk, first.boot_disk, lab.simulator.hosts()[0].boot_disk}) == 3
    assert [(each.began, each.ended, each.wipes) for each in lab.operator.disruptions()] == [(0, 100, 1), (200, 300, 1)]


@pytest.mark.parametrize(("fields", "status"), [({}, "running"), ({"booted": False}, "stopped")])
def test_a_rebuild_boots_a_stopped_instance_unless_told_not_to(lab, fields, status):
    finish(lab, f"{launch(lab, booted=False)}/rebuild", **NEXT, **fields)
    assert held(lab).status == status


def test_a_refused_rebuild_changes_nothing(lab):
    web = launch(lab)
    before = held(lab)
    assert "Must provide valid root_pass" in refusal(lab.post, f"{web}/rebuild", image=NEXT["image"])
    assert "image is not valid" in refusal(lab.post, f"{web}/rebuild", **{**NEXT, "image": "linode/debain13"})
    lab.operator.lock(before)
    assert "lock" in refusal(lab.post, f"{web}/rebuild", **NEXT)
    assert (held(lab), lab.operator.disruptions()) == (before, [])


@either_way
def test_a_rebuild_may_lose_volumes_and_legacy_interfaces(lab, contrary):
    web = launch(lab, contrary, interfaces=[IN_VPC])
    lab.operator.move_volume(lab.operator.create_volume("data"), held(lab))
    finish(lab, f"{web}/rebuild", **NEXT)
    assert bool(held(lab, "volume").attached_to) == bool(lab.rows(f"{web}/configs")[0]["interfaces"]) == contrary
    assert len(held(lab).ips) == (2 if contrary else 1)


def test_a_lost_vpc_address_returns_on_request_and_works_after_a_boot(lab):
    web = launch(lab, interfaces=[IN_VPC])
    public, inner = held(lab).ips
    taken = lab.operator.create_instance("other", interfaces=[IN_VPC])
    finish(lab, f"{web}/rebuild", **NEXT)
    config = f"{web}/configs/{lab.rows(f'{web}/configs')[0]['id']}"

    def ask_for(address):
        return lab.client.put(config, data={"interfaces": [{**IN_VPC, "ipv4": {"vpc": address, "nat_1_1": public}}]})

    assert "already in use" in refusal(ask_for, taken.ips[1])
    assert "not a usable one" in refusal(ask_for, "127.0.0.9")
    lab.operator.delete(taken)
    assert ask_for(inner)["interfaces"][0]["active"] is False
    assert (held(lab).ips, lab.simulator.hosts()[0].addresses) == ((public, inner), (public,))
    finish(lab, f"{web}/reboot")
    assert lab.simulator.hosts()[0].addresses == (public, inner)


@pytest.mark.parametrize(("contrary", "left"), [(False, ("error", "")), (True, ("running", "linode/debian12"))])
def test_a_failed_rebuild_still_names_the_new_image(lab, contrary, left):
    web = launch(lab, contrary)
    lab.operator.fail_rebuilds("web")
    finish(lab, f"{web}/rebuild", **NEXT)
    assert (outcomes(lab, "linode_rebuild"), lab.get(web)["image"]) == (["failed"], NEXT["image"])
    assert (held(lab).status, held(lab).image) == left
    finish(lab, f"{web}/rebuild", **NEXT)
    assert (held(lab).status, held(lab).image) == ("running", NEXT["image"])
    assert sum(each.wipes for each in lab.operator.disruptions()) == 1


@pytest.mark.parametrize(("contrary", "status"), [(False, "running"), (True, "rebooting")])
def test_a_reboot_takes_the_host_down_whatever_the_status_says(lab, contrary, status):
    web = launch(lab, contrary)
    before = lab.simulator.hosts()
    lab.post(f"{web}/reboot")
    lab.wait(30)
    assert (lab.get(web)["status"], lab.simulator.hosts()) == (status, [])
    lab.wait(50)
    assert lab.simulator.hosts() == before
    assert outcomes(lab, "linode_reboot") == ["completed" if contrary else "finished"]
    assert [each.ended - each.began for each in lab.operator.disruptions()] == [pytest.approx(60)]


def test_rebooting_a_stopped_instance_boots_it_or_is_refused(lab):
    web = launch(lab, contrary=True)
    lab.operator.stop(held(lab))
    assert "not running" in refusal(lab.post, f"{web}/reboot")
    assert lab.operator.disruptions() == [Disruption("web", 0, math.inf, was_running=True, wipes=0)]
    lab.simulator.quirks = Quirks()
    finish(lab, f"{web}/reboot")
    assert [each.ended for each in lab.operator.disruptions()] == [pytest.approx(75)]


@pytest.mark.parametrize(("action", "body"), [("resize", {"type": LARGER}), ("rebuild", NEXT), ("reboot", {})])
def test_an_instance_is_busy_until_shortly_after_it_runs(lab, action, body):
    web = f"/linode/instances/{lab.create('web')['id']}"
    lab.wait(101)
    assert lab.get(web)["status"] == "running"
    assert "Linode busy." in refusal(lab.post, f"{web}/{action}", **body)
    lab.wait(5)
    lab.post(f"{web}/{action}", **body)
    assert "Linode busy." in refusal(lab.post, f"{web}/{action}", **body)


def test_a_volume_shows_its_new_size_while_it_still_grows(lab):
    lab.knobs.volume_seconds = 15
    volume = f"/volumes/{lab.operator.create_volume('data').id}"
    reply = lab.post(f"{volume}/resize", size=30)
    assert (reply["size"], reply["status"]) == (30, "resizing")
    assert "not active" in refusal(lab.post, f"{volume}/resize", size=40)
    lab.wait(15)
    assert (held(lab, "volume").size, held(lab, "volume").status) == ("30", "active")
    assert "resized up" in refusal(lab.post, f"{volume}/resize", size=20)


def test_the_image_without_ssh_boots(lab):
    web = launch(lab, image="linode/no-ssh")
    assert [host.has_ssh for host in lab.simulator.hosts()] == [False]
    finish(lab, f"{web}/rebuild", **NEXT)
    assert [host.has_ssh for host in lab.simulator.hosts()] == [True]


def test_a_tag_finds_things_in_every_region(lab):
    for region in ("us-east", "eu-central"):
        lab.operator.create_instance(f"web-{region}", region=region, tags=["ours"])
        lab.operator.create_volume(f"data-{region}", region=region, tags=["ours"])
        address = lab.operator.create_address(region=region, tags=["theirs"])
        lab.client.put(f"/networking/reserved/ips/{address.id}", data={"tags": ["ours"]})
    by_tag = {"tags": "ours"}
    for path, wanted in (("/linode/instances", by_tag), ("/volumes", by_tag), ("/networking/ips", {"reserved": True})):
        found = [(row["region"], row["tags"]) for row in lab.rows(path, wanted)]
        assert found == [("us-east", ["ours"]), ("eu-central", ["ours"])]
