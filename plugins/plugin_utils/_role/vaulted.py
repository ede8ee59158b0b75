# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Keeps vaulted values vaulted in the inventory file. Ansible has no public API for this, so this uses internals."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ansible.errors import AnsibleError
from ansible.parsing import vault

from ...module_utils._engine.model.errors import Record

_TEXT_KEEPS_CIPHERTEXT = hasattr(vault, "VaultHelper")  # Since ansible-core 2.19.


def ciphertext_of(value: Any) -> str | None:
    if _TEXT_KEEPS_CIPHERTEXT:
        return vault.VaultHelper.get_ciphertext(value, with_tags=False)
    return value._ciphertext.decode() if getattr(value, "__ENCRYPTED__", None) is True else None


def restore(host_vars: Record, variables: Record) -> Any:
    """Before 2.19, templating decrypts a value without a trace. So look each text up among the vaulted variables."""
    originals = {}
    if host_vars and not _TEXT_KEEPS_CIPHERTEXT:
        for each in filter(ciphertext_of, _leaves(variables)):
            with suppress(AnsibleError, UnicodeError):  # No template can have used a value that cannot be decrypted.
                originals[str(each)] = each
    return _replaced(host_vars, originals)


def perhaps_decrypted(host_vars: Record, loader: Any) -> Iterator[str]:
    """The variables with plain text in them, if this run has a vault password. That text may come from a vault."""
    for name, value in host_vars.items() if loader._vault.secrets else ():
        if any(isinstance(each, str) and not ciphertext_of(each) for each in _leaves(value)):
            yield name


def _leaves(value: object) -> list[object]:
    # Only dict, not every Mapping: walking hostvars would evaluate every variable of every host.
    items = list(value.values()) if isinstance(value, dict) else value
    return [leaf for item in items for leaf in _leaves(item)] if isinstance(items, (list, tuple)) else [value]


def _replaced(value: object, originals: Record) -> object:
    if isinstance(value, dict):
        return {key: _replaced(item, originals) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_replaced(item, originals) for item in value]
    return originals.get(value, value) if isinstance(value, str) else value
