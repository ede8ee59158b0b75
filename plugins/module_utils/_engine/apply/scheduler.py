# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Every rule that ties one instance to another: `on_failure: rollback_all`, the order of a roll, and extras last."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..model.errors import Stage
from ..model.observed import Status
from ..model.request import OnFailure, Request
from .fallback import Fallback
from .instance_run import InstanceRun, Phase
from .journal import Write, WriteStatus
from .lifecycle import Lifecycle, stop
from .shared import SharedRun
from .turns import has_roll_ahead, is_back_up, is_down, is_next_to_roll, is_unconfirmed, next_turns


@dataclass
class Scheduler:
    request: Request
    lifecycle: Lifecycle
    runs: Sequence[InstanceRun]
    shared: SharedRun
    fallback: Fallback
    _stopped: set[InstanceRun] = field(default_factory=set)
    _paused_at: float | None = None

    @property
    def active(self) -> list[InstanceRun]:
        return [run for run in (self.shared.run, *self._in_every_place) if run.phase is not Phase.DONE]

    @property
    def may_send(self) -> bool:
        return self._paused_at is None

    @property
    def stops_before_first_write(self) -> bool:
        """Whether a name is known from the start to fail, so that no other may begin."""
        return self._is_all_or_nothing and any(run.plan and run.plan.error for run in self.runs)

    @property
    def unconfirmed(self) -> list[InstanceRun]:
        """The instances that a later task must name in `confirmed_ready` before the work can go on."""
        confirmed = self.request.confirmed_ready
        if confirmed is None:
            return []
        if (rolled := [run for run in self._named if is_unconfirmed(run)]) or len(self._named) == len(self.runs):
            return rolled
        running = (run for run in self._named if run.instance and run.instance.status is Status.RUNNING)
        return [run for run in running if run.desired.name not in confirmed]

    def predict(self) -> None:
        """For check mode: marks the names that a real run would skip."""
        plans = [run.plan for run in self._named if run.plan]
        has_failed = any(plan.error for plan in plans)
        for run in self.runs:
            if run.phase is Phase.HELD:
                run.skipped = has_failed or any(plan.drift for plan in plans) or bool(self.fallback.missing)
            else:
                run.skipped = has_failed and has_roll_ahead(run)
            run.remains = [each for each in run.remains if each.desired.location != run.desired.location]
            for each in run.remains:
                each.skipped = bool(run.shortfall or (run.plan and run.plan.error))

    def advance(self, runs: Sequence[InstanceRun], now: float) -> None:
        """Sets the phase and the queued steps of the names that a snapshot has just shown."""
        self.shared.replan()
        has_failed = self._has_failed
        for run in runs:
            if error := self.lifecycle.apply(run, now):
                self.fallback.handle(run, error, now, has_failed=has_failed)
                has_failed = has_failed or bool(run.errors)
        self.spread_failure(now)
        for run in (*runs, self.shared.run):
            self.lifecycle.clean_up(run, now)
        self.fallback.advance(self._named, now)
        if self._is_all_or_nothing:
            self._hold_steps_that_block_rollback(now)
        self._advance_roll(now)
        self._release_extras()
        self.shared.advance(self._in_every_place, now)

    def spread_failure(self, now: float) -> None:
        if not (self._is_all_or_nothing and self._has_failed):
            return
        for run in self._named:
            # An instance that a roll has taken down is brought up again first.
            if run not in self._stopped and not is_down(run) and run.phase is not Phase.RESTORING:
                self._stopped.add(run)
                run.pending = run.pending and bool(run.journal)
                run.skipped = run.skipped or is_next_to_roll(run)
                if not run.aborted:
                    stop(run, now, roll_back=True)

    def record_reply(self, write: Write) -> None:
        """After a refusal, no write is sent until a snapshot has shown whether that refusal is a failure."""
        if self._is_all_or_nothing and write.status is WriteStatus.REFUSED and write.step.stage is not Stage.ROLLBACK:
            self._paused_at = write.answered_at

    def record_snapshot(self, at: float) -> None:
        if self._paused_at is not None and at >= self._paused_at:
            self._paused_at = None

    @cached_property
    def _named(self) -> list[InstanceRun]:
        return [run for run in self.runs if not run.desired.is_extra]

    @property
    def _in_every_place(self) -> list[InstanceRun]:
        return [each for run in self.runs for each in (*run.earlier_places, run, *run.remains)]

    @property
    def _has_failed(self) -> bool:
        return any(run.errors for run in self._named)

    def _advance_roll(self, now: float) -> None:
        if self._has_failed:
            for run in filter(is_next_to_roll, self._named):
                run.skipped = True
                stop(run, now, roll_back=False)
        elif any(map(is_unconfirmed, self._named)) and not any(map(is_back_up, self._named)):
            # Only the instances that this task confirms are still working on their marks.
            if any(is_unconfirmed(run) and run.phase is Phase.DONE for run in self._named):
                for run in (run for run in self._named if run.waits_for_turn):
                    run.pending = True
                    run.finish()
        else:
            for run in next_turns(self._named, self.request.in_batches):
                run.has_turn = True
                run.start_clock(now, self.request.timeout)

    def _release_extras(self) -> None:
        held = [run for run in self.runs if run.phase is Phase.HELD and run.desired.is_extra]
        if not held or any(run.phase is not Phase.DONE for run in self._named):
            return
        have_succeeded = all(run.succeeded and run.plan and not run.plan.drift for run in self._named)
        may_delete = have_succeeded and not self._has_failed and not self.unconfirmed
        for run in held:
            run.phase, run.skipped = (Phase.APPLYING, False) if may_delete else (Phase.DONE, True)

    @property
    def _is_all_or_nothing(self) -> bool:
        return self.request.on_failure is OnFailure.ROLLBACK_ALL

    def _hold_steps_that_block_rollback(self, now: float) -> None:
        """While any name can still fail, every other name must stay possible to roll back."""
        applying = [run for run in self._named if run.phase is Phase.APPLYING]
        plans = [run.plan for run in applying]
        if all(plan and not plan.wait and all(step.blocks_rollback for step in plan.steps) for plan in plans):
            return
        for run in applying:
            if any(step.blocks_rollback for step in run.queued):
                run.queued = []
                run.run_clock(now, running=False)
