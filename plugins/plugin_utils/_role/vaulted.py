# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Keeps what was vaulted so on its way to the inventory file."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ansible.errors import AnsibleError
from ansible.parsing import vault

from ...module_utils._engine.records import Record

_TEXT_KEEPS_CIPHERTEXT = hasattr(vault, "VaultHelper")  # Since ansible-core 2.19.


def ciphertext_of(value: Any) -> str | None:
    if _TEXT_KEEPS_CIPHERTEXT:
        return vault.VaultHelper.get_ciphertext(value, with_tags=False)
    return value._ciphertext.decode() if getattr(value, "__ENCRYPTED__", None) is True else None


def vaulted_again(host_vars: Record, variables: Record) -> Record:
    """Before 2.19 a template leaves no trace of a vault, so each text is looked for among the vaulted variables."""
    if _TEXT_KEEPS_CIPHERTEXT or not (host_vars and isinstance(host_vars, dict)):
        return host_vars
    originals = {}
    for each in {text: leaf for leaf in _leaves(variables) if (text := ciphertext_of(leaf))}.values():
        with suppress(AnsibleError, UnicodeError):  # One that cannot be read here is in no template either.
            originals[str(each)] = each
    return {name: _swapped(value, originals) for name, value in host_vars.items()}


def with_plain_text(host_vars: Record) -> list[str]:
    """The names of the variables that hold text which is not vaulted."""
    return [
        name
        for name, value in host_vars.items()
        if any(isinstance(each, str) and not ciphertext_of(each) for each in _leaves(value))
    ]


def _leaves(value: object) -> Iterator[object]:
    # Not any Mapping: walking hostvars would evaluate every variable of every host.
    if isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


def _swapped(value: object, originals: Mapping[str, object]) -> object:
    if isinstance(value, dict):
        return {key: _swapped(item, originals) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_swapped(item, originals) for item in value]
    return originals.get(value, value) if isinstance(value, str) else value
