# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds which subnets are routed to which external networks, and chooses where to bind a floating IP."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import CloudError, Code, Effect, ErrorDetail, invalid_option
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Instance
from .catalog import NETWORKS, PORTS, Catalog
from .client import NETWORK, Client, Row
from .instances import Servers
from .marks import address_description
from .ports import check_port_is_attached, ports_by_nic, ports_of

ROUTER_PORT_OWNERS = ("router_interface", "router_interface_distributed", "ha_router_replicated_interface")


class Binding(NamedTuple):
    """A fixed address of a server, and a pool that might supply its floating IP."""

    port_id: str
    fixed_ip: str
    pool_id: str

    def fields(self, mark: Mark | None = None) -> Row:
        fields = {"port_id": self.port_id, "fixed_ip_address": self.fixed_ip}
        return {**fields, "description": address_description(mark, self.port_id)} if mark else fields


def not_on_nat_destination(network: str) -> CloudError:
    message = f"nat_destination is {network!r}, but the server has no interface on that network."
    return CloudError(invalid_option(message, "Name one of the server's networks."))


class Routes:
    def __init__(self, client: Client, catalog: Catalog, servers: Servers) -> None:
        self._client = client
        self._catalog = catalog
        self._servers = servers
        self._has_read = self._is_known = False
        self._routers_by_subnet: defaultdict[str, set[str]] = defaultdict(set)
        self._networks_by_router: dict[str, set[str]] = {}  # Only the routers that the user can see.
        self._failed: set[Binding] = set()

    def load(self) -> None:
        """Reads the routers once. If that fails, every subnet counts as possibly routed."""
        if not self._has_read:
            self._has_read = True
            with suppress(CloudError, KeyError):
                self._read()

    def has_no_route(self, network: Row, pool_id: str, subnet_id: str | None = None) -> bool:
        """True only if that is certain. A network's owner sees all its ports, but not another project's routers."""
        subnets = [subnet_id] if subnet_id else network.get("subnets", ())
        routers = (router for subnet in subnets for router in self._routers_by_subnet.get(subnet, ()))
        reachable = (self._networks_by_router.get(each, {pool_id}) for each in routers)
        return self._is_known and self._client.owns(network) and not any(pool_id in each for each in reachable)

    @contextmanager
    def best_binding(self, desired: DesiredInstance, instance: Instance, pool_ids: Sequence[str]) -> Iterator[Binding]:
        """If the write in the block finds no route or no free address, the engine retries it with the next binding."""
        best, *others = self._bindings(desired, instance, pool_ids)
        try:
            yield best
        except CloudError as error:
            if error.detail.code is Code.NOT_FOUND:
                self._servers.with_changing_ports.add(instance.id)
            if error.detail.code not in (Code.UNREACHABLE_NETWORK, Code.CAPACITY) or not others:
                raise
            self._failed.add(best)
            raise CloudError(error.detail, Effect.BUSY) from error

    def _read(self) -> None:
        client, owners = self._client, [f"network:{each}" for each in ROUTER_PORT_OWNERS]
        port_query = {"fields": "id network_id device_id fixed_ips", "device_owner": owners}
        queries: dict[str, Row] = {"routers": {}, "ports": port_query}
        routers, ports = client.executor.map(lambda key: client.neutron_rows(key, **queries[key]), queries)
        # A policy that hides routers gives an empty list, not an error. Only the quota's count reveals that.
        if not routers and client.get(NETWORK, f"/quotas/{client.project}/details")["quota"]["router"]["used"]:
            return
        for router in routers:
            gateways = [router.get("external_gateway_info"), *(router.get("external_gateways") or ())]
            self._networks_by_router[router["id"]] = {gateway["network_id"] for gateway in gateways if gateway}
        for port in ports:
            for address in port["fixed_ips"]:
                self._routers_by_subnet[address["subnet_id"]].add(port["device_id"])
            self._networks_by_router.get(port["device_id"], set()).add(port["network_id"])
        self._is_known = True

    def _bindings(self, desired: DesiredInstance, instance: Instance, pool_ids: Sequence[str]) -> list[Binding]:
        """In the order of the interfaces, except that those known to have no route come last."""
        catalog, nics, ports = self._catalog, desired.template.nics, ports_of(instance)
        if not ports:
            user_ports = [catalog.require(PORTS, nic.port)["id"] for nic in nics if nic.port]
            for port_id in user_ports:
                check_port_is_attached(self._client, port_id, instance.id)
            detail = ErrorDetail(Code.UNREACHABLE_NETWORK, "The server has no port to bind a floating IP to.")
            raise CloudError(detail, Effect.BUSY if user_ports or instance.raw.get("addresses") else Effect.REFUSED)
        if wanted := desired.template.get("nat_destination"):
            ports = [port for port in ports if port["network_id"] in catalog.ids(NETWORKS, wanted)]
            if not ports:
                raise not_on_nat_destination(wanted)
        in_nic_order = ports_by_nic(nics, ports, catalog)
        preferred = catalog.ids(NETWORKS, self._client.config.get_nat_destination() or "")
        ports.sort(key=lambda port: (port["network_id"] not in preferred, [*in_nic_order, port].index(port)))
        has_no_route = {
            Binding(port["id"], ip["ip_address"], pool): self.has_no_route(network, pool, ip["subnet_id"])
            for port in ports
            for network in [catalog.find(NETWORKS, port["network_id"])]
            for ip in port["fixed_ips"]
            for pool in pool_ids
            if ":" not in ip["ip_address"]
        }
        if not has_no_route:
            message = "The server has no IPv4 address to bind a floating IP to."
            raise CloudError(ErrorDetail(Code.UNREACHABLE_NETWORK, message))
        bindings = [each for each in has_no_route if each not in self._failed] or list(has_no_route)
        if desired.template.get("floating_ip_pools"):  # The user chose the order of the pools.
            bindings.sort(key=lambda each: pool_ids.index(each.pool_id))
        return sorted(bindings, key=has_no_route.__getitem__)
