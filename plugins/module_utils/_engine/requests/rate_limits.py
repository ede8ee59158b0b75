# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Staying within a provider's rate limits."""

from __future__ import annotations

import math
import random
from collections import deque

from ..model.capabilities import Rate


class RateLimiter:
    """Admits requests of one type at their rate, and pauses all of them after the cloud has throttled one."""

    def __init__(self, rate: Rate | None = None) -> None:
        self._rate = rate
        self._admitted: deque[float] = deque(maxlen=rate.requests if rate else 0)
        self._paused_until = -math.inf
        self._pauses = 0
        self.throttled_since: float | None = None

    def opens_at(self) -> float:
        if self._rate and len(self._admitted) == self._rate.requests:
            return max(self._paused_until, self._admitted[0] + self._rate.seconds)
        return self._paused_until

    def enter(self, now: float) -> bool:
        if now < self.opens_at():
            return False
        self._admitted.append(now)
        return True

    def throttle(self, now: float, retry_after: float | None) -> None:
        if self.throttled_since is None:
            self.throttled_since = now
        if now >= self._paused_until:  # Requests that were in flight together count as one refusal.
            self._pauses += 1
        pause = backoff(self._pauses + 1) if retry_after is None else min(max(retry_after, 0.5), 120)
        self._paused_until = max(self._paused_until, now + pause)

    def relax(self) -> None:
        self._pauses = 0
        self.throttled_since = None


def backoff(attempt: int) -> float:
    """Seconds to wait after this many failures in a row."""
    return min(0.5 * 2.0 ** min(attempt - 1, 10), 15) * random.uniform(0.5, 1)
