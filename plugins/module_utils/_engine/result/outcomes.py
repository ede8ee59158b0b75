# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The one word for what became of a name."""

from __future__ import annotations

from enum import Enum

from ..apply.instance_run import Lane
from ..model.desired import State
from ..model.errors import Stage
from ..model.observed import Kind, Status
from ..model.plan import Action, Plan


class Outcome(str, Enum):
    CREATED = "created"
    UPDATED = "updated"
    DELETED = "deleted"
    UNCHANGED = "unchanged"
    PENDING = "pending"
    PARTIAL = "partial"
    FAILED = "failed"
    ROLLED_BACK = "rolled_back"
    SKIPPED = "skipped"
    UNKNOWN = "unknown"


AS_ASKED = frozenset({Outcome.CREATED, Outcome.UPDATED, Outcome.DELETED, Outcome.UNCHANGED})


def actual_outcome(lane: Lane) -> Outcome:
    view = lane.view
    if view is None:
        return Outcome.SKIPPED
    undone = any(write.step.stage is Stage.ROLLBACK for write in lane.journal)
    if lane.pending and not undone:
        return Outcome.PENDING
    if lane.reached and not undone:
        return _success(lane)
    if not lane.journal.is_accounted_for(view.at) or (lane.cut_short and _is_under_way(lane)):
        return Outcome.UNKNOWN
    if not lane.journal and not (lane.problems and not lane.cut_short):
        return untouched_outcome(lane)
    if _something_exists(lane):
        return Outcome.PARTIAL
    return Outcome.ROLLED_BACK if lane.rolled_back and undone else Outcome.FAILED


def untouched_outcome(lane: Lane) -> Outcome:
    """For a name to which nothing was sent, because the task was refused or stopped."""
    plan = lane.plan
    if plan is None or (plan.problem and plan.problem.stage is Stage.PREFLIGHT):
        return Outcome.SKIPPED
    if not (plan.problem or plan.steps or plan.wait):
        return Outcome.UNCHANGED
    half_made = plan.problem or plan.wait or any(step.action in (Action.CREATE, Action.ATTACH) for step in plan.steps)
    launching = lane.task.state is not State.ABSENT
    return Outcome.PARTIAL if launching and half_made and _something_exists(lane) else Outcome.SKIPPED


def predicted_outcome(lane: Lane, plan: Plan) -> Outcome:
    """As if every write succeeds."""
    if plan.problem:
        return Outcome.PARTIAL if _something_exists(lane) else Outcome.FAILED
    slow = plan.wait or any(step.action in _SLOW for step in plan.steps)
    if slow and not lane.task.wait:
        return Outcome.PENDING
    if not plan.steps:
        return Outcome.UNCHANGED
    if lane.task.state is State.ABSENT:
        return Outcome.DELETED
    return Outcome.CREATED if plan.needs(Action.CREATE, Kind.INSTANCE) else Outcome.UPDATED


_SLOW = (Action.CREATE, Action.DELETE)


def _success(lane: Lane) -> Outcome:
    if not lane.journal.changed:
        return Outcome.UNCHANGED
    if lane.task.state is State.ABSENT:
        return Outcome.DELETED
    instance = lane.plan.instance if lane.plan else None
    return Outcome.CREATED if instance and lane.task.made(instance) else Outcome.UPDATED


def _is_under_way(lane: Lane) -> bool:
    """Whether the last look may have been overtaken by the cloud's work on our writes."""
    if not lane.journal.changed or lane.view is None:
        return False
    building = any(each.status is Status.BUILDING for each in lane.view.instances)
    return bool(lane.journal.perhaps_deleted) or building or not lane.journal.is_idle


def _something_exists(lane: Lane) -> bool:
    """A volume that was kept from an earlier life of the name, or someone else's namesake, does not count."""
    if lane.view is None:
        return False
    task = lane.task
    if any(each.mark is None or task.owns(each) for each in lane.view.instances):
        return True
    owned = [each for each in lane.view.attachments if task.owns_for(lane.spec, each)]
    doomed = task.state is State.ABSENT and (task.purge_volumes or task.undo is not None)
    return any(doomed or lane.task.made(each) or not lane.spec.keeps(each) for each in owned)
