"""The simulator's front: authentication, routing, checks and the reply."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import threading
import time
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import parse_qs, unquote

from ..cloud import Host, Settings, Trouble
from ..history import Row
from ..wire import Request, Response
from . import auth, catalog, contract, errors, guest, partial, reads
from .links import API_PATH, HOME, PROJECT, PROJECT_NUMBER, ROOT, parent
from .networking import ips_of
from .operations import WRITES, Operations
from .switches import Knobs, Quirks
from .world import Call, World

_WAITS = ("zoneOperations.wait", "regionOperations.wait", "globalOperations.wait")
_WAIT_SECONDS = 120
# The collections that we may read in other people's projects.
_SHARED = {catalog.IMAGE_PROJECT: ("images", "imageFamilyViews"), catalog.HOST_PROJECT: ("networks", "subnetworks")}
_OTHER_REASONS = {"forbidden": "accessDenied", "notFound": "resourceNotFound"}


class GceSimulator:
    provider = "gce"

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.violations: list[str] = []
        self.strict = True  # False keeps a client's breaches out of violations. Our own replies are always checked.
        self._world = World(settings)
        self._operations = Operations(self._world)
        self._tokens = auth.Tokens()
        self._replies = contract.ReplyInspector()
        self._lock = threading.RLock()
        self._minute = self._requests_this_minute = 0
        catalog.seed(self._world)
        contract.document()  # Slow to load, and a first request that timed out for it would be our fault.

    @property
    def quirks(self) -> Quirks:
        return self._world.quirks

    @quirks.setter
    def quirks(self, quirks: Quirks) -> None:
        self._world.quirks = quirks

    @property
    def knobs(self) -> Knobs:
        return self._world.knobs

    @contextlib.contextmanager
    def world(self) -> Iterator[World]:
        """The cloud as it is now, held still."""
        with self._lock:
            self._world.timeline.advance()
            yield self._world

    def environment(self, base_url: str, directory: Path) -> dict[str, str]:
        return {
            "GCP_PROJECT": PROJECT,
            "GCP_AUTH_KIND": "accesstoken",
            "GCP_ACCESS_TOKEN": auth.ACCESS_TOKEN,
            "CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE": base_url + API_PATH,
        }

    def service_account_key(self, base_url: str) -> Row:
        return auth.service_account_key(base_url)

    def expire_tokens(self) -> None:
        """Every token so far stops working, the one in `environment` too. A key can buy a new one."""
        self._tokens.scopes = {}

    def is_write(self, request: Request) -> bool:
        is_wait = request.path.endswith("/wait") and parent(parent(request.path)).endswith("/operations")
        return _verb(request) not in ("GET", "HEAD") and request.path != auth.TOKEN_PATH and not is_wait

    def trouble(self, kind: Trouble, request: Request) -> Response:
        if request.path == auth.TOKEN_PATH:
            status, error = {"throttled": (429, "rate_limit_exceeded"), "unavailable": (503, "internal_failure")}.get(
                kind, (400, "invalid_grant")
            )
            return Response.of(status, {"error": error, "error_description": "No token was issued."})
        refusals = {
            "refused": errors.forbidden("compute.resources.use", request.path.removeprefix(API_PATH)),
            "throttled": errors.rate_limited(),
            "unavailable": errors.internal(),
            "expired_token": errors.unauthenticated(),
        }
        return self._refusal(refusals[kind])

    def hosts(self) -> list[Host]:
        with self.world() as world:
            return [_host(world, row) for row in world.every("instances") if row["status"] == "RUNNING"]

    def handle(self, request: Request) -> Response:
        if (request.method, request.path) == ("POST", auth.TOKEN_PATH):
            return self._tokens.grant(request)
        try:
            return self._answer(request)
        except errors.ApiError as error:
            if isinstance(error, errors.BreachError):
                self._complain(request, error.message)
            return self._refusal(error)

    def _refusal(self, error: errors.ApiError) -> Response:
        if not self.quirks.usual_reasons:
            error = dataclasses.replace(error, reason=_OTHER_REASONS.get(error.reason, error.reason))
        return error.response()

    def _complain(self, request: Request, message: str) -> None:
        if self.strict:
            self.violations.append(f"{request.method} {request.path}: {message}")

    def _answer(self, request: Request) -> Response:
        self._tokens.check(request)
        method, call = self._read(request)
        name, schema, root = method["id"].removeprefix("compute."), method.get("response"), request.base_url + API_PATH
        if name not in WRITES and name not in reads.READS and name not in _WAITS:
            self.violations.append(f"{name} is not simulated")
            raise errors.ApiError(501, "notImplemented", f"The lab does not simulate {name}.")
        selection = partial.parse(call.parameters["fields"], schema) if call.parameters.get("fields") else {}
        with self.world() as world:
            self._admit(name, call)
            if name in WRITES:
                reply = self._operations.submit(name, call, lambda message: self._complain(request, message))
            elif name in _WAITS:
                reply = world.get(parent(call.path))
            elif name.endswith(".list"):
                reply = reads.listing(world, call, schema, root)
            elif name.endswith(".aggregatedList"):
                reply = reads.aggregated(world, call, schema, root)
            else:
                reply = reads.get(world, name, call)
        if name in _WAITS and self.quirks.wait_blocks:
            reply = self._wait(reply)
        self.violations += [f"The reply to {name}: {each}" for each in self._replies.breaches(reply, schema)]
        body = json.dumps(partial.select(reply, selection)).replace(ROOT, root)
        return Response(200, body.encode(), {"Content-Type": "application/json; charset=UTF-8"})

    def _read(self, request: Request) -> tuple[Row, Call]:
        segments = [unquote(segment) for segment in request.path.removeprefix(API_PATH).split("/")]
        method = contract.route(_verb(request), segments) if request.path.startswith(API_PATH) else None
        if method is None:
            raise errors.BreachError(404, "notFound", "The API has no such method.")
        version = request.headers.get("x-goog-api-version", "")
        method = contract.as_of(method, version)
        given, content = request.query, request.body
        if _verb(request) != request.method:
            given, content = {**given, **parse_qs(content.decode(), keep_blank_values=True)}, b""
        for template, segment in zip(method["path"].split("/"), segments, strict=True):
            if template.startswith("{"):
                given.setdefault(template.strip("{+}"), []).append(segment)
        inspection = contract.Inspection(method["id"])
        parameters = inspection.parameters(method, given)
        if method["id"].endswith(".aggregatedList") and version >= contract.PARTIAL_SUCCESS_SINCE:
            parameters["returnPartialSuccess"] = True
        try:
            body = json.loads(content or "{}")
        except ValueError:
            raise errors.BreachError(400, "parseError", "Invalid JSON payload received.") from None
        if "request" in method:
            body = inspection.value(body, method["request"], "resource")
        elif body:
            inspection.tolerated.append("This method takes no body")
        for message in inspection.tolerated:
            self._complain(request, message)
        if inspection.refused:
            raise errors.breach("; ".join(inspection.refused))
        if segments[1] == PROJECT_NUMBER:
            segments[1] = PROJECT
        return method, Call("/".join(segments), parameters, body)

    def _admit(self, name: str, call: Call) -> None:
        minute = int(self.settings.now() // 60)
        self._requests_this_minute = self._requests_this_minute + 1 if minute == self._minute else 1
        self._minute = minute
        if self.knobs.requests_per_minute is not None and self._requests_this_minute > self.knobs.requests_per_minute:
            raise errors.rate_limited()
        project = call.path.split("/")[1]
        if project != PROJECT and project not in _SHARED:
            raise errors.not_found(f"projects/{project}")
        is_foreign = project != PROJECT and name.partition(".")[0] not in _SHARED[project]
        if is_foreign or any(fnmatchcase(name, pattern) for pattern in self.knobs.forbidden):
            raise errors.forbidden(f"compute.{name}", call.path)
        for kind in ("zone", "region"):
            place = call.parameters.get(kind)
            if place and name != f"{kind}s.get" and not self._world.find(f"{HOME}/{kind}s/{place}"):
                raise errors.invalid(kind, place, f"Unknown {kind}.")
            if place in self.knobs.unreachable_zones and name.partition(".")[0] in ("instances", "disks", "addresses"):
                raise errors.unreachable(f"{kind}s/{place}")

    def _wait(self, operation: Row) -> Row:
        """Sleeps without the lock, and in short spells, as a delete can end an insert early."""
        deadline = time.monotonic() + _WAIT_SECONDS / self.settings.speed
        while True:
            with self.world() as world:
                due = self._operations.due.get(operation["id"])
                if due is None or time.monotonic() >= deadline:
                    return world.fresh(operation)
            time.sleep(min(0.25, max(0, due - self.settings.now()) / self.settings.speed))


def _host(world: World, instance: Row) -> Host:
    disk = world.boot_disk(instance)
    has_ssh, access = guest.has_ssh(world, instance), guest.access(world, instance) if world.settings.bare else None
    return Host(instance["id"], instance["name"], ips_of(instance), disk["id"] if disk else "", has_ssh, access)


def _verb(request: Request) -> str:
    """The SDK sends a GET with a long URL as a POST."""
    overridden = request.method == "POST" and request.headers.get("x-http-method-override") == "GET"
    return "GET" if overridden else request.method
