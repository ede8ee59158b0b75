"""Routes, calls and refusals: the vocabulary that the handlers share."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, TypeVar

from .schema import Schema, schema_of

if TYPE_CHECKING:
    from .account import Account

Found = TypeVar("Found")


class Refusal(Exception):
    def __init__(self, reason: str, field: str | None = None, status: int = 400) -> None:
        super().__init__(reason)
        self.reason = reason
        self.field = field
        self.status = status


def not_found() -> Refusal:
    return Refusal("Not found", status=404)


def find(rows: Mapping[str, Found], key: object, field: str | None = None) -> Found:
    """A missing thing is a 404 when the path names it, and a 400 when a field does."""
    try:
        return rows[str(key)]
    except KeyError:
        raise (Refusal(f"{field} is not valid", field) if field else not_found()) from None


def chosen(label: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(label, pattern) for pattern in patterns)


@dataclass(frozen=True)
class Call:
    account: Account
    ids: tuple[str, ...]  # The variable parts of the path.
    body: dict[str, Any]  # Without its nulls.
    flag: Callable[[str], None]  # Records something that Linode would let pass in silence.


Handler = Callable[[Call], Any]


@dataclass(frozen=True)
class Route:
    method: str
    template: str
    pattern: re.Pattern[str]
    handler: Handler
    body: Schema
    filterable: frozenset[str] | None  # None unless the reply is a page.
    bucket: str


class Routes(list[Route]):
    """In a template, `{}` stands for one segment and `{image}` for an image's id, which holds a slash."""

    def on(
        self, line: str, body: dict[str, Any] | None = None, *, filterable: str | None = None, bucket: str = "other"
    ) -> Callable[[Handler], Handler]:
        method, template = line.split()
        pattern = re.compile(template.replace("{}", "([^/]+)").replace("{image}", "(.+)"))
        fields = None if filterable is None else frozenset(filterable.split())

        def register(handler: Handler) -> Handler:
            plain = template.replace("{image}", "{}")
            self.append(Route(method, plain, pattern, handler, schema_of(body or {}), fields, bucket))
            return handler

        return register

    def page(self, template: str, filterable: str = "", bucket: str = "list") -> Callable[[Handler], Handler]:
        """For a handler that returns every row, and leaves filtering and paging to the simulator."""
        return self.on(f"GET {template}", filterable=filterable, bucket=bucket)

    def match(self, method: str, path: str) -> tuple[Route, tuple[str, ...]] | None:
        for route in self:
            if route.method == method and (found := route.pattern.fullmatch(path)):
                return route, found.groups()
        return None
