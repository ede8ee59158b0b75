# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A server's ports. Only Neutron knows them for certain: Nova's record goes by names, and can be out of date."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._engine.model.errors import CloudError, Code, ErrorDetail
from ..._engine.model.observed import Instance
from ..._engine.model.plan import Difference, Strategy
from .catalog import NETWORKS, Catalog, Key, known
from .client import NETWORK, Client, Row
from .template import Nic, ServerTemplate

PORTS = "hardened.cloud:ports"  # Where a server's record holds them, once they have been read.
PORT_FIELDS = (
    "id",
    "device_id",
    "device_owner",
    "network_id",
    "fixed_ips",
    "security_groups",
    "port_security_enabled",
    "revision_number",
)
GROUPS: Key = ("security groups",)


def ports_of(instance: Instance) -> list[Row]:
    """In the order of the server's interfaces, which Nova's addresses follow and Neutron's list does not."""
    order = _addresses_in_nova(instance)
    return sorted(
        instance.raw.get(PORTS, ()),
        key=lambda port: min((order.index(ip) for ip in _addresses(port) if ip in order), default=len(order)),
    )


def ports_by_nic(nics: Sequence[Nic], ports: Sequence[Row], catalog: Catalog) -> list[Row | None]:
    """The port that serves each entry of `nics`. The most specific entries choose first."""
    chosen: list[Row | None] = [None] * len(nics)
    for index, nic in sorted(enumerate(nics), key=lambda each: (not each[1].port, not each[1].fixed_ip)):
        ids, field = catalog.ids(_key(nic), nic.port or nic.network or ""), "id" if nic.port else "network_id"
        inclusion = (port for port in ports if port[field] in ids and nic.fixed_ip in (None, *_addresses(port)))
        chosen[index] = next((port for port in inclusion if port not in chosen), None)
    return chosen


def interface_differences(
    template: ServerTemplate, instance: Instance, is_new: bool, catalog: Catalog
) -> Iterator[Difference]:
    ports = ports_of(instance)
    option = "network" if "network" in template.options else "nics"
    wanted = [_label(nic) for nic in template.nics]
    actual = [catalog.label(NETWORKS, port["network_id"]) for port in ports]
    for nic, port in zip(template.nics, ports_by_nic(template.nics, ports, catalog), strict=True):
        if port or catalog.warn_if_unread(_key(nic), f"{option} was not compared"):
            continue
        given = known(catalog.port, nic.port)
        if given and (is_new or not ports or set(_addresses(given)) & set(_addresses_in_nova(instance))):
            # The server was made with this port and has lost it. As a step, this fails in `require_port`.
            yield Difference(option, wanted, actual, Strategy.IN_PLACE, detail=given["id"])
        elif option == "network":
            yield Difference(option, wanted[0], ", ".join(actual))
        else:
            yield Difference(option, wanted, actual)


def require_port(client: Client, port_id: str, server_id: str) -> None:
    """A lost port cannot be attached again: Nova still has a record of the interface, and answers 500."""
    port = client.get(NETWORK, f"/ports/{port_id}")["port"]
    if port["device_id"] != server_id:
        message = (
            f"The port {port['name'] or port_id!r} is not attached to the server. "
            "Nova takes a port away from a server when a second create asks for it at the same time."
        )
        raise CloudError(
            ErrorDetail(Code.CONFLICT, message, "To get a server that has the port, create the server anew.")
        )


def group_differences(groups: Sequence[str], instance: Instance, catalog: Catalog) -> Iterator[Difference]:
    names = {group["name"] for group in instance.raw.get("security_groups") or ()}
    if groups and names == set(groups) and catalog.warn_if_unread(GROUPS, "security_groups was not compared by id"):
        # Nova's names cover all the ports together, so one port can still lack a group that another has.
        groups = sorted({group for port in ports_of(instance) for group in port.get("security_groups") or ()})
        if len(groups) != len(names):
            return
    for port in ports_of(instance):
        actual = set(port.get("security_groups") or ())
        # A name that two groups have is served by the one that the port has. Otherwise the preflight refuses it.
        wanted = {min(catalog.ids(GROUPS, each) & actual, default=None) or _id(catalog, each) for each in groups}
        if wanted == actual:
            continue
        labels = [sorted(catalog.label(GROUPS, each) for each in ids) for ids in (wanted, actual)]
        if port.get("port_security_enabled") is False:
            yield Difference("security_groups", labels[0], f"none on port {port['id']}, which has no port security")
        else:
            payload = {**port, "security_groups": sorted(wanted)}
            yield Difference("security_groups", labels[0], labels[1], Strategy.IN_PLACE, port["id"], payload)


def _id(catalog: Catalog, group: str) -> str:
    rows = catalog.matches(GROUPS, group)
    return str(rows[0]["id"]) if len(rows) == 1 else group


def _key(nic: Nic) -> Key:
    return ("ports", nic.port) if nic.port else NETWORKS


def _label(nic: Nic) -> str:
    if nic.port:
        return f"port {nic.port}"
    return f"{nic.network} at {nic.fixed_ip}" if nic.fixed_ip else str(nic.network)


def _addresses(port: Row) -> list[str]:
    return [each["ip_address"] for each in port["fixed_ips"]]


def _addresses_in_nova(instance: Instance) -> list[str]:
    return [entry["addr"] for entries in (instance.raw.get("addresses") or {}).values() for entry in entries]
