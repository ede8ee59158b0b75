# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Decides which steps of a plan to send now, or to send again, given the writes that this run has sent."""

from __future__ import annotations

from dataclasses import dataclass

from ..model.errors import Code, ErrorDetail, InstanceError
from ..model.plan import Action, Plan, Step
from .journal import Journal, Write, WriteStatus

MAX_UNKNOWN_OUTCOMES = 4
# An accepted write has failed if it shows no effect for this long while the cloud is idle.
NO_EFFECT_SECONDS = 30


@dataclass(frozen=True)
class Decision:
    send: tuple[Step, ...] = ()
    error: InstanceError | None = None
    done: bool = False
    submitted: bool = False  # Nothing is left to send for now. Only the cloud's own work remains.


def decide(plan: Plan, journal: Journal, snapshot_at: float) -> Decision:
    if plan.error:
        return Decision(error=plan.error)
    send = []
    submitted = all(write.answered_at <= snapshot_at for write in journal)
    for step in plan.steps:
        write = journal.of(step)
        if write and (detail := _failure(step, write, journal, snapshot_at)):
            return Decision(error=InstanceError(plan.desired.name, step.stage, detail))
        if step.ready and (write is None or _may_retry(write, journal, snapshot_at)):
            send.append(step)
        if write and write.status is not WriteStatus.ACCEPTED:
            submitted = False
    done = not plan.steps and not plan.wait and journal.is_idle and journal.is_accounted_for(snapshot_at)
    return Decision(tuple(send), done=done, submitted=submitted and not send)


def failed_disruption(journal: Journal, snapshot_at: float) -> InstanceError | None:
    """A cloud can show the new image or size although its job failed. The step is then no longer in the plan."""
    for write in journal:
        step, is_refused = write.step, write.status is WriteStatus.REFUSED and not write.unknown_outcomes
        if step.action.is_disruptive and is_refused and (detail := _failure(step, write, journal, snapshot_at)):
            return InstanceError(step.desired.name, step.stage, detail)
    return None


def _failure(step: Step, write: Write, journal: Journal, snapshot_at: float) -> ErrorDetail | None:
    """Why a step that is still needed has failed for good. Only a snapshot taken after the reply can tell."""
    if snapshot_at < write.answered_at:
        return None
    if write.status is WriteStatus.REFUSED and not _may_be_stale_refusal(write):
        return write.error
    if _has_too_many_unknown_outcomes(write) and write.is_list_lag_over(snapshot_at):
        return write.error
    idle_seconds = snapshot_at - max(write.answered_at, journal.last_activity)
    if write.status is WriteStatus.ACCEPTED and write.operation is None and idle_seconds >= NO_EFFECT_SECONDS:
        if step.action is Action.DELETE:
            # A slow delete often shows no progress, so only an error on the resource proves that it failed.
            return step.target.health_error if step.target else None
        message = f"The cloud accepted the request to {write.step.label}, but the request had no effect."
        return ErrorDetail(Code.PROVIDER, message, "It may have failed in the background, or someone reversed it.")
    return None


def _may_retry(write: Write, journal: Journal, snapshot_at: float) -> bool:
    if write.status in (WriteStatus.IN_FLIGHT, WriteStatus.ACCEPTED):
        return False
    if snapshot_at < max(write.answered_at, write.not_before):
        return False
    if write.status is WriteStatus.REFUSED:
        return snapshot_at >= write.answered_at + write.list_lag
    if write.status is WriteStatus.OUTCOME_UNKNOWN and write.step.action.is_disruptive:
        # The cloud may be slow to show that it has begun, and a second request would take the instance down again.
        return not _has_too_many_unknown_outcomes(write) and write.is_list_lag_over(snapshot_at)
    return not _has_too_many_unknown_outcomes(write) and not journal.may_have_duplicate(write, snapshot_at)


def _may_be_stale_refusal(write: Write) -> bool:
    """A first refusal may only mean that our snapshot is old: another run, or our own earlier attempt, came first."""
    is_stale = write.error is not None and write.error.code in (Code.CONFLICT, Code.NOT_FOUND)
    return write.refusals == 1 and (is_stale or write.unknown_outcomes > 0)


def _has_too_many_unknown_outcomes(write: Write) -> bool:
    return write.status is WriteStatus.OUTCOME_UNKNOWN and write.unknown_outcomes >= MAX_UNKNOWN_OUTCOMES
