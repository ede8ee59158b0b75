# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The options that Neutron keeps on a server's ports. Each port is compared and changed by itself."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.observed import Instance
from ..._engine.model.plan import Difference, Strategy
from ..._engine.provider.fields import Comparison
from ..._engine.provider.interface import Field, WriteResult
from .catalog import SECURITY_GROUPS, Catalog
from .client import NETWORK, Client, Row
from .instances import Servers
from .nics import PAIRS, canonical_range
from .operations import before_write
from .ports import ports_by_nic, ports_of
from .security_groups import SecurityGroups, firewall_name

ADDRESS_PAIRS = f"nics.{PAIRS}"


@dataclass(frozen=True)
class PortFields:
    client: Client
    catalog: Catalog
    servers: Servers
    groups: SecurityGroups

    def table(self) -> list[Field]:
        return [
            # The firewall comes first, because it may take over from a group that `security_groups` removes.
            Field("open_ports", Strategy.IN_PLACE, self._firewall, self._join_firewall),
            Field("security_groups", Strategy.REPORT, self._security_groups),
            Field("security_groups", Strategy.IN_PLACE, self._security_groups, self._set_security_groups),
            Field(ADDRESS_PAIRS, Strategy.IN_PLACE, self._address_pairs, self._set_address_pairs),
        ]

    def _firewall(self, c: Comparison) -> Iterator[Difference]:
        """One write puts a port into its group's firewall and takes it out of any other, so there is no gap."""
        is_new = c.instance.id not in self.servers.preexisting
        firewall = c.firewall or (self.servers.firewall_at_creation.get(c.desired.name) if is_new else None)
        if firewall is None:
            return
        for port in filter(_has_security, ports_of(c.instance)):
            actual = set(port["security_groups"])
            named = {self._security_group_id(each, actual) for each in c.template.get("security_groups") or ()}
            wanted = (actual - (self.groups.firewalls_among(actual, firewall.mark) - named)) | {firewall.id}
            if wanted != actual:
                yield from replace(c, firewall=firewall).lacks_firewall(port["id"], (port, wanted))

    def _security_groups(self, c: Comparison) -> Iterator[Difference]:
        """A port without port security cannot take groups, so it is only reported."""
        groups = self._groups_to_compare(c)
        for port in () if groups is None else ports_of(c.instance):
            on_port = set(port.get("security_groups") or ())
            wanted = {self._security_group_id(each, on_port) for each in groups or ()}
            actual = on_port - (self.groups.firewalls_among(on_port, c.instance.mark) - wanted)
            if wanted != actual and _has_security(port) == c.strategy.is_applied:
                labels = [sorted(self.catalog.label(SECURITY_GROUPS, each) for each in ids) for ids in (wanted, actual)]
                shown = labels[1] if _has_security(port) else f"none on port {port['id']}, which has no port security"
                yield from c.difference(labels[0], shown, port["id"], (port, wanted))

    def _groups_to_compare(self, c: Comparison) -> list[str] | None:
        groups, mark = c.template.get(c.option), c.instance.mark
        if groups is None:
            return None
        names = {group["name"] for group in c.instance.raw.get("security_groups") or ()}
        if mark and firewall_name(mark) in names and not self.groups.listed:
            self.client.warn("security_groups was not compared, because the security groups could not be listed.")
            return None
        consequence = "security_groups was not compared by id"
        if groups and names == set(groups) and self.catalog.warn_if_failed(SECURITY_GROUPS, consequence):
            # Nova's names cover all the ports together, so one port can still lack a group that another has.
            ids = sorted({group for port in ports_of(c.instance) for group in port.get("security_groups") or ()})
            return ids if len(ids) == len(names) else None
        return list(groups)

    def _security_group_id(self, group: str, on_port: set[str]) -> str:
        """If two groups have this name, the one that the port has will do. If it has neither, the preflight fails."""
        matches = self.catalog.ids(SECURITY_GROUPS, group) & on_port
        return min(matches) if matches else str(self.catalog.find(SECURITY_GROUPS, group).get("id", group))

    def _address_pairs(self, c: Comparison) -> Iterator[Difference]:
        nics = c.template.nics
        if all(nic.allowed_address_pairs is None for nic in nics):
            return
        for nic, port in zip(nics, ports_by_nic(nics, ports_of(c.instance), self.catalog), strict=True):
            if port and nic.allowed_address_pairs is not None:
                wanted = {(ip, mac or port["mac_address"]) for ip, mac in nic.allowed_address_pairs}
                actual = {(canonical_range(each["ip_address"]), each["mac_address"]) for each in port.get(PAIRS) or ()}
                if wanted != actual:
                    yield from c.difference(_pair_rows(wanted), _pair_rows(actual), port["id"], port)

    def _join_firewall(self, desired: DesiredInstance, server: Instance, change: Difference, key: str) -> WriteResult:
        self.servers.with_changing_ports.add(server.id)
        self.groups.set_groups(*change.payload)
        return WriteResult()

    def _set_security_groups(
        self, desired: DesiredInstance, server: Instance, change: Difference, key: str
    ) -> WriteResult:
        self.servers.with_changing_ports.add(server.id)
        port, wanted = change.payload
        with before_write():
            self.groups.read_unknown(set(port["security_groups"]) - wanted)
        self.groups.set_groups(port, wanted | self.groups.firewalls_among(port["security_groups"], server.mark))
        return WriteResult()

    def _set_address_pairs(
        self, desired: DesiredInstance, server: Instance, change: Difference, key: str
    ) -> WriteResult:
        self.servers.with_changing_ports.add(server.id)
        body, revision = {"port": {PAIRS: change.wanted}}, change.payload.get("revision_number")
        self.client.write(NETWORK, "PUT", f"/ports/{change.detail}", body, revision)
        return WriteResult()


def _has_security(port: Row) -> bool:
    return port.get("port_security_enabled") is not False


def _pair_rows(pairs: set[tuple[str, str]]) -> list[Row]:
    return [{"ip_address": ip, "mac_address": mac} for ip, mac in sorted(pairs)]
