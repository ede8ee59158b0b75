"""What one run of the benchmark found for a row, and the data file that keeps each row's latest result."""

from __future__ import annotations

import platform
import re
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil
import yaml
from peers import install

from . import commits
from .model import Sample, Scale, Store, Trial
from .profiling import cpu_by_part, timeline
from .rows import ROWS, Check, Row

DATA_FILE = "bench.yml"
_HEADER = """\
# Written by `make bench`: the latest result of each row of figures.md, by row and cloud.
# Times and requests are medians. The other figures are those of the worst run. `cloud_seconds` is the simulator's wait.
# A profile lists the requests of our median run, in seconds from the start of ansible-playbook.
"""


@dataclass(frozen=True)
class Result:
    """Holds both sides of the ratio, so that a later run of another row can change neither."""

    setting: Mapping[str, str]
    ours: Sample | None = None
    baseline: Sample | None = None
    cloud_seconds: float = 0
    problem: str = ""
    profile: str = ""

    def checks(self, row: Row) -> list[Check]:
        return [judge(self.ours, self.baseline, self.cloud_seconds) for judge in row.judges] if self.ours else []

    def misses(self, row: Row) -> bool:
        return not all(met for text, met in self.checks(row))


Results = Mapping[tuple[str, str], Result]  # By a row's key.


def setting() -> dict[str, str]:
    """What a figure depends on. It is stored with each trial."""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores, memory = len(psutil.Process().cpu_affinity()), psutil.virtual_memory().total / 2**30
    packages = ("ansible-core", "openstacksdk", "google-api-python-client", "linode-api4")
    versions = [f"Python {platform.python_version()}", *(f"{each} {metadata.version(each)}" for each in packages)]
    return {
        "commit": commits.current(),
        "date": time.strftime("%Y-%m-%d"),
        "machine": f"{cores} cores of {model[1] if model else platform.machine()}, {memory:.0f} GB and Linux",
        "software": ", ".join(versions),
    }


def result_of(row: Row, scale: Scale, store: Store) -> Result | None:
    """None unless each side has run. A failure is never averaged away."""
    sides = [list(filter(None, map(store.load, scale.trials(work)))) for work in row.works]
    runs = [run for side in sides for run in side]
    settings = {name: value for run in runs for name, value in run.setting.items()}
    if problem := next((run.problem for run in runs if run.problem), None):
        return Result(settings, problem=problem.strip().splitlines()[0].partition(":")[0])  # The rest may hold paths.
    if not all(sides):
        return None
    if row.baseline and row.baseline.who in ("loop", "async"):
        settings["peer"] = f"{install.MODULES[row.ours.provider]} {install.version(row.ours.provider)}"
    result = Result(settings, *map(Sample.of, sides), cloud_seconds=row.wait(scale, row.ours) if row.wait else 0)
    if not result.misses(row):
        return result
    views = [timeline(sorted(sides[0], key=lambda run: run.seconds)[len(sides[0]) // 2])]
    if (stacks := store.path(Trial(row.ours, 1), "stacks")).exists():
        views.append(cpu_by_part(stacks.read_text()))
    return replace(result, profile="\n\n".join(views) + "\n")


def read_results(path: Path) -> Results:
    results = {}
    for name, clouds in (yaml.safe_load(path.read_text()) if path.exists() else {}).items():
        for cloud, fields in clouds.items():
            samples = {side: Sample(**fields[side]) for side in ("ours", "baseline") if side in fields}
            results[name, cloud] = Result(**{**fields, **samples})
    return results


def write_results(path: Path, results: Results) -> None:
    document: dict[str, dict[str, Any]] = {}
    for row in (row for row in ROWS if row.key in results):
        fields = {name: value for name, value in asdict(results[row.key]).items() if value}
        document.setdefault(row.name, {})[row.ours.cloud] = fields
    path.write_text(_HEADER + yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=100))


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)
