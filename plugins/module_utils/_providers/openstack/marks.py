# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Stores the ownership mark. Tags are no use, because Neutron and Cinder refuse or drop them in a create request."""

from __future__ import annotations

import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..._engine.model.marks import TEXT_PREFIX, Mark

# A server's mark is one metadata item, because items count against a quota. An address's mark is its description.
SERVER_KEY = "hardened.cloud"
# A volume has one metadata item for each field, because Cinder can filter on those.
VOLUME_PREFIX = "hardened.cloud:"
PORT_FIELD = "port"
MAX_DESCRIPTION_LENGTH = 255
PLAIN_KEY = re.compile(r"(?:ssh|ecdsa|sk)-\S+\s+\S")  # A public key with no options before it.


def server_mark(server: Mapping[str, Any]) -> Mark | None:
    return Mark.from_text((server.get("metadata") or {}).get(SERVER_KEY))


def key_pair_text(public_keys: Sequence[str], mark: Mark) -> str:
    """One key to a line. The mark ends the comment of the first, which is the only key that Nova checks."""
    # An older Nova does not know the types of hardware keys.
    first, *others = sorted(public_keys, key=lambda key: (not PLAIN_KEY.match(key), key.startswith("sk-")))
    return "\n".join([" ".join([*first.split(), mark.text()]), *others])


def key_pair_mark(text: str) -> Mark | None:
    _before, prefix, fields = text.partition("\n")[0].rpartition(f" {TEXT_PREFIX}")
    return Mark.from_text(TEXT_PREFIX + fields) if prefix else None


def address_description(mark: Mark, port_id: str | None) -> str:
    """The mark, and the port that we bind the address to. A user's port outlives its server, and keeps the address."""
    port = f" {PORT_FIELD}={port_id}" if port_id else ""
    return mark.text(MAX_DESCRIPTION_LENGTH - len(port)) + port


def address_mark(address: Mapping[str, Any]) -> Mark | None:
    """Without the port, which `address_description` adds again."""
    mark = Mark.from_text(address.get("description"))
    return mark and replace(mark, unknown_fields=tuple(each for each in mark.unknown_fields if each[0] != PORT_FIELD))


def marked_port(address: Mapping[str, Any]) -> str | None:
    mark = Mark.from_text(address.get("description"))
    return dict(mark.unknown_fields).get(PORT_FIELD) if mark else None


def is_on_marked_port(address: Mapping[str, Any]) -> bool:
    return bool(address["port_id"]) and marked_port(address) == address["port_id"]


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
