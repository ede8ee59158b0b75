# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which instances the role waits for, and the hosts that it makes of them."""

from __future__ import annotations

import shlex

from ...module_utils._engine.model.errors import Record
from ...module_utils._login.client import quote_path
from ...module_utils._names.mistakes import is_masked
from .._hosts import address_of, host_key_alias, host_name_error

MASKED = (
    "Ansible has masked the instance's address, id or status, because a secret is part of it.",
    "Use passwords, tokens and user data that are not part of any address, id or status.",
)


def error(
    message: str, hint: str | None = None, name: str | None = None, step: str = "validate", code: str = "invalid_option"
) -> Record:
    return {"name": name, "step": step, "code": code, "message": message, "hint": hint, "request_id": None}


def host_errors(result: Record, settings: Record) -> list[Record]:
    """Why instances that the module has no error for cannot become hosts."""
    found = (_host_error(each, result, settings) for each in result.get("instances", ()))
    return [each for each in found if each]


def _host_error(instance: Record, result: Record, settings: Record) -> Record | None:
    address = address_of(instance, settings["address"])
    facts = [address, *(instance[key] for key in ("name", "group", "outcome", "status", "id"))]
    if settings["adds_hosts"] and is_masked(str(facts)):
        return error(*MASKED, instance["name"])
    if not _is_to_be_host(instance, result, settings):
        return None
    # With `all`, the role learns the names only from the result.
    if message := host_name_error(instance["name"], in_file=settings["keeps_file"]):
        return error(message, "Rename the instance, or use the module.", instance["name"], code="invalid_name")
    is_predicted = settings["check_mode"] and instance["outcome"] != "unchanged"
    if not address and not is_predicted:
        message = f"The instance has no address that fits launch_address: {settings['address']}."
        return error(message, "Ask for such an address in launch_options, or change launch_address.", instance["name"])
    return None


def login_hosts(result: Record, settings: Record) -> list[Record]:
    """The `hosts` option of wait_for_login."""
    return [
        _login_host(each, settings)
        for each in result.get("instances", ())
        if _is_to_be_host(each, result, settings) and not _host_error(each, result, settings)
    ]


def replaced_hosts(result: Record, settings: Record) -> list[Record]:
    """Also those that failed afterwards or are stopped, because their old host key is gone all the same."""
    return [_login_host(each, settings) for each in result.get("instances", ()) if "replace" in each["actions"]]


def inventory_hosts(result: Record, settings: Record) -> list[Record]:
    """The options of add_host for each ready host. An instance that check mode did not create has no address."""
    ready = set(result["reachable"])
    hosts = [_host(each, settings) for each in result["instances"] if each["name"] in ready]
    return [host for host in hosts if "ansible_host" in host]


def _login_host(instance: Record, settings: Record) -> Record:
    alias = host_key_alias(settings["provider"], instance)
    return {"name": instance["name"], "address": address_of(instance, settings["address"]), "host_key_alias": alias}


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


def _is_to_be_host(instance: Record, result: Record, settings: Record) -> bool:
    """An instance that a stopped roll did not reach is still in service."""
    succeeded = instance["outcome"] in ("created", "updated", "replaced", "unchanged")
    was_not_reached = instance["outcome"] == "skipped" and not _was_refused(result)
    return bool(settings["adds_hosts"]) and (succeeded or was_not_reached) and instance["status"] == "running"


def _was_refused(result: Record) -> bool:
    return "calls" not in result and any(each["step"] in ("validate", "preflight") for each in result["errors"])
