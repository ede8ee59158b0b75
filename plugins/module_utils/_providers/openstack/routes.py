# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which external networks a network is routed to, as far as this user can see."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from ..._engine.model.errors import CloudError
from .client import NETWORK, Client, Row

ROUTER_PORTS = (
    "network:router_interface",
    "network:router_interface_distributed",
    "network:ha_router_replicated_interface",
)


@dataclass(frozen=True)
class Routes:
    readable: bool = False
    routers_on: dict[str, set[str]] = field(default_factory=dict)  # By subnet.
    reach_of: dict[str, set[str]] = field(default_factory=dict)  # The networks of each router that can be read.

    @classmethod
    def read(cls, client: Client) -> Routes:
        fields = ("id", "network_id", "device_id", "fixed_ips")
        queries: dict[str, Row] = {"routers": {}, "ports": {"device_owner": ROUTER_PORTS, "fields": fields}}
        try:
            routers, ports = client.executor.map(
                lambda key: client.rows(NETWORK, f"/{key}", key, **queries[key]), queries
            )
        except CloudError:
            return cls()
        if not routers and not _has_no_router(client):
            return cls()
        routers_on, reach_of = defaultdict(set), {}
        for router in routers:
            gateways = [router.get("external_gateway_info"), *(router.get("external_gateways") or ())]
            reach_of[router["id"]] = {gateway["network_id"] for gateway in gateways if gateway}
        for port in ports:
            for address in port["fixed_ips"]:
                routers_on[address["subnet_id"]].add(port["device_id"])
            reach_of.get(port["device_id"], set()).add(port["network_id"])
        return cls(True, dict(routers_on), reach_of)

    def is_cut_off(self, own_subnet_id: str, pool_id: str) -> bool:
        """Only if that is certain. A network's owner sees every port on it, but not a router of another project."""
        routers = self.routers_on.get(own_subnet_id, ())
        return self.readable and all(each in self.reach_of and pool_id not in self.reach_of[each] for each in routers)


def _has_no_router(client: Client) -> bool:
    """A policy that hides routers gives an empty list, not an error. Only the quota's count tells the two apart."""
    try:
        return not client.get(NETWORK, f"/quotas/{client.project}/details")["quota"]["router"]["used"]
    except (CloudError, KeyError):
        return False
