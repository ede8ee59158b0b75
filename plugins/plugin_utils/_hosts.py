# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""How an instance becomes an Ansible host. The inventory plugin and the launch role must agree on this."""

from __future__ import annotations

from contextlib import suppress

from ansible.constants import LOCALHOST
from ansible.errors import AnsibleError
from ansible.parsing.utils.addresses import parse_address

from ..module_utils._engine.model.errors import Record

ADDRESSES = {"public": "public_ip", "private": "private_ip", "ipv6": "ipv6"}


def address_of(instance: Record, wanted: str) -> str | None:
    return next((instance[key] for kind, key in ADDRESSES.items() if wanted in (kind, "auto") and instance[key]), None)


def host_key_alias(provider: str, instance: Record) -> str:
    return f"{provider}-{instance['id']}"


def host_name_error(name: str, *, in_file: bool = False) -> str | None:
    """Says why Ansible cannot have a host of this name."""
    if name in LOCALHOST:
        return "Ansible reserves this name for the machine that it runs on."
    with suppress(AnsibleError):  # Ansible accepts a name that it cannot parse.
        if parse_address(name)[0] != name:
            return "Ansible would read this name as a host and a port."
    return "In an inventory file, Ansible would read '[' as the start of a range." if in_file and "[" in name else None
