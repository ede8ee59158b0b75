# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Edits hosts in a YAML inventory. It works on YAML nodes, so everything else keeps its tags, quotes and order."""

from __future__ import annotations

import fcntl
import math
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import yaml
from ansible.plugins.action import ActionBase

from ..module_utils._engine.model.errors import Record
from ..plugin_utils._role import vaulted
from ..plugin_utils._role.comments import with_comments_of

TEMPLATE = re.compile(r"\{[{%#]|^#jinja2:")
MAPPING, NULL, SEQUENCE, STRING = (f"tag:yaml.org,2002:{tag}" for tag in ("map", "null", "seq", "str"))


class ActionModule(ActionBase):
    def run(self, tmp: str | None = None, task_vars: Record | None = None) -> Record:
        super().run(tmp, task_vars)
        args = self._task.args
        file = Path(self._loader.get_basedir(), os.path.expanduser(args["path"].strip())).resolve()
        host_vars = vaulted.restore(args["host_vars"], task_vars or {}) if args.get("hosts") else {}
        hosts = [{**host, **host_vars} for host in args.get("hosts", ())]
        gone: Record = {}
        for each in args.get("outdated", ()):  # With `all`, a name can be gone from several locations.
            gone.setdefault(each["name"], [args["provider"]]).append(each["location"])
            if each["status"] == "absent":  # It is in none of the task's locations.
                gone[each["name"]] += args["locations"].get(each["name"], ())
        try:
            tempfile.TemporaryFile(dir=next(folder for folder in file.parents if folder.exists())).close()
            changed = update(file, hosts, gone, args.get("groups", ()), check_mode=self._task.check_mode)
        except OSError as error:
            return {"mistakes": [{"message": f"launch_inventory_file {file} cannot be updated: {error.strerror}."}]}
        except (yaml.YAMLError, UnicodeError, RecursionError) as error:
            # PyYAML's own message quotes the file, which may hold a secret.
            line = f" (line {mark.line + 1})" if (mark := getattr(error, "problem_mark", None)) else ""
            return {"mistakes": [{"message": f"launch_inventory_file {file} is not a plain YAML inventory{line}."}]}
        names = ", ".join(vaulted.perhaps_decrypted(host_vars, self._loader))
        warning = f"The inventory file gets these launch_host_vars as plain text: {names}. Keep secrets in group_vars."
        return {"changed": changed, "warnings": [warning] if changed and names else []}


def update(file: Path, hosts: Sequence[Record], gone: Record, groups: Sequence[str], *, check_mode: bool) -> bool:
    """Adds `hosts` and `groups`, removes the names in `gone`, and returns whether that changes the file."""
    with ExitStack() as stack:
        if not check_mode and (hosts or groups or file.exists()):
            # The lock is on the folder: the file gets replaced, and Ansible would read a lock file as an inventory.
            file.parent.mkdir(parents=True, exist_ok=True)
            folder = os.open(file.parent, os.O_RDONLY)
            stack.callback(os.close, folder)
            fcntl.flock(folder, fcntl.LOCK_EX)
        text = file.read_text(encoding="utf-8-sig") if file.exists() else ""
        document = yaml.compose(text, yaml.SafeLoader)
        root = _node({}) if document is None or document.tag == NULL else document
        before = yaml.serialize(root, allow_unicode=True, width=math.inf)
        _edit(root, hosts, gone, groups)
        after = yaml.serialize(root, allow_unicode=True, width=math.inf)
        if after != before and not check_mode:
            _replace(file, with_comments_of(text, after) if "#" in text else after)
        return bool(after != before)


def _edit(root: yaml.Node, hosts: Sequence[Record], gone: Record, groups: Sequence[str]) -> None:
    if root.tag != MAPPING:
        raise yaml.YAMLError
    members: dict[str, Record] = {group: {} for group in groups if group != "all"}
    for host in hosts:
        for group in host["groups"]:
            members.setdefault(group, {})[host["name"]] = None
        variables = {key: value for key, value in host.items() if key not in ("name", "groups")}
        members.setdefault("all", {})[host["name"]] = variables
    entries = {key.value: value for key, value in _pairs(_get(_get(root, "all"), "hosts"))}
    names = {name for name, place in gone.items() if _is_in(entries.get(name), *place)}
    names.update(host["name"] for host in hosts)
    for group, parent in list(_groups(root)):  # If a group is listed twice, its hosts go into the first listing.
        _set_hosts(parent, group, members.pop(group, {}), names)
    for group, wanted in sorted(members.items(), key=lambda item: item[0] != "all"):
        parent = root if group == "all" else _mapping_at(_mapping_at(root, "all"), "children")
        _mapping_at(parent, group)
        _set_hosts(parent, group, wanted, names)


def _is_in(entry: yaml.Node | None, provider: str, *locations: str | None) -> bool:
    """False for the entry of an instance that has the same name in another cloud or location."""
    places = {"hardened_provider": (provider,), "hardened_location": locations}
    allowed = ((value.value, places[key.value]) for key, value in _pairs(entry) if key.value in places)
    return all(value in choices or None in choices for value, choices in allowed)


def _set_hosts(parent: yaml.Node, group: str, wanted: Record, names: set[str]) -> None:
    """Writes the `wanted` hosts of a group, each at its old position, and removes the rest of `names` from it."""
    if wanted or any(key.value in names for key, _value in _pairs(_get(_get(parent, group), "hosts"))):
        hosts = _mapping_at(_mapping_at(parent, group), "hosts")
        new = {name: _node(variables) for name, variables in wanted.items()}
        staying = [(key, value) for key, value in hosts.value if key.value in new or key.value not in names]
        hosts.value = [(key, new.pop(key.value, value)) for key, value in staying]
        hosts.value += [(_node(name), value) for name, value in new.items()]


def _groups(parent: yaml.Node | None) -> Iterator[tuple[str, yaml.Node]]:
    """Each group's name, with the mapping that holds the group."""
    if isinstance(parent, yaml.MappingNode):
        for key, group in _pairs(parent):
            if group.tag not in (MAPPING, NULL):
                raise yaml.YAMLError
            yield key.value, parent
            yield from _groups(_get(group, "children"))


def _get(node: yaml.Node | None, name: str) -> yaml.Node | None:
    return next((value for key, value in reversed(_pairs(node)) if key.value == name), None)


def _pairs(node: yaml.Node | None) -> list[tuple[yaml.Node, yaml.Node]]:
    if node is None or node.tag == NULL:
        return []
    if node.tag == STRING:
        return [(node, _node(None))]  # Ansible reads "hosts: web" as "hosts: {web: }".
    if isinstance(node, yaml.MappingNode) and all(isinstance(key, yaml.ScalarNode) for key, _value in node.value):
        return list(node.value)
    raise yaml.YAMLError


def _mapping_at(parent: yaml.Node, name: str) -> yaml.Node:
    """The block mapping under this key, which is created if it is missing."""
    node = _get(parent, name)
    if not isinstance(node, yaml.MappingNode):
        old, node = node, yaml.MappingNode(MAPPING, _pairs(node))
        pairs = [(key, node if value is old and key.value == name else value) for key, value in parent.value]
        parent.value = pairs if old else [*pairs, (_node(name), node)]
    node.flow_style = parent.flow_style = False  # type: ignore[attr-defined]
    return node


def _node(value: object) -> yaml.Node:
    if ciphertext := vaulted.ciphertext_of(value):
        return yaml.ScalarNode("!vault", ciphertext, style="|")
    if isinstance(value, Mapping):
        return yaml.MappingNode(MAPPING, [(_node(key), _node(item)) for key, item in value.items()])
    if isinstance(value, (list, tuple)):
        return yaml.SequenceNode(SEQUENCE, [_node(item) for item in value])
    if value is None:
        return yaml.ScalarNode(NULL, "")
    for kind in (bool, int, float):
        if isinstance(value, kind):  # PyYAML does not know Ansible's subclasses of these.
            return yaml.SafeDumper(None).represent_data(kind(value))  # type: ignore[arg-type]
    text = str.__str__(str(value))
    return yaml.ScalarNode("!unsafe" if TEMPLATE.search(text) else STRING, text)


def _replace(file: Path, text: str) -> None:
    """Replaces the file atomically. Only its owner can read a new file."""
    with tempfile.TemporaryDirectory(prefix=".launch-", dir=file.parent) as folder:
        draft = Path(folder, "draft")
        draft.touch(0o600)
        with draft.open("w", encoding="utf-8") as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
