# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The handler for instances."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import CloudError
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Instance, Kind, Resource, Status
from ..._engine.model.plan import IncludedAttachment
from ..._engine.provider.fields import merged
from ..._engine.provider.interface import Scope, WriteResult
from . import machine_types, marks
from .addresses import access_config
from .catalog import Catalog
from .errors import has_status
from .links import Link, Row
from .operations import Operations
from .options import SHIELDED_VM_FIELDS
from .resources import InstanceApi, data_devices_of, instance_of, without_none
from .template import Template
from .volumes import Volumes


@dataclass
class Instances:
    api: InstanceApi
    volumes: Volumes
    catalog: Catalog
    operations: Operations
    run: str | None = None  # Known once this run has sent a create.

    def list(self, scope: Scope) -> Sequence[Instance]:
        zone, self.run = scope.location, scope.run or self.run
        try:
            if scope.names is None:
                rows = self.api.client.rows("instances", zone=zone)
            else:
                rows = self.api.matching(zone, "name", set(scope.names))
        except CloudError as error:
            raise (self.catalog.zone_error(zone) if has_status(error, 400, 403, 404) else None) or error from None
        self.api.ids.update({(zone, row["name"]): row["id"] for row in rows})
        instances = [instance_of(row, zone) for row in rows]
        any_stopped = any(each.status is Status.STOPPED for each in instances)
        deleting = self.operations.being_deleted(zone) if any_stopped else set()
        if self.catalog.has_custom_machine_type:
            self.catalog.load(Link.parse(row["machineType"]) for row in rows)
        return [replace(each, deleting=each.id in deleting) for each in instances]

    def get(self, location: str, resource_id: str) -> Instance | None:
        return self.api.get(location, resource_id)

    def create(
        self, desired: DesiredInstance, mark: Mark, included: Sequence[IncludedAttachment], key: str
    ) -> WriteResult:
        """Deletion protection is set later, so that it cannot block a rollback."""
        template: Template = desired.template
        address = next((each.existing for each in included if each.desired_attachment.kind is Kind.ADDRESS), None)
        interface = without_none(
            network=self.catalog.path(template.network),
            subnetwork=self.catalog.path(template.subnetwork),
            accessConfigs=[access_config(address)] if template.is_public else None,
        )
        body = without_none(
            name=desired.name,
            machineType=self.catalog.path(template.machine_type),
            disks=self.volumes.initial_devices(desired, mark, included, key),
            networkInterfaces=[interface],
            metadata={"items": _items(merged({marks.KEY: mark.text()}, template.initial_metadata))},
            labels=merged({}, template.options.get("labels", {})) or None,
            tags={"items": template.tags} if template.tags else None,
            serviceAccounts=template.service_accounts or None,
            scheduling=self._scheduling(template),
            canIpForward=template.options.get("can_ip_forward"),
            shieldedInstanceConfig={SHIELDED_VM_FIELDS[name]: on for name, on in template.shielded_vm.items()} or None,
        )
        return self.api.insert(desired.location, body, key)

    def delete(self, resource: Resource, key: str) -> WriteResult:
        """First turns off auto-delete on each data disk, so that the disks survive."""
        for device in data_devices_of(resource.raw):
            if device.get("autoDelete"):
                name = device["deviceName"]
                result = self.api.write(resource, "setDiskAutoDelete", key, deviceName=name, autoDelete=False)
                return replace(result, again=True)
        return self.api.write(resource, "delete", key)

    def set_mark(self, resource: Resource, mark: Mark, key: str) -> WriteResult:
        return self.set_metadata(resource, {marks.KEY: mark.text()}, key)

    def set_metadata(self, instance: Resource, changes: Mapping[str, str | None], key: str) -> WriteResult:
        items = _items(merged(marks.metadata_of(instance.raw), changes))
        body = {"items": items, "fingerprint": instance.raw["metadata"]["fingerprint"]}
        return self.api.write(instance, "setMetadata", key, body=body)

    def set_power(self, instance: Instance, running: bool, key: str) -> WriteResult:
        if not running:
            # An instance with a local SSD stops only if the request says what happens to the data.
            return self.api.write(instance, "stop", key, discardLocalSsd=False)
        return self.api.write(instance, "resume" if instance.raw["status"] == "SUSPENDED" else "start", key)

    def details(self, instance: Instance) -> Row:
        """Any metadata value may be a script, a key or a password, whatever its key is."""
        row = instance.raw
        shown = {key: value if key == marks.KEY else "(hidden)" for key, value in marks.metadata_of(row).items()}
        return {**row, "metadata": {**row.get("metadata", {}), "items": _items(shown)}}

    def _scheduling(self, template: Template) -> Row | None:
        if template.is_preemptible:
            preemptible = {"preemptible": True, "automaticRestart": False, "onHostMaintenance": "TERMINATE"}
            # The other action, DELETE, would delete the boot disk too.
            spot = {"provisioningModel": "SPOT", "instanceTerminationAction": "STOP"}
            return {**preemptible, **spot} if template.options.get("spot") else preemptible
        name, row = self.catalog.name(template.machine_type), self.catalog.row(template.machine_type)
        return {"onHostMaintenance": "TERMINATE"} if machine_types.cannot_migrate(name, row) else None


def _items(metadata: Mapping[str, str]) -> list[Row]:
    return [{"key": key, "value": value} for key, value in metadata.items()]
