# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The engine's own reasons to refuse a whole task before its first write. `Session.check` adds the cloud's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..model.errors import Code, ErrorDetail, InstanceError, Stage, invalid_option
from ..model.observed import ObservedState
from ..model.plan import Plan
from ..model.request import OnDrift, Request
from .ownership import check_unique


def check_undo_location(request: Request, default_location: str) -> list[InstanceError]:
    """In another zone or region, everything that the earlier run created would look deleted."""
    errors = []
    for desired in request.instances:
        record, here = request.undo_record(desired), desired.location or default_location
        if record.created and record.location and here and record.location != here:
            detail = invalid_option(f"The result in undo is from {record.location}, but this task works in {here}.")
            errors.append(InstanceError(desired.name, Stage.PREFLIGHT, detail))
    return errors


def check_failed_lookups(request: Request, causes: Sequence[ErrorDetail]) -> list[InstanceError]:
    """A task that acts on drift must not take an instance for unchanged only because the cloud had an outage."""
    if not causes or (request.on_drift is OnDrift.WARN and not request.prunes):
        return []
    message = f"The instances could not be compared with the task, because a read failed: {causes[0].message}"
    return [InstanceError(None, Stage.PREFLIGHT, replace(causes[0], message=message, hint="Try again later."))]


def check_first_plan(request: Request, plan: Plan, observed: ObservedState) -> Plan:
    """Gives the plan an error at the preflight stage if the name is not ours to change, as the task is then mistaken.

    An instance that is merely broken keeps its own error, and does not stop the others.
    """
    if not plan.desired.is_absent and (reason := check_unique(observed.instances)):
        return Plan(plan.desired, error=InstanceError(plan.desired.name, Stage.PREFLIGHT, reason))
    # One protected instance must not keep a scheduled task from deleting all the others that have expired.
    is_sweep = request.selection is not None and request.selection.expired_at is not None
    if plan.error and plan.error.detail.code in (Code.CONFLICT, Code.AMBIGUOUS) and not is_sweep:
        return replace(plan, error=replace(plan.error, stage=Stage.PREFLIGHT))
    if plan.drift and request.on_drift is OnDrift.FAIL:
        options = ", ".join(dict.fromkeys(each.option for each in plan.drift))
        message = f"The instance differs from the task in {options}, and on_drift is fail."
        detail = ErrorDetail(Code.CONFLICT, message, "Correct the task, or set on_drift to update or replace.")
        return replace(plan, error=InstanceError(plan.desired.name, Stage.PREFLIGHT, detail))
    return plan
