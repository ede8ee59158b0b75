"""On PYTHONPATH, keeps every Python process on loopback: two of the peers have their provider's address built in."""

from __future__ import annotations

import re
import socket
from collections.abc import Callable
from typing import Any

_LOOPBACK = re.compile(r"localhost|127(\.\d{1,3}){3}")


def guarded(resolve: Callable[..., Any]) -> Callable[..., Any]:
    def resolve_loopback(host: Any, *arguments: Any, **keywords: Any) -> Any:
        if not _LOOPBACK.fullmatch(str(host)):
            raise PermissionError(f"{host} is outside the lab")
        return resolve(host, *arguments, **keywords)

    return resolve_loopback


if __name__ == "sitecustomize":
    # Every HTTP client here goes through this call. An audit hook would slow all that a benchmark measures.
    socket.getaddrinfo = guarded(socket.getaddrinfo)
