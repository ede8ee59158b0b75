# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which instances the role waits for, and the hosts that it makes of them."""

from __future__ import annotations

import shlex

from ...module_utils._engine.model.errors import Record
from ...module_utils._login.client import quote_path
from ...module_utils._names.mistakes import is_masked
from .._hosts import address_of, host_key_alias

MASKED = (
    "Ansible has masked the instance's address, id or status, because a secret is part of it.",
    "Use passwords, tokens and user data that are not part of any address, id or status.",
)


def error(
    message: str, hint: str | None = None, name: str | None = None, step: str = "validate", code: str = "invalid_option"
) -> Record:
    return {"name": name, "step": step, "code": code, "message": message, "hint": hint, "request_id": None}


def address_error(instance: Record, settings: Record) -> Record | None:
    address = address_of(instance, settings["address"])
    facts = [address, *(instance[key] for key in ("name", "group", "outcome", "status", "id"))]
    if settings["adds_hosts"] and is_masked(str(facts)):
        return error(*MASKED, instance["name"])
    is_predicted = settings["check_mode"] and instance["outcome"] != "unchanged"
    if _is_to_be_host(instance, settings) and not address and not is_predicted:
        message = f"The instance has no address that fits launch_address: {settings['address']}."
        return error(message, "Ask for such an address in launch_options, or change launch_address.", instance["name"])
    return None


def login_hosts(result: Record, settings: Record) -> list[Record]:
    """The `hosts` option of wait_for_login."""
    provider, wanted = settings["provider"], settings["address"]
    return [
        {"name": each["name"], "address": address_of(each, wanted), "host_key_alias": host_key_alias(provider, each)}
        for each in result.get("instances", ())
        if _is_to_be_host(each, settings) and not address_error(each, settings)
    ]


def inventory_hosts(result: Record, settings: Record) -> list[Record]:
    """The options of add_host for each ready host. An instance that check mode did not create has no address."""
    ready = set(result["reachable"])
    hosts = [_host(each, settings) for each in result["instances"] if each["name"] in ready]
    return [host for host in hosts if "ansible_host" in host]


def _host(instance: Record, settings: Record) -> Record:
    ssh, alias = settings["ssh"], host_key_alias(settings["provider"], instance)
    # ssh uses the first value of an option, so these go before the user's. CheckHostIP fails on recycled addresses.
    options = [f"HostKeyAlias={alias}", "StrictHostKeyChecking=accept-new", "CheckHostIP=no"]
    if "known_hosts_file" in ssh:
        options.append(f"UserKnownHostsFile={quote_path(ssh['known_hosts_file'])}")
    arguments = " ".join(f"-o {shlex.quote(option)}" for option in options)
    variables = {
        "ansible_host": address_of(instance, settings["address"]),
        "ansible_user": ssh.get("user"),
        "ansible_port": ssh.get("port"),
        "ansible_ssh_private_key_file": ssh.get("private_key_file"),
        "ansible_ssh_common_args": f"{arguments} {ssh.get('ssh_common_args', '')}".rstrip(),
        "hardened_provider": settings["provider"],
        "hardened_location": instance["location"],
    }
    groups = [group for group in dict.fromkeys([instance["group"], *settings["common_groups"]]) if group]
    return {"name": instance["name"], "groups": groups, **{key: value for key, value in variables.items() if value}}


def _is_to_be_host(instance: Record, settings: Record) -> bool:
    succeeded = instance["outcome"] in ("created", "updated", "unchanged")
    return bool(settings["adds_hosts"]) and succeeded and instance["status"] == "running"
