# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which instances the role waits for, and the hosts that it makes of them."""

from __future__ import annotations

from ...module_utils._engine.model.errors import Record
from ...module_utils._names.mistakes import is_masked
from .._hosts import address_of, host_key_alias, host_name_error

NO_ADDRESS = "192.0.2.1"  # From the range for documentation. Only `ssh -G` is given it, which connects to nothing.
MASKED = (
    "Ansible has masked the instance's address, id or status, because a secret is part of it.",
    "Use passwords, tokens and user data that are not part of any address, id or status.",
)


def error(
    message: str, hint: str | None = None, name: str | None = None, step: str = "validate", code: str = "invalid_option"
) -> Record:
    details = {"message": message, "hint": hint, "request_id": None, "console": None}
    return {"name": name, "step": step, "code": code, **details}


def of_host(settings: Record, name: str) -> Record:
    """`ssh`, `address` and `authorize_key`. With launch_play_hosts, each host has its own."""
    own: Record = settings["of_hosts"].get(name, settings)
    return own


def host_errors(result: Record, settings: Record) -> list[Record]:
    """Why instances that the module has no error for cannot become hosts."""
    found = (_host_error(each, result, settings) for each in result.get("instances", ()))
    return [each for each in found if each]


def _host_error(instance: Record, result: Record, settings: Record) -> Record | None:
    wanted = of_host(settings, instance["name"])["address"]
    address = address_of(instance, wanted)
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
        message = f"The instance has no address that fits launch_address: {wanted}."
        return error(message, "Ask for such an address in launch_options, or change launch_address.", instance["name"])
    return None


def planned_hosts(settings: Record) -> list[Record]:
    """The hosts before they exist, to check their SSH settings. `all` names none, so then one stands for them."""
    instances = settings["untouched"]["instances"] or [{"name": "launched", "group": None}]
    return [{"name": each["name"], "group": each["group"], "address": NO_ADDRESS} for each in instances]


def login_hosts(result: Record, settings: Record) -> list[Record]:
    """The `hosts` option of wait_for_login, whose action adds the SSH settings of each."""
    return [
        _login_host(each, settings)
        for each in result.get("instances", ())
        if _is_to_be_host(each, result, settings) and not _host_error(each, result, settings)
    ]


def replaced_hosts(result: Record, settings: Record) -> list[Record]:
    """Also those that failed afterwards or are stopped, because their old host key is gone all the same."""
    return [_login_host(each, settings) for each in result.get("instances", ()) if "replace" in each["actions"]]


def ready_hosts(result: Record, settings: Record) -> list[Record]:
    """An instance that check mode did not create has no address."""
    ready = set(result["reachable"])
    hosts = [_login_host(each, settings) for each in result["instances"] if each["name"] in ready]
    return [host for host in hosts if host["address"]]


def _login_host(instance: Record, settings: Record) -> Record:
    return {
        **{key: instance[key] for key in ("name", "group", "location")},
        "address": address_of(instance, of_host(settings, instance["name"])["address"]),
        "host_key_alias": host_key_alias(settings["provider"], instance),
    }


def _is_to_be_host(instance: Record, result: Record, settings: Record) -> bool:
    """An instance that a stopped roll did not reach is still in service."""
    succeeded = instance["outcome"] in ("created", "updated", "replaced", "unchanged")
    was_not_reached = instance["outcome"] == "skipped" and not _was_refused(result)
    return bool(settings["adds_hosts"]) and (succeeded or was_not_reached) and instance["status"] == "running"


def _was_refused(result: Record) -> bool:
    return "calls" not in result and any(each["step"] in ("validate", "preflight") for each in result["errors"])
