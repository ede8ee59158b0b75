# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Listing instances, disks and addresses: a few filtered requests, however many names."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial

from ..._engine.model.errors import CloudError
from ..._engine.model.marks import TEXT_PREFIX, owner_key
from ..._engine.model.observed import NOT_AN_INSTANCE, Attachment, Instance, Kind, Resource, Status
from ..._engine.provider.interface import Scope
from ..._engine.provider.lookups import not_found
from . import marks
from .client import Client
from .errors import ApiError, is_bad_request
from .filters import one_of
from .links import Link, Row, path_of, region_of
from .operations import Operations
from .resources import attachment_of, boot_device_of, data_devices_of, instance_of, status_of

# By kind: its collection, and the parameter that names one of them.
COLLECTIONS = {
    Kind.INSTANCE: ("instances", "instance"),
    Kind.VOLUME: ("disks", "disk"),
    Kind.ADDRESS: ("addresses", "address"),
}
_MARKED = re.sub(r"\W", ".", TEXT_PREFIX) + ".*"


def place_of(kind: Kind, zone: str) -> dict[str, str]:
    return {"region": region_of(zone)} if kind is Kind.ADDRESS else {"zone": zone}


class Reader:
    def __init__(self, client: Client, operations: Operations) -> None:
        self._client = client
        self._operations = operations
        self._instance_ids: dict[tuple[str, str], str] = {}  # By zone and name, as last seen.
        self._disks: dict[str, Row] = {}  # By path, as last seen.

    def instances(self, scope: Scope) -> list[Instance]:
        zone = scope.location
        try:
            if scope.names is None:
                rows = self._client.rows("instances", zone=zone)
            else:
                rows = self.having(Kind.INSTANCE, zone, "name", set(scope.names))
        except ApiError as error:
            raise (self._unknown_zone(zone) if error.status in (400, 403, 404) else None) or error from None
        self._instance_ids.update({(zone, row["name"]): row["id"] for row in rows})
        halted = any(status_of(row) is Status.STOPPED for row in rows)
        deleting = self._operations.being_deleted(zone) if halted else set()
        return [instance_of(row, zone, row["id"] in deleting) for row in rows]

    def attachments(self, scope: Scope, kind: Kind, instances: Sequence[Instance]) -> list[Attachment]:
        zone = scope.location
        rows = self._marked(scope, kind)
        built = [each for each in instances if each.status is not Status.BUILDING and not each.deleting]
        if kind is Kind.ADDRESS:
            held = {each.public_ip for each in built if each.public_ip} - {row.get("address") for row in rows}
            rows += self.having(kind, zone, "address", held)
        else:
            rows += self._other_disks(scope, built, {row["name"] for row in rows})
            self._disks.update({path_of(row["selfLink"]): row for row in rows})
        boot_disks = {path_of(boot_device_of(each.raw).get("source", "")) for each in instances}
        return self._attachments(kind, zone, [row for row in rows if path_of(row["selfLink"]) not in boot_disks])

    def get(self, kind: Kind, zone: str, name_or_id: str) -> Resource | None:
        row = self.row(kind, zone, name_or_id)
        if row is None:
            return None
        return (
            instance_of(row, zone) if kind is Kind.INSTANCE else next(iter(self._attachments(kind, zone, [row])), None)
        )

    def row(self, kind: Kind, zone: str, name_or_id: str) -> Row | None:
        collection, parameter = COLLECTIONS[kind]
        return self._client.find(f"{collection}.get", **place_of(kind, zone), **{parameter: name_or_id})

    def having(self, kind: Kind, zone: str, field: str, values: Collection[str]) -> list[Row]:
        if not values:
            return []
        return [row for row in self._at_least(kind, zone, one_of(field, values)) if row.get(field) in values]

    def boot_disk(self, instance: Instance) -> Row:
        """Empty if no list has shown it."""
        return self._disks.get(path_of(boot_device_of(instance.raw).get("source", "")), {})

    def _at_least(self, kind: Kind, zone: str, text: str) -> list[Row]:
        """What matches a filter, or all if Google refuses it: its documents do not say which fields take one."""
        rows = partial(self._client.rows, COLLECTIONS[kind][0], **place_of(kind, zone))
        try:
            return rows(filter=text)
        except CloudError as error:
            if not is_bad_request(error):
                raise
        return rows()

    def _marked(self, scope: Scope, kind: Kind) -> list[Row]:
        owners = {owner_key(scope.location, name) for name in scope.names or ()}
        rows = self._at_least(kind, scope.location, one_of("description", owners, f"{_MARKED}owner=", ".*"))
        return [row for row in rows if (mark := marks.of_attachment(row)) and (not owners or mark.owner in owners)]

    def _other_disks(self, scope: Scope, instances: Sequence[Instance], listed: set[str]) -> list[Row]:
        """What these instances hold, though it was not made for them or is too new for a list."""
        zone = scope.location

        def names(devices: list[Row]) -> set[str]:
            links = (Link.parse(each.get("source", "")) for each in devices)
            return {link.name for link in links if link and link.scope == f"zones/{zone}"} - listed

        data = names([device for each in instances for device in data_devices_of(each.raw)])
        unknown = [each for each in instances if not self.boot_disk(each)]
        rows = self.having(Kind.VOLUME, zone, "name", data | names([boot_device_of(each.raw) for each in unknown]))
        # A boot disk is read only to be compared, which one that this run has made does not need.
        older = names([boot_device_of(each.raw) for each in unknown if not marks.is_of_run(each, scope.run)])
        unlisted = (data | older) - {row["name"] for row in rows}
        return rows + [row for row in self._client.executor.map(partial(self.row, Kind.VOLUME, zone), unlisted) if row]

    def _attachments(self, kind: Kind, zone: str, rows: list[Row]) -> list[Attachment]:
        """The API names a holder, where the engine needs its id."""
        rows = [row for row in rows if kind is Kind.ADDRESS or not _is_boot_disk_in_use(row)]
        users = [[_instance_name(row, user, zone) for user in row.get("users", ())] for row in rows]
        unseen = {name for names in users for name in names if name and (zone, name) not in self._instance_ids}
        for instance in filter(None, self._client.executor.map(partial(self.row, Kind.INSTANCE, zone), unseen)):
            self._instance_ids[zone, instance["name"]] = instance["id"]

        def holder(name: str | None) -> str:
            # For one that is gone the name will do: the engine will not find it either, and waits for it to let go.
            return self._instance_ids.get((zone, name), name) if name else NOT_AN_INSTANCE

        return [
            attachment_of(kind, row, zone, tuple(map(holder, names))) for row, names in zip(rows, users, strict=True)
        ]

    def _unknown_zone(self, zone: str) -> CloudError | None:
        with suppress(CloudError):
            zones = [row["name"] for row in self._client.rows("zones", fields="kind,nextPageToken,warning,items(name)")]
            if zone not in zones:
                return not_found("zone", zone, zones)
        return None


def _is_boot_disk_in_use(disk: Row) -> bool:
    """A boot disk is a part of its instance, and counts on its own only once it is left behind."""
    mark = marks.of_attachment(disk)
    return mark is not None and mark.volume_name is None and bool(disk.get("users"))


def _instance_name(row: Row, user: str, zone: str) -> str | None:
    """None for any user but an instance of this project and zone."""
    own, link = Link.parse(row["selfLink"]), Link.parse(user)
    return link.name if own and link and link == Link(own.project, f"zones/{zone}", "instances", link.name) else None
