"""Linode's own API spec as a second judge of requests and replies.

The pinned linode-cli package holds the spec as a pickle of its operations. For each operation, the pickle lists the
fields with their types, and says which are required, nullable, read-only or filterable. It has no patterns, bounds or
lists of values, so the simulator's handlers check those.
"""

from __future__ import annotations

import functools
import importlib.metadata
import pickle
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .amendments import FILTERS, NEWER, OPTIONAL, amend
from .schema import Schema

PACKAGE, SPEC_FILE = "linode-cli", "linodecli/data-3"


@dataclass(frozen=True)
class Operation:
    request: Schema
    reply: Schema
    filterable: frozenset[str]


class _Attributes:
    """Stands for each of linode-cli's classes, because importing that package reads the user's configuration."""


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        return _Attributes


@functools.cache
def load() -> dict[tuple[str, str], Any]:
    """Returns linode-cli's operations by method and path template. Raises an error if the package is missing."""
    with open(str(importlib.metadata.distribution(PACKAGE).locate_file(SPEC_FILE)), "rb") as file:
        commands = _Unpickler(file).load()
    return {
        (each.method.upper(), re.sub(r"\{\w+\}", "{}", each.url_path.removeprefix("/{apiVersion}"))): each
        for command, actions in commands.items()
        if not command.startswith("_")
        for each in actions.values()
    }


@functools.cache
def operation(method: str, template: str) -> Operation:
    baked = load()[method, template]
    # For a GET, linode-cli lists the filters where it would list the body's fields.
    request = _request_schema(baked.request.attrs if baked.request and method != "GET" else ())
    for name in OPTIONAL.get(f"{method} {template}", ()):
        request["required"].remove(name)
    request["properties"].update(NEWER.get(f"{method} {template}", {}))
    fields = baked.response_model.attrs if baked.response_model else ()
    row = _reply_schema(fields)
    amend(f"{method} {template}", row)
    page = {"properties": {"data": {"items": row}, "page": {}, "pages": {}, "results": {}}}
    filterable = {each.name for each in fields if each.filterable} | FILTERS.get(template, set())
    is_page = baked.response_model and baked.response_model.is_paginated
    return Operation(request, page if is_page else row, frozenset(filterable))


def _request_schema(arguments: Iterable[Any]) -> Schema:
    root: Schema = {"properties": {}}
    for argument in arguments:
        *parents, name = argument.path.split(".")
        owner = root
        for parent in parents:
            owner = owner["properties"].setdefault(parent, {"type": "object", "properties": {}})
            owner = owner.get("items", owner)
        field = {"nullable": argument.nullable, "readOnly": argument.read_only}
        if argument.is_parent:
            field.update(type="array", items={"type": "object", "properties": {}})
        elif argument.format != "json":  # linode-cli keeps no type for what it takes as JSON.
            field.update(type=argument.datatype, items={"type": argument.item_type} if argument.item_type else {})
        owner["properties"][name] = field
        if argument.required:
            owner.setdefault("required", []).append(name)
    return root


def _reply_schema(fields: Iterable[Any]) -> Schema:
    """For replies, linode-cli does not keep what is a list or nullable, and calls a field of unknown type a string."""
    root: Schema = {"properties": {}}
    for field in fields:
        schema = root
        for name in field.name.split("."):
            # Either the field is an object, or it is a list of such objects.
            schema["items"] = {"properties": schema.setdefault("properties", {})}
            schema = schema["properties"].setdefault(name, {"nullable": True})
        if field.datatype != "string":
            schema["type"] = field.datatype
    return root
