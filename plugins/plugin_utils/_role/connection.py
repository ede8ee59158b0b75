# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The SSH settings of one host: the role's variables, then the inventory's, then Ansible's configuration."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from contextlib import suppress
from functools import cache, cached_property

from ansible import constants, context
from ansible.errors import AnsibleError
from ansible.plugins.loader import connection_loader

from ...module_utils._engine.model.errors import Record
from ...module_utils._login.client import Client, Route, quote_path, split_options
from ...module_utils._login.model import Target, TaskError
from ...module_utils._login.targets import read_target
from .hosts import of_host
from .inventory import Inventory

EXTRA_ARGS = ("ssh_extra_args", "sftp_extra_args", "scp_extra_args")
# The variables of each setting. If a host has both, the later one wins.
VARIABLES = {
    "user": ("ansible_user", "ansible_ssh_user"),
    "port": ("ansible_port", "ansible_ssh_port"),
    "private_key_file": ("ansible_private_key_file", "ansible_ssh_private_key_file"),
    **{option: (f"ansible_{option}",) for option in ("ssh_args", "ssh_common_args", *EXTRA_ARGS)},
}
WRITTEN_AS = {"user": "ansible_user", "port": "ansible_port", "private_key_file": "ansible_ssh_private_key_file"}
COMMON_ARGS = "ansible_ssh_common_args"
# Holds the connection variables that a host's entry had before the role wrote over them.
ORIGINALS = "hardened_original_vars"
SSH_SECONDS = 60

_NAMES = frozenset(name for names in VARIABLES.values() for name in names)
_OUR_ALIAS = re.compile(r"-o HostKeyAlias=(gce|linode|openstack)-\S+( -o CheckHostIP=no)? ?")
_PROXY = re.compile(r"\s*proxy(jump|command)\b", re.IGNORECASE)


class Connection:
    """`host` has a name and a group, and once the instance exists, an address and a host_key_alias."""

    def __init__(self, inventory: Inventory, host: Record, settings: Record) -> None:
        self.host = host
        self.undefined: list[str] = []  # The inventory's variables that could not be evaluated.
        self._inventory, self._settings = inventory, settings
        self._given: Record = of_host(settings, host["name"])["ssh"]
        self._key_user = settings["key_users"].get(host["name"])
        self._entry = inventory.entry(host["name"])
        self._originals = _originals(self._entry)
        self._variables = self._variables_with(self._originals)
        self._own = self._read_inventory()

    def login(self, defaults: Record) -> Record:
        """The SSH options of wait_for_login. `defaults` are those of module_defaults."""
        earlier = {option: self._entry.get(name) for option, name in WRITTEN_AS.items()}
        keywords = self._inventory.keywords if self._settings["of_hosts"] else {}
        layers = (self._given, self._own, defaults, keywords, earlier, _configured(), {"user": self._key_user})
        chosen = {
            option: next((layer[option] for layer in layers if layer.get(option) not in (None, "")), None)
            for option in (*WRITTEN_AS, "known_hosts_file")
        }
        common = self._common_args(defaults.get("ssh_common_args"))
        # In the order in which Ansible passes them.
        return {
            **chosen,
            "ssh_common_args": _joined(self._arguments("ssh_args"), common, self._arguments(EXTRA_ARGS[0])),
        }

    def target(self, defaults: Record) -> Target:
        return read_target({**self.host, **self.login(defaults)})

    def host_variables(self) -> Record:
        """What later plays need to connect as the wait did. A setting that the host inherits is left to it."""
        login = self.login({})
        variables = {
            name: login[option] for option, name in WRITTEN_AS.items() if option in self._given or name in self._entry
        }
        if self._key_user and login["user"] == self._key_user:
            variables["ansible_user"] = self._key_user
        if self._can_set_common_args():
            variables[COMMON_ARGS] = _joined(self._host_key_args, self._common_args())
        else:
            for option in EXTRA_ARGS:
                given = _without_conflicts(self._given.get("ssh_common_args", ""), self._arguments("ssh_common_args"))
                variables[f"ansible_{option}"] = _joined(self._host_key_args, given, self._arguments(option))
        if self._originals or _is_from_plugin(self._entry):
            variables[ORIGINALS] = {}
            for name, value in self._originals.items():
                with suppress(AnsibleError):
                    variables[ORIGINALS][name] = self._inventory.evaluate(value, self._variables)
        return variables

    @cached_property
    def _host_key_args(self) -> str:
        """ssh uses the first value of an option, so these go first. CheckHostIP fails on recycled addresses."""
        options = [f"HostKeyAlias={self.host['host_key_alias']}"]
        if not self._has_host_key_checking():
            options.append("StrictHostKeyChecking=accept-new")
        options.append("CheckHostIP=no")
        if "known_hosts_file" in self._given:
            options.append(f"UserKnownHostsFile={quote_path(self._given['known_hosts_file'])}")
        return " ".join(f"-o {shlex.quote(option)}" for option in options)

    def _has_host_key_checking(self) -> bool:
        try:
            return bool(Route.parse(ssh_settings(self.target({}))).host_key_checking)
        except (OSError, ValueError, subprocess.SubprocessError, TaskError):  # Only with launch_wait_for: none.
            return "stricthostkeychecking" in self.login({})["ssh_common_args"].lower()

    def _can_set_common_args(self) -> bool:
        """Not if that would hide a template that has no value yet, or if host_vars/ or the play outranks add_host."""
        if COMMON_ARGS in self.undefined:
            return COMMON_ARGS in self._entry and COMMON_ARGS not in self._originals  # Then it is ours, and outdated.
        return COMMON_ARGS not in self._variables or self._variables_with({COMMON_ARGS: None})[COMMON_ARGS] is None

    def _common_args(self, default: str | None = None) -> str:
        given = self._given.get("ssh_common_args") or ("" if "ssh_common_args" in self._own else default or "")
        return _joined(given, _without_conflicts(self._arguments("ssh_common_args"), given))

    def _arguments(self, option: str) -> str:
        return str(self._own.get(option, _configured()[option]) or "")

    def _variables_with(self, connection: Record) -> Record:
        entry = {name: value for name, value in self._entry.items() if name not in _NAMES}
        if self.host.get("address"):
            entry["ansible_host"] = self.host["address"]
        groups = filter(None, [self.host["group"], *self._settings["common_groups"]])
        in_play = bool(self._settings["of_hosts"])
        return self._inventory.variables(self.host["name"], groups, {**entry, **connection}, in_play=in_play)

    def _read_inventory(self) -> Record:
        own = {}
        for option, names in VARIABLES.items():
            name = next((name for name in reversed(names) if name in self._variables), None)
            if name and not (option in WRITTEN_AS and option in self._given):
                try:
                    own[option] = _converted(option, self._inventory.evaluate(self._variables[name], self._variables))
                except (AnsibleError, ValueError):
                    self.undefined.append(name)
        return own


def ssh_settings(target: Target) -> str:
    """What ssh would use for the host, once it has read its configuration."""
    command = Client().route_command(target)
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=SSH_SECONDS, check=False
    )
    if done.returncode:
        raise TaskError("ssh rejects its settings.", "Correct ssh_common_args or your ssh_config.")
    return done.stdout


@cache
def _configured() -> Record:
    """From the command line, the environment and ansible.cfg."""
    plugin = connection_loader.get("ansible.builtin.ssh", class_only=True)._load_name
    settings = {}
    for option in VARIABLES:
        name = "remote_user" if option == "user" else option
        value = constants.config.get_config_value(name, plugin_type="connection", plugin_name=plugin)
        settings[option] = _converted(option, value)
    settings["user"] = context.CLIARGS.get("remote_user") or settings["user"]  # The plugin does not read -u itself.
    # A key in ansible.cfg is for all hosts on all machines, and ssh goes on without one that is missing.
    if not context.CLIARGS.get("private_key_file") and not os.path.exists(settings["private_key_file"] or ""):
        settings["private_key_file"] = None
    return settings


def _converted(option: str, value: object) -> str | int | None:
    text = "" if value is None else str(value).strip()
    if not text:
        return None
    if option == "private_key_file":  # As for Ansible's own connections, a relative path starts at the working folder.
        return os.path.abspath(os.path.expanduser(text))
    return int(text) if option == "port" else text


def _originals(entry: Record) -> Record:
    """The connection variables in a host's entry that are the user's, not those of an earlier run of the role."""
    if ORIGINALS in entry:
        return dict(entry[ORIGINALS])
    own = {name: value for name, value in entry.items() if name in _NAMES}
    if "hardened_provider" not in entry:
        return own
    if not _is_from_plugin(entry):
        return {} if any(_OUR_ALIAS.match(str(value)) for value in own.values()) else own
    arguments = _OUR_ALIAS.sub("", str(own.pop(COMMON_ARGS, "")), count=1)
    return {**own, COMMON_ARGS: arguments} if arguments else own


def _is_from_plugin(entry: Record) -> bool:
    return "hardened_id" in entry


def _without_conflicts(arguments: str, stronger: str) -> str:
    """Leaves out each flag that `stronger` has. ssh would take the last -F, and refuses -J after another bastion."""
    try:
        options, taken = split_options(arguments), split_options(stronger)
    except TaskError:  # The wait reports it.
        return arguments
    flags = {"-J" if _is_proxy(option) else option[0] for option in taken} - {"-o", "-i"}
    kept = [each for each in options if each not in taken and ("-J" if _is_proxy(each) else each[0]) not in flags]
    return arguments if kept == options else shlex.join(word for option in kept for word in option)


def _is_proxy(option: tuple[str, ...]) -> bool:
    return option[0] == "-J" or (option[0] == "-o" and bool(_PROXY.match(option[1])))


def _joined(*arguments: str) -> str:
    return " ".join(filter(None, arguments))
