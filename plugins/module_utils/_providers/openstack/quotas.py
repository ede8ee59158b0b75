# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Whether the project's quotas leave room for what a task would create."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ..._engine.model.errors import CloudError, InstanceError
from ..._engine.provider.lookups import over_quota
from .client import COMPUTE, NETWORK, VOLUME, Client, Row


@dataclass
class Demand:
    servers: int = 0
    cores: int = 0
    ram: int = 0
    ports: int = 0
    floating_ips: int = 0
    volumes: int = 0
    gigabytes: int = 0

    def add_server(self, flavor: Row, ports: int) -> None:
        self.servers += 1
        self.cores += flavor.get("vcpus", 0)
        self.ram += flavor.get("ram", 0)
        self.ports += ports

    def add_volume(self, size: int) -> None:
        self.volumes += 1
        self.gigabytes += size


def quota_problems(client: Client, demand: Demand) -> list[InstanceError]:
    def ask(service: Callable[[Client, Demand], list[InstanceError]]) -> list[InstanceError]:
        try:
            return service(client, demand)
        except (CloudError, KeyError):
            return []  # A quota that cannot be read blocks nothing.

    needs = ((_compute, demand.servers), (_network, demand.ports + demand.floating_ips), (_storage, demand.volumes))
    answers = client.executor.map(ask, [service for service, needed in needs if needed])
    return [error for answer in answers for error in answer]


def _compute(client: Client, demand: Demand) -> list[InstanceError]:
    limits = client.get(COMPUTE, "/limits")["limits"]["absolute"]
    # Unified limits show one that was never set as 0, and by default enforce that only for servers.
    return [
        *over_quota("servers", demand.servers, limits["totalInstancesUsed"], limits["maxTotalInstances"]),
        *over_quota("cores", demand.cores, limits["totalCoresUsed"], limits["maxTotalCores"] or -1),
        *over_quota("RAM (MB)", demand.ram, limits["totalRAMUsed"], limits["maxTotalRAMSize"] or -1),
    ]


def _network(client: Client, demand: Demand) -> list[InstanceError]:
    quota = client.get(NETWORK, f"/quotas/{client.project}/details")["quota"]
    return [
        *over_quota("floating IPs", demand.floating_ips, quota["floatingip"]["used"], quota["floatingip"]["limit"]),
        *over_quota("ports", demand.ports, quota["port"]["used"], quota["port"]["limit"]),
    ]


def _storage(client: Client, demand: Demand) -> list[InstanceError]:
    limits = client.get(VOLUME, "/limits")["limits"]["absolute"]
    return [
        *over_quota("volumes", demand.volumes, limits["totalVolumesUsed"], limits["maxTotalVolumes"]),
        *over_quota("storage (GB)", demand.gigabytes, limits["totalGigabytesUsed"], limits["maxTotalVolumeGigabytes"]),
    ]
