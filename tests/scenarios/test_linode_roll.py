"""What is particular to Linode in a restart, resize or replacement, and in a search of every region."""

from __future__ import annotations

import re
from dataclasses import replace

import pytest

from lab.linode import Quirks
from lab.linode.catalog import PLACEMENT_GROUP, SUBNET

VOLUME = {"name": "data", "size": 10, "keep": False}
RESIZE = {"type": "g6-standard-1", "on_drift": "update"}
NEW_IMAGE = {"image": "linode/debian13", "on_drift": "replace"}
CHANGES = {"reboot": {"state": "restarted"}, "resize": RESIZE, "rebuild": {"state": "replaced"}}


@pytest.fixture(params=[Quirks, Quirks.contrary], ids=["usual", "contrary"])
def either_way(linode, request):
    linode.backend.quirks = request.param()


def on_first(cloud, pattern, answer):
    """Carries out the first request whose method and path match, and lets `answer` change the reply."""
    matched = []

    def intercept(request, forward):
        response = forward(request)
        if matched or not re.search(pattern, f"{request.method} {request.path}"):
            return response
        matched.append(request)
        return answer(response)

    cloud.gateway.interceptors.append(intercept)
    return matched


def kill_after(cloud, pattern, names, **options):
    def kill(response):
        module.process.kill()
        module.process.join()

    matched = on_first(cloud, pattern, kill)
    module = cloud.start(names, **options)
    module.finish()
    assert matched


def accepted(cloud, verb):
    return [each for each in cloud.gateway.writes if each.request.path.endswith(verb) and each.status == 200]


def wipes(cloud):
    return sum(each.wipes for each in cloud.operator.disruptions())


def launch_with_volumes_and_vpc(cloud):
    """One of the volumes is the user's own. Returns the instance."""
    cloud.ok("web1", data_volumes=[VOLUME], vpc_subnet="backend", private_ip=True, tags="shop")
    instance = cloud.instances()["web1"]
    cloud.operator.move_volume(cloud.operator.create_volume("mine"), instance)
    return instance


def assert_rebuilt_once_with_all_that_it_had(cloud, before):
    after = cloud.instances()["web1"]
    assert (wipes(cloud), after.id, after.status, after.ips) == (1, before.id, before.status, before.ips)
    assert [each.attached_to for each in cloud.held("volume")] == [before.id] * 2
    assert [(each["purpose"], each["active"]) for each in after.raw["interfaces"]] == [("public", True), ("vpc", True)]
    assert {tag for tag in after.raw["tags"] if ":roll" not in tag} == set(before.raw["tags"])


@pytest.mark.usefixtures("either_way")
def test_a_rebuild_keeps_volumes_and_interfaces_that_the_task_does_not_list(linode):
    before = launch_with_volumes_and_vpc(linode)

    result = linode.ok("web1", **NEW_IMAGE, user_data="#cloud-config\n", root_pass="a-long-Password-1")

    assert_rebuilt_once_with_all_that_it_had(linode, before)
    after = linode.instances()["web1"]
    assert (after.image, after.raw["has_user_data"]) == ("linode/debian13", True)
    assert (result.actions, result.of("web1")["private_ip"]) == ({"web1": ["replace"]}, before.ips[-1])
    assert "Password" not in str(result)


@pytest.mark.parametrize("write", ["POST .*/rebuild", "PUT .*/configs/", "POST .*/attach"])
def test_a_rerun_finishes_a_replacement_that_was_killed_after_any_write(linode, write):
    before = launch_with_volumes_and_vpc(linode)
    kill_after(linode, write, "web1", state="replaced", data_volumes=[VOLUME])

    result = linode.ok("web1", state="replaced", data_volumes=[VOLUME], vpc_subnet="backend")

    assert_rebuilt_once_with_all_that_it_had(linode, before)
    assert (result.of("web1")["private_ip"], result.of("web1")["drift"]) == (before.ips[-1], [])


@pytest.mark.parametrize("verb", CHANGES)
@pytest.mark.parametrize("boot_seconds", [0, 3], ids=["unseen", "seen"])
def test_a_job_whose_reply_is_lost_is_not_sent_again(linode, verb, boot_seconds):
    linode.ok("web1")
    linode.backend.settings.boot_seconds = boot_seconds
    on_first(linode, f"POST .*/{verb}", lambda response: None)

    result = linode.ok("web1", **CHANGES[verb])

    assert sum(each.request.path.endswith(verb) for each in result.writes) == 1
    assert (len(linode.operator.disruptions()), linode.instances()["web1"].status) == (1, "running")


def test_a_queued_rebuild_whose_reply_is_lost_is_not_taken_for_finished(linode):
    before = launch_with_volumes_and_vpc(linode)
    linode.backend.settings.boot_seconds, linode.backend.settings.list_lag = 50, 9
    on_first(linode, "POST .*/rebuild", lambda response: None)

    linode.ok("web1", **NEW_IMAGE)

    assert_rebuilt_once_with_all_that_it_had(linode, before)


@pytest.mark.parametrize("verb", CHANGES)
def test_a_job_that_a_killed_run_began_holds_back_the_next_instance(linode, verb):
    linode.ok("web1, web2")
    linode.backend.settings.boot_seconds = 8
    kill_after(linode, f"POST .*/{verb}", "web1, web2", **CHANGES[verb])

    linode.ok("web1, web2", **CHANGES[verb])

    *earlier, last = linode.operator.disruptions()
    assert (last.name, {each.name for each in earlier}) == ("web2", {"web1"})
    assert earlier[-1].ended <= last.began
    assert wipes(linode) == (2 if verb == "rebuild" else 0)


@pytest.mark.usefixtures("either_way")
def test_a_failed_rebuild_stops_the_roll_and_is_repeated_although_the_image_looks_new(linode):
    before = launch_with_volumes_and_vpc(linode)
    linode.ok("web2")
    linode.operator.fail_rebuilds("web1")

    failed = linode.run("web1, web2", **NEW_IMAGE)

    assert (failed.causes, failed.outcomes["web2"]) == ({("replace", "provider")}, "skipped")
    assert "could not be deployed" in failed["msg"]

    linode.ok("web1", **NEW_IMAGE)

    assert_rebuilt_once_with_all_that_it_had(linode, before)
    assert linode.instances()["web1"].image == "linode/debian13"


def test_a_vpc_address_that_was_taken_during_the_rebuild_causes_a_warning(linode):
    linode.ok("web1", vpc_subnet="backend")
    address = linode.instances()["web1"].ips[-1]

    def take_the_address(request, forward):
        if request.method == "PUT" and "/configs/" in request.path and "thief" not in linode.instances():
            interface = {"purpose": "vpc", "subnet_id": SUBNET, "ipv4": {"vpc": address}}
            linode.operator.create_instance("thief", interfaces=[interface])
        return forward(request)

    linode.gateway.interceptors.append(take_the_address)
    result = linode.ok("web1", state="replaced")

    assert f"could not keep its VPC address {address}" in str(result["warnings"])
    assert linode.instances()["web1"].ips[-1] == result.of("web1")["private_ip"] != address


def test_a_stopped_instance_is_resized_and_rebuilt_without_a_boot(linode):
    linode.ok("web1", state="stopped", data_volumes=[VOLUME])

    linode.ok("web1", **{**RESIZE, **NEW_IMAGE})

    after = linode.instances()["web1"]
    assert (after.status, after.size, after.image) == ("stopped", "g6-standard-1", "linode/debian13")
    assert ([each.attached_to for each in linode.held("volume")], accepted(linode, "/boot")) == ([after.id], [])


def test_a_stopped_instance_that_a_resize_boots_is_stopped_again(linode):
    linode.backend.quirks.resize_restores_power = False
    linode.ok("web1", state="stopped")

    linode.ok("web1", **RESIZE)

    linode.backend.settings.skipped += 600
    assert {(each.status, each.size) for each in linode.held("instance")} == {("stopped", "g6-standard-1")}


@pytest.mark.usefixtures("either_way")
def test_a_resize_keeps_the_placement_group_and_the_way_back(linode):
    linode.ok("web1", placement_group=PLACEMENT_GROUP)
    before = linode.instances()["web1"]
    kill_after(linode, "POST .*/resize", "web1", **RESIZE)

    for size in ("g6-standard-1", "g6-nanode-1"):
        linode.ok("web1", type=size, on_drift="update")

        after = linode.instances()["web1"]
        assert (after.size, after.status, after.boot_disk) == (size, "running", before.boot_disk)
        assert (after.raw["placement_group"]["id"], set(after.raw["tags"])) == (
            PLACEMENT_GROUP,
            set(before.raw["tags"]),
        )


@pytest.mark.usefixtures("either_way")
def test_a_failed_resize_leaves_the_old_type_running(linode):
    linode.ok("web1")
    linode.operator.sell_out("g6-standard-1")

    result = linode.run("web1", **RESIZE)

    after = linode.instances()["web1"]
    assert (result.causes, after.size, after.status) == ({("resize", "capacity")}, "g6-nanode-1", "running")


@pytest.mark.parametrize(
    ("options", "forbidden", "code", "words"),
    [
        ({"type": "g6-nanode-1", "on_drift": "update"}, None, "invalid_option", "disks take"),
        ({"type": "g6-standrad-1", "on_drift": "update"}, None, "not_found", "g6-standard-1"),
        ({"image": "linode/debain13", "on_drift": "replace"}, None, "not_found", "linode/debian13"),
        ({"state": "replaced", "image": None}, None, "invalid_option", "image is needed"),
        ({"state": "replaced", "authorized_users": None, "authorized_keys": None}, None, "invalid_option", "log in"),
        ({"state": "restarted"}, "GET /account/events", "auth", "events:read_only"),
        ({"state": "replaced"}, "GET /volumes", "auth", "volumes:read_write"),
    ],
)
def test_a_roll_that_cannot_work_is_refused_before_any_write(linode, options, forbidden, code, words):
    linode.ok("web1", type="g6-standard-1")
    linode.operator.move_volume(linode.operator.create_volume("mine"), linode.instances()["web1"])
    if forbidden:
        linode.backend.forbid(forbidden)

    result = linode.run("web1", **{"type": "g6-standard-1", **options})

    assert (result.causes, result.writes) == ({("preflight", code)}, [])
    assert words in result["msg"]


def test_an_instance_that_no_longer_names_its_image_is_not_wiped(linode):
    linode.ok("web1")
    instance = linode.instances()["web1"]
    with linode.backend.present() as account:
        account.instances.change(instance.id, image=None)

    result = linode.ok("web1", on_drift="replace")

    assert ([each["option"] for each in result.of("web1")["drift"]], result.writes) == (["image"], [])


def test_a_grown_volume_is_waited_for_although_it_shows_its_size_at_once(linode):
    linode.ok("web1", data_volumes=[VOLUME])
    linode.backend.knobs.volume_seconds = 5

    linode.ok("web1", data_volumes=[{**VOLUME, "size": 20}], on_drift="update")

    assert [(each.size, each.status) for each in linode.held("volume")] == [("20", "active")]


@pytest.mark.parametrize("takes_new_tags", [True, False])
def test_a_reserved_address_follows_the_expiry_of_the_instance_that_takes_it(linode, takes_new_tags):
    linode.backend.knobs.addresses_take_new_tags = takes_new_tags
    linode.ok("web1", reserved_ip=True, expires_in="1h")
    linode.operator.delete(linode.instances()["web1"])

    linode.ok("web1", reserved_ip=True, expires_in="3d")

    instance, address = ([tag for tag in each.raw["tags"] if ":expires=" in tag] for each in linode.held())
    assert (address, len(address)) == (instance, 1)


def test_all_finds_every_region_with_one_list_and_fails_if_it_cannot_be_read(linode):
    linode.ok("web1", deployment="shop", reserved_ip=True)
    linode.ok("web2", deployment="shop", region="eu-central", data_volumes=[VOLUME])
    linode.operator.delete(linode.instances()["web2"])
    linode.ok("blog", region="eu-central")
    linode.profile = replace(linode.profile, location={})

    found = linode.info(deployment="shop", all=True)

    assert [(each["name"], each["location"]) for each in found["instances"]] == [("web1", "us-east")]
    assert [each["instance"] for each in found["leftovers"]] == ["web2"]
    assert sum(each.request.path.endswith("/linode/instances") for each in found.requests) == 1

    linode.backend.forbid("GET /linode/instances$", 403)
    refused = linode.run(deployment="shop", all=True, state="absent")

    assert (refused.failed, refused.writes) == (True, [])

    linode.backend.forbidden.clear()
    linode.ok(deployment="shop", all=True, state="absent")

    assert [each.name for each in linode.held()] == ["blog"]
