# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The one word for what became of a name."""

from __future__ import annotations

from enum import Enum

from ..apply.instance_run import InstanceRun
from ..model.desired import Goal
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


def actual_outcome(instance_run: InstanceRun) -> Outcome:
    observed = instance_run.observed
    if observed is None:
        return Outcome.SKIPPED
    undone = any(write.step.stage is Stage.ROLLBACK for write in instance_run.journal)
    if instance_run.pending and not undone:
        return Outcome.PENDING
    if instance_run.reached and not undone:
        return _success(instance_run)
    if not instance_run.journal.is_accounted_for(observed.at) or (
        instance_run.cut_short and _is_under_way(instance_run)
    ):
        return Outcome.UNKNOWN
    if not instance_run.journal and not (instance_run.errors and not instance_run.cut_short):
        return untouched_outcome(instance_run)
    if _something_exists(instance_run):
        return Outcome.PARTIAL
    return Outcome.ROLLED_BACK if instance_run.rolled_back and undone else Outcome.FAILED


def untouched_outcome(instance_run: InstanceRun) -> Outcome:
    """For a name to which nothing was sent, because the task was refused or stopped."""
    plan = instance_run.plan
    if plan is None or (plan.error and plan.error.stage is Stage.PREFLIGHT):
        return Outcome.SKIPPED
    if not (plan.error or plan.steps or plan.wait):
        return Outcome.UNCHANGED
    half_made = plan.error or plan.wait or any(step.action in (Action.CREATE, Action.ATTACH) for step in plan.steps)
    launching = instance_run.request.state is not Goal.ABSENT
    return Outcome.PARTIAL if launching and half_made and _something_exists(instance_run) else Outcome.SKIPPED


def predicted_outcome(instance_run: InstanceRun, plan: Plan) -> Outcome:
    """As if every write succeeds."""
    if plan.error:
        return Outcome.PARTIAL if _something_exists(instance_run) else Outcome.FAILED
    slow = plan.wait or any(step.action in _SLOW for step in plan.steps)
    if slow and not instance_run.request.wait:
        return Outcome.PENDING
    if not plan.steps:
        return Outcome.UNCHANGED
    if instance_run.request.state is Goal.ABSENT:
        return Outcome.DELETED
    return Outcome.CREATED if plan.needs(Action.CREATE, Kind.INSTANCE) else Outcome.UPDATED


_SLOW = (Action.CREATE, Action.DELETE)


def _success(instance_run: InstanceRun) -> Outcome:
    if not instance_run.journal.changed:
        return Outcome.UNCHANGED
    if instance_run.request.state is Goal.ABSENT:
        return Outcome.DELETED
    instance = instance_run.plan.instance if instance_run.plan else None
    return Outcome.CREATED if instance and instance_run.request.made(instance) else Outcome.UPDATED


def _is_under_way(instance_run: InstanceRun) -> bool:
    """Whether the last look may have been overtaken by the cloud's work on our writes."""
    if not instance_run.journal.changed or instance_run.observed is None:
        return False
    building = any(each.status is Status.BUILDING for each in instance_run.observed.instances)
    return bool(instance_run.journal.perhaps_deleted) or building or not instance_run.journal.is_idle


def _something_exists(instance_run: InstanceRun) -> bool:
    """A volume that was kept from an earlier life of the name, or someone else's namesake, does not count."""
    if instance_run.observed is None:
        return False
    request = instance_run.request
    if any(each.mark is None or request.owns(each) for each in instance_run.observed.instances):
        return True
    owned = [each for each in instance_run.observed.attachments if request.owns_for(instance_run.desired, each)]
    doomed = request.state is Goal.ABSENT and (request.purge_volumes or request.undo is not None)
    return any(doomed or instance_run.request.made(each) or not instance_run.desired.keeps(each) for each in owned)
