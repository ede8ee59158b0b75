# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The reconcile loop: take a snapshot, plan and send writes, until every name is done.

Requests run in other threads. Their results come back through one queue, so only this thread changes any state.
"""

from __future__ import annotations

import queue
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from ..model.capabilities import Capabilities
from ..model.errors import CloudError, Code, Effect, ErrorDetail, InstanceError
from ..model.plan import Action
from ..observe.observer import Observer, Query, Snapshot
from ..observe.shared import SharedQuery, SharedSnapshot
from ..requests.executor import TICK
from .dispatcher import Dispatcher
from .instance_run import InstanceRun, Phase
from .journal import Write
from .lifecycle import DRAIN_SECONDS, abort, fail
from .scheduler import Scheduler

UNREACHABLE = "The cloud could no longer be read, so the task cannot tell whether its changes took effect."
UNREACHABLE_SECONDS = 120  # How long to wait for a cloud that has stopped answering.
MAX_REST_SECONDS = 10
USUAL_BOOT_SECONDS = (15, 45)
MAX_REFUSED_SNAPSHOTS = 3
LAST_REPLIES_SECONDS = 5  # How long an interrupted task waits for the writes that are in flight.


class Loop:
    def __init__(
        self, scheduler: Scheduler, observer: Observer, capabilities: Capabilities, on_progress: Callable[[], None]
    ) -> None:
        self._scheduler = scheduler
        self._observer = observer
        self._runtime = observer.executor.runtime
        self._on_progress = on_progress
        self._events: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._dispatcher = Dispatcher(
            observer.session, observer.executor, capabilities.rates, self._events.put, self._on_reply
        )
        self._boot_poll_seconds = capabilities.boot_poll_seconds
        self._active = scheduler.active
        self._is_reading = False
        self._has_read_names = False  # In the last snapshot.
        self._has_created = False
        self._read_error: CloudError | None = None
        self._refused_snapshots = 0
        self._last_reply = self._last_good_snapshot = self._read_began = self._read_ended = self._runtime.now()

    def run(self) -> None:
        self._advance(self._names)
        while self._active:
            if cause := self._runtime.interruption():
                self._stop_for_interruption(cause)
                return
            if self._read_error is None and self._scheduler.may_send:
                self._dispatcher.send_queued()
            now = self._runtime.now()
            if not self._is_reading and now >= self._next_snapshot_at():
                self._start_snapshot(now)
            timeout = TICK if self._is_reading else min(TICK, max(self._next_snapshot_at() - now, 0.01))
            if event := self._runtime.receive(self._events, timeout):
                event()
            else:
                self._abort_if_unreachable()

    @property
    def _names(self) -> list[InstanceRun]:
        return [run for run in self._active if run is not self._scheduler.shared.run]

    def _next_snapshot_at(self) -> float:
        """Read soon after a write and less often in a long wait. Never spend more than half of the time reading."""
        if self._has_read_names and self._active == [self._scheduler.shared.run]:
            return self._read_ended  # The last name is done, and the keys and firewalls need one more look.
        rest = min(self._read_ended - self._read_began, MAX_REST_SECONDS)
        if self._last_reply > self._read_began:
            return self._read_ended + (max(rest, 1) if self._dispatcher.in_flight else min(rest, 0.2))
        idle = self._read_ended - self._last_reply
        if USUAL_BOOT_SECONDS[0] <= idle <= USUAL_BOOT_SECONDS[1]:
            return self._read_ended + max(rest, self._boot_poll_seconds)
        return self._read_ended + max(rest, min(max(idle / 2, 0.25), max(idle / 30, 1), 5))

    def _on_reply(self, write: Write) -> None:
        self._last_reply = write.answered_at
        self._has_created = self._has_created or (write.is_create and not write.step.desired_shared)
        self._scheduler.record_reply(write)

    def _start_snapshot(self, now: float) -> None:
        queries = {run: run.query(now) for run in self._names if _is_read(run, bool(self._read_error))}
        shared = self._scheduler.shared.query()
        self._read_began, self._has_read_names = now, bool(queries)
        if not (queries or shared):
            self._read_ended = self._last_good_snapshot = now
            self._advance([])
            return
        self._is_reading = True
        writes = (write for run in (*queries, self._scheduler.shared.run) for write in run.journal)
        operations = {write.operation: write for write in writes if write.operation is not None}
        self._runtime.start(partial(self._read, queries, shared, operations, self._has_created))

    def _read(
        self,
        queries: dict[InstanceRun, Query],
        shared_query: SharedQuery | None,
        operations: dict[object, Write],
        has_created: bool,
    ) -> None:
        try:
            outcomes = self._observer.session.poll(list(operations)) if operations else {}
            snapshot = self._observer.snapshot(list(queries.values()), has_created)
            shared = self._scheduler.shared.observer.snapshot(shared_query) if shared_query else None
        except Exception as error:
            self._events.put(partial(self._on_read_error, CloudError.of(error)))
        else:
            finished = [(operations[operation], error) for operation, error in outcomes.items()]
            self._events.put(partial(self._on_snapshot, queries, finished, snapshot, shared))

    def _on_snapshot(
        self,
        queries: dict[InstanceRun, Query],
        finished: Sequence[tuple[Write, CloudError | None]],
        snapshot: Snapshot,
        shared: SharedSnapshot | None,
    ) -> None:
        self._is_reading, self._read_error, self._refused_snapshots = False, None, 0
        self._read_ended = self._last_good_snapshot = self._runtime.now()
        for write, error in finished:
            write.finish(error, snapshot.at)
        for run, query in queries.items():
            run.record(snapshot, query)
        if shared:
            self._scheduler.shared.record(shared)
        self._scheduler.record_snapshot(snapshot.at)
        self._advance(list(queries))

    def _on_read_error(self, error: CloudError) -> None:
        self._is_reading, self._read_error = False, error
        self._read_ended = self._runtime.now()
        self._refused_snapshots = self._refused_snapshots + 1 if error.effect is Effect.REFUSED else 0
        self._abort_if_unreachable()

    def _advance(self, runs: Sequence[InstanceRun]) -> None:
        now = self._runtime.now()
        for run in self._active:
            for step in run.queued:
                if detail := self._dispatcher.throttling_error(step, run.request.timeout):
                    fail(run, InstanceError(run.desired.name, step.stage, detail), now)
                    break
        self._scheduler.advance(runs, now)
        self._refresh()

    def _refresh(self) -> None:
        self._active = self._scheduler.active
        self._dispatcher.requeue(self._active)
        self._on_progress()

    def _abort_if_unreachable(self) -> None:
        """Aborts each name that is past its timeout, and every name once the cloud counts as lost."""
        now = self._runtime.now()
        seconds = now - self._last_good_snapshot
        limit = max(UNREACHABLE_SECONDS, 2 * self._observer.executor.api_timeout)
        is_lost = self._refused_snapshots >= MAX_REFUSED_SNAPSHOTS or seconds > limit
        if not is_lost and seconds < DRAIN_SECONDS:
            return
        cause = self._read_error.detail if self._read_error else ErrorDetail(Code.TIMEOUT, "The cloud does not answer.")
        aborted = [run for run in self._active if is_lost or run.is_overdue(now, DRAIN_SECONDS)]
        for run in aborted:
            abort(run, replace(cause, message=f"{UNREACHABLE} The last error was: {cause.message}"))
        if not is_lost:
            self._scheduler.spread_failure(now)
        if aborted:
            self._refresh()

    def _stop_for_interruption(self, cause: ErrorDetail) -> None:
        until = self._runtime.now() + LAST_REPLIES_SECONDS
        while self._dispatcher.in_flight and self._runtime.now() < until:
            if event := self._runtime.receive(self._events, TICK):
                event()
        for run in self._active:
            abort(run, cause)


def _is_read(run: InstanceRun, has_read_error: bool) -> bool:
    """A name that waits for other names is read only to learn whether an unreachable cloud is back."""
    if run.phase is Phase.HELD:
        return has_read_error and run.desired.is_extra
    is_queued = not run.journal and bool(run.queued) and all(step.action is Action.CREATE for step in run.queued)
    return has_read_error or not (run.waits_for_turn or is_queued)
