"""The API's front door: tokens, rate limits, routing, and the checks on all that passes."""

from __future__ import annotations

import contextlib
import functools
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ..cloud import Host, Settings, Trouble
from ..history import Row
from ..wire import Request, Response
from . import (
    addresses,
    contract,
    creation,
    devices,
    disks,
    firewalls,
    instances,
    interfaces,
    lookups,
    rebuilding,
    resizing,
    volumes,
)
from .access import access_to
from .account import Account
from .api import Call, Refusal, Route, Routes, not_found
from .catalog import NO_SSH_IMAGE
from .knobs import Knobs, Quirks
from .listing import Filter, paginate
from .schema import UNKNOWN, breaches
from .throttle import Window, limit_headers

TOKEN = "5ec2e7" * 10 + "1ab0"

_AREAS = (creation, instances, resizing, rebuilding, disks, volumes, addresses, firewalls, devices, interfaces, lookups)
_ROUTES = Routes(route for area in _AREAS for route in area.routes)
_DENIALS = {401: "Your OAuth token is not authorized to use this endpoint.", 403: "Unauthorized"}
_TROUBLES = {
    "refused": (400, "This request cannot be carried out. Please open a support ticket."),
    "throttled": (429, "Too many requests"),
    "unavailable": (503, "Service unavailable"),
    "expired_token": (401, "Invalid Token"),
}

Flag = Callable[[str], None]


class LinodeSimulator:
    provider = "linode"

    def __init__(self, settings: Settings) -> None:
        contract.load()  # A missing spec stops the lab here, and not at the first request.
        self.settings = settings
        self.account = Account(settings)
        self.violations: list[str] = []
        self.strict = True  # False records no violation, for clients that are not ours.
        self.throttled: Counter[str] = Counter()  # The 429s that the rate limits gave, by bucket.
        self.forbidden: dict[str, int] = {}
        self._windows: dict[str, Window] = defaultdict(Window)
        self._lock = threading.RLock()

    @property
    def knobs(self) -> Knobs:
        return self.account.knobs

    @property
    def quirks(self) -> Quirks:
        return self.account.quirks

    @quirks.setter
    def quirks(self, quirks: Quirks) -> None:
        self.account.quirks = quirks

    def forbid(self, pattern: str, status: int = 401) -> None:
        """Deny each request whose method and path, as in `GET /account/events`, hold this regular expression.

        A token that lacks the scope gets 401, and a user who lacks the grant 403.
        """
        self.forbidden[pattern] = status

    @contextlib.contextmanager
    def present(self) -> Iterator[Account]:
        """The account as it is now, with no request under way."""
        with self._lock:
            self.account.timeline.advance()
            yield self.account

    def environment(self, base_url: str, directory: Path) -> dict[str, str]:
        return {"LINODE_API_URL": f"{base_url}/", "LINODE_API_TOKEN": TOKEN}

    def is_write(self, request: Request) -> bool:
        return request.method not in ("GET", "HEAD")

    def trouble(self, kind: Trouble, request: Request) -> Response:
        status, reason = _TROUBLES[kind]
        headers = limit_headers(1600, 0, 1) if kind == "throttled" else {}
        return Response.of(status, self._errors(Refusal(reason)), headers)

    def hosts(self) -> list[Host]:
        with self.present() as account:
            running = (row for row in account.instances.rows() if row["status"] == "running")
            return [_host(account, row) for row in running if not account.machines[str(row["id"])].rebooting]

    def handle(self, request: Request) -> Response:
        flag = functools.partial(self._flag, request)
        versioned = re.fullmatch(r"/(v4|v4beta)(/.*?)/?", unquote(request.path))
        found = versioned and _ROUTES.match(request.method, versioned[2])
        if not versioned or not found:
            flag("the simulator has no such operation")
            return Response.of(404, self._errors(not_found()))
        route, ids = found
        described = contract.operation(route.method, route.template) if self.strict else None
        headers: dict[str, str] = {}
        with self.present():
            try:
                self._authorize(request, versioned[1], versioned[2])
                if (route.method, route.bucket) == ("DELETE", "reserved_ip"):
                    self._count("release_ip", headers)
                self._count(route.bucket, headers)
                call = Call(self.account, ids, _body(request, route, described, flag), flag)
                status, document = 200, self._answer(request, route, call, described)
            except Refusal as refusal:
                status, document = refusal.status, self._errors(refusal)
            if described and status == 200:
                for field, problem in breaches(described.reply, document):
                    flag(f"in the reply, {field} {problem}")
            return Response.of(status, document, headers)

    def _flag(self, request: Request, problem: str) -> None:
        if self.strict:
            self.violations.append(f"{request.method} {request.path}: {problem}")

    def _errors(self, refusal: Refusal) -> Row:
        named = refusal.field or self.quirks.null_error_field
        return {"errors": [{"reason": refusal.reason, **({"field": refusal.field} if named else {})}]}

    def _authorize(self, request: Request, version: str, path: str) -> None:
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            raise Refusal("Invalid Token", status=401)
        if self.quirks.reserved_ips_need_beta and version == "v4" and path.startswith("/networking/reserved/"):
            raise not_found()
        for pattern, status in self.forbidden.items():
            if re.search(pattern, f"{request.method} {path}"):
                raise Refusal(_DENIALS[status], status=status)

    def _count(self, bucket: str, headers: dict[str, str]) -> None:
        if bucket not in self.knobs.rate_limits:
            return
        limit, seconds = self.knobs.rate_limits[bucket]
        if bucket == "create_instance" and self.quirks.low_create_limit:
            limit = min(limit, 8)
        admitted, state = self._windows[bucket].admit(self.settings.now(), limit, seconds)
        headers.update(state)
        if not admitted:
            self.throttled[bucket] += 1
            raise Refusal("Too many requests", status=429)
        if not self.quirks.retry_after_on_every_reply:
            del headers["Retry-After"]

    def _answer(self, request: Request, route: Route, call: Call, described: contract.Operation | None) -> Any:
        query, header = request.query, request.headers.get("x-filter")
        for name in sorted(query.keys() - (() if route.filterable is None else ("page", "page_size"))):
            call.flag(f"the query parameter {name} is not known")
        if route.filterable is None:
            if header:
                call.flag("only a list can be filtered")
            return route.handler(call)
        rows = route.handler(call)
        if header and self.quirks.short_filters and len(header) > 4096:
            raise Refusal("Request Header Or Cookie Too Large")
        if header and route.template == "/account/events" and '"+or"' in header and not self.quirks.events_take_or:
            raise Refusal("Could not apply filter", "X-Filter")
        try:
            if header:
                caseless = {"tags", "label"} if self.quirks.label_filter_ignores_case else {"tags"}
                filterable = route.filterable & described.filterable if described else route.filterable
                rows = Filter(header, filterable, caseless, self.quirks.tags_in_or_match_all).apply(rows)
            return paginate(rows, query, self.settings.page_size)
        except Refusal as refusal:
            call.flag(f"{refusal.field}: {refusal.reason}")
            raise


def _host(account: Account, row: Row) -> Host:
    machine = account.machines[str(row["id"])]
    working = (*row["ipv4"], *(address["address"] for address in machine.vpc_ips if address["active"]))
    access = access_to(account, machine) if account.settings.bare else None
    return Host(machine.key, row["label"], working, machine.boot_disk, machine.image != NO_SSH_IMAGE, access)


def _body(request: Request, route: Route, described: contract.Operation | None, flag: Flag) -> Row:
    try:
        body = request.json() if request.body else {}
    except ValueError:
        body = None
    if not isinstance(body, dict):
        flag("the body is not a JSON object")
        raise Refusal("Invalid JSON")
    own = breaches(route.body, body)
    specified = breaches(described.request, body, writing=True) if described else []
    for field, problem in dict.fromkeys(own + specified):
        flag(f"{field} {problem}")
    for field, problem in own:
        if problem != UNKNOWN:
            raise Refusal(f"{field} {problem}", field)
    return dict(_without_nulls(body))


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_nulls(inner) for name, inner in value.items() if inner is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value
