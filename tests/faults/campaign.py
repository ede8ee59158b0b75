"""Which trials the campaign is made of."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterator, Sequence

from .points import Point
from .trial import TRANSIENT, Trial

POLICIES = ("keep", "rollback", "rollback_all")
KINDS = (
    "refused",
    "throttled",
    "error_before",
    "error_after",
    "dropped",
    "hang",
    "not_json",
    "expired_token",
    "gone",
    "killed",
)
KINDS_ON_THE_REAL_CLOUD = ("refused", "error_after", "dropped", "killed")


def sweep(cloud: str, scenario: str, points: Sequence[Point], every_policy: bool = False) -> Iterator[Trial]:
    """Each fault at each request.

    A policy acts only on a failure after the first write. Where none is expected, the policies take turns, and a
    failure all the same is a violation under any of them.
    """
    turns = itertools.cycle(POLICIES)
    for point, kind in itertools.product(points, KINDS):
        if kind == "expired_token" and not point.has_token:
            continue
        can_fail = kind in ("refused", "gone") and (point.is_write or point.after > 0)
        if scenario == "rollback":
            policies: Sequence[str] = ["rollback_all"]
        elif every_policy or (can_fail and scenario != "teardown"):
            policies = POLICIES
        else:
            policies = [next(turns)]
        yield from (Trial(cloud, scenario, policy, ((kind, point),)) for policy in policies)


def storms(cloud: str, scenario: str, points: Sequence[Point], count: int, seed: int) -> Iterator[Trial]:
    """Several faults at once, mostly on writes, and mostly with lists that lag."""
    chance = random.Random(f"{seed} {cloud} {scenario}")
    weights = [4 if point.is_write else 1 for point in points]
    kinds = [*KINDS, *sorted(TRANSIENT)]
    for _trial in range(count):
        chosen = dict.fromkeys(chance.choices(points, weights, k=chance.randint(2, 4)))
        faults = tuple((chance.choice(kinds), point) for point in chosen)
        faults = tuple((kind, point) for kind, point in faults if kind != "expired_token" or point.has_token)
        policy = chance.choice(POLICIES[1:] if scenario == "rollback" else POLICIES)
        yield Trial(cloud, scenario, policy, faults, list_lag=chance.choice((0, 3, 7)))


def at_each_write(cloud: str, scenario: str, points: Sequence[Point]) -> Iterator[Trial]:
    writes = [point for point in points if point.is_write]
    for policy, (point, kind) in zip(
        itertools.cycle(POLICIES), itertools.product(writes, KINDS_ON_THE_REAL_CLOUD), strict=False
    ):
        yield Trial(cloud, scenario, policy, ((kind, point),))
