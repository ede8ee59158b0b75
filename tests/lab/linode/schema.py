"""The part of OpenAPI's schemas that Linode uses, read strictly: an object has no field but those it lists.

A general validator would be too slow: a page of 500 instances has to be checked in milliseconds.
"""

from __future__ import annotations

from typing import Any

Schema = dict[str, Any]

_NAMES = {str: "string", int: "integer", float: "number", bool: "boolean", dict: "object", list: "array"}
UNKNOWN = "is not a known field"


def schema_of(shape: Any) -> Schema:
    """From shorthand such as `{"tags": [str], "metadata": {"user_data": str}}`. Anything may be null."""
    if isinstance(shape, dict):
        properties = {name: schema_of(inner) for name, inner in shape.items()}
        return {"type": "object", "nullable": True, "properties": properties}
    if isinstance(shape, list):
        return {"type": "array", "nullable": True, "items": {**schema_of(shape[0]), "nullable": False}}
    return {"type": _NAMES[shape], "nullable": True}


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
    elif actual == "array" and "items" in schema:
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
