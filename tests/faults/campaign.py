"""Which trials the campaign is made of."""

from __future__ import annotations

import itertools
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from .other_user import changes_on
from .points import Point
from .rival import RACES
from .scenarios import SCENARIOS, AccessScenario, FallbackScenario
from .trial import FAULTS, KILLS, POLICIES, REAL, REFUSED_READS, TRANSIENT, Trial

FAULTS_ON_THE_REAL_CLOUD = ("refused", "error_after", "dropped")
SCENARIOS_ON_THE_REAL_CLOUD = [
    "launch",
    "update",
    "teardown",
    *(key for key, each in SCENARIOS.items() if each.is_fleet or isinstance(each, AccessScenario)),
]
# After one of these, a roll can wipe or resize what is not its own. The other scenarios cover the other changes.
CHANGES_DURING_A_ROLL = ("replace_instance", "clone_instance", "extend_instance")
CHANGES_WITH_FIREWALLS = ("share_instance", "delete_instance", "replace_instance")
LOST_REPLIES = ("dropped", "error_after", "not_json")
COLLECTIONS = {
    "instance": ("/instances/*", "/servers/*"),
    "volume": ("/disks/*", "/volumes/*"),
    "address": ("/addresses/*", "/ips/*", "/floatingips/*"),
}


def scenarios_for(cloud: str, kind: str) -> list[str]:
    if cloud == REAL:
        return SCENARIOS_ON_THE_REAL_CLOUD if kind in ("kill", "one-fault") else []
    fallbacks = {title: each for title, each in SCENARIOS.items() if isinstance(each, FallbackScenario)}
    if kind == "race":
        return ["access-launch", *fallbacks]
    titles = [title for title, each in SCENARIOS.items() if kind == "refused-read" or not each.writes_nothing]
    # With little room, no two clean runs place the names alike, and one name alone would not fall back.
    tight = [title for title, each in fallbacks.items() if any(each.room) and kind in ("refused-read", "other-user")]
    return [title for title in titles if title not in tight]


def kill(cloud: str, scenario: str, points: Sequence[Point]) -> Iterator[Trial]:
    """A kill before and after each write. On a simulator, each also with lists that hide the last writes."""
    turns = itertools.cycle(_policies(scenario))
    for point, event, lag in itertools.product(points, KILLS, (0,) if cloud == REAL else (0, 7)):
        if point.is_write:
            yield Trial(cloud, scenario, next(turns), ((event, point),), lag)


def one_fault(cloud: str, scenario: str, points: Sequence[Point], every_policy: bool = False) -> Iterator[Trial]:
    """Each fault at each request. On the real cloud, a few faults at each write.

    A policy acts only on a failure after the first write. Where no failure is expected, the policies take turns.
    """
    turns = itertools.cycle(_policies(scenario))
    for point, fault in itertools.product(points, FAULTS_ON_THE_REAL_CLOUD if cloud == REAL else FAULTS):
        if (fault == "expired_token" and not point.has_token) or (cloud == REAL and not point.is_write):
            continue
        if fault in KILLS and point.is_write:
            continue  # These are a kind of their own.
        can_fail = fault in ("refused", "gone") and (point.is_write or point.after > 0) and cloud != REAL
        for policy in _policies(scenario) if every_policy or can_fail else [next(turns)]:
            yield Trial(cloud, scenario, policy, ((fault, point),))


def multi_fault(cloud: str, scenario: str, points: Sequence[Point], count: int, seed: int) -> Iterator[Trial]:
    """Two to four faults at once. Most of them hit writes, and in most runs the lists lag."""
    chance = random.Random(f"{seed} {cloud} {scenario}")
    weights = [4 if point.is_write else 1 for point in points]
    while count:
        chosen = dict.fromkeys(chance.choices(points, weights, k=chance.randint(2, 4)))
        drawn = ((chance.choice([*FAULTS, *sorted(TRANSIENT)]), point) for point in chosen)
        faults = tuple((fault, point) for fault, point in drawn if fault != "expired_token" or point.has_token)
        if len(faults) > 1:
            count -= 1
            yield Trial(cloud, scenario, chance.choice(_policies(scenario)), faults, chance.choice((0, 3, 7)))


def refused_read(cloud: str, scenario: str, points: Sequence[Point]) -> Iterator[Trial]:
    """Each endpoint that is read, refused with each status from each of its requests on."""
    turns = itertools.cycle(_policies(scenario))
    for point, (event, status) in itertools.product(points, REFUSED_READS.items()):
        if not point.is_write and (status != 404 or point.is_collection):
            yield Trial(cloud, scenario, next(turns), ((event, point),))
            next(turns)  # Otherwise each status would always meet the same policy.


def other_user(cloud: str, scenario: str, points: Sequence[Point]) -> Iterator[Trial]:
    """Each change before each request, until the task has deleted the resource that would be changed."""
    chance = random.Random(f"{cloud} {scenario}")
    # The first requests only log in and look up references, so a change before any of them is the same change.
    first_write = [point.is_write for point in points].index(True)
    points = [points[0], *points[max(1, first_write - 3) :]]
    changes = CHANGES_DURING_A_ROLL if SCENARIOS[scenario].rolls else changes_on(cloud)
    for change in CHANGES_WITH_FIREWALLS if isinstance(SCENARIOS[scenario], AccessScenario) else changes:
        for point in points:
            yield Trial(cloud, scenario, chance.choice(_policies(scenario)), ((change, point),))
            path = point.signature.partition("?")[0]
            if path.startswith("DELETE") and path.endswith(COLLECTIONS[change.partition("_")[2]]):
                break


def race(cloud: str, scenario: str, points: Sequence[Point], seed: int) -> Iterator[Trial]:
    """The rival goes on at each request, with each list lag. In a third of the runs, the task also loses a reply."""
    chance = random.Random(f"{seed} {cloud} {scenario}")
    writes = [point for point in points if point.is_write]
    for point, event, lag in itertools.product(points[points.index(writes[0]) :], RACES, (0, 3, 7)):
        lost = [(chance.choice(LOST_REPLIES), chance.choice(writes))] if chance.random() < 1 / 3 else []
        yield Trial(cloud, scenario, "keep", ((event, point), *lost), lag)


def spread(trials: Iterable[Trial], seed: int) -> list[Trial]:
    """Shuffle the trials so that the scenarios take turns. Any first part of the list is then a fair sample."""
    chance = random.Random(seed)
    by_scenario = defaultdict(list)
    for trial in trials:
        by_scenario[trial.scenario].append(trial)
    shuffled = [chance.sample(each, len(each)) for each in by_scenario.values()]
    chance.shuffle(shuffled)
    return [trial for turn in itertools.zip_longest(*shuffled) for trial in turn if trial]


def _policies(scenario: str) -> Sequence[str]:
    if SCENARIOS[scenario].volume_quota is not None:
        return ["rollback_all"]
    return POLICIES if SCENARIOS[scenario].state in ("present", "stopped", "replaced") else ["keep"]
