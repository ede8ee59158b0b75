# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads and writes Cinder's volumes."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ..._engine.model.desired import DesiredAttachment, DesiredInstance
from ..._engine.model.errors import CloudError, Code, Effect, ErrorDetail
from ..._engine.model.marks import VERSION, Mark, owner_key
from ..._engine.model.observed import NOT_AN_INSTANCE, Attachment, Instance, Kind, Resource, Status
from ..._engine.provider.interface import Scope, WriteResult
from ..._engine.provider.lookups import BadReferenceError
from ..._names.derive import OPENSTACK_VOLUME, derive_name
from .catalog import VOLUME_TYPES, VOLUME_ZONES, VOLUMES, Catalog
from .client import VOLUME, Client, Row
from .instances import Servers
from .marks import VOLUME_PREFIX, volume_mark, volume_metadata
from .operations import Operation, before_write

FIRST_DISK = re.compile(r"/dev/(x?v|s|h)da")
GROW_ATTACHED_SINCE = 42  # A microversion of the volume API.


class Volumes:
    def __init__(self, client: Client, catalog: Catalog, servers: Servers) -> None:
        self._client = client
        self._catalog = catalog
        self._servers = servers
        self._has_listed = False
        self._shelved: dict[str, str] = {}  # By volume id, the shelved server that has it.

    def list(self, scope: Scope, instances: Sequence[Instance]) -> Sequence[Attachment]:
        if not self._client.has(VOLUME):
            return []
        field, value = ("deployment", scope.deployment) if scope.deployment else ("version", VERSION)
        mark = {VOLUME_PREFIX + field: value}
        if scope.names and len(scope.names) == 1 and not instances:
            mark[f"{VOLUME_PREFIX}owner"] = owner_key("", scope.names[0])
        # A boot volume has no mark, so only a list of all volumes shows it.
        has_boot_volume = any(each.name in self._servers.to_launch and not each.raw["image"] for each in instances)
        needs_all = has_boot_volume and not self._has_listed
        query: Row = {} if needs_all else {"metadata": json.dumps(mark)}
        rows = self._client.rows(VOLUME, "/volumes/detail", "volumes", **query)
        self._has_listed = True
        for row in rows if needs_all else ():
            for each in row.get("attachments", ()):
                if FIRST_DISK.fullmatch(each.get("device") or ""):
                    self._servers.boot_volumes[each["server_id"]] = row
        self._shelved = {
            volume["id"]: each.id
            for each in instances
            if each.raw["status"] == "SHELVED_OFFLOADED"
            for volume in each.raw.get("os-extended-volumes:volumes_attached", ())
        }
        marked = (row for row in rows if mark.items() <= (row.get("metadata") or {}).items())
        volumes = [_volume(row, self._shelved.get(row["id"])) for row in marked]
        blocked = self._servers.on_soft_deleted(volumes, scope, instances)
        return [_blocked_by_soft_delete(each) if each.id in blocked else each for each in volumes]

    def get(self, location: str, resource_id: str) -> Attachment | None:
        row = self._client.find(VOLUME, "volumes", resource_id)
        return _volume(row, self._shelved.get(resource_id)) if row else None

    def find_source(self, desired: DesiredInstance, source: str) -> Attachment:
        volume = _volume(self._catalog.require(VOLUMES, source))
        # Where Cinder has no zone of the server's name, its volumes serve every zone.
        is_zoned = any(row["name"] == desired.zone for row in self._catalog.rows(VOLUME_ZONES))
        if is_zoned and volume.zone != desired.zone and not volume.attached_to:
            message = f"The volume {source!r} is in the zone {volume.zone}, but the server is to be in {desired.zone}."
            raise BadReferenceError(ErrorDetail(Code.NOT_FOUND, message, f"Add {volume.zone} to availability_zone."))
        return volume

    def create(
        self, desired: DesiredInstance, wanted: DesiredAttachment, mark: Mark, instance: Instance | None, key: str
    ) -> WriteResult:
        volume = {"name": _name(desired, mark), "size": wanted.size, "metadata": volume_metadata(mark)}
        if wanted.type:
            volume["volume_type"] = self._catalog.require(VOLUME_TYPES, wanted.type)["id"]
        if zone := self._zone(desired, instance):
            volume["availability_zone"] = zone
        return WriteResult(self._client.write(VOLUME, "POST", "/volumes", {"volume": volume})["volume"]["id"])

    def attach(
        self, desired: DesiredInstance, wanted: DesiredAttachment, attachment: Attachment, instance: Instance, key: str
    ) -> WriteResult:
        body = {"volumeAttachment": {"volumeId": attachment.id}}
        return self._servers.write(instance, "POST", "/os-volume_attachments", body)

    def detach(self, attachment: Attachment, instance: Instance, key: str) -> WriteResult:
        return self._servers.write(instance, "DELETE", f"/os-volume_attachments/{attachment.id}")

    def delete(self, resource: Resource, key: str) -> WriteResult:
        if resource.health_error and resource.raw["status"] == "in-use":  # A soft-deleted server uses it.
            raise CloudError(resource.health_error)
        self._client.write(VOLUME, "DELETE", f"/volumes/{resource.id}")
        return WriteResult()

    def set_mark(self, resource: Resource, mark: Mark, key: str) -> WriteResult:
        path, method, metadata = f"/volumes/{resource.id}/metadata", "POST", volume_metadata(mark)
        if resource.mark and resource.mark.fields().keys() - mark.fields().keys():
            # A POST removes no item. A PUT replaces them all, so it must hold the user's items too.
            with before_write():
                current = self._client.get(VOLUME, path)["metadata"]
            method = "PUT"
            metadata |= {name: value for name, value in current.items() if not name.startswith(VOLUME_PREFIX)}
        self._client.write(VOLUME, method, path, {"metadata": metadata})
        return WriteResult()

    def grow(self, volume: Attachment, size: int, key: str) -> WriteResult:
        read = partial(self._client.find, VOLUME, "volumes", volume.id)
        with before_write():
            current = read()
        # The list may not show yet what an earlier request has done.
        if current and current["size"] < size and not _is_extending(current):
            body = {"os-extend": {"new_size": size}}
            self._client.write(VOLUME, "POST", f"/volumes/{volume.id}/action", body, microversion=GROW_ATTACHED_SINCE)
        return WriteResult(operation=Operation(read, _is_extending, partial(_grow_error, size)))

    def is_copy(self, desired: DesiredInstance, volume: Attachment) -> bool:
        has_source = any(volume.raw.get(source) for source in ("source_volid", "snapshot_id", "backup_id"))
        return has_source or (volume.mark is not None and volume.name != _name(desired, volume.mark))

    def _zone(self, desired: DesiredInstance, instance: Instance | None) -> str | None:
        """The server's zone, if Cinder has one of that name. Many clouds cannot attach a volume across zones."""
        self._catalog.warn_if_failed(VOLUME_ZONES, "new data volumes go to Cinder's default zone")
        zones = [row["name"] for row in self._catalog.rows(VOLUME_ZONES) if row["available"]]
        zone = (instance.zone if instance else None) or desired.template.zone
        if not zone and len(zones) > 1 and instance and instance.status is Status.BUILDING:
            raise CloudError(ErrorDetail(Code.CONFLICT, "Nova has not chosen the server's zone yet."), Effect.BUSY)
        return zone if zone in zones else None


def _name(desired: DesiredInstance, mark: Mark) -> str:
    return derive_name(OPENSTACK_VOLUME, desired.name, mark.volume_name or "", salt=mark.deployment)


def _is_extending(row: Row) -> bool:
    return bool(row["status"] == "extending")


def _grow_error(size: int, row: Row) -> ErrorDetail | None:
    """If Cinder's scheduler refuses, the volume only returns to its old status."""
    if error := _volume(row).health_error:
        return replace(error, hint="Ask the cloud's operator to reset the volume's status. It may still hold its data.")
    if row["size"] >= size:
        return None
    message = "Cinder did not grow the volume. Its storage is full, or cannot grow a volume that is attached."
    return ErrorDetail(Code.CAPACITY, message, "Try again later, or detach the volume and extend it by hand.")


def _volume(row: Row, shelved_server: str | None = None) -> Attachment:
    status = row["status"]
    attached_to = tuple(each["server_id"] or NOT_AN_INSTANCE for each in row.get("attachments", ()))
    if status == "reserved" and shelved_server:  # Until the server is unshelved, only Nova shows the attachment.
        status, attached_to = "in-use", (shelved_server,)
    is_broken = status.startswith("error")
    message = f"The volume {row['id']} has the status {status}."
    return Attachment(
        kind=Kind.VOLUME,
        id=row["id"],
        name=row.get("name") or row["id"],
        zone=row.get("availability_zone") or "",
        mark=volume_mark(row.get("metadata") or {}),
        created_at=row.get("created_at") or "",
        busy=not is_broken and status not in ("available", "in-use", "backing-up", "uploading"),
        deleting=status == "deleting",
        health_error=ErrorDetail(Code.PROVIDER, message) if is_broken else None,
        raw=row,
        attached_to=attached_to or ((NOT_AN_INSTANCE,) if status == "in-use" else ()),
        size=row["size"],
    )


def _blocked_by_soft_delete(volume: Attachment) -> Attachment:
    """The server can still be restored, so its volume must stay with it."""
    message = f"The volume {volume.id} is still attached to the soft-deleted server {volume.attached_to[0]}."
    hint = "Wait for the cloud to reclaim the server, or delete it permanently: openstack server delete --force ID"
    return replace(volume, attached_to=(), busy=False, health_error=ErrorDetail(Code.CONFLICT, message, hint))
