"""We never change or delete what is not ours, on all four clouds."""

from __future__ import annotations

import json

KEPT = {"name": "data", "size": 10}
SCRATCH = {"name": "scratch", "size": 10, "keep": False}


def test_another_deployments_instance_is_a_conflict(simulator):
    simulator.ok("web1", deployment="shop")
    before = simulator.held()

    for options in ({}, {"adopt": True}, {"state": "absent"}, {"state": "absent", "adopt": True}):
        result = simulator.run("web1, web2", deployment="blog", **options)

        assert result.causes == {("preflight", "conflict")}
        assert "'shop'" in result["msg"]
        assert not result.writes
        assert not result["leftovers"]
    assert simulator.held() == before


def test_an_unmarked_instance_is_read_but_written_only_once_adopted(cloud):
    theirs = cloud.operator.create_instance("web1")
    volume = cloud.operator.create_volume("theirs")
    cloud.operator.move_volume(volume, theirs)

    assert cloud.ok("web1").of("web1")["id"] == theirs.id
    for options in ({"tags": "new"}, {"state": "stopped"}, {"state": "absent"}, cloud.profile.address):
        assert cloud.run("web1", **options).causes == {("preflight", "conflict")}
    assert not cloud.gateway.writes

    adopted = cloud.ok("web1", adopt=True, tags="new")

    assert adopted.outcomes == {"web1": "updated"}
    assert not any(each["created"] for each in adopted.of("web1")["resources"])
    assert (cloud.instances()["web1"].id, cloud.profile.tags_of(cloud.instances()["web1"])) == (theirs.id, ["new"])

    cloud.ok("web1", state="absent", purge_volumes=True)

    assert [each.id for each in cloud.held()] == [volume.id]


def test_the_attachments_of_a_renamed_instance_stay_with_it(cloud):
    cloud.ok("web1", data_volumes=[SCRATCH], **cloud.profile.address)
    cloud.operator.rename(cloud.instances()["web1"], "old-web1")
    before = cloud.held()

    result = cloud.ok("web1", state="absent", purge_volumes=True)

    assert not result.writes
    assert "attached elsewhere" in str(result["warnings"])
    assert cloud.held() == before
    found = cloud.info(all=True)
    assert ([each["name"] for each in found["instances"]], found["leftovers"]) == (["old-web1"], [])


def test_a_volume_that_was_moved_is_neither_claimed_nor_deleted(simulator):
    simulator.ok("web1", data_volumes=[SCRATCH])
    (volume,) = simulator.held("volume")
    other = simulator.operator.create_instance("other")
    simulator.operator.move_volume(volume, other)

    simulator.run("web1", data_volumes=[SCRATCH], on_failure="rollback")
    simulator.ok("web1", state="absent", purge_volumes=True)

    assert {(each.id, each.attached_to) for each in simulator.held()} == {(other.id, None), (volume.id, other.id)}


def test_what_a_deleted_instance_leaves_is_listed_and_removed(cloud):
    cloud.ok("web1", deployment="shop", data_volumes=[KEPT, SCRATCH], **cloud.profile.address)
    cloud.operator.delete(cloud.instances()["web1"])
    bystanders = [cloud.operator.create_address(), cloud.operator.create_volume("web1-data")]

    for found in (cloud.info(deployment="shop", all=True), cloud.info(deployment="shop", names="web1")):
        assert found["instances"] == []
        assert sorted((each["kind"], each["instance"]) for each in found["leftovers"]) == [
            ("address", "web1"),
            ("volume", "web1"),
        ]
        assert [(each["kind"], each["instance"]) for each in found["kept"]] == [("volume", "web1")]
        assert {each["id"] for each in found["leftovers"] + found["kept"]} < {each.id for each in cloud.held()}
    assert cloud.info(all=True)["leftovers"] == []
    assert not cloud.ok("web1", state="absent", purge_volumes=True).writes

    assert cloud.ok("web1", deployment="shop", state="absent").outcomes == {"web1": "deleted"}

    assert {each.id for each in cloud.held()} == {found["kept"][0]["id"], *(each.id for each in bystanders)}


def test_similar_names_are_other_names(simulator):
    neighbours = [simulator.operator.create_instance(name) for name in ("web10", "xweb1", "web")]

    simulator.ok("web1")
    simulator.ok("web1", state="absent", adopt=True)

    assert set(simulator.held()) == set(neighbours)


def test_info_reads_names_marked_or_not_and_nothing_without_them(simulator):
    simulator.ok("web1", deployment="shop", user_data="#cloud-config\npassword: hunter2-secret\n")
    theirs = simulator.operator.create_instance("web2")

    found = simulator.info(names="web2, web1, web3", deployment="shop")

    assert [(each["name"], each["deployment"]) for each in found["instances"]] == [("web2", None), ("web1", "shop")]
    assert str(found["instances"][0]["details"]["id"]) == theirs.id
    assert "hunter2" not in str(found)
    assert [each["name"] for each in simulator.info(all=True, deployment="shop")["instances"]] == ["web1"]
    nothing = simulator.info(names=[], deployment="shop")
    assert (nothing["instances"], nothing.requests) == ([], [])


def test_a_stale_undo_leaves_a_later_instance_its_volume(simulator):
    first = simulator.ok("web1", data_volumes=[KEPT])
    simulator.ok("web1", state="absent")
    simulator.ok("web1", data_volumes=[KEPT])

    assert not simulator.ok("web1", state="absent", undo=first).writes


def test_an_undo_that_could_not_see_its_resources_is_refused(gce):
    launched = gce.ok("web1", deployment="shop")
    masked = json.loads(json.dumps(launched).replace(launched.of("web1")["id"], "12********"))

    for options, cause in (
        ({"undo": launched}, ("preflight", "conflict")),
        ({"undo": launched, "deployment": "shop", "zone": "us-central1-b"}, ("preflight", "invalid_option")),
        ({"undo": masked, "deployment": "shop"}, ("validate", "invalid_option")),
    ):
        assert gce.run("web1", state="absent", **options).causes == {cause}
    assert list(gce.instances()) == ["web1"]


def test_a_volume_is_the_same_however_it_is_typed_and_its_keep_can_drift(linode):
    linode.ok("web1", deployment="shop", data_volumes=[KEPT])

    retyped = [{"name": " Data ", "size": 10, "keep": False}]
    result = linode.ok("web1", deployment="shop ", data_volumes=retyped, update_existing=False)

    assert not result.writes
    assert result.of("web1")["drift"] == [{"option": "data_volumes.Data.keep", "wanted": False, "actual": True}]


def test_an_adopted_instance_that_cannot_be_deleted_is_a_leftover(linode):
    theirs = linode.operator.create_instance("web1")
    linode.refuse_writes_with("No.")

    assert [each["id"] for each in linode.run("web1", state="absent", adopt=True)["leftovers"]] == [theirs.id]
