"""Linode's rate limits: a fixed window for each bucket, opened by its first request."""

from __future__ import annotations

import math
import time


class Window:
    def __init__(self) -> None:
        self._ends = -math.inf
        self._used = 0

    def admit(self, now: float, limit: int, seconds: float) -> tuple[bool, dict[str, str]]:
        if now >= self._ends:
            self._ends, self._used = now + seconds, 0
        self._used += 1
        return self._used <= limit, limit_headers(limit, max(0, limit - self._used), round(self._ends - now, 6))


def limit_headers(limit: int, remaining: int, seconds_left: float) -> dict[str, str]:
    return {
        "X-RateLimit-Limit": str(limit),
        "X-RateLimit-Remaining": str(remaining),
        "X-RateLimit-Reset": str(math.ceil(time.time() + seconds_left)),
        "Retry-After": str(math.ceil(seconds_left)),
    }
