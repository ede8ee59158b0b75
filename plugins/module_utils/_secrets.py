# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which of a task's values are secrets. Masking damages results, so no more are marked than truly are."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ._options import ArgumentSpec

# Mappings that take whatever keys the SDK takes, so that no fixed spec can name their secrets.
OPEN_MAPPINGS = ("auth", "cloud", "service_account_contents")
SECRET_KEY = re.compile(r"(?:^|[_-])(?:password|passcode|secret|token|otp|private_key|private_key_id)$")


def with_inner_secrets_marked(spec: ArgumentSpec, params: Mapping[str, Any]) -> ArgumentSpec:
    marked = dict(spec)
    for name in OPEN_MAPPINGS:
        value = params.get(name)
        if name in spec and isinstance(value, Mapping):
            marked[name] = {**spec[name], "no_log": False, **_spec_of(value)}
        elif name in spec and isinstance(value, str) and (spec[name]["type"] == "dict" or value.startswith("{")):
            marked[name] = {**spec[name], "no_log": True}  # Still text: its parts cannot be told apart yet.
    return marked


def _spec_of(value: Mapping[str, Any]) -> dict[str, Any]:
    options = {
        key: _spec_of(item) if isinstance(item, Mapping) else {"type": "raw", "no_log": bool(SECRET_KEY.search(key))}
        for key, item in value.items()
    }
    return {"type": "dict", "options": options} if options else {"type": "dict"}


def secrets_in(params: Mapping[str, Any], spec: ArgumentSpec) -> set[str]:
    secrets: set[str] = set()
    for name, option in spec.items():
        value = params.get(name)
        if option.get("no_log"):
            secrets.update(_texts(value))
        elif "options" in option and value:
            for item in value if isinstance(value, list) else [value]:
                secrets |= secrets_in(item, option["options"])
    return secrets


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, (Mapping, list)):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)
    elif value is not None and value != "" and not isinstance(value, bool):
        yield str(value)
