# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The handler for persistent disks. It also describes the disks in the request that creates an instance."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from ..._engine.model.desired import DesiredAttachment, DesiredInstance
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Attachment, Instance, Kind, Resource
from ..._engine.model.plan import IncludedAttachment
from ..._engine.provider.fields import merged
from ..._engine.provider.interface import Scope, WriteResult
from ..._engine.provider.lookups import Lookup
from ..._names.derive import GCE_RESOURCE, NAME_ATTEMPTS, derive_name
from . import machine_types, marks
from .attachments import Attachments, built
from .catalog import Catalog
from .links import Link, Row, last_segment, path_of
from .resources import boot_device_of, boot_disk_name_of, data_devices_of, without_none

_INITIALIZE_PARAMS = {"name": "diskName", "sizeGb": "diskSizeGb", "type": "diskType"}  # By the disk's own field.


@dataclass
class Volumes(Attachments):
    kind = Kind.VOLUME
    collection = "disks"
    parameter = "disk"
    catalog: Catalog
    _listed: dict[str, Row] = field(default_factory=dict, init=False)  # By path, as last seen.
    _read_boot_disks: dict[str, Row] = field(default_factory=dict, init=False)  # By path. A list may be older.

    def _to_attachments(self, zone: str, rows: Sequence[Row]) -> list[Attachment]:
        """A boot disk counts as a separate resource only while it is attached to nothing."""
        return super()._to_attachments(zone, [row for row in rows if not (_is_boot_disk(row) and row.get("users"))])

    def list(self, scope: Scope, instances: Sequence[Instance]) -> Sequence[Attachment]:
        zone = scope.location
        if zone is None:
            rows = self._everywhere(instances)
        else:
            marked = self._marked(zone, scope.names)
            rows = [*marked, *self._other_disks(zone, scope.run, built(instances), {row["name"] for row in marked})]
        self._listed.update({path_of(row["selfLink"]): row for row in rows})
        if self.catalog.has_image_family:
            self.catalog.load(Link.parse(self.boot_disk(each).get("sourceImage", "")) for each in instances)
        boot_disks = set(map(_boot_disk_path, instances))
        rows = [row for row in rows if path_of(row["selfLink"]) not in boot_disks]
        # A list that lags behind a replacement shows the old and the new boot disk as left behind.
        detached = [row for row in rows if _is_boot_disk(row) and not row.get("users")]
        current = self.client.executor.map(lambda row: self.find(last_segment(row["zone"]), row["id"]), detached)
        rows = [*(row for row in rows if row not in detached), *filter(None, current)]
        return self._to_attachments_by_zone((last_segment(row["zone"]), row) for row in rows)

    def find_source(self, desired: DesiredInstance, source: str) -> Attachment:
        disk = super().find_source(desired, source)
        return replace(disk, is_copy=_was_copied(disk.raw))

    def create(
        self, desired: DesiredInstance, wanted: DesiredAttachment, mark: Mark, instance: Instance | None, key: str
    ) -> WriteResult:
        default_type = self.default_type(instance) if instance else None
        return self.insert(desired.location, self._body(desired, wanted, mark, default_type), key)

    def attach(
        self, desired: DesiredInstance, wanted: DesiredAttachment, attachment: Attachment, instance: Instance, key: str
    ) -> WriteResult:
        return self.instances.write(instance, "attachDisk", key, body=_device(wanted, attachment))

    def detach(self, attachment: Attachment, instance: Instance, key: str) -> WriteResult:
        for device in data_devices_of(self.instances.read_again(instance).raw):
            if path_of(device["source"]) == path_of(attachment.raw["selfLink"]):
                return self.instances.write(instance, "detachDisk", key, deviceName=device["deviceName"])
        raise self._not_shown_yet("detached")

    def delete(self, resource: Resource, key: str) -> WriteResult:
        return self.write(resource, "delete", key)

    def grow(self, volume: Attachment, size: int, key: str) -> WriteResult:
        current = self.find(volume.location, volume.id)
        if current and int(current["sizeGb"]) >= size:  # The list lags, and Compute Engine refuses the same size.
            return WriteResult()
        return self.write(volume, "resize", key, body={"sizeGb": str(size)})

    def is_copy(self, desired: DesiredInstance, volume: Attachment) -> bool:
        if _was_copied(volume.raw):
            return True
        if volume.volume_name is None:  # A boot disk's name has a random suffix.
            return volume.name.rpartition("-")[0] != name_for_boot_disk(desired.name, "").rpartition("-")[0]
        return volume.name not in (self._derive_name(desired, volume.volume_name, n) for n in range(NAME_ATTEMPTS))

    def boot_disk(self, instance: Instance) -> Row:
        """Empty if no read has shown it."""
        path = _boot_disk_path(instance)
        return self._read_boot_disks.get(path) or self._listed.get(path, {})

    def read_boot_disk(self, instance: Instance) -> None:
        """Reads what a comparison needs. In a roll, a list may show an earlier disk that had the same name."""
        path = _boot_disk_path(instance)
        if not path or path in self._read_boot_disks or (path in self._listed and not instance.roll):
            return
        row = Lookup.of(lambda: self.find(instance.location, boot_disk_name_of(instance.raw))).value
        if row and path_of(row["selfLink"]) == path:
            self._read_boot_disks[path] = row
            if self.catalog.has_image_family:
                self.catalog.load([Link.parse(row.get("sourceImage", ""))])

    def was_listed(self, instance: Instance, name: str) -> bool:
        """Whether a list has shown a disk of this name in the instance's zone."""
        return f"{path_of(instance.raw['zone'])}/disks/{name}" in self._listed

    def default_type(self, instance: Instance) -> str | None:
        """A disk that is created separately is pd-standard by default, which newer machine series cannot attach."""
        boot_type, machine_type = self.boot_disk(instance).get("type", ""), last_segment(instance.raw["machineType"])
        if last_segment(boot_type).startswith("hyperdisk"):
            return path_of(boot_type)
        if machine_types.takes_standard_disks(machine_type):
            return None
        needs_hyperdisk = not boot_type and not machine_types.can_boot_from(machine_type, "pd-balanced")
        return f"zones/{instance.location}/diskTypes/{'hyperdisk' if needs_hyperdisk else 'pd'}-balanced"

    def initial_devices(
        self, desired: DesiredInstance, mark: Mark, included: Sequence[IncludedAttachment], key: str
    ) -> Sequence[Row]:
        size = desired.template.options.get("disk_size")
        disk = without_none(
            # A boot disk is deleted with its instance, so each attempt must use a name that no disk has.
            diskName=name_for_boot_disk(desired.name, salt=key),
            sourceImage=self.catalog.path(desired.template.image),
            diskSizeGb=size and str(size),
            diskType=self.catalog.path(desired.template.disk_type) or self._type_for_new(desired),
            description=marks.description(replace(mark, instance=desired.name)),  # In case it is left behind.
        )
        data = (self._data_device(desired, each) for each in included if each.desired_attachment.kind is Kind.VOLUME)
        return [{"boot": True, "autoDelete": True, "initializeParams": disk}, *data]

    def _data_device(self, desired: DesiredInstance, included: IncludedAttachment) -> Row:
        wanted = included.desired_attachment
        if included.existing:
            return _device(wanted, included.existing)
        body = self._body(desired, wanted, included.mark, self._type_for_new(desired))
        disk = {_INITIALIZE_PARAMS.get(name, name): value for name, value in body.items()}
        return {"deviceName": wanted.volume_name, "autoDelete": False, "initializeParams": disk}

    def _body(self, desired: DesiredInstance, wanted: DesiredAttachment, mark: Mark, default_type: str | None) -> Row:
        return without_none(
            name=self.name_for(desired, wanted.volume_name),
            sizeGb=str(wanted.size),
            type=self.catalog.path(desired.template.volume_types.get(wanted.volume_name)) or default_type,
            description=marks.description(mark),
            labels=merged({}, marks.label_changes(mark)),
        )

    def _type_for_new(self, desired: DesiredInstance) -> str | None:
        """Compute Engine picks the disk type by the machine series, but documents no default that G2 can attach."""
        is_g2 = self.catalog.name(desired.template.machine_type).startswith("g2-")
        return f"zones/{desired.location}/diskTypes/pd-balanced" if is_g2 else None

    def _everywhere(self, instances: Sequence[Instance]) -> Sequence[Row]:
        """The zonal disks that have a mark, or that these instances use."""
        used = {path_of(device["source"]) for each in instances for device in data_devices_of(each.raw)}
        zonal = (row for row in self.client.rows_everywhere(self.collection) if "zone" in row)
        return [row for row in zonal if marks.of_attachment(row) or path_of(row["selfLink"]) in used]

    def _other_disks(
        self, zone: str, run: str | None, instances: Sequence[Instance], listed: set[str]
    ) -> Sequence[Row]:
        """The disks of these instances that were not created for them, or that are too new to be listed."""

        def names(devices: Iterable[Row]) -> set[str]:
            links = (Link.parse(each.get("source", "")) for each in devices)
            return {link.name for link in links if link and link.scope == f"zones/{zone}"} - listed

        data = names(device for each in instances for device in data_devices_of(each.raw))
        unknown = [each for each in instances if not self.boot_disk(each)]
        rows = self.matching(zone, "name", data | names(boot_device_of(each.raw) for each in unknown))
        # A boot disk is read only to find drift, and an instance that this run created has none.
        older = names(boot_device_of(each.raw) for each in unknown if not marks.is_from_run(each, run))
        return rows + self.find_all(zone, (data | older) - {row["name"] for row in rows})


def _device(wanted: DesiredAttachment, disk: Attachment) -> Row:
    return {"deviceName": wanted.volume_name, "autoDelete": False, "source": path_of(disk.raw["selfLink"])}


def name_for_boot_disk(instance_name: str, salt: str) -> str:
    return derive_name(GCE_RESOURCE, instance_name, "boot", salt=salt)


def _boot_disk_path(instance: Instance) -> str:
    return path_of(boot_device_of(instance.raw).get("source", ""))


def _was_copied(disk: Row) -> bool:
    return any(source in disk for source in ("sourceDisk", "sourceSnapshot", "sourceInstantSnapshot"))


def _is_boot_disk(disk: Row) -> bool:
    mark = marks.of_attachment(disk)
    return mark is not None and mark.volume_name is None
