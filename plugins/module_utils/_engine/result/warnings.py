# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The warnings that follow from a task's result."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..model.errors import Record
from ..model.formatting import shorten, some_of
from ..model.marks import RollStage
from ..model.observed import Kind, ObservedState
from ..model.plan import Action, Strategy
from ..model.request import OnExtra, Request
from ..plan.roll import REASONS, allows_roll
from .instances import InstanceResult
from .outcomes import SUCCESSES, Outcome

_HOW_TO_APPLY = {
    Strategy.NEEDS_STOP: " To change it, set on_drift: update, which restarts the instance.",
    Strategy.REPLACE: " To change it, set on_drift: replace, which wipes the boot disk.",
}


def warnings_of(request: Request, result: Record, results: Sequence[InstanceResult]) -> Iterator[str]:
    yield from _drift_warnings(result["instances"], results)
    yield from _resource_warnings(results)
    if missing := [each["name"] for each in result["shortfall"]]:
        yield (
            f"The cloud has room for only {len(result['names']) - len(missing)} of {len(result['names'])} instances, "
            f"which min_count allows. Run the task again later to add the others: {some_of(missing)}"
        )
    for text, names in (*_roll_warnings(request, results), *_extra_warnings(request, result)):
        if names:
            yield f"{text}: {some_of(names)}"


def _roll_warnings(request: Request, results: Sequence[InstanceResult]) -> Iterator[tuple[str, list[str]]]:
    yield (
        "The task has no user_data, so these replaced instances may lose the user data that they were created with",
        [each.name for each in results if Action.REPLACE in each.disruptions and not each.desired.has_user_data],
    )
    yield (
        "These instances have no static address, so their public address may change when they restart",
        [each.name for each in results if each.disruptions and _has_ephemeral_address(each)],
    )
    unfinished, skipped = [], []
    for each in results:
        roll = each.instance.roll if each.instance else None
        if roll is None or each.desired.is_absent or each.outcome not in SUCCESSES:
            continue
        if roll.stage is RollStage.BEGUN and not allows_roll(request, each.desired):
            unfinished.append(each.name)
        if roll.stage is RollStage.DONE and each.outcome is Outcome.UNCHANGED and each.desired.goal in REASONS:
            skipped.append(each.name)
    yield (
        "An earlier task did not finish restarting, resizing or replacing these instances. Run that task again",
        unfinished,
    )
    yield (
        "An unfinished earlier task has already restarted or replaced these instances, so this task skips them",
        [] if request.confirmed_ready else skipped,
    )


def _has_ephemeral_address(result: InstanceResult) -> bool:
    is_static = any(each.kind is Kind.ADDRESS and each.attached_to for each in result.observed.attachments)
    return result.instance is not None and result.instance.may_lose_address and not is_static


def _extra_warnings(request: Request, result: Record) -> Iterator[tuple[str, list[str]]]:
    action = request.extras.action if request.extras else OnExtra.IGNORE
    if action is OnExtra.WARN:
        yield "The deployment has instances that the task does not name", [each["name"] for each in result["extra"]]
    if action is OnExtra.DELETE and not result["errors"] and not result["unconfirmed"]:
        yield (
            "These extra instances are kept, because a named instance is missing or still differs from the task",
            [each["name"] for each in result["extra"] if each["outcome"] == "skipped"],
        )


def _drift_warnings(instances: Sequence[Record], results: Sequence[InstanceResult]) -> Iterator[str]:
    hints = {drift.option: _HOW_TO_APPLY.get(drift.strategy, "") for each in results for drift in each.drift}
    by_option: dict[str, dict[str, Record]] = defaultdict(dict)
    for instance in instances:
        for drift in instance["drift"]:
            by_option[drift["option"]][instance["name"]] = drift
    for option, by_name in by_option.items():
        (name, drift), *_others = by_name.items()
        actual, wanted = (shorten(repr(drift[key]), 100) for key in ("actual", "wanted"))
        yield (
            f"{option} differs from the task on {some_of(list(by_name))}, and was not changed. "
            f"{some_of([name])} has {actual}, but the task asks for {wanted}.{hints[option]}"
        )


def _resource_warnings(results: Sequence[InstanceResult]) -> Iterator[str]:
    resources = {
        "These resources belong to the named instances, but are now attached elsewhere, so they were left alone": (
            resource for each in results for resource in each.observed.attached_elsewhere
        ),
        "These volumes carry the mark of an instance, but they are copies or were renamed, so they are never deleted": (
            resource for each in results for resource in each.copies()
        ),
        "These resources belong to the named instances and are still billed, but they are attached to nothing": (
            resource for each in results for resource in each.unused()
        ),
        "These resources were created for another name, so they were not deleted. "
        "To delete them, run state: absent for the name that leftovers or kept gives": (
            resource for each in results for resource in each.of_other_names()
        ),
    }
    for text, found in resources.items():
        if labels := [f"{each.kind.value} {each.id}" for each in found]:
            yield f"{text}: {some_of(labels)}"
    succeeded = (each for each in results if each.outcome in SUCCESSES)
    if names := [each.name for each in succeeded if _count(each.observed) > 1]:
        yield (
            "Another run created a duplicate of these instances, and deletes it before it ends. "
            f"If that run was killed, delete the duplicate by hand: {some_of(names)}"
        )


def _count(observed: ObservedState) -> int:
    return sum(not each.deleting for each in (*observed.instances, *observed.in_other_locations))
