"""Block storage. A volume outlives its instance, and takes a while to let go of it."""

from __future__ import annotations

from ..history import Row
from .account import Account, Machine
from .api import Call, Refusal, Routes, chosen, find
from .jobs import refuse_if_busy
from .naming import check_volume_label, checked_tags, move_label

routes = Routes()
_CREATE = {
    "label": str,
    "size": int,
    "region": str,
    "linode_id": int,
    "config_id": int,
    "tags": [str],
    "encryption": str,
}


@routes.on("POST /volumes", _CREATE, bucket="create_volume")
def create(call: Call) -> Row:
    account, body = call.account, call.body
    label, size = body.get("label", ""), body.get("size", 20)
    check_volume_label(account, label)
    _check_size(account, size)
    machine = find(account.machines, body["linode_id"], "linode_id") if "linode_id" in body else None
    region = body.get("region", machine and machine.asked["region"])
    find(account.catalog.regions, region, "region")
    account.require_capability(region, "Block Storage", "region")
    if machine:
        _check_attachable(call, machine, label, region)
    tags = checked_tags(account, body.get("tags", []))
    account.check_quota("volume")
    if chosen(label, account.knobs.refused_volumes):
        raise Refusal("Unable to create this Volume.")

    key, now = str(account.new_id()), account.timestamp()
    row = {
        "id": int(key),
        "label": label,
        "status": "creating",
        "size": size,
        "region": region,
        "tags": tags,
        "encryption": body.get("encryption", "enabled"),
        "filesystem_path": f"/dev/disk/by-id/scsi-0Linode_Volume_{label}",
        "hardware_type": "nvme",
        "linode_id": None,
        "linode_label": None,
        "io_ready": False,
        "created": now,
        "updated": now,
    }
    account.volumes.put(key, row)
    move_label(account, "volume", None, label)
    if machine:
        link(account, key, machine)
    _become_ready(account, key, "volume_create", fails=chosen(label, account.knobs.failing_volumes))
    return account.volumes[key]


def _check_size(account: Account, size: int) -> None:
    largest = 16384 if account.quirks.large_volumes else 10240
    if not 10 <= size <= largest:
        raise Refusal(f"Must be 10-{largest}", "size")


def room(memory: int) -> int:
    """How many volumes a plan with this many MB takes. The image's disk and its swap take two of the slots."""
    return min(64, max(8, memory // 1024)) - 2


def _check_attachable(call: Call, machine: Machine, label: str, region: str) -> None:
    account = call.account
    instance = account.instances[machine.key]
    if instance["region"] != region:
        raise Refusal("The Volume and the Linode must be in the same region.", "linode_id")
    refuse_if_busy(machine, account.quirks.busy_blocks_attach)
    if machine.config_id is None or call.body.get("config_id", machine.config_id) != machine.config_id:
        raise Refusal("The Linode has no such configuration profile.", "config_id")
    if len(machine.volumes) >= room(instance["specs"]["memory"]):
        raise Refusal("The Linode has no room for another Volume.", "linode_id")
    if chosen(label, account.knobs.refused_attachments):
        raise Refusal("Unable to attach this Volume.")


def _become_ready(account: Account, key: str, action: str, fails: bool = False) -> None:
    event = account.schedule_event(action, "volume", account.volumes[key])

    def finish() -> None:
        account.end_event(event, "The Volume could not be created." if fails else None)
        if key in account.volumes and not fails:
            account.volumes.change(key, status="active", io_ready=account.volumes[key]["linode_id"] is not None)

    account.after(account.knobs.volume_seconds, finish)


def link(account: Account, key: str, machine: Machine) -> None:
    machine.volumes.add(key)
    account.volumes.change(key, linode_id=machine.id, linode_label=account.instances[machine.key]["label"])


def unlink(account: Account, key: str) -> None:
    machine = account.machines.get(str(account.volumes[key]["linode_id"]))
    if machine:
        machine.volumes.discard(key)
    account.volumes.change(key, linode_id=None, linode_label=None, io_ready=False)


def release(account: Account, key: str) -> None:
    """Start to detach. Until that is done, the volume still names its instance."""
    holder = account.volumes[key]["linode_id"]
    event = account.schedule_event("volume_detach", "volume", account.volumes[key])

    def finish() -> None:
        account.end_event(event)
        if key in account.volumes and account.volumes[key]["linode_id"] == holder:
            unlink(account, key)

    account.after(account.knobs.detach_seconds, finish)


@routes.page("/volumes", "label tags")
def list_volumes(call: Call) -> list[Row]:
    return call.account.volumes.lagged()


@routes.page("/linode/instances/{}/volumes", "label tags")
def of_instance(call: Call) -> list[Row]:
    return [call.account.volumes[key] for key in sorted(find(call.account.machines, call.ids[0]).volumes)]


@routes.on("GET /volumes/{}")
def read(call: Call) -> Row:
    return find(call.account.volumes, call.ids[0])


@routes.on("PUT /volumes/{}", {"label": str, "tags": [str]})
def update(call: Call) -> Row:
    account, row = call.account, read(call)
    label = call.body.get("label", row["label"])
    if label != row["label"]:
        check_volume_label(account, label, row["label"])
    tags = checked_tags(account, call.body["tags"]) if "tags" in call.body else row["tags"]
    move_label(account, "volume", row["label"], label)
    return account.volumes.change(call.ids[0], label=label, tags=tags, updated=account.timestamp())


@routes.on("POST /volumes/{}/attach", {"linode_id": int, "config_id": int, "persist_across_boots": bool})
def attach(call: Call) -> Row:
    account, row = call.account, read(call)
    machine = find(account.machines, call.body.get("linode_id"), "linode_id")
    if row["linode_id"]:
        raise Refusal("This Volume is already attached to a Linode.")
    if row["status"] not in ("active", "creating"):
        raise Refusal("This Volume is not active yet.")
    _check_attachable(call, machine, row["label"], row["region"])
    link(account, call.ids[0], machine)
    if row["status"] == "active":  # Otherwise it becomes ready when its creation ends.
        _become_ready(account, call.ids[0], "volume_attach")
    return read(call)


@routes.on("POST /volumes/{}/resize", {"size": int})
def resize(call: Call) -> Row:
    """The reply already has the new size. Only the status tells when the volume has grown."""
    account, row, size = call.account, read(call), call.body.get("size", 0)
    _check_size(account, size)
    if size <= row["size"]:
        raise Refusal("A Volume can only be resized up.", "size")
    if row["status"] != "active":
        raise Refusal("This Volume is not active yet.")
    account.volumes.change(call.ids[0], size=size, status="resizing", updated=account.timestamp())
    _become_ready(account, call.ids[0], "volume_resize")
    return read(call)


@routes.on("POST /volumes/{}/detach")
def detach(call: Call) -> Row:
    if read(call)["linode_id"]:
        release(call.account, call.ids[0])
    return {}


@routes.on("DELETE /volumes/{}")
def delete(call: Call) -> Row:
    """Linode deletes a volume even if it is attached."""
    account, row = call.account, read(call)
    unlink(account, call.ids[0])
    account.volumes.remove(call.ids[0])
    move_label(account, "volume", row["label"], None)
    account.end_event(account.schedule_event("volume_delete", "volume", row))
    return {}
