"""A Runtime with a clock of its own and no threads."""

from __future__ import annotations

import math
import queue
import random
from collections.abc import Callable
from typing import TypeVar

from ansible_collections.hardened.cloud.plugins.module_utils._engine.requests.runtime import Runtime

T = TypeVar("T")


class VirtualRuntime(Runtime):
    """Work that is started runs, in a seeded order, whenever someone waits for an answer."""

    def __init__(self, seed: int = 0) -> None:
        super().__init__(lambda: self.is_interrupted or self.clock > self.gives_up_at)
        self.gives_up_at = math.inf  # Ends a task that would otherwise hang the test.
        self.is_interrupted = False
        self.clock = 1000.0
        self._waiting: list[Callable[[], None]] = []
        self._random = random.Random(seed)

    def now(self) -> float:
        return self.clock

    def seconds_since_1970(self) -> float:
        return 1_800_000_000 + self.clock

    def sleep(self, seconds: float) -> None:
        self.clock += max(seconds, 1e-6)

    def start(self, work: Callable[[], None]) -> None:
        self._waiting.append(work)

    def receive(self, events: queue.SimpleQueue[T], seconds: float) -> T | None:
        while events.empty() and self._waiting:
            self._run_one()
        if events.empty():
            self.sleep(seconds)
            return None
        return events.get()

    def run_stragglers(self) -> None:
        """As threads would, that are still alive when the result is written."""
        while self._waiting:
            self._run_one()

    def _run_one(self) -> None:
        self._waiting.pop(self._random.randrange(len(self._waiting)))()
