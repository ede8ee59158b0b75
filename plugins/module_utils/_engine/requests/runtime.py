# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Time and threads, in one place so that tests can run the engine on a clock of their own."""

from __future__ import annotations

import queue
import time
from collections.abc import Callable
from typing import TypeVar

from ..._threads import start_daemon
from ..model.errors import INTERRUPTED, ErrorDetail

T = TypeVar("T")


class Runtime:
    def __init__(self, interrupted: Callable[[], bool | ErrorDetail] = lambda: False) -> None:
        self._interrupted = interrupted

    def interruption(self) -> ErrorDetail | None:
        """Why the task must stop now, if it must."""
        cause = self._interrupted()
        return INTERRUPTED if cause is True else cause or None

    def now(self) -> float:
        return time.monotonic()

    def seconds_since_1970(self) -> float:
        return time.time()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def start(self, work: Callable[[], None]) -> None:
        # A daemon, because a request that hangs must not delay the result.
        start_daemon(work)

    def receive(self, events: queue.SimpleQueue[T], seconds: float) -> T | None:
        try:
            return events.get(timeout=seconds)
        except queue.Empty:
            return None
