"""The engine's promises, on generated clouds, tasks and faults."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.capabilities import Rate
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.observed import Kind, Status
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.plan import Action
from unit.engine.memory_provider import TRANSIENT
from unit.engine.worlds import (
    HARMLESS_PASTS,
    VOLUMES,
    Setting,
    World,
    fault_sets,
    launches,
    requests,
    tasks,
    worlds,
)


def seeded(examples):
    return settings(
        derandomize=True, deadline=None, database=None, max_examples=examples, suppress_health_check=list(HealthCheck)
    )


def doubles(world):
    ours = [each for each in world.after.values() if each.mark and each.id not in world.foreign]
    counts = Counter((each.kind, each.mark.owner, each.volume_name) for each in ours)
    return [key for key, count in counts.items() if count > 1]


def check_nothing_foreign_is_touched(world, task):
    unmarked = {key for key, each in world.before.items() if each.mark is None and not task["adopt"]}
    for key in world.foreign | unmarked:
        expected = world.before[key]
        if expected.kind is Kind.VOLUME and expected.mark is None:  # It is let go with an adopted instance.
            expected = replace(
                expected, attached_to=tuple(each for each in expected.attached_to if each in world.after)
            )
        assert world.after.get(key) == expected


def check_the_result_tells_what_exists(world, result):
    told = {each["id"] for instance in result["instances"] for each in instance["resources"]}
    for key in world.after.keys() - world.before.keys() - told:
        new = world.after[key]
        assert result.outcomes[new.mark.instance or new.name] == "unknown", new
    leftovers = {each["id"] for each in result["leftovers"]}
    for instance in result["instances"]:
        made = [world.after.get(each["id"]) for each in instance["resources"] if each["created"]]
        if instance["outcome"] in ("failed", "rolled_back", "skipped"):
            assert not made, instance
        if instance["outcome"] == "partial":
            assert {each.id for each in made if each and not each.mark.keep} <= leftovers, instance
        if instance["outcome"] not in ("unknown", "pending"):
            assert {each["id"] for each in instance["resources"]} <= world.at_return.keys(), instance
            assert all(each["created"] == (each["id"] not in world.before) for each in instance["resources"])


def check_is_as_asked(world, task, names):
    for name in names:
        servers = [each for each in world.at_return.values() if each.name == name]
        if task["state"] == "absent":
            assert not servers
            continue
        (server,) = servers
        allowed = {"started": [Status.RUNNING], "stopped": [Status.STOPPED]}
        assert server.status in allowed.get(task["state"], [Status.RUNNING, Status.STOPPED])
        assert not task["tags"] or server.tags == (task["tags"],)
        held = {
            (each.kind, each.volume_name)
            for each in world.after.values()
            if server.id in getattr(each, "attached_to", ())
        }
        assert held >= {(Kind.VOLUME, each["name"]) for each in task["data_volumes"]}
        assert not task["address"] or (Kind.ADDRESS, None) in held


def test_a_failed_teardown_does_not_list_what_it_has_deleted_because_a_list_lags():
    world = World(Setting({"web1": "deleted by hand"}, lag=5))

    result = world.run({"state": "absent"}, {("write", 1): "refused"})

    assert result["errors"]
    check_the_result_tells_what_exists(world, result)


def succeeded(result):
    return [name for outcome in ("created", "updated", "deleted", "unchanged") for name in result["summary"][outcome]]


@seeded(250)
@given(worlds(), tasks, fault_sets, st.booleans())
def test_whatever_fails_the_result_is_true_and_nothing_is_doubled_or_taken(setting, task, faults, wait):
    world = World(setting)

    result = world.run({**task, "wait": wait}, faults)

    assert not doubles(world)
    check_nothing_foreign_is_touched(world, task)
    check_the_result_tells_what_exists(world, result)
    check_is_as_asked(world, task, succeeded(result))
    assert result["changed"] or world.after == world.before
    assert world.provider.writes or not result["changed"]
    assert not any(write.after_interruption for write in world.provider.writes)
    assert world.seconds < 600


@seeded(100)
@given(worlds(HARMLESS_PASTS), tasks, requests, st.sampled_from(TRANSIENT))
def test_one_transient_fault_is_ridden_out(setting, task, request, fault):
    world = World(setting)

    result = world.run(task, {request: fault})

    assert not result.failed, result["msg"]
    check_is_as_asked(world, task, setting.pasts)


@seeded(70)
@given(worlds(HARMLESS_PASTS), launches, fault_sets, fault_sets)
def test_a_rerun_finishes_and_is_then_silent_and_a_teardown_leaves_only_what_is_foreign(setting, task, first, second):
    world = World(setting)
    teardown = {"state": "absent", "purge_volumes": True}
    world.run(task, first)

    rerun = world.run(task)

    assert not rerun.failed, rerun["msg"]
    check_is_as_asked(world, task, setting.pasts)
    assert not doubles(world)
    assert not world.run(task)["changed"]
    assert not world.provider.writes

    world.run(teardown, second)

    assert not world.run(teardown).failed
    assert world.at_return == {key: world.before[key] for key in world.foreign}


@seeded(100)
@given(worlds(HARMLESS_PASTS), launches, st.integers(1, 8), st.sampled_from(["refused", "operation fails", "no boot"]))
def test_a_rollback_removes_what_the_run_made_and_no_more(setting, task, number, fault):
    world = World(setting)
    world.cloud.failing = {next(iter(setting.pasts))} if fault == "no boot" else set()

    result = world.run(task, {("write", number): fault})

    new = world.at_return.keys() - world.before.keys()
    assert world.before.keys() <= world.after.keys()
    if task["on_failure"] == "keep":
        assert not any(write.action is Action.DELETE for write in world.provider.writes)
    elif task["on_failure"] == "rollback_all" and result.failed:
        assert not new
    else:
        assert new <= {each["id"] for name in succeeded(result) for each in result.of(name)["resources"]}


@seeded(40)
@given(worlds(HARMLESS_PASTS), launches)
def test_undo_removes_what_the_run_made_and_no_more(setting, task):
    world = World(setting)

    undone = world.run({"state": "absent", "undo": world.run(task)})

    assert not undone.failed, undone["msg"]
    assert world.at_return.keys() == world.before.keys()


@seeded(200)
@given(worlds(), tasks, st.booleans())
def test_check_mode_predicts(setting, task, wait):
    world = World(setting)
    task = {**task, "wait": wait}

    predicted = world.run(task, check=True)

    assert not world.provider.writes

    actual = world.run(task)

    assert (predicted["changed"], predicted.failed) == (actual["changed"], actual.failed)
    assert predicted.outcomes == actual.outcomes
    assert predicted["kept"] == actual["kept"]
    if wait:  # Otherwise the speed of the cloud decides how many steps are sent before the task returns.
        assert (predicted.actions, predicted["diff"]) == (actual.actions, actual["diff"])
    assert actual["changed"] == (world.after != world.before)


@seeded(15)
@given(st.integers(1, 12), st.integers(1, 4), st.integers(5, 60), st.sampled_from(TRANSIENT[:3]))
def test_rates_are_kept_and_queueing_is_not_timed(count, allowed, seconds, fault):
    pasts = {f"web{number}": "nothing" for number in range(count)}
    world = World(Setting(pasts, rates={(Action.CREATE, Kind.INSTANCE): Rate(allowed, seconds)}, latency=0))

    result = world.run({"timeout": 20}, {("write", 2): fault})

    assert not result.failed, result["msg"]
    times = [write.at for write in world.provider.writes]
    assert all(later - earlier > seconds - 0.01 for earlier, later in zip(times, times[allowed:], strict=False))


def test_fifty_take_about_as_long_as_one_and_as_few_reads():
    def cost(count):
        world = World(Setting({f"web{number}": "nothing" for number in range(count)}, boot_seconds=20, latency=0))
        assert not world.run({"address": True, "data_volumes": list(VOLUMES)}).failed
        return world.seconds, world.provider.reads

    (one_seconds, one_reads), (seconds, reads) = cost(1), cost(50)

    assert seconds < 1.2 * one_seconds
    assert reads < 1.5 * one_reads
