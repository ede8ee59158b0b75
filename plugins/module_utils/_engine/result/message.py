# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""`msg`: the result in plain sentences, in about 20 lines however many names there are."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from ..model.desired import Goal
from ..model.errors import Code, Record
from ..model.formatting import format_errors, some_of
from ..model.observed import SHARED_KINDS, Kind
from ..model.request import Request
from .instances import Mode

HEADINGS = {
    "created": "Created",
    "updated": "Updated",
    "replaced": "Replaced",
    "deleted": "Deleted",
    "unchanged": "Unchanged",
    "pending": "Requested, but not waited for",
    "partial": "Incomplete (resources exist, but do not match the task)",
    "failed": "Failed (no resource exists)",
    "rolled_back": "Rolled back (all that this run created was deleted)",
    "skipped": "Skipped",
    "unknown": "Unknown (the cloud could not be checked, so resources may exist)",
}
CHECK_MODE_HEADINGS = {
    "created": "Would be created",
    "updated": "Would be updated",
    "replaced": "Would be replaced",
    "deleted": "Would be deleted",
    "pending": "Would be requested, but not waited for",
}
MAX_IDS_SHOWN = 3


def format_message(result: Record, request: Request, mode: Mode, unsent_steps: Sequence[str]) -> str:
    goals = {each.goal for each in (*request.instances, request.selection) if each}
    lines = describe(result, mode, is_teardown=goals == {Goal.ABSENT})
    if not lines:
        if result["changed"]:
            return "No instance matches the task, but the deployment's keys or firewalls were out of date."
        cause = "No instance matches the task" if request.selection else "No names were given"
        return f"{cause}, so there is nothing to do."
    if result["unconfirmed"]:
        lines.append(f"To go on, name these instances in confirmed_ready: {some_of(result['unconfirmed'])}.")
    elif unsent_steps:
        lines.append(f"Run the task again to do the remaining steps: {some_of(list(dict.fromkeys(unsent_steps)))}.")
    if result["errors"]:
        lines = [_headline(result, mode), *lines, _advice(result)]
    return "\n".join(lines)


def describe(result: Record, mode: Mode, *, is_teardown: bool) -> list[str]:
    """The errors, the outcome of each name, and the resources that are still billed."""
    # Keys and firewalls cost nothing, and belong to no single instance.
    instances = [{**each, "resources": _without_shared(each["resources"])} for each in result["instances"]]
    billed = _billed({**result, "instances": instances, "leftovers": _without_shared(result["leftovers"])}, is_teardown)
    shared = [
        f"{each['kind']} {each['name'] or each['id'] or '(name unknown)'}"
        for each in filter(_is_shared, result["leftovers"])
    ]
    with_console = [each["name"] for each in result["errors"] if each["console"]]
    return [
        *format_errors(result["errors"] or result["shortfall"]),
        *([f"The console output of {some_of(with_console)} may show the cause (see errors)."] if with_console else []),
        *_outcomes(result, mode, is_teardown),
        *billed,
        *([f"Not deleted, but free of charge (see leftovers): {some_of(shared)}."] if shared else []),
    ]


def _is_shared(resource: Record) -> bool:
    return Kind(resource["kind"]) in SHARED_KINDS


def _without_shared(resources: Sequence[Record]) -> list[Record]:
    return [each for each in resources if not _is_shared(each)]


def _headline(result: Record, mode: Mode) -> str:
    if mode is Mode.REFUSED:
        return "The task stopped before it changed anything."
    if _is_interrupted(result):
        return "The task was interrupted."
    failed, total = [each["name"] for each in result["instances"] if each["error"]], len(result["names"])
    if len(failed) > 1:
        return f"{len(failed)} of {total} instances failed."
    return f"{some_of(failed) or 'The task'} failed."


def _outcomes(result: Record, mode: Mode, is_teardown: bool) -> Iterator[str]:
    headings = {**HEADINGS, **(CHECK_MODE_HEADINGS if mode is Mode.PLANNED else {})}
    if result["unconfirmed"]:
        headings["pending"] = "Waiting for their turn"
    if result["shortfall"]:
        headings["failed"] = "Left out, as min_count allows"
    unchanged = [each for each in result["instances"] if each["outcome"] == "unchanged"]
    if is_teardown and all(each["status"] == "absent" for each in unchanged):
        # Name the location, because a teardown in the wrong one also succeeds.
        locations = sorted({each["location"] for each in unchanged if each["location"]})
        headings["unchanged"] = f"Not found in {some_of(locations)}" if locations else "Not found"
    drifted = {each["name"]: each["drift"] for each in result["instances"] if each["drift"]}
    older = [each["name"] for each in result["instances"] if each["outcome"] == "partial" and _existed_before(each)]
    listed_apart = {"unchanged": drifted.keys(), "partial": set() if is_teardown else set(older)}
    for outcome, names in result["summary"].items():
        names = [name for name in names if name not in listed_apart.get(outcome, ())]
        if names and not (mode is Mode.REFUSED and outcome == "skipped"):
            yield f"{headings[outcome]}: {some_of(names)}."
    if listed_apart["partial"]:
        yield f"Existed before this run, and still do not match the task: {some_of(older)}."
    if extras := [each["name"] for each in result["extra"] if each["outcome"] != "deleted"]:
        yield f"Not named in the task, and not deleted (see extra): {some_of(extras)}."
    if drifted:
        differences = [f"{name} ({', '.join(each['option'] for each in drift)})" for name, drift in drifted.items()]
        yield f"These options differ from the task, and were not changed (see drift): {some_of(differences)}."


def _existed_before(instance: Record) -> bool:
    return any(each["kind"] == "instance" and not each["created"] for each in instance["resources"])


def _is_interrupted(result: Record) -> bool:
    return all(error["code"] == Code.INTERRUPTED for error in result["errors"])


def _billed(result: Record, is_teardown: bool) -> Iterator[str]:
    resources = [
        ({**each, "instance": instance["name"]}, instance["outcome"])
        for instance in result["instances"]
        for each in instance["resources"]
    ]
    extras = {each["name"] for each in result["extra"]}
    not_deleted = [each for each in result["leftovers"] if is_teardown or each["instance"] in extras]
    yield from _listing("Not deleted, and possibly still billed (see leftovers)", not_deleted)
    if result["errors"] and not is_teardown:
        # A failed change is no reason to delete what existed before, so only new resources are named.
        older = {(each["kind"], each["id"]) for each, _outcome in resources if not each["created"]}
        new = [
            each for each in result["leftovers"] if (each["kind"], each["id"]) not in older and each not in not_deleted
        ]
        yield from _listing("Created by this run, and possibly billed", new)
    yield from _listing("Kept, and still billed (state: absent with purge_volumes: true deletes them)", result["kept"])
    listed = {each["id"] for each in result["leftovers"]}
    incomplete = (each for each, outcome in resources if outcome in ("partial", "unknown") and each["created"])
    volumes = [each for each in incomplete if each["kind"] == "volume" and each["id"] not in listed]
    yield from _listing("New data volumes, which state: absent deletes only with purge_volumes: true", volumes)


def _listing(heading: str, resources: Sequence[Record]) -> Iterator[str]:
    items = [f"{each['kind']} {each['id'] or '(id unknown)'} of {some_of([each['instance']])}" for each in resources]
    if len(items) > MAX_IDS_SHOWN:
        counts = Counter(Kind(each["kind"]) for each in resources)
        items = [f"{count} {kind.value if count == 1 else kind.plural}" for kind, count in counts.items()]
    if items:
        yield f"{heading}: {', '.join(items)}."


def _advice(result: Record) -> str:
    advice = "Run the task again to finish." if _is_interrupted(result) else "Fix the error and run the task again."
    incomplete = [instance for instance in result["instances"] if instance["outcome"] == "partial"]
    # Never suggest deleting what existed before, only because a change to it failed.
    if incomplete and all(
        each["created"] for instance in incomplete for each in _without_shared(instance["resources"])
    ):
        return f"{advice} To give up instead, delete the incomplete instances with state: absent."
    return advice
