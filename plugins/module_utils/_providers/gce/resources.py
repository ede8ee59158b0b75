# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the handlers share: the requests that every kind of resource takes, and an instance's record."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any, ClassVar

from ..._engine.model.errors import CloudError, Code, ErrorDetail
from ..._engine.model.observed import Instance, Resource, Status
from ..._engine.provider.fields import merged
from ..._engine.provider.interface import WriteResult
from . import marks
from .client import Client
from .errors import has_status, with_conflict_hint
from .filters import one_of
from .links import Row, last_segment, region_of
from .operations import GLOBAL, Operation, place

# An instance that is being deleted has one of these statuses too.
_STOPPING = ("PENDING_STOP", "STOPPING", "SUSPENDING", "DEPROVISIONING")
_STATUSES = {
    **dict.fromkeys(("PENDING", "PROVISIONING", "STAGING"), Status.BUILDING),
    **dict.fromkeys((*_STOPPING, "STOPPED", "TERMINATED", "SUSPENDED"), Status.STOPPED),
    "RUNNING": Status.RUNNING,
    "REPAIRING": Status.ERROR,
}
_REPAIRING = ErrorDetail(Code.PROVIDER, "Compute Engine is repairing the instance.", "It often recovers by itself.")
_WITH_RESOURCE_PARAMETER = ("instances.setDeletionProtection", "disks.setLabels", "addresses.setLabels")


@dataclass
class ResourceApi:
    """Requests to one collection of the API. A write names its target by id, and returns an operation to poll."""

    collection: ClassVar[str]
    parameter: ClassVar[str]  # The request parameter that names one resource.
    level: ClassVar[str] = "zone"  # Or "region", or GLOBAL.
    client: Client

    def find(self, zone: str, name_or_id: str) -> Row | None:
        return self.client.find(f"{self.collection}.get", **self._place(zone), **{self.parameter: name_or_id})

    def find_all(self, zone: str, names: Collection[str]) -> list[Row]:
        return list(filter(None, self.client.executor.map(lambda name: self.find(zone, name), names)))

    def matching(self, zone: str, attribute: str, values: Collection[str]) -> list[Row]:
        rows = self.filtered(zone, one_of(attribute, values)) if values else []
        return [row for row in rows if row.get(attribute) in values]

    def filtered(self, zone: str, expression: str) -> list[Row]:
        """Returns every row if Google rejects the filter. It does not document which fields can be filtered."""
        try:
            return self.client.rows(self.collection, **self._place(zone), filter=expression)
        except CloudError as error:
            if not has_status(error, 400):
                raise
        return self.client.rows(self.collection, **self._place(zone))

    def insert(self, zone: str, body: Row, key: str) -> WriteResult:
        return self._send(zone, "insert", key, {"body": body})

    def write(
        self, target: Resource, verb: str, key: str, conflict_hint: str | None = None, **arguments: Any
    ) -> WriteResult:
        parameter = "resource" if f"{self.collection}.{verb}" in _WITH_RESOURCE_PARAMETER else self.parameter
        return self._send(target.location, verb, key, {**arguments, parameter: target.id}, conflict_hint)

    def set_labels(self, target: Resource, changes: Mapping[str, str | None], key: str) -> WriteResult:
        row = target.raw
        body = {"labels": merged(row.get("labels", {}), changes), "labelFingerprint": row["labelFingerprint"]}
        return self.write(target, "setLabels", key, body=body)

    def _send(self, zone: str, verb: str, key: str, arguments: Row, conflict_hint: str | None = None) -> WriteResult:
        try:
            reply = self.client.write(f"{self.collection}.{verb}", key, **self._place(zone), **arguments)
        except CloudError as error:
            raise with_conflict_hint(error, conflict_hint) from None
        operation = Operation(self.level, self._place(zone).get(self.level, GLOBAL), reply["name"], conflict_hint)
        return WriteResult(reply.get("targetId") if verb == "insert" else None, operation)

    def _place(self, zone: str) -> Row:
        return place(self.level, zone if self.level == "zone" else region_of(zone))


@dataclass
class InstanceApi(ResourceApi):
    collection = "instances"
    parameter = "instance"
    ids: dict[tuple[str, str], str] = field(default_factory=dict)  # By zone and name, as last seen.

    def get(self, zone: str, name_or_id: str) -> Instance | None:
        row = self.find(zone, name_or_id)
        return instance_of(row, zone) if row else None

    def read_again(self, instance: Instance) -> Instance:
        """Writes select devices and access configs by name. In a stale list, a name may refer to something else."""
        if current := self.get(instance.location, instance.id):
            return current
        raise CloudError(ErrorDetail(Code.NOT_FOUND, "The instance no longer exists."))

    def set_metadata(self, instance: Resource, changes: Mapping[str, str | None], key: str) -> WriteResult:
        items = metadata_items(merged(marks.metadata_of(instance.raw), changes))
        body = {"items": items, "fingerprint": instance.raw["metadata"]["fingerprint"]}
        return self.write(instance, "setMetadata", key, body=body)

    def stop(self, instance: Instance, key: str) -> WriteResult:
        # An instance with a local SSD stops only if the request says what happens to the data.
        return self.write(instance, "stop", key, discardLocalSsd=False)


def instance_of(row: Row, zone: str) -> Instance:
    status, interface = _STATUSES.get(row["status"], Status.UNKNOWN), interface_of(row)
    return Instance(
        id=row["id"],
        name=row["name"],
        location=zone,
        mark=marks.of_instance(row),
        created_at=creation_time(row),
        status=status,
        busy=status is Status.BUILDING or row["status"] in _STOPPING,
        health_error=_REPAIRING if status is Status.ERROR else None,
        public_ip=access_config_of(row).get("natIP"),
        private_ip=interface.get("networkIP"),
        ipv6=next((each.get("externalIpv6") for each in interface.get("ipv6AccessConfigs", ())), None),
        protected=row.get("deletionProtection", False),
        suspended=row["status"] == "SUSPENDED",
        raw=row,
    )


def creation_time(row: Row) -> str:
    """The API gives Pacific time, which does not sort by age when daylight saving time ends."""
    try:
        time = datetime.fromisoformat(row.get("creationTimestamp", "").replace("Z", "+00:00"))
    except ValueError:
        return ""
    return time.astimezone(timezone.utc).isoformat(timespec="milliseconds")


def is_off(instance: Row) -> bool:
    return instance["status"] in ("STOPPED", "TERMINATED")


def metadata_items(metadata: Mapping[str, str]) -> list[Row]:
    return [{"key": key, "value": value} for key, value in metadata.items()]


def interface_of(instance: Row) -> Row:
    return next(iter(instance.get("networkInterfaces", ())), {})


def access_config_of(instance: Row) -> Row:
    return next(iter(interface_of(instance).get("accessConfigs", ())), {})


def boot_device_of(instance: Row) -> Row:
    return next((each for each in instance.get("disks", ()) if each.get("boot")), {})


def boot_disk_name_of(instance: Row) -> str:
    return last_segment(boot_device_of(instance).get("source", ""))


def data_devices_of(instance: Row) -> list[Row]:
    """Leaves out local SSDs, which have no source and cannot outlive their instance."""
    return [each for each in instance.get("disks", ()) if not each.get("boot") and "source" in each]


def without_none(**fields: object) -> Row:
    return {name: value for name, value in fields.items() if value is not None}
