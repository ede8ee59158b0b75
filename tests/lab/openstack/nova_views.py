"""How Nova shows a server at each microversion, and which servers a list filter lets through."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import datetime, timezone

from ..history import Row
from .api import TAG_FILTERS, ApiError, Version, is_true

_STATUSES = {
    "building": "BUILD",
    "active": "ACTIVE",
    "stopped": "SHUTOFF",
    "error": "ERROR",
    "soft-delete": "SOFT_DELETED",
    "rescued": "RESCUE",
    "resized": "VERIFY_RESIZE",
}
_RESIZING = dict.fromkeys(("resize_prep", "resize_migrating", "resize_finish"), "RESIZE")
_REBUILDING = dict.fromkeys(("rebuilding", "rebuild_spawning"), "REBUILD")
# For each vm_state, the task states that show in the status.
_TASK_STATUSES = {
    "active": {**_RESIZING, **_REBUILDING, "rebooting": "REBOOT", "rebooting_hard": "HARD_REBOOT"},
    "stopped": {**_RESIZING, **_REBUILDING},
    "error": _REBUILDING,
    "resized": {"resize_reverting": "REVERT_RESIZE"},
}
_POWER_STATES = {"active": 1, "rescued": 1, "stopped": 4}
_FILTERS_SINCE = {
    1: ("name", "status", "image", "flavor", "ip", "reservation_id", "changes-since", "all_tenants"),
    26: ("tags", "tags-any", "not-tags", "not-tags-any"),
    73: ("locked",),
    83: ("availability_zone", "key_name", "vm_state", "task_state", "user_id"),
    90: ("hostname",),
}
# Nova's schema takes these from anyone. Those that are not filters above are an admin's, or are not simulated.
PARAMETERS = {
    *(name for names in _FILTERS_SINCE.values() for name in names),
    *("limit", "marker", "sort_key", "sort_dir", "uuid", "host", "node", "project_id", "tenant_id", "deleted"),
    *("description", "display_name", "ip6", "changes-before", "power_state", "config_drive", "launched_at"),
}


def status_of(server: Row) -> str:
    busy = _TASK_STATUSES.get(server["vm_state"], {}).get(server["task_state"])
    return busy or _STATUSES.get(server["vm_state"], server["vm_state"].upper())


def detail(server: Row, version: Version, links: list[Row], security_groups: list[str]) -> Row:
    status, flavor = status_of(server), server["flavor"]
    volumes = [
        {"id": key, "delete_on_termination": mapping["delete_on_termination"]} if version >= (2, 3) else {"id": key}
        for key, mapping in server["volumes"].items()
    ]
    view = {
        "id": server["id"],
        "name": server["name"],
        "status": status,
        "tenant_id": server["project_id"],
        "user_id": server["user_id"],
        "metadata": server["metadata"],
        "hostId": "5e3c" * 14 if server["scheduled"] else "",
        "image": {"id": server["image"], "links": []} if server["image"] else "",
        "flavor": _embedded(flavor) if version >= (2, 47) else {"id": flavor["id"], "links": []},
        "created": server["created"],
        "updated": server["updated"],
        "addresses": {} if status == "BUILD" else server["addresses"],
        "accessIPv4": server["accessIPv4"],
        "accessIPv6": server["accessIPv6"],
        "links": links,
        "key_name": server["key_name"],
        "config_drive": server["config_drive"],
        "OS-DCF:diskConfig": server["OS-DCF:diskConfig"],
        "OS-EXT-AZ:availability_zone": server["availability_zone"],
        "OS-EXT-STS:vm_state": server["vm_state"],
        "OS-EXT-STS:task_state": server["task_state"],
        "OS-EXT-STS:power_state": _POWER_STATES.get((server["resized_from"] or server)["vm_state"], 0),
        "OS-SRV-USG:launched_at": server["launched_at"],
        "OS-SRV-USG:terminated_at": None,
        "os-extended-volumes:volumes_attached": volumes,
    }
    if status in {"ACTIVE", "BUILD", "REBUILD", "RESIZE", "VERIFY_RESIZE"}:
        view["progress"] = 0
    if status == "ERROR" and server["fault"]:
        view["fault"] = server["fault"]
    if security_groups:
        view["security_groups"] = [{"name": name} for name in security_groups]
    for minor, name, value in (
        (9, "locked", server["locked"]),
        (19, "description", server["description"]),
        (26, "tags", server["tags"]),
        (63, "trusted_image_certificates", None),
        (73, "locked_reason", server["locked_reason"]),
        (90, "OS-EXT-SRV-ATTR:hostname", server["hostname"]),
        (96, "pinned_availability_zone", server["pinned_availability_zone"]),
        (100, "scheduler_hints", server["scheduler_hints"]),
    ):
        if version >= (2, minor):
            view[name] = value
    return view


def rebuilt(server: Row, version: Version, view: Row) -> Row:
    """The reply to a rebuild. It has the user data, and before 2.75 it lacks the extended attributes."""
    if version < (2, 75):
        extended = ("OS-EXT-", "OS-SRV-", "os-extended-", "config_drive", "security_groups", "key_name")
        view = {name: value for name, value in view.items() if not name.startswith(extended)}
        view["addresses"] = {
            network: [{"version": ip["version"], "addr": ip["addr"]} for ip in ips]
            for network, ips in view["addresses"].items()
        }
    return view | {name: server[name] for minor, name in ((54, "key_name"), (57, "user_data")) if version >= (2, minor)}


def known_filters(version: Version) -> set[str]:
    return {name for minor, names in _FILTERS_SINCE.items() if version >= (2, minor) for name in names}


def matcher(name: str, value: str, mysql: bool) -> Callable[[Row], object]:
    if name in TAG_FILTERS:
        tags = set(value.split(","))
        return lambda server: TAG_FILTERS[name](tags, set(server["tags"]))
    if name == "flavor":
        return lambda server: server["flavor"]["id"] == value
    if name == "locked":
        return lambda server: server["locked"] == is_true(value)
    if name == "changes-since":
        since = _moment(value)
        return lambda server: server["updated"] >= since
    try:
        pattern = re.compile(value)
        if mysql:
            pattern = re.compile(value.replace("|", r"\|"), re.IGNORECASE)
    except re.error:
        message = f"Invalid input for query parameters {name}. Value: {value}. {value!r} is not a 'regex'"
        raise ApiError(400, message) from None
    if name == "ip":
        return lambda server: any(pattern.match(ip["addr"]) for ips in server["addresses"].values() for ip in ips)
    return lambda server: pattern.search(server[name] or "")


def _moment(text: str) -> str:
    try:
        moment = datetime.fromisoformat(text.replace("Z", "+00:00"))
    except ValueError:
        raise ApiError(400, f"Invalid input for query parameters changes-since. Value: {text}.") from None
    return f"{moment.astimezone(timezone.utc) if moment.tzinfo else moment:%Y-%m-%dT%H:%M:%SZ}"


def _embedded(flavor: Row) -> Row:
    sizes = {name: flavor[name] for name in ("vcpus", "ram", "disk")}
    return {**sizes, "ephemeral": 0, "swap": 0, "original_name": flavor["name"], "extra_specs": {}}
