"""Persistent disks, alone and attached."""

from __future__ import annotations

from ..history import Row
from . import catalog, errors, rules
from .links import ROOT, last, parent, path_of, referenced
from .standalone import check_free, check_unused
from .world import Call, Work, World


def draft(world: World, zone: str, body: Row, smallest: int = 1) -> Row:
    """A checked disk that is not yet stored."""
    rules.check_name(body["name"], "resource.disks.initializeParams.diskName")
    rules.check_labels(body.get("labels", {}))
    rules.check_description(body)
    kind = referenced(body.get("type", f"{zone}/diskTypes/pd-standard"), "diskTypes", "resource.type")
    if not kind.startswith(f"{zone}/") or not world.find(kind):
        raise errors.invalid("resource.type", body["type"], "The referenced diskType resource cannot be found.")
    fields = {**body, "type": ROOT + kind, "zone": ROOT + zone, "labels": body.get("labels") or None}
    usual = 500
    if "sourceImage" in body:
        image = catalog.image(world, referenced(body["sourceImage"], "images", "resource.sourceImage"))
        if image.get("deprecated", {}).get("state") in ("OBSOLETE", "DELETED"):
            raise errors.invalid("resource.sourceImage", body["sourceImage"], "The image is obsolete.")
        smallest = usual = int(image["diskSizeGb"])
        fields.update(sourceImage=image["selfLink"], sourceImageId=image["id"])
    size = int(body.get("sizeGb", usual))
    if not smallest <= size <= 65536:
        raise errors.invalid("resource.sizeGb", size, f"The disk must be from {smallest} GB to 65536 GB.")
    fields.update(sizeGb=str(size), status="CREATING", labelFingerprint=world.fingerprint())
    return world.new("disk", f"{zone}/disks/{body['name']}", **fields)


def planted_failure(world: World, disk: Row) -> errors.ApiError | None:
    return world.planted(world.knobs.failing_disks, disk, "DISKS_TOTAL_GB")


def insert(world: World, call: Call) -> Work:
    image = {"sourceImage": call.parameters["sourceImage"]} if "sourceImage" in call.parameters else {}
    disk = draft(world, call.scope, {**image, **call.body})
    check_free(world, call.target)
    world.check_quota(disk)
    failure = planted_failure(world, disk)

    def finish() -> None:
        if failure:
            world.remove(disk)
            raise failure
        world.change(disk, status="READY")

    return Work(world.put(disk), finish)


def delete(world: World, call: Call) -> Work:
    disk = world.idle(world.get(call.target))
    check_unused(disk, "disk")
    return Work(world.change(disk, status="DELETING"), lambda: world.remove(disk))


def existing(world: World, zone: str, reference: str) -> Row:
    """A disk that is free to be attached."""
    path = referenced(reference, "disks", "resource.disks.source")
    if parent(parent(path)) != zone:
        raise errors.invalid("resource.disks.source", reference, "The disk must be in the instance's zone.")
    disk = world.get(path, "RESOURCE_NOT_FOUND")
    check_unused(disk, "disk")
    return world.idle(disk)


def for_new_instance(world: World, zone: str, instance: Row, entry: Row) -> Row:
    """The disk that an entry of `disks` means: a stored one, or a draft."""
    if ("source" in entry) == ("initializeParams" in entry):
        raise errors.invalid("resource.disks", "", "Exactly one of source and initializeParams must be given.")
    if "source" in entry:
        return existing(world, zone, entry["source"])
    renamed = {"diskName": "name", "diskSizeGb": "sizeGb", "diskType": "type"}
    body = {renamed.get(name, name): value for name, value in entry["initializeParams"].items()}
    for name in ("onUpdateAction", "resourceManagerTags"):
        body.pop(name, None)
    # The API names no other default for G2 than that of its generation, which G2 cannot take.
    usual_type = f"{zone}/diskTypes/{'pd-balanced' if '/c3-' in instance['machineType'] else 'pd-standard'}"
    disk = draft(world, zone, {"name": instance["name"], "type": usual_type, **body}, smallest=10)
    if world.find(path_of(disk)) and world.quirks.attaches_disk_of_same_name:
        return existing(world, zone, path_of(disk))
    check_free(world, path_of(disk))
    if entry.get("boot") and "sourceImage" not in disk:
        raise errors.invalid("resource.disks[0].initializeParams", "", "A boot disk needs a source image.")
    return disk


def _takes_standard_disks(instance: Row) -> bool:
    return not last(instance["machineType"]).startswith(("c3-", "g2-"))


def attachment(world: World, entry: Row, disk: Row, instance: Row) -> Row:
    """The entry that the instance will show for this disk."""
    if last(disk["type"]) == "pd-standard" and not _takes_standard_disks(instance):
        raise errors.bad_request(f"pd-standard cannot be used by the machine type {last(instance['machineType'])}.")
    others = instance.get("disks", [])
    index = min(set(range(len(others) + 1)) - {other["index"] for other in others})
    device = entry.get("deviceName", f"persistent-disk-{index}")
    rules.check_device_name(device)
    if any(other["deviceName"] == device or other["source"] == disk["selfLink"] for other in others):
        raise errors.invalid("resource.disks", device, "A disk or a device name is used twice.")
    if entry.get("boot") and index:
        raise errors.invalid("resource.disks", device, "The boot disk must be the first disk.")
    return {
        "kind": "compute#attachedDisk",
        "type": "PERSISTENT",
        "mode": entry.get("mode", "READ_WRITE"),
        "interface": entry.get("interface", "SCSI"),
        "source": disk["selfLink"],
        "deviceName": device,
        "index": index,
        "boot": entry.get("boot", False),
        "autoDelete": entry.get("autoDelete", world.quirks.auto_delete_by_default),
        "diskSizeGb": disk["sizeGb"],
    }


def attach(world: World, call: Call) -> Work:
    instance = world.idle(world.get(call.target))
    if "source" not in call.body or "initializeParams" in call.body:
        raise errors.breach("attachDisk needs a source, and cannot create a disk.")
    disk = existing(world, call.scope, call.body["source"])
    entry = attachment(world, call.body, disk, instance)

    def finish() -> None:
        attached = world.fresh(instance).get("disks", [])
        check_unused(world.fresh(disk), "disk")
        world.change(disk, users=[world.change(instance, disks=[*attached, entry])["selfLink"]])

    return Work(instance, finish, also_holds=[disk])


def _device(instance: Row, name: str) -> Row:
    for entry in instance.get("disks", ()):
        if entry["deviceName"] == name:
            return entry
    raise errors.invalid("deviceName", name, f"No attached disk found with device name '{name}'")


def release(world: World, disk: Row) -> None:
    """Take a disk off whatever instance has it."""
    for user in world.fresh(disk).get("users", ()):
        instance = world.get(user)
        world.change(instance, disks=[entry for entry in instance["disks"] if entry["source"] != disk["selfLink"]])
    world.change(disk, users=None)


def detach(world: World, call: Call) -> Work:
    instance = world.idle(world.get(call.target))
    entry = _device(instance, call.parameters["deviceName"])
    if entry["boot"] and instance["status"] != "TERMINATED":
        raise errors.bad_request("To detach the boot disk, the instance must be in TERMINATED state.")
    disk = world.get(entry["source"])
    return Work(instance, lambda: release(world, disk))


def set_auto_delete(world: World, call: Call) -> Work:
    instance = world.idle(world.get(call.target))
    entry = _device(instance, call.parameters["deviceName"])

    def finish() -> None:
        changed = {**entry, "autoDelete": call.parameters["autoDelete"]}
        attached = world.fresh(instance).get("disks", ())
        world.change(instance, disks=[changed if each is entry else each for each in attached])

    return Work(instance, finish)
