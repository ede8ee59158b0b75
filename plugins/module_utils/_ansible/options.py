# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The options that the modules of all three clouds share, as argument specs."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any

from ansible.module_utils.common.parameters import env_fallback

ArgumentSpec = dict[str, dict[str, Any]]

STATES = ["present", "started", "stopped", "restarted", "replaced", "absent"]
TRIMMED = ("deployment", "group", "name")  # The last is a data volume's.
DATA_VOLUME: ArgumentSpec = {
    "name": {"type": "str", "required": True},
    "size": {"type": "int"},
    "source": {"type": "str"},
    "keep": {"type": "bool", "default": True},
}
# Template options of every cloud, which the engine reads.
ACCESS: ArgumentSpec = {
    # Raw, because Ansible's list type would split a key at a comma in its comment.
    "authorized_keys": {"type": "raw", "no_log": False},
    "open_ports": {
        "type": "list",
        "elements": "dict",
        "options": {"port": {"type": "raw"}, "protocol": {"type": "str", "default": "tcp"}, "from": {"type": "raw"}},
    },
}


def data_volumes(*, typed: bool) -> dict[str, Any]:
    options = {**DATA_VOLUME, "type": {"type": "str"}} if typed else DATA_VOLUME
    return {"type": "list", "elements": "dict", "options": options}


def instance_spec(connection: ArgumentSpec, template: ArgumentSpec, name_aliases: tuple[str, ...] = ()) -> ArgumentSpec:
    """No template option may have a default, or a group could not tell "inherit" from a choice."""
    names = _names(name_aliases)
    amounts = {option: {"type": "raw"} for option in ("expires_in", "max_unavailable", "min_count")}
    inherited = {**template, **names, **amounts, "spread": {"type": "bool"}}
    of_group = {**inherited, "group": {"type": "str"}, "allow_empty": {"type": "bool", "default": False}}
    return {
        **_shared(connection),
        **inherited,
        "groups": {"type": "list", "elements": "dict", "options": of_group},
        "state": {"type": "str", "default": "present", "choices": STATES},
        "expired": {"type": "bool", "default": False},
        "on_extra": {"type": "str", "default": "ignore", "choices": ["ignore", "warn", "fail", "delete"]},
        "max_delete": {"type": "raw", "default": "50%"},
        "on_drift": {"type": "str", "default": "warn", "choices": ["warn", "fail", "update", "replace"]},
        "max_unavailable": {"type": "raw", "default": 1},
        "spread": {"type": "bool", "default": False},
        "confirmed_ready": {"type": "raw"},
        "on_failure": {"type": "str", "default": "keep", "choices": ["keep", "rollback", "rollback_all"]},
        "adopt": {"type": "bool", "default": False},
        "update_existing": {"type": "bool", "default": True},
        "recreate_failed": {"type": "bool", "default": False},
        "purge_volumes": {"type": "bool", "default": False},
        "undo": {"type": "dict"},
        "preflight": {"type": "bool", "default": True},
        "wait": {"type": "bool", "default": True},
        "timeout": {"type": "int", "default": 600},
        "concurrency": {"type": "int", "default": 16},
    }


def info_spec(connection: ArgumentSpec, location: ArgumentSpec, name_aliases: tuple[str, ...] = ()) -> ArgumentSpec:
    return {**_shared(connection), **location, **_names(name_aliases), "console": {"type": "int"}}


def filled_env_fallback(*variables: str) -> Any:
    """A blank variable counts as unset, as a blank option does."""
    return env_fallback(*(each for each in variables if os.environ.get(each, "").strip()))


def without_blanks(params: Mapping[str, Any], spec: ArgumentSpec) -> dict[str, Any]:
    """Null and empty text mean "omitted" for an option of any type, where Ansible would refuse them for most."""
    known = by_name_and_alias(spec)
    tidied = {}
    for name, value in params.items():
        option = known.get(name)
        if option is None or option is spec.get("names"):
            tidied[name] = value
        elif not is_blank(value):
            if name in TRIMMED and isinstance(value, str):
                value = value.strip()
            tidied[name] = _inner_without_blanks(value, option["options"]) if "options" in option else value
        elif name == "undo":
            tidied[name] = {}  # Omitting it would turn "remove what that run made" into "remove everything".
    return tidied


def how_options_were_given(params: Mapping[str, Any], spec: ArgumentSpec) -> dict[str, Any]:
    """What the engine's guards need to know of the options, and `without_blanks` and Ansible's defaults would hide."""
    blank = set()
    for parent, key, option in each_option(params, spec):
        value = parent[key]
        if option and (is_blank(value) or value in ([], {})):
            blank.add(next((name for name in spec if key in spec[name].get("aliases", ())), key))
    deployment = params.get("deployment")
    is_written = isinstance(deployment, (str, int)) and not isinstance(deployment, bool) and not is_blank(deployment)
    return {"blank_options": sorted(blank), "deployment_is_written": is_written}


def misreading_warnings(params: Mapping[str, Any], spec: ArgumentSpec) -> Iterator[str]:
    """Says how a value was read if the user may have meant another. Takes the options before `without_blanks`."""
    for parent, name, option in each_option(params, spec):
        value = parent[name]
        # A whole number is the usual form of an id. In a name it may have lost a zero: YAML reads 010 as 8.
        misread = isinstance(value, (bool, float, int) if name in TRIMMED else (bool, float))
        if option and name in ("deployment", "group") and is_blank(value):
            result = "the deployment 'default' is used" if name == "deployment" else "its instances are in no group"
            yield f"{name} is blank, so {result}. If that is what you want, leave the option out."
        elif misread and option.get("type") == "str" and not option.get("no_log"):
            yield (
                f"{name} was given as a {'boolean' if isinstance(value, bool) else 'number'}, and is read as the text "
                f"'{value}'. Put the value in quotes, or pass it through the string filter, to keep its spelling."
            )


def each_option(params: Any, spec: ArgumentSpec) -> Iterator[tuple[dict[str, Any], str, dict[str, Any]]]:
    """Yields each given option and suboption: the mapping that holds it, its key, and its spec (empty if unknown).

    The caller may replace the value. The suboptions that follow are then those of the new value.
    """
    known = by_name_and_alias(spec)
    for name in [name for name in params if not str(name).startswith("_ansible_")]:
        option = known.get(name, {})
        yield params, name, option
        if "options" in option:
            for item in params[name] if isinstance(params[name], list) else [params[name]]:
                if isinstance(item, Mapping):
                    yield from each_option(item, option["options"])


def by_name_and_alias(spec: ArgumentSpec) -> ArgumentSpec:
    return {alias: option for name, option in spec.items() for alias in (name, *option.get("aliases", ()))}


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _inner_without_blanks(value: Any, spec: ArgumentSpec) -> Any:
    if isinstance(value, list):
        return [without_blanks(item, spec) if isinstance(item, Mapping) else item for item in value]
    return without_blanks(value, spec) if isinstance(value, Mapping) else value


def _names(aliases: tuple[str, ...]) -> ArgumentSpec:
    # Raw, because Ansible's own list type turns "['a', 'b']" into fragments, and 010 into "8".
    return {"names": {"type": "raw", "aliases": ["name", *aliases]}}


def _shared(connection: ArgumentSpec) -> ArgumentSpec:
    return {
        **connection,
        "deployment": {"type": "str", "default": "default"},
        "all": {"type": "bool", "default": False},
        "all_deployments": {"type": "bool", "default": False},
        "api_timeout": {"type": "int", "default": 60},
    }
