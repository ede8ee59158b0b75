"""The description of one run, and its verdict."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from .other_user import CHANGES
from .points import Point
from .rival import RACES
from .scenarios import SCENARIOS

REAL = "real-openstack"
POLICIES = ("keep", "rollback", "rollback_all")
FAULTS = (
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
KILLS = ("killed_before", "killed")  # Before and after the cloud carries the request out.
# A second try gets past these. Linode's tokens cannot be renewed, so there an expired token is not transient.
TRANSIENT = {"throttled", "error_before", "error_after", "dropped", "hang", "late", "not_json", "expired_token"}
REFUSED_READS = {"always_403": 403, "always_404": 404, "always_503": 503}
KINDS = ("kill", "one-fault", "multi-fault", "refused-read", "other-user", "race")
EVENTS = {*FAULTS, *KILLS, *TRANSIENT, *REFUSED_READS, *CHANGES, *RACES}


@dataclass(frozen=True)
class Trial:
    """Its text says all that is needed to run it again."""

    cloud: str
    scenario: str
    policy: str = "keep"
    events: tuple[tuple[str, Point], ...] = ()  # Each is a fault, a refused read, another user's change or a rival.
    list_lag: float = 0

    def __str__(self) -> str:
        events = "; ".join(f"{event} at {point}" for event, point in self.events)
        return f"{self.cloud} {self.scenario} {self.policy} lag={self.list_lag:g}: {events}"

    @classmethod
    def parse(cls, text: str) -> Trial:
        match = re.fullmatch(r"(\S+) (\S+) (\S+) lag=(\d+): (.+)", text.strip())
        if not match or match[2] not in SCENARIOS or match[3] not in POLICIES:
            raise ValueError(f"{text!r} does not describe a trial.")
        pairs = [each.split(" at ", 1) for each in match[5].split("; ")]
        events = tuple((event, Point.parse(point)) for event, point in pairs)
        if unknown := {event for event, _point in events} - EVENTS:
            raise ValueError(f"There is no event called {unknown.pop()!r}.")
        return cls(match[1], match[2], match[3], events, int(match[4]))

    @property
    def kind(self) -> str:
        events = {event for event, _point in self.events}
        if events & REFUSED_READS.keys():
            return "refused-read"
        if events.intersection(CHANGES):
            return "other-user"
        if events.intersection(RACES):
            return "race"
        if len(self.events) == 1 and events.issubset(KILLS) and self.events[0][1].is_write:
            return "kill"
        return "multi-fault" if len(self.events) > 1 or self.list_lag else "one-fault"

    @property
    def needs_clean_run(self) -> bool:
        return self.kind == "refused-read" or (SCENARIOS[self.scenario].repeats and self.kind != "other-user")


@dataclass(frozen=True)
class CleanRun:
    """A scenario's run with no fault."""

    points: list[Point]
    result: dict[str, Any]
    writes: Counter[str]  # Those that the cloud accepted, by signature.


@dataclass
class Verdict:
    trial: Trial
    hits: int = 0  # An event misses if its request does not come, or if the other user finds nothing to change.
    violations: list[str] = field(default_factory=list)
    excused: list[str] = field(default_factory=list)  # The losses that docs/faults.md allows.
    ending: str = ""
    result: dict[str, Any] = field(default_factory=dict)
    requests: list[str] = field(default_factory=list)

    @property
    def counts(self) -> bool:
        return bool(self.hits or self.violations)
