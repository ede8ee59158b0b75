# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Converts and checks option values before Ansible validates them and writes them to its logs."""

from __future__ import annotations

import json
import re
from typing import Any

from ansible.module_utils.common.validation import check_type_dict, check_type_list

from .._engine.model.errors import ErrorDetail, invalid_option
from .options import ArgumentSpec, by_name_and_alias, each_option, is_blank
from .secrets import PLACEHOLDER, has_private_key, may_hold_secrets

_UNDECODED_BYTE = re.compile("[\ud800-\udfff]")
_USED_BY_TEARDOWN = ("names", "group", "zone", "region")


def parse_mappings(params: dict[str, Any], spec: ArgumentSpec) -> None:
    """Ansible accepts JSON or key=value text for a mapping, but parses it only after it has looked for secrets.

    A value that cannot be parsed may hold a secret too. It is replaced by one that Ansible refuses in the same way.
    """
    for parent, name, option in each_option(params, spec):
        if is_blank(parent[name]):
            continue
        if option.get("type") == "dict":
            parent[name] = _mapping(parent[name])
        elif option.get("elements") == "dict":
            parent[name] = _list_of_mappings(parent[name])


def _mapping(value: Any) -> Any:
    try:
        parsed = check_type_dict(value.strip() if isinstance(value, str) else value)
    except (TypeError, ValueError):
        return PLACEHOLDER
    return parsed if isinstance(parsed, dict) else PLACEHOLDER


def _list_of_mappings(value: Any) -> Any:
    if isinstance(value, dict):
        return {}  # Ansible refuses it, and says that a list is needed.
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        # Ansible would split this text at each comma, and it has a parser only for the text of a mapping.
        wrapped = _mapping(f'{{"value": {value}}}')
        value = wrapped["value"] if isinstance(wrapped, dict) else PLACEHOLDER
    return [_mapping(item) for item in (check_type_list(value) if isinstance(value, (str, list)) else [value])]


def serialize_user_data(params: dict[str, Any], spec: ArgumentSpec) -> list[str]:
    """Makes user_data text, and returns warnings. Before ansible-core 2.19, JSON from a lookup arrives parsed."""
    warnings = []
    for parent, name, option in each_option(params, spec):
        value = parent[name]
        if option and option is spec.get("user_data"):
            is_structure = isinstance(value, (dict, list))
            parent[name] = json.dumps(value, ensure_ascii=False) if is_structure else str(value)
            if is_structure and not (isinstance(value, dict) and "ignition" in value):
                warnings.append(
                    f"{name} was given as a mapping or a list, and is sent as JSON. "
                    "If it is meant for cloud-init, give it as text whose first line is #cloud-config."
                )
    return warnings


def remove_unusable(params: dict[str, Any], spec: ArgumentSpec) -> list[ErrorDetail]:
    """Replaces the values that must be neither sent nor shown, and returns the reasons to refuse the task."""
    ignored: set[str] = set()
    if params.get("state") == "absent" and "groups" in spec:
        of_groups = spec["groups"]["options"]
        used = {name: option for name, option in of_groups.items() if name in _USED_BY_TEARDOWN}
        ignored = by_name_and_alias(of_groups).keys() - by_name_and_alias(used).keys()
    faults = []
    for parent, name, option in each_option(params, spec):
        if option and "options" not in option and (fault := _fault_of(name, parent[name], option, spec)):
            parent[name] = {} if option["type"] == "dict" else PLACEHOLDER
            if name not in ignored:
                faults.append(fault)
    return faults


def _fault_of(name: str, value: Any, option: dict[str, Any], spec: ArgumentSpec) -> ErrorDetail | None:
    if has_private_key(value) and not may_hold_secrets(name, option):
        wanted = "the path of the key's file" if option["type"] == "path" else "a public key or a name"
        return invalid_option(
            f"{name} holds a private key. The key was not sent anywhere.",
            f"Give {wanted} instead, as the option's documentation describes.",
        )
    # A file's name may be in any encoding, and instance names have rules of their own.
    must_be_utf8 = option["type"] != "path" and option is not spec.get("names")
    if must_be_utf8 and _UNDECODED_BYTE.search(json.dumps(value, ensure_ascii=False, default=str)):
        return invalid_option(f"{name} is not UTF-8 text.", "Convert it to UTF-8, and do not compress it.")
    return None
