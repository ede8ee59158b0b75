"""Restarts, resizes and replacements, on a cloud in memory whose history shows every moment."""

from __future__ import annotations

from dataclasses import dataclass, replace

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.errors import Code
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.observed import Kind, Status
from ansible_collections.hardened.cloud.plugins.module_utils._engine.provider.interface import WriteResult

from .memory_cloud import refusal
from .memory_provider import TRANSIENT, Instances
from .worlds import VOLUMES, Setting, World

GROUPS = {"control": ["c1", "c2"], "workers": ["w1", "w2", "w3", "w4"]}
NAMES = [name for names in GROUPS.values() for name in names]
FLEET = {
    "groups": [{"group": group, "names": names} for group, names in GROUPS.items()],
    "address": True,
    "data_volumes": list(VOLUMES),
}
CHANGES = {
    "restart": {"state": "restarted"},
    "resize": {"size": "large", "on_drift": "update"},
    "new image": {"image": "new", "on_drift": "replace"},
    "both": {"image": "new", "size": "large", "on_drift": "replace"},
    "replace": {"state": "replaced"},
}
seeded = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)


@dataclass
class Fleet:
    world: World
    stopped: frozenset[str]

    @classmethod
    def launch(cls, stopped=frozenset(), **setting):
        world = World(Setting(pasts={}, **setting))
        assert not world.run(FLEET).failed
        assert not world.run({"names": sorted(stopped), "state": "stopped"}).failed
        fleet = cls(world, stopped)
        fleet.before, fleet.attachments_before, fleet.start = fleet.servers, fleet.attachments, len(world.cloud.history)
        return fleet

    def run(self, options, *faults, **keywords):
        return self.world.run({**FLEET, **options}, *faults, **keywords)

    @property
    def servers(self):
        return {each.name: each for each in self.world.cloud.rows.values() if each.name in NAMES}

    @property
    def attachments(self):
        return {each.id: each.attached_to for each in self.world.cloud.rows.values() if each.kind is not Kind.INSTANCE}

    def outages(self):
        """For each moment, the names that should be running and are not."""
        return [
            {
                each.name
                for each in rows.values()
                if each.name in set(NAMES) - self.stopped and (each.is_down or each.status is not Status.RUNNING)
            }
            for rows in self.world.cloud.history[self.start :]
        ]

    def assert_changed_once(self, change, limit):
        wipes = int(change in ("new image", "both", "replace"))
        for name, server in self.servers.items():
            is_stopped = name in self.stopped and change != "restart"
            assert (server.id, server.status) == (
                self.before[name].id,
                Status.STOPPED if is_stopped else Status.RUNNING,
            )
            assert (server.size, server.image) == (
                CHANGES[change].get("size", "small"),
                CHANGES[change].get("image", "old"),
            )
            assert server.wipes == wipes, name
            assert bool(server.restarts) == (change == "restart" and name not in self.stopped), name
        assert self.attachments == self.attachments_before
        for down in self.outages():
            assert len(down) <= limit
            assert any(down <= set(names) for names in GROUPS.values()), down


fleets = st.fixed_dictionaries(
    {
        "stopped": st.frozensets(st.sampled_from(NAMES), max_size=2),
        "has_operations": st.booleans(),
        "leaves_stopped": st.booleans(),
        "lag": st.sampled_from([0, 9.5]),
        "boot_seconds": st.sampled_from([0.5, 4]),
    }
)
changes, limits = st.sampled_from(list(CHANGES)), st.integers(1, 3)


@seeded
@given(
    fleets,
    changes,
    limits,
    st.dictionaries(st.tuples(st.just("write"), st.integers(1, 20)), st.sampled_from(TRANSIENT), max_size=2),
)
def test_a_roll_changes_each_instance_once_as_check_mode_said(setting, change, limit, faults):
    fleet, task = Fleet.launch(**setting), {**CHANGES[change], "max_unavailable": limit}

    predicted = fleet.run(task, check=True)
    assert not fleet.world.provider.writes
    result = fleet.run(task, faults)

    assert not result.failed, result["msg"]
    fleet.assert_changed_once(change, limit)
    assert (predicted.actions, predicted.outcomes, predicted["diff"]) == (
        result.actions,
        result.outcomes,
        result["diff"],
    )
    if "on_drift" in task:
        assert not fleet.run(task)["changed"]
        assert not fleet.world.provider.writes


@seeded
@given(fleets, changes, limits, st.integers(1, 30), st.booleans())
def test_the_same_task_finishes_an_interrupted_roll(setting, change, limit, write, reruns_at_once):
    fleet, task = Fleet.launch(**setting), {**CHANGES[change], "max_unavailable": limit}

    first = fleet.run(task, {("write", write): "interrupted"}, settle=not reruns_at_once)
    is_recorded_as_done = all(each.roll and each.roll.stage == "done" for each in fleet.servers.values())
    if first.failed and not is_recorded_as_done:
        second = fleet.run(task)
        assert not second.failed, second["msg"]

    fleet.world.cloud.settle()
    if change == "restart":  # A rerun may restart an instance a second time.
        assert all(each.restarts for name, each in fleet.servers.items() if name not in fleet.stopped)
        assert {each.status for each in fleet.servers.values()} == {Status.RUNNING}
        assert max(map(len, fleet.outages())) <= limit
    else:
        fleet.assert_changed_once(change, limit)


@pytest.mark.parametrize(("limit", "most_down"), [(None, 1), (3, 3), ("50%", 2), ("10%", 1), (" 100 % ", 4)])
def test_a_roll_uses_all_that_max_unavailable_allows(limit, most_down):
    fleet = Fleet.launch()

    fleet.run({**CHANGES["new image"], "max_unavailable": limit})

    assert max(map(len, fleet.outages())) == most_down
    assert "c1" in next(filter(None, fleet.outages()))


@pytest.mark.parametrize("state", ["restarted", "replaced"])
def test_these_states_act_on_every_run(state):
    fleet = Fleet.launch()

    for _run in range(2):
        fleet.run({"state": state})

    assert {each.wipes + each.restarts for each in fleet.servers.values()} == {2}


@pytest.mark.parametrize("on_failure", ["keep", "rollback", "rollback_all"])
def test_a_bad_image_costs_one_batch_however_often_it_runs_and_that_batch_is_repaired_first(on_failure):
    fleet = Fleet.launch()
    task = {"on_drift": "replace", "on_failure": on_failure}
    fleet.run({**task, "image": "new", "groups": FLEET["groups"][:1]})
    groups = [FLEET["groups"][0], {**FLEET["groups"][1], "image": "broken", "max_unavailable": 2}]

    for _run in range(2):
        result = fleet.run({**task, "image": "new", "groups": groups})

        assert [result.outcomes[name] for name in GROUPS["workers"]] == ["partial", "partial", "skipped", "skipped"]
        assert fleet.outages()[-1] == {"w1", "w2"}
        assert (len(fleet.servers), fleet.attachments) == (len(NAMES), fleet.attachments_before)

    fleet.start = len(fleet.world.cloud.history)
    assert not fleet.run({**task, "image": "newer"}).failed

    assert all(down <= {"w1", "w2"} or not down & {"w1", "w2"} for down in fleet.outages())
    assert {(each.image, each.status) for each in fleet.servers.values()} == {("newer", Status.RUNNING)}


@pytest.mark.parametrize("interrupted_write", range(1, 12))
def test_a_broken_instance_that_refuses_a_mark_gets_it_with_its_replacement(interrupted_write):
    fleet = Fleet.launch()
    fleet.world.cloud.change(fleet.servers["c2"].id, status=Status.ERROR, refuses_mark=True)

    assert fleet.run(CHANGES["replace"], {("write", interrupted_write): "interrupted"}).failed
    result = fleet.run(CHANGES["replace"])

    assert not result.failed, result["msg"]
    assert {(each.wipes, each.status) for each in fleet.servers.values()} == {(1, Status.RUNNING)}


def test_a_stopped_instance_is_stopped_again_after_its_failed_replacement_is_repaired():
    fleet = Fleet.launch(frozenset({"c1"}))
    assert fleet.run({"on_drift": "replace", "image": "broken"}).failed

    assert not fleet.run(CHANGES["new image"]).failed

    assert (fleet.servers["c1"].image, fleet.servers["c1"].status) == ("new", Status.STOPPED)


def test_a_replacement_may_detach_a_volume_that_the_same_run_has_attached(monkeypatch):
    world, detached, rebuild = World(Setting(pasts={})), [], Instances.replace
    assert not world.run({"names": ["w1"]}).failed

    def volume_of(server_id):
        volumes = (each for each in world.cloud.rows.values() if each.kind is Kind.VOLUME)
        return next(each for each in volumes if server_id in each.attached_to)

    def replace_in_two_writes(handler, desired, instance, shared, key):
        if detached:
            world.cloud.change(detached.pop(), attached_to=(instance.id,))
            return WriteResult()
        detached.append(volume_of(instance.id).id)
        world.cloud.change(detached[0], attached_to=())
        return replace(rebuild(handler, desired, instance, shared, key), again=True)

    monkeypatch.setattr(Instances, "replace", replace_in_two_writes)
    monkeypatch.setattr(Instances, "boot_disk", lambda handler, instance: "" if detached else f"disk{instance.wipes}")
    result = world.run({"names": ["w1"], "state": "replaced", "data_volumes": [VOLUMES[0]]})

    assert not result.failed, result["msg"]
    server = world.cloud.rows[result.of("w1")["id"]]
    assert (server.wipes, volume_of(server.id).volume_name) == (1, "data")


@pytest.mark.parametrize("change", ["restart", "resize"])
def test_a_task_that_may_not_replace_never_ends_a_replacement_that_is_half_done(change, monkeypatch):
    fleet = Fleet.launch()
    assert fleet.run(CHANGES["new image"], {("write", 2): "interrupted"}).failed
    monkeypatch.setattr(Instances, "boot_disk", lambda handler, instance: "" if instance.wipes else "disk0")

    result = fleet.run(CHANGES[change])

    assert (result.causes, fleet.world.provider.writes) == ({("preflight", "conflict")}, [])


def test_a_disk_that_a_replacement_may_have_deleted_unseen_is_only_a_leftover():
    world = World(Setting(pasts={"w1": "whole"}))
    mark = next(each.mark for each in world.cloud.rows.values() if each.name == "w1")
    disk = world.cloud.add_attachment(Kind.VOLUME, 10, mark)

    result = world.run({**CHANGES["new image"], "data_volumes": list(VOLUMES)}, {("write", 2): "gone"})

    volumes = [each["id"] for each in result.of("w1")["resources"] if each["kind"] == "volume"]
    assert result.outcomes == {"w1": "unknown"}
    assert (len(volumes), disk in volumes) == (len(VOLUMES), False)
    assert disk in [each["id"] for each in result["leftovers"]]


def test_a_disk_that_a_failed_replacement_leaves_behind_is_reported(monkeypatch):
    world, left = World(Setting(pasts={})), []
    assert not world.run({"names": ["w1"]}).failed

    def fail_after_creating_a_disk(handler, desired, instance, shared, key):
        left.append(world.cloud.add_attachment(Kind.VOLUME, 10, replace(instance.mark, run=None, roll=None)))
        raise refusal(Code.PROVIDER, "The disk cannot be attached.")

    monkeypatch.setattr(Instances, "replace", fail_after_creating_a_disk)
    result = world.run({"names": ["w1"], "state": "replaced"})

    assert [each["id"] for each in result["leftovers"] if each["kind"] == "volume"] == left != []


def test_a_failed_resize_leaves_the_old_size_running_and_stops_the_roll():
    fleet = Fleet.launch()
    fleet.world.cloud.sold_out = {"large"}

    result = fleet.run(CHANGES["resize"])

    assert result.outcomes == {"c1": "partial", **dict.fromkeys(NAMES[1:], "skipped")}
    assert result.causes == {("resize", "provider")}
    assert fleet.servers == fleet.before


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("leaves_stopped", [False, True])
def test_confirmed_ready_lets_one_batch_go_at_a_time(change, leaves_stopped):
    fleet = Fleet.launch(frozenset({"w2"}), leaves_stopped=leaves_stopped)
    task, confirmed, batches = {**CHANGES[change], "max_unavailable": 2}, [], []

    while batch := fleet.run({**task, "confirmed_ready": confirmed})["unconfirmed"]:
        batches.append(batch)
        repeated = fleet.run({**task, "confirmed_ready": confirmed})
        assert (repeated["unconfirmed"], fleet.world.provider.writes) == (batch, [])
        confirmed = [*confirmed, *batch]

    assert batches == [["c1", "c2"], *([["w1", "w3"], ["w4"]] if change == "restart" else [["w1"], ["w3", "w4"]])]
    fleet.assert_changed_once(change, 2)


def test_an_unconfirmed_instance_is_replaced_before_any_other():
    fleet = Fleet.launch()
    task = {"on_drift": "replace", "confirmed_ready": []}
    workers_only = [FLEET["groups"][0], {**FLEET["groups"][1], "image": "no ssh"}]
    assert fleet.run({**task, "groups": workers_only})["unconfirmed"] == ["w1"]

    result = fleet.run({**task, "image": "new"})

    assert (result["unconfirmed"], result["summary"]["replaced"]) == (["w1"], ["w1"])


def test_a_task_that_allows_no_roll_only_warns_of_an_unfinished_one():
    fleet = Fleet.launch()
    fleet.run(CHANGES["new image"], {("write", 1): "interrupted"})

    result = fleet.run({})

    assert not fleet.world.provider.writes
    assert "did not finish" in result["warnings"][0]


def test_a_task_that_allows_no_roll_asks_for_no_confirmation_of_an_earlier_one():
    fleet = Fleet.launch()
    assert fleet.run({**CHANGES["restart"], "confirmed_ready": []})["unconfirmed"] == ["c1"]
    fewer = {"groups": [FLEET["groups"][0], {"group": "workers", "names": "w[1:3]"}], "on_extra": "delete"}

    assert fleet.run({"confirmed_ready": []})["unconfirmed"] == []
    pruned = fleet.run({**fewer, "deployment": "default", "confirmed_ready": NAMES[:-1]})
    assert pruned["summary"]["deleted"] == ["w4"]


def test_volumes_grow_and_never_shrink():
    fleet = Fleet.launch()
    volumes = [{**VOLUMES[0], "size": 9}, {**VOLUMES[1], "size": 1}]

    result = fleet.run({"on_drift": "update", "data_volumes": volumes})

    assert {(each.volume_name, each.size) for each in fleet.world.after.values() if each.volume_name} == {
        ("data", 9),
        ("scratch", 5),
    }
    assert (result.of("w1")["actions"], [each["option"] for each in result.of("w1")["drift"]]) == (
        ["grow"],
        ["data_volumes.scratch.size"],
    )
    assert not any(fleet.outages())


@pytest.mark.parametrize(
    ("options", "outcome", "is_written"),
    [
        ({"on_drift": "replace"}, "skipped", False),
        ({"state": "replaced", "adopt": True}, "skipped", False),
        ({"on_drift": "replace", "adopt": True}, "updated", True),
    ],
)
def test_an_instance_without_a_mark_is_never_replaced(options, outcome, is_written):
    world = World(Setting(pasts={"web1": "unmarked"}))

    result = world.run({"image": "new", **options})

    assert (result.outcomes, bool(world.provider.writes)) == ({"web1": outcome}, is_written)
    assert {getattr(each, "wipes", 0) for each in world.after.values()} == {0}


@pytest.mark.parametrize("options", [{"on_drift": "fail", "image": "new"}, {"on_drift": "replace", "image": "new"}])
def test_one_instance_that_cannot_be_changed_stops_all_before_any_write(options):
    fleet = Fleet.launch()
    fleet.world.cloud.change(fleet.servers["w4"].id, protected=True)

    result = fleet.run(options)

    assert (result.causes, fleet.world.provider.writes) == ({("preflight", "conflict")}, [])
