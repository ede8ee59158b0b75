"""Direct HTTP calls to a deployment's services."""

from __future__ import annotations

import contextlib
import http.client

from ..wire import Request, Response
from .config import PATIENCE
from .layout import Layout

# These describe one connection, or are added again by whoever sends the message on.
_NOT_PASSED_ON = {"connection", "content-length", "date", "host", "keep-alive", "server", "transfer-encoding"}


def send(layout: Layout, service: str, request: Request) -> Response:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", layout.ports[service], PATIENCE)) as connection:
        connection.request(request.method, request.target, request.body or None, _end_to_end(request.headers))
        reply = connection.getresponse()
        headers = {key: ", ".join(reply.headers.get_all(key, [])) for key in reply.headers}
        return Response(reply.status, reply.read(), _end_to_end(headers))


def _end_to_end(headers: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in headers.items() if key.lower() not in _NOT_PASSED_ON}
