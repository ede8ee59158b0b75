"""Counts the runs of a campaign. As a command, it writes docs/faults.csv, and prints the table for docs/figures.md."""

from __future__ import annotations

import argparse
import csv
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from .log import read_entries, verdict_of
from .trial import REAL, Verdict

DATA_FILE = Path(__file__).parents[2] / "docs/faults.csv"
COLUMNS = ("runs", "succeeded", "warned", "failed", "unknown", "killed", "excused", "violations")
CLOUDS = {"gce": "GCE", "openstack": "OpenStack", "linode": "Linode", REAL: "Real OpenStack"}
JOBS = {
    "Launch and rollback": ("launch", "relaunch", "rollback"),
    "Update": ("update",),
    "Resize": ("resize",),
    "Roll": ("roll", "roll-replaced"),
    "Prune": ("prune",),
    "Fallback": ("fallback", "fallback-room", "fallback-min-count"),
    "Keys and firewalls": ("access-launch", "access-change", "access-rollback", "access-teardown"),
    "Teardown": ("teardown", "teardown-keep", "all"),
    "Drift and `_info`": ("drift", "info", "info-all"),
}
Counts = Mapping[tuple[str, str, str], Counter[str]]  # By cloud, scenario and kind.


def count(verdicts: Iterable[Verdict]) -> Counts:
    counts: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    for verdict in (each for each in verdicts if each.counts):
        row = counts[verdict.trial.cloud, verdict.trial.scenario, verdict.trial.kind]
        row.update(["runs", verdict.ending])
        row.update(excused=int(bool(verdict.excused)), violations=int(bool(verdict.violations)))
    return counts


def table_by_kind(counts: Counts) -> str:
    rows: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for (cloud, _scenario, kind), each in sorted(counts.items(), key=lambda item: item[0][::2]):
        rows[cloud, kind].update(each)
    rows["All", ""] = sum(counts.values(), Counter())
    body = [[*key, *(each[column] for column in COLUMNS)] for key, each in rows.items()]
    return _table(["Cloud", "Kind", *map(str.capitalize, COLUMNS)], body)


def table_by_job(counts: Counts) -> str:
    body = []
    for job, scenarios in {**JOBS, "All": {scenario for _cloud, scenario, _kind in counts}}.items():
        rows = [(cloud, each) for (cloud, scenario, _kind), each in counts.items() if scenario in scenarios]
        runs = [sum(each["runs"] for cloud, each in rows if cloud == wanted) for wanted in CLOUDS]
        findings = [sum(each[column] for _cloud, each in rows) for column in ("excused", "violations")]
        body.append([job, *(f"{number:,}" for number in (*runs, *findings))])
    return _table(["Job", *CLOUDS.values(), "Excused", "Violations"], body)


def write_counts(path: Path, counts: Counts, commits: Mapping[str, str]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["commit", "cloud", "scenario", "kind", *COLUMNS])
        for (cloud, *rest), each in sorted(counts.items()):
            writer.writerow([commits[cloud], cloud, *rest, *(each[column] for column in COLUMNS)])


def read_counts(path: Path) -> Counts:
    return {
        (row["cloud"], row["scenario"], row["kind"]): Counter({column: int(row[column]) for column in COLUMNS})
        for row in csv.DictReader(path.read_text().splitlines())
    }


def _table(headings: Sequence[str], body: Iterable[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(map(str, cells)) + " |" for cells in (headings, *body)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]])


def main() -> None:
    parser = argparse.ArgumentParser(prog="faults.summary", description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path, metavar="LOG")
    parser.add_argument("--to", type=Path, default=DATA_FILE, metavar="FILE", help="write this file instead")
    options = parser.parse_args()
    try:
        entries = [entry for path in options.logs for entry in read_entries(path)]
    except (ValueError, OSError) as error:
        parser.error(str(error))
    commits = {entry["cloud"]: entry["commit"] for entry in entries}
    if any(entry["commit"] != commits[entry["cloud"]] for entry in entries):
        parser.error("The runs on one cloud must be of one commit.")
    counts = count(map(verdict_of, entries))
    write_counts(options.to, counts, commits)
    print(table_by_job(counts))


if __name__ == "__main__":
    main()
