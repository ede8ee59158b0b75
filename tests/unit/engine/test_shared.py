"""Keys and firewalls, on generated clouds and with generated faults."""

from __future__ import annotations

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.observed import SHARED_KINDS, Kind
from support.profiles import PUBLIC_KEY

from .worlds import Setting, World, fault_sets, worlds

SSH, WEB = {"port": 22, "from": "203.0.113.0/24"}, {"port": 80, "from": "0.0.0.0/0"}
PEERS = {"port": 6443, "from": "deployment"}
GROUPS = {"a1": "a", "a2": "a", "b1": "b", "c1": None}
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
clouds = st.builds(
    lambda setting, can_be_source: replace(setting, pasts={}, has_shared=True, firewall_can_be_source=can_be_source),
    worlds(),
    st.booleans(),
)
some_names = st.lists(st.sampled_from(sorted(GROUPS)), min_size=1, unique=True)


@st.composite
def tasks(draw):
    names = draw(some_names)
    if draw(st.integers(0, 3)) == 0:
        return {"names": names, "state": "absent"}
    lists = st.sampled_from([None, [], [SSH], [SSH, PEERS], [WEB, PEERS]])
    groups = [
        {"group": group, "names": [name for name in names if GROUPS[name] == group], "open_ports": draw(lists)}
        for group in dict.fromkeys(map(GROUPS.get, names))
    ]
    on_failure = draw(st.sampled_from(["keep", "rollback", "rollback_all"]))
    return {"groups": groups, "authorized_keys": draw(st.sampled_from([None, PUBLIC_KEY])), "on_failure": on_failure}


def of_kind(rows, *kinds):
    return [each for each in rows.values() if each.kind in kinds and each.mark]


def admitted(rows, server):
    """Each port and source. A firewall as a source is written as its instances' addresses."""
    pairs = set()
    for rule in (rule for each in server.shared for rule in rows[each].rules):
        members = [f"{each.private_ip}/32" for each in of_kind(rows, Kind.INSTANCE) if rule.source in each.shared]
        pairs |= {(rule.first_port, source) for source in (members if rule.from_firewall else [rule.source])}
    return pairs


def run_as_predicted(world, task):
    predicted, result = world.run(task, check=True), world.run(task)
    for key in ("failed", "changed", "summary", "diff"):
        assert predicted[key] == result[key], result["msg"]
    for key in ("actions", "drift"):
        assert [each[key] for each in predicted["instances"]] == [each[key] for each in result["instances"]]
    return result


def check_cloud(rows, lists, task):
    servers = of_kind(rows, Kind.INSTANCE)
    addresses = [f"{each.private_ip}/32" for each in servers]
    asked = {name for entry in task.get("groups", ()) if entry["open_ports"] is not None for name in entry["names"]}
    for server in servers:
        if server.name in asked or any(rows[each].kind is Kind.FIREWALL for each in server.shared):
            wanted = lists[server.group]
            assert admitted(rows, server) == {
                (rule["port"], source) for rule in wanted for source in (addresses if rule is PEERS else [rule["from"]])
            }
    shared = of_kind(rows, *SHARED_KINDS)
    assert {each.id for each in shared} == {each for server in servers for each in server.shared}
    assert len({each.name for each in shared}) == len(shared)


@seeded
@given(clouds, st.lists(st.tuples(tasks(), st.none() | fault_sets), min_size=1, max_size=4))
def test_any_history_ends_with_the_rules_asked_for_and_nothing_unused(setting, history):
    world, lists = World(setting), {}
    for task, faults in history:
        lists.update(
            (each["group"], each["open_ports"]) for each in task.get("groups", ()) if each["open_ports"] is not None
        )
        if faults:
            before, result = set(world.cloud.rows), world.run(task, faults)
            listed = [*result["leftovers"], *(each for one in result["instances"] for each in one["resources"])]
            for new in (each for each in of_kind(world.after, *SHARED_KINDS) if each.id not in before):
                assert {(new.kind.value, new.id), (new.kind.value, None)} & {(e["kind"], e["id"]) for e in listed}
        result = run_as_predicted(world, task)

        assert not result.failed, result["msg"]
        check_cloud(world.after, lists, task)
        assert not world.run(task)["changed"]
        assert not world.provider.writes
    for rows in world.cloud.history:
        assert all(each in rows for server in of_kind(rows, Kind.INSTANCE) for each in server.shared)


def test_an_instance_is_not_created_behind_rules_that_could_not_be_closed():
    world = World(Setting(pasts={}, has_shared=True))
    world.run({"names": "a1", "open_ports": [SSH, WEB]})

    result = world.run({"names": "a1, a2", "open_ports": [SSH]}, {("write", 1): "refused"})

    assert (result.outcomes, result.causes) == ({"a1": "partial", "a2": "failed"}, {("firewall", "quota")})
    assert [each.name for each in of_kind(world.after, Kind.INSTANCE)] == ["a1"]


def test_a_teardown_that_does_not_wait_says_that_the_firewall_is_left():
    world = World(Setting(pasts={}, has_shared=True))
    world.run({"names": "a1", "open_ports": [SSH]})

    result = world.run({"names": "a1", "state": "absent", "wait": False})

    assert "remaining steps: delete firewall" in result["msg"]
    assert run_as_predicted(world, {"names": "a1", "state": "absent", "wait": False})["changed"]
    assert of_kind(world.after, *SHARED_KINDS) == []


@pytest.mark.parametrize("change", [{"state": "stopped"}, {"address": True}, {"state": "replaced"}])
def test_an_instance_that_may_not_join_a_firewall_does_not_wait_for_one(change):
    world = World(Setting(pasts={"a1": "bare"}, has_shared=True))

    result = run_as_predicted(world, {"open_ports": [SSH], "update_existing": False, **change})

    assert (result.failed, result["changed"]) == (False, True)
    assert [each["option"] for each in result.of("a1")["drift"]] == ["open_ports"]
    assert of_kind(world.after, Kind.FIREWALL) == []


def test_a_task_that_does_not_wait_still_sends_what_waited_for_the_rules():
    world = World(Setting(pasts={"a1": "bare"}, has_shared=True))
    world.run({"open_ports": [SSH]})

    result = run_as_predicted(world, {"open_ports": [WEB], "address": True, "wait": False})

    assert result["diff"]["after"]["a1"] == {"address": "present"}


def test_other_rules_are_drift_for_a_new_instance_too():
    world = World(Setting(pasts={}, has_shared=True))
    world.run({"names": "a1", "open_ports": [SSH, WEB]})
    task = {"names": "a2", "open_ports": [SSH], "update_existing": False}

    assert world.run({**task, "on_drift": "fail"}).causes == {("preflight", "conflict")}
    assert not world.provider.writes
    assert run_as_predicted(world, task).of("a2")["drift"]


def test_a_task_ends_if_the_cloud_throttles_the_rules_for_good():
    world = World(Setting(pasts={}, has_shared=True))
    world.run({"names": "a1", "open_ports": [SSH, WEB]})

    result = world.run({"names": "a1", "open_ports": [SSH]}, {("write", n): "throttled" for n in range(999)})

    assert (result.outcomes, result.causes) == ({"a1": "partial"}, {("firewall", "provider")})


def test_an_interruption_after_a_shortfall_lists_the_unused_firewall():
    leftovers = []
    for read in range(10, 30):
        world = World(Setting(pasts={}, has_shared=True, placement_option="location"))
        world.cloud.full = {"x"}
        task = {"names": "a1", "location": "x", "open_ports": [SSH], "min_count": 0}

        result = world.run(task, {("read", read): "interrupted"})

        assert len(result["leftovers"]) >= len(of_kind(world.after, Kind.FIREWALL))
        leftovers += result["leftovers"] if ("create", "capacity") in result.causes else []
    assert leftovers


def test_undo_takes_the_firewall_with_its_last_instance():
    world = World(Setting(pasts={}, has_shared=True))
    world.run({"names": "a1", "open_ports": [SSH], "authorized_keys": PUBLIC_KEY})
    second = world.run({"names": "a2", "authorized_keys": PUBLIC_KEY})
    world.run({"names": "a1", "state": "absent"})

    run_as_predicted(world, {"names": "a2", "state": "absent", "undo": second})

    assert of_kind(world.after, Kind.INSTANCE, *SHARED_KINDS) == []


def test_an_instance_that_is_created_again_in_its_group_stays_behind_that_groups_firewall():
    world = World(Setting(pasts={}, has_shared=True))
    world.cloud.failing = {"a1"}
    groups = [{"group": "a", "names": "a1", "open_ports": [SSH]}, {"names": "c1", "open_ports": [WEB]}]
    world.run({"groups": groups, "authorized_keys": PUBLIC_KEY})
    world.cloud.failing = set()

    assert world.run({"names": "a1", "state": "replaced", "open_ports": [WEB]}).causes == {("preflight", "conflict")}
    run_as_predicted(world, {"names": "a1", "state": "replaced"})

    [server] = [each for each in of_kind(world.after, Kind.INSTANCE) if each.name == "a1"]
    assert (server.group, admitted(world.after, server)) == ("a", {(22, SSH["from"])})


def test_the_console_of_an_instance_that_does_not_boot_is_read_before_the_rollback():
    world = World(Setting(pasts={}, boot_seconds=500))

    result = world.run({"names": "a1", "on_failure": "rollback"})

    assert (result.outcomes, result.causes) == ({"a1": "rolled_back"}, {("boot", "timeout")})
    assert result.of("a1")["error"]["console"] == "Booting\na1 is stuck"
