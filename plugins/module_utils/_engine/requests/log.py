# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The list of HTTP requests that a result shows from -vvv on. It leaves out queries, headers and bodies."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qs, urlsplit


@dataclass
class RequestLog:
    entries: list[dict[str, Any]] = field(default_factory=list)

    def attach_to(self, session: Any) -> None:
        """Log all that a `requests` session sends. A response hook would miss a request that gets no reply."""
        for prefix, adapter in list(session.adapters.items()):
            session.mount(prefix, _LoggingAdapter(adapter, self))


@dataclass
class _LoggingAdapter:
    adapter: Any
    log: RequestLog

    def send(self, request: Any, **options: Any) -> Any:
        url, started = urlsplit(request.url), time.monotonic()
        request_id = parse_qs(url.query).get("requestId", [None])[0]  # On GCE the client chooses the id.
        entry = {"method": request.method, "path": url.path, "status": None, "seconds": None, "request_id": request_id}
        self.log.entries.append(entry)
        try:
            response = self.adapter.send(request, **options)
        finally:
            entry["seconds"] = round(time.monotonic() - started, 3)
        ids = (value for name, value in response.headers.items() if name.lower().endswith("request-id"))
        entry.update(status=response.status_code, request_id=next(ids, request_id))
        return response

    def close(self) -> None:
        self.adapter.close()
