"""What the five services share: routing, errors, microversions, body checks and paging."""

from __future__ import annotations

import re
import uuid
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, TypeVar
from urllib.parse import unquote, urlencode

from jsonschema.protocols import Validator

from ..history import Row, Table
from ..wire import Request, Response
from .state import OPERATOR_HEADER, State

Version = tuple[int, int]
Handler = TypeVar("Handler", bound=Callable[..., Response])

TAG_FILTERS: dict[str, Callable[[set[str], set[str]], bool]] = {
    "tags": lambda wanted, held: wanted <= held,
    "tags-any": lambda wanted, held: bool(wanted & held),
    "not-tags": lambda wanted, held: not wanted <= held,
    "not-tags-any": lambda wanted, held: not wanted & held,
}
_FAULT_NAMES = {
    400: "badRequest",
    403: "forbidden",
    404: "itemNotFound",
    409: "conflictingRequest",
    413: "overLimit",
    429: "overLimit",
    503: "serviceUnavailable",
}


class ApiError(Exception):
    def __init__(self, status: int, message: str, kind: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.kind = kind  # Neutron names its errors.


@dataclass(frozen=True)
class User:
    id: str
    name: str
    password: str
    project_id: str
    project_name: str
    is_admin: bool = False


NOBODY = User("", "", "", "", "")


@dataclass
class Call:
    request: Request
    user: User = NOBODY
    version: Version = (0, 0)

    @property
    def by_operator(self) -> bool:
        return OPERATOR_HEADER in self.request.headers

    @cached_property
    def request_id(self) -> str:
        return f"req-{uuid.uuid4()}"

    @cached_property
    def query(self) -> dict[str, list[str]]:
        return self.request.query

    @cached_property
    def body(self) -> dict[str, Any]:
        try:
            document = self.request.json()
        except ValueError:
            document = None
        if not isinstance(document, dict):
            raise ApiError(400, "Malformed request body")
        return document

    def param(self, name: str) -> str | None:
        """Of a repeated parameter, all services but Neutron take the last."""
        return self.query[name][-1] if name in self.query else None

    def listed(self, table: Table) -> list[Row]:
        return table.rows() if self.by_operator else table.lagged()

    def valid_body(self, validator: Validator) -> dict[str, Any]:
        for error in validator.iter_errors(self.body):
            reason = str(error.cause or error.message)
            if error.path and not (error.cause and error.validator_value == "name"):
                reason = f"Invalid input for field/attribute {error.path[-1]}. Value: {error.instance}. {reason}"
            raise ApiError(400, reason)
        return self.body

    def require_admin(self, rule: str) -> None:
        if not self.user.is_admin:
            raise ApiError(403, f"Policy doesn't allow {rule} to be performed.", "PolicyNotAuthorized")


def route(method: str, pattern: str, *, public: bool = False) -> Callable[[Handler], Handler]:
    """Marks a method as the answer to a path below the service's prefix. Each `{}` and group is an argument."""

    def mark(handler: Handler) -> Handler:
        expression = re.compile(pattern.replace("{}", "([^/]+)"))
        handler.__dict__.setdefault("routes", []).append((method, expression, public))
        return handler

    return mark


class Service:
    prefix: ClassVar[str]
    max_page: ClassVar[int | None] = 1000

    def __init__(self, state: State) -> None:
        self.state = state
        # In the order of definition, so that /servers/detail can come before /servers/{}.
        self._routes = [
            (*marked, getattr(self, name))
            for owner in reversed(type(self).__mro__)
            for name, member in vars(owner).items()
            for marked in getattr(member, "routes", ())
        ]

    def answer(self, call: Call, authenticate: Callable[[Request], User]) -> Response:
        path = self.local_path(call.request)
        for method, expression, public, handler in self._routes:
            if method == call.request.method and (match := expression.fullmatch(path)):
                if not public:
                    call.user = authenticate(call.request)
                    self.negotiate(call)
                response: Response = handler(call, *map(unquote, match.groups()))
                return response
        self.violation(call, "the simulator has no such route")
        raise ApiError(404, "The resource could not be found.", "HTTPNotFound")

    def local_path(self, request: Request) -> str:
        return request.path.removeprefix(self.prefix).rstrip("/")

    def negotiate(self, call: Call) -> None:
        """Sets the call's microversion, in the services that have them."""

    def headers(self, call: Call, request_id: str) -> dict[str, str]:
        return {"x-openstack-request-id": request_id}

    def error(self, error: ApiError) -> Response:
        fault = _FAULT_NAMES.get(error.status, "computeFault")
        return Response.of(error.status, {fault: {"code": error.status, "message": error.message}})

    def url(self, call: Call, path: str) -> str:
        return f"{call.request.base_url}{self.prefix}{path}"

    def violation(self, call: Call, what: str) -> None:
        if not call.by_operator:
            self.state.violations.append(f"{call.request.method} {call.request.target}: {what}")

    def filters(self, call: Call, known: Iterable[str]) -> dict[str, str]:
        """The filters that count. The real services drop the others in silence, and so list too much."""
        honoured = {name: values[-1] for name, values in call.query.items() if name in known}
        for name in call.query.keys() - honoured.keys() - {"limit", "marker"}:
            self.violation(call, f"the filter {name!r} is ignored")
        return honoured

    def guard_quotas(self, call: Call) -> None:
        if self.state.knobs.quotas_forbidden and not call.by_operator:
            call.require_admin("quotas:show")
        if self.state.knobs.quotas_hidden and not call.by_operator:
            raise ApiError(404, "The resource could not be found.", "HTTPNotFound")

    def page(self, call: Call, rows: list[Row], rank: Callable[[str], Any]) -> tuple[list[Row], str | None]:
        """One page in the order of rank, and the query for the next. A full page has a next, be it empty."""
        asked = call.param("limit") or "0"
        if not asked.isdecimal():
            raise ApiError(400, f"Limit must be an integer 0 or greater and not '{asked}'", "BadRequest")
        cap = None if call.by_operator else self.state.settings.page_size
        limit = min(filter(None, (int(asked), cap, self.max_page)), default=None)
        if marker := call.param("marker"):
            start = rank(marker)
            rows = [row for row in rows if rank(row["id"]) > start]
        rows = sorted(rows, key=lambda row: rank(row["id"]))[:limit]
        if len(rows) != limit:
            return rows, None
        return rows, urlencode({**call.query, "limit": limit, "marker": rows[-1]["id"]}, doseq=True)

    def collection(
        self, call: Call, key: str, rows: list[Row], view: Callable[[Row], Row], rank: Callable[[str], Any]
    ) -> Response:
        rows, query = self.page(call, rows, rank)
        document: Row = {key: [view(row) for row in rows]}
        if query:
            document[f"{key}_links"] = [{"rel": "next", "href": f"{call.request.base_url}{call.request.path}?{query}"}]
        return Response.of(200, document)

    def newest_first(self, key: str) -> int:
        if key not in self.state.serials:
            raise ApiError(400, f"marker [{key}] not found")
        return -self.state.serials[key]


def find(table: Mapping[str, Row], key: str, message: str, status: int = 404, kind: str = "") -> Row:
    if key not in table:
        raise ApiError(status, message.format(key), kind)
    return table[key]


def parse_version(text: str) -> Version:
    if not (match := re.fullmatch(r"([1-9]\d*)\.([1-9]\d*|0)", text)):
        raise ApiError(400, f"API Version String {text} is of invalid format. Must be of format MajorNum.MinorNum.")
    return int(match[1]), int(match[2])


def microversion(request: Request, service: str, oldest: str, newest: str, legacy_header: str = "") -> Version:
    named, _space, asked = request.headers.get("openstack-api-version", "").partition(" ")
    if named != service:
        asked = request.headers.get(legacy_header, oldest)
    version = parse_version(newest if asked == "latest" else asked)
    if not parse_version(oldest) <= version <= parse_version(newest):
        raise ApiError(
            406, f"Version {asked} is not supported by the API. Minimum is {oldest} and maximum is {newest}."
        )
    return version


def is_true(value: object) -> bool:
    return str(value).lower() in {"1", "true", "yes", "on"}


def closed(properties: Row, *required: str) -> Row:
    """The schema of an object that takes nothing else."""
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}
