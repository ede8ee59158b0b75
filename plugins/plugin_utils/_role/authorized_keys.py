# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Adds the keys of launch_authorize_key to the options of an instance module."""

from __future__ import annotations

from ansible.module_utils.common.validation import check_type_dict, check_type_list

from ...module_utils._engine.model.errors import Record
from ...module_utils._names.parse import NamesError, parse_names
from .._names import unwrap

NAME_OPTIONS = ("names", "name", "instance_names", "label")


def names_of(entry: Record) -> tuple[str, ...]:
    """The names of a task, or of an entry of its groups. The module reports names that cannot be read."""
    try:
        return parse_names(next((entry[key] for key in NAME_OPTIONS if key in entry), None), unwrap=unwrap).names
    except NamesError:
        return ()


def with_keys(options: Record, authorized: Record, *, sets_user: bool) -> Record:
    """`authorized` has the key and the user of each name that gets one."""
    if options.get("groups"):
        entries = [check_type_dict(entry) for entry in check_type_list(options["groups"])]
        return {
            **options,
            "groups": [part for each in entries for part in _split(each, options, authorized, sets_user)],
        }
    parts = _split({"names": options.get("names")}, options, authorized, sets_user)
    return {**options, **parts[0]} if len(parts) == 1 else {**options, "names": None, "groups": parts}


def _split(entry: Record, task: Record, authorized: Record, sets_user: bool) -> list[Record]:
    """One entry, unless the inventory gives its names different keys or users."""
    names: dict[tuple[str, str] | None, list[Record]] = {}
    for name in names_of(entry):
        login = authorized.get(name)
        names.setdefault(login and (login["key"], login["user"] if sets_user else ""), []).append({"literal": name})
    own: object = next((layer["authorized_keys"] for layer in (entry, task) if layer.get("authorized_keys")), [])
    shared = {option: value for option, value in entry.items() if option not in NAME_OPTIONS}
    parts = []
    for login_of_part, members in names.items():
        part = dict(entry) if len(names) == 1 else {**shared, "names": members}
        if login_of_part:
            key, user = login_of_part
            part["authorized_keys"] = [*own, key] if isinstance(own, list) else [own, key]
            part.update({"ssh_user": user} if user else {})
        parts.append(part)
    return parts or [entry]
