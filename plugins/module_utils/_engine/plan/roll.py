# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The steps that restart, resize or replace one instance. The scheduler decides when it is the instance's turn.

The instance's mark records the roll before the first such step, and the last step records its end. A later run
therefore knows which instances are done, which may be down, and whether each of them was running.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ..model.desired import DesiredInstance, Goal
from ..model.errors import Code, ErrorDetail, Stage
from ..model.marks import Mark, Roll, RollReason, RollStage
from ..model.observed import Instance, Status
from ..model.plan import TURN, Action, Difference, Plan, RollTask, Step, Strategy, Wait
from ..model.request import OnDrift, Request

REASONS = {Goal.RESTARTED: RollReason.RESTARTED, Goal.REPLACED: RollReason.REPLACED}
BOOTING_ACTIONS = {Action.START, Action.RESIZE, Action.REPLACE}  # Each makes a restart needless.


@dataclass(frozen=True)
class RollProgress:
    """What this run knows about one instance's roll, and the cloud does not show."""

    ids: tuple[str, ...]  # The unfinished rolls that this task continues, or else this run. New marks get the first.
    has_turn: bool = False
    is_settled: bool = True  # The snapshot was taken after the cloud had finished all our writes.
    may_hide_work: bool = False  # An earlier run's last write may be too recent for the cloud to show.
    was_unmarked: bool = False  # The instance had no mark when this run began.
    sent: frozenset[Action] = frozenset()  # This run's writes to the instance.
    finished: frozenset[Action] = frozenset()  # Those that the cloud has carried out.


def unfinished_rolls(instances: Iterable[tuple[DesiredInstance, Instance]]) -> tuple[str, ...]:
    """The ids of the rolls that an earlier task with the same `state` began and did not finish."""
    rolls = (each.roll for desired, each in instances if each.roll and each.roll.reason is REASONS.get(desired.goal))
    return tuple(sorted({roll.id for roll in rolls if roll.stage is not RollStage.DONE}))


def allows_roll(request: Request, desired: DesiredInstance) -> bool:
    return request.applies_drift or desired.goal in REASONS


def active_roll(instance: Instance | None) -> Roll | None:
    """The instance's roll, if the instance counts as down."""
    roll = instance.roll if instance else None
    return roll if roll and roll.is_active else None


def with_asked_power(request: Request, desired: DesiredInstance, mark: Mark) -> Mark:
    """The task that later finishes a roll must not reverse this task's start or stop."""
    roll = mark.roll
    if not (roll and roll.is_active and desired.goal in (Goal.STARTED, Goal.STOPPED)) or allows_roll(request, desired):
        return mark
    return replace(mark, roll=replace(roll, was_running=desired.goal is Goal.STARTED))


@dataclass(frozen=True)
class RollPlanner:
    request: Request
    desired: DesiredInstance
    instance: Instance
    differences: Sequence[Difference]
    progress: RollProgress

    @property
    def applied(self) -> list[Difference]:
        """The differences that the roll cures."""
        return [*self._resizes, *(self._cured_by_replacement if self.replaces else ())]

    @cached_property
    def replaces(self) -> bool:
        may_replace = self.desired.goal is Goal.REPLACED or self.request.on_drift is OnDrift.REPLACE
        if not (may_replace and self._may_roll and self.desired.template):
            return False
        if self._is_being_adopted and self.desired.goal is not Goal.REPLACED:
            return False
        is_broken = self.instance.status is Status.ERROR and Action.REPLACE not in self.progress.finished
        is_half_done = bool(self._active and self._active.boot_disk) and (is_broken or self.instance.boot_disk == "")
        is_due = self._is_due(RollReason.REPLACED) and not self._is_past_replacement
        return bool(self._cured_by_replacement) or is_half_done or is_due

    @property
    def repairs(self) -> bool:
        """Whether an error on the instance is no reason to stop, because a replacement may still cure it."""
        is_under_way = self._active is not None and (self.instance.busy or not self.progress.is_settled)
        return is_under_way or (self.replaces and Action.REPLACE not in self.progress.finished)

    def error(self) -> ErrorDetail | None:
        if self.replaces and self.progress.was_unmarked:
            message = f"The instance (id {self.instance.id}) was not created by hardened.cloud, so it is not replaced."
            return ErrorDetail(Code.CONFLICT, message, "Adopt the instance in a task of its own first.")
        is_due_next = self.request.on_drift is OnDrift.REPLACE and self._cured_by_replacement
        if self._is_being_adopted and self.request.in_batches and self._disruptions and is_due_next:
            # The task for the next batch could not tell that this roll has adopted the instance.
            message = "A later batch of this roll would replace the instance that the task adopts."
            return ErrorDetail(Code.CONFLICT, message, "Adopt the instance in a task of its own first.")
        if self.replaces and self.instance.protected:
            message = "The instance is protected against deletion, so it is not replaced."
            return ErrorDetail(Code.CONFLICT, message, "Turn the protection off first.")
        is_half_replaced = self._active is not None and self.instance.boot_disk == ""
        if is_half_replaced and not self.replaces and allows_roll(self.request, self.desired):
            # Ending the roll would erase the record of what the instance has still to get back.
            message = "An earlier task did not finish replacing the instance, and this task may not replace it."
            return ErrorDetail(Code.CONFLICT, message, "Run that task again first.")
        if self._disruptions and self.instance.suspended and self.desired.goal not in (Goal.STARTED, Goal.RESTARTED):
            message = "The instance is suspended, so the cloud cannot resize or replace it."
            return ErrorDetail(Code.CONFLICT, message, "Use state: started.")
        return None

    def steps(self) -> list[Step]:
        """The caller sends them one at a time."""
        steps = self._steps()
        if steps and self.progress.may_hide_work:
            earlier_work = Wait(Stage.UPDATE, "the cloud to show the work of an earlier run")
            steps[0] = replace(steps[0], after=(*steps[0].after, earlier_work))
        return steps

    def _steps(self) -> list[Step]:
        roll = self.instance.roll
        if not (self._disruptions or self._active) and self._is_due(RollReason.RESTARTED):
            # A stopped instance is only started. A rerun must not then take it for one that is still to restart.
            return [self._mark(RollTask.QUEUE, Roll(self.progress.ids[0], self._reason, RollStage.DONE))]
        if not self._disruptions:
            is_ours = self._active or (roll and roll.stage is RollStage.QUEUED and roll.reason is self._reason)
            return self._last_steps(roll) if roll and is_ours and allows_roll(self.request, self.desired) else []
        begun = self._begun_roll()
        steps = [*self._disruptions, *self._last_steps(begun)]
        if self.instance.refuses_mark and self.replaces:
            # It goes first, because it is down already, and no mark can tell a later task that it still waits.
            return [replace(steps[0], mark=self._mark_with(begun)), *steps[1:]]
        if roll != begun and not self._has_sent_disruption:
            steps.insert(0, self._mark(RollTask.BEGIN, begun))
        if self._needs_turn:
            steps[0] = replace(steps[0], after=(TURN,))
        if self._must_queue:
            steps.insert(0, self._mark(RollTask.QUEUE, Roll(begun.id, self._reason, RollStage.QUEUED)))
        return steps

    @cached_property
    def _disruptions(self) -> list[Step]:
        steps = [self._step(Action.RESIZE, Stage.RESIZE, difference=each) for each in self._resizes]
        if self.replaces:
            # A new image may need the larger size. But a broken instance cannot be resized.
            is_broken = self.instance.status is Status.ERROR or self.instance.boot_disk == ""
            replacement = self._step(Action.REPLACE, Stage.REPLACE, cures=tuple(self._cured_by_replacement))
            steps.insert(0 if is_broken else len(steps), replacement)
        has_booted = Action.RESTART in self.progress.finished or bool(self.progress.sent & BOOTING_ACTIONS)
        is_up = self.instance.status is not Status.STOPPED
        if not steps and is_up and not has_booted and self._is_due(RollReason.RESTARTED):
            steps.append(self._step(Action.RESTART, Stage.POWER))
        return steps

    @property
    def _resizes(self) -> list[Difference]:
        may_resize = self.request.applies_drift and self._may_roll
        return [each for each in self.differences if each.strategy is Strategy.NEEDS_STOP and may_resize]

    @property
    def _cured_by_replacement(self) -> list[Difference]:
        return [each for each in self.differences if each.strategy is Strategy.REPLACE]

    @property
    def _reason(self) -> RollReason:
        return REASONS.get(self.desired.goal, RollReason.DRIFT)

    @property
    def _active(self) -> Roll | None:
        return active_roll(self.instance)

    @property
    def _may_roll(self) -> bool:
        """A task that confirms a batch only continues a roll. It adds no instance to it."""
        roll = self.instance.roll
        is_in_roll = roll is not None and (roll.stage is not RollStage.DONE or roll.id in self.progress.ids)
        return not self.request.created(self.instance) and (is_in_roll or not self.request.confirmed_ready)

    @property
    def _is_being_adopted(self) -> bool:
        return self.progress.was_unmarked and self.request.adopt

    @property
    def _has_sent_disruption(self) -> bool:
        return any(action.is_disruptive for action in self.progress.sent)

    @property
    def _needs_turn(self) -> bool:
        """An instance that an unfinished roll left down needs no turn, unless it has come back up since."""
        is_up = self.instance.status is Status.RUNNING and not self.instance.busy and self.instance.boot_disk != ""
        return not (self.progress.has_turn or self._has_sent_disruption) and (is_up or not self._active)

    @property
    def _must_queue(self) -> bool:
        """Drift shows by itself which instances are still to do. Nothing else does, so their marks must."""
        roll = self.instance.roll
        is_queued = roll is not None and roll.stage is RollStage.QUEUED and roll.reason is self._reason
        is_needed = self._reason is not RollReason.DRIFT or self.request.confirmed_ready is not None
        return is_needed and not (is_queued or self._is_done or self._active or self.progress.has_turn)

    @property
    def _has_new_boot_disk(self) -> bool:
        old = self._active.boot_disk if self._active else None
        return bool(old and self.instance.boot_disk and self.instance.boot_disk != old)

    @property
    def _is_past_replacement(self) -> bool:
        """The mark names the old boot disk, or none if the roll has replaced the instance and now only resizes it."""
        roll = self._active
        is_replacing = roll is not None and roll.reason is RollReason.REPLACED
        return is_replacing and self.instance.boot_disk not in (None, "", roll and roll.boot_disk)

    @property
    def _is_done(self) -> bool:
        """Whether the roll that this task continues has already acted on the instance."""
        roll = self.instance.roll
        if roll is None or roll.reason is not self._reason or roll.id not in self.progress.ids:
            return False
        return roll.stage in (RollStage.UNCONFIRMED, RollStage.DONE)

    def _is_due(self, reason: RollReason) -> bool:
        """Whether a state that acts on every run has still to act on this instance."""
        return self._reason is reason and self._may_roll and not self._is_done

    def _begun_roll(self) -> Roll:
        active = self._active
        was_running = active.was_running if active else self.instance.status is not Status.STOPPED
        boot_disk = (self.replaces and self.instance.boot_disk) or (active.boot_disk if active else None)
        roll_id = active.id if active and active.reason is self._reason else self.progress.ids[0]
        return Roll(roll_id, self._reason, RollStage.BEGUN, was_running, boot_disk)

    def _last_steps(self, roll: Roll) -> list[Step]:
        has_begun = roll.stage is RollStage.BEGUN
        must_run = has_begun and roll.was_running and self.desired.goal is not Goal.STOPPED
        after = (
            () if self.progress.is_settled else (Wait(Stage.UPDATE, "the cloud to finish its work on the instance"),)
        )
        steps = []
        if must_run and self.instance.status is Status.STOPPED:
            steps.append(self._step(Action.START, Stage.POWER, roll_task=RollTask.RESTORE_POWER, after=after))
        # A stopped instance can come out of a resize running, or out of a second attempt to replace it.
        must_stop = has_begun and not roll.was_running and self.desired.goal in (Goal.PRESENT, Goal.REPLACED)
        was_changed = self._has_new_boot_disk or Action.RESIZE in self.progress.sent
        if must_stop and was_changed and self.instance.status is Status.RUNNING:
            steps.append(self._step(Action.STOP, Stage.POWER, roll_task=RollTask.RESTORE_POWER, after=after))
        ended = self._ended_roll(roll, must_run)
        if ended != roll:
            task = RollTask.END_REPLACEMENT if has_begun and self._has_new_boot_disk else RollTask.END
            steps.append(self._mark(task, ended, after=after))
        return steps

    def _ended_roll(self, roll: Roll, was_down: bool) -> Roll | None:
        # Another kind of task may have found the roll before it had done its work.
        is_complete = roll.reason is self._reason or roll.stage is RollStage.UNCONFIRMED or self._has_new_boot_disk
        if roll.reason is RollReason.REPLACED and not is_complete:
            # Without this record the roll could look finished, and its rerun would wipe the other instances again.
            return Roll(roll.id, roll.reason, RollStage.QUEUED)
        confirmed = self.request.confirmed_ready
        if confirmed is not None:
            is_unchecked = self._has_sent_disruption or self.desired.name not in confirmed
            is_up = self.instance.status is not Status.STOPPED
            if was_down or (roll.stage is RollStage.UNCONFIRMED and is_unchecked and is_up):
                return replace(roll, stage=RollStage.UNCONFIRMED, boot_disk=None)
        if roll.reason is RollReason.DRIFT or not is_complete:
            return None
        return Roll(roll.id, roll.reason, RollStage.DONE)

    def _mark(self, task: RollTask, roll: Roll | None, **fields: Any) -> Step:
        return self._step(Action.MARK, Stage.UPDATE, mark=self._mark_with(roll), roll_task=task, **fields)

    def _mark_with(self, roll: Roll | None) -> Mark:
        return replace(self.instance.mark or self.request.mark_for(self.desired), roll=roll)

    def _step(self, action: Action, stage: Stage, **fields: Any) -> Step:
        return Step.on_instance(action, stage, self.desired, self.instance, **fields)


def plan_restore(desired: DesiredInstance, instance: Instance | None) -> Plan:
    """After a failure, brings an intact instance back up. A damaged one stays in the roll, to be repaired first."""
    roll = active_roll(instance)
    if not (instance and instance.mark and roll):
        return Plan(desired, instance)
    if instance.busy:
        return Plan(desired, instance, wait=Wait(Stage.POWER, "the cloud to finish its work on the instance"))
    if instance.status is Status.ERROR or (roll.boot_disk and roll.boot_disk != instance.boot_disk):
        return Plan(desired, instance)
    if roll.was_running and instance.status is Status.STOPPED:
        step = Step.on_instance(Action.START, Stage.POWER, desired, instance, roll_task=RollTask.RESTORE_POWER)
    else:
        queued = None if roll.reason is RollReason.DRIFT else Roll(roll.id, roll.reason, RollStage.QUEUED)
        mark = replace(instance.mark, roll=queued)
        step = Step.on_instance(Action.MARK, Stage.UPDATE, desired, instance, mark=mark, roll_task=RollTask.GIVE_UP)
    return Plan(desired, instance, (step,))
