"""The targets: what each compares, and how it is judged."""

from __future__ import annotations

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass

from .model import MAX_UNAVAILABLE, REAL, SIMULATED, Figures, Work


@dataclass(frozen=True)
class Sample:
    """The runs of one piece of work. Each figure is their median."""

    runs: list[Figures]

    @property
    def seconds(self) -> float:
        return statistics.median(run.seconds for run in self.runs)

    @property
    def cpu_seconds(self) -> float:
        return statistics.median(run.cpu_seconds for run in self.runs)

    @property
    def megabytes(self) -> float:
        return statistics.median(run.megabytes for run in self.runs)

    @property
    def requests(self) -> float:
        return statistics.median(len(run.requests) for run in self.runs)


Check = tuple[str, bool]  # A finding, and whether it meets the target.
Judge = Callable[[Sample, Sample], Check]  # Of ours and the baseline.


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    target: str
    ours: Work
    baseline: Work | None  # None is the floor.
    judges: tuple[Judge, ...]

    @property
    def works(self) -> list[Work]:
        return [self.ours, self.baseline] if self.baseline else [self.ours]


def at_most(limit: float, figure: str = "seconds", wording: str = "the time") -> Judge:
    def judge(ours: Sample, baseline: Sample) -> Check:
        ratio = getattr(ours, figure) / getattr(baseline, figure)
        return f"{ratio:.2f} times {wording}", ratio <= limit

    return judge


def faster(factor: float) -> Judge:
    def judge(ours: Sample, baseline: Sample) -> Check:
        ratio = baseline.seconds / ours.seconds
        return f"{ratio:.2f} times as fast", ratio >= factor

    return judge


def _few_requests(ours: Sample, baseline: Sample) -> Check:
    return f"{ours.requests:.0f} requests", ours.requests <= 20


def _little_memory(ours: Sample, baseline: Sample) -> Check:
    most = max(run.megabytes for run in ours.runs)
    return f"{most:.0f} MB at most", most < 250


def _polls_unthrottled(ours: Sample, baseline: Sample) -> Check:
    throttled = sum(run.throttled_reads for run in ours.runs)
    return f"{throttled} reads got a 429", not throttled


def _simulated(cloud: str) -> list[Row]:
    linode = cloud == "linode"
    burst = 20 if linode else 50

    def launch(names: int) -> Work:
        return Work(cloud, "module", "launch", names)

    return [
        Row("one", "50 instances, against our own 1", "at most 1.2 times", launch(burst), launch(1), (at_most(1.2),)),
        Row("floor", "50 instances, against the floor", "at most 1.25 times", launch(50), None, (at_most(1.25),)),
        Row(
            "loop",
            "10 instances, against the peer's loop",
            "at least 8 times faster",
            launch(10),
            Work(cloud, "script" if linode else "loop", "launch", 10),
            (faster(8),),
        ),
        Row(
            "async",
            "50 instances, against the peer's async",
            "at least 2 times faster, with a fifth of the requests",
            launch(50),
            Work(cloud, "async", "launch", 50),
            (faster(2), at_most(0.2, "requests", "the requests")),
        ),
        Row(
            "rerun",
            "Rerun of 50 with nothing to do",
            "at most 20 requests, and 15 times faster than the peer's loop",
            Work(cloud, "module", "rerun", 50),
            Work(cloud, "loop", "rerun", 50),
            (_few_requests, faster(15)),
        ),
        Row(
            "teardown",
            "Teardown of 50",
            "at least 2 times faster than the peer's async",
            Work(cloud, "module", "teardown", 50),
            Work(cloud, "async", "teardown", 50),
            (faster(2),),
        ),
        Row(
            "teardown-script",
            "Teardown of 50, against the SDK script",
            "at least 2 times faster",
            Work(cloud, "module", "teardown", 50),
            Work(cloud, "script", "teardown", 50),
            (faster(2),),
        ),
        Row(
            "login",
            "The role to a real login on 50 hosts, against 1 host",
            "at most 1.5 times",
            Work(cloud, "role", "launch", burst),
            Work(cloud, "role", "launch", 1),
            (at_most(1.5),),
        ),
        Row(
            "refusal",
            "A refused name",
            "at most 1.2 times an `ansible.builtin.ping` task",
            Work(cloud, "module", "refusal", 1),
            Work(cloud, "ping", "refusal", 1),
            (at_most(1.2),),
        ),
        Row(
            "thousand",
            "1,000 names against 100",
            "CPU time and requests at most 11 times; under 250 MB; no 429 caused by polling",
            launch(1000),
            launch(100),
            (
                at_most(11, "cpu_seconds", "the CPU time"),
                at_most(11, "requests", "the requests"),
                _little_memory,
                _polls_unthrottled,
            ),
        ),
        Row(
            "crowd",
            "Rerun of 3 names in a project of 5,000 other instances",
            "at most 1.5 times the same in an empty project",
            Work(cloud, "module", "rerun", 3, others=5000),
            Work(cloud, "module", "rerun", 3),
            (at_most(1.5),),
        ),
        Row(
            "roll",
            f"A roll of 20 with `max_unavailable: {MAX_UNAVAILABLE}`, against four single replacements",
            "at most 1.15 times",
            Work(cloud, "module", "roll", 20),
            Work(cloud, "module", "replacements", 4),
            (at_most(1.15),),
        ),
        Row(
            "deployment",
            "Teardown of 50 with `all` and no location, against a teardown by name",
            "at most 1.2 times",
            Work(cloud, "module", "teardown-all", 50),
            Work(cloud, "module", "teardown", 50),
            (at_most(1.2),),
        ),
        *(
            Row(
                f"commit-{action}",
                f"{action.capitalize()} of 50, against another commit",
                "",
                Work(cloud, "module", action, 50),
                Work(cloud, "commit", action, 50),
                (at_most(math.inf), at_most(math.inf, "requests", "the requests")),
            )
            for action in ("launch", "rerun")
        ),
    ]


def _applies(row: Row) -> bool:
    """Linode's peer does not wait for a boot, so a script stands in for it."""
    return row.name != ("async" if row.ours.cloud == "linode" else "teardown-script")


_REAL_TITLE = "10 servers with floating IPs on the real OpenStack"
_REAL_OURS = Work(REAL, "module", "launch", 10)
_UNSORTED = [
    *(row for cloud in ("gce", "openstack", "linode") for row in _simulated(cloud)),
    Row(
        "real",
        _REAL_TITLE,
        "at most 1.15 times a threaded openstacksdk script",
        _REAL_OURS,
        Work(REAL, "script", "launch", 10),
        (at_most(1.15),),
    ),
    Row(
        "real-peer",
        "The same, against the peer's async",
        "",
        _REAL_OURS,
        Work(REAL, "async", "launch", 10),
        (faster(0),),
    ),
]
NAMES = list(dict.fromkeys(row.name for row in _UNSORTED))
ROWS = sorted(filter(_applies, _UNSORTED), key=lambda row: NAMES.index(row.name))
CLOUDS = (*SIMULATED, REAL)
