# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Whether instances are behind their firewall. It guards a legacy instance whole, and any other by the interface."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from .._engine.errors import CloudError, Code
from .addressing import FEW, Addresses
from .client import FIREWALLS, INSTANCES, Row
from .errors import Denied
from .listing import Lister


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
            self._lister.client.wire.warnings.add(warning)

    def read(self, questions: Sequence[Question]) -> None:
        by_firewall = defaultdict(list)
        for each in questions:
            number = each.row["id"]
            if number not in self._gaps or (self._gaps[number] and number in self._changing):
                by_firewall[each.firewall].append(each)
        doubtful = [
            each for firewall, asked in by_firewall.items() for each in self._not_among_devices(firewall, asked)
        ]
        self._lister.client.wire.map(self._inspect, doubtful)

    def device_path(self, firewall_id: int, interface_id: int) -> str | None:
        path = f"{FIREWALLS}/{firewall_id}/devices"
        for device in self._lister.every(path):
            if (device["entity"]["type"], device["entity"]["id"]) == ("linode_interface", interface_id):
                return f"{path}/{device['id']}"
        return None

    def _not_among_devices(self, firewall: str, questions: list[Question]) -> list[Question]:
        """One list answers for all the instances that are as they should be."""
        devices = []
        if len(questions) > FEW and firewall.isdecimal():
            devices = self._rows_if_readable(f"{FIREWALLS}/{firewall}/devices") or []
        links = (re.search(rf"{INSTANCES}/(\d+)", device["entity"]["url"]) for device in devices)
        guarded = Counter(int(link[1]) for link in links if link)
        for each in questions:
            needed = 2 if has_own_interfaces(each.row) and each.addresses.vpc else 1
            if guarded[each.row["id"]] >= needed:
                self._gaps[each.row["id"]] = None
        return [each for each in questions if self._gaps.get(each.row["id"], True)]

    def _inspect(self, question: Question) -> None:
        number = question.row["id"]
        paths: dict[int | None, str] = {None: f"{INSTANCES}/{number}/firewalls"}
        if has_own_interfaces(question.row):
            paths = {each: f"{INSTANCES}/{number}/interfaces/{each}/firewalls" for each in self._interfaces(number)}
        gap = None
        for interface_id, path in paths.items():
            found = self._rows_if_readable(path)
            if found is None:
                continue
            wanted = next((row for row in found if question.firewall in (str(row["id"]), row["label"])), None)
            if wanted is None:
                gap = Gap(interface_id, next(iter(found), None))
                break
            self.warn_if_disabled(wanted)
        self._gaps[number] = gap

    def _interfaces(self, instance_id: int) -> list[int]:
        reply = None
        with suppress(Denied):
            reply = self._lister.client.find(f"{INSTANCES}/{instance_id}/interfaces")
        return [each["id"] for each in reply["interfaces"] if not each.get("vlan")] if reply else []

    def _rows_if_readable(self, path: str) -> list[Row] | None:
        try:
            return self._lister.every(path)
        except CloudError as error:
            if isinstance(error, Denied) or error.fault.code is Code.NOT_FOUND:
                return None
            raise


def has_own_interfaces(row: Row) -> bool:
    return row.get("interface_generation") == "linode"
