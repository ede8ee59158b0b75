"""The results as a table, and as the benchmark's section of docs/figures.md."""

from __future__ import annotations

from pathlib import Path

from . import commits
from .model import FULL
from .results import DATA_FILE, Result, Results
from .rows import ROWS, Row

BEGIN, END = "<!-- begin: written by make bench -->", "<!-- end: written by make bench -->"
_METHOD = Path(__file__).with_name("method.md")
_COLUMNS = {"gce": "GCE", "openstack": "OpenStack", "linode": "Linode"}


def section(results: Results) -> str:
    machines = dict.fromkeys(result.setting["machine"] for result in results.values() if result.setting)
    commit = _only_commit(results)
    measured_at = f" Every row is from commit {commit}." if commit else ""
    return "\n\n".join(
        [
            "## Benchmark",
            "Only the rows that name the real OpenStack ran against a real service. **All others come from\n"
            f"simulators**, with a {FULL.boot_seconds:g} s boot and {FULL.latency * 1000:g} ms a request. "
            "No live GCE or Linode account was used.",
            "A cell gives our time, the time that it is compared with, and the result. After a plus sign comes the\n"
            "time that the cloud needs to boot, delete or refuse one instance.\n"
            f"[{DATA_FILE}]({DATA_FILE}) has the raw figures, the software's versions, and a profile of each miss.",
            "### Targets",
            table([row for row in ROWS if row.target], results),
            "### Comparisons with no target",
            table([row for row in ROWS if not row.target], results),
            "![Our times beside the peers'](bench.svg)",
            "### Method",
            f"- The machine has {'; or '.join(machines)}.{measured_at}\n{_METHOD.read_text().strip()}",
        ]
    )


def table(rows: list[Row], results: Results) -> str:
    headings, lines = ["Work", "Target", *_COLUMNS.values(), "Verdict", "Commit"], []
    for name in dict.fromkeys(row.name for row in rows):
        by_column = {_COLUMNS[row.ours.provider]: row for row in rows if row.name == name}
        measured = {column: results[row.key] for column, row in by_column.items() if row.key in results}
        first = next(iter(by_column.values()))
        cells = {column: _cell(row, measured.get(column)) for column, row in by_column.items()}
        others = dict.fromkeys(filter(None, (each.setting.get(commits.SETTING) for each in measured.values())))
        cells["Work"] = first.title + (f" ({', '.join(others)})" if others else "")
        cells["Target"], cells["Verdict"] = first.target, verdict(list(by_column.values()), results)
        at = {column: each.setting.get("commit", "unknown") for column, each in measured.items()}
        cells["Commit"] = ", ".join(set(at.values()) if len(set(at.values())) < 2 else map(" ".join, at.items()))
        lines.append(cells)
    if _only_commit(results):
        headings.remove("Commit")
    if not any(row.target for row in rows):
        headings = [each for each in headings if each not in ("Target", "Verdict")]
    body = ([cells.get(heading, "") for heading in headings] for cells in lines)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (headings, ["---"] * len(headings), *body))


def verdict(rows: list[Row], results: Results) -> str:
    """Of one target, on all its clouds."""
    if not rows[0].target:
        return ""
    if any(results[row.key].misses(row) for row in rows if row.key in results):
        return "**missed**"
    return "met" if all(row.key in results and not results[row.key].problem for row in rows) else "not known"


def _only_commit(results: Results) -> str | None:
    found = {result.setting.get("commit") for result in results.values()}
    return found.pop() if len(found) == 1 else None


def _cell(row: Row, result: Result | None) -> str:
    if result is None or result.problem:
        return "**a run failed**" if result else "not run"
    parts = [f"{result.baseline.seconds:.1f}"] if result.baseline else []
    parts += [f"{result.cloud_seconds:g}"] if result.cloud_seconds else []
    findings = "; ".join(text if met else f"**{text}**" for text, met in result.checks(row))
    return f"{result.ours.seconds:.1f} s against {' + '.join(parts)} s: {findings}"


def write_section(page: Path, section: str) -> None:
    """The rest of the page stays as it is."""
    text = page.read_text() if page.exists() else "# Figures\n"
    if BEGIN not in text:
        text += f"\n{BEGIN}\n{END}\n"
    before, rest = text.split(BEGIN, 1)
    after = rest.split(END, 1)[1]
    page.write_text(f"{before}{BEGIN}\n\n{section}\n\n{END}{after}")
