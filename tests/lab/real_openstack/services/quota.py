"""Quota checks count on row locks, which SQLite lacks: requests that race for the last place could all pass."""

from __future__ import annotations

import threading
from typing import Any


def with_exact_quota(application: Any, collection: str) -> Any:
    """The WSGI application, taking one create in this collection at a time."""
    creating = threading.Lock()

    def serialised(environ: dict[str, Any], start_response: Any) -> Any:
        if environ["REQUEST_METHOD"] == "POST" and environ["PATH_INFO"].endswith(collection):
            with creating:
                return application(environ, start_response)
        return application(environ, start_response)

    return serialised
