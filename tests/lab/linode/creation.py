"""Creating an instance: every check comes before the first change."""

from __future__ import annotations

import base64
import re
import uuid

from ..history import Row
from . import interfaces, jobs
from .account import Account, Machine
from .api import Call, Refusal, Routes, chosen, find
from .naming import check_instance_label, checked_tags, move_label

routes = Routes()

_FIELDS = {
    **dict.fromkeys(("region", "type", "image", "label", "group", "root_pass", "kernel"), str),
    **dict.fromkeys(("interface_generation", "disk_encryption", "maintenance_policy"), str),
    **dict.fromkeys(("booted", "private_ip", "backups_enabled", "network_helper"), bool),
    **dict.fromkeys(("firewall_id", "stackscript_id", "backup_id", "swap_size", "boot_size"), int),
    **{name: [str] for name in ("tags", "authorized_keys", "authorized_users", "ipv4")},
    "interfaces": [{**interfaces.LEGACY_INTERFACE, **interfaces.LINODE_INTERFACE}],
    "metadata": {"user_data": str},
    "placement_group": {"id": int},
    "stackscript_data": dict,
}
_SOLD_OUT = "The Linode plan you chose is not currently available in the selected region."
_SSH_KEY = re.compile(r"(ssh-(rsa|dss|ed25519)|ecdsa-sha2-nistp\d+|sk-\S+) \S+[^\n]*")


@routes.on("POST /linode/instances", _FIELDS, bucket="create_instance")
def create_unless_crowded(call: Call) -> Row:
    account = call.account
    recent, now, limit = account.recent_creates, account.timeline.now(), account.knobs.concurrent_creates
    while recent and recent[0] <= now - 1:
        recent.popleft()
    if limit is None or len(recent) < limit:
        recent.append(now)
        return create(call)
    if account.quirks.timed_out_creates_take_effect:
        create(call)
    raise Refusal("Please try again", status=408)


def create(call: Call) -> Row:
    account, body = call.account, call.body
    _check_plan(account, body)
    check_image(call)
    check_stackscript(account, body)
    group = (
        placement_group(account, body["placement_group"].get("id"), body["region"])
        if "placement_group" in body
        else None
    )
    network = interfaces.plan(call)
    machine = Machine(account.new_id(), body)
    label = body.get("label", f"linode{machine.id}")
    check_instance_label(account, label)
    if label in account.knobs.relabel:
        label = account.knobs.relabel[label]
        check_instance_label(account, label)
    tags = checked_tags(account, body.get("tags", []))
    account.check_quota("instance")
    if chosen(label, account.knobs.refused_creates):
        raise Refusal("Unable to create this Linode.")

    account.machines[machine.key] = machine
    account.instances.put(machine.key, {**_new_row(account, machine, network), "label": label, "tags": tags})
    move_label(account, "linode", None, label)
    if group:
        join(account, machine, group)
    interfaces.connect(account, machine, network)
    jobs.provision(account, machine)
    return account.instances[machine.key]


def _check_plan(account: Account, body: Row) -> None:
    for name, known in (("region", account.catalog.regions), ("type", account.catalog.types)):
        if name not in body:
            raise Refusal(f"{name} is required", name)
        find(known, body[name], name)
    account.require_capability(body["region"], "Linodes", "region")
    check_in_stock(account, body["region"], body["type"])
    if body["region"] in account.knobs.room and account.count_in(body["region"]) >= account.knobs.room[body["region"]]:
        raise Refusal(_SOLD_OUT, status=403)
    check_encryption(account, body)
    if "backup_id" in body:
        raise Refusal("backup_id is not valid", "backup_id")  # The account holds no backup.


def check_in_stock(account: Account, region: str, plan: str) -> None:
    if (region, plan) in account.knobs.sold_out:
        raise Refusal(_SOLD_OUT, status=403)


def check_encryption(account: Account, body: Row) -> None:
    if body.get("disk_encryption") not in (None, "enabled", "disabled"):
        raise Refusal("Must be one of enabled, disabled", "disk_encryption")
    if body.get("disk_encryption") == "enabled":
        account.require_capability(body["region"], "Disk Encryption", "disk_encryption")


def check_image(call: Call) -> None:
    account, body = call.account, call.body
    image = find(account.catalog.images, body["image"], "image") if "image" in body else None
    if image:
        _check_login(account, body)
    user_data = body.get("metadata", {}).get("user_data")
    if user_data is None:
        return
    account.require_capability(body["region"], "Metadata", "metadata.user_data")
    try:
        size = len(base64.b64decode(user_data, validate=True))
    except ValueError:
        raise Refusal("Must be base64-encoded", "metadata.user_data") from None
    most = 16384 if account.quirks.small_user_data else 65535
    if size > most:
        raise Refusal(f"Must be at most {most} bytes", "metadata.user_data")


def _check_login(account: Account, body: Row) -> None:
    if not any(body.get(name) for name in ("root_pass", "authorized_keys", "authorized_users")):
        raise Refusal("Must provide valid root_pass, authorized_keys, or authorized_users")
    if "root_pass" in body:
        if not 11 <= len(body["root_pass"]) <= 128:
            raise Refusal("Length must be 11-128 characters", "root_pass")
        kinds = sum(bool(re.search(kind, body["root_pass"])) for kind in ("[a-z]", "[A-Z]", "[0-9]", "[^a-zA-Z0-9]"))
        if kinds < 2:
            raise Refusal("Password does not meet strength requirement", "root_pass")
    if not all(_SSH_KEY.fullmatch(key) for key in body.get("authorized_keys", ())):
        raise Refusal("An SSH key must be one line, and start with its type", "authorized_keys")
    for name in body.get("authorized_users", ()):
        find(account.catalog.users, name, "authorized_users")


def check_stackscript(account: Account, body: Row) -> None:
    if "stackscript_id" not in body:
        return
    script = find(account.catalog.stackscripts, body["stackscript_id"], "stackscript_id")
    if not {body.get("image"), "any/all"} & set(script["images"]):
        raise Refusal("The image is not compatible with this StackScript", "image")
    for wanted in script["user_defined_fields"]:
        if "default" not in wanted and wanted["name"] not in body.get("stackscript_data", {}):
            raise Refusal(f"{wanted['name']} is required", "stackscript_data")


def placement_group(account: Account, number: object, region: str) -> Row:
    """The group, if one more instance of this region may join it."""
    group = find(account.catalog.placement_groups, number, "placement_group")
    if group["region"] != region:
        raise Refusal("The Placement Group must be in the same region as the Linode", "placement_group")
    limit = {"strict": "maximum_linodes_per_pg", "flexible": "maximum_linodes_per_flexible_pg"}
    limits = account.catalog.regions[region]["placement_group_limits"]
    if len(group["members"]) >= limits[limit[group["placement_group_policy"]]]:
        raise Refusal("The Placement Group is at full capacity", "placement_group")
    return group


def join(account: Account, machine: Machine, group: Row) -> None:
    group["members"].append({"linode_id": machine.id, "is_compliant": True})
    summary = {name: group[name] for name in ("id", "label", "placement_group_type", "placement_group_policy")}
    account.instances.change(machine.key, placement_group=summary)


def leave_group(account: Account, machine: Machine) -> None:
    for group in account.catalog.placement_groups.values():
        group["members"] = [member for member in group["members"] if member["linode_id"] != machine.id]


def specs(account: Account, plan: str) -> Row:
    return {name: account.catalog.types[plan][name] for name in ("disk", "memory", "vcpus", "gpus", "transfer")}


def _new_row(account: Account, machine: Machine, network: interfaces.Plan) -> Row:
    body, now = machine.asked, account.timestamp()
    has_ipv6 = network.generation == "legacy_config" or any(nic.purpose == "public" for nic in network.nics)
    return {
        "id": machine.id,
        "status": "provisioning",
        "region": body["region"],
        "type": body["type"],
        "image": body.get("image"),
        "group": body.get("group", ""),
        "ipv4": [],
        "ipv6": f"2001:db8::{machine.id >> 16:x}:{machine.id & 0xFFFF:x}/128" if has_ipv6 else None,
        "interface_generation": network.generation,
        "specs": specs(account, body["type"]),
        "alerts": {"cpu": 90, "io": 10000, "network_in": 10, "network_out": 10, "transfer_quota": 80},
        "backups": {
            "enabled": body.get("backups_enabled", False) or account.knobs.backups_for_all,
            "available": False,
            "last_successful": None,
            "schedule": {"day": None, "window": None},
        },
        "disk_encryption": body.get("disk_encryption", "enabled"),
        "has_user_data": bool(body.get("metadata", {}).get("user_data")),
        "capabilities": ["Block Storage Encryption"],
        "placement_group": None,
        "lke_cluster_id": None,
        "locks": [],
        "hypervisor": "kvm",
        "host_uuid": uuid.UUID(int=machine.id).hex,
        "watchdog_enabled": True,
        "created": now,
        "updated": now,
    }
