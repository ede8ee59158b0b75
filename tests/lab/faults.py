"""Faults, as interceptors for a Gateway in front of any cloud."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from .gateway import Forward, Gateway
from .gce import errors as gce_errors
from .wire import Request, Response

NOT_JSON = Response(200, b"<html><body>It works!</body></html>", {"Content-Type": "text/html"})


@dataclass
class Fault:
    """Hits the first request that `is_due` picks. The method that is named by `kind` says what happens to it."""

    kind: str
    gateway: Gateway
    is_due: Callable[[Request], bool]
    hang_seconds: float = 0  # Just past the client's timeout.
    kill_client: Callable[[], None] = lambda: None
    hit: Request | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def __call__(self, request: Request, forward: Forward) -> Response | None:
        with self._lock:
            if self.hit is None and self.is_due(request):
                self.hit = request
        if self.hit is None:
            return forward(request)
        if self.hit is request:
            inject: Callable[[Request, Forward], Response | None] = getattr(self, self.kind)
            return inject(request, forward)
        return self._answer_later_request(self.hit, request, forward)

    def refused(self, request: Request, forward: Forward) -> Response | None:
        return self.gateway.cloud.trouble("refused", request)

    def throttled(self, request: Request, forward: Forward) -> Response | None:
        return self.gateway.cloud.trouble("throttled", request)

    def error_before(self, request: Request, forward: Forward) -> Response | None:
        return self.gateway.cloud.trouble("unavailable", request)

    def error_after(self, request: Request, forward: Forward) -> Response | None:
        forward(request)
        return self.gateway.cloud.trouble("unavailable", request)

    def dropped(self, request: Request, forward: Forward) -> Response | None:
        forward(request)
        return None

    def hang(self, request: Request, forward: Forward) -> Response | None:
        self.gateway.closing.wait(self.hang_seconds)
        return None

    def late(self, request: Request, forward: Forward) -> Response | None:
        """Takes effect only after the client has given up."""
        self.gateway.closing.wait(self.hang_seconds)
        return self.dropped(request, forward)

    def not_json(self, request: Request, forward: Forward) -> Response | None:
        forward(request)
        return NOT_JSON

    def expired_token(self, request: Request, forward: Forward) -> Response | None:
        return self.gateway.cloud.trouble("expired_token", request)

    def gone(self, request: Request, forward: Forward) -> Response | None:
        return self.dropped(request, forward)

    def killed(self, request: Request, forward: Forward) -> Response | None:
        forward(request)
        self.kill_client()
        return None

    def killed_before(self, request: Request, forward: Forward) -> Response | None:
        self.kill_client()
        return None

    def _answer_later_request(self, hit: Request, request: Request, forward: Forward) -> Response | None:
        if self.kind == "gone":
            return None
        if self.kind == "refused" and _subject(request) == _subject(hit):
            return self.refused(request, forward)
        if self.kind == "expired_token" and token_of(request) == token_of(hit):
            return self.expired_token(request, forward)
        return forward(request)


@dataclass
class RefusedRead:
    """Answers one read with `status` (403, 404 or 503), and then every later read of the same endpoint."""

    status: int
    gateway: Gateway
    is_due: Callable[[Request], bool]
    endpoint_of: Callable[[Request], str]
    hit: Request | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def __call__(self, request: Request, forward: Forward) -> Response | None:
        with self._lock:
            if self.hit is None and self.is_due(request):
                self.hit = request
        if self.hit is None or self.endpoint_of(request) != self.endpoint_of(self.hit):
            return forward(request)
        return self._refusal(request)

    def _refusal(self, request: Request) -> Response:
        cloud = self.gateway.cloud
        match self.status, cloud.provider:
            case 403, "linode":
                return Response.of(403, {"errors": [{"reason": "Unauthorized"}]})
            case 404, "linode":
                return Response.of(404, {"errors": [{"reason": "Not found"}]})
            case 404, "gce":
                return gce_errors.not_found(request.path).response()
            case 404, _:
                return Response(404, b"<html><body>404 Not Found</body></html>", {"Content-Type": "text/html"})
        return cloud.trouble("refused" if self.status == 403 else "unavailable", request)


def token_of(request: Request) -> str | None:
    return request.headers.get("x-auth-token") or request.headers.get("authorization")


def _subject(request: Request) -> tuple[str, str, bytes]:
    return request.method, request.path, request.body
