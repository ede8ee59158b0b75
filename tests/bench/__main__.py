"""Runs this collection beside its peers against the lab's clouds, and writes the figures to docs/figures.md."""

from __future__ import annotations

import argparse
import math
import os
import shutil
import signal
import sys
from pathlib import Path

from . import commits, runner
from .chart import chart
from .model import FULL, SMOKE, Store, Trial
from .plan import Step, schedule, timetable
from .profiling import profile
from .report import Report, setting, write_section
from .rows import CLOUDS, NAMES, ROWS, Row
from .trials import Conditions

ROOT = Path(__file__).resolve().parents[2]


def selection(text: str) -> list[Row]:
    name, cloud = (word.strip().lower() for word in text.partition(",")[::2])
    rows = [row for row in ROWS if name in (row.name, "all") and cloud in (row.ours.cloud, "")]
    if not rows:
        raise argparse.ArgumentTypeError(f"{text} matches nothing; --help lists the rows and clouds")
    return rows


def parse_options() -> argparse.Namespace:
    epilog = f"ROW is one of: all, {', '.join(NAMES)}. CLOUD is one of: {', '.join(CLOUDS)}."
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__, epilog=epilog)
    part = {"type": selection, "action": "extend", "metavar": "ROW[,CLOUD]"}
    parser.add_argument("--only", **part, help="just these rows; may be repeated")
    parser.add_argument("--resume", action="store_true", help="keep the trials that are stored and succeeded")
    parser.add_argument("--ours", action="store_true", help="run no peer or script, and keep their stored figures")
    parser.add_argument("--against", metavar="COMMIT", help="for the commit- rows; by default, the last release")
    parser.add_argument("--minutes", type=float, default=math.inf, help="start no trial that would end later")
    parser.add_argument("--smoke", action="store_true", help="2 names, a 1 s boot and one run; leaves docs/ alone")
    parser.add_argument("--directory", type=Path, default=ROOT / "build/bench", help="where raw figures are kept")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--plan", action="store_true", help="print the expected schedule")
    instead.add_argument("--report", action="store_true", help="print and write what is stored")
    instead.add_argument("--profile", **part, help="run our side once under py-spy, with a request timeline")
    options = parser.parse_args()
    options.other_commit = commits.resolve(options.against or commits.last_release())
    if options.against and not options.other_commit:
        parser.error(f"{options.against} is not a commit of this repository")
    return options


def print_plan(steps: list[Step]) -> None:
    starts, end = timetable(steps)
    for start, step in zip(starts, steps, strict=True):
        print(f"{runner.clock(start)}  {step.pace:10} {step.seconds:4.0f} s  {step.trial.key}")
    print(f"{runner.clock(end)}  the expected end of {len(steps)} trials, on two idle cores")


def open_store(directory: Path, *, afresh: bool) -> Store:
    if afresh and directory.exists():
        previous = directory.with_suffix(".previous")
        shutil.rmtree(previous, ignore_errors=True)
        directory.rename(previous)
    directory.mkdir(parents=True, exist_ok=True)
    return Store(directory)


def is_current(store: Store, trial: Trial, other_commit: str) -> bool:
    figures = store.load(trial)
    return bool(figures and not figures.problem and figures.setting.get(commits.SETTING, other_commit) == other_commit)


def main() -> int:
    options = parse_options()
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))  # Workers inherit it, and tidy up.
    scale, rows = SMOKE if options.smoke else FULL, [row for row in ROWS if row in (options.only or ROWS)]
    if options.profile:
        conditions = Conditions(scale, open_store(options.directory.resolve() / "profiles", afresh=False), {})
        for step in schedule(scale, {Trial(row.ours, 1) for row in options.profile}):
            print(profile(step, conditions), end="\n\n")
        return 0

    keeps = options.only or options.resume or options.ours or options.plan or options.report
    store = open_store(options.directory.resolve() / scale.name, afresh=not keeps)
    works = {
        work
        for row in rows
        for work in row.works
        if not options.ours or work.who in ("module", "role", "commit", "ping")
    }
    trials = {trial for work in works for trial in scale.trials(work)}
    kept = {trial for trial in trials if options.resume and is_current(store, trial, options.other_commit)}
    steps = schedule(scale, trials - kept)
    if options.plan:
        print_plan(steps)
        return 0
    if not options.report:
        expected = runner.clock(timetable(steps)[1]).strip()
        print(f"{len(steps)} trials, expected to take {expected}. The load is {os.getloadavg()[0]:.1f}.", flush=True)
        runner.run(steps, Conditions(scale, store, setting(), options.other_commit), options.minutes * 60)

    report = Report(scale, store)
    if not options.report and not options.smoke and options.minutes == math.inf:
        # What runs only once is too slow to profile as well.
        missed = {Trial(work, 1) for work in report.missed() if work in works and not work.runs_once}
        for step in schedule(scale, missed):
            print(f"Profiling {step.trial.work.key}", flush=True)
            profile(step, Conditions(scale, store, {}))
    print("", report.measurements(rows), report.targets(rows), sep="\n\n")
    if any(report.stored(work) for work in works):
        pages = store.directory if options.smoke else ROOT / "docs"
        write_section(pages / "figures.md", report.section())
        (pages / "bench.svg").write_text(chart(report))
    if lacking := [trial for trial in trials if not store.has(trial)]:
        print(f"\n{len(lacking)} trials failed or have not run. --resume runs them.", file=sys.stderr)
    return 1 if lacking else 0


if __name__ == "__main__":
    sys.exit(main())
