"""Disks and addresses: the task never attaches, loses or changes one that is not ours."""

from __future__ import annotations

import pytest

from lab.gce import Quirks

DATA = {"name": "data", "size": 10}
SCRATCH = {"name": "scratch", "size": 10, "keep": False}


@pytest.fixture(params=[Quirks(), Quirks.contrary()], ids=["usual", "contrary"])
def cloud(request, gce):
    """Runs a test with both possible answers wherever Google does not document its behaviour."""
    gce.backend.quirks = request.param
    return gce


@pytest.mark.parametrize(("failure", "code"), [("stockout", "capacity"), ("quota", "quota"), ("internal", "provider")])
def test_a_failure_inside_the_operation_is_reported_and_rolled_back(cloud, failure, code):
    cloud.backend.knobs.failing_instances["bad"] = failure

    result = cloud.run("good, bad", static_ip=True, data_volumes=[DATA], on_failure="rollback")

    assert (result.outcomes, result.causes) == ({"good": "created", "bad": "rolled_back"}, {("create", code)})
    assert result["errors"][0]["request_id"].startswith("operation-")
    assert {each.attached_to or each.id for each in cloud.operator.holdings()} == {result.of("good")["id"]}


def test_other_resources_with_our_derived_names_survive_a_rollback_and_a_teardown(cloud):
    wanted = {"static_ip": True, "data_volumes": [SCRATCH]}
    cloud.ok("web", **wanted)
    attachments = [each for each in cloud.operator.holdings() if each.kind != "instance"]
    cloud.ok("web", state="absent")
    create = {"volume": cloud.operator.create_volume, "address": cloud.operator.create_address}
    theirs = {create["volume"]("web"), *(create[each.kind](name=each.name) for each in attachments)}

    cloud.backend.knobs.failing_instances["web"] = "stockout"
    assert cloud.run("web", on_failure="rollback", **wanted).outcomes == {"web": "rolled_back"}
    assert set(cloud.operator.holdings()) == theirs

    cloud.backend.knobs.failing_instances.clear()
    cloud.ok("web", **wanted)
    assert theirs < set(cloud.operator.holdings())
    assert not cloud.ok("web", **wanted).writes
    cloud.ok("web", state="absent", purge_volumes=True)
    assert set(cloud.operator.holdings()) == theirs


def test_a_new_instance_with_a_renamed_ones_old_name_gets_its_own_attachments(cloud):
    wanted = {"static_ip": True, "data_volumes": [SCRATCH]}
    cloud.ok("web", **wanted)
    cloud.operator.rename(cloud.instances()["web"], "old-web")
    before = set(cloud.operator.holdings())

    new = cloud.ok("web", **wanted).of("web")

    added = set(cloud.operator.holdings()) - before
    assert [each.attached_to or each.id for each in added] == [new["id"]] * 4
    cloud.ok("web", state="absent")
    assert set(cloud.operator.holdings()) == before


def test_a_boot_disk_that_a_failed_insert_leaves_is_reported_and_removed(gce):
    gce.backend.knobs.failing_instances["web"] = "stockout"
    gce.backend.knobs.failed_insert_leaves_boot_disk = True

    assert gce.run("web", on_failure="rollback").outcomes == {"web": "rolled_back"}
    assert gce.operator.holdings() == []

    kept = gce.run("web")

    (orphan,) = gce.operator.holdings()
    assert kept.outcomes == {"web": "partial"}
    assert kept["leftovers"] == [{"kind": "volume", "id": orphan.id, "name": orphan.name, "instance": "web"}]
    assert gce.info(all=True)["leftovers"] == kept["leftovers"]

    gce.backend.knobs.failing_instances.clear()
    gce.ok("web")
    assert gce.held("volume") == [orphan]
    gce.ok("web", state="absent")
    assert gce.operator.holdings() == []


def test_deleting_an_adopted_instance_spares_its_data_disks(cloud):
    instance = cloud.operator.create_instance("web")
    disks = [cloud.operator.create_volume(name) for name in ("one", "two")]
    for disk in disks:
        cloud.operator.act(instance, "attachDisk", {"source": disk.raw["selfLink"], "autoDelete": True})

    def lose_the_first_reply(request, forward):
        response = forward(request)
        is_first = cloud.backend.is_write(request) and len(cloud.gateway.writes) == 1
        return cloud.backend.trouble("unavailable", request) if is_first else response

    cloud.gateway.interceptors.append(lose_the_first_reply)

    cloud.ok("web", state="absent", adopt=True, purge_volumes=True)

    assert set(cloud.operator.holdings()) == set(disks)


def test_a_disk_that_lost_its_keep_label_is_kept(gce):
    gce.ok("web", data_volumes=[SCRATCH])
    (disk,) = gce.held("volume")
    with gce.backend.world() as world:
        world.change(disk.raw, labels=None)

    gce.ok("web", state="absent")

    assert [each.id for each in gce.operator.holdings()] == [disk.id]


def test_a_device_name_that_is_taken_is_refused(gce):
    gce.ok("web")
    disk = gce.operator.create_volume("theirs")
    gce.operator.act(gce.instances()["web"], "attachDisk", {"source": disk.raw["selfLink"], "deviceName": "data"})

    result = gce.run("web", data_volumes=[DATA])

    assert (result.causes, result.writes) == ({("preflight", "conflict")}, [])


def test_the_users_own_static_address_serves_and_survives(gce):
    address = gce.operator.create_address()
    gce.operator.create_instance("web", networkInterfaces=[{"accessConfigs": [{"natIP": address.ips[0]}]}])

    assert not gce.ok("web", static_ip=True).writes
    gce.ok("web", state="absent", adopt=True)

    assert gce.operator.holdings() == [address]


def test_an_address_that_moved_to_the_same_name_in_another_zone_is_left_there(gce):
    gce.ok("web", static_ip=True)
    (address,) = gce.held("address")
    gce.operator.delete(gce.instances()["web"])
    nics = [{"accessConfigs": [{"natIP": address.ips[0]}]}]
    other = gce.operator.create_instance("web", "us-central1-b", networkInterfaces=nics)

    assert not gce.ok("web", state="absent").writes
    assert [each.attached_to for each in gce.held("address")] == [other.id]


def test_an_ephemeral_address_is_reserved_as_it_is_and_an_undo_does_not_take_it(cloud):
    ip = cloud.ok("web", public_ip=True).of("web")["public_ip"]

    reserved = cloud.ok("web", static_ip=True)

    assert [(each.ips, each.attached_to) for each in cloud.held("address")] == [((ip,), reserved.of("web")["id"])]

    # Only a playbook turns a module's warnings into text that can be passed on.
    undone = cloud.run("web", state="absent", undo={**reserved, "warnings": []})

    assert ip in cloud.instances()["web"].ips
    if cloud.backend.quirks.deletes_address_in_use:
        assert (undone.failed, cloud.held("address")) == (False, [])
    else:
        assert undone.causes == {("delete", "conflict")}
        assert "so the instance keeps it" in undone["msg"]
        assert cloud.held("address")[0].id in [each["id"] for each in undone["leftovers"]]
    cloud.ok("web", state="absent")
    assert cloud.operator.holdings() == []


def test_a_rollback_gives_a_stopped_instance_its_ephemeral_access_back(cloud):
    cloud.ok("web", public_ip=True, state="stopped")
    cloud.backend.knobs.failing_instances["web"] = "stockout"

    result = cloud.run("web", static_ip=True, state="started", on_failure="rollback")

    assert result.causes == {("power", "capacity")}
    assert cloud.held("address") == []
    (config,) = cloud.instances()["web"].raw["networkInterfaces"][0]["accessConfigs"]
    assert "natIP" not in config


def test_a_disk_that_the_list_does_not_show_yet_survives_its_instance(gce):
    gce.ok("web1")
    disk = gce.operator.create_volume("theirs")
    attach = {"source": disk.raw["selfLink"], "autoDelete": True}

    def attach_after_the_list(request, forward):
        response = forward(request)
        if request.path.endswith("/instances") and attach:
            gce.operator.act(gce.instances()["web1"], "attachDisk", dict(attach))
            attach.clear()
        return response

    gce.gateway.interceptors.append(attach_after_the_list)
    gce.ok("web1", state="absent")

    assert [each.id for each in gce.held()] == [disk.id]


def test_a_small_disk_can_be_added_later_and_comes_back_with_a_new_instance(gce):
    small = [{"name": "PG_wal.1", "size": 1}]
    gce.ok("web")

    gce.ok("web", data_volumes=small)
    gce.ok("web", state="absent")
    gce.ok("web", data_volumes=small)

    device = gce.instances()["web"].raw["disks"][1]
    assert (device["deviceName"], device["diskSizeGb"]) == ("PG_wal.1", "1")


@pytest.mark.parametrize(
    ("machine", "usual"),
    [("e2-small", "pd-standard"), ("c3-standard-4-lssd", "pd-balanced"), ("g2-standard-4", "pd-balanced")],
)
def test_a_disk_that_is_added_later_has_the_type_of_one_that_came_with_the_instance(gce, machine, usual):
    gce.ok("web", machine_type=machine, data_volumes=[DATA])

    gce.ok("web", machine_type=machine, data_volumes=[DATA, SCRATCH])

    disks = [(each.raw["type"].rpartition("/")[2], each.attached_to) for each in gce.held("volume")]
    assert disks == [(usual, gce.instances()["web"].id)] * 2


def test_an_organization_policy_is_reported_at_once(cloud):
    cloud.backend.knobs.forbids_external_ips = True

    result = cloud.run("web", public_ip=True)

    assert (result.causes, len(result.writes), cloud.held()) == ({("create", "provider")}, 1, [])
    assert "constraints/compute.vmExternalIpAccess" in result["msg"]


def test_an_address_that_someone_takes_just_after_it_was_listed_stays_reserved(gce):
    gce.ok("web", static_ip=True)
    gce.operator.delete(gce.instances()["web"])
    [address], theirs = gce.held("address"), gce.operator.create_instance("theirs")

    def take_after_list(request, forward):
        response = forward(request)
        if request.path.endswith("/addresses") and not gce.held("address")[0].attached_to:
            gce.operator.act(theirs, "addAccessConfig", {"natIP": address.ips[0]}, networkInterface="nic0")
        return response

    gce.gateway.interceptors.append(take_after_list)

    gce.run("web", state="absent")

    assert [(each.id, each.attached_to) for each in gce.held("address")] == [(address.id, theirs.id)]


def test_a_teardown_reads_an_instance_once_before_it_deletes_it(gce):
    instance_id = gce.ok("web").of("web")["id"]

    result = gce.ok("web", state="absent")

    methods = [each.request.method for each in result.requests if each.request.path.endswith(f"/{instance_id}")]
    assert (methods[:2], gce.held()) == (["GET", "DELETE"], [])
