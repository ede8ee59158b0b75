"""What a released playbook can rely on. interface.json may gain entries, and never loses or changes one.

After adding to the interface: tests/tools/dev python tests/compatibility/test_interface.py
"""

from __future__ import annotations

import functools
import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

SNAPSHOT = Path(__file__).with_name("interface.json")
ROOT = Path(__file__).parents[2]
MODULES = [
    f"{name}{ending}" for name in ("gce_instance", "linode_instance", "openstack_server") for ending in ("", "_info")
]
OUR_INVENTORY_OPTIONS = ("plugin", "provider", "options", "address")
PLUGINS = {
    "module": [*MODULES, "wait_for_login"],
    "inventory": ["instances"],
    "filter": ["names", "safe_name"],
    "test": ["valid_name"],
}


def flatten(prefix, fields):
    for name, field in (fields or {}).items():
        path = f"{prefix}.{name}"
        yield (
            path,
            {"type": field.get("type"), "default": field.get("default"), "required": bool(field.get("required"))},
        )
        yield from ((f"{path} alias {alias}", True) for alias in field.get("aliases", ()))
        yield from ((f"{path} choice {choice}", True) for choice in field.get("choices", ()))
        yield from flatten(path, field.get("suboptions") or field.get("options") or field.get("contains"))


@functools.cache
def current():
    interface = {}
    for kind, names in PLUGINS.items():
        command = ["ansible-doc", "--json", "--type", kind, *(f"hardened.cloud.{name}" for name in names)]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
        for name, docs in json.loads(done.stdout).items():
            short = name.removeprefix("hardened.cloud.")
            # Ansible's own options of an inventory plugin are not ours to keep.
            options = {
                k: v for k, v in docs["doc"]["options"].items() if kind != "inventory" or k in OUR_INVENTORY_OPTIONS
            }
            interface.update(flatten(short, options))
            interface.update(flatten(f"{short} returns", docs["return"]))
    role = ROOT / "roles" / "launch"
    interface.update(flatten("launch", read(role / "meta/argument_specs.yml")["argument_specs"]["main"]["options"]))
    interface.update({f"launch default {name}": value for name, value in read(role / "defaults/main.yml").items()})
    for group, members in read(ROOT / "meta/runtime.yml")["action_groups"].items():
        interface.update({f"action group {group} has {member}": True for member in members})
    return interface


def read(path):
    return yaml.safe_load(path.read_text())


def broken(released, now):
    return {key: (was, now.get(key, "gone")) for key, was in released.items() if not accepts(now.get(key, "gone"), was)}


def accepts(now, was):
    """An option may become optional, and one that took text may take any type. Every old value still works then."""
    if not (isinstance(now, dict) and isinstance(was, dict) and "required" in was):
        return now == was
    has_type = now["type"] == was["type"] or (was["type"], now["type"]) == ("str", "raw")
    return has_type and now["default"] == was["default"] and now["required"] <= was["required"]


def test_nothing_released_has_gone_or_changed_and_nothing_new_is_unrecorded():
    released, now = json.loads(SNAPSHOT.read_text()), current()

    assert broken(released, now) == {}
    assert sorted(now.keys() - released.keys()) == [], __doc__
    # The comparison notices both kinds of break.
    changed = {**now, "openstack_server.timeout": {**now["openstack_server.timeout"], "default": 180}}
    del changed["gce_instance.names alias instance_names"]
    assert set(broken(released, changed)) == {"openstack_server.timeout", "gce_instance.names alias instance_names"}
    text = {"type": "str", "default": None, "required": False}
    assert not any(accepts({**text, **change}, text) for change in ({"type": "int"}, {"required": True}))


@pytest.mark.parametrize("modules", [MODULES[::2], MODULES[1::2]])
def test_the_clouds_document_one_result_shape(modules):
    """RETURN has no fragments in ansible-core 2.16, so each module holds a copy."""
    now = current()
    shapes = [
        {key.removeprefix(module): value for key, value in now.items() if key.startswith(f"{module} returns")}
        for module in modules
    ]

    assert shapes[0]
    assert shapes[0] == shapes[1] == shapes[2]


if __name__ == "__main__":
    entries = {**current(), **(json.loads(SNAPSHOT.read_text()) if SNAPSHOT.exists() else {})}
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in sorted(entries.items())]
    SNAPSHOT.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    sys.stdout.write(f"{len(lines)} entries\n")
