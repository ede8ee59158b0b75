# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What a rebuild deletes or may drop, as the text that the mark holds during a replacement. See docs/linode.md."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..._engine.model.marks import Mark
from .client import Row, without_empty
from .events import REBUILD

_TEXT = re.compile(r"d([0-9-]*)(?:_e([0-9]{1,18})_v([0-9-]*)_i([a-z2-7]*))?")


class LegacyInterface(NamedTuple):
    """An entry of a configuration profile's `interfaces`. A value that it does not have is empty."""

    purpose: str
    network: str = ""  # A VPC subnet's id, or a VLAN's label.
    address: str = ""
    primary: str = ""
    nat_address: str = ""
    ip_ranges: str = ""

    @classmethod
    def from_row(cls, row: Row) -> LegacyInterface:
        ipv4 = row.get("ipv4") or {}
        return cls(
            row["purpose"],
            str(row.get("subnet_id") or row.get("label") or ""),
            ipv4.get("vpc") or row.get("ipam_address") or "",
            "1" if row.get("primary") else "",
            ipv4.get("nat_1_1") or "",
            " ".join(row.get("ip_ranges") or ()),
        )

    def request_fields(self, with_vpc_address: bool) -> Row:
        fields: Row = {"purpose": self.purpose, "primary": bool(self.primary)}
        if self.purpose == "vlan":
            fields.update(label=self.network, ipam_address=self.address)
        if self.purpose == "vpc":
            ipv4 = without_empty({"vpc": with_vpc_address and self.address, "nat_1_1": self.nat_address})
            fields.update(subnet_id=int(self.network), ipv4=ipv4, ip_ranges=self.ip_ranges.split())
        return without_empty(fields)


@dataclass(frozen=True)
class RebuildRecord:
    """The engine records the disks when the roll begins. The rest is added just before the rebuild is sent."""

    disks: frozenset[int]
    last_event: int | None = None
    volumes: frozenset[int] = frozenset()
    interfaces: tuple[LegacyInterface, ...] = ()

    @classmethod
    def in_mark(cls, mark: Mark | None) -> RebuildRecord | None:
        """None unless the instance is being replaced. A record that someone has damaged also counts as none."""
        match = _TEXT.fullmatch((mark and mark.roll and mark.roll.boot_disk) or "")
        if match is None:
            return None
        disks, event, volumes, interfaces = match.groups("")
        try:
            lines = base64.b32decode(interfaces.upper() + "=" * (-len(interfaces) % 8)).decode().splitlines()
            decoded = tuple(LegacyInterface(*line.split(",")) for line in lines)
        except (ValueError, TypeError):
            return None
        return cls(_read_ids(disks), int(event) if event else None, _read_ids(volumes), decoded)

    def text(self) -> str:
        if self.last_event is None:
            return f"d{_ids(self.disks)}"
        lines = "\n".join(",".join(each).rstrip(",") for each in self.interfaces)
        interfaces = base64.b32encode(lines.encode()).decode().rstrip("=").lower()
        return f"d{_ids(self.disks)}_e{self.last_event}_v{_ids(self.volumes)}_i{interfaces}"

    def rebuild_in(self, events: Sequence[Row]) -> Row | None:
        """The event of the latest rebuild since this was recorded."""
        since = [each for each in events if self.last_event is not None and each["id"] > self.last_event]
        return next((each for each in reversed(since) if each["action"] == REBUILD), None)


def _ids(ids: Iterable[int]) -> str:
    return "-".join(map(str, sorted(ids)))


def _read_ids(text: str) -> frozenset[int]:
    return frozenset(int(each) for each in text.split("-") if each)
