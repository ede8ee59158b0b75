# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Checks that the project's quotas have room for what a task would create or enlarge."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator

from ..._engine.model.errors import CloudError, InstanceError
from ..._engine.provider.lookups import over_quota
from .client import COMPUTE, NETWORK, VOLUME, Client

Errors = Iterator[InstanceError]


def check_quotas(client: Client, demand: Counter[str]) -> list[InstanceError]:
    def run(check: Callable[[Client, Counter[str]], Errors]) -> list[InstanceError]:
        try:
            return list(check(client, demand))
        except (CloudError, KeyError):
            return []  # A quota that cannot be read blocks nothing.

    covered = {_nova: ("servers", "cores", "ram"), _neutron: ("ports", "floating_ips"), _cinder: ("gigabytes",)}
    checks = [check for check, resources in covered.items() if any(demand[each] > 0 for each in resources)]
    return [error for errors in client.executor.map(run, checks) for error in errors]


def _nova(client: Client, demand: Counter[str]) -> Errors:
    quota = client.get(COMPUTE, "/limits")["limits"]["absolute"]
    # Unified limits show a limit that was never set as 0. By default, Nova enforces that 0 only for servers.
    yield from over_quota("servers", demand["servers"], quota["totalInstancesUsed"], quota["maxTotalInstances"])
    yield from over_quota("cores", demand["cores"], quota["totalCoresUsed"], quota["maxTotalCores"] or -1)
    yield from over_quota("RAM (MB)", demand["ram"], quota["totalRAMUsed"], quota["maxTotalRAMSize"] or -1)


def _neutron(client: Client, demand: Counter[str]) -> Errors:
    quota = client.get(NETWORK, f"/quotas/{client.project}/details")["quota"]
    addresses, ports = quota["floatingip"], quota["port"]
    yield from over_quota("floating IPs", demand["floating_ips"], addresses["used"], addresses["limit"])
    yield from over_quota("ports", demand["ports"], ports["used"], ports["limit"])


def _cinder(client: Client, demand: Counter[str]) -> Errors:
    quota = client.get(VOLUME, "/limits")["limits"]["absolute"]
    used, limit = quota["totalGigabytesUsed"], quota["maxTotalVolumeGigabytes"]
    yield from over_quota("volumes", demand["volumes"], quota["totalVolumesUsed"], quota["maxTotalVolumes"])
    yield from over_quota("storage (GB)", demand["gigabytes"], used, limit)
