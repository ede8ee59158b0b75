# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Checks `internal_ip` against its subnetwork, and against the instances that exist."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import Code, ErrorDetail, InstanceError, Stage, invalid_option
from ..._engine.provider.lookups import Lookup
from .catalog import Catalog
from .client import Client
from .links import Link, Row, last_segment, path_of, region_of


@dataclass
class InternalIps:
    client: Client
    catalog: Catalog

    def errors(self, new: Sequence[DesiredInstance]) -> Iterator[InstanceError]:
        for desired in new:
            if desired.template.internal_ip and (detail := self._error(desired, desired.template.internal_ip)):
                yield InstanceError(desired.name, Stage.PREFLIGHT, detail)

    def _error(self, desired: DesiredInstance, ip: str) -> ErrorDetail | None:
        subnetwork = self._subnetwork(desired)
        if not subnetwork.get("ipCidrRange"):
            return None
        cidr = ipaddress.IPv4Network(subnetwork["ipCidrRange"])
        if not cidr[1] < ipaddress.IPv4Address(ip) < cidr[-2]:  # Google keeps two addresses at each end.
            hint = f"Choose an address from {cidr[2]} to {cidr[-3]}."
            return invalid_option(f"The subnetwork {subnetwork['name']!r} cannot give out internal_ip {ip}.", hint)
        wanted = (path_of(subnetwork["selfLink"]), ip)
        for row in self._instances():
            held = {(path_of(each.get("subnetwork", "")), each.get("networkIP")) for each in row["networkInterfaces"]}
            # An instance of this name is about to be gone.
            if wanted in held and row["name"] != desired.name and self._still_exists(row):
                message = f"The instance {row['name']} in {last_segment(row['zone'])} already has internal_ip {ip}."
                return ErrorDetail(Code.CONFLICT, message, "Choose another address.")
        return None

    def _still_exists(self, listed: Row) -> bool:
        zone = last_segment(listed["zone"])
        return bool(Lookup.of(lambda: self.client.find("instances.get", zone=zone, instance=listed["id"])).value)

    def _subnetwork(self, desired: DesiredInstance) -> Row:
        """Empty if it could not be read. In auto mode, a network's subnetworks have its name."""
        link, network = desired.template.subnetwork, self.catalog.row(desired.template.network)
        if link is None and network.get("autoCreateSubnetworks"):
            scope = f"regions/{region_of(desired.location)}"
            link = Link(desired.template.network.project, scope, "subnetworks", network["name"])
            self.catalog.load([link])
        return self.catalog.row(link)

    def _instances(self) -> list[Row]:
        return self.client.look_up("instances", lambda: self.client.rows_everywhere("instances")).value or []
