"""Several locations, `spread` and `min_count`."""

from __future__ import annotations

from collections import Counter

import pytest

from support.races import race

DATA, SCRATCH = {"name": "data", "size": 10}, {"name": "scratch", "size": 10, "keep": False}


def within(cloud, *places):
    """The first place is the sold-out one, unless places are given."""
    return {cloud.profile.placement_option: list(places or (cloud.profile.sold_out, *cloud.profile.places))}


def places(cloud):
    return {name: cloud.profile.place_of(each) for name, each in cloud.instances().items()}


def assert_nothing_is_loose(cloud, volumes=1, addresses=1):
    for kind, each in (("volume", volumes), ("address", addresses)):
        assert Counter(held.attached_to for held in cloud.held(kind)) == Counter(
            [held.id for held in cloud.instances().values()] * each
        )


@pytest.mark.parametrize("list_lag", [0, 9.5])
def test_names_come_up_in_the_first_place_with_room(simulator, list_lag):
    (first, second), settings = simulator.profile.places, simulator.backend.settings
    simulator.operator.leave_room(first, 2)
    settings.list_lag = list_lag
    wanted = {"names": "web[1:3]", "data_volumes": [DATA], **simulator.profile.address}

    result = simulator.ok(**wanted, **within(simulator))

    assert Counter(places(simulator).values()) == {first: 2, second: 1}
    assert {each["name"]: each["availability_zone"] or each["location"] for each in result["instances"]} == places(
        simulator
    )
    assert (set(result.outcomes.values()), result["leftovers"]) == ({"created"}, [])
    assert_nothing_is_loose(simulator)
    settings.skipped += 20
    reordered = {simulator.profile.placement_option: f"{second} ,{simulator.profile.sold_out}, {first},"}
    rerun = simulator.ok(**wanted, **reordered, on_drift="fail")
    assert not rerun.writes

    simulator.as_predicted("web[1:3]", state="absent", purge_volumes=True, **reordered)
    assert simulator.held() == []


def test_a_name_goes_back_to_its_kept_volume_or_says_why_not(simulator):
    first, second = simulator.profile.places
    simulator.ok("db1", data_volumes=[DATA], **within(simulator, second))
    simulator.ok("db1", state="absent", **within(simulator, second))
    [volume] = simulator.held("volume")
    simulator.operator.leave_room(second, 0)

    failed = simulator.run("db1", data_volumes=[DATA], on_failure="rollback", **within(simulator, first, second))

    assert [error["code"] for error in failed["errors"]] == ["capacity"]
    assert f"must go to {second}, because its kept volume is there" in failed["msg"]
    assert simulator.held() == [volume]

    simulator.operator.leave_room(second, None)
    simulator.as_predicted("db1", data_volumes=[DATA], **within(simulator, first, second))

    assert places(simulator) == {"db1": second}
    assert [(each.id, bool(each.attached_to)) for each in simulator.held("volume")] == [(volume.id, True)]


@pytest.mark.parametrize("simulator", ["gce", "linode"], indirect=True)
def test_what_is_in_a_location_that_is_not_listed_is_a_conflict(simulator):
    (first, second), others = (
        simulator.profile.places,
        within(simulator, simulator.profile.sold_out, simulator.profile.places[0]),
    )
    simulator.ok("db1", data_volumes=[DATA], **within(simulator, second))

    for state in ("present", "absent"):
        refused = simulator.run("db1", state=state, **others)
        assert (refused.causes, refused.writes) == ({("preflight", "conflict")}, [])

    simulator.ok("db1", state="absent", **within(simulator, first, second))
    refused = simulator.run("db1", data_volumes=[DATA], **others)
    assert (refused.causes, refused.writes) == ({("preflight", "conflict")}, [])
    assert f"kept volume is in {second}" in refused["msg"]


def test_a_name_in_two_listed_zones_is_ambiguous(gce):
    for zone in gce.profile.places:
        gce.ok("web1", zone=zone)

    refused = gce.run("web1", **within(gce))

    assert (refused.causes, refused.writes) == ({("preflight", "ambiguous")}, [])
    assert len(gce.info(names="web1", **within(gce))["instances"]) == 2
    gce.ok(all=True, deployment="default", state="absent", **within(gce))
    assert gce.held() == []


def test_what_an_earlier_instance_left_in_a_full_place_goes_once_the_name_is_up_elsewhere(simulator):
    first, second = simulator.profile.places
    wanted = {
        "names": "web1",
        "data_volumes": [SCRATCH],
        **simulator.profile.address,
        **within(simulator, first, second),
    }
    simulator.ok(**wanted)
    simulator.operator.delete(simulator.instances()["web1"])
    simulator.operator.leave_room(first, 0)

    simulator.ok(**wanted)

    assert places(simulator) == {"web1": second}
    assert_nothing_is_loose(simulator)


def test_spread_keeps_each_group_even_and_moves_nothing(simulator):
    def groups(workers):
        return [{"group": "control", "names": "cp[1:2]"}, {"group": "workers", "names": workers}]

    first, second = simulator.profile.places
    simulator.ok(groups=[{"group": "workers", "names": "wk[1:3]"}], **within(simulator, second))

    result = simulator.as_predicted(groups=groups("wk[1:5]"), spread=True, **within(simulator, first, second))

    before = places(simulator)
    assert before == {
        "cp1": first,
        "cp2": second,
        "wk4": first,
        "wk5": first,
        **dict.fromkeys(["wk1", "wk2", "wk3"], second),
    }
    assert {name: after["place"] for name, after in result["diff"]["after"].items()}.items() < before.items()

    simulator.ok(groups=groups("wk[6:10]"), spread=True, **within(simulator))

    assert before.items() < places(simulator).items()
    assert Counter(place for name, place in places(simulator).items() if name.startswith("wk")) == {first: 5, second: 5}


@pytest.mark.parametrize(
    ("lack", "preflight"), [("room", True), ("instance", True), ("instance", False), ("volume", True)]
)
def test_min_count_carries_on_with_what_fits(simulator, lack, preflight):
    def allow(count):
        if lack == "room":
            simulator.operator.leave_room(simulator.profile.places[0], count)
        else:
            simulator.operator.allow(lack, count)

    wanted = {"names": "ci[1:5]", "min_count": "75%", "on_failure": "rollback_all", "preflight": preflight}
    wanted |= {"data_volumes": [DATA], **simulator.profile.address}
    allow(3)
    failed = simulator.run(**wanted)
    assert {code for _step, code in failed.causes} == {"capacity" if lack == "room" else "quota"}
    assert (failed["shortfall"], simulator.held()) == ([], [])

    allow(4)
    result = simulator.ok(**wanted)

    [missing] = result["summary"]["failed"]
    assert [each["name"] for each in result["shortfall"]] == [missing]
    assert any(missing in str(warning) for warning in result["warnings"])
    assert sorted([*simulator.instances(), missing]) == result["names"]
    assert_nothing_is_loose(simulator)

    allow(1)
    assert simulator.ok(**wanted)["summary"]["created"] == [missing]
    assert_nothing_is_loose(simulator)


def test_the_real_quota_gives_a_shortfall_that_keeps_the_extras(real):
    real.ok("old", deployment="ci")
    real.operator.allow("instance", 1)
    wanted = {"names": "ci[1:2]", "deployment": "ci", "min_count": 1, "on_extra": "delete", "max_delete": 1}

    result = real.ok(**wanted)

    assert (result.outcomes, result.extras) == ({"ci1": "created", "ci2": "failed"}, {"old": "skipped"})
    assert sorted(real.instances()) == ["ci1", "old"]


def test_the_real_novas_no_valid_host_leaves_no_server(real):
    groups = [{"names": "small"}, {"names": "big", "flavor": "too-big", "min_count": 0}]
    real.operator.allow("instance", 5)

    result = real.ok(groups=groups, preflight=False, data_volumes=[{"name": "data", "size": 1}])

    assert [(each["name"], each["code"]) for each in result["shortfall"]] == [("big", "capacity")]
    assert list(real.instances()) == ["small"]
    assert_nothing_is_loose(real, addresses=0)


@pytest.mark.parametrize("list_lag", [0, 9.5])
def test_two_racing_runs_with_their_lists_in_different_orders(simulator, list_lag):
    simulator.backend.settings.list_lag = list_lag
    full, (first, second) = simulator.profile.sold_out, simulator.profile.places
    wanted = {"names": "web1, web2", "data_volumes": [DATA], **simulator.profile.address}
    one, other = (
        {**wanted, **within(simulator, full, first, second)},
        {**wanted, **within(simulator, second, first, full)},
    )

    results = race(simulator, one, other, may_delete_others=True)

    assert [{each["name"]: each["id"] for each in result["instances"]} for result in results] == [
        {name: each.id for name, each in simulator.instances().items()}
    ] * 2
    assert_nothing_is_loose(simulator)


def test_mistakes_are_refused_first(simulator):
    for options in ({**within(simulator), "wait": False}, {"min_count": 1, "wait": False}, {"min_count": 2}):
        refused = simulator.run("web1", **options)
        assert (refused.causes, refused.requests) == ({("validate", "invalid_option")}, [])

    refused = simulator.run("web1", **within(simulator, simulator.profile.places[0], "us-nowhere"))
    assert (refused.causes, refused.writes) == ({("preflight", "not_found")}, [])
