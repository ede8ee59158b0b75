"""Linode's own OpenAPI file as a second judge of requests and replies, where a copy lies beside the checkout."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .amendments import amend
from .schema import Schema, flatten

SPEC_FILE = Path(__file__).resolve().parents[4] / "shared" / "facts" / "linode-openapi.json"


@dataclass(frozen=True)
class Operation:
    request: Schema
    reply: Schema
    error: Schema
    filterable: frozenset[str]


@functools.cache
def operation(spec_file: Path, method: str, template: str) -> Operation | None:
    """None without the file, or for an operation that it lacks."""
    described = _paths(spec_file).get(template, {}).get(method.lower())
    if described is None:
        return None
    request = _json_schema(described.get("requestBody", {})) or {"properties": {}}
    reply = _json_schema(described["responses"]["200"])
    error = _json_schema(described["responses"].get("default", {}))
    row = reply.get("properties", {}).get("data", {}).get("items")
    amend(method, template, request, row or reply, error)
    return Operation(request, reply, error, frozenset(_filterable(row or {})))


@functools.cache
def _paths(spec_file: Path) -> dict[str, Schema]:
    if not spec_file.exists():
        return {}
    paths = json.loads(spec_file.read_bytes())["paths"]
    return {re.sub(r"\{\w+\}", "{}", path.removeprefix("/{apiVersion}")): item for path, item in paths.items()}


def _json_schema(message: Schema) -> Schema:
    return flatten(message.get("content", {}).get("application/json", {}).get("schema", {}))


def _filterable(schema: Schema, prefix: str = "") -> Iterator[str]:
    for name, inner in schema.get("properties", {}).items():
        if inner.get("filterable") or "__Filterable__" in inner.get("description", ""):
            yield prefix + name
        yield from _filterable(inner, f"{prefix}{name}.")
