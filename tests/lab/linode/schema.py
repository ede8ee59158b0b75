"""The part of OpenAPI's schemas that Linode uses, read strictly: an object has no field but those it lists.

A general validator will not do. Linode's file closes objects inside `allOf`, which nothing can satisfy, leaves
others open, and a page of 500 instances has to be checked in milliseconds.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

Schema = dict[str, Any]

_NAMES = {str: "string", int: "integer", float: "number", bool: "boolean", dict: "object", list: "array"}
_SIZES = {str: ("minLength", "maxLength"), list: ("minItems", "maxItems")}
UNKNOWN = "is not a known field"


def schema_of(shape: Any) -> Schema:
    """From shorthand such as `{"tags": [str], "metadata": {"user_data": str}}`. Anything may be null."""
    if isinstance(shape, dict):
        properties = {name: schema_of(inner) for name, inner in shape.items()}
        return {"type": "object", "nullable": True, "properties": properties}
    if isinstance(shape, list):
        return {"type": "array", "nullable": True, "items": {**schema_of(shape[0]), "nullable": False}}
    return {"type": _NAMES[shape], "nullable": True}


def flatten(schema: Schema) -> Schema:
    """A copy with every `allOf` merged away."""
    flat: Schema = {}
    for part in [*map(flatten, schema.get("allOf", ())), schema]:
        for key, value in part.items():
            if key == "properties":
                known = flat.setdefault(key, {})
                known.update({name: {**known.get(name, {}), **flatten(inner)} for name, inner in value.items()})
            elif key == "items":
                flat[key] = flatten(value)
            elif key != "allOf":
                flat[key] = value
    return flat


def breaches(schema: Schema, value: Any, *, writing: bool = False) -> list[tuple[str, str]]:
    """Each as a field and what is wrong with it. Values are never quoted: they may be secrets."""
    found: list[tuple[str, str]] = []
    _walk(schema, value, "", writing, found)
    return [(where.lstrip("."), problem) for where, problem in found]


def _walk(schema: Schema, value: Any, where: str, writing: bool, found: list[tuple[str, str]]) -> None:
    actual = _NAMES.get(type(value))
    wanted = schema.get("type", actual)
    if value is None:
        if not schema.get("nullable"):
            found.append((where, "must not be null"))
    elif wanted != actual and (wanted, actual) != ("number", "integer"):
        found.append((where, f"must be of type {wanted}"))
    elif actual == "object":
        _walk_fields(schema, value, where, writing, found)
    else:
        found.extend((where, problem) for problem in _out_of_bounds(schema, value))
        if actual == "array" and "items" in schema:
            for index, item in enumerate(value):
                _walk(schema["items"], item, f"{where}[{index}]", writing, found)


def _walk_fields(
    schema: Schema, value: dict[str, Any], where: str, writing: bool, found: list[tuple[str, str]]
) -> None:
    if "properties" not in schema:
        return
    found.extend((f"{where}.{name}", "is required") for name in schema.get("required", ()) if name not in value)
    for name, item in value.items():
        inner = schema["properties"].get(name)
        if inner is None:
            found.append((f"{where}.{name}", UNKNOWN))
        elif writing and inner.get("readOnly"):
            found.append((f"{where}.{name}", "is read-only"))
        else:
            _walk(inner, item, f"{where}.{name}", writing, found)


def _out_of_bounds(schema: Schema, value: Any) -> Iterator[str]:
    if "enum" in schema and value not in schema["enum"]:
        yield "is not one of the listed values"
    if "pattern" in schema and not re.search(schema["pattern"], value):
        yield f"does not match {schema['pattern']}"
    low, high = _SIZES.get(type(value), ("minimum", "maximum"))
    size = len(value) if type(value) in _SIZES else value
    for bound in (low, high):
        if bound in schema and (size < schema[low] if bound == low else size > schema[high]):
            yield f"is past its {bound} of {schema[bound]}"
