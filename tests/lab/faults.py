"""Faults, as interceptors for a Gateway in front of any cloud."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from .gateway import Forward, Gateway
from .wire import Request, Response

NOT_JSON = Response(200, b"<html><body>It works!</body></html>", {"Content-Type": "text/html"})


@dataclass
class Fault:
    """Strikes the first request that `is_due` picks, in the way that the method named `kind` does."""

    kind: str
    gateway: Gateway
    is_due: Callable[[Request], bool]
    hang_seconds: float = 0  # Just past the client's timeout.
    kill_client: Callable[[], None] = lambda: None
    struck: Request | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def __call__(self, request: Request, forward: Forward) -> Response | None:
        with self._lock:
            if self.struck is None and self.is_due(request):
                self.struck = request
        if self.struck is None:
            return forward(request)
        if self.struck is request:
            strike: Callable[[Request, Forward], Response | None] = getattr(self, self.kind)
            return strike(request, forward)
        return self._aftermath(self.struck, request, forward)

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

    def _aftermath(self, struck: Request, request: Request, forward: Forward) -> Response | None:
        if self.kind == "gone":
            return None
        if self.kind == "refused" and _subject(request) == _subject(struck):
            return self.refused(request, forward)
        if self.kind == "expired_token" and token_of(request) == token_of(struck):
            return self.expired_token(request, forward)
        return forward(request)


def token_of(request: Request) -> str | None:
    return request.headers.get("x-auth-token") or request.headers.get("authorization")


def _subject(request: Request) -> tuple[str, str, bytes]:
    return request.method, request.path, request.body
