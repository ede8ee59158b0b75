# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""`msg`: the whole story for a person, in about 20 lines however many names there are."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from ..model.desired import Goal
from ..model.errors import Record
from ..model.formatting import (
    _abridged,
    format_errors,
    some_of,
)
from ..model.request import Request

HEADINGS = {
    "created": "Created",
    "updated": "Updated",
    "deleted": "Deleted",
    "unchanged": "Already as asked",
    "pending": "Accepted, not waited for",
    "partial": "Partial (exists, but not as asked)",
    "failed": "Failed (nothing exists)",
    "rolled_back": "Rolled back (nothing new is left)",
    "skipped": "Untouched",
    "unknown": "Unknown (may exist)",
}
PREDICTIONS = {
    "created": "Would be created",
    "updated": "Would be updated",
    "deleted": "Would be deleted",
    "pending": "Would be started, not waited for",
}


def format_message(
    request: Request, result: Record, steps_left: Sequence[str], *, refused: bool, predicted: bool
) -> str:
    if not result["names"] and not result["errors"]:
        return "No names were given, so there is nothing to do."
    lines = account(result, request.state, refused=refused, predicted=predicted)
    if steps_left:
        lines.append(f"Left for a rerun: {some_of(list(dict.fromkeys(steps_left)))}.")
    if result["errors"]:
        lines = [headline(result, refused=refused), *lines, _next(result)]
    return "\n".join(lines)


def headline(result: Record, *, refused: bool) -> str:
    if refused:
        return "Refused: nothing was changed."
    summary, total = result["summary"], len(result["names"])
    good = sum(len(summary[outcome]) for outcome in ("created", "updated", "deleted", "unchanged", "pending"))
    return f"{total - good} of {total} instances {'is' if total - good == 1 else 'are'} not as asked."


def account(result: Record, state: Goal, *, refused: bool, predicted: bool) -> list[str]:
    """What went wrong, what became of each name, and what still exists."""
    summary, errors = result["summary"], result["errors"]
    lines = format_errors(errors)
    headings = {**HEADINGS, **PREDICTIONS} if predicted else HEADINGS
    unchanged = [each for each in result["instances"] if each["outcome"] == "unchanged"]
    if state is Goal.ABSENT and all(each["status"] == "absent" for each in unchanged):
        # The place is told, because a teardown in the wrong one succeeds too.
        places = sorted({each["location"] for each in unchanged if each["location"]})
        headings = {**headings, "unchanged": f"Not found in {some_of(places)}" if places else "Not found"}
    drifted = {each["name"]: each["drift"] for each in result["instances"] if each["drift"]}
    for outcome, names in summary.items():
        names = [name for name in names if outcome != "unchanged" or name not in drifted]
        if names and not (refused and outcome == "skipped"):
            lines.append(f"{headings[outcome]}: {some_of(names)}.")
    if drifted:
        differences = [f"{name} ({', '.join(each['option'] for each in drift)})" for name, drift in drifted.items()]
        lines.append(f"Different from the task, and left that way (see drift): {some_of(differences)}.")
    if state is Goal.ABSENT:
        lines += _inventory("Left over, and perhaps billed (see leftovers)", result["leftovers"])
    elif errors:
        lines += _inventory("Created by this run, and perhaps billed", _new_leftovers(result))
    lines += _inventory("Kept, and still billed (purge_volumes: true deletes them)", result["kept"])
    if errors:
        lines += _inventory("Data volumes that stay until purge_volumes: true", _new_kept_volumes(result))
    return lines


def drift_warnings(instances: Sequence[Record]) -> list[str]:
    drifted = defaultdict(list)
    for instance in instances:
        for drift in instance["drift"]:
            drifted[drift["option"]].append((instance["name"], drift))
    return [
        f"{option} is not as asked, and was left as it is, on {some_of([name for name, _drift in found])} "
        f"({_abridged(repr(found[0][1]['actual']), 100)}, not {_abridged(repr(found[0][1]['wanted']), 100)})"
        for option, found in drifted.items()
    ]


def _inventory(heading: str, strays: Sequence[Record]) -> list[str]:
    if not strays:
        return []
    if len(strays) <= 3:
        listing = ", ".join(f"{each['kind']} {each['id'] or '(id unknown)'}" for each in strays)
    else:
        counts = Counter(each["kind"] for each in strays)
        plurals = {"address": "addresses"}
        listing = ", ".join(f"{n} {kind if n == 1 else plurals.get(kind, kind + 's')}" for kind, n in counts.items())
    return [f"{heading}: {listing}."]


def _new_leftovers(result: Record) -> list[Record]:
    """A failed change is no reason to delete what was there before."""
    resources = (each for instance in result["instances"] for each in instance["resources"])
    older = {(each["kind"], each["id"]) for each in resources if not each["created"]}
    return [each for each in result["leftovers"] if (each["kind"], each["id"]) not in older]


def _new_kept_volumes(result: Record) -> list[Record]:
    leftovers = {each["id"] for each in result["leftovers"]}
    return [
        resource
        for instance in result["instances"]
        if instance["outcome"] in ("partial", "unknown")
        for resource in instance["resources"]
        if resource["kind"] == "volume" and resource["created"] and resource["id"] not in leftovers
    ]


def _next(result: Record) -> str:
    partial = [instance for instance in result["instances"] if instance["outcome"] == "partial"]
    # Never suggest deleting what was there before, just because a change to it failed.
    if partial and all(each["created"] for instance in partial for each in instance["resources"]):
        return "Next: mend the cause and run the task again to finish, or remove the partial names with state: absent."
    return "Next: mend the cause, and run the task again."
