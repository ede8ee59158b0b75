"""Time for the simulators: things that happen later, and lists that trail behind.

Nothing here locks or runs a thread. A simulator takes its one lock, calls `Timeline.advance`, and then answers.
"""

from __future__ import annotations

import contextlib
import heapq
import itertools
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from .cloud import Settings

Row = dict[str, Any]


class Timeline:
    """Runs callbacks at simulated times."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._pending: list[tuple[float, int, Callable[[], object]]] = []
        self._order = itertools.count()
        self._running_at: float | None = None
        self._hurried: deque[Callable[[], object]] | None = None

    def now(self) -> float:
        """Inside a callback, the time at which it was due, so that it does not matter how late it runs."""
        return self.settings.now() if self._running_at is None else self._running_at

    def after(self, seconds: float, callback: Callable[[], object]) -> None:
        if self._hurried is None:
            due = self.now() + seconds - self.settings.postponed
            heapq.heappush(self._pending, (due, next(self._order), callback))
        else:
            self._hurried.append(callback)

    @property
    def is_hurried(self) -> bool:
        return self._hurried is not None

    @contextlib.contextmanager
    def hurried(self) -> Iterator[None]:
        """For an operator: what starts in here is finished on exit, and lists show it. Other work keeps its pace."""
        self._hurried = deque()
        try:
            yield
            while self._hurried:
                self._hurried.popleft()()
        finally:
            self._hurried = None

    def advance(self) -> None:
        """Run all that is due, in order, including what those callbacks schedule."""
        until, postponed = self.settings.now(), self.settings.postponed
        try:
            while self._pending and self._pending[0][0] + postponed <= until:
                due, _order, callback = heapq.heappop(self._pending)
                self._running_at = due + postponed
                callback()
        finally:
            self._running_at = None


class Table(Mapping[str, Row]):
    """Rows by id, oldest first. As a mapping it is fresh; `lagged` is what a list request sees.

    Never mutate a row or anything inside it: the lagged view shares it. Use `put`, `change` and `remove`.
    """

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._rows: dict[str, Row] = {}
        self._lagged: dict[str, Row] = {}
        self._unseen: deque[tuple[float, str, Row | None]] = deque()

    def __getitem__(self, key: str) -> Row:
        return self._rows[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def rows(self) -> list[Row]:
        return list(self._rows.values())

    def put(self, key: str, row: Row) -> Row:
        self._rows[key] = row
        self._record(key, row)
        return row

    def change(self, key: str, /, **fields: Any) -> Row:
        return self.put(key, {**self._rows[key], **fields})

    def remove(self, key: str) -> Row:
        row = self._rows.pop(key)
        self._record(key, None)
        return row

    def lagged(self) -> list[Row]:
        """The rows as they were `list_lag` seconds ago. A change made while there was no lag is never hidden."""
        self._catch_up()
        return list(self._lagged.values())

    def settle(self) -> None:
        """Let lists show every change so far, as after seeding or an operator's work."""
        self._lagged = dict(self._rows)
        self._unseen.clear()

    def _record(self, key: str, row: Row | None) -> None:
        if self._timeline.is_hurried:
            self._unseen = deque(change for change in self._unseen if change[1] != key)
            self._show(key, row)
        else:
            self._unseen.append((self._timeline.now(), key, row))
            self._catch_up()

    def _catch_up(self) -> None:
        horizon = self._timeline.now() - self._timeline.settings.list_lag
        while self._unseen and self._unseen[0][0] <= horizon:
            _at, key, row = self._unseen.popleft()
            self._show(key, row)

    def _show(self, key: str, row: Row | None) -> None:
        if row is None:
            self._lagged.pop(key, None)
        else:
            self._lagged[key] = row
