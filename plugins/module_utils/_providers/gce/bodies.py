# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The bodies of the requests that create things."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..._engine.model.desired import Part, Spec
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Attachment, Instance, Kind
from ..._engine.model.plan import Fitting
from ..._engine.provider.fields import merged
from . import machines, marks
from .catalog import Catalog
from .links import Link, Row, last, path_of
from .naming import PartNames, boot_disk_name
from .options import SHIELDING
from .resources import access_config_of
from .template import Shape


@dataclass
class Bodies:
    catalog: Catalog
    names: PartNames

    def instance(self, spec: Spec, mark: Mark, fittings: Sequence[Fitting], token: str) -> Row:
        """Deletion protection is left for later, so that it blocks no rollback."""
        shape: Shape = spec.shape
        address = next((each.existing for each in fittings if each.part.kind is Kind.ADDRESS), None)
        interface = _given(
            network=self._path(shape.network),
            subnetwork=self._path(shape.subnetwork),
            accessConfigs=[access_config(address)] if shape.is_public else None,
        )
        data_disks = [self._data_device(spec, each) for each in fittings if each.part.kind is Kind.VOLUME]
        return _given(
            name=spec.name,
            machineType=self._path(shape.machine_type),
            disks=[self._boot_device(spec, mark, token), *data_disks],
            networkInterfaces=[interface],
            metadata={"items": metadata_items(merged({marks.KEY: mark.text()}, shape.first_metadata))},
            labels=merged({}, shape.options.get("labels", {})) or None,
            tags={"items": list(shape.tags)} if shape.tags else None,
            serviceAccounts=shape.service_accounts or None,
            scheduling=self._scheduling(shape),
            canIpForward=shape.options.get("can_ip_forward"),
            shieldedInstanceConfig={SHIELDING[option]: value for option, value in shape.shielding.items()} or None,
        )

    def disk(self, spec: Spec, part: Part, mark: Mark, usual_type: str | None = None) -> Row:
        return _given(
            name=self.names.of(spec, part),
            sizeGb=str(part.size),
            type=self._path(spec.shape.volume_types.get(part.slot)) or usual_type,
            description=marks.description(mark),
            labels=marks.keep_label(mark),
        )

    def address(self, spec: Spec, part: Part, mark: Mark, instance: Instance | None) -> Row:
        """An instance that has an ephemeral address keeps it: that very address is reserved."""
        config = access_config_of(instance.raw) if instance else {}
        notes = {}
        if instance and config:
            notes = {marks.PROMOTED: "yes"} if "natIP" in config else {marks.REPLACES: instance.id}
        return _given(
            name=self.names.of(spec, part),
            addressType="EXTERNAL",
            address=config.get("natIP"),
            networkTier=config.get("networkTier"),
            description=marks.description(mark, **notes),
        )

    def _boot_device(self, spec: Spec, mark: Mark, token: str) -> Row:
        shape: Shape = spec.shape
        size = shape.options.get("disk_size")
        disk = _given(
            diskName=boot_disk_name(spec, token),
            sourceImage=self._path(shape.image),
            diskSizeGb=size and str(size),
            diskType=self._path(shape.disk_type) or self._first_disk_type(spec),
            description=marks.description(replace(mark, instance=spec.name)),  # In case it is left behind.
        )
        return {"boot": True, "autoDelete": True, "initializeParams": disk}

    def _data_device(self, spec: Spec, fitting: Fitting) -> Row:
        if fitting.existing:
            return data_device(fitting.part, fitting.existing)
        renamed = {"name": "diskName", "sizeGb": "diskSizeGb", "type": "diskType"}
        body = self.disk(spec, fitting.part, fitting.mark, self._first_disk_type(spec))
        disk = {renamed.get(key, key): value for key, value in body.items()}
        return {"deviceName": fitting.part.slot, "autoDelete": False, "initializeParams": disk}

    def _scheduling(self, shape: Shape) -> Row | None:
        if shape.is_preemptible:
            # STOP, because an instance that deleted itself would take its boot disk along.
            spot = {"provisioningModel": "SPOT", "instanceTerminationAction": "STOP"}
            usual = {"preemptible": True, "automaticRestart": False, "onHostMaintenance": "TERMINATE"}
            return {**usual, **spot} if shape.options.get("spot") else usual
        must_stop = machines.cannot_migrate(self._machine_type(shape), self.catalog.row(shape.machine_type))
        return {"onHostMaintenance": "TERMINATE"} if must_stop else None

    def _first_disk_type(self, spec: Spec) -> str | None:
        """Compute Engine picks the type by the series, but documents no default that G2 can attach."""
        is_g2 = self._machine_type(spec.shape).startswith("g2-")
        return f"zones/{spec.location}/diskTypes/pd-balanced" if is_g2 else None

    def _machine_type(self, shape: Shape) -> str:
        """Its name, even if the task gives its id."""
        return last(self._path(shape.machine_type) or "")

    def _path(self, link: Link | None) -> str | None:
        return self.catalog.path(link) if link else None


def attachable_type(instance: Instance, boot_disk: Row) -> str | None:
    """On its own a disk is pd-standard by default, which newer machine series cannot attach."""
    if last(boot_disk.get("type", "")).startswith("hyperdisk"):
        return path_of(boot_disk["type"])
    is_standard = machines.takes_standard_disks(last(instance.raw["machineType"]))
    return None if is_standard else f"zones/{instance.location}/diskTypes/pd-balanced"


def data_device(part: Part, disk: Attachment) -> Row:
    return {"deviceName": part.slot, "autoDelete": False, "source": path_of(disk.raw["selfLink"])}


def access_config(address: Attachment | None = None) -> Row:
    """Without an address, an ephemeral one."""
    row = address.raw if address else {}
    return _given(
        type="ONE_TO_ONE_NAT", name="External NAT", natIP=row.get("address"), networkTier=row.get("networkTier")
    )


def metadata_items(metadata: Mapping[str, str]) -> list[Row]:
    return [{"key": key, "value": value} for key, value in metadata.items()]


def _given(**fields: object) -> Row:
    return {name: value for name, value in fields.items() if value is not None}
