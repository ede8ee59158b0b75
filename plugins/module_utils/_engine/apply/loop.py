# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The reconcile loop: look, decide, send, until every name has ended.

Requests run in threads, but their answers come back through one inbox, so all state is touched by one thread only.
"""

from __future__ import annotations

import queue
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from ..model.desired import Goal
from ..model.errors import CloudError, Code, Effect, ErrorDetail, InstanceError, Stage
from ..model.plan import Action
from ..model.request import OnFailure
from ..observe.observer import Observer, Query, Snapshot
from ..requests.executor import TICK, RequestExecutor
from .dispatcher import Dispatcher
from .instance_run import InstanceRun, Phase
from .journal import Write, WriteStatus
from .lifecycle import WIND_DOWN_SECONDS, Lifecycle

BLIND_SECONDS = 120  # How long a cloud that stopped answering is waited for.
LONGEST_REST = 10
MOST_REFUSED_LOOKS = 3
SECONDS_FOR_LAST_ANSWERS = 5


class Loop:
    def __init__(
        self, lifecycle: Lifecycle, observer: Observer, executor: RequestExecutor, on_progress: Callable[[], None]
    ) -> None:
        self._lifecycle = lifecycle
        self._observer = observer
        self._executor = executor
        self._runtime = executor.runtime
        self._on_progress = on_progress
        self._inbox: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._dispatcher = Dispatcher(lifecycle.provider, executor, self._inbox.put, self._after_answer)
        self._active = list(lifecycle.instance_runs)
        self._looking = False
        self._has_created = False
        self._look_error: CloudError | None = None
        self._refused_looks = 0
        self._last_answer = self._last_good_look = self._look_began = self._look_ended = self._runtime.now()
        self._hold_until_look_after: float | None = None

    def run(self) -> None:
        self._steer(self._active)
        while self._active:
            if cause := self._runtime.interruption():
                self._stop_for_interruption(cause)
                return
            if self._look_error is None and self._hold_until_look_after is None:
                self._dispatcher.send_what_may_go()
            now = self._runtime.now()
            if not self._looking and now >= self._next_look():
                self._start_look(now)
            patience = TICK if self._looking else min(TICK, max(self._next_look() - now, 0.01))
            if event := self._runtime.receive(self._inbox, patience):
                event()
            else:
                self._give_up_if_blind()

    def _next_look(self) -> float:
        """Soon after a write, more rarely in a long wait, and never for more than half of the time."""
        rest = min(self._look_ended - self._look_began, LONGEST_REST)
        if self._last_answer > self._look_began:
            return self._look_ended + (max(rest, 1) if self._dispatcher.in_flight else min(rest, 0.2))
        quiet = self._look_ended - self._last_answer
        return self._look_ended + max(rest, min(max(quiet / 2, 0.25), max(quiet / 30, 1), 5))

    def _after_answer(self, write: Write) -> None:
        self._last_answer = write.answered_at
        self._has_created = self._has_created or write.is_create
        if write.answer is WriteStatus.REFUSED:
            self._hold_for(write)

    def _hold_for(self, refused: Write) -> None:
        """Under rollback_all, nothing new starts until a look has shown whether this refusal is a failure."""
        if self._lifecycle.policy is OnFailure.ROLLBACK_ALL and refused.step.stage is not Stage.ROLLBACK:
            self._hold_until_look_after = refused.answered_at

    def _start_look(self, now: float) -> None:
        # A name that only queues for its first create has nothing to show, but whether the cloud is back.
        instance_runs = [
            instance_run for instance_run in self._active if self._look_error or not _only_queues(instance_run)
        ]
        self._look_began = now
        if not instance_runs:
            self._look_ended = self._last_good_look = now
            self._steer([])
            return
        self._looking = True
        queries = [instance_run.query(now) for instance_run in instance_runs]
        operations = {
            write.operation: write
            for instance_run in instance_runs
            for write in instance_run.journal
            if write.operation is not None
        }
        self._runtime.start(partial(self._look, instance_runs, queries, operations, self._has_created))

    def _look(
        self, instance_runs: list[InstanceRun], queries: list[Query], operations: dict[object, Write], has_created: bool
    ) -> None:
        try:
            look = self._observer.look(queries, list(operations), has_created)
        except Exception as error:
            self._inbox.put(partial(self._after_failed_look, CloudError.of(error)))
        else:
            self._inbox.put(partial(self._after_look, instance_runs, queries, operations, look))

    def _after_look(
        self, instance_runs: list[InstanceRun], queries: list[Query], operations: dict[object, Write], look: Snapshot
    ) -> None:
        self._looking, self._look_error, self._refused_looks = False, None, 0
        self._look_ended = self._last_good_look = self._runtime.now()
        for operation, error in look.finished_operations.items():
            operations[operation].finish(error, look.at)
        take_in(look, instance_runs, queries)
        if self._hold_until_look_after is not None and look.at >= self._hold_until_look_after:
            self._hold_until_look_after = None
        self._steer(instance_runs)

    def _after_failed_look(self, error: CloudError) -> None:
        self._looking, self._look_error = False, error
        self._look_ended = self._runtime.now()
        self._refused_looks = self._refused_looks + 1 if error.effect is Effect.REFUSED else 0
        self._give_up_if_blind()

    def _steer(self, looked_at: Sequence[InstanceRun]) -> None:
        now = self._runtime.now()
        for instance_run in self._active:
            for step in instance_run.queued:
                if detail := self._dispatcher.stalled(step, instance_run.request.timeout):
                    self._lifecycle.fail(
                        instance_run, InstanceError(instance_run.desired.name, step.stage, detail), now
                    )
                    break
        self._lifecycle.steer(looked_at, now)
        self._refresh()

    def _refresh(self) -> None:
        self._active = [
            instance_run for instance_run in self._lifecycle.instance_runs if instance_run.phase is not Phase.ENDED
        ]
        self._dispatcher.requeue(self._active)
        self._on_progress()

    def _give_up_if_blind(self) -> None:
        now = self._runtime.now()
        blind_for = now - self._last_good_look
        hopeless = self._refused_looks >= MOST_REFUSED_LOOKS or blind_for > max(
            BLIND_SECONDS, 2 * self._executor.api_timeout
        )
        if not hopeless and blind_for < WIND_DOWN_SECONDS:
            return
        cause = self._look_error.detail if self._look_error else ErrorDetail(Code.TIMEOUT, "It does not answer.")
        detail = replace(cause, message=f"The cloud could no longer be read. {cause.message}")
        lost = [
            instance_run for instance_run in self._active if hopeless or instance_run.is_overdue(now, WIND_DOWN_SECONDS)
        ]
        for instance_run in lost:
            self._cut_short(instance_run, detail)
        if lost and not hopeless:
            self._lifecycle.abandon_all(now)
        if lost:
            self._refresh()

    def _stop_for_interruption(self, cause: ErrorDetail) -> None:
        until = self._runtime.now() + SECONDS_FOR_LAST_ANSWERS
        while self._dispatcher.in_flight and self._runtime.now() < until:
            if event := self._runtime.receive(self._inbox, TICK):
                event()
        for instance_run in self._active:
            self._cut_short(instance_run, cause)

    def _cut_short(self, instance_run: InstanceRun, detail: ErrorDetail) -> None:
        stages = [write.step.stage for write in instance_run.journal]
        first = Stage.DELETE if instance_run.request.state is Goal.ABSENT else Stage.CREATE
        stage = Stage.ROLLBACK if instance_run.phase is Phase.ROLLING_BACK else (stages or [first])[-1]
        instance_run.errors.append(InstanceError(instance_run.desired.name, stage, detail))
        instance_run.phase, instance_run.queued, instance_run.cut_short = Phase.ENDED, [], True


def take_in(look: Snapshot, instance_runs: Sequence[InstanceRun], queries: Sequence[Query]) -> None:
    listed = {(each.kind, each.id) for each in look.listed}
    for instance_run, query in zip(instance_runs, queries, strict=True):
        instance_run.see(look.states[instance_run.desired.name], query, listed)


def _only_queues(instance_run: InstanceRun) -> bool:
    return (
        not instance_run.journal
        and bool(instance_run.queued)
        and all(step.action is Action.CREATE for step in instance_run.queued)
    )
