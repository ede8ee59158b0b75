# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The handler for instances."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import CloudError
from ..._engine.model.marks import Mark, RollStage
from ..._engine.model.observed import Instance, Kind, Resource, Shared, Status
from ..._engine.model.plan import IncludedAttachment
from ..._engine.provider.fields import merged
from ..._engine.provider.interface import Scope, WriteResult
from . import machine_types, marks
from .addresses import access_config
from .catalog import Catalog
from .errors import busy, has_status
from .links import Link, Row, last_segment
from .operations import Operations
from .options import SHIELDED_VM_FIELDS
from .replacement import Replacement
from .resources import (
    InstanceApi,
    boot_disk_name_of,
    data_devices_of,
    instance_of,
    is_off,
    metadata_items,
    without_none,
)
from .template import Template
from .volumes import Volumes

_CONSOLE_BYTES = 1024 * 1024  # All that Compute Engine keeps.
_CONSOLE_BYTES_PER_LINE = 4096


@dataclass
class Instances:
    api: InstanceApi
    volumes: Volumes
    catalog: Catalog
    operations: Operations
    replacement: Replacement
    run: str | None = None  # Known once this run has sent a create.
    _deleting: dict[str, set[str]] = field(default_factory=dict, init=False)  # Ids by zone, from the last list.

    def list(self, scope: Scope) -> Sequence[Instance]:
        self.run = scope.run or self.run
        instances = [instance_of(row, last_segment(row["zone"])) for row in self._rows(scope)]
        self.api.ids.update({(each.location, each.name): each.id for each in instances})
        self._deleting.pop(scope.location or "", None)
        zones = {each.location for each in instances if each.status is Status.STOPPED}
        self._deleting.update(
            zip(zones, self.api.client.executor.map(self.operations.being_deleted, zones), strict=True)
        )
        self._load_machine_types(instances if scope.location else ())
        return self._complete(instances)

    def get(self, location: str, resource_id: str) -> Instance | None:
        instance = self.api.get(location, resource_id)
        if instance is None:
            return None
        if self.catalog.has_boot_disk_options and not marks.is_from_run(instance, self.run):
            self.volumes.read_boot_disk(instance)
        if instance.roll and instance.roll.stage is RollStage.BEGUN and not instance.busy:
            instance = replace(instance, busy=self.operations.is_working_on(location, instance.id))
        self._load_machine_types([instance])
        return self._complete([instance])[0]

    def create(
        self,
        desired: DesiredInstance,
        mark: Mark,
        included: Sequence[IncludedAttachment],
        shared: Sequence[Shared],
        key: str,
    ) -> WriteResult:
        """Deletion protection is set later, so that it cannot block a rollback."""
        template: Template = desired.template
        address = next((each.existing for each in included if each.desired_attachment.kind is Kind.ADDRESS), None)
        interface = without_none(
            network=self.catalog.path(template.network),
            subnetwork=self.catalog.path(template.subnetwork),
            networkIP=template.internal_ip,
            accessConfigs=[access_config(address)] if template.is_public else None,
        )
        tags = list(dict.fromkeys([*(template.tags or ()), *(each.id for each in shared)]))
        cards = (template.accelerators or {}).items()
        accelerators = [{"acceleratorType": self.catalog.path(link), "acceleratorCount": n} for link, n in cards]
        body = without_none(
            name=desired.name,
            hostname=template.hostname,
            guestAccelerators=accelerators or None,
            machineType=self.catalog.path(template.machine_type),
            disks=self.volumes.initial_devices(desired, mark, included, key),
            networkInterfaces=[interface],
            metadata={"items": metadata_items(merged({marks.KEY: mark.text()}, template.metadata_with_keys))},
            labels=merged({}, template.options.get("labels", {})) or None,
            tags={"items": tags} if tags else None,
            serviceAccounts=template.service_accounts or None,
            scheduling=self._scheduling(template),
            canIpForward=template.options.get("can_ip_forward"),
            shieldedInstanceConfig={SHIELDED_VM_FIELDS[name]: on for name, on in template.shielded_vm.items()} or None,
        )
        return self.api.insert(desired.location, body, key)

    def delete(self, resource: Resource, key: str) -> WriteResult:
        """First turns off auto-delete on each data disk, so that the disks survive."""
        roll = resource.mark and resource.mark.roll
        if roll and roll.boot_disk and self.operations.is_working_on(resource.location, resource.id):
            raise busy("Compute Engine is still replacing the boot disk.")  # It may be about to detach a disk.
        if result := self.replacement.delete_detached_disk(resource, key):
            return replace(result, again=True)
        for device in data_devices_of(resource.raw):
            if device.get("autoDelete"):
                name = device["deviceName"]
                result = self.api.write(resource, "setDiskAutoDelete", key, deviceName=name, autoDelete=False)
                return replace(result, again=True)
        return self.api.write(resource, "delete", key)

    def set_mark(self, resource: Resource, mark: Mark, key: str) -> WriteResult:
        return self.api.set_metadata(resource, {marks.KEY: mark.text()}, key)

    def set_power(self, instance: Instance, running: bool, key: str) -> WriteResult:
        if not running:
            return self.api.stop(instance, key)
        return self.api.write(instance, "resume" if instance.suspended else "start", key)

    def restart(self, instance: Instance, key: str) -> WriteResult:
        """The API has no clean reboot. Its `reset` cuts the power, which can damage file systems."""
        return self.api.stop(instance, key)

    def resize(self, instance: Instance, machine_type: Link, key: str) -> WriteResult:
        row, path = self.api.read_again(instance).raw, self.catalog.path(machine_type)
        if is_off(row):
            return self.api.write(instance, "setMachineType", key, body={"machineType": path})
        if row["status"] != "RUNNING":
            raise busy(f"The instance cannot be resized while its status is {row['status']}.")
        # An update checks for capacity before it stops the instance. It removes any field that the body leaves out.
        body = {**row, "machineType": path}
        return self.api.write(instance, "update", key, mostDisruptiveAllowedAction="RESTART", body=body)

    def replace(self, desired: DesiredInstance, instance: Instance, shared: Sequence[Shared], key: str) -> WriteResult:
        return self.replacement.next_write(desired, instance, key)

    def boot_disk(self, instance: Instance) -> str:
        return boot_disk_name_of(instance.raw)

    def details(self, instance: Instance) -> Row:
        """Any metadata value may be a script, a key or a password, whatever its key is."""
        row = instance.raw
        shown = {key: value if key == marks.KEY else "(hidden)" for key, value in marks.metadata_of(row).items()}
        return {**row, "metadata": {**row.get("metadata", {}), "items": metadata_items(shown)}}

    def console(self, instance: Instance, lines: int) -> str | None:
        """Only an instance that runs has output to read."""
        if is_off(instance.raw) or instance.suspended:
            return None
        start = -min(lines * _CONSOLE_BYTES_PER_LINE, _CONSOLE_BYTES)
        row = self.api.client.find(
            "instances.getSerialPortOutput",
            zone=instance.location,
            instance=instance.id,
            start=str(start),
            optional=True,
        )
        if row is None:
            return None
        text = self.api.client.without_token(row.get("contents", ""))
        return text if int(row.get("start", 0)) == 0 else text.partition("\n")[2]  # A cut line may hold half a secret.

    def _rows(self, scope: Scope) -> Sequence[Row]:
        zone = scope.location
        if zone is None:
            return self.api.client.rows_everywhere("instances")
        try:
            if scope.names is None:
                return self.api.client.rows("instances", zone=zone)
            return self.api.matching(zone, "name", set(scope.names))
        except CloudError as error:
            raise (self.catalog.zone_error(zone) if has_status(error, 400, 403, 404) else None) or error from None

    def _load_machine_types(self, instances: Sequence[Instance]) -> None:
        if self.catalog.has_custom_machine_type:
            self.catalog.load(Link.parse(each.raw["machineType"]) for each in instances)

    def _complete(self, instances: Sequence[Instance]) -> Sequence[Instance]:
        """Adds what the instances' own rows do not show."""
        return [
            replace(
                each,
                deleting=each.id in self._deleting.get(each.location, ()),
                may_lose_address=each.public_ip is not None,
            )
            for each in instances
        ]

    def _scheduling(self, template: Template) -> Row | None:
        if template.is_preemptible:
            preemptible = {"preemptible": True, "automaticRestart": False, "onHostMaintenance": "TERMINATE"}
            # The other action, DELETE, would delete the boot disk too.
            spot = {"provisioningModel": "SPOT", "instanceTerminationAction": "STOP"}
            return {**preemptible, **spot} if template.options.get("spot") else preemptible
        name, row = self.catalog.name(template.machine_type), self.catalog.row(template.machine_type)
        if template.accelerators or machine_types.cannot_migrate(name, row):
            return {"onHostMaintenance": "TERMINATE"}
        return without_none(onHostMaintenance=template.on_host_maintenance) or None
