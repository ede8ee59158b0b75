# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Edits some hosts of a YAML inventory. It works on YAML's nodes, so all else keeps its tags, quotes and order."""

from __future__ import annotations

import fcntl
import math
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import yaml
from ansible.constants import config

from ...module_utils._engine.errors import invalid_option
from ...module_utils._engine.records import Record
from .comments import with_comments_of
from .hosts import Host
from .vaulted import ciphertext_of

TEMPLATE = re.compile(r"\{[{%#]|^#jinja2:")
MAPPING_TAG, NULL_TAG, SEQUENCE_TAG, STRING_TAG = (f"tag:yaml.org,2002:{tag}" for tag in ("map", "null", "seq", "str"))

Gone = Mapping[str, Record]  # Each name, with the place that it is gone from.


class InventoryFileError(Exception):
    def __init__(self, path: str, cause: str, hint: str) -> None:
        super().__init__(cause)
        self.fault = invalid_option(f"launch_inventory_file {path} {cause}.", hint)


class _NotAnInventoryError(Exception):
    pass


def check(path: str) -> None:
    """Refuse what `update` is bound to fail on."""
    if Path(path).suffix not in ("", *config.get_config_value("YAML_FILENAME_EXTENSIONS")):
        raise InventoryFileError(path, "would not be read as YAML", "End its name in .yml.")
    with _explained(path):
        file = Path(path).resolve()
        _Inventory(_read(file))
        folder = next(each for each in file.parents if each.exists())
        tempfile.TemporaryFile(dir=folder).close()


def update(path: str, hosts: Sequence[Host], gone: Gone, groups: Sequence[str], *, check_mode: bool) -> bool:
    """Put these hosts and groups in, and take those that are gone out. Gives whether that is a change."""
    with _explained(path):
        file = Path(path).resolve()
        if not (hosts or groups or file.exists()):
            return False
        if check_mode:
            return _edited(_read(file), hosts, gone, groups) is not None
        file.parent.mkdir(parents=True, exist_ok=True)
        with _locked(file.parent):
            text = _edited(_read(file), hosts, gone, groups)
            if text is not None:
                _replace(file, text)
        return text is not None


def _edited(text: str, hosts: Sequence[Host], gone: Gone, groups: Sequence[str]) -> str | None:
    inventory = _Inventory(text)
    before = inventory.text()
    inventory.put(hosts, gone, groups)
    after = inventory.text()
    return None if after == before else with_comments_of(text, after)


class _Inventory:
    def __init__(self, text: str) -> None:
        document = yaml.compose(text, yaml.SafeLoader)
        self._root = _mapping() if document is None or document.tag == NULL_TAG else document
        if not isinstance(self._root, yaml.MappingNode):
            raise _NotAnInventoryError
        self._groups = list(_groups_in(self._root))

    def text(self) -> str:
        return str(yaml.serialize(self._root, allow_unicode=True, width=math.inf))

    def put(self, hosts: Sequence[Host], gone: Gone, groups: Sequence[str]) -> None:
        wanted: dict[str, dict[str, yaml.Node]] = {group: {} for group in ("all", *groups) if hosts or group != "all"}
        for host in hosts:
            for group in host.groups:
                wanted.setdefault(group, {})[host.name] = _node(None)
            wanted["all"][host.name] = _node({**host.own_variables, **host.given_variables})
        entries = {key.value: value for key, value in _pairs(_get(_get(self._root, "all"), "hosts"))}
        names = {name for name, place in gone.items() if not _is_elsewhere(entries.get(name), place)}
        names.update(host.name for host in hosts)
        for group, parent in self._groups:  # A group may stand in several places; its hosts go in the first.
            _put_hosts(parent, group, wanted.pop(group, {}), names)
        for group, members in wanted.items():
            parent = self._root if group == "all" else _opened(_opened(self._root, "all"), "children")
            _opened(parent, group)
            _put_hosts(parent, group, members, names)


def _is_elsewhere(entry: yaml.Node | None, place: Record) -> bool:
    """Whether the entry is that of a namesake in another cloud or location."""
    noted = {key.value: value.value for key, value in _pairs(entry)}
    return any(noted.get(variable, value) != value for variable, value in place.items())


def _put_hosts(parent: yaml.Node, group: str, members: dict[str, yaml.Node], names: Collection[str]) -> None:
    """Of `names`, leave just the members in the group, each in the place that it had."""
    present = _get(_get(parent, group), "hosts")
    if members or any(name in names for name in _keys(present)):
        hosts = _opened(_opened(parent, group), "hosts")
        staying = [(key, value) for key, value in hosts.value if key.value in members or key.value not in names]
        hosts.value = [(key, members.pop(key.value, value)) for key, value in staying]
        hosts.value += [(_node(name), value) for name, value in members.items()]


def _groups_in(parent: yaml.Node | None) -> Iterator[tuple[str, yaml.Node]]:
    """Each group's name, with the mapping that holds it."""
    if not isinstance(parent, yaml.MappingNode):
        return
    for key, group in _pairs(parent):
        if group.tag not in (MAPPING_TAG, NULL_TAG) or isinstance(_get(group, "hosts"), yaml.SequenceNode):
            raise _NotAnInventoryError
        yield key.value, parent
        yield from _groups_in(_get(group, "children"))


def _keys(node: yaml.Node | None) -> list[str]:
    return [key.value for key, _value in _pairs(node)]


def _get(node: yaml.Node | None, name: str) -> yaml.Node | None:
    return next((value for key, value in reversed(_pairs(node)) if key.value == name), None)


def _pairs(node: yaml.Node | None) -> list[tuple[yaml.Node, yaml.Node]]:
    if node is None or node.tag == NULL_TAG:
        return []
    if isinstance(node, yaml.ScalarNode) and node.tag == STRING_TAG:
        return [(node, _node(None))]  # Ansible takes "hosts: web" for "hosts: {web: }".
    if isinstance(node, yaml.MappingNode) and all(isinstance(key, yaml.ScalarNode) for key, _value in node.value):
        return list(node.value)
    raise _NotAnInventoryError


def _opened(parent: yaml.Node, name: str) -> yaml.Node:
    """The mapping under this key, made if need be, and ready to take more."""
    node = _get(parent, name)
    if not isinstance(node, yaml.MappingNode):
        old, node = node, _mapping(_pairs(node))
        pairs = [(key, node if value is old and key.value == name else value) for key, value in parent.value]
        parent.value = pairs if old else [*pairs, (_node(name), node)]
    node.flow_style = parent.flow_style = False  # type: ignore[attr-defined]
    return node


def _mapping(pairs: Sequence[tuple[yaml.Node, yaml.Node]] = ()) -> yaml.MappingNode:
    return yaml.MappingNode(MAPPING_TAG, list(pairs), flow_style=False)


def _node(value: object) -> yaml.Node:
    if ciphertext := ciphertext_of(value):
        return yaml.ScalarNode("!vault", ciphertext, style="|")
    if isinstance(value, Mapping):
        return _mapping([(_node(key), _node(item)) for key, item in value.items()])
    if isinstance(value, (list, tuple)):
        return yaml.SequenceNode(SEQUENCE_TAG, [_node(item) for item in value], flow_style=False)
    if value is None:
        return yaml.ScalarNode(NULL_TAG, "")
    if isinstance(value, (int, float)):
        # Ansible's own subclasses are unknown to PyYAML.
        kind = next(each for each in (bool, int, float) if isinstance(value, each))
        return yaml.SafeDumper(None).represent_data(kind(value))  # type: ignore[arg-type]
    text = str.__str__(str(value))
    return yaml.ScalarNode("!unsafe" if TEMPLATE.search(text) else STRING_TAG, text)


def _read(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig") if file.exists() else ""


def _replace(file: Path, text: str) -> None:
    """A reader sees the old file or the new one, never a part. A new file is for its owner alone."""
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


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The folder, because the file is replaced, and Ansible would take a lock file beside it for an inventory."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        hint = "Give a file that this user may read, in a folder that it may write."
        raise InventoryFileError(path, f"cannot be kept: {error.strerror}", hint) from None
    except (yaml.YAMLError, UnicodeError, RecursionError, _NotAnInventoryError) as error:
        # Not PyYAML's own words, which quote the file and so perhaps a secret.
        mark = getattr(error, "problem_mark", None)
        cause = "is not a plain YAML inventory" + (f" (line {mark.line + 1})" if mark else "")
        raise InventoryFileError(path, cause, "Mend it, or give the role a file of its own.") from None
