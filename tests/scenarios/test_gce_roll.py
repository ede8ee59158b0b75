"""What is particular to Compute Engine in a restart, resize or replacement, and in a search of every zone."""

from __future__ import annotations

import re
import time

import pytest

from lab.gce.switches import Quirks

VOLUME = {"name": "data", "size": 10, "keep": False}
RESIZE = {"machine_type": "e2-medium", "on_drift": "update"}
NEW_IMAGE = {"image_family": "debian-13", "on_drift": "replace"}
EVERYWHERE = {"deployment": "default", "all": True, "located": False}
DEBIAN = "projects/debian-cloud/global/images/family/debian-12"
B, EUROPE = "us-central1-b", "europe-west1-b"


@pytest.fixture(params=[Quirks, Quirks.contrary], ids=["usual", "contrary"])
def either_way(gce, request):
    gce.backend.quirks = request.param()


def after_first_write(cloud, pattern, then):
    """Carries out the first write that matches, and drops its reply."""
    matched = []

    def intercept(request, forward):
        response = forward(request)
        if matched or not (cloud.backend.is_write(request) and re.search(pattern, f"{request.method} {request.path}")):
            return response
        matched.append(request)
        then()
        return None

    cloud.gateway.interceptors.append(intercept)
    return matched


def kill_after(cloud, pattern, names, **options):
    def kill():
        module.process.kill()
        module.process.join()

    matched = after_first_write(cloud, pattern, kill)
    module = cloud.start(names, **options)
    output, _errors = module.finish()
    assert matched, output


def disks(cloud):
    return {each.name: each for each in cloud.operator.holdings() if each.kind == "volume"}


def boot_disk(cloud, name="web"):
    return next(each for each in disks(cloud).values() if each.id == cloud.instances()[name].boot_disk)


def metadata(instance):
    return {each["key"]: each["value"] for each in instance.raw["metadata"]["items"]}


def wipes(cloud):
    return sum(each.wipes for each in cloud.operator.disruptions())


def warnings_of(result):
    return str(result.get("warnings", ""))


def test_a_replacement_keeps_the_instance_and_the_old_disks_settings(gce, either_way):
    disk = {"sourceImage": DEBIAN, "diskSizeGb": "30", "diskType": "zones/us-central1-a/diskTypes/pd-ssd"}
    boot = {"boot": True, "autoDelete": True, "initializeParams": {**disk, "labels": {"team": "shop"}}}
    gce.operator.create_instance("web", disks=[boot])
    gce.ok("web", adopt=True, static_ip=True, data_volumes=[VOLUME], metadata={"mine": "1"})
    before, attachments = gce.instances()["web"], gce.held("address") + gce.held("volume")
    gce.backend.settings.list_lag = 10
    gce.backend.settings.skipped += 10

    result = gce.ok("web", **NEW_IMAGE, user_data="#cloud-config secret")

    web, new = gce.instances()["web"], boot_disk(gce)
    assert (web.id, web.ips, web.status, web.image) == (before.id, before.ips, "running", "debian-13")
    assert metadata(web) == {**metadata(before), "user-data": "#cloud-config secret"}
    assert gce.held("address") + gce.held("volume") == attachments
    assert (new.size, new.raw["type"].endswith("pd-ssd"), new.raw["labels"]) == ("30", True, {"team": "shop"})
    assert [each["kind"] for each in result.of("web")["resources"]] == ["instance", "address", "volume"]
    assert not re.search("static address|attached to nothing|be compared", warnings_of(result))


def test_a_replacement_that_is_killed_after_every_write_wipes_once(gce):
    gce.ok("web", data_volumes=[VOLUME])
    options = {"state": "replaced", "user_data": "new"}
    marks = ("/setMetadata",) * 2
    for write in (*marks, "/setLabels", "POST .*/disks$", "/stop", "/detach", "DELETE", "/setMetadata", "/attach"):
        kill_after(gce, write, "web", **options)

    result = gce.ok("web", **options)

    assert (result.actions, gce.instances()["web"].status) == ({"web": ["replace"]}, "running")
    assert (wipes(gce), len(disks(gce))) == (1, 2)


def test_lost_replies_take_no_instance_down_twice(gce, either_way):
    gce.ok("web")
    lost = [after_first_write(gce, each, lambda: None) for each in ("PUT ", "POST .*/disks$", "/detach", "/attach")]

    gce.ok("web", **{**RESIZE, **NEW_IMAGE})

    web = gce.instances()["web"]
    assert all(lost)
    assert (web.size, web.image, web.status, len(disks(gce))) == ("e2-medium", "debian-13", "running", 1)
    assert [each.wipes for each in gce.operator.disruptions()] == [0, 1]


def test_a_new_disk_from_an_earlier_attempt_is_not_used_for_another_image(gce):
    gce.ok("web")
    kill_after(gce, "DELETE", "web", on_drift="replace", image_family="no-ssh")

    gce.ok("web", **NEW_IMAGE)

    web = gce.instances()["web"]
    assert (web.image, web.status, wipes(gce), len(disks(gce))) == ("debian-13", "running", 1, 1)


@pytest.mark.parametrize("write", ["POST .*/disks$", "/detachDisk"])
def test_a_teardown_during_a_replacement_leaves_no_disk(gce, write):
    gce.operator.create_instance("web")  # Its boot disk has no mark.
    gce.ok("web", adopt=True)
    gce.backend.knobs.operation_seconds = 2
    kill_after(gce, write, "web", **NEW_IMAGE)

    gce.ok("web", state="absent")

    assert gce.operator.holdings() == []


def test_an_old_disk_without_auto_delete_outlives_the_replacement_and_the_teardown(gce):
    gce.ok("web")
    old = boot_disk(gce)
    gce.operator.act(gce.instances()["web"], "setDiskAutoDelete", deviceName="persistent-disk-0", autoDelete=False)
    assert old.name in warnings_of(gce.ok("web", **NEW_IMAGE, check=True))
    kill_after(gce, "/detachDisk", "web", **NEW_IMAGE)

    result = gce.ok("web", **NEW_IMAGE)
    gce.ok("web", state="absent", purge_volumes=True)

    assert old.name in warnings_of(result)
    assert [each.id for each in gce.operator.holdings()] == [old.id]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"image_family": "debian-13-arm64"}, "ARM64"),
        ({"image_family": "bios-only", "image_project": None}, "UEFI"),
        ({"image_family": None, "state": "replaced"}, "is needed to replace"),
        ({"image_family": "golden", "image_project": None, "disk_size": 10}, "at least 20 GB"),
        ({"data_volumes": [{**VOLUME, "size": 70_000}]}, "cannot exceed"),
    ],
)
def test_what_cannot_work_is_refused_before_any_write(gce, options, words):
    gce.ok("web", data_volumes=[VOLUME])

    result = gce.run("web", on_drift="replace", **options)

    assert (("preflight", "invalid_option") in result.causes, words in result["msg"], result.writes) == (True, True, [])


def test_an_unreadable_image_is_checked_through_the_new_disk_before_the_stop(gce):
    gce.ok("web")
    old = boot_disk(gce)
    gce.backend.knobs.forbidden = {"images.*"}

    result = gce.run("web", state="replaced", image_family="debian-13-arm64")

    assert (result.causes, gce.operator.disruptions()) == ({("replace", "invalid_option")}, [])
    assert {each["name"] for each in result["leftovers"] if each["kind"] == "volume"} == set(disks(gce)) - {old.name}


def test_quotas_are_checked_for_the_whole_roll(gce):
    gce.ok("web1, web2")
    gce.backend.knobs.quotas.update(CPUS=7, DISKS_TOTAL_GB=29)

    result = gce.run("web1, web2", **NEW_IMAGE, machine_type="e2-standard-4")

    assert (result.causes, len(result["errors"]), result.writes) == ({("preflight", "quota")}, 2, [])
    gce.backend.knobs.quotas.update(CPUS=8, DISKS_TOTAL_GB=30)
    gce.ok("web1, web2", **NEW_IMAGE, machine_type="e2-standard-4")


def test_a_resize_keeps_every_setting_and_a_stock_out_stops_nothing(gce, either_way):
    gce.ok("web", public_ip=True, tags="a", labels={"b": "c"}, user_data="d", spot=True, data_volumes=[VOLUME])
    before = gce.instances()["web"].raw
    gce.operator.sell_out("e2-standard-4")

    failed = gce.run("web", on_drift="update", machine_type="e2-standard-4")
    assert (failed.causes, gce.operator.disruptions()) == ({("resize", "capacity")}, [])
    result = gce.ok("web", **RESIZE)

    web = gce.instances()["web"]
    assert (web.size, web.status, "no static address" in warnings_of(result)) == ("e2-medium", "running", True)
    assert all(web.raw[key] == before[key] for key in ("labels", "tags", "scheduling", "disks"))
    assert web.raw["metadata"]["items"] == before["metadata"]["items"]


def test_a_resize_that_compute_engine_cannot_make_stays_in_drift(gce):
    types = {"arm": "t2a-standard-1", "newer": "c3-standard-8", "gpu": "g2-standard-4", "custom": "e2-custom-4-16384"}
    gce.ok(groups=[{"names": "arm, newer, gpu"}, {"names": "custom", "machine_type": "e2-standard-4"}])
    gce.backend.knobs.forbidden = {"machineTypes.*"}

    result = gce.ok(groups=[{"names": name, "machine_type": each} for name, each in types.items()], on_drift="replace")

    assert not result.writes
    assert all([drift["option"] for drift in each["drift"]] == ["machine_type"] for each in result["instances"])


def test_an_operation_that_a_killed_run_began_is_waited_for(gce):
    gce.ok("web", state="stopped")
    gce.backend.knobs.operation_seconds = 8
    kill_after(gce, "/setMachineType", "web", **RESIZE)

    result = gce.ok("web", **RESIZE)

    assert [each.request.path.rpartition("/")[2] for each in result.writes] == ["setMetadata"]
    assert (gce.instances()["web"].size, gce.instances()["web"].status) == ("e2-medium", "stopped")


def test_a_disk_that_was_resized_too_recently_fails_at_once(gce, either_way):
    def sized(size):
        return {"on_drift": "update", "data_volumes": [{**VOLUME, "type": "pd-extreme", "size": size}]}

    gce.ok("web", **sized(10))
    gce.ok("web", **sized(20))

    result = gce.run("web", **sized(30))

    assert (result.causes, len(result.writes), gce.held("volume")[0].size) == ({("volume", "provider")}, 1, "20")


def test_an_address_expires_even_if_the_run_is_killed_after_creating_it(gce):
    kill_after(gce, "POST .*/addresses$", "web", zone=B, static_ip=True, expires_in=1)
    expires = int(re.search(r"expires=(\d+)", gce.held("address")[0].raw["description"])[1])
    time.sleep(max(0, expires - time.time()))

    gce.ok(state="absent", expired=True, all_deployments=True, located=False)

    assert gce.held() == []


def test_every_zone_is_read_at_once_and_an_unreadable_one_fails_by_name(gce, either_way):
    groups = [{"names": "a"}, {"names": "b, gone", "zone": B}, {"names": "e", "zone": EUROPE}]
    gce.ok(groups=groups, static_ip=True, data_volumes=[VOLUME])
    gce.operator.delete(gce.instances()["gone"])
    gce.backend.settings.page_size = 2
    found = gce.info(**EVERYWHERE)
    assert [len(each["resources"]) for each in found["instances"]] == [3, 3, 3]
    assert [each["instance"] for each in found["leftovers"]] == ["gone", "gone"]
    others = [each.request.path for each in found.requests if "/aggregated/" not in each.request.path]
    assert others == ["/compute/v1/projects/lab-project/global/firewalls"]

    for location in (EUROPE, "europe-west1"):
        gce.backend.knobs.unreachable_zones = {location}
        result = gce.run(state="absent", **EVERYWHERE)
        assert (result.failed, f" {location}." in result["msg"], result.writes) == (True, True, [])

    gce.backend.knobs.unreachable_zones = set()
    gce.ok(state="absent", **EVERYWHERE)
    assert gce.operator.holdings() == []


def test_extras_in_two_zones_of_a_region_lose_their_addresses(gce):
    gce.ok(groups=[{"names": "a1, a2"}, {"names": "b1, b2", "zone": B}], static_ip=True)
    options = {"groups": [{"names": "a1"}, {"names": "b1", "zone": B}], "deployment": "default", "on_extra": "delete"}

    predicted = gce.ok(**options, check=True, diff=True)
    result = gce.ok(**options, diff=True)

    assert (predicted["diff"], warnings_of(predicted)) == (result["diff"], "")
    assert sorted(each.name[:2] for each in gce.held()) == ["a1", "a1", "b1", "b1"]


def test_a_task_without_a_zone_still_needs_a_project(gce):
    del gce.environment["GCP_PROJECT"]

    result = gce.run(state="absent", **EVERYWHERE)

    assert ([each["code"] for each in result["errors"]], result.requests) == (["invalid_option"], [])


def test_a_new_boot_disk_keeps_the_old_ones_speed_and_encryption(gce):
    key = {"kmsKeyName": "projects/p/locations/us/keyRings/r/cryptoKeys/k", "kmsKeyServiceAccount": "kms@example.com"}
    speed = {"provisionedIops": "4000", "provisionedThroughput": "200"}
    settings = {"fast": speed, "slow": speed, "secret": {"enableConfidentialCompute": True, "diskEncryptionKey": key}}
    for name, fields in settings.items():
        disk_type = "zones/us-central1-a/diskTypes/hyperdisk-balanced"
        disk = gce.operator.create_volume(name, sourceImage=DEBIAN, type=disk_type, **fields)
        boot = {"boot": True, "autoDelete": True, "source": disk.raw["selfLink"]}
        gce.operator.create_instance(name, machineType="zones/us-central1-a/machineTypes/c3-standard-8", disks=[boot])
    gce.ok("fast, slow, secret", adopt=True, machine_type="c3-standard-8")

    groups = [{"names": "fast, secret"}, {"names": "slow", "disk_type": "pd-balanced"}]
    gce.ok(groups=groups, machine_type="c3-standard-8", max_unavailable=3, **NEW_IMAGE)

    disks = {each.name.partition("-boot-")[0]: each.raw for each in gce.operator.holdings() if "-boot-" in each.name}
    assert settings["fast"].items() <= disks["fast"].items()
    assert settings["secret"].items() <= disks["secret"].items()
    assert speed.keys().isdisjoint(disks["slow"])


def test_check_mode_warns_only_of_the_addresses_that_may_change(gce):
    groups = [{"names": "web1, web2", "static_ip": True}, {"names": "web3", "public_ip": True}]
    gce.ok(groups=groups)

    result = gce.ok(groups=groups, state="restarted", check=True)

    assert re.findall(r"no static address[^:]*: ([\w, ]+)", str(result["warnings"])) == ["web3"]
