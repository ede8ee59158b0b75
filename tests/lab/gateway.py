"""The one HTTP layer in front of any cloud: it logs requests, adds latency and lets faults in."""

from __future__ import annotations

import contextlib
import functools
import socket
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from .cloud import Cloud
from .wire import Request, Response

Forward = Callable[[Request], Response | None]
# Returns the reply, or None to drop the connection. The request takes effect only if it is passed to Forward.
Interceptor = Callable[[Request, Forward], Response | None]


@dataclass
class Exchange:
    request: Request
    is_write: bool
    at: float
    status: int | None = None


class Gateway:
    def __init__(self, cloud: Cloud, latency: float = 0) -> None:
        self.cloud = cloud
        self.latency = latency
        self.interceptors: list[Interceptor] = []
        self.log: list[Exchange] = []
        self.closing = threading.Event()
        self._server = _Server(("127.0.0.1", 0), functools.partial(_Handler, self))
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Gateway:
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def writes(self) -> list[Exchange]:
        return [exchange for exchange in self.log if exchange.is_write]

    def answer(self, request: Request) -> Response | None:
        exchange = Exchange(request, self.cloud.is_write(request), time.monotonic())
        self.log.append(exchange)
        time.sleep(self.latency)
        forward: Forward = self._ask_cloud
        for interceptor in reversed(self.interceptors):
            forward = functools.partial(_through, interceptor, forward)
        response = forward(request)
        exchange.status = response.status if response else None
        return response

    def _ask_cloud(self, request: Request) -> Response:
        try:
            return self.cloud.handle(request)
        except Exception:
            # A module would retry past a 500, and so hide the lab's own bug.
            self.cloud.violations.append(f"{request.method} {request.target} crashed:\n{traceback.format_exc()}")
            return Response(500, b"the lab crashed")


def _through(interceptor: Interceptor, forward: Forward, request: Request) -> Response | None:
    return interceptor(request, forward)


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024
    block_on_close = False


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, gateway: Gateway, *args: Any) -> None:
        self.gateway = gateway
        with contextlib.suppress(ConnectionError):  # Clients are killed on purpose.
            super().__init__(*args)

    def serve(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionAbortedError
        headers = {key.lower(): value for key, value in self.headers.items()}
        response = self.gateway.answer(Request(self.command, self.path, headers, body, self.gateway.url))
        if response is None:
            self.close_connection = True
            with contextlib.suppress(OSError):
                self.connection.shutdown(socket.SHUT_RDWR)
            return
        self.send_response(response.status)
        for key, value in {**response.headers, "Content-Length": str(len(response.body))}.items():
            self.send_header(key, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(response.body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def log_message(self, *args: Any) -> None:
        """The gateway keeps its own log."""
