# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Every request goes through here. It limits their number and time, retries reads, and stops when interrupted."""

from __future__ import annotations

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable
from typing import TypeVar

from ..model.errors import INTERRUPTED, CloudError, Effect, ErrorDetail
from .log import RequestLog
from .rate_limits import RateLimiter, backoff
from .runtime import Runtime

T = TypeVar("T")
Item = TypeVar("Item")

# Sends one request with this timeout in seconds, and raises CloudError if it fails.
Send = Callable[[float], T]

READ_ATTEMPTS = 5
FIRST_CONTACT_SECONDS = 24  # With start-up, a cloud that cannot be reached fails within 30 s.
FIRST_ATTEMPT_SECONDS = 8
THROTTLED_SECONDS = 100  # Outlasts a per-minute limit.
TICK = 0.2


class RequestExecutor:
    def __init__(self, runtime: Runtime, concurrency: int, api_timeout: float) -> None:
        self.runtime = runtime
        self.concurrency = concurrency
        self.api_timeout = api_timeout
        self.warnings: set[str] = set()  # For the result. Any thread may add one.
        self.failed_lookups: list[ErrorDetail] = []  # Only those that may work later.
        self.log = RequestLog()
        self._semaphore = threading.Semaphore(concurrency)
        self._limiters_lock = threading.Lock()
        self._contacted = False
        self._closed = False

    def write(self, send: Send[T]) -> T:
        """Sends once, because only the journal can tell when a second attempt is safe."""
        return self._send(send, self.api_timeout)

    def read(self, send: Send[T], limiter: RateLimiter | None = None) -> T:
        """Reads that count towards one rate limit must pass the same limiter."""
        limiter = limiter or RateLimiter()
        began = self.runtime.now()
        failures = 0
        while True:
            self._wait_for(limiter)
            try:
                answer = self._send(send, self._read_timeout(began, failures))
            except CloudError as error:
                if error.effect is not Effect.THROTTLED:
                    failures += 1
                if not self._worth_retrying(error, self.runtime.now() - began, failures):
                    raise
                if error.effect is Effect.THROTTLED:
                    limiter.throttle(self.runtime.now(), error.retry_after)
                else:
                    self._sleep_until(self.runtime.now() + backoff(failures))
            else:
                self._contacted = True
                limiter.relax()
                return answer

    def map(self, work: Callable[[Item], T], items: Iterable[Item]) -> list[T]:
        """Does the work for all the items in parallel, and raises the first error."""
        pending = deque(enumerate(items))
        count = len(pending)
        if count == 1:
            return [work(pending[0][1])]
        results: queue.SimpleQueue[tuple[int, T] | Exception] = queue.SimpleQueue()

        def drain() -> None:
            while True:
                try:
                    index, item = pending.popleft()
                except IndexError:
                    return
                try:
                    results.put((index, work(item)))
                except Exception as error:
                    pending.clear()
                    results.put(error)

        for _worker in range(min(count, self.concurrency)):
            self.runtime.start(drain)
        answers: dict[int, T] = {}
        while len(answers) < count:
            message = self.runtime.receive(results, TICK)
            if isinstance(message, Exception):
                raise message
            if message:
                answers[message[0]] = message[1]
            self._stop_if_interrupted()
        return [answers[index] for index in range(count)]

    def close(self) -> None:
        """Refuses all further requests, because the result could not report them."""
        self._closed = True

    def _send(self, send: Send[T], timeout: float) -> T:
        with self._semaphore:
            self._stop_if_interrupted()
            return send(timeout)

    def _read_timeout(self, began: float, failures: int) -> float:
        if self._contacted:
            return self.api_timeout
        left = began + FIRST_CONTACT_SECONDS - self.runtime.now()
        return min(self.api_timeout, max(left, 1) if failures else FIRST_ATTEMPT_SECONDS)

    def _worth_retrying(self, error: CloudError, elapsed: float, failures: int) -> bool:
        if error.effect is Effect.THROTTLED:
            return elapsed < THROTTLED_SECONDS
        if error.effect is Effect.REFUSED or failures >= READ_ATTEMPTS:
            return False
        return failures == 1 or elapsed < (max(self.api_timeout, 20) if self._contacted else FIRST_CONTACT_SECONDS - 4)

    def _wait_for(self, limiter: RateLimiter) -> None:
        while True:
            with self._limiters_lock:
                if limiter.enter(self.runtime.now()):
                    return
                opens_at = limiter.opens_at()
            self._sleep_until(opens_at)

    def _sleep_until(self, moment: float) -> None:
        while (left := moment - self.runtime.now()) > 0:
            self._stop_if_interrupted()
            self.runtime.sleep(min(left, TICK))

    def _stop_if_interrupted(self) -> None:
        if cause := INTERRUPTED if self._closed else self.runtime.interruption():
            raise CloudError(cause)
