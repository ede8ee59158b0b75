"""Persistent disks, alone and attached."""

from __future__ import annotations

import math
from dataclasses import replace

from ..history import Row
from . import catalog, errors, rules
from .links import ROOT, boot_entry, last, parent, path_of, referenced
from .standalone import check_free, check_unused
from .world import Call, Work, World

_EXTREME_RESIZE_SECONDS = 6 * 3600
_SETTINGS_OF_TYPE = {
    "pd-extreme": ("provisionedIops",),
    "hyperdisk-balanced": ("provisionedIops", "provisionedThroughput", "enableConfidentialCompute"),
}


def _boot_traits(row: Row) -> Row:
    """What an image passes on to a disk, and a disk to its entry in an instance."""
    return {name: row[name] for name in ("architecture", "guestOsFeatures") if name in row}


def _is_uefi(disk: Row) -> bool:
    return {"type": "UEFI_COMPATIBLE"} in disk.get("guestOsFeatures", ())


def _check_settings(disk_type: str, body: Row) -> None:
    taken = _SETTINGS_OF_TYPE.get(disk_type, ())
    for name in _SETTINGS_OF_TYPE["hyperdisk-balanced"]:
        if body.get(name) and name not in taken:
            raise errors.invalid(f"resource.{name}", body[name], f"A disk of the type {disk_type} cannot have it.")


def draft(world: World, zone: str, body: Row, smallest: int = 1) -> Row:
    """A checked disk that is not yet stored."""
    rules.check_name(body["name"], "resource.disks.initializeParams.diskName")
    rules.check_labels(body.get("labels", {}))
    rules.check_description(body)
    kind = referenced(body.get("type", f"{zone}/diskTypes/pd-standard"), "diskTypes", "resource.type")
    if not kind.startswith(f"{zone}/") or not world.find(kind):
        raise errors.invalid("resource.type", body["type"], "The referenced diskType resource cannot be found.")
    _check_settings(last(kind), body)
    fields = {**body, "type": ROOT + kind, "zone": ROOT + zone, "labels": body.get("labels") or None}
    usual = 500
    if "sourceImage" in body:
        image = catalog.image(world, referenced(body["sourceImage"], "images", "resource.sourceImage"))
        if image.get("deprecated", {}).get("state") in ("OBSOLETE", "DELETED"):
            raise errors.invalid("resource.sourceImage", body["sourceImage"], "The image is obsolete.")
        smallest = usual = int(image["diskSizeGb"])
        fields.update(sourceImage=image["selfLink"], sourceImageId=image["id"])
        fields = {**_boot_traits(image), **fields}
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


def check_type(disk: Row, instance: Row) -> None:
    machine_type = last(instance["machineType"])
    if last(disk["type"]) == "pd-standard" and machine_type.startswith(("c3-", "g2-")):
        raise errors.bad_request(f"pd-standard cannot be used by the machine type {machine_type}.")


def attachment(world: World, entry: Row, disk: Row, instance: Row) -> Row:
    """The entry that the instance will show for this disk."""
    check_type(disk, instance)
    architecture = catalog.architecture(instance["machineType"])
    if entry.get("boot") and disk.get("architecture", architecture) != architecture:
        raise errors.bad_request(f"The boot disk's architecture must be that of the machine type, {architecture}.")
    others = instance.get("disks", [])
    index = 0 if entry.get("boot") else min(set(range(1, len(others) + 2)) - {other["index"] for other in others})
    device = entry.get("deviceName", f"persistent-disk-{index}")
    rules.check_device_name(device)
    if any(other["deviceName"] == device or other["source"] == disk["selfLink"] for other in others):
        raise errors.invalid("resource.disks", device, "A disk or a device name is used twice.")
    if entry.get("boot") and boot_entry(instance):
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
        **_boot_traits(disk),
    }


def attach(world: World, call: Call) -> Work:
    instance = world.idle(world.get(call.target))
    if "source" not in call.body or "initializeParams" in call.body:
        raise errors.breach("attachDisk needs a source, and cannot create a disk.")
    disk = existing(world, call.scope, call.body["source"])
    entry = attachment(world, call.body, disk, instance)
    if entry["boot"]:
        return _attach_boot_disk(world, instance, disk, entry)

    def finish() -> None:
        attached = world.fresh(instance).get("disks", [])
        check_unused(world.fresh(disk), "disk")
        world.change(disk, users=[world.change(instance, disks=[*attached, entry])["selfLink"]])

    return Work(instance, finish, also_holds=[disk])


def _attach_boot_disk(world: World, instance: Row, disk: Row, entry: Row) -> Work:
    """The instance is stopped, since it has no boot disk."""
    downtime = world.downtime[instance["id"]]
    if downtime.boot_disk and _is_uefi(downtime.boot_disk) != _is_uefi(disk):
        raise errors.bad_request("The boot disk must match the instance in being UEFI-compatible or not.")
    fails = downtime.is_new(disk) and instance["name"] in world.knobs.failing_boot_attachments and not world.at_console
    if fails:
        world.knobs.failing_boot_attachments.remove(instance["name"])

    def finish() -> None:
        if fails:  # A client would simply repeat the request after an internal error.
            raise errors.ApiError(400, "badRequest", "The disk cannot be attached.", "UNSUPPORTED_OPERATION")
        attached = world.fresh(instance).get("disks", [])
        check_unused(world.fresh(disk), "disk")
        downtime.boots_from(disk)
        world.change(disk, users=[world.change(instance, disks=[entry, *attached])["selfLink"]])

    return replace(world.changing(instance, finish), also_holds=[disk])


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
    if entry["boot"]:
        return world.changing(instance, lambda: release(world, disk))
    return Work(instance, lambda: release(world, disk))


def set_auto_delete(world: World, call: Call) -> Work:
    instance = world.idle(world.get(call.target))
    entry = _device(instance, call.parameters["deviceName"])
    return Work(
        instance, lambda: _change_entry(world, instance, entry["source"], autoDelete=call.parameters["autoDelete"])
    )


def _change_entry(world: World, instance: Row, source: str, **fields: object) -> None:
    attached = world.fresh(instance).get("disks", ())
    world.change(instance, disks=[{**each, **fields} if each["source"] == source else each for each in attached])


def resize(world: World, call: Call) -> Work:
    disk = world.idle(world.get(call.target))
    size, old = int(call.body.get("sizeGb", 0)), int(disk["sizeGb"])
    if size == old and world.quirks.resize_to_same_size_succeeds:
        return Work(disk, lambda: None)
    if not old < size <= 65536:
        raise errors.invalid("sizeGb", size, f"The new size must be larger than {old} GB, and at most 65536 GB.")
    rested = world.timeline.now() - world.resized_at.get(disk["id"], -math.inf)
    if last(disk["type"]) == "pd-extreme" and rested < _EXTREME_RESIZE_SECONDS:
        raise errors.resized_too_often(path_of(disk), world.quirks.frequent_resize_is_rate_limit)
    world.check_quota({**disk, "sizeGb": str(size)})
    failure = planted_failure(world, disk)

    def finish() -> None:
        if failure:
            raise failure
        world.resized_at[disk["id"]] = world.timeline.now()
        for user in world.change(disk, sizeGb=str(size)).get("users", ()):
            _change_entry(world, world.get(user), disk["selfLink"], diskSizeGb=str(size))

    return Work(disk, finish)
