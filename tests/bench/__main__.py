"""Runs this collection beside its peers against the lab's clouds, and updates the measured rows in docs/."""

from __future__ import annotations

import argparse
import math
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from . import commits, runner
from .chart import chart
from .model import FULL, QUICK, SMOKE, Scale, Store, Trial
from .plan import Step, schedule, timetable
from .profiling import profile
from .report import section, table, write_section
from .results import DATA_FILE, Results, read_results, result_of, setting, write_results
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
    parser.add_argument("--resume", action="store_true", help="keep the trials that succeeded at this commit")
    parser.add_argument("--against", metavar="COMMIT", help="for the commit- rows; by default, the last release")
    parser.add_argument("--minutes", type=float, default=math.inf, help="start no trial that would end later")
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--quick", action="store_true", help="no peer and no real OpenStack; slow trials run once")
    size.add_argument("--smoke", action="store_true", help="2 names, a 1 s boot and one run; leaves docs/ alone")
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


def drop_outdated(store: Store, scale: Scale, current: Mapping[str, str]) -> None:
    """A ratio must never compare trials of different code."""
    for trial in {trial for row in ROWS for work in row.works for trial in scale.trials(work)}:
        figures = store.load(trial)
        if figures and any(figures.setting.get(name, value) != value for name, value in current.items()):
            store.path(trial, "json").unlink()
            store.path(trial, "stacks").unlink(missing_ok=True)


def publish(rows: list[Row], scale: Scale, store: Store, pages: Path) -> Results:
    """Returns the rows that the store has. The pages keep all their other rows."""
    measured = {row.key: result for row in rows if (result := result_of(row, scale, store))}
    if measured:
        results = {**read_results(pages / DATA_FILE), **measured}
        write_results(pages / DATA_FILE, results)
        write_section(pages / "figures.md", section(results))
        (pages / "bench.svg").write_text(chart(results))
    return measured


def profile_misses(rows: list[Row], results: Results, conditions: Conditions) -> None:
    scale = conditions.scale
    missed = {row.ours for row in rows if row.key in results and results[row.key].misses(row)}
    for step in schedule(scale, {Trial(work, 1) for work in missed if not work.runs_once}):
        if step.seconds < 10 or not scale.is_quick:
            print(f"Profiling {step.trial.work.key}", flush=True)
            profile(step, conditions)


def main() -> int:
    options = parse_options()
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))  # Workers inherit it, and tidy up.
    with tempfile.TemporaryDirectory(prefix="bench-cache-") as cache:
        return run(options, Path(cache))


def run(options: argparse.Namespace, cache: Path) -> int:
    scale = SMOKE if options.smoke else QUICK if options.quick else FULL
    if options.profile:
        store = open_store(options.directory.resolve() / "profiles", afresh=False)
        for step in schedule(scale, {Trial(row.ours, 1) for row in options.profile}):
            print(profile(step, Conditions(scale, store, {}, cache)), end="\n\n")
        return 0

    rows = [row for row in ROWS if row in (options.only or ROWS)]
    rows = [row for row in rows if not (options.quick and any(work.needs_peer_or_real_cloud for work in row.works))]
    keeps = options.resume or options.plan or options.report
    store = open_store(options.directory.resolve() / scale.name, afresh=not keeps)
    conditions = Conditions(scale, store, setting(), cache, options.other_commit)
    if options.resume and not (options.plan or options.report):
        drop_outdated(store, scale, {"commit": conditions.setting["commit"], commits.SETTING: options.other_commit})
    trials = {trial for row in rows for work in row.works for trial in scale.trials(work)}
    steps = schedule(scale, {trial for trial in trials if not (options.resume and store.has(trial))})
    if options.plan:
        print_plan(steps)
        return 0
    if not options.report:
        expected = runner.clock(timetable(steps)[1]).strip()
        print(f"{len(steps)} trials, expected to take {expected}. The load is {os.getloadavg()[0]:.1f}.", flush=True)
        runner.run(steps, conditions, options.minutes * 60)

    pages = store.directory if options.smoke else ROOT / "docs"
    measured = publish(rows, scale, store, pages)
    print("", table(rows, measured), sep="\n", flush=True)
    if not options.report and not options.smoke and options.minutes == math.inf:
        profile_misses(rows, measured, conditions)
        publish(rows, scale, store, pages)
    if lacking := [trial for trial in trials if not store.has(trial)]:
        print(f"\n{len(lacking)} trials failed or have not run. --resume runs them.", file=sys.stderr)
    return 1 if lacking else 0


if __name__ == "__main__":
    sys.exit(main())
