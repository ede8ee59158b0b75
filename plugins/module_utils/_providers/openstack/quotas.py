# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Checks that the project's quotas have room for what a task would create or enlarge."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress

from ..._engine.model.errors import CloudError, InstanceError
from ..._engine.provider.lookups import Lookup, over_quota
from .client import COMPUTE, NETWORK, VOLUME, Client, Row

Errors = Iterator[InstanceError]
# For each kind of demand: Neutron's name for it, and ours.
NEUTRON_QUOTAS = {
    "floating_ips": ("floatingip", "floating IPs"),
    "ports": ("port", "ports"),
    "security_groups": ("security_group", "security groups"),
    "rules": ("security_group_rule", "security group rules"),
}


class Quotas:
    """A quota that cannot be read blocks nothing."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._readings: dict[str, Lookup] = {}  # By service. They hold until this run's first write.

    def errors(self, demand: Counter[str]) -> list[InstanceError]:
        def run(check: Callable[[Counter[str]], Errors]) -> list[InstanceError]:
            with suppress(CloudError, KeyError):
                return list(check(demand))
            return []

        covered = {self._nova: ("servers", "cores", "ram"), self._neutron: NEUTRON_QUOTAS, self._cinder: ("gigabytes",)}
        checks = [check for check, resources in covered.items() if any(demand[each] > 0 for each in resources)]
        return [error for errors in self._client.executor.map(run, checks) for error in errors]

    def key_pair_errors(self, needed: int, used: int) -> list[InstanceError]:
        with suppress(CloudError, KeyError):
            limit = self._read(COMPUTE, "/limits")["limits"]["absolute"]["maxTotalKeypairs"]
            return over_quota("key pairs", needed, used, limit)
        return []

    def _read(self, service: str, path: str) -> Row:
        if self._client.has_written or service not in self._readings:
            self._readings[service] = Lookup.of(lambda: self._client.get(service, path))
        return dict(self._readings[service].require())

    def _nova(self, demand: Counter[str]) -> Errors:
        quota = self._read(COMPUTE, "/limits")["limits"]["absolute"]
        # Unified limits show a limit that was never set as 0. By default, Nova enforces that 0 only for servers.
        yield from over_quota("servers", demand["servers"], quota["totalInstancesUsed"], quota["maxTotalInstances"])
        yield from over_quota("cores", demand["cores"], quota["totalCoresUsed"], quota["maxTotalCores"] or -1)
        yield from over_quota("RAM (MB)", demand["ram"], quota["totalRAMUsed"], quota["maxTotalRAMSize"] or -1)

    def _neutron(self, demand: Counter[str]) -> Errors:
        quota = self._read(NETWORK, f"/quotas/{self._client.project}/details")["quota"]
        for kind, (resource, noun) in NEUTRON_QUOTAS.items():
            if resource in quota:
                yield from over_quota(noun, demand[kind], quota[resource]["used"], quota[resource]["limit"])

    def _cinder(self, demand: Counter[str]) -> Errors:
        quota = self._read(VOLUME, "/limits")["limits"]["absolute"]
        used, limit = quota["totalGigabytesUsed"], quota["maxTotalVolumeGigabytes"]
        yield from over_quota("volumes", demand["volumes"], quota["totalVolumesUsed"], quota["maxTotalVolumes"])
        yield from over_quota("storage (GB)", demand["gigabytes"], used, limit)
