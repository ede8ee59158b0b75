"""The fault campaign. `make faults` runs all of it, and these options choose a part."""

from __future__ import annotations

import argparse
import itertools
import json
import multiprocessing
import re
import shlex
import signal
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from pathlib import Path

from support.sites import SIMULATORS

from . import campaign
from .log import Log
from .runner import carry_out, run_cleanly
from .scenarios import SCENARIOS
from .summary import count, table_by_kind
from .trial import KINDS, REAL, CleanRun, Trial, Verdict

SHARES = {"kill": 4}  # In a sample, kills get four times as many trials as any other kind.
CleanRuns = dict[tuple[str, str, bool], CleanRun]  # By the arguments of run_cleanly.


def main() -> int:
    parser = argparse.ArgumentParser(prog="faults", description=__doc__)
    parser.add_argument("--clouds", nargs="+", default=[*SIMULATORS, REAL], choices=[*SIMULATORS, REAL])
    parser.add_argument("--scenarios", nargs="+", default=list(SCENARIOS), choices=list(SCENARIOS))
    parser.add_argument("--kinds", nargs="+", default=KINDS, choices=KINDS)
    parser.add_argument("--only", default="", metavar="REGEX", help="run only the trials whose description matches")
    parser.add_argument("--sample", type=int, metavar="N", help="run exactly N trials, spread over clouds and kinds")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--multi-faults", type=int, default=20, metavar="N", help="for each cloud and scenario")
    parser.add_argument("--every-policy", action="store_true", help="also where no failure is expected")
    parser.add_argument("--workers", type=int, default=3 * multiprocessing.cpu_count(), help="runs mostly wait")
    parser.add_argument("--replay", type=Trial.parse, metavar="TRIAL", help="run one trial, and show its requests")
    parser.add_argument("--log", type=Path, metavar="FILE", help="add each trial to it, and skip those that it has")
    options = parser.parse_args()
    if options.replay:
        return _replay(options.replay)
    try:
        log = options.log and Log(options.log)
    except (ValueError, OSError) as error:
        parser.error(str(error))
    verdicts = [each for each in (log.verdicts if log else ()) if _is_chosen(each.trial, options)]
    for verdict in verdicts:
        _print_findings(verdict)
    began = time.monotonic()
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    pool = ProcessPoolExecutor(options.workers, multiprocessing.get_context("spawn"))
    try:
        clean_runs = _run_cleanly(pool, options)
        for verdict in _run(pool, _trials(clean_runs, options), clean_runs, tuple(verdicts), options):
            verdicts.append(verdict)
            if log:
                log.add(verdict)
    finally:
        pool.shutdown(cancel_futures=True)  # An interrupted campaign waits only for the trials that have begun.
    counted, wanted = sum(each.counts for each in verdicts), options.sample or 1
    print(table_by_kind(count(verdicts)))
    print(f"In {len(verdicts) - counted} more runs no event took place, so they are not counted.")
    print(f"The campaign took {(time.monotonic() - began) / 60:.1f} minutes.")
    if counted < wanted:
        print(f"Only {counted} runs took place, and at least {wanted} were asked for.")
    return 1 if counted < wanted or any(verdict.violations for verdict in verdicts) else 0


def _replay(trial: Trial) -> int:
    verdict = carry_out(trial, run_cleanly(trial.cloud, trial.scenario) if trial.needs_clean_run else None)
    shown = {key: verdict.result.get(key) for key in ("instances", "extra", "leftovers", "kept", "warnings")}
    print(*verdict.requests, json.dumps(shown), verdict.result.get("msg", ""), sep="\n")
    print(f"{verdict.hits} of {len(trial.events)} events took place. The task's ending is: {verdict.ending}.")
    _print_findings(verdict)
    return 1 if verdict.violations or not verdict.hits else 0


def _is_chosen(trial: Trial, options: argparse.Namespace) -> bool:
    is_listed = trial.cloud in options.clouds and trial.scenario in options.scenarios and trial.kind in options.kinds
    return is_listed and bool(re.search(options.only, str(trial)))


def _scenarios(cloud: str, kind: str, options: argparse.Namespace) -> list[str]:
    return [scenario for scenario in campaign.scenarios_for(cloud, kind) if scenario in options.scenarios]


def _run_cleanly(pool: Executor, options: argparse.Namespace) -> CleanRuns:
    needed = dict.fromkeys(
        (cloud, scenario, kind == "other-user")
        for cloud, kind in itertools.product(options.clouds, options.kinds)
        for scenario in _scenarios(cloud, kind, options)
    )
    print(f"Recording the requests of {len(needed)} clean runs.", flush=True)
    futures = {key: pool.submit(run_cleanly, *key) for key in needed}
    return {key: future.result() for key, future in futures.items()}


def _trials(clean_runs: CleanRuns, options: argparse.Namespace) -> dict[tuple[str, str], list[Trial]]:
    """The trials of each cloud and kind, in the order in which a sample draws them."""
    trials: dict[tuple[str, str], list[Trial]] = defaultdict(list)
    for cloud, kind in itertools.product(options.clouds, options.kinds):
        for scenario in _scenarios(cloud, kind, options):
            task = cloud, scenario, clean_runs[cloud, scenario, kind == "other-user"].points
            candidates = {
                "kill": campaign.kill(*task),
                "one-fault": campaign.one_fault(*task, options.every_policy),
                "multi-fault": campaign.multi_fault(*task, options.multi_faults, options.seed),
                "refused-read": campaign.refused_read(*task),
                "other-user": campaign.other_user(*task),
                "race": campaign.race(*task, options.seed),
            }[kind]
            trials[cloud, kind] += [trial for trial in candidates if re.search(options.only, str(trial))]
    return {key: campaign.spread(each, options.seed) for key, each in trials.items()}


def _run(
    pool: Executor,
    trials: dict[tuple[str, str], list[Trial]],
    clean_runs: CleanRuns,
    logged: Sequence[Verdict],
    options: argparse.Namespace,
) -> Iterator[Verdict]:
    """A trial whose events all miss does not count, and the next one of its cloud and kind runs in its place."""
    total = sum(map(len, trials.values()))
    places = [(turn / SHARES.get(key[1], 1), key) for key, each in trials.items() for turn in range(len(each))]
    turns = [key for _place, key in sorted(places, key=lambda each: each[0])][: options.sample]
    done = {each.trial for each in logged}
    waiting = {key: iter([trial for trial in each if trial not in done]) for key, each in trials.items()}
    counted, violations = sum(each.counts for each in logged), sum(bool(each.violations) for each in logged)
    if options.sample:
        turns = _without(turns, Counter((each.trial.cloud, each.trial.kind) for each in logged if each.counts))
        del turns[max(0, options.sample - counted) :]
    spares = list(waiting.values()) if options.sample else []  # For a cloud and kind that has no trial left.
    running: set[Future[Verdict]] = set()

    def submit_next(cloud: str, kind: str) -> None:
        if trial := next(itertools.chain(waiting[cloud, kind], *spares), None):
            running.add(pool.submit(carry_out, trial, clean_runs.get((cloud, trial.scenario, False))))

    for key in turns:
        submit_next(*key)
    print(f"Running {len(running)} of the campaign's {total} trials. {counted} more are in the log.", flush=True)
    began, counted_before = time.monotonic(), counted
    while running:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            running.remove(future)
            yield (verdict := future.result())
            _print_findings(verdict)
            if not verdict.counts:
                submit_next(verdict.trial.cloud, verdict.trial.kind)
                continue
            counted, violations = counted + 1, violations + bool(verdict.violations)
            if counted % 20 == 0:
                minutes = (time.monotonic() - began) / 60 / (counted - counted_before) * len(running)
                progress = f"{counted} of {counted + len(running)} runs are done, {violations} with a violation."
                print(f"{progress} About {minutes:.1f} minutes are left.", flush=True)


def _without(turns: Sequence[tuple[str, str]], taken: Counter[tuple[str, str]]) -> list[tuple[str, str]]:
    """Drops the first turns of each cloud and kind."""
    left = []
    for key in turns:
        taken[key] -= 1
        if taken[key] < 0:
            left.append(key)
    return left


def _print_findings(verdict: Verdict) -> None:
    for title, findings in (("VIOLATION", verdict.violations), ("EXCUSED", verdict.excused)):
        if findings:
            lines = [*findings, *verdict.result.get("msg", "").splitlines()]
            print(f"{title} --replay {shlex.quote(str(verdict.trial))}", *lines, sep="\n    ", flush=True)


if __name__ == "__main__":
    sys.exit(main())
