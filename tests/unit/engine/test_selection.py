"""`all`, `expired` and `on_extra`, and the guards that keep an unset variable from deleting a fleet."""

from __future__ import annotations

import copy
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.hardened.cloud.plugins.module_utils._engine.input.quantities import read_amount, read_duration
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.capabilities import Timing
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.observed import Kind, Status

from .worlds import PASTS, VOLUMES, Setting, World

EQUIPPED = {"address": True, "data_volumes": list(VOLUMES)}
SHOP = {"deployment": "shop"}
WORKERS = {"group": "workers", "names": "w1, w2"}
PRUNE = {**SHOP, **EQUIPPED, "on_extra": "delete", "groups": [WORKERS]}
seeded = settings(derandomize=True, deadline=None, database=None)


@pytest.fixture
def world():
    """The deployment shop has four workers, a control node and an instance without a group. Others have one each."""
    world = World(Setting(pasts={}))
    groups = [{**WORKERS, "names": "w[1:4]"}, {"group": "control", "names": "c1"}, {"names": "loose"}]
    world.run({**SHOP, **EQUIPPED, "groups": groups})
    world.run({"names": "ci", "deployment": "ci", "expires_in": 1, **EQUIPPED})
    world.run({"groups": [{**WORKERS, "names": "plain"}], **EQUIPPED})
    return world


def names(world):
    return {each.name for each in world.after.values() if each.kind is Kind.INSTANCE} - {"web"}


def attachments_of(world, name):
    ours = (each for each in world.after.values() if each.mark and each.mark.instance == name)
    return sorted(each.volume_name or "address" for each in ours)


@pytest.mark.parametrize("past", PASTS)
def test_all_deletes_what_a_teardown_by_name_would_and_is_never_stopped_by_what_is_not_ours(past):
    by_name, by_mark = (World(Setting(pasts={"web1": past})) for _each in range(2))

    by_name.run({"state": "absent", "purge_volumes": True})
    result = by_mark.run({"all": True, "deployment": "default", "state": "absent", "purge_volumes": True})

    assert not result.failed
    assert by_mark.after.keys() == by_name.after.keys() >= by_mark.foreign
    assert ("old web1" in str(result["warnings"])) == (past == "renamed")


def test_all_removes_the_leftovers_of_a_name_that_another_deployment_has_taken(world):
    world.cloud.delete(next(each.id for each in world.after.values() if each.name == "w1"))
    world.cloud.settle()
    world.run({"names": "w1", "deployment": "theirs"})

    result = world.run({**SHOP, "all": True, "state": "absent"})

    assert (names(world), attachments_of(world, "w1")) == ({"w1", "ci", "plain"}, ["data"])
    assert len(result["kept"]) == 6


@pytest.mark.parametrize(("state", "status"), [("stopped", Status.STOPPED), ("restarted", Status.RUNNING)])
def test_all_changes_the_power_of_the_deployment_alone(world, state, status):
    before = world.after

    result = world.run({**SHOP, "all": True, "state": state})

    changed = [each for each in world.after.values() if each != before[each.id]]
    assert {each.name for each in changed} == set(result["names"]) == {"w1", "w2", "w3", "w4", "c1", "loose"}
    assert {each.status for each in changed} == {status}


def test_on_extra_deletes_only_in_the_listed_groups_and_last_and_keeps_their_volumes(world):
    task = {**PRUNE, "groups": [{**WORKERS, "names": "w1, w2, w5"}], "purge_volumes": True}
    predicted = world.run(task, check=True)

    result = world.run(task)

    assert names(world) == {"w1", "w2", "w5", "c1", "loose", "ci", "plain"}
    assert attachments_of(world, "w3") == ["data"]
    assert (result.extras, result["summary"]["deleted"]) == ({"w3": "deleted", "w4": "deleted"}, ["w3", "w4"])
    actions = [each.action.value for each in world.provider.writes]
    assert set(actions[actions.index("delete") :]) == {"delete"}
    assert (predicted.extras, predicted["diff"], predicted["kept"][0]["id"]) == (
        result.extras,
        result["diff"],
        result["kept"][0]["id"],
    )
    assert (world.run(task)["extra"], world.provider.writes) == ([], [])


@pytest.mark.parametrize("write", range(1, 7))
def test_the_same_task_finishes_an_interrupted_prune(world, write):
    world.run(PRUNE, {("write", write): "interrupted"})

    assert not world.run(PRUNE).failed

    assert names(world) == {"w1", "w2", "c1", "loose", "ci", "plain"}
    assert attachments_of(world, "w3") == attachments_of(world, "w4") == ["data"]


@pytest.mark.parametrize(
    ("options", "outcome", "fails"),
    [
        ({"on_extra": "warn"}, "unchanged", False),
        ({"on_extra": "fail"}, "unchanged", True),
        ({"max_delete": 1}, "skipped", True),
        ({"image": "drifted"}, "skipped", False),
        ({"confirmed_ready": "w1"}, "skipped", False),
        ({"groups": [{**WORKERS, "names": "w1, w2, doomed"}]}, "skipped", True),
    ],
)
def test_extras_stay(world, options, outcome, fails):
    world.cloud.failing = {"doomed"}

    result = world.run({**PRUNE, **options})

    assert (result.extras, result.failed) == ({"w3": outcome, "w4": outcome}, fails)
    assert {"w3", "w4"} <= names(world)
    assert not [each for each in result["leftovers"] + result["kept"] if each["instance"] != "doomed"]
    assert "max_delete" not in options or "max_delete: 2" in result["msg"]


def test_a_group_may_be_emptied_on_purpose(world):
    world.run({**PRUNE, "groups": [{"group": "control", "names": [], "allow_empty": True}], "max_delete": "100%"})

    assert names(world) == {"w1", "w2", "w3", "w4", "loose", "ci", "plain"}


def test_expired_deletes_what_has_expired_in_every_deployment(world):
    world.run({"names": "later", "expires_in": "2h"})
    world.run({"names": "plain", "expires_in": 1})  # It exists, so it gains no expiry.
    world.run({"names": "other", "deployment": "other", "expires_in": "1s"})

    result = world.run({"expired": True, "all_deployments": True, "state": "absent"})

    assert {each["name"] for each in result["instances"]} == {"ci", "other"}
    assert (names(world) & {"ci", "other", "later", "plain"}, attachments_of(world, "ci")) == (
        {"later", "plain"},
        ["data"],
    )


def test_a_protected_instance_fails_alone_among_the_expired(world):
    world.run({"names": "other", "deployment": "other", "expires_in": 1})
    world.cloud.change(next(each.id for each in world.after.values() if each.name == "ci"), protected=True)

    result = world.run({"expired": True, "all_deployments": True, "state": "absent"})

    assert (result.outcomes, result.causes) == ({"ci": "partial", "other": "deleted"}, {("delete", "conflict")})
    assert (names(world) & {"ci", "other"}, attachments_of(world, "ci")) == ({"ci"}, ["address", "data", "scratch"])


def test_a_volume_loses_its_expiry_when_an_instance_without_one_takes_it(world):
    ci = {"names": "ci", "deployment": "ci"}
    world.run({**ci, "state": "absent"})
    world.run({**ci, **EQUIPPED})
    world.run({**ci, "state": "absent"})

    world.run({"expired": True, "deployment": "ci", "state": "absent", "purge_volumes": True})

    assert attachments_of(world, "ci") == ["data"]


def test_an_instance_whose_expiry_is_removed_during_the_task_stays_whole(world):
    ci, send = next(each for each in world.after.values() if each.name == "ci"), world.runtime.start

    def remove_expiry_first(work):
        world.cloud.change(ci.id, mark=replace(ci.mark, expires=None))
        send(work)

    world.cloud.lag, world.runtime.start = 5, remove_expiry_first

    world.run({"expired": True, "deployment": "ci", "state": "absent"})

    assert ("ci" in names(world), attachments_of(world, "ci")) == (True, ["address", "data", "scratch"])


ALL = {**SHOP, "all": True, "state": "absent"}
EXPIRED = {"expired": True, "all_deployments": True, "state": "absent"}


@pytest.mark.parametrize(
    "task",
    [
        *({**task, "deployment": value} for task in (ALL, EXPIRED, PRUNE) for value in (None, "", " ")),
        {"all": True, "state": "stopped"},
        {"expired": True, "state": "absent"},
        {**EXPIRED, **SHOP},
        {**ALL, "all_deployments": True},
        {**ALL, "expired": True},
        *({**ALL, "state": state} for state in ("present", "replaced")),
        {**EXPIRED, "state": "stopped"},
        *(
            {**task, option: value}
            for task in (ALL, EXPIRED)
            for option, value in (
                ("names", "w1"),
                ("names", ""),
                ("groups", []),
                ("undo", ""),
                ("adopt", True),
                ("on_extra", "warn"),
            )
        ),
        {**PRUNE, "state": "absent"},
        *({**PRUNE, "groups": None, "names": value} for value in (None, "", [], " , ", "[]", [""])),
        {**PRUNE, "groups": [WORKERS, {"group": "control", "names": ""}]},
        {**PRUNE, "max_delete": "half"},
        {**PRUNE, "wait": False},
        {"names": "w1", "state": "restarted", "wait": False},
        {"names": "w1", "on_drift": "replace", "wait": False},
        {"names": "w1", "on_drift": "update", "update_existing": False},
        {"names": "w1", "max_unavailable": 0},
        {"names": "w1", "expires_in": 0},
    ],
    ids=str,
)
def test_refused_before_any_request(task):
    world = World(Setting(pasts={}))

    result = world.run(task)

    assert (result.causes, world.provider.reads, world.provider.writes) == ({("validate", "invalid_option")}, 0, [])


DELETING_TASKS = [
    ALL,
    EXPIRED,
    {"expired": True, "state": "absent", **SHOP},
    {**PRUNE, "groups": [WORKERS, {"group": "control", "names": "c1"}]},
    {**PRUNE, "groups": [{**WORKERS, "names": "w1, w2, w3, w4"}], "max_delete": "100%"},
    {**SHOP, "on_extra": "delete", "names": "loose", "max_delete": "100%"},
]


@pytest.mark.parametrize("task", DELETING_TASKS, ids=str)
@pytest.mark.parametrize("damage", [None, "", " ", []])
def test_an_unset_option_deletes_nothing_that_the_intact_task_keeps(world, task, damage):
    def deleted(options):
        after = world.run(options, check=True)["diff"]["after"]
        return {(name, subject) for name in after for subject, value in after[name].items() if value == "absent"}

    intact = deleted(task)

    for path in [(option,) for option in task] + [("groups", 0, key) for key in WORKERS if "groups" in task]:
        damaged = copy.deepcopy(task)
        parent = damaged["groups"][0] if len(path) > 1 else damaged
        parent[path[-1]] = damage
        if damage != [] or path[-1] in ("names", "groups", "data_volumes"):  # Ansible refuses a list for the others.
            assert deleted(damaged) <= intact, damaged


@pytest.mark.parametrize(
    ("value", "seconds"),
    [("90m", 5400), (" 2 H ", 7200), ("3d", 259200), (45, 45), ("45", 45), ("1h 30m", 5400), ("1.5 hours", 5400)],
)
def test_durations(value, seconds):
    assert read_duration("expires_in", value, pytest.fail) == seconds


@pytest.mark.parametrize(
    "value",
    [0, "0m", "-1h", "1M", "2 weeks", "1,5h", "h", True, [1], "1e3", "9999d", "1" * 10**6],
    ids=lambda value: str(value)[:9],
)
def test_bad_durations_are_refused(value):
    errors = []

    assert read_duration("expires_in", value, errors.append) is None
    assert errors[0].message.startswith("expires_in: ")


@seeded
@given(st.integers(0, 100), st.integers(0, 10_000))
def test_percentages_round_exactly(percent, total):
    amount = read_amount("max_delete", f"{percent}%", 0, pytest.fail)

    assert (amount.rounded_down(total), amount.rounded_up(total)) == (
        percent * total // 100,
        -(-percent * total // 100),
    )


@seeded
@given(st.text("0123456789.% hmM-x") | st.text() | st.floats() | st.integers())
def test_any_value_is_read_or_refused_with_one_message(value):
    duration_errors, amount_errors = [], []

    seconds = read_duration("option", value, duration_errors.append)
    amount = read_amount("option", value, 1, amount_errors.append)

    assert len(duration_errors) == (seconds is None)
    assert amount.value >= (0 if amount.is_percentage else 1)
    assert len(amount_errors) <= 1


@pytest.mark.parametrize("timing", [Timing.BEFORE, Timing.WITH])
def test_a_kept_volume_loses_its_expiry_even_if_the_launch_does_not_wait(timing):
    world, task = World(Setting(pasts={}, volume_timing=timing)), {"names": "db", "data_volumes": [VOLUMES[0]]}
    world.run({**task, "expires_in": 1})
    world.run({**task, "state": "absent"})
    world.run({**task, "wait": False})
    world.run({**task, "state": "absent"})

    world.run({"expired": True, "all_deployments": True, "state": "absent", "purge_volumes": True})

    assert attachments_of(world, "db") == ["data"]


@pytest.mark.parametrize("selection", [{"names": ["w1"]}, {"all": True, "deployment": "default"}])
def test_a_delete_succeeds_while_the_lists_still_show_what_an_earlier_run_deleted(selection):
    world = World(Setting(pasts={"w1": "whole"}, lag=100))
    for each in world.before.values():
        if each.id not in world.foreign:
            world.cloud.delete(each.id)
    world.runtime.sleep(10)

    result = world.run({**selection, "state": "absent", "purge_volumes": True})

    assert (result.outcomes, result["leftovers"], world.provider.writes) == ({"w1": "unchanged"}, [], [])


def test_what_a_failed_prune_leaves_is_not_called_created():
    world = World(Setting(pasts={"w1": "bare", "w2": "bare"}))

    result = world.run({"names": ["w1"], "on_extra": "delete", "deployment": "default"}, {("write", 1): "refused"})

    assert "Not deleted, and possibly still billed (see leftovers): instance" in result["msg"]
    assert "Created by this run" not in result["msg"]
