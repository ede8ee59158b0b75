"""Resizes, boot disk swaps and lists of a whole project on the simulator."""

from __future__ import annotations

import json
import math

import pytest

from lab.cloud import Disruption
from lab.gce import Quirks
from lab.gce.links import HOME
from lab.gce.testing import BOOT, open_bench

ZONE = "zones/us-central1-a"
IMAGES = "projects/debian-cloud/global/images/family"
DATA = {"deviceName": "data", "autoDelete": False, "initializeParams": {"diskName": "data", "diskSizeGb": "10"}}
STOCKOUT = "ZONE_RESOURCE_POOL_EXHAUSTED"


@pytest.fixture
def gce():
    with open_bench() as bench:
        nics = [{"accessConfigs": [{}]}]
        bench.operator.create_instance("web", disks=[BOOT, DATA], networkInterfaces=nics, labels={"a": "b"})
        yield bench


def held(gce, name="web"):
    return next(each for each in gce.operator.holdings() if each.name == name)


def sized(size):
    return {"machineType": f"{ZONE}/machineTypes/{size}"}


def update(gce, action, **fields):
    return {"instance": "web", "mostDisruptiveAllowedAction": action, "body": {**gce.instance(), **fields}}


def boot_disk(name):
    return {"instance": "web", "body": {"boot": True, "source": f"{ZONE}/disks/{name}"}}


def detach_boot_disk(gce):
    return gce.do("instances.detachDisk", instance="web", deviceName="persistent-disk-0")


def test_a_stopped_instance_takes_a_new_type_and_starts_with_another_address(gce):
    before = held(gce)
    assert gce.refusal("instances.setMachineType", instance="web", body=sized("e2-medium")) == (400, "resourceNotReady")
    gce.clock.boot_seconds = 30
    gce.call("instances.stop", instance="web")
    assert (held(gce).ips, gce.simulator.hosts()) == (before.ips[:1], [])
    gce.call("instances.setMachineType", instance="web", body=sized("e2-medium"))
    assert held(gce).status == "building"
    gce.clock.seconds += 10
    gce.call("instances.start", instance="web")
    gce.clock.seconds += 99
    after = held(gce)
    assert (after.status, after.size, after.boot_disk) == ("running", "e2-medium", before.boot_disk)
    assert [old == new for old, new in zip(before.ips, after.ips, strict=True)] == [True, False]
    assert gce.operator.disruptions() == [Disruption("web", 0, 40, True, 0)]


@pytest.mark.parametrize(
    ("fields", "size"),
    [
        ({}, "t2a-standard-1"),
        ({}, "c3-standard-8"),
        ({}, "g2-standard-4"),
        (sized("c3-standard-4-lssd"), "c3-standard-8"),
        ({**sized("c3-standard-192-metal"), "scheduling": {"onHostMaintenance": "TERMINATE"}}, "c3-standard-8"),
        ({**sized("n1-standard-1"), "minCpuPlatform": "Intel Skylake"}, "n2-standard-2"),
        ({**sized("n1-standard-1"), "scheduling": {"onHostMaintenance": "TERMINATE"}}, "e2-small"),
    ],
)
def test_some_changes_of_type_are_refused(gce, fields, size):
    gce.operator.stop(gce.operator.create_instance("db", **fields))
    assert gce.refusal("instances.setMachineType", instance="db", body=sized(size)) == (400, "badRequest")
    assert gce.refusal("instances.update", instance="db", body=gce.instance("db") | sized(size)) == (400, "badRequest")


def test_a_stockout_spares_an_update_and_strands_a_start(gce):
    gce.operator.sell_out("e2-medium")
    assert gce.do("instances.update", **update(gce, "RESTART", **sized("e2-medium"))) == STOCKOUT
    assert (held(gce).status, held(gce).size, gce.operator.disruptions()) == ("running", "e2-small", [])
    gce.call("instances.stop", instance="web")
    assert gce.do("instances.setMachineType", instance="web", body=sized("e2-medium")) == "DONE"
    assert gce.do("instances.start", instance="web") == STOCKOUT
    gce.simulator.quirks = Quirks.contrary()
    assert gce.refusal("instances.start", instance="web") == (503, "backendError")
    assert (held(gce).status, held(gce).size) == ("stopped", "e2-medium")
    assert gce.operator.disruptions() == [Disruption("web", 0, math.inf, True, 0)]


@pytest.mark.parametrize("keeps_ip", [False, True])
def test_an_update_restarts_only_if_it_may(gce, keeps_ip):
    gce.clock.boot_seconds, gce.simulator.quirks.update_keeps_ephemeral_ip = 30, keeps_ip
    before = held(gce)
    assert gce.do("instances.update", **update(gce, "NO_EFFECT", **sized("e2-medium"))) == "DONE"
    assert gce.refusal("instances.update", **update(gce, "REFRESH", **sized("e2-medium"))) == (400, "badRequest")
    assert held(gce) == before
    gce.call("instances.update", **update(gce, "RESTART", **sized("e2-medium")))
    assert (held(gce).status, gce.simulator.hosts()) == ("building", [])
    gce.clock.seconds += 30
    assert (held(gce).status, held(gce).size, held(gce).ips == before.ips) == ("running", "e2-medium", keeps_ip)
    assert gce.operator.disruptions() == [Disruption("web", 0, 30, True, 0)]


def test_an_update_leaves_a_stopped_instance_stopped(gce):
    gce.clock.boot_seconds = 30
    gce.operator.stop(held(gce))
    gce.call("instances.update", **update(gce, "RESTART", **sized("e2-medium")))
    gce.clock.seconds += 30
    assert (held(gce).status, held(gce).size) == ("stopped", "e2-medium")
    assert gce.operator.disruptions() == [Disruption("web", 0, math.inf, True, 0)]


def test_an_update_needs_the_fingerprint_and_removes_what_it_leaves_out(gce):
    stale = update(gce, "RESTART")
    gce.call("instances.setDeletionProtection", resource="web")
    assert gce.refusal("instances.update", **stale) == (412, "conditionNotMet")
    request = update(gce, "RESTART")
    sent = request["body"]
    del sent["labels"], sent["deletionProtection"], sent["disks"][1], sent["networkInterfaces"][0]["accessConfigs"]
    assert gce.do("instances.update", **request) == "DONE"
    assert ("labels" in gce.instance(), gce.instance()["deletionProtection"]) == (False, False)
    assert (held(gce, "data").attached_to, len(held(gce).ips)) == (None, 1)


def test_a_boot_disk_is_swapped_on_a_stopped_instance(gce):
    before = held(gce)
    gce.call("disks.insert", body={"name": "new", "sourceImage": f"{IMAGES}/no-ssh"})
    assert gce.refusal("instances.detachDisk", instance="web", deviceName="persistent-disk-0") == (400, "badRequest")
    assert gce.refusal("instances.attachDisk", **boot_disk("new")) == (400, "invalid")
    gce.call("instances.stop", instance="web")
    assert detach_boot_disk(gce) == "DONE"
    assert gce.refusal("instances.start", instance="web") == (400, "badRequest")
    assert gce.do("instances.attachDisk", **boot_disk("new")) == "DONE"
    gce.call("instances.start", instance="web")
    [host], after = gce.simulator.hosts(), held(gce)
    assert (after.id, before.image, after.image, host.has_ssh) == (before.id, "debian-12", "no-ssh", False)
    assert host.boot_disk == after.boot_disk != before.boot_disk
    assert [(each["boot"], each["autoDelete"]) for each in gce.instance()["disks"]] == [(True, False), (False, False)]
    assert gce.operator.disruptions() == [Disruption("web", 0, 0, True, 1)]


@pytest.mark.parametrize("image", [f"{IMAGES}/debian-13-arm64", "global/images/family/bios-only"])
def test_a_boot_disk_must_match_in_architecture_and_uefi(gce, image):
    gce.operator.create_volume("new", sourceImage=image)
    gce.operator.stop(held(gce))
    detach_boot_disk(gce)
    assert gce.refusal("instances.attachDisk", **boot_disk("new")) == (400, "badRequest")
    assert gce.do("instances.attachDisk", **boot_disk("web")) == "DONE"
    assert sum(each.wipes for each in gce.operator.disruptions()) == 0


def test_a_failed_rebuild_leaves_no_boot_disk_until_the_next_try(gce):
    gce.operator.create_volume("new", sourceImage=f"{IMAGES}/debian-13")
    gce.operator.stop(held(gce))
    gce.operator.fail_rebuilds("web")
    detach_boot_disk(gce)
    assert gce.do("instances.attachDisk", **boot_disk("new")) == "UNSUPPORTED_OPERATION"
    assert (held(gce).status, held(gce).boot_disk) == ("stopped", "")
    assert gce.do("instances.attachDisk", **boot_disk("new")) == "DONE"
    assert held(gce).image == "debian-13"
    assert gce.operator.disruptions() == [Disruption("web", 0, math.inf, True, 1)]


def test_a_disk_only_grows(gce):
    for size in ("9", "10", "65537"):
        assert gce.refusal("disks.resize", disk="data", body={"sizeGb": size}) == (400, "invalid")
    assert gce.do("disks.resize", disk="data", body={"sizeGb": "20"}) == "DONE"
    gce.knobs.quotas["DISKS_TOTAL_GB"] = 30
    assert gce.do("disks.resize", disk="data", body={"sizeGb": "21"}) == "QUOTA_EXCEEDED"
    assert (held(gce, "data").size, gce.instance()["disks"][1]["diskSizeGb"]) == ("20", "20")


def test_an_extreme_disk_grows_once_in_six_hours(gce):
    gce.operator.create_volume("fast", type=f"{ZONE}/diskTypes/pd-extreme")
    assert gce.do("disks.resize", disk="fast", body={"sizeGb": "20"}) == "DONE"
    assert gce.refusal("disks.resize", disk="fast", body={"sizeGb": "30"}) == (403, "rateLimitExceeded")
    gce.clock.seconds += 6 * 3600
    assert gce.do("disks.resize", disk="fast", body={"sizeGb": "30"}) == "DONE"


@pytest.mark.parametrize("at_insert", [False, True])
def test_an_address_is_found_by_its_labels(gce, at_insert):
    def labelled():
        return gce.call("addresses.aggregatedList", filter="labels.a = b", fields="items/*/addresses/name")

    found = {"items": {"regions/us-central1": {"addresses": [{"name": "ip"}]}}}
    gce.simulator.quirks.labels_address_at_insert = at_insert
    gce.call("addresses.insert", body={"name": "ip", "labels": {"a": "b"}})
    assert labelled() == (found if at_insert else {})
    labels = {"labels": {"a": "b"}, "labelFingerprint": held(gce, "ip").raw["labelFingerprint"]}
    assert gce.do("addresses.setLabels", resource="ip", body=labels) == "DONE"
    assert gce.refusal("addresses.setLabels", resource="ip", body=labels) == (412, "conditionNotMet")
    assert labelled() == found


def test_an_unreachable_zone_fails_a_list_or_is_named_in_it(gce):
    def get(query, headers):
        url = f"{gce.gateway.url}/compute/v1/{HOME}/aggregated/disks{query}"
        response, content = gce.http.request(url, headers=headers)
        return response.status, json.loads(content).get("unreachables")

    gce.knobs.unreachable_zones = {"us-central1-b"}
    partial, versioned = (200, ["zones/us-central1-b"]), {"X-Goog-Api-Version": "2026-09-01"}
    assert gce.refusal("disks.list", zone="us-central1-b") == (503, "backendError")
    assert get("", {}) == (503, None)
    assert get("?returnPartialSuccess=true", {}) == get("", versioned) == partial
    assert not gce.take_violations()
    assert get("?returnPartialSuccess=false", versioned) == partial
    assert "returnPartialSuccess" in gce.take_violations()


@pytest.mark.parametrize(("quirks", "code"), [(Quirks(), "UNREACHABLE"), (Quirks.contrary(), "NO_RESULTS_ON_PAGE")])
def test_not_every_page_need_tell_of_an_unreachable_zone(gce, quirks, code):
    gce.simulator.quirks, gce.clock.page_size, gce.knobs.unreachable_zones = quirks, 1, {"us-central1-b"}
    first = gce.call("disks.aggregatedList")
    second = gce.call("disks.aggregatedList", pageToken=first["nextPageToken"])
    assert first["items"]["zones/us-central1-b"]["warning"]["code"] == code
    assert ("unreachables" in first, "unreachables" in second) == (True, quirks.unreachables_on_every_page)


def test_operations_are_listed_across_zones_and_regions(gce):
    gce.call("instances.stop", instance="web")
    gce.call("addresses.insert", body={"name": "ip"})
    scopes = gce.call("globalOperations.aggregatedList")["items"]
    found = {scope: each["operations"][0]["operationType"] for scope, each in scopes.items() if "operations" in each}
    assert found == {ZONE: "stop", "regions/us-central1": "insert"}
