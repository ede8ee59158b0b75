"""What the simulator's writes do, and how they fail."""

from __future__ import annotations

import uuid

import pytest

from lab.gce import Quirks
from lab.gce.testing import BOOT, body, open_bench

WEB = {"instance web", "volume web"}
PUBLIC = [{"accessConfigs": [{}]}]
DATA = {"deviceName": "data", "autoDelete": False, "initializeParams": {"diskName": "data", "diskSizeGb": "10"}}


@pytest.fixture
def gce():
    with open_bench() as bench:
        yield bench


def public_ip(gce):
    return gce.instance()["networkInterfaces"][0]["accessConfigs"][0].get("natIP")


def test_an_instance_boots_and_takes_only_auto_delete_disks_with_it(gce):
    gce.clock.boot_seconds = 30
    operation = gce.call("instances.insert", body=body(disks=[BOOT, DATA], networkInterfaces=PUBLIC))
    assert (gce.outcome(operation), gce.instance()["status"], gce.simulator.hosts()) == ("RUNNING", "PROVISIONING", [])
    assert gce.refusal("instances.stop", instance="web") == (400, "resourceNotReady")
    gce.clock.seconds += 30
    assert gce.outcome(operation) == "DONE"
    assert gce.simulator.hosts()[0].addresses == ("127.140.0.2", public_ip(gce))
    assert gce.refusal("disks.delete", disk="data") == (400, "resourceInUseByAnotherResource")
    assert gce.do("instances.delete", instance=operation["targetId"]) == "DONE"
    assert gce.held() == {"volume data"}
    gce.operator.create_instance("web")
    assert gce.refusal("instances.delete", instance=operation["targetId"]) == (404, "notFound")


def test_wait_ends_with_the_operation_or_at_its_own_limit(gce):
    gce.clock.boot_seconds, gce.clock.speed = 30, 10_000
    name = gce.call("instances.insert", body=body())["name"]
    assert gce.call("zoneOperations.wait", operation=name)["status"] == "RUNNING"
    gce.clock.seconds += 30
    assert gce.call("zoneOperations.wait", operation=name)["status"] == "DONE"
    assert len(gce.gateway.writes) == 1


def test_a_stockout_shows_an_instance_that_then_vanishes(gce):
    gce.clock.boot_seconds = 30
    gce.knobs.failing_instances["w*"] = "stockout"
    operation = gce.call("instances.insert", body=body(disks=[BOOT, DATA]))
    assert gce.names() == ["web"]
    gce.clock.seconds += 30
    assert (gce.outcome(operation), gce.held()) == ("ZONE_RESOURCE_POOL_EXHAUSTED", set())


def test_a_contrary_stockout_shows_nothing_and_leaves_a_disk(gce):
    gce.simulator.quirks, gce.clock.boot_seconds = Quirks.contrary(), 30
    gce.knobs.failing_instances["web"] = "stockout"
    operation = gce.call("instances.insert", body=body(disks=[BOOT, DATA]))
    assert gce.names() == []
    gce.clock.seconds += 30
    assert (gce.outcome(operation), gce.held()) == ("ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS", {"volume data"})


def test_chosen_disks_and_addresses_fail(gce):
    gce.knobs.failing_disks["data"] = "internal"
    gce.knobs.failing_addresses["*"] = "quota"
    assert gce.do("instances.insert", body=body(disks=[BOOT, DATA])) == "INTERNAL_ERROR"
    assert gce.do("disks.insert", body={"name": "data"}) == "INTERNAL_ERROR"
    assert gce.do("addresses.insert", body={"name": "ip"}) == "QUOTA_EXCEEDED"
    assert gce.held() == set()


@pytest.mark.parametrize(
    ("kind", "method", "make"),
    [
        ("instance", "instances.insert", body),
        ("address", "addresses.insert", lambda name: {"name": name}),
        (
            "volume",
            "instances.insert",
            lambda name: body(name, disks=[BOOT, {"initializeParams": {"diskName": name * 2}}]),
        ),
    ],
)
def test_quota_fails_inside_an_operation_or_at_once(gce, kind, method, make):
    gce.operator.create_instance("old")
    gce.operator.allow(kind, 1)
    assert gce.do(method, body=make("a")) == "DONE"
    before = gce.held()
    assert gce.do(method, body=make("b")) == "QUOTA_EXCEEDED"
    gce.simulator.quirks = Quirks.contrary()
    assert gce.refusal(method, body=make("b")) == (403, "quotaExceeded")
    assert gce.held() == before


def test_a_request_id_is_replayed(gce):
    request_id = str(uuid.uuid4())
    first = gce.call("instances.insert", body=body(), requestId=request_id)
    assert gce.call("instances.insert", body=body(), requestId=request_id)["name"] == first["name"]
    assert gce.refusal("instances.insert", body=body()) == (409, "alreadyExists")
    for text in (f'clientOperationId = "{request_id}"', f'targetLink = "{first["targetLink"]}"'):
        assert [each["id"] for each in gce.call("zoneOperations.list", filter=text)["items"]] == [first["id"]]
    gce.call("instances.delete", instance="web", requestId=request_id)
    assert "another request" in gce.take_violations()
    assert gce.held() == WEB


@pytest.mark.parametrize(("quirks", "expected"), [(Quirks(), "INTERNAL_ERROR"), (Quirks.contrary(), "DONE")])
def test_a_failed_operation_may_be_replayed(gce, quirks, expected):
    gce.simulator.quirks, gce.knobs.failing_instances = quirks, {"web": "internal"}
    request = {"body": body(), "requestId": str(uuid.uuid4())}
    assert gce.do("instances.insert", **request) == "INTERNAL_ERROR"
    gce.knobs.failing_instances.clear()
    assert gce.do("instances.insert", **request) == expected


@pytest.mark.parametrize(
    ("quirks", "outcome", "left"),
    [(Quirks(), "DONE", set()), (Quirks.contrary(), "RESOURCE_ALREADY_EXISTS", {"volume web"})],
)
def test_a_disk_of_the_same_name_is_swallowed_or_clashes(gce, quirks, outcome, left):
    gce.simulator.quirks = quirks
    gce.operator.create_volume("web")
    assert gce.do("instances.insert", body=body()) == outcome
    gce.refusal("instances.delete", instance="web")
    assert gce.held() == left


def test_deleting_an_instance_that_is_being_created_fails_its_insert(gce):
    gce.clock.boot_seconds, gce.knobs.operation_seconds = 30, 5
    insert = gce.call("instances.insert", body=body())
    delete = gce.call("instances.delete", instance="web")
    assert gce.refusal("instances.delete", instance="web") == (400, "resourceNotReady")
    gce.clock.seconds += 60
    assert gce.call("zoneOperations.get", operation=insert["name"])["httpErrorStatusCode"] == 409
    assert (gce.outcome(delete), gce.held()) == ("DONE", set())


def test_too_many_operations_are_a_rate_limit(gce):
    gce.clock.boot_seconds, gce.knobs.operations_in_flight = 30, 1
    gce.call("instances.insert", body=body())
    assert gce.refusal("instances.insert", body=body("db")) == (403, "rateLimitExceeded")


def test_deletion_protection(gce):
    gce.operator.create_instance("web", deletionProtection=True)
    assert gce.refusal("instances.delete", instance="web") == (400, "invalidResourceUsage")
    gce.call("instances.setDeletionProtection", resource="web", deletionProtection=False)
    assert (gce.do("instances.delete", instance="web"), gce.held()) == ("DONE", set())


@pytest.mark.parametrize(("setting", "refusal"), [("ZONAL_ONLY", None), ("GLOBAL_DEFAULT", (409, "alreadyExists"))])
def test_the_same_name_in_another_zone(gce, setting, refusal):
    gce.knobs.vm_dns_setting = setting
    gce.operator.create_instance("web", "us-central1-b")
    assert gce.call("projects.get")["vmDnsSetting"] == setting
    assert gce.refusal("instances.insert", body=body()) == refusal


@pytest.mark.parametrize(
    "fields",
    [
        {"machineType": "e2-small"},
        {"machineType": "zones/us-central1-b/machineTypes/e2-small"},
        {"labels": {"Tier": "web"}},
        {"hostname": "web"},
        {"tags": {"items": ["a", "a"]}},
        {"metadata": {"items": [{"key": "k" * 128, "value": ""}]}},
        {"scheduling": {"provisioningModel": "SPOT", "automaticRestart": True}},
        {"networkInterfaces": [{"network": "global/networks/custom"}]},
        {"networkInterfaces": [{"subnetwork": "regions/europe-west1/subnetworks/custom-eu"}]},
        {"networkInterfaces": [{"accessConfigs": [{"natIP": "127.150.9.9"}]}]},
        {"disks": [DATA]},
        {"disks": [BOOT, DATA, DATA]},
        {"disks": [BOOT, {"initializeParams": {"diskName": "d" * 64}}]},
        {"disks": [BOOT, {"initializeParams": {"diskName": "d", "diskSizeGb": "9"}}]},
        {"disks": [BOOT, {"initializeParams": {"diskName": "d", "diskType": "pd-ssd"}}]},
    ],
)
def test_an_invalid_insert_makes_nothing(gce, fields):
    assert gce.refusal("instances.insert", body=body(**fields)) == (400, "invalid")
    assert gce.held() == set()


def test_a_shared_subnetwork(gce):
    nic = {"subnetwork": "projects/lab-host/regions/us-central1/subnetworks/shared-a"}
    gce.call("instances.insert", body=body(networkInterfaces=[nic]))
    assert gce.instance()["networkInterfaces"][0]["network"].endswith("lab-host/global/networks/shared")


@pytest.mark.parametrize(("off", "status", "on"), [("stop", "TERMINATED", "start"), ("suspend", "SUSPENDED", "resume")])
def test_powering_off_gives_an_ephemeral_ip_to_a_stranger(gce, off, status, on):
    ip = gce.operator.create_instance("web", networkInterfaces=PUBLIC).ips[1]
    gce.call(f"instances.{off}", instance="web")
    assert (gce.instance()["status"], public_ip(gce)) == (status, None)
    usage = {quota["metric"]: quota["usage"] for quota in gce.call("regions.get")["quotas"]}
    assert (usage["INSTANCES"], usage["CPUS"]) == (1, 0)
    assert gce.operator.create_address().ips == (ip,)
    gce.call(f"instances.{on}", instance="web")
    assert gce.instance()["status"] == "RUNNING"
    assert public_ip(gce) not in (ip, None)


def test_an_address_that_is_in_use_is_released_and_stays_on_its_instance(gce):
    [ip] = gce.operator.create_address(name="ip").ips
    gce.operator.create_instance("web", networkInterfaces=[{"accessConfigs": [{"natIP": ip}]}])

    assert (gce.do("addresses.delete", address="ip"), gce.held(), public_ip(gce)) == ("DONE", WEB, ip)


def test_a_static_ip_is_swapped_in_and_outlives_its_instance(gce):
    gce.simulator.quirks = Quirks(deletes_address_in_use=False)
    gce.operator.create_instance("web", networkInterfaces=PUBLIC)
    gce.call("addresses.insert", body={"name": "ip", "labels": {"a": "b"}})
    address = gce.call("addresses.get", address="ip")
    assert "labels" not in address
    nic, config = {"instance": "web", "networkInterface": "nic0"}, {"natIP": address["address"]}
    assert gce.refusal("instances.addAccessConfig", body=config, **nic) == (400, "badRequest")
    gce.call("instances.deleteAccessConfig", accessConfig="external-nat", **nic)
    gce.call("instances.addAccessConfig", body=config, **nic)
    gce.call("instances.stop", instance="web")
    assert public_ip(gce) == address["address"]
    assert gce.refusal("addresses.delete", address="ip") == (400, "resourceInUseByAnotherResource")
    gce.call("instances.delete", instance="web")
    assert gce.call("addresses.get", address="ip")["status"] == "RESERVED"
    assert (gce.do("addresses.delete", address="ip"), gce.held()) == ("DONE", set())


def test_settings_need_the_current_fingerprint(gce):
    before = gce.operator.create_instance("web").raw
    items = [{"key": "k", "value": "v"}]
    for verb, change in {
        "setLabels": {"labels": {"a": "b"}, "labelFingerprint": before["labelFingerprint"]},
        "setTags": {"items": ["t"], "fingerprint": before["tags"]["fingerprint"]},
        "setMetadata": {"items": items, "fingerprint": before["metadata"]["fingerprint"]},
    }.items():
        assert gce.do(f"instances.{verb}", instance="web", body=change) == "DONE"
        assert gce.refusal(f"instances.{verb}", instance="web", body=change) == (412, "conditionNotMet")
    after = gce.instance()
    assert (after["labels"], after["tags"]["items"], after["metadata"]["items"]) == ({"a": "b"}, ["t"], items)


def test_attaching_and_detaching(gce):
    for name in ("web", "db"):
        gce.operator.create_instance(name)
    entry = {"source": gce.call("disks.insert", body={"name": "data"})["targetLink"], "deviceName": "data"}
    gce.call("instances.attachDisk", instance="db", body=entry)
    assert gce.refusal("instances.attachDisk", instance="web", body=entry) == (400, "resourceInUseByAnotherResource")
    gce.call("instances.detachDisk", instance="db", deviceName="data")
    gce.call("instances.attachDisk", instance="web", body=entry)
    gce.call("instances.setDiskAutoDelete", instance="web", deviceName="data", autoDelete=True)
    gce.call("instances.delete", instance="web")
    assert gce.held() == {"instance db", "volume db"}


def test_the_operator_renames_moves_and_deletes(gce):
    operator = gce.operator
    web, db, data = operator.create_instance("web"), operator.create_instance("db"), operator.create_volume("data")
    operator.move_volume(data, db)
    operator.move_volume(data, web)
    operator.rename(web, "www")
    assert gce.call("disks.get", disk="data")["users"] == [gce.instance("www")["selfLink"]]
    volumes = {each.name: (each.attached_to, each.dies_with_instance) for each in operator.holdings() if not each.ips}
    assert volumes == {"web": (web.id, True), "db": (db.id, True), "data": (web.id, False)}
    for held in (data, web, db):
        operator.delete(held)
    assert gce.held() == set()
