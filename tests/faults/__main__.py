"""The fault campaign: `make faults`, or `python -m faults --help` for a part of it."""

from __future__ import annotations

import argparse
import itertools
import multiprocessing
import random
import re
import sys
import time
from collections import Counter
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed

from support.sites import SIMULATORS

from .campaign import at_each_write, storms, sweep
from .scenarios import SCENARIOS
from .trial import REAL, Trial, Verdict, carry_out, record

ENDINGS = ("succeeded", "failed", "unknown", "killed")


def main() -> int:
    parser = argparse.ArgumentParser(prog="faults", description=__doc__)
    parser.add_argument("--clouds", nargs="+", default=[*SIMULATORS, REAL], choices=[*SIMULATORS, REAL])
    parser.add_argument("--only", default="", metavar="REGEX", help="just the trials whose description matches")
    parser.add_argument("--sample", type=int, metavar="N", help="just this many trials, drawn with the seed")
    parser.add_argument("--storms", type=int, default=20, help="runs with several faults, for each cloud and scenario")
    parser.add_argument("--every-policy", action="store_true", help="also where no failure is expected")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--workers", type=int, default=4 * multiprocessing.cpu_count())
    options = parser.parse_args()
    began = time.monotonic()
    with ProcessPoolExecutor(options.workers, multiprocessing.get_context("spawn")) as pool:
        trials = [trial for trial in _trials(pool, options) if re.search(options.only, str(trial))]
        random.Random(options.seed).shuffle(trials)
        verdicts = _run(pool, trials[: options.sample])
    _summarise(verdicts)
    print(f"Took {(time.monotonic() - began) / 60:.0f} minutes.")
    return 1 if not verdicts or any(verdict.violations for verdict in verdicts) else 0


def _trials(pool: Executor, options: argparse.Namespace) -> list[Trial]:
    stages = [stage for stage in itertools.product(options.clouds, SCENARIOS) if stage != (REAL, "rollback")]
    trials: list[Trial] = []
    for (cloud, scenario), points in zip(stages, pool.map(record, *zip(*stages, strict=True)), strict=True):
        if cloud == REAL:
            trials += at_each_write(cloud, scenario, points)
        else:
            trials += sweep(cloud, scenario, points, options.every_policy)
            trials += storms(cloud, scenario, points, options.storms, options.seed)
    print(f"The campaign has {len(trials)} trials.", flush=True)
    return trials


def _run(pool: Executor, trials: list[Trial]) -> list[Verdict]:
    verdicts = []
    for future in as_completed([pool.submit(carry_out, trial) for trial in trials]):
        verdicts.append(verdict := future.result())
        if verdict.violations:
            print(f"VIOLATION {verdict.trial}", *verdict.violations, verdict.msg, sep="\n    ", flush=True)
        if len(verdicts) % 100 == 0:
            print(f"{len(verdicts)} of {len(trials)}", flush=True)
    return verdicts


def _summarise(verdicts: list[Verdict]) -> None:
    columns = ("runs", "several faults", *ENDINGS, "violations")
    print("| Cloud | " + " | ".join(column.capitalize() for column in columns) + " |")
    print("|---" * (len(columns) + 1) + "|")
    for cloud in sorted({verdict.trial.cloud for verdict in verdicts}):
        counts: Counter[str] = Counter()
        for verdict in verdicts:
            if verdict.trial.cloud == cloud and (verdict.struck or verdict.violations):
                counts.update({"runs": 1, verdict.ending: 1, "several faults": verdict.struck > 1})
                counts["violations"] += bool(verdict.violations)
        print(f"| {cloud} | " + " | ".join(str(int(counts[column])) for column in columns) + " |")
    print(f"Not counted: {sum(not verdict.struck for verdict in verdicts)} runs whose request did not come.")


if __name__ == "__main__":
    sys.exit(main())
