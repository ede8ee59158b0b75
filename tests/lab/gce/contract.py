"""Routing and checking by the discovery document that ships in the SDK."""

from __future__ import annotations

import functools
import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..history import Row

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
    "array": (list,),
    "object": (dict,),
}
PARTIAL_SUCCESS_SINCE = "2026-09-01"  # From this version on, an aggregated list always returns partial results.
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,20}")


@functools.cache
def document() -> Row:
    from googleapiclient.discovery_cache import get_static_doc

    newer = os.environ.get("LAB_GCE_DISCOVERY")  # For a run under an old SDK.
    return json.loads(Path(newer).read_bytes() if newer else get_static_doc("compute", "v1"))


@functools.cache
def _routes() -> Row:
    """A tree of path segments, in which None stands for a parameter. Its leaves are keyed by (verb,)."""
    tree: dict[Any, Any] = {}
    for resource in document()["resources"].values():
        for method in resource["methods"].values():
            node = tree
            for segment in method["path"].split("/"):
                node = node.setdefault(None if segment.startswith("{") else segment, {})
            node[(method["httpMethod"],)] = method
    return tree


def route(verb: str, segments: list[str]) -> Row | None:
    nodes: list[Any] = [_routes()]
    for segment in segments:
        nodes = [node[key] for node in nodes for key in (segment, None) if key in node]
    return next((node[(verb,)] for node in nodes if (verb,) in node), None)


def as_of(method: Row, version: str) -> Row:
    """The method in the API version that a client asks for. Older SDKs ask for none."""
    if not method["id"].endswith(".aggregatedList"):
        return method
    parameters = {**method["parameters"], "returnPartialSuccess": {"type": "boolean"}}
    if version >= PARTIAL_SUCCESS_SINCE:
        del parameters["returnPartialSuccess"]
    return {**method, "parameters": parameters}


def resolved(schema: Row) -> Row:
    return document()["schemas"][schema["$ref"]] if "$ref" in schema else schema


def member(schema: Row, name: str) -> Row | None:
    """The schema of an object's field, or of a map's value."""
    schema = resolved(schema)
    return schema.get("properties", {}).get(name) or schema.get("additionalProperties")


@dataclass
class Inspection:
    """Collects what is wrong with one request or, without a method id, with one reply."""

    method_id: str | None = None
    refused: list[str] = field(default_factory=list)
    tolerated: list[str] = field(default_factory=list)  # Google lets these pass in silence.

    def parameters(self, method: Row, given: dict[str, list[str]]) -> Row:
        known = {**document()["parameters"], **method["parameters"]}
        self.refused += [
            f"Required parameter '{name}' is missing"
            for name, schema in method["parameters"].items()
            if schema.get("required") and name not in given
        ]
        values = {}
        for name, texts in given.items():
            if name not in known:
                self.tolerated.append(f"Unknown parameter '{name}'")
                continue
            if len(texts) > 1 and not known[name].get("repeated"):
                self.refused.append(f"Parameter '{name}' is repeated")
            values[name] = self.value(self._parsed(texts[0], known[name], name), known[name], name)
        return values

    def _parsed(self, text: str, schema: Row, name: str) -> Any:
        if schema["type"] == "boolean":
            if not text.islower():
                self.tolerated.append(f"Parameter '{name}' is not in lower case")
            return {"true": True, "false": False}.get(text.lower(), text)
        return int(text) if schema["type"] == "integer" and _WHOLE_NUMBER.fullmatch(text) else text

    def value(self, value: Any, schema: Row, where: str) -> Any:
        """The value as the server reads it: without what it ignores."""
        schema = resolved(schema)
        kind = schema["type"]
        if isinstance(value, int) and not isinstance(value, bool) and schema.get("format") in ("int64", "uint64"):
            self.tolerated.append(f"'{where}' is a 64-bit number, which is written as a string")
            return str(value)
        if kind != "any" and type(value) not in _TYPES[kind]:
            self._refuse(where, value, f"Must be of type {kind}")
        elif kind == "object":
            return self._object(value, schema, where)
        elif kind == "array":
            each = {**schema["items"], "pattern": schema["pattern"]} if "pattern" in schema else schema["items"]
            return [self.value(item, each, f"{where}[{index}]") for index, item in enumerate(value)]
        elif kind == "string":
            self._text(value, schema, where)
        elif "minimum" in schema and value < int(schema["minimum"]):
            self._refuse(where, value, f"Must be at least {schema['minimum']}")
        return value

    def _text(self, value: str, schema: Row, where: str) -> None:
        if "enum" in schema and value not in schema["enum"]:
            self._refuse(where, value, f"Must be one of {', '.join(schema['enum'])}")
        if "pattern" in schema and not re.fullmatch(schema["pattern"], value):
            self._refuse(where, value, f"Must be a match of regex '{schema['pattern']}'")
        if schema.get("format") in ("int64", "uint64") and not _WHOLE_NUMBER.fullmatch(value):
            self._refuse(where, value, "Must be a whole number")

    def _object(self, value: Row, schema: Row, where: str) -> Row:
        kept = {}
        for name, item in value.items():
            inner = member(schema, name)
            if inner is None:
                self.tolerated.append(f"Unknown field '{where}.{name}'")
            elif item is None:
                self.tolerated.append(f"'{where}.{name}' is null")
            elif self.method_id and inner.get("readOnly") and name != "kind":
                if self.method_id != "compute.instances.update":  # Its body is meant to be the reply to a get.
                    self.tolerated.append(f"'{where}.{name}' is output only")
            else:
                kept[name] = self.value(item, inner, f"{where}.{name}")
        if self.method_id:
            self.refused += [
                f"Required field '{where}.{name}' not specified"
                for name, inner in schema.get("properties", {}).items()
                if name not in kept and self.method_id in inner.get("annotations", {}).get("required", ())
            ]
        return kept

    def _refuse(self, where: str, value: Any, why: str) -> None:
        self.refused.append(f"Invalid value for field '{where}': '{value}'. {why}")


class ReplyInspector:
    """Checks replies. Rows never change in place, so one that is listed again and again is checked once."""

    def __init__(self) -> None:
        self._sound: dict[int, Row] = {}  # Holding the row keeps its id() from being used again.

    def breaches(self, reply: Row, schema: Row) -> list[str]:
        if len(self._sound) > 50_000:
            self._sound.clear()
        inspection = _ReplyInspection(sound=self._sound)
        inspection.value(reply, schema, "reply")
        return inspection.refused + inspection.tolerated


@dataclass
class _ReplyInspection(Inspection):
    sound: dict[int, Row] = field(default_factory=dict)

    def _object(self, value: Row, schema: Row, where: str) -> Row:
        if id(value) not in self.sound:
            super()._object(value, schema, where)
            is_row = "targetLink" in value or "creationTimestamp" in value
            if is_row and not self.refused and not self.tolerated:
                self.sound[id(value)] = value
        return value
