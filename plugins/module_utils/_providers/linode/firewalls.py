# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Whether instances are behind their firewall. It guards a legacy instance whole, and any other by the interface."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..._engine.model.errors import CloudError, Code
from .addressing import FEW, Addresses
from .client import FIREWALLS, INSTANCES, Row
from .errors import Denied
from .listing import Lister
from .template import NO_FIREWALL


@dataclass(frozen=True)
class Gap:
    """Something that the wanted firewall does not guard."""

    interface_id: int | None  # None for the whole of a legacy instance.
    firewall: Row | None  # The one that is there instead.


@dataclass(frozen=True)
class Question:
    row: Row
    addresses: Addresses
    firewall: str  # Its id, or its label where that could not be looked up.


class Guards:
    def __init__(self, lister: Lister) -> None:
        self._lister = lister
        self._gaps: dict[int, Gap | None] = {}
        self._changing: set[int] = set()

    def gap(self, instance_id: int) -> Gap | None:
        return self._gaps.get(instance_id)

    def expect_change(self, instance_id: int) -> None:
        self._changing.add(instance_id)

    def warn_if_disabled(self, firewall: Row) -> None:
        if firewall["status"] == "disabled":
            warning = f"The firewall {firewall['label']!r} is disabled, and filters nothing until it is enabled."
            self._lister.client.executor.warnings.add(warning)

    def read(self, questions: Sequence[Question]) -> None:
        by_firewall = defaultdict(list)
        for each in questions:
            number = each.row["id"]
            if number not in self._gaps or (self._gaps[number] and number in self._changing):
                by_firewall[each.firewall].append(each)
        doubtful = [
            each for firewall, asked in by_firewall.items() for each in self._not_among_devices(firewall, asked)
        ]
        self._lister.client.executor.map(self._inspect, doubtful)

    def device_path(self, firewall_id: int, interface_id: int) -> str | None:
        for device in self._devices(firewall_id):
            if (device["entity"]["type"], device["entity"]["id"]) == ("linode_interface", interface_id):
                return f"{FIREWALLS}/{firewall_id}/devices/{device['id']}"
        return None

    def _not_among_devices(self, firewall: str, questions: list[Question]) -> list[Question]:
        """One list answers for all the instances that are as they should be. If it is denied, each is asked."""
        with suppress(Denied):
            if len(questions) > FEW and firewall == NO_FIREWALL:
                rows = self._lister.every(FIREWALLS)
                gaps = {_instance_id(entity): Gap(None, row) for row in rows for entity in row["entities"]}
                self._gaps.update({each.row["id"]: gaps.get(each.row["id"]) for each in questions})
                return []
            if len(questions) > FEW and firewall.isdecimal():
                guarded = Counter(_instance_id(device["entity"]) for device in self._devices(firewall))
                for each in questions:
                    if guarded[each.row["id"]] >= (2 if has_own_interfaces(each.row) and each.addresses.vpc else 1):
                        self._record(each.row, None)
        return [each for each in questions if self._gaps.get(each.row["id"], True)]

    def _devices(self, firewall: int | str) -> list[Row]:
        try:
            return self._lister.every(f"{FIREWALLS}/{firewall}/devices")
        except CloudError as error:
            if error.detail.code is Code.NOT_FOUND:
                return []
            raise

    def _inspect(self, question: Question) -> None:
        try:
            self._record(question.row, self._first_gap(question))
        except Denied as error:
            self._gaps[question.row["id"]] = None
            self._lister.client.executor.warnings.add(
                "The firewalls of at least one instance could not be read, so firewall was not compared there. "
                f"Linode said: {error.detail.message}"
            )

    def _first_gap(self, question: Question) -> Gap | None:
        client, number = self._lister.client, question.row["id"]
        parts: dict[int | None, str] = {None: "firewalls"}
        if has_own_interfaces(question.row):
            reply = client.unless_deleted(number, client.get, "interfaces") or {"interfaces": []}
            ids = [each["id"] for each in reply["interfaces"] if not each.get("vlan")]
            parts = {each: f"interfaces/{each}/firewalls" for each in ids}
        key = "id" if question.firewall.isdecimal() else "label"
        for interface_id, desired_attachment in parts.items():
            found = client.unless_deleted(number, self._lister.every, desired_attachment)
            if found is None or (not found and question.firewall == NO_FIREWALL):
                continue
            wanted = next((row for row in found if str(row[key]) == question.firewall), None)
            if wanted is None:  # Disabled firewalls can be attached beside the one that is in force.
                return Gap(interface_id, min(found, key=lambda row: row["status"] != "enabled", default=None))
            self.warn_if_disabled(wanted)
        return None

    def _record(self, row: Row, gap: Gap | None) -> None:
        self._gaps[row["id"]] = gap
        if gap is None:
            self._lister.client.executor.warnings.discard(exposure_warning(row["label"]))


def exposure_warning(label: str) -> str:
    """Stands from the removal of a firewall until one is in place again, in case the task ends in between."""
    return f"The instance {label!r} may be exposed: its firewall was being replaced, and the change did not finish."


def _instance_id(entity: Row) -> int | None:
    link = re.search(rf"{INSTANCES}/(\d+)", entity["url"])
    return int(link[1]) if link else None


def has_own_interfaces(row: Row) -> bool:
    return row.get("interface_generation") == "linode"
