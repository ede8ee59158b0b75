"""The stored figures as tables, and as the benchmark's section of docs/figures.md."""

from __future__ import annotations

import platform
import re
import subprocess
import time
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import psutil
from peers import install

from .model import REAL, Figures, Scale, Store, Trial, Work
from .profiling import cpu_by_part, timeline
from .rows import ROWS, Row, Sample

BEGIN, END = "<!-- begin: written by make bench -->", "<!-- end: written by make bench -->"
CLOUD_TITLES = {
    "gce": "GCE simulator",
    "linode": "Linode simulator",
    "openstack": "OpenStack simulator",
    REAL: "Real OpenStack",
}
WHO_TITLES = {
    "module": "our module",
    "role": "our role",
    "commit": "other commit",
    "loop": "peer, loop",
    "async": "peer, async",
    "script": "SDK script",
    "ping": "ping",
}


def setting() -> dict[str, str]:
    """What a figure depends on. It is stored with each trial."""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores, memory = len(psutil.Process().cpu_affinity()), psutil.virtual_memory().total / 2**30
    packages = ("ansible-core", "openstacksdk", "google-api-python-client", "linode-api4")
    commit = subprocess.run(
        ["git", "-C", install.TESTS, "rev-parse", "--short", "HEAD"], capture_output=True, check=False
    )
    return {
        "Machine": f"{cores} cores of {model[1] if model else platform.machine()}, {memory:.0f} GB, Linux",
        "Software": ", ".join(
            [f"Python {platform.python_version()}", *(f"{p} {metadata.version(p)}" for p in packages)]
        ),
        "Peers": ", ".join(f"`{module}` {install.version(provider)}" for provider, module in install.MODULES.items()),
        "Measured": f"{time.strftime('%Y-%m-%d')} at commit {commit.stdout.decode().strip() or 'unknown'}",
    }


@dataclass(frozen=True)
class Report:
    scale: Scale
    store: Store

    def stored(self, work: Work) -> list[Figures]:
        return [figures for figures in map(self.store.load, self.scale.trials(work)) if figures]

    def sample(self, work: Work) -> Sample | None:
        """None unless every run so far did its work: a failure is never averaged away."""
        runs = self.stored(work)
        return Sample(runs) if runs and not any(run.problem for run in runs) else None

    def verdict(self, row: Row) -> tuple[str, str]:
        """The findings, and the verdict."""
        ours, baseline = self.sample(row.ours), self._baseline(row)
        if not ours or not baseline:
            failed = any(run.problem for work in row.works for run in self.stored(work))
            return "", "**a run failed**" if failed else "not run"
        checks = [judge(ours, baseline) for judge in row.judges]
        findings = "; ".join(text if met else f"**{text}**" for text, met in checks)
        verdict = "no target" if not row.target else "met" if all(met for text, met in checks) else "**missed**"
        is_short = any(len(self.stored(work)) < len(self.scale.trials(work)) for work in row.works)
        return findings, f"{verdict}, on too few runs" if is_short else verdict

    def _baseline(self, row: Row) -> Sample | None:
        return self.sample(row.baseline) if row.baseline else Sample([Figures(self.scale.floor(row.ours))])

    def targets(self, rows: list[Row]) -> str:
        lines = []
        for index, row in enumerate(rows):
            heading = ["", ""] if index and rows[index - 1].name == row.name else [row.title, row.target]
            times = [f"{each.seconds:.1f}" if each else "" for each in (self.sample(row.ours), self._baseline(row))]
            lines.append([*heading, CLOUD_TITLES[row.ours.cloud], *times, *self.verdict(row)])
        return _table(["Work", "Target", "Cloud", "Ours (s)", "Baseline (s)", "Result", "Verdict"], lines)

    def measurements(self, rows: list[Row]) -> str:
        works = {work for row in rows for work in row.works}
        lines = []
        for work in sorted(works, key=lambda w: (CLOUD_TITLES[w.cloud], w.action, w.names, w.who, w.others)):
            if sample := self.sample(work):
                times = sorted(run.seconds for run in sample.runs)
                among = f" among {min(work.others, self.scale.most_others)}" if work.others else ""
                lines.append(
                    [
                        CLOUD_TITLES[work.cloud],
                        f"{work.action} of {len(self.scale.names(work))}{among}",
                        WHO_TITLES[work.who],
                        str(len(times)),
                        f"{sample.seconds:.2f}",
                        f"{times[0]:.2f} to {times[-1]:.2f}" if times[1:] else "",
                        f"{sample.requests:.0f}",
                        f"{sample.cpu_seconds:.1f}",
                        f"{sample.megabytes:.0f}",
                    ]
                )
        return _table(["Cloud", "Work", "By", "Runs", "Seconds", "Spread", "Requests", "CPU (s)", "Peak MB"], lines)

    def section(self) -> str:
        method = (Path(__file__).parent / "method.md").read_text().strip()
        return "\n\n".join(
            [
                "## Benchmark",
                "Only the rows marked Real OpenStack ran against a real service. **All others come from simulators**, "
                f"with a {self.scale.boot_seconds:g} s boot and {self.scale.latency * 1000:g} ms a request. "
                "No live GCE or Linode account was used.",
                "![Our times beside the peers'](bench.svg)",
                self.targets(ROWS),
                "### Measurements",
                self.measurements(ROWS),
                *self._misses(),
                "### Method",
                self._setting(),
                method,
            ]
        )

    def missed(self) -> dict[Work, Row]:
        """Our side of each row that missed its target."""
        return {row.ours: row for row in ROWS if "missed" in self.verdict(row)[1]}

    def _misses(self) -> list[str]:
        parts = []
        for work, row in self.missed().items():
            runs = sorted(self.stored(work), key=lambda run: run.seconds)
            views = [timeline(runs[len(runs) // 2])]
            if (stacks := self.store.path(Trial(work, 1), "stacks")).exists():
                views.append(cpu_by_part(stacks.read_text()))
            summary = f"<summary>{row.title}: {CLOUD_TITLES[work.cloud]}</summary>"
            parts.append("\n\n".join([f"<details>{summary}", "```text\n" + "\n\n".join(views) + "\n```", "</details>"]))
        introduction = "The requests of our median run, in seconds from the start of `ansible-playbook`."
        return ["### Profiles of the misses", introduction, *parts] if parts else []

    def _setting(self) -> str:
        values: dict[str, dict[str, None]] = {}
        for run in (run for row in ROWS for work in row.works for run in self.stored(work)):
            for name, value in run.setting.items():
                values.setdefault(name, {})[value] = None
        return "\n".join(f"- {name}: {'; '.join(seen)}." for name, seen in values.items())


def write_section(page: Path, section: str) -> None:
    """The rest of the page stays as it is."""
    text = page.read_text() if page.exists() else "# Figures\n"
    if BEGIN not in text:
        text += f"\n{BEGIN}\n{END}\n"
    before, rest = text.split(BEGIN, 1)
    after = rest.split(END, 1)[1]
    page.write_text(f"{before}{BEGIN}\n\n{section}\n\n{END}{after}")


def _table(headings: list[str], lines: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (headings, ["---"] * len(headings), *lines))
