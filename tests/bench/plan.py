"""The order of the trials, and which may overlap."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, get_args

from .model import FULL, MAX_UNAVAILABLE, REAL, SIMULATED, SMOKE, Action, Scale, Trial, Work, burst
from .rows import ROWS

# Background: mostly asleep for minutes, and never waited for. Staggered: busy at its start, then waits for a boot.
Pace = Literal["background", "staggered", "alone"]

# Rough seconds for each name on two cores. They space the starts and predict the end; no figure comes from them.
_PEER_SECONDS = {"gce": 0.7, "linode": 0.7, "openstack": 1.1}
_REAL_SECONDS = 2.0
# A launch is busy for its first 2 s and, after a 30 s boot, for its last one. So spaced, no two are busy at once.
_STAGGER_SECONDS = 4.5
# Seven launches that poll at once slow another's start by a second, which is most of the tightest target's margin.
_WIDE_STAGGER_SECONDS = 13


@dataclass(frozen=True)
class Step:
    trial: Trial
    ground: str  # Steps with the same ground run on the same cloud.
    pace: Pace
    seconds: float  # Expected.
    gap: float  # Until the next step may start, if this one does not run alone.


def schedule(scale: Scale, wanted: Collection[Trial]) -> list[Step]:
    works = dict.fromkeys(work for row in ROWS for work in row.works)
    trials = [trial for work in works for trial in scale.trials(work) if trial in wanted]
    return [_step(trial, scale) for trial in sorted(trials, key=lambda trial: _place(trial, scale))]


def timetable(steps: list[Step]) -> tuple[list[float], float]:
    """When each step is expected to start, and when all end."""
    starts, now, staggered_end, end = [], 0.0, 0.0, 0.0
    for step in steps:
        if step.pace == "alone":
            now = max(now, staggered_end)
        starts.append(now)
        end = max(end, now + step.seconds)
        if step.pace == "staggered":
            staggered_end = max(staggered_end, now + step.seconds)
        now += step.seconds if step.pace == "alone" else step.gap
    return starts, end


def _pace(work: Work, scale: Scale) -> Pace:
    if work.replaces or (work.launches and work.names >= 100 and not work.runs_once):
        return "background" if scale.is_quick else "staggered"
    if not work.launches or work.cloud == REAL or work.who == "async":
        return "alone"
    return "background" if work.runs_once else "staggered"


def _is_close_to_floor(work: Work) -> bool:
    """The launches that are held against a `ping` task, which runs alone, and those that they are compared with."""
    return work.action == "launch" and work.who != "async" and work.names in (1, burst(work.cloud))


def _place(trial: Trial, scale: Scale) -> tuple[float, ...]:
    work, pace = trial.work, _pace(trial.work, scale)
    cloud = (*SIMULATED, REAL).index(work.cloud)
    action = get_args(Action).index(work.action)
    if work.is_seeded:
        return (2.6, cloud, work.names, trial.run, action)
    if work.names == 1000 and not work.runs_once:  # These come late, because their targets are not about elapsed time.
        return (2.5, trial.run, cloud)
    if pace == "background":
        return (0, -work.names)
    if work.replaces:  # These are busy in the middle too, so they overlap only each other. The rows alternate sides.
        return (4.5, trial.run, cloud, (work.action == "roll") == (trial.run % 2 == 0))
    if pace == "staggered":  # The longest first. The role's logins come last, when no other trial is starting.
        longest, is_role = -_expected_seconds(work, 1, FULL), work.who == "role"
        return (1, _is_close_to_floor(work), is_role, longest, is_role and work.names, trial.run, cloud)
    if work.cloud == REAL:  # Who goes first alternates.
        return (4, trial.run, work.who == "async", (work.who == "module") == (trial.run % 2 == 0))
    if work.who in ("module", "commit", "ping") and not work.launches:  # The two sides of a ratio take turns.
        return (2, cloud, trial.run, action)
    return (3, trial.run, cloud, action)


def _ground(trial: Trial) -> str:
    work = trial.work
    if work.cloud == REAL:
        return REAL
    if work.needs_no_instance or work.names == 3 or work.is_seeded:  # These change nothing, so they share a cloud.
        return f"{work.cloud}-unchanged-{work.names}-{work.others}"
    if work.replaces or work.action in ("teardown-all", "fallback"):
        return trial.key
    side = work.who if work.who in ("module", "role", "commit") else "peer"
    return f"{work.cloud}-{side}-{work.names}-{trial.run}"


def _step(trial: Trial, scale: Scale) -> Step:
    work, count = trial.work, len(scale.names(trial.work))
    pace = _pace(work, scale)
    is_spaced = pace == "staggered" and scale is not SMOKE
    least = _WIDE_STAGGER_SECONDS if _is_close_to_floor(work) and not scale.is_quick else _STAGGER_SECONDS
    gap = max(least, count * 0.012) if is_spaced else 2
    seeding = 3 + (count + work.others) / 1000 if (work.names == 3 or work.is_seeded) and trial.run == 1 else 0
    return Step(trial, _ground(trial), pace, seeding + _expected_seconds(work, count, scale), gap)


def _expected_seconds(work: Work, count: int, scale: Scale) -> float:
    if work.cloud == REAL:
        return 10 + count * _REAL_SECONDS * (1.5 if work.who == "async" else 1)
    if work.replaces:
        turns = math.ceil(count / MAX_UNAVAILABLE) if work.action == "roll" else count
        return 2 + turns * (scale.boot_seconds + 5)
    boot = scale.floor(work) + 2 if work.launches else 0
    boot += scale.seconds_to_refuse(work) if work.action == "fallback" else 0
    if work.who == "async":
        return 3 + boot + count * _PEER_SECONDS[work.cloud]
    if work.who == "loop" or (work.who == "script" and boot):
        return count * (boot + _PEER_SECONDS[work.cloud])
    if work.needs_no_instance:
        return 1.5
    if work.is_seeded:
        return 2 + count * 0.001
    deleting = scale.seconds_to_delete(work) if "teardown" in work.action else 0
    return 2 + boot + count * (0.012 if work.is_by_module else 0.06) + deleting
