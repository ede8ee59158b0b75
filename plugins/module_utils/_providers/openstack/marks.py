# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Stores the ownership mark. Tags are no use, because Neutron and Cinder refuse or drop them in a create request."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import Any

from ..._engine.model.marks import Mark

# A server's mark is one metadata item, because items count against a quota. An address's mark is its description.
SERVER_KEY = "hardened.cloud"
# A volume has one metadata item for each field, because Cinder can filter on those.
VOLUME_PREFIX = "hardened.cloud:"
MAX_DESCRIPTION_LENGTH = 255


def address_description(mark: Mark, port_id: str) -> str:
    """The mark, and the port that we bind the address to. A user's port outlives its server, and keeps the address."""
    port = f"port={port_id}"
    return f"{mark.text(MAX_DESCRIPTION_LENGTH - len(port) - 1)} {port}"


def is_on_marked_port(address: Mapping[str, Any]) -> bool:
    description = address.get("description") or ""
    return Mark.from_text(description) is not None and f"port={address['port_id']}" in description.split()


class DroppedMarks:
    """The floating IPs of a cloud that drops their descriptions, as Open Telekom Cloud does.

    This run remembers the marks that it sent, so it can roll back. No later run can, so a warning names each address.
    """

    def __init__(self, warnings: set[str]) -> None:
        self._warnings = warnings
        self._lock = threading.Lock()
        self._descriptions: dict[str, str] = {}
        self._addresses: dict[str, str | None] = {}  # By id. None once it has been deleted.
        self._warning = ""

    def add(self, address: Mapping[str, Any], description: str | None = None) -> None:
        with self._lock:
            if description:
                self._descriptions[address["id"]] = description
            self._addresses.setdefault(address["id"], address["floating_ip_address"])
            self._warn()

    def remove(self, address_id: str) -> None:
        with self._lock:
            self._addresses[address_id] = None
            self._warn()

    def restore(self, address: dict[str, Any]) -> dict[str, Any]:
        description = self._descriptions.get(address["id"])
        return {**address, "description": description} if description else address

    def _warn(self) -> None:
        self._warnings.discard(self._warning)
        if addresses := sorted(filter(None, self._addresses.values())):
            self._warning = (
                "This cloud does not store the descriptions that mark floating IPs as ours, so state: absent "
                f"cannot delete them. These may be billed until you delete them by hand: {', '.join(addresses)}"
            )
            self._warnings.add(self._warning)


def volume_metadata(mark: Mark) -> dict[str, str]:
    return {VOLUME_PREFIX + key: value for key, value in mark.fields().items()}


def volume_mark(metadata: Mapping[str, str]) -> Mark | None:
    return Mark.from_fields(
        {key.removeprefix(VOLUME_PREFIX): value for key, value in metadata.items() if key.startswith(VOLUME_PREFIX)}
    )
