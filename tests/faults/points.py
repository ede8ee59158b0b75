"""Names for requests, by which a request is found again in another run whose threads run in another order."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from lab.faults import token_of
from lab.gateway import Exchange, Gateway
from lab.wire import Request

ID_IN_PATH = re.compile(r"(?<=/)(?:[0-9a-f-]{32,}|[\d.]+|web\d[^/]*|(?:operation|req)-[^/]*)(?=/|$)")
PAGING = {"alt", "fields", "requestId", "maxResults", "page", "page_size"}


@dataclass(frozen=True)
class Point:
    """One request of a run."""

    signature: str
    is_write: bool
    # For a write, this many writes with its signature come first. For a read, this many writes of any kind do.
    after: int
    has_token: bool = field(default=True, compare=False)

    def __str__(self) -> str:
        return f"{self.signature} #{self.after + 1}" if self.is_write else f"{self.signature} after {self.after} writes"

    @classmethod
    def parse(cls, text: str) -> Point:
        if match := re.fullmatch(r"(.+) #(\d+)", text):
            return cls(match[1], True, int(match[2]) - 1)
        if match := re.fullmatch(r"(.+) after (\d+) writes", text):
            return cls(match[1], False, int(match[2]))
        raise ValueError(f"{text!r} does not name a request.")

    @property
    def is_collection(self) -> bool:
        """A 404 below an id does not count, because it is how a cloud says that the resource is gone."""
        path = self.signature.partition("?")[0]
        return path.startswith("GET ") and "*" not in path and path.endswith(("s", "/detail"))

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


def endpoint_of(request: Request) -> str:
    return f"{request.method} {ID_IN_PATH.sub('*', request.path)}"


def signature_of(request: Request) -> str:
    filters = ",".join(sorted(request.query.keys() - PAGING))
    return endpoint_of(request) + (f"?{filters}" if filters else "")


def points_of(requests: Sequence[Exchange]) -> list[Point]:
    """Every write and every read. A read that repeats counts again only after a new kind of write."""
    points: dict[object, Point] = {}
    writes: Counter[str] = Counter()
    for exchange in requests:
        signature, has_token = signature_of(exchange.request), token_of(exchange.request) is not None
        if exchange.is_write:
            points[signature, "write", writes[signature]] = Point(signature, True, writes[signature], has_token)
            writes[signature] += 1
        else:
            points.setdefault((signature, "read", len(writes)), Point(signature, False, writes.total(), has_token))
    return list(points.values())
