"""Firewall rules, keys, the console, full zones and GPUs on the simulator."""

from __future__ import annotations

import pytest

from lab.gce.testing import BOOT, body, open_bench

WEB = {"name": "web", "targetTags": ["web"], "allowed": [{"IPProtocol": "tcp", "ports": ["80", "8000-8100"]}]}
OFFICE = "203.0.113.0/24"


@pytest.fixture
def gce():
    with open_bench() as bench:
        yield bench


def test_a_rule_applies_by_tag_and_network_once_its_operation_has_ended(gce):
    web = gce.operator.create_instance("web", tags={"items": ["web"]})
    db = gce.operator.create_instance("db", tags={"items": ["db"]})
    nics = [{"subnetwork": "regions/us-central1/subnetworks/custom-a"}]
    apart = gce.operator.create_instance("apart", tags={"items": ["web", "db"]}, networkInterfaces=nics)
    access = gce.operator.access
    assert access(web).admits(22, "0.0.0.0/0")
    assert not access(apart).openings

    gce.knobs.operation_seconds = 5
    operation = gce.call("firewalls.insert", body={**WEB, "sourceRanges": [OFFICE], "sourceTags": ["db"]})
    assert gce.refusal("firewalls.delete", firewall="web") == (400, "resourceNotReady")
    assert not access(web).admits(80, OFFICE)
    gce.clock.seconds += 5
    assert gce.outcome(operation) == "DONE"
    assert {each.source for each in access(web).openings if each.first_port == 8000} == {OFFICE, f"{db.ips[0]}/32"}
    assert not access(db).admits(80, OFFICE)
    assert not access(apart).openings

    gce.knobs.operation_seconds = 0
    gce.do(
        "firewalls.patch", firewall="web", body={"name": "web", "sourceRanges": [], "sourceTags": [], "targetTags": []}
    )
    assert access(db).admits(80, "0.0.0.0/0")  # Empty lists mean everyone.
    gce.operator.create_firewall("deny", denied=[{"IPProtocol": "tcp", "ports": ["80"]}])
    assert not access(db).admits(80, OFFICE)
    assert access(db).admits(8000, OFFICE)
    gce.do("firewalls.patch", firewall="web", body={"name": "web", "disabled": True})
    assert not access(db).admits(8000, OFFICE)


def test_bad_rules_are_refused(gce):
    for change in (
        {"allowed": []},
        {"allowed": [{"IPProtocol": "icmp", "ports": ["8"]}]},
        {"allowed": [{"IPProtocol": "tcp", "ports": ["90-80"]}]},
        {"allowed": [{"IPProtocol": "icmp"}], "sourceRanges": ["::/0"]},
        {"sourceRanges": [OFFICE, "::/0"]},
        {"sourceTags": [f"t{number}" for number in range(31)]},
        {"network": "projects/lab-host/global/networks/shared"},
    ):
        assert gce.refusal("firewalls.insert", body={**WEB, **change}) == (400, "invalid"), change
    assert gce.refusal("firewalls.insert", body={**WEB, "name": "default-allow-ssh"}) == (409, "alreadyExists")
    assert gce.refusal("firewalls.list", project="lab-host") == (403, "forbidden")
    gce.operator.allow("firewall", 0)
    assert gce.do("firewalls.insert", body=WEB) == "QUOTA_EXCEEDED"


def test_keys_come_from_the_metadata_unless_os_login_is_on(gce):
    gce.knobs.project_metadata["ssh-keys"] = "all:key-0"
    items = [{"key": "ssh-keys", "value": "ann:key-1 a:b\nroot:key-2\nkey-3"}]
    web = gce.operator.create_instance("web", metadata={"items": items})
    assert gce.operator.access(web).keys == {("all", "key-0"), ("ann", "key-1 a:b")}
    gce.knobs.project_metadata["enable-oslogin"] = "TRUE"
    assert not gce.operator.access(web).keys


def test_the_console_can_be_read_only_while_the_instance_runs(gce):
    boot = {**BOOT, "initializeParams": {"sourceImage": "projects/debian-cloud/global/images/family/no-ssh"}}
    web = gce.operator.create_instance("web", disks=[boot])
    gce.operator.print_to_console(web, "the end")
    assert "Failed to start ssh.service" in gce.call("instances.getSerialPortOutput", instance="web")["contents"]
    assert gce.call("instances.getSerialPortOutput", instance="web", start="-3")["contents"] == "end"
    gce.operator.stop(web)
    assert gce.refusal("instances.getSerialPortOutput", instance="web") == (400, "resourceNotReady")


def test_a_zone_takes_only_as_many_instances_as_it_has_room_for(gce):
    gce.operator.leave_room("us-central1-a", 1)
    outcomes = [gce.do("instances.insert", body=body(name)) for name in ("one", "two")]
    outcomes.append(gce.do("instances.insert", zone="us-central1-c", body=body("three", "us-central1-c")))
    assert outcomes == ["DONE", *["ZONE_RESOURCE_POOL_EXHAUSTED"] * 2]
    assert gce.held() == {"instance one", "volume one"}


def test_gpus_need_n1_and_no_migration_and_an_internal_address_must_be_free(gce):
    cards = [{"acceleratorType": "zones/us-central1-a/acceleratorTypes/nvidia-tesla-t4", "acceleratorCount": 2}]
    n1 = body(guestAccelerators=cards, machineType="zones/us-central1-a/machineTypes/n1-standard-1")
    assert gce.refusal("instances.insert", body=body(guestAccelerators=cards)) == (400, "badRequest")
    assert gce.refusal("instances.insert", body=n1) == (400, "badRequest")

    reserved = gce.operator.create_address(addressType="INTERNAL", subnetwork="regions/us-central1/subnetworks/default")
    nics = [{"networkIP": reserved.ips[0]}]
    n1 |= {"scheduling": {"onHostMaintenance": "TERMINATE"}, "networkInterfaces": nics}
    assert gce.do("instances.insert", body=n1) == "DONE"
    assert gce.refusal("instances.insert", body=body("db", networkInterfaces=nics)) == (400, "invalid")
    assert gce.do("instances.delete", instance="web") == "DONE"
    assert gce.operator.holdings() == [reserved]
