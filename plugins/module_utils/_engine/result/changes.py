# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The steps that a result shows for one name, and their two renderings: `actions` and the diff.

Check mode takes the steps from the plan, and a real run takes them from the journal. All that follows is shared.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from ..apply.instance_run import InstanceRun
from ..apply.journal import Write, WriteStatus
from ..model.errors import Record, Stage
from ..model.observed import Kind
from ..model.plan import SHARED, Action, Plan, RollTask, Step
from .records import displayed_values

TRANSITIONS = {
    Action.CREATE: ("absent", "present"),
    Action.ATTACH: ("detached", "present"),
    Action.DETACH: ("present", "detached"),
    Action.DELETE: ("present", "absent"),
    Action.START: ("stopped", "running"),
    Action.STOP: ("running", "stopped"),
    Action.RESTART: ("running", "restarted"),
    Action.REPLACE: ("present", "replaced"),
}


def is_left_pending(run: InstanceRun, plan: Plan) -> bool:
    """Whether a real run of the plan would return before the cloud is done."""
    is_slow = plan.wait is not None or any(step.action in (Action.CREATE, Action.DELETE) for step in plan.steps)
    return is_slow and not run.request.wait


def planned_steps(run: InstanceRun, plan: Plan) -> list[Step]:
    if run.skipped:
        return list(takewhile(lambda step: not step.is_part_of_roll, plan.steps))
    if not is_left_pending(run, plan):
        return list(plan.steps)
    for position, step in enumerate(plan.steps):
        if step.does(Action.CREATE, Kind.INSTANCE):
            return list(plan.steps[: position + 1])
    # Even a task that does not wait finishes its keys and firewalls.
    return [step for step in plan.steps if all(each is SHARED for each in step.after)]


def applied_steps(run: InstanceRun) -> list[Step]:
    """In the order of the plan, because writes that are sent together have no order. Duplicates are left out."""
    still_needed = {step.key for step in run.plan.steps} if run.plan else set()
    instance = run.plan.instance if run.plan else None
    known = [*(run.observed.resources if run.observed else ()), *filter(None, (w.step.target for w in run.journal))]

    def was_applied(write: Write) -> bool:
        if write.status is WriteStatus.ACCEPTED:
            return True
        if not write.is_create:
            return write.took_effect and write.step.key not in still_needed
        # A create that fails can show in a list for a moment, and then leave nothing.
        is_still_known = any(write.has_created(each, run.request.run) for each in known)
        return write.observed and (write.status is not WriteStatus.REFUSED or is_still_known)

    def concerns_duplicate(step: Step) -> bool:
        if step.does(Action.CREATE, Kind.INSTANCE):
            return run.succeeded and instance is not None and not run.request.created(instance)
        is_removal = step.action in (Action.DETACH, Action.DELETE) and step.stage is not Stage.ROLLBACK
        return is_removal and step.target is not None and run.request.created(step.target)

    steps = [write.step for write in run.journal if was_applied(write) and not concerns_duplicate(write.step)]
    positions = {key: position for position, key in enumerate(run.planned)}
    steps.sort(key=lambda step: positions.get(step.key, len(positions)))
    # A change that takes several writes is shown as it was first planned, before the instance was half changed.
    return [run.planned[step.key] if step.action.is_disruptive else step for step in steps]


def shown_steps(steps: Sequence[Step]) -> list[Step]:
    """Hides the steps that a roll sends for itself, unless they are all that an interrupted roll had left to do."""
    shown = [step for step in steps if step.roll_task is None]
    tasks = {step.roll_task: step for step in steps}
    if any(step.action.is_disruptive for step in shown):
        return shown
    if ending := tasks.get(RollTask.END_REPLACEMENT):
        return [*shown, replace(ending, action=Action.REPLACE)]
    return [*shown, *filter(None, [tasks.get(RollTask.RESTORE_POWER) or tasks.get(RollTask.END)])]


def actions_of(steps: Sequence[Step], instance_exists: bool) -> list[str]:
    """A step on an address, a volume or an option is an update, unless it is part of a create or a delete."""
    own = [step.action for step in steps if _has_own_word(step)]
    if Action.CREATE in own or Action.DELETE in own:
        actions = own
    elif instance_exists:
        actions = [step.action if _has_own_word(step) else Action.UPDATE for step in steps]
    else:
        actions = [step.action for step in steps if step.action in (Action.CREATE, Action.DELETE)]
    if Action.CREATE in own:  # An instance can be deleted both before its create and after it, in a rollback.
        return [action.value for action in actions]
    return [action.value for action in dict.fromkeys(actions)]


def _has_own_word(step: Step) -> bool:
    return step.action in (Action.GROW, Action.RESIZE) or (step.kind is Kind.INSTANCE and step.action in TRANSITIONS)


def diff_of(steps_by_name: Mapping[str, Sequence[Step]]) -> Record:
    before: dict[str, Record] = {}
    after: dict[str, Record] = {}
    for name, steps in steps_by_name.items():
        # Some options of a new instance take a write of their own, but the user sees only the new instance.
        is_new = any(step.does(Action.CREATE, Kind.INSTANCE) for step in steps)
        for step in steps:
            for subject, old, new in () if is_new and step.action is Action.UPDATE else _changes(step):
                before.setdefault(name, {}).setdefault(subject, old)
                after.setdefault(name, {})[subject] = new
        if is_new and before[name]["instance"] == "present" == after[name]["instance"]:
            after[name]["instance"] = "replaced"
    return {"before": before, "after": after}


def _changes(step: Step) -> Iterator[tuple[str, Any, Any]]:
    if step.difference:
        yield step.subject, *displayed_values(step.difference)
    elif step.action is Action.MARK:
        old, new = (mark.fields() if mark else {} for mark in (step.target and step.target.mark, step.mark))
        for key in ("deployment", "group", "keep", "expires"):
            if old.get(key) != new.get(key):
                yield f"{step.subject} {key}", old.get(key), new.get(key)
    else:
        yield step.subject, *TRANSITIONS[step.action]
        if step.does(Action.CREATE, Kind.INSTANCE) and step.desired.may_find_no_room and step.desired.place:
            yield "place", None, step.desired.place
        for difference in step.cures:
            yield difference.option, *displayed_values(difference)
        for each in step.included:
            yield each.desired_attachment.label, "detached" if each.existing else "absent", "present"
