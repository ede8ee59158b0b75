# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What one use of the role asks for, and all that is wrong in it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ansible.module_utils.common.validation import check_type_dict, check_type_int, check_type_list
from ansible.module_utils.parsing.convert_bool import BOOLEANS_FALSE

from ...module_utils._engine.errors import Code, Fault, Problem, Stage, invalid_option
from ...module_utils._engine.model import Spec
from ...module_utils._engine.records import Record
from ...module_utils._gce.options import INSTANCE_SPEC as GCE_SPEC
from ...module_utils._linode.options import INSTANCE_SPEC as LINODE_SPEC
from ...module_utils._names.errors import quote
from ...module_utils._names.parse import MAX_NAMES, NamesError, parse_names, parse_words
from ...module_utils._names.rules import RULES, check_names
from ...module_utils._openstack.options import INSTANCE_SPEC as OPENSTACK_SPEC
from ...module_utils._options import ArgumentSpec
from .._names import unwrap
from .hosts import objection_to_host_name


@dataclass(frozen=True)
class Cloud:
    module: str
    spec: ArgumentSpec
    location_option: str | None  # None where the location is the connection's.


CLOUDS = {
    "gce": Cloud("gce_instance", GCE_SPEC, "zone"),
    "linode": Cloud("linode_instance", LINODE_SPEC, "region"),
    "openstack": Cloud("openstack_server", OPENSTACK_SPEC, None),
}
GROUP_NAME = re.compile(r"\w[\w.-]*")
VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
ADD_HOST_OPTIONS = ("name", "hostname", "groups", "groupname")
# One value for all hosts would send every play to one machine, or lose each host's key alias.
CONNECTION_VARIABLES = {
    "ansible_host": "address",
    "ansible_ssh_host": "address",
    "ansible_ssh_common_args": "ssh_common_args",
}


@dataclass(frozen=True, kw_only=True)
class Request:
    """The role's variables, each without its prefix, and the `module_defaults` of the provider's module."""

    provider: str
    options: Record
    names: Any
    groups: list[Record] | None
    state: str
    on_failure: str
    wait_for: str
    wait_timeout: int
    user: str | None
    private_key_file: str | None
    ssh_port: int | None
    ssh_common_args: str | None
    address: str
    inventory_groups: Any
    host_vars: Any
    inventory_file: str | None
    known_hosts_file: str | None
    module_defaults: Record

    @classmethod
    def of(cls, arguments: Mapping[str, Any], directory: str) -> Request:
        """Paths become absolute, since the inventory file will be read from other places."""
        given = dict(arguments)
        for key in ("user", "ssh_common_args", "private_key_file", "inventory_file", "known_hosts_file"):
            given[key] = str(given[key] or "").strip() or None
            if given[key] and key.endswith("_file"):
                given[key] = os.path.abspath(os.path.join(directory, os.path.expanduser(given[key])))
        # Ansible has checked the variables against the role's specification, but hands them on unconverted.
        for key in ("wait_timeout", "ssh_port"):
            given[key] = None if given[key] in (None, "") else check_type_int(given[key])
        given["options"] = check_type_dict(given["options"] or {})
        given["host_vars"] = given["host_vars"] or {}
        if given["groups"] is not None:
            given["groups"] = [check_type_dict(entry) for entry in check_type_list(given["groups"])]
        return cls(**given)

    @property
    def cloud(self) -> Cloud:
        return CLOUDS[self.provider]

    @property
    def wants_hosts(self) -> bool:
        return self.state in ("present", "started")

    @cached_property
    def common_groups(self) -> tuple[str, ...]:
        return parse_words(self.inventory_groups)

    @cached_property
    def specs(self) -> tuple[Spec, ...]:
        """The names that can be read. What is wrong with the others is for the module to say."""
        specs: dict[str, Spec] = {}
        for entry in self.groups or [{"names": self.names}]:
            given = next((entry[key] for key in self._name_options if key in entry), None)
            with suppress(NamesError):
                specs.update(
                    (name, Spec(name, entry.get("group"), "")) for name in parse_names(given, unwrap=unwrap).names
                )
            if len(specs) > MAX_NAMES:
                return ()
        return tuple(specs.values())

    @property
    def own_groups(self) -> list[str]:
        """Those with no names too."""
        return [group for entry in self.groups or () if (group := str(entry.get("group") or "").strip())]

    def module_arguments(self) -> Record:
        chosen = {"names": self.names, "groups": self.groups, "state": self.state, "on_failure": self.on_failure}
        return {**self.options, **chosen}

    def problems(self) -> list[Problem]:
        problems = [Problem(None, Stage.VALIDATE, fault) for fault in self._faults_of_options()]
        if not self.wants_hosts:
            return problems
        problems += [Problem(None, Stage.VALIDATE, fault) for fault in self._faults_of_hosts()]
        names = [spec.name for spec in self.specs]
        faults = {name: objection_to_host_name(name, in_file=bool(self.inventory_file)) for name in names}
        if problems or any(faults.values()):  # The module will not get to report its share.
            for bad in check_names(RULES[self.provider], names):
                faults[bad.name] = Fault(Code.INVALID_NAME, bad.problem, f"Try {bad.suggestion!r}.")
        return problems + [Problem(name, Stage.VALIDATE, fault) for name, fault in faults.items() if fault]

    @property
    def _name_options(self) -> list[str]:
        return ["names", *self.cloud.spec["names"]["aliases"]]

    def _faults_of_options(self) -> Iterator[Fault]:
        for option in self.options:
            own = "names" if option in self._name_options else option
            if own in ("names", "groups", "state", "on_failure"):
                yield invalid_option(f"launch_options cannot hold {option}.", f"Set launch_{own} instead.")

    def _faults_of_hosts(self) -> Iterator[Fault]:
        if self.wait_for != "none":
            yield from self._faults_of_waiting()
        if not isinstance(self.host_vars, Mapping):  # The specification lets text pass, which add_host would not.
            yield invalid_option("launch_host_vars is text, not a mapping.", "With -e, give it inside a JSON object.")
            return
        for variable in self.host_vars:
            if variable in ADD_HOST_OPTIONS or not VARIABLE_NAME.fullmatch(str(variable)):
                hint = f"Use letters, digits and '_', and none of {', '.join(ADD_HOST_OPTIONS)}."
                yield invalid_option(f"launch_host_vars cannot hold {quote(str(variable))}.", hint)
        for variable, own in CONNECTION_VARIABLES.items():
            if variable in self.host_vars:
                hint = f"Set launch_{own} instead, so that the wait logs in the same way."
                yield invalid_option(f"launch_host_vars cannot hold {variable}.", hint)
        try:
            for group in self.common_groups:
                if not GROUP_NAME.fullmatch(group):
                    hint = "Use letters, digits and '_'."
                    yield invalid_option(f"{quote(group)} in launch_inventory_groups is not a group name.", hint)
        except NamesError as error:
            yield invalid_option(f"launch_inventory_groups: {error.cause}", error.mend)

    def _faults_of_waiting(self) -> Iterator[Fault]:
        if str({**self.module_defaults, **self.options}.get("wait")).strip().lower() in BOOLEANS_FALSE:
            where = "launch_options" if "wait" in self.options else "module_defaults"
            hint = "Set launch_wait_for: none, or wait: true in launch_options."
            yield invalid_option(f"With wait: false in {where} there is no host to wait for.", hint)
        if self.wait_timeout < 1:
            yield invalid_option("launch_wait_timeout must be at least 1 second.")
