"""The targets: what each compares, and how it is judged."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from .model import MAX_UNAVAILABLE, REAL, SIMULATED, Action, Sample, Scale, Who, Work, burst

Check = tuple[str, bool]  # A finding, and whether it meets the target.
Judge = Callable[[Sample, Sample | None, float], Check]  # Of ours, the baseline, and the seconds that the cloud needs.

CLOUD_TITLES = {
    "gce": "GCE simulator",
    "linode": "Linode simulator",
    "openstack": "OpenStack simulator",
    REAL: "Real OpenStack",
}


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    target: str  # Empty for a comparison.
    ours: Work
    baseline: Work | None
    judges: tuple[Judge, ...]
    wait: Callable[[Scale, Work], float] | None = None  # What the cloud itself needs.

    @property
    def key(self) -> tuple[str, str]:
        return self.name, self.ours.cloud

    @property
    def works(self) -> list[Work]:
        return [self.ours, self.baseline] if self.baseline else [self.ours]


def at_most(limit: float = math.inf) -> Judge:
    """Against the baseline and the cloud's wait together."""

    def judge(ours: Sample, baseline: Sample | None, wait: float) -> Check:
        ratio = ours.seconds / (wait + (baseline.seconds if baseline else 0))
        return f"{ratio:.{3 if abs(ratio - limit) < 0.005 else 2}f} times", ratio <= limit

    return judge


def beyond_wait_at_most(limit: float) -> Judge:
    return lambda ours, baseline, wait: at_most(limit)(replace(ours, seconds=ours.seconds - wait), baseline, 0)


def ratio_of(figure: str, wording: str, limit: float = math.inf) -> Judge:
    def judge(ours: Sample, baseline: Sample | None, wait: float) -> Check:
        ratio = getattr(ours, figure) / getattr(baseline, figure)
        return f"{ratio:.2f} times the {wording}", ratio <= limit

    return judge


def count_of(figure: str, wording: str, limit: int) -> Judge:
    return lambda ours, baseline, wait: (f"{getattr(ours, figure)} {wording}", getattr(ours, figure) <= limit)


def faster(factor: float = 0) -> Judge:
    def judge(ours: Sample, baseline: Sample | None, wait: float) -> Check:
        ratio = baseline.seconds / ours.seconds
        return f"{ratio:.1f} times as fast", ratio >= factor

    return judge


def _linear(megabytes: int) -> tuple[Judge, ...]:
    memory = count_of("megabytes", "MB", megabytes - 1)
    return ratio_of("cpu_seconds", "CPU time", 11), ratio_of("requests", "requests", 11), memory


def _simulated(cloud: str) -> list[Row]:
    def work(action: Action, names: int = 50, who: Who = "module") -> Work:
        return Work(cloud, who, action, names)

    linode, ping = cloud == "linode", work("ping", 1, "ping")
    launch, login = work("launch", burst(cloud)), work("launch", burst(cloud), "role")
    rerun, teardown = work("rerun"), work("teardown")
    linear = "CPU time and requests at most 11 times; under {} MB"
    # fmt: off
    return [
        Row("rerun", "Rerun of 50 with nothing to do", "at most 1.5 times a `ping` task, in at most 12 requests",
            rerun, ping, (at_most(1.5), count_of("requests", "requests", 12))),
        Row("launch", "Launch of 50 (Linode: 20)", "at most 1.05 times a `ping` task and the boot together",
            launch, ping, (at_most(1.05),), Scale.floor),
        Row("role", "The role, from an empty project to a login on those hosts", "at most 1.15 times the same",
            login, ping, (at_most(1.15),), Scale.floor),
        Row("teardown", "Teardown of 50", "at most 2 times a `ping` task, plus one delete",
            teardown, ping, (beyond_wait_at_most(2),), Scale.seconds_to_delete),
        Row("large-rerun", "Rerun of 10,000, against 1,000", linear.format(500),
            work("rerun", 10_000), work("rerun", 1000), _linear(500)),
        Row("large-check", "Check-mode roll of 10,000, against 1,000", linear.format(500),
            work("check-roll", 10_000), work("check-roll", 1000), _linear(500)),
        Row("roll", f"Roll of 20 with `max_unavailable: {MAX_UNAVAILABLE}`",
            "at most 1.15 times four single replacements",
            work("roll", 20), work("replacements", 4), (at_most(1.15),)),
        Row("deployment", "Teardown of 50 with `all` and no location", "at most 1.2 times a teardown by name",
            work("teardown-all"), teardown, (at_most(1.2),)),
        Row("fallback", "Launch of 50 with the first location sold out", "at most 1.2 times a launch, plus one refusal",
            work("fallback"), work("launch"),
            (beyond_wait_at_most(1.2), *([count_of("refused_writes", "create refused", 1)] if linode else [])),
            Scale.seconds_to_refuse),
        Row("one", "Launch of 50 (Linode: 20), against 1", "at most 1.2 times",
            launch, work("launch", 1), (at_most(1.2),)),
        Row("floor", "Launch of 50", "at most 1.25 times the floor",
            work("launch"), None, (at_most(1.25),), Scale.floor),
        Row("login", "The role to a login on 50 hosts (Linode: 20), against 1", "at most 1.5 times",
            login, work("launch", 1, "role"), (at_most(1.5),)),
        Row("refusal", "A refused name", "at most 1.2 times a `ping` task",
            work("refusal", 1), ping, (at_most(1.2),)),
        Row("thousand", "Launch of 1,000, against 100", f"{linear.format(250)}; no read gets a 429",
            work("launch", 1000), work("launch", 100),
            (*_linear(250), count_of("throttled_reads", "reads got a 429", 0))),
        Row("crowd", "Rerun of 3 among 5,000 other instances", "at most 1.5 times the same in an empty project",
            replace(work("rerun", 3), others=5000), work("rerun", 3), (at_most(1.5),)),
        Row("loop", "Launch of 10, against the peer's loop", "at least 8 times as fast",
            work("launch", 10), work("launch", 10, "script" if linode else "loop"), (faster(8),)),
        Row("async", "Launch of 50, against the peer's `async`", "at most a fifth of the requests; none for the time",
            work("launch"), work("launch", 50, "async"), (faster(), ratio_of("requests", "requests", 0.2))),
        Row("teardown-peer", "Teardown of 50, against the peer's `async`", "at least 2 times as fast",
            teardown, work("teardown", 50, "async"), (faster(2),)),
        Row("cold", "Rerun of 50 as the very first task, against a later one", "",
            work("cold-rerun"), rerun, (at_most(),)),
        Row("rerun-peer", "Rerun of 50, against the peer's loop", "",
            rerun, work("rerun", 50, "loop"), (faster(),)),
        Row("teardown-script", "Teardown of 50, against an SDK script", "",
            teardown, work("teardown", 50, "script"), (faster(),)),
        *(
            Row(f"commit-{action}", f"{action.capitalize()} of 50, against another commit", "",
                work(action), work(action, 50, "commit"), (at_most(), ratio_of("requests", "requests")))
            for action in ("launch", "rerun")
        ),
    ]
    # fmt: on


def _applies(row: Row) -> bool:
    """Linode's peer does not wait for a boot, so a script stands in for it."""
    return row.name != ("async" if row.ours.cloud == "linode" else "teardown-script")


_REAL_OURS = Work(REAL, "module", "launch", 10)
_UNSORTED = [
    *(row for cloud in ("gce", "openstack", "linode") for row in _simulated(cloud)),
    Row(
        "real",
        "Launch of 10 on the real OpenStack",
        "at most 1.15 times a threaded SDK script",
        _REAL_OURS,
        Work(REAL, "script", "launch", 10),
        (at_most(1.15),),
    ),
    Row(
        "real-peer",
        "Launch of 10 on the real OpenStack, against the peer's `async`",
        "",
        _REAL_OURS,
        Work(REAL, "async", "launch", 10),
        (faster(),),
    ),
]
NAMES = list(dict.fromkeys(row.name for row in _UNSORTED))
ROWS = sorted(filter(_applies, _UNSORTED), key=lambda row: NAMES.index(row.name))
CLOUDS = (*SIMULATED, REAL)
