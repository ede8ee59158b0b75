# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Giving a server its floating IP: a new one, a free one, or the user's own."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from .._engine.errors import CloudError, Code, Effect, Fault
from .._engine.marks import Mark
from .._engine.model import Instance, Spec
from .._engine.provider import Receipt
from .._engine.story import some_of
from .catalog import Catalog
from .client import NETWORK, Client, Row
from .marks import address_description
from .reading import Reading
from .routes import Routes

TAKEN = Fault(Code.CONFLICT, "The floating IP is attached to something else.", "Detach it by hand, or give another.")


class FloatingIps:
    def __init__(self, client: Client, catalog: Catalog, reading: Reading) -> None:
        self._client = client
        self._catalog = catalog
        self._reading = reading
        self.routes = Routes()
        self._lock = threading.Lock()
        self._reserved: set[str] = set()  # Addresses that this task names, and so never reuses for another name.
        self._claims: dict[str, str] = {}  # The free address that each name is about to take.
        self._dead_ends: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)

    def expect(self, specs: Sequence[Spec]) -> None:
        given = [shape.get("floating_ips") for shape in {spec.shape for spec in specs}]
        keys = {str(key) for each in given if isinstance(each, Mapping) for key in each}
        if unknown := sorted(keys - {spec.name for spec in specs}):
            self._client.wire.warnings.add(f"floating_ips has names that this task does not: {some_of(unknown)}")
        self._reserved = {spec.shape.floating_ips[spec.name] for spec in specs if spec.name in spec.shape.floating_ips}

    def reusable(self, pool_ids: Collection[str]) -> list[Row]:
        """A marked address is waiting for an instance of its own."""
        return [
            row
            for row in self._reading.unbound_addresses
            if row["floating_network_id"] in pool_ids
            and row["floating_ip_address"] not in self._reserved
            and Mark.from_text(row.get("description")) is None
        ]

    def provide(self, spec: Spec, mark: Mark, instance: Instance) -> Receipt:
        if spec.name in spec.shape.floating_ips:
            known = self._catalog.floating_ip(spec.shape.floating_ips[spec.name])
            own = self._client.get(NETWORK, f"/floatingips/{known['id']}")["floatingip"]
            if own["port_id"]:
                raise CloudError(TAKEN)
            return self.bind(own, instance)
        ways = self._ways(instance, [pool["id"] for pool in self._catalog.pools(spec.shape)])
        port, pool_id = ways[0]
        try:
            if spec.shape.get("reuse_ips") and (free := self._claim(spec.name, pool_id)):
                return self._put(free, _binding(port))
            # Bound in the request that allocates it, so that it never lies free for a rival to take.
            address = {"floating_network_id": pool_id, **_binding(port, mark)}
            return Receipt(
                self._client.write(NETWORK, "POST", "/floatingips", {"floatingip": address})["floatingip"]["id"]
            )
        except CloudError as error:
            raise self._after_failure(error, instance, ways) from error

    def bind(self, address: Row, instance: Instance, mark: Mark | None = None) -> Receipt:
        ways = self._ways(instance, [address["floating_network_id"]])
        try:
            return self._put(address, _binding(ways[0][0], mark))
        except CloudError as error:
            raise self._after_failure(error, instance, ways) from error

    def unbind(self, address: Row) -> Receipt:
        return self._put(address, {"port_id": None})

    def _put(self, address: Row, fields: Row) -> Receipt:
        # Without the revision, Neutron would move an address that someone has bound since we looked.
        body = {"floatingip": fields}
        self._client.write(NETWORK, "PUT", f"/floatingips/{address['id']}", body, address.get("revision_number"))
        return Receipt()

    def _ways(self, instance: Instance, pool_ids: Sequence[str]) -> list[tuple[Row, str]]:
        """Each port and pool that might be joined by a router, those that are known to be first."""
        ports = self._reading.ports_of(instance.id)
        if not ports:
            fault = Fault(Code.UNREACHABLE_NETWORK, "Neutron shows no port of the server, to bind a floating IP to.")
            raise CloudError(fault, Effect.BUSY if instance.raw.get("addresses") else Effect.REFUSED)
        ways = [(port, pool) for pool in pool_ids for port in ports]
        open_ways = [(port, pool) for port, pool in ways if (port["id"], pool) not in self._dead_ends[instance.id]]
        return sorted(open_ways or ways, key=lambda way: not self.routes.joins(way[0]["network_id"], way[1]))

    def _after_failure(self, error: CloudError, instance: Instance, ways: list[tuple[Row, str]]) -> CloudError:
        if error.fault.code is Code.NOT_FOUND:
            self._reading.forget_ports(instance.id)
        if error.fault.code not in (Code.UNREACHABLE_NETWORK, Code.CAPACITY) or len(ways) == 1:
            return error
        self._dead_ends[instance.id].add((ways[0][0]["id"], ways[0][1]))
        return CloudError(error.fault, Effect.BUSY)

    def _claim(self, name: str, pool_id: str) -> Row | None:
        with self._lock:
            self._claims.pop(name, None)
            claimed = set(self._claims.values())
            free = next((row for row in self.reusable([pool_id]) if row["id"] not in claimed), None)
            if free:
                self._claims[name] = free["id"]
            return free


def _binding(port: Row, mark: Mark | None = None) -> Row:
    fields = {"port_id": port["id"]}
    addresses = [each["ip_address"] for each in port["fixed_ips"] if ":" not in each["ip_address"]]
    if len(addresses) > 1:  # Neutron asks which one only of a port that has several.
        fields["fixed_ip_address"] = addresses[0]
    if mark:
        fields["description"] = address_description(mark, port["id"])
    return fields
