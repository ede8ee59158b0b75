"""HTTP requests and replies, as the gateway and the clouds behind it pass them around."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qs, urlsplit


@dataclass(frozen=True)
class Request:
    method: str
    target: str  # The path and the query, still percent-encoded.
    headers: dict[str, str] = field(default_factory=dict)  # Lower-case keys.
    body: bytes = b""
    base_url: str = "http://127.0.0.1"  # Where the client reached us; links in a reply start with it.

    @property
    def path(self) -> str:
        return urlsplit(self.target).path

    @property
    def query(self) -> dict[str, list[str]]:
        return parse_qs(urlsplit(self.target).query, keep_blank_values=True)

    def json(self) -> Any:
        return json.loads(self.body) if self.body else None


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, status: int, document: Any, headers: dict[str, str] | None = None) -> Response:
        return cls(status, json.dumps(document).encode(), {"Content-Type": "application/json", **(headers or {})})

    def json(self) -> Any:
        return json.loads(self.body) if self.body else None
