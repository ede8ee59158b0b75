"""Partial responses: the `fields` parameter."""

from __future__ import annotations

import re
from collections import deque
from typing import Any

from ..history import Row
from .contract import member, resolved
from .errors import breach

Selection = dict[str, "Selection"]  # Empty selects the whole value.


def parse(text: str, schema: Row) -> Selection:
    tokens = deque(re.findall(r"[,/()]|[^,/()\s]+", text))
    selection: Selection = {}
    _read_list(tokens, schema, selection)
    if tokens:
        raise breach(f"Invalid field selection {text}")
    return selection


def _read_list(tokens: deque[str], schema: Row, into: Selection) -> None:
    _read_path(tokens, schema, into)
    while _take(tokens, ","):
        _read_path(tokens, schema, into)


def _read_path(tokens: deque[str], schema: Row, into: Selection) -> None:
    name = tokens.popleft() if tokens else ""
    schema = resolved(schema.get("items", schema))
    inner = schema.get("additionalProperties", schema) if name == "*" else member(schema, name)
    if inner is None or name in ",/()":
        raise breach(f"Invalid field selection {name}")
    below = into.setdefault(name, {})
    if _take(tokens, "/"):
        _read_path(tokens, inner, below)
    elif _take(tokens, "("):
        _read_list(tokens, inner, below)
        if not _take(tokens, ")"):
            raise breach(f"Invalid field selection {name}(")


def _take(tokens: deque[str], token: str) -> bool:
    return bool(tokens and tokens[0] == token and tokens.popleft())


def select(value: Any, selection: Selection) -> Any:
    if not selection or not isinstance(value, (dict, list)):
        return value
    if isinstance(value, list):
        return [select(item, selection) for item in value]
    chosen = {
        name: select(item, selection.get(name, selection.get("*", {})))
        for name, item in value.items()
        if name in selection or "*" in selection
    }
    return {name: item for name, item in chosen.items() if item != {}}
