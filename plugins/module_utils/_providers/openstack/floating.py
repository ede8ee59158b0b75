# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Giving a server its floating IP: a new one, a free one, or the user's own."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import CloudError, Code, Effect, ErrorDetail
from ..._engine.model.formatting import some_of
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Instance
from ..._engine.provider.interface import WriteResult
from .catalog import NETWORKS, Catalog
from .client import NETWORK, Client, Row
from .marks import address_description
from .ports import ports_by_nic, ports_of, require_port
from .reading import Reading
from .routes import Routes

TAKEN = ErrorDetail(
    Code.CONFLICT, "The floating IP is attached to something else.", "Detach it by hand, or give another."
)


class Way(NamedTuple):
    """One way to give a server a floating IP."""

    port_id: str
    fixed_ip: str
    pool_id: str


class FloatingIps:
    def __init__(self, client: Client, catalog: Catalog, reading: Reading) -> None:
        self._client = client
        self._catalog = catalog
        self._reading = reading
        self.routes = Routes()
        self._lock = threading.Lock()
        self._reserved: set[str] = set()  # Addresses that this task names, and so never reuses for another name.
        self._claims: dict[str, str] = {}  # The free address that each name is about to take.
        self._dead_ends: defaultdict[str, set[Way]] = defaultdict(set)

    def expect(self, desired_instances: Sequence[DesiredInstance]) -> None:
        given = [template.get("floating_ips") for template in {desired.template for desired in desired_instances}]
        keys = {str(key) for each in given if isinstance(each, Mapping) for key in each}
        if unknown := sorted(keys - {desired.name for desired in desired_instances}):
            self._client.executor.warnings.add(f"floating_ips has names that this task does not: {some_of(unknown)}")
        self._reserved = {
            desired.template.floating_ips[desired.name]
            for desired in desired_instances
            if desired.name in desired.template.floating_ips
        }

    def reusable(self, pool_ids: Collection[str]) -> list[Row]:
        """A marked address is waiting for an instance of its own."""
        return [
            row
            for row in self._reading.unbound_addresses
            if row["floating_network_id"] in pool_ids
            and row["floating_ip_address"] not in self._reserved
            and Mark.from_text(row.get("description")) is None
        ]

    def provide(self, desired: DesiredInstance, mark: Mark, instance: Instance) -> WriteResult:
        if desired.name in desired.template.floating_ips:
            known = self._catalog.floating_ip(desired.template.floating_ips[desired.name])
            own = self._client.get(NETWORK, f"/floatingips/{known['id']}")["floatingip"]
            if own["port_id"]:
                raise CloudError(TAKEN)
            return self.bind(desired, own, instance)
        ways = self._ways(desired, instance, [pool["id"] for pool in self._catalog.pools(desired.template)])
        way = ways[0]
        try:
            if desired.template.get("reuse_ips") and (free := self._claim(desired.name, way.pool_id)):
                return self._put(free, _binding(way))
            # Bound in the request that allocates it, so that it never lies free for a rival to take.
            fields = {"floating_network_id": way.pool_id, **_binding(way, mark)}
            address = self._client.write(NETWORK, "POST", "/floatingips", {"floatingip": fields})["floatingip"]
        except CloudError as error:
            raise self._after_failure(error, instance, ways) from error
        if address.get("description") != fields["description"]:
            self._reading.lost_marks.add(address, fields["description"])
        return WriteResult(address["id"])

    def bind(self, desired: DesiredInstance, address: Row, instance: Instance, mark: Mark | None = None) -> WriteResult:
        ways = self._ways(desired, instance, [address["floating_network_id"]])
        try:
            return self._put(address, _binding(ways[0], mark))
        except CloudError as error:
            raise self._after_failure(error, instance, ways) from error

    def unbind(self, address: Row) -> WriteResult:
        return self._put(address, {"port_id": None})

    def _put(self, address: Row, fields: Row) -> WriteResult:
        # Without the revision, Neutron would move an address that someone has bound since we looked.
        body = {"floatingip": fields}
        self._client.write(NETWORK, "PUT", f"/floatingips/{address['id']}", body, address.get("revision_number"))
        return WriteResult()

    def _ways(self, desired: DesiredInstance, instance: Instance, pool_ids: Sequence[str]) -> list[Way]:
        """Best first: by the order of the interfaces, but those that are known to have no route come last."""
        nics, ports = desired.template.nics, ports_of(instance)
        if not ports:
            given = [self._catalog.port(nic.port)["id"] for nic in nics if nic.port]
            for port_id in given:
                require_port(self._client, port_id, instance.id)
            detail = ErrorDetail(
                Code.UNREACHABLE_NETWORK, "Neutron shows no port of the server, to bind a floating IP to."
            )
            raise CloudError(detail, Effect.BUSY if given or instance.raw.get("addresses") else Effect.REFUSED)
        asked = ports_by_nic(nics, ports, self._catalog)
        preferred = self._catalog.ids(NETWORKS, self._client.config.get_nat_destination() or "")
        ports.sort(key=lambda port: (port["network_id"] not in preferred, [*asked, port].index(port)))
        own = {row["id"] for row in self._catalog.rows(NETWORKS) if self._catalog.is_own(row)}
        is_cut_off = {
            Way(port["id"], ip["ip_address"], pool): port["network_id"] in own
            and self.routes.is_cut_off(ip["subnet_id"], pool)
            for port in ports
            for ip in port["fixed_ips"]
            for pool in pool_ids
            if ":" not in ip["ip_address"]
        }
        if not is_cut_off:
            raise CloudError(
                ErrorDetail(Code.UNREACHABLE_NETWORK, "The server has no IPv4 address to bind a floating IP to.")
            )
        ways = [way for way in is_cut_off if way not in self._dead_ends[instance.id]] or list(is_cut_off)
        if desired.template.get("floating_ip_pools"):  # The order of these is the user's own.
            ways.sort(key=lambda way: pool_ids.index(way.pool_id))
        return sorted(ways, key=is_cut_off.__getitem__)

    def _after_failure(self, error: CloudError, instance: Instance, ways: list[Way]) -> CloudError:
        if error.detail.code is Code.NOT_FOUND:
            self._reading.watch_ports(instance.id)
        if error.detail.code not in (Code.UNREACHABLE_NETWORK, Code.CAPACITY) or len(ways) == 1:
            return error
        self._dead_ends[instance.id].add(ways[0])
        return CloudError(error.detail, Effect.BUSY)

    def _claim(self, name: str, pool_id: str) -> Row | None:
        with self._lock:
            self._claims.pop(name, None)
            claimed = set(self._claims.values())
            free = next((row for row in self.reusable([pool_id]) if row["id"] not in claimed), None)
            if free:
                self._claims[name] = free["id"]
            return free


def _binding(way: Way, mark: Mark | None = None) -> Row:
    fields = {"port_id": way.port_id, "fixed_ip_address": way.fixed_ip}
    return {**fields, "description": address_description(mark, way.port_id)} if mark else fields
