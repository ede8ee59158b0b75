# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which of a plan's steps to send now, given what this run has sent already. Pure."""

from __future__ import annotations

from dataclasses import dataclass

from ..model.errors import Code, ErrorDetail, InstanceError
from ..model.observed import Kind
from ..model.plan import Action, Plan, Step
from .journal import LIST_LAG, Journal, Write, WriteStatus

MOST_DOUBTS = 4
# A write that was accepted, yet shows no effect for this long while the cloud does nothing, has failed in silence.
QUIET_SECONDS = 30


@dataclass(frozen=True)
class Decision:
    send: tuple[Step, ...] = ()
    error: InstanceError | None = None
    done: bool = False
    handed_over: bool = False  # Nothing to send or to send again: what is left is waiting for the cloud.


def decide(plan: Plan, journal: Journal, duplicable: frozenset[Kind], looked_at: float) -> Decision:
    if plan.error:
        return Decision(error=plan.error)
    send = []
    handed_over = all(write.answered_at <= looked_at for write in journal)
    for step in plan.steps:
        write = journal.of(step)
        if write and (detail := _failure(step, write, journal, looked_at)):
            return Decision(error=InstanceError(plan.desired.name, step.stage, detail))
        if step.ready and (write is None or _may_resend(write, duplicable, looked_at)):
            send.append(step)
        if write and write.answer is not WriteStatus.ACCEPTED:
            handed_over = False
    done = not plan.steps and not plan.wait and journal.is_idle and journal.is_accounted_for(looked_at)
    return Decision(tuple(send), done=done, handed_over=handed_over and not send)


def _failure(step: Step, write: Write, journal: Journal, looked_at: float) -> ErrorDetail | None:
    """Why a step that is still needed will not come about. Only a look taken after the answer can tell."""
    if looked_at < write.answered_at:
        return None
    if write.answer is WriteStatus.REFUSED and not _deserves_second_try(write):
        return write.detail
    if (
        write.answer is WriteStatus.OUTCOME_UNKNOWN
        and write.doubts >= MOST_DOUBTS
        and looked_at >= write.answered_at + LIST_LAG
    ):
        return write.detail
    quiet_for = looked_at - max(write.answered_at, journal.last_activity)
    if write.answer is WriteStatus.ACCEPTED and write.operation is None and quiet_for >= QUIET_SECONDS:
        if step.action is Action.DELETE:
            # Clouds delete at their leisure, often with nothing to show for it: only a fault proves a failure.
            return step.target.health_error if step.target else None
        message = f"The cloud accepted the request to {write.step.label}, but the result is not there."
        return ErrorDetail(Code.PROVIDER, message, "The cloud may have failed in the background, or someone undid it.")
    return None


def _deserves_second_try(write: Write) -> bool:
    """The refusal may only mean that our view is behind: a rival, or our own earlier try, got there first."""
    stale = write.detail is not None and write.detail.code in (Code.CONFLICT, Code.NOT_FOUND)
    return write.refusals == 1 and (stale or write.doubts > 0)


def _may_resend(write: Write, duplicable: frozenset[Kind], looked_at: float) -> bool:
    if write.answer in (WriteStatus.AWAITED, WriteStatus.ACCEPTED) or looked_at < max(
        write.answered_at, write.not_before
    ):
        return False
    if write.answer is WriteStatus.REFUSED:
        return looked_at >= write.answered_at + LIST_LAG
    if write.answer is WriteStatus.OUTCOME_UNKNOWN and write.doubts >= MOST_DOUBTS:
        return False
    if write.is_create and write.step.kind in duplicable and write.unsure_since is not None:
        return looked_at >= write.unsure_since + LIST_LAG
    return True
