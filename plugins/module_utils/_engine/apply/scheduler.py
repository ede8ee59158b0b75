# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Every rule that ties one instance to another. Today these are the rules of `on_failure: rollback_all`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..model.errors import Stage
from ..model.request import OnFailure, Request
from .instance_run import InstanceRun, Phase
from .journal import Write, WriteStatus
from .lifecycle import Lifecycle, stop


@dataclass
class Scheduler:
    request: Request
    lifecycle: Lifecycle
    runs: Sequence[InstanceRun]
    _is_rolling_back: bool = False
    _paused_at: float | None = None

    @property
    def may_send(self) -> bool:
        return self._paused_at is None

    @property
    def stops_before_first_write(self) -> bool:
        """Whether a name is known from the start to fail, so that no other may begin."""
        return self._is_all_or_nothing and any(run.plan and run.plan.error for run in self.runs)

    def advance(self, runs: Sequence[InstanceRun], now: float) -> None:
        """Sets the phase and the queued steps of the names that a snapshot has just shown."""
        for run in runs:
            self.lifecycle.apply(run, now)
        self.spread_failure(now)
        for run in runs:
            self.lifecycle.clean_up(run, now)
        if self._is_all_or_nothing:
            self._hold_steps_that_block_rollback(now)

    def spread_failure(self, now: float) -> None:
        if self._is_all_or_nothing and not self._is_rolling_back and any(run.errors for run in self.runs):
            self._is_rolling_back = True
            for run in self.runs:
                run.pending = run.pending and bool(run.journal)
                if not run.aborted:
                    stop(run, now, roll_back=True)

    def record_reply(self, write: Write) -> None:
        """After a refusal, no write is sent until a snapshot has shown whether that refusal is a failure."""
        if self._is_all_or_nothing and write.status is WriteStatus.REFUSED and write.step.stage is not Stage.ROLLBACK:
            self._paused_at = write.answered_at

    def record_snapshot(self, at: float) -> None:
        if self._paused_at is not None and at >= self._paused_at:
            self._paused_at = None

    @property
    def _is_all_or_nothing(self) -> bool:
        return self.request.on_failure is OnFailure.ROLLBACK_ALL

    def _hold_steps_that_block_rollback(self, now: float) -> None:
        """While any name can still fail, every other name must stay possible to roll back."""
        applying = [run for run in self.runs if run.phase is Phase.APPLYING]
        plans = [run.plan for run in applying]
        if all(plan and not plan.wait and all(step.blocks_rollback for step in plan.steps) for plan in plans):
            return
        for run in applying:
            if any(step.blocks_rollback for step in run.queued):
                run.queued = []
                run.run_clock(now, running=False)
