# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Replaces an instance's boot disk, and keeps the instance.

The writes are: label the old disk, create the new disk, stop, detach the old disk, delete it, set the user data and
the keys, and attach the new disk. Each write is chosen from fresh reads, so any later run can continue. The instance's
mark holds the old disk's name, and the new disk's name is derived from it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import CloudError, Code, ErrorDetail, invalid_option
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Instance, Kind, Resource
from ..._engine.provider.fields import merged
from ..._engine.provider.interface import WriteResult
from ..._names.slug import digest
from . import keys, machine_types, marks
from .catalog import Catalog
from .errors import busy
from .limits import BOOT_DEVICE
from .links import NAME_OR_ID, Link, Row, last_segment, path_of
from .resources import InstanceApi, boot_device_of, boot_disk_name_of, is_off, without_none
from .template import USER_DATA_KEY, Template
from .volumes import Volumes, name_for_boot_disk

_RECREATE = "To make this change, delete the instance and create it again."
_SETTINGS_OF_TYPE = ("provisionedIops", "provisionedThroughput", "storagePool")


@dataclass
class Replacement:
    instances: InstanceApi
    volumes: Volumes
    catalog: Catalog

    def next_write(self, desired: DesiredInstance, instance: Instance, key: str) -> WriteResult:
        mark, device = instance.mark, boot_device_of(instance.raw)
        old_name, old, new = self._read_disks(instance)
        is_old_attached = bool(old) and path_of(old["selfLink"]) == path_of(device.get("source", ""))
        if not (mark and old_name) or (device and not is_old_attached):
            raise CloudError(ErrorDetail(Code.CONFLICT, "The boot disk is not the one that was to be replaced."))
        result = (
            self._label_old_disk(instance, old, key)
            or self._prepare_new_disk(desired, instance, mark, old, new, key)
            or self._remove_old_disk(instance, old, new, key)
            or self._set_metadata(desired.template, instance, key)
        )
        return replace(result, again=True) if result else self._attach(instance, new, key)

    def delete_detached_disk(self, instance: Resource, key: str) -> WriteResult | None:
        """For a teardown during a replacement. The old disk may have no mark, and no list may show the new one yet."""
        _old_name, old, new = self._read_disks(instance)
        attached = {last_segment(each.get("source", "")) for each in instance.raw.get("disks", ())}
        for disk, is_ours in ((old, marks.is_labelled_disposable(old)), (new, _was_created_for(new, instance))):
            is_unused = disk.get("name") not in attached and not _other_users(disk, instance)
            if is_ours and is_unused and disk["status"] != "DELETING":
                return self._delete(disk, instance, key)
        return None

    def errors(self, template: Template, instance: Instance) -> Iterator[ErrorDetail]:
        """What is certain to fail. It also warns if the old disk will stay."""
        device = boot_device_of(instance.raw)
        source = Link.parse(device.get("source", ""))
        if template.image is None:
            yield invalid_option("image or image_family is needed to replace an instance.")
        if not device and not (instance.roll and instance.roll.boot_disk):
            yield ErrorDetail(Code.CONFLICT, "The instance has no boot disk to replace.", "Attach a boot disk first.")
        if source and source.scope != f"zones/{instance.location}":
            yield ErrorDetail(Code.CONFLICT, "The boot disk is regional, so the task cannot replace it.", _RECREATE)
        disk_type, machine_type = self.catalog.name(template.disk_type), last_segment(instance.raw["machineType"])
        if not machine_types.can_boot_from(machine_type, disk_type):
            yield invalid_option(f"The machine type {machine_type} cannot boot from a disk of the type {disk_type}.")
        yield from _incompatibilities(self.volumes.boot_disk(instance), self.catalog.row(template.image))
        if device and not device.get("autoDelete"):
            self._warn_of_kept_disk(boot_disk_name_of(instance.raw))

    def new_disk(self, template: Template, instance: Instance, old: Row) -> Row:
        """The new disk is like the old one, except where the task says otherwise."""
        image_size = int(self.catalog.row(template.image).get("diskSizeGb", 0))
        size = template.options.get("disk_size") or max(int(old.get("sizeGb", 0)), image_size)
        disk_type = self.catalog.path(template.disk_type) or old.get("type") or self.volumes.default_type(instance)
        # Another type, or a smaller disk, may not allow the old speed.
        is_alike = last_segment(disk_type or "") == last_segment(old.get("type", "")) and size >= int(
            old.get("sizeGb", 0)
        )
        return without_none(
            name=_new_disk_name(instance),
            sourceImage=self.catalog.path(template.image),
            sizeGb=str(size) if size else None,
            type=disk_type and path_of(disk_type),
            labels={key: value for key, value in old.get("labels", {}).items() if not marks.is_our_key(key)} or None,
            resourcePolicies=old.get("resourcePolicies"),
            diskEncryptionKey=_kms_key_of(old),
            enableConfidentialCompute=old.get("enableConfidentialCompute") or None,
            **{name: old.get(name) for name in _SETTINGS_OF_TYPE if is_alike},
        )

    def _read_disks(self, instance: Resource) -> tuple[str | None, Row, Row]:
        """The old disk's name, the old disk and the new disk. A disk that does not exist is empty."""
        old_name = _recorded_disk_name(instance)
        if old_name is None:
            return None, {}, {}
        names = (old_name, _new_disk_name(instance))
        found = {row["name"]: row for row in self.volumes.find_all(instance.location, names)}
        return old_name, found.get(names[0], {}), found.get(names[1], {})

    def _label_old_disk(self, instance: Instance, old: Row, key: str) -> WriteResult | None:
        """Detaching a disk clears its auto-delete flag, so a label records first whether the disk may be deleted."""
        device = boot_device_of(instance.raw)
        is_disposable = device.get("autoDelete") if device else marks.is_labelled_disposable(old)
        label = marks.keep_label(not is_disposable or bool(_other_users(old, instance)))
        if not old or old["status"] == "DELETING" or label.items() <= old.get("labels", {}).items():
            return None
        return self.volumes.set_labels(_resource(old, instance), label, key)

    def _prepare_new_disk(
        self, desired: DesiredInstance, instance: Instance, mark: Mark, old: Row, new: Row, key: str
    ) -> WriteResult | None:
        options = self._digest_of_options(desired.template)
        if not new:
            # Without a run, no rollback or undo deletes the disk.
            disk_mark = Mark(mark.deployment, mark.group, None, desired.owner, instance=desired.name)
            description = marks.description(replace(disk_mark, expires=mark.expires), **{marks.OPTIONS: options})
            body = {**self.new_disk(desired.template, instance, old), "description": description}
            return self.volumes.insert(instance.location, body, key)
        if not _was_created_for(new, instance) or new.get("users"):
            message = f"The new boot disk needs the name {new['name']!r}, but a disk in other use has that name."
            raise CloudError(ErrorDetail(Code.CONFLICT, message, "Delete that disk if you do not need it."))
        if new["status"] == "FAILED" or (new["status"] == "READY" and marks.note(new, marks.OPTIONS) != options):
            return self._delete(new, instance, key)  # An earlier attempt left it.
        if new["status"] != "READY":
            raise busy("The new boot disk is not ready.")
        return None

    def _remove_old_disk(self, instance: Instance, old: Row, new: Row, key: str) -> WriteResult | None:
        if not old or old["status"] == "DELETING":
            return None
        if detail := next(_incompatibilities(old, new), None):  # Preflight may have been unable to read the image.
            raise CloudError(detail)
        device = boot_device_of(instance.raw)
        if device and not is_off(instance.raw):
            return self.instances.stop(instance, key)
        if device:
            return self.instances.write(instance, "detachDisk", key, deviceName=device["deviceName"])
        if not marks.is_labelled_disposable(old):
            self._warn_of_kept_disk(old["name"])
            return None
        return self._delete(old, instance, key)

    def _delete(self, disk: Row, instance: Resource, key: str) -> WriteResult:
        if disk.get("users"):
            raise busy("Compute Engine does not yet show the boot disk as detached.")
        return self.volumes.delete(_resource(disk, instance), key)

    def _set_metadata(self, template: Template, instance: Instance, key: str) -> WriteResult | None:
        actual = marks.metadata_of(instance.raw)
        changes = keys.authorizing(template.keys, actual)
        if "user_data" in template.options:
            changes[USER_DATA_KEY] = template.options["user_data"]
        return None if merged(actual, changes) == actual else self.instances.set_metadata(instance, changes, key)

    def _attach(self, instance: Instance, new: Row, key: str) -> WriteResult:
        is_taken = any(each.get("deviceName") == BOOT_DEVICE for each in instance.raw.get("disks", ()))
        name = new["name"] if is_taken else BOOT_DEVICE
        body = {"boot": True, "autoDelete": True, "deviceName": name, "source": path_of(new["selfLink"])}
        return self.instances.write(instance, "attachDisk", key, body=body)

    def _digest_of_options(self, template: Template) -> str:
        """The disk's own fields cannot be compared with a family that the user may not read."""
        image = self.catalog.row(template.image).get("id") or self.catalog.path(template.image)
        return digest(10, str(image), str(template.options.get("disk_size")), self.catalog.name(template.disk_type))

    def _warn_of_kept_disk(self, name: str) -> None:
        self.instances.client.executor.warnings.add(
            f"The old boot disk {name} is not deleted, because its auto-delete flag is off or something else uses it. "
            "It is billed until you delete it."
        )


def _recorded_disk_name(instance: Resource) -> str | None:
    name = instance.mark.roll.boot_disk if instance.mark and instance.mark.roll else None
    return name if name and NAME_OR_ID.fullmatch(name) else None


def _new_disk_name(instance: Resource) -> str:
    old_name = _recorded_disk_name(instance) or boot_disk_name_of(instance.raw)
    return name_for_boot_disk(instance.name, salt=f"{instance.id} {old_name}")


def _kms_key_of(disk: Row) -> Row | None:
    """A disk shows the key's version, but a request names only the key."""
    key = disk.get("diskEncryptionKey", {})
    name = re.sub(r"/cryptoKeyVersions/.*", "", key.get("kmsKeyName", ""))
    return without_none(kmsKeyName=name, kmsKeyServiceAccount=key.get("kmsKeyServiceAccount")) if name else None


def _was_created_for(disk: Row, instance: Resource) -> bool:
    mark = marks.of_attachment(disk)
    return bool(mark and instance.mark and mark.deployment == instance.mark.deployment and not mark.volume_name)


def _other_users(disk: Row, instance: Resource) -> set[str]:
    return set(map(path_of, disk.get("users", ()))) - {path_of(instance.raw["selfLink"])}


def _resource(disk: Row, instance: Resource) -> Resource:
    return Resource(kind=Kind.VOLUME, id=disk["id"], name=disk["name"], location=instance.location, raw=disk)


def _incompatibilities(old_disk: Row, new: Row) -> Iterator[ErrorDetail]:
    """`new` is the image or the new disk. Either row is empty if it could not be read."""
    if not (old_disk and new):
        return
    before, after = old_disk.get("architecture"), new.get("architecture")
    if {before, after} == {"X86_64", "ARM64"}:
        yield invalid_option(f"The image is for {after}, but the instance's boot disk is for {before}.", _RECREATE)
    if _supports_uefi(old_disk) != _supports_uefi(new):
        with_uefi = "the image" if _supports_uefi(new) else "the instance's boot disk"
        message = f"A new boot disk must match the old one in its support for UEFI, but only {with_uefi} supports it."
        yield invalid_option(message, _RECREATE)


def _supports_uefi(row: Row) -> bool:
    return any(each.get("type") == "UEFI_COMPATIBLE" for each in row.get("guestOsFeatures", ()))
