# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Spreads reads over a per-minute rate limit, so that polling neither gets a 429 nor pauses for most of a minute."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Mapping

from ..._engine.model.errors import seconds_to_wait
from ..._engine.provider.interface import RateLimiter


class PerMinuteLimiter(RateLimiter):
    """In any minute, lets a third of the limit through at once, and the rest at a steady pace."""

    def __init__(self, per_minute: int) -> None:
        super().__init__()
        allowed, self._burst = int(0.97 * per_minute), per_minute // 3
        self._interval = 60 / (allowed - self._burst)
        self._recent: deque[float] = deque(maxlen=allowed)  # The newest first. Older reads delay nothing.
        self._next_slot = -math.inf

    def opens_at(self) -> float:
        return max(super().opens_at(), self._next_slot)

    def enter(self, now: float) -> bool:
        entered = super().enter(now)
        if entered:
            self._recent.appendleft(now)
            slots = (at + (count - self._burst) * self._interval for count, at in enumerate(self._recent, 2))
            self._next_slot = max(slots)
        return entered

    def record_headers(self, now: float, headers: Mapping[str, str]) -> None:
        """The user's other tasks share the limit. This pauses just short of it, to allow for requests in flight."""
        limit, remaining = (headers.get(f"X-RateLimit-{name}", "") for name in ("Limit", "Remaining"))
        if limit.isdecimal() and remaining.isdecimal() and int(remaining) <= int(limit) // 25:
            self.throttle(now, seconds_until_reset(headers))


def seconds_until_reset(headers: Mapping[str, str]) -> float | None:
    """Retry-After comes first, because it does not depend on our clock."""
    reset = seconds_to_wait(headers.get("X-RateLimit-Reset"))
    return seconds_to_wait(headers.get("Retry-After")) or (reset and max(reset - time.time(), 1))
