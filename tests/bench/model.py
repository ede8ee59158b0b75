"""What is measured, and how a measurement is kept."""

from __future__ import annotations

import json
import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal

from lab.linode.knobs import Knobs

SIMULATED = ("gce", "linode", "openstack")
REAL = "real-openstack"
MAX_UNAVAILABLE = 5

# A loop and async are the peer's. A commit is our module as another commit has it.
Who = Literal["module", "role", "commit", "loop", "async", "script", "ping"]
# A fallback is a launch whose first location is sold out. A cold rerun finds no bytecode from an earlier task.
# A roll replaces all names in one task. Replacements have a task for each name. Trials on one cloud follow this order.
Action = Literal[
    "launch",
    "fallback",
    "ping",
    "refusal",
    "rerun",
    "cold-rerun",
    "check-roll",
    "teardown",
    "teardown-all",
    "roll",
    "replacements",
]


def burst(cloud: str) -> int:
    """The most names, up to 50, that the cloud lets a task create at once."""
    return 20 if cloud == "linode" else 50


@dataclass(frozen=True)
class Work:
    cloud: str
    who: Who
    action: Action
    names: int
    others: int = 0  # Instances in the project that the work is not about.

    @property
    def provider(self) -> str:
        return "openstack" if self.cloud == REAL else self.cloud

    @property
    def key(self) -> str:
        among = f"-among-{self.others}" if self.others else ""
        return f"{self.cloud}-{self.who}-{self.action}-{self.names}{among}"

    @property
    def is_by_module(self) -> bool:
        return self.who in ("module", "commit")

    @property
    def needs_peer_or_real_cloud(self) -> bool:
        return self.who in ("loop", "async", "script") or self.cloud == REAL

    @property
    def launches(self) -> bool:
        return self.action in ("launch", "fallback")

    @property
    def needs_no_instance(self) -> bool:
        return self.action in ("ping", "refusal")

    @property
    def is_seeded(self) -> bool:
        """Its instances are too many to launch beforehand."""
        return self.names >= 1000 and not self.launches

    @property
    def replaces(self) -> bool:
        return self.action in ("roll", "replacements")

    @property
    def runs_once(self) -> bool:
        """Too slow to repeat."""
        one_at_a_time = (self.cloud, self.who, self.action) == ("linode", "script", "launch")
        is_throttled = (self.cloud, self.action, self.names) == ("linode", "launch", 1000)
        return self.who in ("loop", "async") or one_at_a_time or is_throttled


@dataclass(frozen=True)
class Trial:
    work: Work
    run: int

    @property
    def key(self) -> str:
        return f"{self.work.key}.{self.run}"


@dataclass(frozen=True)
class Scale:
    name: str
    boot_seconds: float
    latency: float
    runs: int
    most_names: int
    most_others: int
    is_quick: bool = False  # Slow trials run once, and more of them overlap.

    def names(self, work: Work) -> list[str]:
        return [f"bench-{number:05}" for number in range(1, min(work.names, self.most_names) + 1)]

    def trials(self, work: Work) -> list[Trial]:
        is_main_launch = work == Work(work.cloud, "module", "launch", burst(work.cloud))  # Its target is the tightest.
        is_slow = (work.launches and not is_main_launch) or work.replaces or work.is_seeded
        runs = 1 if work.runs_once or (self.is_quick and is_slow) else self.runs
        return [Trial(work, run) for run in range(1, runs + 1)]

    def floor(self, work: Work) -> float:
        """The boot time, after the wait that the provider's rate limit forces on the last create."""
        if work.cloud != "linode":
            return self.boot_seconds
        creates, window = Knobs().rate_limits["create_instance"]
        return self.boot_seconds + (math.ceil(len(self.names(work)) / creates) - 1) * window

    def seconds_to_delete(self, work: Work) -> float:
        return self.boot_seconds / 10 if work.cloud == "openstack" else 0

    def seconds_to_refuse(self, work: Work) -> float:
        """From a create in a sold-out location to the simulator's answer that it has no room."""
        return self.boot_seconds * {"gce": 1, "openstack": 0.1, "linode": 0}[work.cloud]


FULL = Scale("full", boot_seconds=30, latency=0.05, runs=3, most_names=10_000, most_others=5000)
QUICK = replace(FULL, name="quick", is_quick=True)
SMOKE = Scale("smoke", boot_seconds=1, latency=0.05, runs=1, most_names=2, most_others=5)


@dataclass
class Figures:
    seconds: float = 0
    cpu_seconds: float = 0
    megabytes: float = 0
    other_cpu_seconds: float = 0  # The rest of the machine meanwhile: the cloud, and any trial that overlapped.
    requests: list[tuple[float, str, int | None]] = field(default_factory=list)  # Second, kind and status.
    throttled_reads: int = 0
    refused_writes: int = 0
    problem: str | None = None  # Why the trial does not count.
    setting: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Sample:
    """The runs of one piece of work. Times and requests are medians, and the rest are of the worst run."""

    runs: int
    seconds: float
    fastest: float
    slowest: float
    requests: int
    cpu_seconds: float
    megabytes: int
    throttled_reads: int = 0
    refused_writes: int = 0

    @classmethod
    def of(cls, runs: Sequence[Figures]) -> Sample:
        times = [round(run.seconds, 2) for run in runs]
        return cls(
            runs=len(runs),
            seconds=round(statistics.median(times), 2),
            fastest=min(times),
            slowest=max(times),
            requests=statistics.median_high(len(run.requests) for run in runs),
            cpu_seconds=round(statistics.median(run.cpu_seconds for run in runs), 2),
            megabytes=round(max(run.megabytes for run in runs)),
            throttled_reads=max(run.throttled_reads for run in runs),
            refused_writes=max(run.refused_writes for run in runs),
        )


@dataclass(frozen=True)
class Store:
    directory: Path

    def path(self, trial: Trial, suffix: str) -> Path:
        return self.directory / f"{trial.key}.{suffix}"

    def save(self, trial: Trial, figures: Figures) -> None:
        draft = self.path(trial, "draft")
        draft.write_text(json.dumps(asdict(figures)))
        draft.replace(self.path(trial, "json"))

    def load(self, trial: Trial) -> Figures | None:
        path = self.path(trial, "json")
        return Figures(**json.loads(path.read_text())) if path.exists() else None

    def has(self, trial: Trial) -> bool:
        figures = self.load(trial)
        return figures is not None and figures.problem is None
