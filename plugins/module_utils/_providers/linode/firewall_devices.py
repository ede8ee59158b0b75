# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Puts existing instances behind their group's firewall.

A device is what a firewall guards: an instance with legacy interfaces, or one Linode interface.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import CloudError, Code, Effect, ErrorDetail
from ..._engine.model.observed import Instance, Shared
from ..._engine.model.plan import Difference
from ..._engine.provider.fields import Comparison
from ..._engine.provider.interface import WriteResult
from .client import FIREWALLS, INSTANCES, Client, Row
from .errors import CHANGED_SINCE_LISTED, before_writing
from .firewall_rules import ACCEPTS_ALL, DISABLED
from .interfaces import has_linode_interfaces
from .marks import mark_in


@dataclass(frozen=True)
class Device:
    type: str
    id: int
    firewalls: Sequence[Row] = ()  # At most one is enabled.

    @property
    def enabled(self) -> Row | None:
        return next((row for row in self.firewalls if row["status"] == "enabled"), None)

    def is_entity(self, entity: Row) -> bool:
        return (entity["type"], entity["id"]) == (self.type, self.id)


@dataclass(frozen=True)
class Move:
    device: Device
    wanted: Shared

    @property
    def has_wanted(self) -> bool:
        return any(str(row["id"]) == self.wanted.id for row in self.device.firewalls)

    @property
    def to_leave(self) -> list[Row]:
        """The firewalls of the deployment's other groups."""
        return [row for row in self.device.firewalls if self._is_ours(row) and str(row["id"]) != self.wanted.id]

    @property
    def conflict(self) -> ErrorDetail | None:
        other = self.device.enabled
        if other is None or self._is_ours(other):
            return None
        message = f"The instance is behind the firewall {other['label']!r} (id {other['id']}), and can have only one."
        return ErrorDetail(Code.CONFLICT, message, "Take the instance out of that firewall, or leave out open_ports.")

    def _is_ours(self, row: Row) -> bool:
        mark = mark_in(row["tags"])
        return bool(mark and self.wanted.mark and mark.deployment == self.wanted.mark.deployment)


class Devices:
    def __init__(self, client: Client, to_launch: Sequence[DesiredInstance]) -> None:
        self._client = client
        groups = {each.group for each in to_launch if each.template.open_ports}
        self._names = {
            (each.location, each.name) for each in to_launch if each.group in groups and not each.template.firewall
        }
        self.of_instance: dict[int, Sequence[Device]] = {}
        self._written: set[str] = set()  # The firewalls that this run gave or took a device. A list may lag.
        self._moving: set[int] = set()

    def for_create(self, firewall: Shared) -> int:
        """The id for the request that creates an instance."""
        self._written.add(firewall.id)
        if firewall.rules & {DISABLED, ACCEPTS_ALL}:
            warning = f"The firewall {firewall.name!r} lets everything in, because someone has changed it."
            self._client.warnings.add(f"{warning} Run a task with open_ports to correct it.")
        return int(firewall.id)

    def refresh(self, rows: Sequence[Row], in_vpc: Set[int], new: Set[int]) -> None:
        """Updates `of_instance`. An instance is read once, and again only while it is being moved."""
        rows = [row for row in rows if (row["region"], row["label"]) in self._names]
        rows = [row for row in rows if row["id"] not in self.of_instance or row["id"] in self._moving]
        if not rows:
            return
        found: dict[int, dict[tuple[str, int], list[Row]]] = defaultdict(dict)
        for firewall in self._firewalls(needs_all=any(row["id"] not in new for row in rows)):
            for entity in firewall["entities"]:
                found[instance_id_of(entity) or 0].setdefault((entity["type"], entity["id"]), []).append(firewall)

        def devices(row: Row) -> list[Device]:
            guarded = found.get(row["id"], {})
            keys = list(guarded) if has_linode_interfaces(row) else [("linode", row["id"])]
            if has_linode_interfaces(row) and len(keys) < (2 if row["id"] in in_vpc else 1):
                reply = self._client.unless_deleted(row["id"], self._client.get, "interfaces") or {"interfaces": []}
                keys = [("linode_interface", each["id"]) for each in reply["interfaces"] if not each.get("vlan")]
            return [Device(*key, guarded.get(key, ())) for key in sorted(keys)]

        self.of_instance.update(zip((row["id"] for row in rows), self._client.executor.map(devices, rows), strict=True))

    def compare(self, field: Comparison) -> Iterator[Difference]:
        for device in field.instance.raw.devices if field.firewall else ():
            move = field.firewall and Move(device, field.firewall)
            if move and (move.conflict or move.to_leave or not move.has_wanted):
                yield from field.lacks_firewall(f"{device.id} {[row['id'] for row in device.firewalls]}", move)

    def move(self, desired: DesiredInstance, instance: Instance, change: Difference, key: str) -> WriteResult:
        """Sends one write, which never leaves the device without the enabled firewall that it had."""
        move: Move = change.payload
        device, wanted, old = move.device, int(move.wanted.id), move.device.enabled
        if move.conflict:
            raise CloudError(move.conflict)
        self._moving.add(int(instance.id))
        self._written.update([move.wanted.id, *(str(row["id"]) for row in device.firewalls)])
        if old is None and not move.has_wanted:  # Linode refuses this if the device has got a firewall meanwhile.
            return self._client.write("post", f"{FIREWALLS}/{wanted}/devices", {"type": device.type, "id": device.id})
        if old is None or old["id"] == wanted:
            return self._leave_disabled(device, move.to_leave[0])
        self._client.read_again(f"{FIREWALLS}/{old['id']}", lambda row: any(map(device.is_entity, row["entities"])))
        if device.type == "linode_interface":
            return self._client.write(
                "put", f"{INSTANCES}/{instance.id}/interfaces/{device.id}", {"firewall_id": wanted}
            )
        staying = {row["id"] for row in device.firewalls if row not in move.to_leave}
        return self._client.write(
            "put", f"{INSTANCES}/{instance.id}/firewalls", {"firewall_ids": sorted({wanted, *staying})}
        )

    def _leave_disabled(self, device: Device, firewall: Row) -> WriteResult:
        path = f"{FIREWALLS}/{firewall['id']}/devices"
        with before_writing():
            links = [each["id"] for each in self._client.lists.every(path) if device.is_entity(each["entity"])]
        if not links:
            raise CloudError(CHANGED_SINCE_LISTED, Effect.BUSY)
        return self._client.write("delete", f"{path}/{links[0]}")

    def _firewalls(self, needs_all: bool) -> list[Row]:
        written = set(self._written)
        listed = self._client.lists.every(FIREWALLS) if needs_all else []
        fresh = self._client.executor.map(lambda each: self._client.find(f"{FIREWALLS}/{each}"), sorted(written))
        rows = [*(row for row in listed if str(row["id"]) not in written), *filter(None, fresh)]
        return sorted(rows, key=lambda row: int(row["id"]))


def instance_id_of(entity: Row) -> int | None:
    """The instance that a firewall's entity is, or is an interface of."""
    link = re.search(rf"{INSTANCES}/(\d+)", entity["url"])
    return int(link[1]) if link else None
