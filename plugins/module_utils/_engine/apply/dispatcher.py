# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Sends the queued steps as fast as `concurrency` and the cloud's rate limits allow."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from functools import partial

from ..model.capabilities import Rate
from ..model.errors import CloudError, Effect, ErrorDetail
from ..model.observed import Kind
from ..model.plan import Action, Step
from ..provider.interface import Session, WriteResult
from ..requests.executor import RequestExecutor
from ..requests.rate_limits import RateLimiter
from .instance_run import InstanceRun
from .journal import Write
from .writes import send_write

WriteType = tuple[Action, Kind]


class Dispatcher:
    def __init__(
        self,
        session: Session,
        executor: RequestExecutor,
        rates: Mapping[WriteType, Rate],
        call_in_loop: Callable[[Callable[[], None]], None],
        on_reply: Callable[[Write], None],
    ) -> None:
        self._session = session
        self._executor = executor
        self._call_in_loop = call_in_loop
        self._on_reply = on_reply
        self._limiters = defaultdict(RateLimiter, {key: RateLimiter(rate) for key, rate in rates.items()})
        self._throttling_errors: dict[WriteType, ErrorDetail] = {}
        self._queues: dict[WriteType, deque[tuple[InstanceRun, Step]]] = {}
        self.in_flight = 0

    def requeue(self, runs: Iterable[InstanceRun]) -> None:
        self._queues = defaultdict(deque)
        # Names that have begun come first, so that they do not wait behind those that have not.
        for run in sorted(runs, key=lambda run: not run.journal):
            for step in run.queued:
                self._queues[step.action, step.kind].append((run, step))

    def send_queued(self) -> None:
        now = self._executor.runtime.now()
        for write_type, waiting in self._queues.items():
            while waiting and self.in_flight < self._executor.concurrency and self._limiters[write_type].enter(now):
                run, step = waiting.popleft()
                run.queued.remove(step)
                run.run_clock(now, running=not run.queued)
                self.in_flight += 1
                self._executor.runtime.start(partial(self._send, run.journal.begin(step)))

    def throttling_error(self, step: Step, seconds: float) -> ErrorDetail | None:
        """The cloud's error, if it has throttled every write of this type for that many seconds."""
        since = self._limiters[step.action, step.kind].throttled_since
        is_stalled = since is not None and self._executor.runtime.now() > since + seconds
        return self._throttling_errors[step.action, step.kind] if is_stalled else None

    def _send(self, write: Write) -> None:
        outcome: WriteResult | CloudError
        try:
            outcome = send_write(self._session, write.step, write.idempotency_key)
        except Exception as error:
            outcome = CloudError.of(error)
        self._call_in_loop(partial(self._record, write, outcome, self._executor.runtime.now()))

    def _record(self, write: Write, outcome: WriteResult | CloudError, now: float) -> None:
        self.in_flight -= 1
        write_type = write.step.action, write.step.kind
        if isinstance(outcome, WriteResult):
            write.accept(outcome, now)
            self._limiters[write_type].relax()
        else:
            write.reject(outcome, now)
            if outcome.effect is Effect.THROTTLED:
                self._limiters[write_type].throttle(now, outcome.retry_after)
                self._throttling_errors[write_type] = outcome.detail
        self._on_reply(write)
