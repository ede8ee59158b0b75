# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads the consoles of hosts that accept no login, through the `_info` module of the task's cloud."""

from __future__ import annotations

from collections.abc import Callable

from ...module_utils._ansible.options import by_name_and_alias
from ...module_utils._ansible.secrets import without_secrets
from ...module_utils._engine.model.errors import Record
from ...module_utils._engine.model.formatting import some_of
from ...module_utils._providers.registry import PROVIDERS
from .authorized_keys import NAME_OPTIONS

LINES = 30
LOCATION_OPTIONS = ("zone", "region")


def read_consoles(
    instances: list[Record], provider: str, launch: Record, run_info: Callable[[Record], Record]
) -> Record:
    """`launch` has the options of the launch, with their module_defaults. The `_info` module knows no user_data."""
    spec = by_name_and_alias(PROVIDERS[provider].info_spec)
    options = {key: launch[key] for key in launch.keys() & spec.keys() - {*NAME_OPTIONS, "all", "all_deployments"}}
    consoles = {}
    for location in dict.fromkeys(each["location"] for each in instances):
        names = {each["id"]: each["name"] for each in instances if each["location"] == location}
        where = {option: location for option in LOCATION_OPTIONS if option in spec}
        found = run_info(
            {**options, **where, "names": [{"literal": name} for name in names.values()], "console": LINES}
        )
        for each in found.get("instances", ()):
            if each["id"] in names and each["console"] is not None:
                consoles[names[each["id"]]] = without_secrets(each["console"], launch)
    missing = [each["name"] for each in instances if each["name"] not in consoles]
    warnings = [f"The console of {some_of(missing)} could not be read."] if missing else []
    return {"changed": False, "consoles": consoles, "warnings": warnings}
