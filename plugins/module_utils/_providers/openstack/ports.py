# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A server's ports, as Neutron shows them. Nova's own record uses names, and can be out of date."""

from __future__ import annotations

from collections.abc import Sequence

from ..._engine.model.errors import CloudError, Code, ErrorDetail
from ..._engine.model.observed import Instance
from .catalog import NETWORKS, PORTS, Catalog
from .client import NETWORK, Client, Row
from .nics import Nic

PORTS_KEY = "hardened.cloud:ports"  # We add the ports to the server's record under this key.
PORT_FIELDS = (
    "id device_id device_owner network_id fixed_ips mac_address security_groups port_security_enabled "
    "allowed_address_pairs revision_number"
)


def ports_of(instance: Instance) -> list[Row]:
    """In the order of the server's interfaces. Nova's addresses have that order, and Neutron's list does not."""
    order = addresses_in_nova(instance)
    return sorted(
        instance.raw.get(PORTS_KEY, ()),
        key=lambda port: min((order.index(ip) for ip in addresses_of(port) if ip in order), default=len(order)),
    )


def ports_by_nic(nics: Sequence[Nic], ports: Sequence[Row], catalog: Catalog) -> list[Row | None]:
    """The port that matches each entry of `nics`. The most specific entries are matched first."""
    chosen: list[Row | None] = [None] * len(nics)
    for index, nic in sorted(enumerate(nics), key=lambda each: (not each[1].port, not each[1].fixed_ip)):
        listing, field = (PORTS, "id") if nic.port else (NETWORKS, "network_id")
        ids = catalog.ids(listing, nic.port or nic.network or "")
        matches = (port for port in ports if port[field] in ids and nic.fixed_ip in (None, *addresses_of(port)))
        chosen[index] = next((port for port in matches if port not in chosen), None)
    return chosen


def check_port_is_attached(client: Client, port_id: str, server_id: str) -> None:
    """A lost port cannot be attached again: Nova still has a record of the interface, and answers 500."""
    port = client.get(NETWORK, f"/ports/{port_id}")["port"]
    if port["device_id"] != server_id:
        message = (
            f"The port {port['name'] or port_id!r} is not attached to the server. "
            "Nova takes a port away from a server when a second create asks for it at the same time."
        )
        hint = "A rerun alone cannot fix this. Delete the server with state: absent, which keeps the port, and rerun."
        raise CloudError(ErrorDetail(Code.CONFLICT, message, hint))


def addresses_of(port: Row) -> list[str]:
    return [each["ip_address"] for each in port.get("fixed_ips", ())]


def fixed_addresses(server: Row) -> list[tuple[str, str]]:
    """Each with its network's name. Floating IPs are read from Neutron, because Nova is late to show a change."""
    by_network = (server.get("addresses") or {}).items()
    entries = ((network, entry) for network, entries in by_network for entry in entries)
    return [(network, entry["addr"]) for network, entry in entries if entry.get("OS-EXT-IPS:type", "fixed") == "fixed"]


def addresses_in_nova(instance: Instance) -> list[str]:
    return [entry["addr"] for entries in (instance.raw.get("addresses") or {}).values() for entry in entries]
