"""Rolls that meet an unusual instance, or what a different task has left unfinished."""

from __future__ import annotations

import pytest

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.observed import Status

from .test_roll import CHANGES, FLEET, GROUPS, NAMES, Fleet
from .worlds import Setting, World

PAIR = {"groups": [{"group": "control", "names": ["c1", "c2"]}]}


def interrupt_at(write):
    return {("write", write): "interrupted"}


def run_in_batches(run, task):
    """Calls the module as the role does."""
    confirmed = []
    while True:
        result = run({**task, "confirmed_ready": confirmed})
        assert not result.failed, result["msg"]
        if not result["unconfirmed"]:
            return
        confirmed = [*confirmed, *result["unconfirmed"]]


@pytest.mark.parametrize("refuses_mark", [False, True])
def test_a_broken_instance_is_replaced_before_a_healthy_one_of_its_group_goes_down(refuses_mark):
    fleet = Fleet.launch()
    fleet.world.cloud.change(fleet.servers["c2"].id, status=Status.ERROR, refuses_mark=refuses_mark)

    run_in_batches(fleet.run, {**PAIR, **CHANGES["replace"]})

    assert max(map(len, fleet.outages())) == 1
    assert [fleet.servers[name].wipes for name in ("c1", "c2")] == [1, 1]


@pytest.mark.parametrize("write", range(1, 6))
def test_a_last_instance_that_refuses_a_mark_makes_no_rerun_wipe_the_others_twice(write):
    fleet, task = Fleet.launch(), {**PAIR, **CHANGES["replace"]}
    fleet.world.cloud.change(fleet.servers["c2"].id, status=Status.ERROR, refuses_mark=True)
    assert fleet.run(task, interrupt_at(write)).failed

    assert not fleet.run(task).failed

    assert [fleet.servers[name].wipes for name in ("c1", "c2")] == [1, 1]


@pytest.mark.parametrize("check", [False, True])
def test_an_instance_is_not_adopted_into_a_roll_whose_later_batch_would_replace_it(check):
    world = World(Setting(pasts={"web1": "unmarked", "web2": "unmarked"}))

    result = world.run({**CHANGES["both"], "adopt": True, "confirmed_ready": []}, check=check)

    assert (result.causes, world.provider.writes) == ({("preflight", "conflict")}, [])


@pytest.mark.parametrize(("change", "size"), [("new image", "small"), ("resize", "large")])
def test_a_roll_in_batches_adopts_an_instance_without_replacing_it(change, size):
    world = World(Setting(pasts={"web1": "unmarked", "web2": "unmarked"}))

    run_in_batches(world.run, {**CHANGES[change], "on_drift": "replace", "adopt": True})

    servers = [each for each in world.after.values() if each.name in ("web1", "web2")]
    assert {(each.mark.deployment, each.size, each.wipes) for each in servers} == {("default", size, 0)}


@pytest.mark.parametrize("leaves_stopped", [False, True])
def test_state_replaced_acts_although_another_task_left_its_replacement_unrecorded(leaves_stopped):
    fleet = Fleet.launch(leaves_stopped=leaves_stopped)
    assert fleet.run(CHANGES["new image"], interrupt_at(2)).failed

    result = fleet.run({"groups": None, "names": "c1", "state": "replaced"})

    server = fleet.servers["c1"]
    assert (result.outcomes, server.wipes, server.status) == ({"c1": "replaced"}, 2, Status.RUNNING)


@pytest.mark.parametrize("in_batches", [False, True])
def test_a_rerun_with_another_size_only_resizes_what_the_roll_has_already_replaced(in_batches):
    fleet, task = Fleet.launch(), {**PAIR, **CHANGES["replace"]}
    assert fleet.run(task, interrupt_at(5)).failed

    task = {**task, **CHANGES["resize"], "groups": [{"group": "control", "names": ["c2", "c1"]}]}
    run_in_batches(fleet.run, task) if in_batches else fleet.run(task)

    assert [(fleet.servers[name].wipes, fleet.servers[name].size) for name in ("c1", "c2")] == [(1, "large")] * 2


@pytest.mark.parametrize("state", ["present", "started"])
def test_check_mode_expects_a_broken_instance_to_run_after_its_replacement(state):
    fleet, task = Fleet.launch(), {**CHANGES["new image"], "state": state}
    assert fleet.run({**task, "image": "broken"}).failed

    results = [fleet.run(task, check=check).of("c1") for check in (True, False)]

    assert [(each["actions"], each["status"]) for each in results] == [(["replace"], "running")] * 2


@pytest.mark.parametrize("in_batches", [False, True])
def test_a_routine_task_keeps_the_record_of_a_replacement_that_is_still_to_do(in_batches):
    fleet, task = Fleet.launch(), {**PAIR, **CHANGES["replace"]}
    assert fleet.run(task, interrupt_at(6)).failed
    assert (fleet.servers["c2"].roll.stage, fleet.servers["c2"].wipes) == ("begun", 0)
    routine = {**PAIR, "on_drift": "update"}
    run_in_batches(fleet.run, routine) if in_batches else fleet.run(routine)

    result = fleet.run(task)

    assert [fleet.servers[name].wipes for name in ("c1", "c2")] == [1, 1]
    assert [each for each in result["warnings"] if "skips them" in each and each.endswith("c1")]


@pytest.mark.parametrize(
    ("stopped", "state", "status"), [({"c1"}, "started", Status.RUNNING), (set(), "stopped", Status.STOPPED)]
)
def test_a_rerun_keeps_the_power_state_that_a_task_has_set_since_the_interruption(stopped, state, status):
    fleet = Fleet.launch(frozenset(stopped))
    assert fleet.run(CHANGES["new image"], interrupt_at(2)).failed
    between = fleet.run({"state": state})

    assert not fleet.run(CHANGES["new image"]).failed

    assert fleet.servers["c1"].status is status
    assert "did not finish" in str(between["warnings"])


def test_state_restarted_only_starts_a_suspended_instance():
    fleet = Fleet.launch()
    server = fleet.servers["c1"]
    fleet.world.cloud.change(server.id, status=Status.STOPPED, suspended=True)

    predicted, result = (fleet.run(CHANGES["restart"], check=check) for check in (True, False))

    assert predicted.actions["c1"] == result.actions["c1"] == ["start"]


def test_state_restarted_only_starts_an_instance_that_an_interrupted_restart_left_stopped():
    fleet = Fleet.launch(leaves_stopped=True)
    assert fleet.run(CHANGES["restart"], interrupt_at(len(NAMES) + 2)).failed

    predicted, result = (fleet.run(CHANGES["restart"], check=check) for check in (True, False))

    assert predicted.actions["c1"] == result.actions["c1"] == ["start"]


def test_all_replaces_nothing_because_it_has_no_image():
    fleet = Fleet.launch()
    assert fleet.run({"on_drift": "replace", "image": "broken"}).failed

    result = fleet.world.run({"all": True, "deployment": "default", "state": "started", "on_drift": "replace"})

    assert (result.causes, fleet.world.provider.writes) == ({("boot", "provider")}, [])


@pytest.mark.parametrize(("first", "second"), [("2h", None), (None, "2h")])
def test_an_instance_that_never_booted_keeps_its_group_and_expiry_when_it_is_replaced(first, second):
    world = World(Setting(pasts={}))
    world.cloud.failing = {"w1"}
    failed = world.run({"groups": [{"group": "workers", "names": "w1"}], "expires_in": first}).of("w1")
    world.cloud.failing = set()

    new = world.run({"names": "w1", "state": "replaced", "expires_in": second}).of("w1")

    assert (new["actions"], new["group"], new["expires_at"]) == (["delete", "create"], "workers", failed["expires_at"])


@pytest.mark.parametrize("in_batches", [False, True])
@pytest.mark.parametrize("change", ["restart", "resize", "replace"])
@pytest.mark.parametrize("stage", ["begun", "unconfirmed"])
def test_instances_that_came_back_up_from_an_unfinished_roll_take_turns_again(stage, change, in_batches):
    fleet = Fleet.launch()
    earlier = {"groups": FLEET["groups"][1:], **CHANGES["new image"], "max_unavailable": "100%"}
    fleet.run(earlier, interrupt_at(8)) if stage == "begun" else fleet.run({**earlier, "confirmed_ready": []})
    assert {fleet.servers[name].roll.stage for name in GROUPS["workers"]} == {stage}
    fleet.start, before = len(fleet.world.cloud.history), fleet.servers

    run_in_batches(fleet.run, CHANGES[change]) if in_batches else fleet.run(CHANGES[change])

    assert max(map(len, fleet.outages())) == 1
    for name, server in fleet.servers.items():
        changes = server.wipes - before[name].wipes + server.restarts + (server.size == "large")
        assert (changes, server.status) == (1, Status.RUNNING), name


def test_a_failure_skips_the_instances_that_came_back_up_from_an_unfinished_roll():
    fleet = Fleet.launch()
    fleet.run({**PAIR, **CHANGES["restart"], "max_unavailable": 2, "confirmed_ready": []})

    result = fleet.run({**PAIR, "on_drift": "replace", "image": "broken"})

    assert result.outcomes == {"c1": "partial", "c2": "skipped"}


def test_a_refused_roll_skips_the_instances_that_would_wait_for_their_turn():
    fleet = Fleet.launch()
    fleet.world.cloud.change(fleet.servers["w4"].id, protected=True)

    assert fleet.run(CHANGES["new image"]).outcomes == dict.fromkeys(NAMES, "skipped")


def test_state_restarted_does_not_restart_an_instance_whose_replacement_ends_before_its_operation():
    fleet = Fleet.launch(has_operations=True, boot_seconds=0.1)

    result = fleet.run({**CHANGES["restart"], **CHANGES["new image"]})

    assert result.actions == {name: ["replace"] for name in NAMES}


def test_check_mode_knows_that_a_failure_does_not_stop_the_withdrawal_of_a_roll():
    fleet = Fleet.launch()
    assert fleet.run({"on_drift": "replace", "image": "broken", "confirmed_ready": []}).failed

    predicted, result = (fleet.run({"on_drift": "update"}, check=check) for check in (True, False))

    assert predicted.outcomes == result.outcomes


@pytest.mark.parametrize(("change", "write"), [("new image", 2), ("replace", 3)])
def test_a_rerun_waits_for_a_replacement_that_the_cloud_does_not_show_yet(change, write):
    fleet = Fleet.launch(leaves_stopped=True)
    fleet.world.cloud.job_lag = 7
    task = {"groups": [{"group": "control", "names": "c1"}], **CHANGES[change]}
    fleet.run(task, interrupt_at(write), settle=False)

    assert not fleet.run(task).failed

    assert (fleet.servers["c1"].status, fleet.servers["c1"].wipes) == (Status.RUNNING, 1)
    assert "replace" not in [each.action.value for each in fleet.world.provider.writes]
