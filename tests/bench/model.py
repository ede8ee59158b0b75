"""What is measured, and how a measurement is kept."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from lab.linode.knobs import Knobs

SIMULATED = ("gce", "linode", "openstack")
REAL = "real-openstack"
MAX_UNAVAILABLE = 5

# A loop and async are the peer's. A commit is our module as another commit has it.
Who = Literal["module", "role", "commit", "loop", "async", "script", "ping"]
# A roll replaces all names in one task. Replacements have a task for each name.
Action = Literal["launch", "rerun", "teardown", "teardown-all", "refusal", "roll", "replacements"]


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
    def replaces(self) -> bool:
        return self.action in ("roll", "replacements")

    @property
    def runs_once(self) -> bool:
        """Too slow to repeat. No target rests on the peer's time on the real OpenStack."""
        one_at_a_time = self.who == "loop" or (self.cloud, self.who, self.action) == ("linode", "script", "launch")
        return (
            one_at_a_time or (self.cloud, self.who) == (REAL, "async") or (self.cloud, self.names) == ("linode", 1000)
        )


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

    def names(self, work: Work) -> list[str]:
        return [f"bench-{number:04}" for number in range(1, min(work.names, self.most_names) + 1)]

    def trials(self, work: Work) -> list[Trial]:
        return [Trial(work, run) for run in range(1, (1 if work.runs_once else self.runs) + 1)]

    def floor(self, work: Work) -> float:
        """The boot time, after the wait that the provider's rate limit forces on the last create."""
        if work.cloud != "linode":
            return self.boot_seconds
        burst, window = Knobs().rate_limits["create_instance"]
        return self.boot_seconds + (math.ceil(len(self.names(work)) / burst) - 1) * window


FULL = Scale("full", boot_seconds=30, latency=0.05, runs=3, most_names=1000, most_others=5000)
SMOKE = Scale("smoke", boot_seconds=1, latency=0.05, runs=1, most_names=2, most_others=5)


@dataclass
class Figures:
    seconds: float = 0
    cpu_seconds: float = 0
    megabytes: float = 0
    other_cpu_seconds: float = 0  # The rest of the machine meanwhile: the cloud, and any trial that overlapped.
    requests: list[tuple[float, str, int | None]] = field(default_factory=list)  # Second, kind and status.
    throttled_reads: int = 0
    problem: str | None = None  # Why the trial does not count.
    setting: Mapping[str, str] = field(default_factory=dict)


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
