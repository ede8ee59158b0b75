# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Ends a module shortly before the task's `async` or `timeout` keyword would, so that it can still report."""

from __future__ import annotations

import os
import time

from .._engine.model.errors import Code, ErrorDetail

LIMIT_VARIABLE = "HARDENED_CLOUD_TIME_LIMIT"
_SECONDS_TO_REPORT = 8  # The engine waits up to 5 seconds for the answers to its last writes.


def limit_environment(keyword: str, seconds: int, *, same_clock: bool) -> dict[str, str]:
    """What the action plugin tells the module. Another machine's clock may differ, so it counts from its own start."""
    return {LIMIT_VARIABLE: f"{keyword} {seconds} {time.time() if same_clock else 0}"}


class TimeLimit:
    def __init__(self) -> None:
        self._keyword, seconds, started = os.environ.get(LIMIT_VARIABLE, "none inf 0").split()
        self._seconds = float(seconds)
        elapsed = time.time() - float(started) if float(started) else 0
        # A short limit gets a short reserve, or a task that fits into it would be stopped for nothing.
        self._stop_at = time.monotonic() - elapsed + self._seconds - min(_SECONDS_TO_REPORT, self._seconds / 4)

    def __call__(self) -> ErrorDetail | None:
        if time.monotonic() < self._stop_at:
            return None
        return ErrorDetail(
            Code.TIMEOUT,
            f"The task stopped early, because its keyword '{self._keyword}: {self._seconds:.0f}' was about to end it. "
            "It made no further change, and did not roll back.",
            f"Give the task's {self._keyword} keyword more seconds, and run the task again.",
        )
