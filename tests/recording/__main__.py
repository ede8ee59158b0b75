"""Compares two recordings of the scenarios. It fails if a test behaves differently, or has no match in the second."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from .compare import differences, load, pair
from .normalise import ADDED, outline
from .racy import why_racy

MOST_LINES, LONGEST_LINE = 6, 300


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m recording", description=__doc__)
    parser.add_argument("before", type=Path)
    parser.add_argument("after", type=Path)
    parser.add_argument("--added", action="append", default=[*ADDED], metavar="KEY", help="a new key of the results")
    parser.add_argument("--partial", action="store_true", help="AFTER records only some of the tests")
    parser.add_argument("--verbose", action="store_true", help="show every difference in full")
    options = parser.parse_args(arguments)
    before, after = load(options.before, options.added), load(options.after, options.added)
    pairs = pair(before, after)
    if not pairs:
        parser.error("the two directories have no recorded test in common")

    different = racy = 0
    for old, new in pairs.items():
        reason = why_racy(old) or why_racy(new)
        sides = [[outline(cloud) for cloud in side] if reason else side for side in (before[old], after[new])]
        lines = list(differences(*sides))
        if lines:
            different += 1
            print(f"DIFFERENT: {new}")
        elif before[old] != after[new]:
            racy += 1
            print(f"racy: {new}\n    {reason}")
            lines = list(differences(before[old], after[new])) if options.verbose else []
        if not options.verbose:
            lines = [line[:LONGEST_LINE] for line in lines[:MOST_LINES]]
        for line in lines:
            print(f"    {line}")

    lost = [] if options.partial else sorted(before.keys() - pairs.keys())
    gained = sorted(after.keys() - set(pairs.values()))
    for heading, tests in (("ONLY BEFORE", lost), ("only after", gained)):
        for test in tests:
            print(f"{heading}: {test}")
    equal = len(pairs) - different - racy
    print(f"{equal} equal, {different} different, {racy} racy, {len(lost)} only before, {len(gained)} only after")
    return 1 if different or lost else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
