# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A roll calls the module and the wait once for each batch. This file merges their results into one of each."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ...module_utils._engine.model.errors import Record
from .hosts import error

# If two calls both succeed for a name, the outcome that comes later in this list describes both.
SUCCESSES = ("unchanged", "updated", "replaced", "created")


def errors_of(task: Record, step: str) -> list[Record]:
    """A module returns no `errors` if it crashed, or if Ansible rejected its options."""
    if has_crashed(task):
        return [error(f"The module crashed: {task.get('msg')}", "Run with -vvv to see why.", None, step, "interrupted")]
    return [] if task.get("skipped") else task.get("errors", [error(str(task.get("msg")))])


def has_crashed(task: Record) -> bool:
    return "errors" not in task and any(key in task for key in ("rc", "module_stderr", "unreachable"))


def summary_of(result: Record) -> Record:
    listed = [*result["instances"], *(each for each in result["extra"] if each["outcome"] == "deleted")]
    return {key: [each["name"] for each in listed if each["outcome"] == key] for key in result["summary"]}


def merge_waits(waits: Iterable[Record]) -> Record:
    is_ready: dict[str, bool] = {}
    errors = []
    for wait in waits:
        is_ready.update(dict.fromkeys(wait.get("reachable", ()), True))
        is_ready.update(dict.fromkeys(wait.get("not_reachable", ()), False))
        errors += [each for each in errors_of(wait, "login") if each not in errors]
    return {
        "reachable": [name for name in is_ready if is_ready[name]],
        "not_reachable": [name for name in is_ready if not is_ready[name]],
        "errors": errors,
    }


def merge_calls(earlier: Record, later: Record) -> Record:
    if has_crashed(later):  # It may have taken down any name that was waiting, or deleted any extra.
        lost = {"outcome": "unknown", "status": "unknown"}
        instances = [{**each, **lost} for each in earlier["instances"] if each["outcome"] == "pending"]
        extras = [{**each, **lost} for each in earlier["extra"] if not instances]
        later = {**later, "changed": True, "instances": instances, "extra": extras}
    result = {
        **earlier,
        "calls": earlier.get("calls", 1) + 1,
        "changed": earlier["changed"] or later.get("changed", False),
        "unconfirmed": later.get("unconfirmed", []),
        "errors": errors_of(later, "update"),
        "shortfall": later.get("shortfall", earlier["shortfall"]),
    }
    for key in ("instances", "extra"):
        result[key] = _merge_records(earlier[key], later.get(key, ()))
    for key in ("leftovers", "kept"):
        result[key] = [*earlier[key], *(each for each in later.get(key, ()) if each not in earlier[key])]
    return {**result, "names": [each["name"] for each in result["instances"]], "summary": summary_of(result)}


def end_roll(result: Record) -> Record:
    """No call's message describes the whole roll, so the role writes its own."""
    instances = [
        {**each, "outcome": "skipped"} if each["outcome"] == "pending" else each for each in result["instances"]
    ]
    return {**result, "calls": result.get("calls", 1), "instances": instances, "msg": ""}


def with_consoles(wait: Record, task: Record) -> Record:
    consoles = task.get("consoles", {})
    return {**wait, "errors": [{**each, "console": consoles.get(each["name"])} for each in wait["errors"]]}


def _merge_records(earlier: Sequence[Record], later: Sequence[Record]) -> list[Record]:
    # With `all`, two can share a name. Otherwise a name's location may change until its instance exists.
    are_unique = all(len({each["name"] for each in call}) == len(call) for call in (earlier, later))

    def key_of(record: Record) -> tuple[str, str | None]:
        return record["name"], None if are_unique else record["location"]

    records = {key_of(each): each for each in earlier}
    for each in later:
        key = key_of(each)
        if (each["outcome"], each["status"]) != ("skipped", "unknown"):  # Otherwise the call could read nothing.
            records[key] = _merge_record(records[key], each) if key in records else each
    return list(records.values())


def _merge_record(earlier: Record, later: Record) -> Record:
    created = {(each["kind"], each["id"]) for each in earlier["resources"] if each["created"]}
    resources = [
        {**each, "created": each["created"] or (each["kind"], each["id"]) in created} for each in later["resources"]
    ]
    # The module reports the confirmation of an instance as an update, but it is only the end of what came before.
    was_done = earlier["outcome"] in SUCCESSES and earlier["actions"]
    added = [action for action in later["actions"] if not (was_done and action == "update")]
    actions = [*earlier["actions"], *(action for action in added if action not in earlier["actions"])]
    outcome = later["outcome"]
    if earlier["outcome"] in SUCCESSES and outcome in (*SUCCESSES, "skipped"):
        outcome = max({earlier["outcome"], outcome} - {"skipped"}, key=SUCCESSES.index)
    elif outcome == "unchanged" and actions:
        outcome = "updated"
    return {**later, "outcome": outcome, "actions": actions, "resources": resources}
