"""Naming a request so that it can be found again in another run, whose threads take other turns."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lab.faults import token_of
from lab.gateway import Exchange, Gateway
from lab.wire import Request

PARTICULAR = re.compile(r"(?<=/)(?:[0-9a-f-]{32,}|[\d.]+|web\d[^/]*|operation-[^/]*)(?=/|$)")


@dataclass(frozen=True)
class Point:
    signature: str
    is_write: bool
    # For a write, how many of its signature come first. For a read, how many writes of any kind.
    after: int
    has_token: bool

    def __str__(self) -> str:
        return f"{self.signature} #{self.after + 1}" if self.is_write else f"{self.signature} after {self.after} writes"

    def matcher(self, gateway: Gateway) -> Callable[[Request], bool]:
        first, seen = len(gateway.log), 0

        def is_due(request: Request) -> bool:
            nonlocal seen
            if signature_of(request) != self.signature:
                return False
            seen += 1
            if self.is_write:
                return seen > self.after
            return sum(exchange.is_write for exchange in gateway.log[first:]) >= self.after

        return is_due


def signature_of(request: Request) -> str:
    filters = ",".join(sorted(request.query.keys() - {"alt", "fields", "requestId", "maxResults", "page", "page_size"}))
    return f"{request.method} {PARTICULAR.sub('*', request.path)}" + (f"?{filters}" if filters else "")


def points_of(recording: Sequence[Exchange]) -> list[Point]:
    """Every write, and every read but those that only repeat a poll with no new kind of write in between."""
    points: dict[object, Point] = {}
    writes: Counter[str] = Counter()
    for exchange in recording:
        signature, has_token = signature_of(exchange.request), token_of(exchange.request) is not None
        if exchange.is_write:
            points[signature, "write", writes[signature]] = Point(signature, True, writes[signature], has_token)
            writes[signature] += 1
        else:
            points.setdefault((signature, "read", len(writes)), Point(signature, False, writes.total(), has_token))
    return list(points.values())
