# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""From an instance to a host of Ansible's inventory."""

from __future__ import annotations

import shlex
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ansible.constants import LOCALHOST
from ansible.errors import AnsibleError
from ansible.parsing.utils.addresses import parse_address

from ...module_utils._engine.errors import Code, Fault
from ...module_utils._engine.records import Record
from ...module_utils._login.client import quote_path

if TYPE_CHECKING:
    from .request import Request

ADDRESSES = {"public": "public_ip", "private": "private_ip", "ipv6": "ipv6"}


@dataclass(frozen=True)
class Host:
    name: str
    groups: list[str]
    own_variables: Record
    given_variables: Record  # These may hold a secret.


def address_of(instance: Record, wanted: str) -> str | None:
    return next((instance[key] for kind, key in ADDRESSES.items() if wanted in (kind, "auto") and instance[key]), None)


def host_key_alias(provider: str, instance: Record) -> str:
    return f"{provider}-{instance['id']}"


def place_of(provider: str, instance: Record) -> Record:
    """What tells namesakes apart, under the names that the inventory plugin gives it."""
    place = {"hardened_provider": provider, "hardened_location": instance["location"]}
    return {key: value for key, value in place.items() if value}


def host_of(request: Request, instance: Record) -> Host:
    # As in the wait, these come first, so that they outrank the user's own.
    settings = [f"HostKeyAlias={host_key_alias(request.provider, instance)}", "StrictHostKeyChecking=accept-new"]
    settings.append("CheckHostIP=no")  # Addresses are recycled.
    if request.known_hosts_file:
        settings.append(f"UserKnownHostsFile={quote_path(request.known_hosts_file)}")
    arguments = " ".join(f"-o {shlex.quote(setting)}" for setting in settings)
    connection = {
        "ansible_host": address_of(instance, request.address),
        "ansible_user": request.user,
        "ansible_port": request.ssh_port,
        "ansible_ssh_private_key_file": request.private_key_file,
        "ansible_ssh_common_args": f"{arguments} {request.ssh_common_args or ''}".rstrip(),
    }
    groups = [group for group in dict.fromkeys([instance["group"], *request.common_groups]) if group]
    own = {key: value for key, value in connection.items() if value is not None}
    return Host(instance["name"], groups, own | place_of(request.provider, instance), request.host_vars)


def objection_to_host_name(name: str, *, in_file: bool) -> Fault | None:
    hint = "Choose another name, or launch it with the module, which adds no host."
    if name in LOCALHOST:
        return Fault(Code.INVALID_NAME, "Ansible keeps this name for the machine that it runs on.", hint)
    with suppress(AnsibleError):  # Ansible takes a name that it cannot parse as it is.
        if parse_address(name)[0] != name:
            return Fault(Code.INVALID_NAME, "Ansible would read this name as a host and a port.", hint)
    if in_file and "[" in name:
        hint = "Choose another name, or leave out launch_inventory_file."
        return Fault(Code.INVALID_NAME, "In an inventory file, Ansible would read '[' as the start of a range.", hint)
    return None
