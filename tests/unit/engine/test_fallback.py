"""Several places and `min_count`, on generated clouds and with generated faults."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.capabilities import Rate, Timing
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.marks import Mark, owner_key
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.observed import Kind
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.plan import Action

from .worlds import VOLUMES, Setting, World, fault_sets, worlds

PLACES = ("x", "y", "z")
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=80)
clouds = st.builds(
    lambda setting, option: replace(setting, pasts={}, placement_option=option),
    # No cloud creates a volume before it knows whether the instance has room.
    worlds().filter(lambda setting: setting.volume_timing is not Timing.BEFORE),
    st.sampled_from(["zone", "location"]),
)
full_places = st.sets(st.sampled_from(PLACES), max_size=2)


def ours(world, kind=None):
    return [each for each in world.after.values() if each.mark and kind in (None, each.kind)]


def places(world):
    return [(each.name, each.zone or each.location) for each in ours(world, Kind.INSTANCE)]


@seeded
@given(
    clouds,
    full_places,
    st.permutations(PLACES),
    st.sampled_from(["keep", "rollback", "rollback_all"]),
    st.none() | fault_sets,
)
def test_each_name_ends_in_one_place_with_room(setting, full, other_order, on_failure, faults):
    world, option = World(setting), setting.placement_option
    world.cloud.full = full
    task = {"names": "a, b", option: PLACES, "address": True, "data_volumes": list(VOLUMES), "on_failure": on_failure}

    first = world.run(task, faults)

    listed = [*first["leftovers"], *(each for one in first["instances"] for each in one["resources"])]
    if "unknown" not in first.outcomes.values():
        assert {each.id for each in ours(world)} <= {each["id"] for each in listed}
    if not faults:
        assert places(world) in ([(name, min(set(PLACES) - full)) for name in names] for names in ("ab", "ba"))
    rerun = world.run({**task, option: other_order})

    assert not rerun.failed, rerun["msg"]
    assert faults or not world.provider.writes
    assert sorted(name for name, place in places(world) if place not in full) == ["a", "b"]
    assert Counter(each.attached_to for each in ours(world) if each.kind is not Kind.INSTANCE) == {
        (each.id,): 3 for each in ours(world, Kind.INSTANCE)
    }
    world.run({**task, "state": "absent", "purge_volumes": True})
    assert ours(world) == []


@seeded
@given(clouds, full_places, st.lists(st.integers(1, 5), min_size=1, max_size=3))
def test_spread_is_even_over_the_places_with_room_as_the_group_grows(setting, full, steps):
    world, count, before = World(setting), 0, []
    world.cloud.full = full
    for step in steps:
        count += step

        assert not world.run({"names": f"w[1:{count}]", setting.placement_option: PLACES, "spread": True}).failed

        counts = Counter(place for _name, place in places(world))
        assert sum(counts[place] for place in set(PLACES) - full) == count
        assert max(counts.values()) - min(counts[place] for place in set(PLACES) - full) <= 1
        assert set(before) < set(places(world))
        before = places(world)


def test_a_full_location_costs_one_create_where_creates_are_limited():
    world = World(Setting(pasts={}, placement_option="location", rates={(Action.CREATE, Kind.INSTANCE): Rate(20, 15)}))
    world.cloud.full = {"x"}

    assert not world.run({"names": "w[1:10]", "location": "x, y"}).failed

    assert len(world.provider.writes) == 11


def test_names_do_not_wait_for_a_first_create_that_another_run_has_made_needless():
    rates = {(Action.CREATE, Kind.INSTANCE): Rate(20, 15)}
    world = World(
        Setting(pasts={}, placement_option="location", rates=rates, has_shared=True, firewall_can_be_source=False)
    )
    mark = Mark("default", run="other", owner=owner_key("x", "a"))
    world.cloud.after(0.6, lambda: world.cloud.boot("a", mark, location="x"))

    result = world.run({"names": "a, b", "location": "x, y", "open_ports": [{"port": 22, "from": "deployment"}]})

    assert result.outcomes == {"a": "updated", "b": "created"}


@pytest.mark.parametrize("state", ["present", "absent"])
def test_an_unmarked_name_in_two_locations_is_not_adopted(state):
    world = World(Setting(pasts={}, placement_option="location"))
    for location in "xy":
        world.cloud.boot("a", None, location=location)
    world.cloud.settle()

    result = world.run({"names": "a", "location": "x, y", "adopt": True, "state": state})

    assert (result.causes, world.provider.writes) == ({("preflight", "ambiguous")}, [])


def test_undo_deletes_what_the_run_left_in_a_full_location():
    trial, world = (World(Setting(pasts={}, placement_option="location", address_timing=Timing.BEFORE)) for _n in "12")
    trial.cloud.full = world.cloud.full = {"x"}
    task = {"names": "a", "location": "x, y", "address": True}
    trial.run(task)
    delete = 1 + [each.action for each in trial.provider.writes].index(Action.DELETE)
    first = world.run(task, {("write", delete): "refused"})
    assert {each.location for each in ours(world)} == {"x", "y"}

    assert not world.run({**task, "state": "absent", "undo": first}).failed

    assert ours(world) == []


def test_a_name_that_left_something_in_a_full_location_is_partial():
    trial, world = (World(Setting(pasts={}, placement_option="location", address_timing=Timing.BEFORE)) for _n in "12")
    trial.cloud.full = world.cloud.full = {"x", "y"}
    task = {"names": "a", "location": "x, y", "address": True, "on_failure": "rollback"}
    trial.run(task)
    delete = 1 + [each.action for each in trial.provider.writes].index(Action.DELETE)

    result = world.run(task, {("write", delete): "refused"})

    assert ([each.location for each in ours(world)], result["summary"]["partial"]) == (["x"], ["a"])


def test_a_source_in_another_listed_location_than_its_instance_is_named_as_the_cause():
    world = World(Setting(pasts={}, placement_option="location"))
    world.run({"names": "a", "location": "x, y"})
    volume = {"name": "data", "source": world.cloud.add_attachment(Kind.VOLUME, 5, None, location="y"), "keep": True}

    result = world.run({"names": "a", "location": "x, y", "data_volumes": [volume]})

    assert "is in x, but your own volume or address needs it in y" in result["msg"]
    assert not world.provider.writes


def test_no_room_anywhere_names_every_place_and_leaves_nothing():
    world = World(Setting(pasts={}))
    world.cloud.full = set(PLACES)

    result = world.run({"names": "a", "zone": PLACES, "on_failure": "rollback"})

    assert "There was no room in x, y either." in result["msg"]
    assert ours(world) == []


def test_min_count_holds_for_the_task_and_for_each_group():
    def run(failing, of_workers=None, **options):
        world = World(Setting(pasts={}))
        world.cloud.failing = failing
        groups = [
            {"group": "control", "names": "c1, c2"},
            {"group": "workers", "names": "w[1:4]", "min_count": of_workers},
        ]
        result = world.run({"groups": groups, **options})
        assert result.failed or not failing & {name for name, _place in places(world)}
        return None if result.failed else {each["name"] for each in result["shortfall"]}

    assert run({"w1", "w2"}, "50%") == {"w1", "w2"}
    assert run({"w1", "w2"}, "51%") is None
    assert run({"w1", "c1"}, 1) is None
    assert run({"w1", "c1"}, min_count=4) == {"w1", "c1"}
    assert run({"w1", "c1"}, min_count=5) is None
    assert run({"w1"}, 4, min_count=1) is None


def test_an_instance_that_existed_is_never_a_shortfall():
    world = World(Setting(pasts={"a": "bare", "b": "bare"}))

    result = world.run({"address": True, "min_count": 0}, {("write", 1): "refused"})

    assert (result.causes, result["shortfall"]) == ({("address", "quota")}, [])
