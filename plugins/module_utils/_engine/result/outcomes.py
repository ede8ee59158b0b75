# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The one word that says what happened to a name."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum

from ..apply.instance_run import InstanceRun
from ..model.errors import Stage
from ..model.observed import Kind, Status
from ..model.plan import TURN, Action, Plan, RollTask, Step
from .changes import is_left_pending


class Outcome(str, Enum):
    CREATED = "created"
    UPDATED = "updated"
    REPLACED = "replaced"
    DELETED = "deleted"
    UNCHANGED = "unchanged"
    PENDING = "pending"
    PARTIAL = "partial"
    FAILED = "failed"
    ROLLED_BACK = "rolled_back"
    SKIPPED = "skipped"
    UNKNOWN = "unknown"


SUCCESSES = frozenset({Outcome.CREATED, Outcome.UPDATED, Outcome.REPLACED, Outcome.DELETED, Outcome.UNCHANGED})


def applied_outcome(run: InstanceRun, steps: Sequence[Step]) -> Outcome:
    if run.observed is None:
        return Outcome.SKIPPED
    has_rollback = any(write.step.stage is Stage.ROLLBACK for write in run.journal)
    if run.pending and not has_rollback:
        return Outcome.PENDING
    if run.succeeded and not has_rollback:
        return _success(run, steps) if run.journal.changed else Outcome.UNCHANGED
    if not run.journal.is_accounted_for(run.observed.at) or (run.aborted and _may_still_change(run)):
        return Outcome.UNKNOWN
    has_only_queued = all(write.step.roll_task is RollTask.QUEUE for write in run.journal)
    if (run.skipped and not has_rollback) or (has_only_queued and run.aborted and run.is_in_roll):
        return Outcome.SKIPPED
    if not run.journal and (run.aborted or not run.errors):
        return skipped_outcome(run)
    if _something_exists(run):
        return Outcome.PARTIAL
    return Outcome.ROLLED_BACK if run.rolled_back and has_rollback else Outcome.FAILED


def planned_outcome(run: InstanceRun, plan: Plan, steps: Sequence[Step]) -> Outcome:
    if run.skipped:
        return Outcome.SKIPPED
    if plan.error:
        return Outcome.PARTIAL if _something_exists(run) else Outcome.FAILED
    if is_left_pending(run, plan):
        return Outcome.PENDING
    return _success(run, steps) if plan.steps else Outcome.UNCHANGED


def skipped_outcome(run: InstanceRun) -> Outcome:
    """For a name that got no write, because the task was refused or stopped."""
    plan = run.plan
    if plan is None or (plan.error and plan.error.stage is Stage.PREFLIGHT):
        return Outcome.SKIPPED
    if not (plan.error or plan.steps or plan.wait):
        return Outcome.UNCHANGED
    lacks_parts = any(step.action in (Action.CREATE, Action.ATTACH) for step in plan.steps)
    is_incomplete = plan.error or plan.wait not in (None, TURN) or lacks_parts
    return (
        Outcome.PARTIAL if is_incomplete and not run.desired.is_absent and _something_exists(run) else Outcome.SKIPPED
    )


def _success(run: InstanceRun, steps: Sequence[Step]) -> Outcome:
    if run.desired.is_absent:
        return Outcome.DELETED
    if any(step.does(Action.CREATE, Kind.INSTANCE) for step in steps):
        return Outcome.CREATED
    return Outcome.REPLACED if any(step.action is Action.REPLACE for step in steps) else Outcome.UPDATED


def _may_still_change(run: InstanceRun) -> bool:
    """Whether the cloud may have worked on our writes after the last snapshot."""
    if not run.journal.changed or run.observed is None:
        return False
    is_building = any(each.status is Status.BUILDING for each in run.observed.instances)
    return bool(run.journal.possibly_deleted) or is_building or not run.journal.is_idle


def _something_exists(run: InstanceRun) -> bool:
    """A volume kept from an earlier instance does not count. Nor does another deployment's instance of this name."""
    request, desired = run.request, run.desired
    if run.observed is None:
        return False
    if any(each.mark is None or request.owns(each) for each in run.observed.instances):
        return True
    owned = [each for each in run.observed.attachments if request.owns_for(desired, each)]
    deletes_kept = desired.is_absent and (request.purge_volumes or request.undo is not None)
    return any(deletes_kept or request.created(each) or not desired.keeps(each) for each in owned)
