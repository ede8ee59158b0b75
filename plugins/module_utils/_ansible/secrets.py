# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Keeps secrets out of results and logs.

Ansible masks a no_log value wherever it occurs, even inside an id or an address. So only credentials are masked that
way. Other private values, such as user_data, are hidden: Ansible is given a placeholder and never sees them.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .._engine.model.formatting import is_secret_key
from .options import ArgumentSpec, each_option

PLACEHOLDER = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"  # What Ansible itself shows for a no_log option.
# These mappings take whatever keys the SDK takes, so no fixed spec can name their secrets.
OPEN_MAPPINGS = ("auth", "cloud", "service_account_contents")
HIDDEN_OPTIONS = ("user_data", "stackscript_data", "metadata")

_CREDENTIAL_KEY = re.compile(
    r"(?:^|[_-])(?:pass(?:word|code|phrase)|secret|token|otp|(?:private|secret|api)_key|private_key_id)$|^auth$",
    re.IGNORECASE,
)
_PRIVATE_KEY = re.compile(
    r"(?:BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY|PuTTY-User-Key-File-).*?(?:END [A-Z0-9 ]{0,20}PRIVATE KEY|\Z)", re.DOTALL
)
# The lines of a key whose first line has scrolled away.
_END_OF_PRIVATE_KEY = re.compile(r"\A.*END [A-Z0-9 ]{0,20}PRIVATE KEY", re.DOTALL)
_ASSIGNED_SECRET = re.compile(r"(?:pass|secret|token|key)\w{0,30}[\"']?[ \t]*[:= ][ \t]*[\"']?([^\s\"']{6,})", re.I)
_PRIVATE_OPTIONS = ("user_data", "userdata", "stackscript_data", "root_pass")
_PUBLIC_KEYS = ("authorized_keys", "key_name", "description")
_SHORTEST_SECRET = 8
_ORDINARY_WORD = re.compile(r"[A-Za-z][a-z]{0,15}")


def has_private_key(value: Any) -> bool:
    return bool(_PRIVATE_KEY.search(str(value)))


def may_hold_secrets(name: str, option: Mapping[str, Any]) -> bool:
    return bool(option.get("no_log")) or name in (*OPEN_MAPPINGS, "metadata", "meta")


def with_inner_secrets_marked(spec: ArgumentSpec, params: Mapping[str, Any]) -> ArgumentSpec:
    """Returns a spec in which the credentials inside open mappings are no_log, and their other values are not."""
    marked = dict(spec)
    for name in OPEN_MAPPINGS:
        value = params.get(name)
        if name in spec and isinstance(value, Mapping):
            marked[name] = {**spec[name], "no_log": False, **_spec_of(value)}
        elif name in spec and isinstance(value, str) and (spec[name]["type"] == "dict" or set(value) & set("{=")):
            marked[name] = {**spec[name], "no_log": True}  # The text of a mapping can only be masked as a whole.
    return marked


def _spec_of(value: Any, key: str = "") -> dict[str, Any]:
    if not isinstance(value, Mapping):
        return {"type": "raw", "no_log": bool(_CREDENTIAL_KEY.search(key)) or has_private_key(value)}
    options = {inner: _spec_of(item, str(inner)) for inner, item in value.items()}
    return {"type": "dict", "options": options} if options else {"type": "dict"}


class HiddenValues:
    """Replaces private values in the options with a placeholder, and remembers them for the engine."""

    def __init__(self, params: dict[str, Any], spec: ArgumentSpec) -> None:
        self._maybe_secret: set[str] = set()
        self._originals = [self._hide(layer, spec) for layer in _task_and_groups(params)]
        for parent, name, option in each_option(params, spec):
            if not option:
                parent[name] = PLACEHOLDER  # Ansible refuses an unknown option, which may be a misspelt password.

    def restored(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """Returns a copy of the validated options that has the true values."""
        layers = zip(_task_and_groups(params), self._originals, strict=True)
        task, *groups = [{**layer, **originals} for layer, originals in layers]
        return {**task, "groups": groups} if groups else task

    def secrets(self, public_text: str) -> set[str]:
        """The values to take out of messages, in which a cloud may quote them. A host's name, say, is not one."""
        return {text for text in self._maybe_secret if len(text) >= _SHORTEST_SECRET and text not in public_text}

    def _hide(self, layer: dict[str, Any], spec: ArgumentSpec) -> dict[str, Any]:
        originals = {}
        for name in HIDDEN_OPTIONS:
            for given in (name, *spec[name].get("aliases", ())) if name in spec else ():
                if given in layer:
                    value = originals[name] = layer[given]
                    if isinstance(value, Mapping):
                        layer[given] = {key: self._shown(name, str(key), item) for key, item in value.items()}
                    else:
                        layer[given] = self._shown(name, name, value)
        return originals

    def _shown(self, option: str, key: str, value: Any) -> Any:
        looks_secret = is_secret_key(key) or has_private_key(value)
        if option == "metadata" and not looks_secret:
            return value
        self._maybe_secret.update(text for text in _texts(value) if looks_secret or not _ORDINARY_WORD.fullmatch(text))
        return PLACEHOLDER


def _task_and_groups(params: Any) -> list[Any]:
    return [params, *(group for group in params.get("groups") or () if isinstance(group, Mapping))]


def masked(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "********")
    return _PRIVATE_KEY.sub("********", text)  # An SDK quotes a key that it was given in place of a file's name.


def without_secrets(console: str, params: Mapping[str, Any], secrets: Iterable[str] = ()) -> str:
    """Masks a console, on which an instance may print any part of the private values in its task's options."""
    values = [text for layer in _task_and_groups(params) for text in _private_texts(layer)]
    lines = (line.strip(" \t-") for value in values for line in value.splitlines() if not line.startswith("#"))
    assigned = (match[1] for value in values for match in _ASSIGNED_SECRET.finditer(value))
    found = {*(line for line in lines if len(line) >= _SHORTEST_SECRET), *assigned, *secrets}
    return _END_OF_PRIVATE_KEY.sub("********", masked(console, found))


def _private_texts(options: Mapping[str, Any], is_private: bool = False) -> Iterator[str]:
    for key, value in options.items():
        is_secret = is_private or key in _PRIVATE_OPTIONS or (is_secret_key(str(key)) and key not in _PUBLIC_KEYS)
        if isinstance(value, Mapping):
            yield from _private_texts(value, is_secret)
        elif is_secret or _CREDENTIAL_KEY.search(str(key)):
            yield from _texts(value)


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
