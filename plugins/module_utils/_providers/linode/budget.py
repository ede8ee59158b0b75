# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Spending a per-minute rate limit evenly, so that polling neither draws a 429 nor goes blind for most of a minute."""

from __future__ import annotations

import math
from collections.abc import Mapping

from ..._engine.provider.interface import RateLimiter
from .errors import seconds_until_reset


class Budget(RateLimiter):
    """Lets a quarter of the limit through at once, and the rest at a steady pace."""

    def __init__(self, per_minute: int) -> None:
        super().__init__()
        burst = per_minute // 4
        self._interval = 60 / (0.97 * per_minute - burst)
        self._credit = (burst - 1) * self._interval
        self._paid_until = -math.inf

    def opens_at(self) -> float:
        return max(super().opens_at(), self._paid_until - self._credit)

    def enter(self, now: float) -> bool:
        entered = super().enter(now)
        if entered:
            self._paid_until = max(self._paid_until, now) + self._interval
        return entered

    def heed(self, now: float, headers: Mapping[str, str]) -> None:
        """The limit is the user's, so other tasks spend it too. Stop just short, for the requests in flight."""
        limit, remaining = (headers.get(f"X-RateLimit-{name}", "") for name in ("Limit", "Remaining"))
        if limit.isdecimal() and remaining.isdecimal() and int(remaining) <= int(limit) // 25:
            self.throttle(now, seconds_until_reset(headers))
