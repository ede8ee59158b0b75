# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The bodies of the requests that create things."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..._engine.model.desired import DesiredAttachment, DesiredInstance
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Attachment, Instance, Kind
from ..._engine.model.plan import IncludedAttachment
from ..._engine.provider.fields import merged
from . import machines, marks
from .catalog import Catalog
from .links import Link, Row, last, path_of
from .naming import PartNames, boot_disk_name
from .options import SHIELDING
from .resources import access_config_of
from .template import Template


@dataclass
class Bodies:
    catalog: Catalog
    names: PartNames

    def instance(self, desired: DesiredInstance, mark: Mark, included: Sequence[IncludedAttachment], token: str) -> Row:
        """Deletion protection is left for later, so that it blocks no rollback."""
        template: Template = desired.template
        address = next((each.existing for each in included if each.desired_attachment.kind is Kind.ADDRESS), None)
        interface = _given(
            network=self._path(template.network),
            subnetwork=self._path(template.subnetwork),
            accessConfigs=[access_config(address)] if template.is_public else None,
        )
        data_disks = [
            self._data_device(desired, each) for each in included if each.desired_attachment.kind is Kind.VOLUME
        ]
        return _given(
            name=desired.name,
            machineType=self._path(template.machine_type),
            disks=[self._boot_device(desired, mark, token), *data_disks],
            networkInterfaces=[interface],
            metadata={"items": metadata_items(merged({marks.KEY: mark.text()}, template.first_metadata))},
            labels=merged({}, template.options.get("labels", {})) or None,
            tags={"items": list(template.tags)} if template.tags else None,
            serviceAccounts=template.service_accounts or None,
            scheduling=self._scheduling(template),
            canIpForward=template.options.get("can_ip_forward"),
            shieldedInstanceConfig={SHIELDING[option]: value for option, value in template.shielding.items()} or None,
        )

    def disk(
        self, desired: DesiredInstance, desired_attachment: DesiredAttachment, mark: Mark, usual_type: str | None = None
    ) -> Row:
        return _given(
            name=self.names.of(desired, desired_attachment),
            sizeGb=str(desired_attachment.size),
            type=self._path(desired.template.volume_types.get(desired_attachment.volume_name)) or usual_type,
            description=marks.description(mark),
            labels=marks.keep_label(mark),
        )

    def address(
        self, desired: DesiredInstance, desired_attachment: DesiredAttachment, mark: Mark, instance: Instance | None
    ) -> Row:
        """An instance that has an ephemeral address keeps it: that very address is reserved."""
        config = access_config_of(instance.raw) if instance else {}
        notes = {}
        if instance and config:
            notes = {marks.PROMOTED: "yes"} if "natIP" in config else {marks.REPLACES: instance.id}
        return _given(
            name=self.names.of(desired, desired_attachment),
            addressType="EXTERNAL",
            address=config.get("natIP"),
            networkTier=config.get("networkTier"),
            description=marks.description(mark, **notes),
        )

    def _boot_device(self, desired: DesiredInstance, mark: Mark, token: str) -> Row:
        template: Template = desired.template
        size = template.options.get("disk_size")
        disk = _given(
            diskName=boot_disk_name(desired, token),
            sourceImage=self._path(template.image),
            diskSizeGb=size and str(size),
            diskType=self._path(template.disk_type) or self._first_disk_type(desired),
            description=marks.description(replace(mark, instance=desired.name)),  # In case it is left behind.
        )
        return {"boot": True, "autoDelete": True, "initializeParams": disk}

    def _data_device(self, desired: DesiredInstance, inclusion: IncludedAttachment) -> Row:
        if inclusion.existing:
            return data_device(inclusion.desired_attachment, inclusion.existing)
        renamed = {"name": "diskName", "sizeGb": "diskSizeGb", "type": "diskType"}
        body = self.disk(desired, inclusion.desired_attachment, inclusion.mark, self._first_disk_type(desired))
        disk = {renamed.get(key, key): value for key, value in body.items()}
        return {"deviceName": inclusion.desired_attachment.volume_name, "autoDelete": False, "initializeParams": disk}

    def _scheduling(self, template: Template) -> Row | None:
        if template.is_preemptible:
            # STOP, because an instance that deleted itself would take its boot disk along.
            spot = {"provisioningModel": "SPOT", "instanceTerminationAction": "STOP"}
            usual = {"preemptible": True, "automaticRestart": False, "onHostMaintenance": "TERMINATE"}
            return {**usual, **spot} if template.options.get("spot") else usual
        must_stop = machines.cannot_migrate(self._machine_type(template), self.catalog.row(template.machine_type))
        return {"onHostMaintenance": "TERMINATE"} if must_stop else None

    def _first_disk_type(self, desired: DesiredInstance) -> str | None:
        """Compute Engine picks the type by the series, but documents no default that G2 can attach."""
        is_g2 = self._machine_type(desired.template).startswith("g2-")
        return f"zones/{desired.location}/diskTypes/pd-balanced" if is_g2 else None

    def _machine_type(self, template: Template) -> str:
        """Its name, even if the task gives its id."""
        return last(self._path(template.machine_type) or "")

    def _path(self, link: Link | None) -> str | None:
        return self.catalog.path(link) if link else None


def attachable_type(instance: Instance, boot_disk: Row) -> str | None:
    """On its own a disk is pd-standard by default, which newer machine series cannot attach."""
    if last(boot_disk.get("type", "")).startswith("hyperdisk"):
        return path_of(boot_disk["type"])
    is_standard = machines.takes_standard_disks(last(instance.raw["machineType"]))
    return None if is_standard else f"zones/{instance.location}/diskTypes/pd-balanced"


def data_device(desired_attachment: DesiredAttachment, disk: Attachment) -> Row:
    return {"deviceName": desired_attachment.volume_name, "autoDelete": False, "source": path_of(disk.raw["selfLink"])}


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
