"""Every state, on all four clouds."""

from __future__ import annotations

KEPT = {"name": "data", "size": 10}
SCRATCH = {"name": "scratch", "size": 10, "keep": False}


def as_predicted(cloud, names, **options):
    """Run in check mode, then for real, and see that the first wrote nothing and foretold the second."""
    predicted = cloud.ok(names, check=True, **options)
    assert not predicted.writes
    actual = cloud.ok(names, **options)
    assert (predicted["changed"], predicted.outcomes) == (actual["changed"], actual.outcomes)
    assert predicted["kept"] == actual["kept"]
    assert actual["changed"] == bool(actual.writes)
    return actual


def test_launch_rerun_and_teardown(cloud):
    wanted = {**cloud.profile.address, "data_volumes": [KEPT, SCRATCH]}

    launched = as_predicted(cloud, "web1, web2", **wanted)

    assert launched.outcomes == {"web1": "created", "web2": "created"}
    held = cloud.held()
    for name, instance in cloud.instances().items():
        reported = launched.of(name)
        parts = [each for each in held if each.attached_to == instance.id]
        assert sorted(each.kind for each in parts) == ["address", "volume", "volume"]
        assert (reported["id"], reported["status"]) == (instance.id, "running") == (instance.id, instance.status)
        assert (reported["public_ip"],) == next(each.ips for each in parts if each.kind == "address")
        assert reported["location"] == instance.location
        assert {(each["id"], each["created"]) for each in reported["resources"]} == {
            (each.id, True) for each in (instance, *parts)
        }
    assert len(held) == 8

    again = as_predicted(cloud, ["web1", "web2"], **wanted)

    assert again.outcomes == {"web1": "unchanged", "web2": "unchanged"}
    assert [each["public_ip"] for each in again["instances"]] == [each["public_ip"] for each in launched["instances"]]
    assert not any(each["drift"] for each in again["instances"])

    removed = as_predicted(cloud, "web1,web2,web3", state="absent")

    assert removed.outcomes == {"web1": "deleted", "web2": "deleted", "web3": "unchanged"}
    assert {(each.id, each.attached_to) for each in cloud.held()} == {(each["id"], None) for each in removed["kept"]}
    assert [each["instance"] for each in removed["kept"]] == ["web1", "web2"]

    as_predicted(cloud, "web1,web2", state="absent", purge_volumes=True)

    assert cloud.operator.holdings() == []


def test_power(cloud):
    assert as_predicted(cloud, "web1", state="stopped").of("web1")["status"] == "stopped"
    assert cloud.instances()["web1"].status == "stopped"

    assert not as_predicted(cloud, "web1", state="present")["changed"]
    assert cloud.instances()["web1"].status == "stopped"

    assert as_predicted(cloud, "web1", state="started").outcomes == {"web1": "updated"}
    assert cloud.instances()["web1"].status == "running"


def test_updates_in_place_and_drift(cloud):
    profile = cloud.profile
    first = cloud.ok("web1", tags="one, two").of("web1")

    updated = as_predicted(cloud, "web1", tags=["two", "three"], data_volumes=[KEPT], **profile.address)

    assert updated.outcomes == {"web1": "updated"}
    instance = cloud.instances()["web1"]
    assert (instance.id, profile.tags_of(instance)) == (first["id"], ["three", "two"])
    assert sorted(each.kind for each in cloud.held() if each.attached_to == instance.id) == ["address", "volume"]

    before = cloud.held()
    drifted = cloud.ok("web1", tags="four", update_existing=False, **{profile.size_option: profile.other_size})

    assert not drifted.writes
    drift = {each["option"]: (each["wanted"], each["actual"]) for each in drifted.of("web1")["drift"]}
    assert drift == {
        "tags": (["four"], ["three", "two"]),
        profile.size_option: (profile.other_size, profile.shape[profile.size_option]),
    }
    warnings = [each for each in map(str, drifted["warnings"]) if "differs from the task on web1" in each]
    assert [profile.size_option in each for each in warnings if "on_drift: update" in each] == [True]
    assert len(warnings) == 2

    assert not cloud.ok("web1", tags="", data_volumes=[], **dict.fromkeys(profile.address, False)).writes
    cloud.ok("web1", tags=[])
    assert profile.tags_of(cloud.instances()["web1"]) == []
    assert cloud.held() == before
    assert not cloud.ok("web1").writes


def test_not_waiting_leaves_the_rest_to_a_rerun(cloud):
    wanted = {**cloud.profile.address, "data_volumes": [SCRATCH]}

    with cloud.slow_boots():
        accepted = as_predicted(cloud, "web1", wait=False, **wanted)
        instance = cloud.instances()["web1"]

    assert accepted.outcomes == {"web1": "pending"}
    assert (accepted.of("web1")["id"], "building") == (instance.id, instance.status)

    cloud.ok("web1", **wanted)

    assert sorted(each.kind for each in cloud.held() if each.attached_to == accepted.of("web1")["id"]) == [
        "address",
        "volume",
    ]
    assert as_predicted(cloud, "web1", state="absent", wait=False).outcomes == {"web1": "pending"}
    cloud.ok("web1", state="absent")
    assert cloud.held() == []


def test_groups_merge_over_the_task_and_are_remembered(simulator):
    profile = simulator.profile
    groups = [
        {"group": "Masters", "names": "node[01:02]", **profile.address},
        {"group": "workers", "names": ["node03"], "tags": "own", profile.size_option: profile.other_size},
        {"group": "etcd", "names": []},
    ]

    launched = simulator.ok(groups=groups, tags="shared")

    instances = simulator.instances()
    assert launched["names"] == ["node01", "node02", "node03"] == sorted(instances)
    assert [profile.tags_of(instances[name]) for name in launched["names"]] == [["shared"], ["shared"], ["own"]]
    assert {each.attached_to for each in simulator.held("address")} == {instances["node01"].id, instances["node02"].id}
    assert [each["group"] for each in simulator.ok("node01, node03")["instances"]] == ["Masters", "workers"]

    simulator.ok(groups=[{"group": "spare", "names": "node01"}])

    assert [each["group"] for each in simulator.info(all=True)["instances"]] == ["spare", "Masters", "workers"]


def test_diff_shows_what_changes(simulator):
    predicted = simulator.ok("web1", tags="one", data_volumes=[KEPT], check=True, diff=True)
    created = simulator.ok("web1", tags="one", data_volumes=[KEPT], diff=True)
    updated = simulator.ok("web1", tags="two", state="stopped", diff=True)

    assert predicted["diff"] == created["diff"]
    assert created["diff"]["after"] == {"web1": {"instance": "present", "volume data": "present"}}
    assert updated["diff"] == {
        "before": {"web1": {"tags": ["one"], "instance": "running"}},
        "after": {"web1": {"tags": ["two"], "instance": "stopped"}},
    }


def test_a_kept_volume_comes_back_and_keep_can_be_changed(cloud):
    cloud.ok("web1", data_volumes=[{**KEPT, "keep": False}])
    (volume,) = cloud.held("volume")

    assert as_predicted(cloud, "web1", data_volumes=[KEPT])["changed"]
    cloud.ok("web1", state="absent")
    back = as_predicted(cloud, "web1", data_volumes=[{**KEPT, "size": 20}])

    assert [(each.id, each.attached_to) for each in cloud.held("volume")] == [(volume.id, cloud.instances()["web1"].id)]
    assert [each["created"] for each in back.of("web1")["resources"]] == [True, False]
    assert back.of("web1")["drift"] == [{"option": "data_volumes.data.size", "wanted": 20, "actual": 10}]


def test_small_pages_and_lagging_lists_change_nothing(simulator):
    simulator.backend.settings.page_size = 2
    simulator.backend.settings.list_lag = 9
    wanted = {**simulator.profile.address, "data_volumes": [SCRATCH]}

    simulator.ok("web[1:5]", **wanted)

    assert len(simulator.held()) == 15
    assert not simulator.ok("web[1:5]", **wanted).writes
    simulator.ok("web[1:5]", state="absent")
    assert simulator.operator.holdings() == []
