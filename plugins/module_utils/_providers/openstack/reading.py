# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finding the servers, floating IPs and volumes of some names."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from functools import partial
from typing import Any
from urllib.parse import quote

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import CloudError, Code, ErrorDetail
from ..._engine.model.formatting import hide_secrets, some_of
from ..._engine.model.marks import owner_key
from ..._engine.model.observed import NOT_AN_INSTANCE, Attachment, Instance, Kind, Resource, Status
from ..._engine.provider.interface import Scope
from .catalog import NETWORKS, Catalog, unread_warning
from .client import COMPUTE, NETWORK, VOLUME, Client, Row
from .marks import SERVER_KEY, VOLUME_PREFIX, LostMarks, is_where_we_bound_it
from .name_filter import name_filter
from .ports import PORT_FIELDS, PORTS
from .resources import SOFT_DELETED, address_of, after_soft_delete, instance_of, volume_of

IDS_PER_REQUEST = 100  # Keeps a URL under 8 KB.
DOWN_CELLS_SINCE = 69  # The compute microversion.
FIRST_DISK = re.compile(r"/dev/(x?v|s|h)da")


class Reading:
    def __init__(self, client: Client, catalog: Catalog) -> None:
        self._client = client
        self._catalog = catalog
        self._wanted: dict[str, DesiredInstance] = {}  # Empty unless the task launches.
        self._ports: dict[str, list[Row]] = {}  # By server.
        self._changing: set[str] = set()  # The servers whose ports are read again at every look.
        self._has_listed_servers = self._has_listed_volumes = self._has_listed_all_addresses = False
        self.existing: set[str] = set()  # The servers that were built before the task began.
        self.boot_volumes: dict[str, Row] = {}  # Theirs, by server.
        self.unbound_addresses: list[Row] = []  # As of the last full list.
        self.has_floating_ips = client.has(NETWORK)  # Until a list says otherwise.
        self.lost_marks = LostMarks(client.executor.warnings)

    def expect(self, desired_instances: Sequence[DesiredInstance]) -> None:
        self._wanted = {desired.name: desired for desired in desired_instances}

    def instances(self, scope: Scope) -> list[Instance]:
        query: Row = {"name": name_filter(scope.names)} if scope.names else {}
        servers = self._client.rows(COMPUTE, "/servers/detail", "servers", **query)
        names = set(scope.names or ())
        named = [row for row in servers if (not names or row["name"] in names) and row["status"] != SOFT_DELETED]
        if not self._has_listed_servers:
            if not names or names - {row["name"] for row in named}:
                self._refuse_if_a_cell_is_down()
            self.existing = {row["id"] for row in named if row["status"] != "BUILD"}
            self._has_listed_servers = True
        return self._instances(named)

    def addresses(self, scope: Scope, instances: Sequence[Instance]) -> list[Attachment]:
        if not self.has_floating_ips:
            return []
        try:
            rows = self._address_rows(scope, instances)
        except CloudError as error:
            # A 404 alone might be a proxy's, and would let a teardown pass over what it should delete.
            if error.detail.code is not Code.NOT_FOUND or not self._catalog.lacks_router_plugin():
                raise
            self.has_floating_ips = False
            return []
        addresses = self._addresses_of(rows, instances)
        # A launch has no concern with free addresses, but a teardown or a listing must name all that may be ours.
        ids = {each.id for each in instances}
        user_supplied = {desired.template.floating_ips.get(name) for name, desired in self._wanted.items()}
        for each in addresses:
            is_of_concern = ids.intersection(each.attached_to) if each.attached_to else not self._wanted
            if "description" not in each.raw and is_of_concern and each.ip not in user_supplied:
                self.lost_marks.add(each.raw)
        return self._minding_soft_deletes(addresses, scope, instances)

    def volumes(self, scope: Scope, instances: Sequence[Instance]) -> list[Attachment]:
        if not self._client.has(VOLUME):
            return []
        mark = {f"{VOLUME_PREFIX}deployment": scope.deployment}
        if scope.names and len(scope.names) == 1 and not instances:
            mark[f"{VOLUME_PREFIX}owner"] = owner_key(scope.location, scope.names[0])
        # A boot volume has no mark, so only a list of all volumes holds it.
        needs_all = not self._has_listed_volumes and any(
            each.name in self._wanted and not each.raw["image"] for each in instances
        )
        query: Row = {} if needs_all else {"metadata": json.dumps(mark)}
        try:
            rows = self._client.rows(VOLUME, "/volumes/detail", "volumes", **query)
        except CloudError as error:
            if not self._wanted or self._names_that_want(Kind.VOLUME) or error.detail.code is Code.INTERRUPTED:
                raise
            # A launch that asks for no data volume can do without Cinder.
            consequence = "the result leaves out any data volumes, and no boot volume was compared"
            self._catalog.warn(unread_warning("volumes", consequence, error.detail))
            return []
        self._has_listed_volumes = True
        for row in rows if needs_all else ():
            for each in row.get("attachments", ()):
                if FIRST_DISK.fullmatch(each.get("device") or ""):
                    self.boot_volumes[each["server_id"]] = row
        rows = [row for row in rows if mark.items() <= (row.get("metadata") or {}).items()]
        shelved = {
            volume["id"]: each.id
            for each in instances
            if each.raw["status"] == "SHELVED_OFFLOADED"
            for volume in each.raw.get("os-extended-volumes:volumes_attached", ())
        }
        return self._minding_soft_deletes([volume_of(row, shelved.get(row["id"])) for row in rows], scope, instances)

    def get(self, kind: Kind, resource_id: str) -> Resource | None:
        segment = quote(resource_id, safe="")
        if kind is Kind.INSTANCE:
            row = self._client.find(COMPUTE, f"/servers/{segment}", "server")
            return self._instances([row])[0] if row and row["status"] != SOFT_DELETED else None
        if kind is Kind.ADDRESS:
            row = self._client.find(NETWORK, f"/floatingips/{segment}", "floatingip")
            return self._addresses_of([row], ())[0] if row else None
        row = self._client.find(VOLUME, f"/volumes/{segment}", "volume")
        return volume_of(row) if row else None

    def watch_ports(self, server_id: str) -> None:
        self._changing.add(server_id)

    def _names_that_want(self, kind: Kind) -> set[str]:
        return {
            name
            for name, desired in self._wanted.items()
            if any(desired_attachment.kind is kind for desired_attachment in desired.attachments)
        }

    def _refuse_if_a_cell_is_down(self) -> None:
        """Only a list with no filter and no limit shows the servers of such a cell. They come first, without names."""
        if self._client.newest_microversion < DOWN_CELLS_SINCE:
            return
        try:
            servers = self._client.get(COMPUTE, "/servers", microversion=DOWN_CELLS_SINCE)["servers"]
        except CloudError as error:
            consequence = "a server in a cell that is down would count as absent"
            self._catalog.warn(unread_warning("full list of servers", consequence, error.detail))
            return
        if unknown := [row["id"] for row in servers if "name" not in row]:
            message = (
                "One of Nova's cells is down, so it is not known which servers exist. "
                f"Nova cannot tell the names of these: {some_of(unknown)}."
            )
            raise CloudError(ErrorDetail(Code.PROVIDER, message, "Run the task again when the cell is back."))

    def _instances(self, servers: Sequence[Row]) -> list[Instance]:
        due = [row["id"] for row in servers if self._needs_ports(row)]
        found: dict[str, list[Row]] = {server_id: [] for server_id in due}
        for port in self._rows_by("ports", "device_id", due, fields=PORT_FIELDS):
            found[port["device_id"]].append(port)
        self._ports.update(found)
        servers = [{**row, PORTS: self._ports[row["id"]]} if row["id"] in self._ports else row for row in servers]
        return [instance_of(row, partial(self._is_public, row)) for row in servers]

    def _needs_ports(self, server: Row) -> bool:
        if server["status"] == "BUILD" or not self._client.has(NETWORK):
            return False
        desired = self._wanted.get(server["name"])
        if self._ports.get(server["id"]):
            # A rival's create can take a given port away at any time.
            return server["id"] in self._changing or (
                desired is not None and any(nic.port for nic in desired.template.nics)
            )
        return desired is not None or any(
            len(self._networks_called(name)) > 1 for name in server.get("addresses") or ()
        )

    def _networks_called(self, name: str) -> list[Row]:
        return [row for row in self._catalog.rows(NETWORKS) if row["name"] == name]

    def _is_public(self, server: Row, network_name: str, address: str) -> bool:
        self._catalog.warn_if_unread(NETWORKS, "a public address may be shown as private_ip")
        ports = [port for port in server.get(PORTS, ()) if address in (ip["ip_address"] for ip in port["fixed_ips"])]
        networks = self._networks_called(network_name)
        networks = [row for row in networks if row["id"] in (port["network_id"] for port in ports)] or networks
        return self._catalog.is_public(networks[0] if networks else {"name": network_name}, [address])

    def _minding_soft_deletes(
        self, parts: list[Attachment], scope: Scope, instances: Sequence[Instance]
    ) -> list[Attachment]:
        """A soft-deleted server is in no list, yet holds its parts until it is reclaimed, perhaps for days."""
        owners = {owner_key(scope.location, name) for name in scope.names or ()}
        ours = [
            each
            for each in parts
            if each.mark and each.mark.deployment == scope.deployment and (not owners or each.mark.owner in owners)
        ]
        unlisted = {holder for each in ours for holder in each.attached_to} - {
            NOT_AN_INSTANCE,
            *(i.id for i in instances),
        }
        servers = self._client.executor.map(
            lambda key: self._client.find(COMPUTE, f"/servers/{key}", "server"), unlisted
        )
        deleted = {row["id"] for row in servers if row and row["status"] == SOFT_DELETED}
        return [
            after_soft_delete(each) if each.attached_to and deleted.issuperset(each.attached_to) else each
            for each in parts
        ]

    def _address_rows(self, scope: Scope, instances: Sequence[Instance]) -> list[Row]:
        up = [each for each in instances if each.status is not Status.BUILDING]
        rows = self._bound_addresses_if_enough(scope, up)
        if rows is None:
            self._has_listed_all_addresses = True
            rows = self._client.rows(NETWORK, "/floatingips", "floatingips", **self._catalog.own)
            self.unbound_addresses = [row for row in rows if not row["port_id"] and not row.get("port_forwardings")]
        return rows

    def _bound_addresses_if_enough(self, scope: Scope, up: Sequence[Instance]) -> list[Row] | None:
        """A rerun with nothing to do need not read all the addresses of a large project."""
        if not self._wanted or self._has_listed_all_addresses or not scope.names:
            return None
        needy = self._names_that_want(Kind.ADDRESS).intersection(scope.names)
        if not needy <= {each.name for each in up}:
            return None
        names_by_port = {port["id"]: each.name for each in up for port in self._ports.get(each.id, ())}
        rows = self._rows_by("floatingips", "port_id", list(names_by_port))
        return rows if needy <= {names_by_port.get(row["port_id"]) for row in rows} else None

    def _addresses_of(self, rows: Sequence[Row], instances: Sequence[Instance]) -> list[Attachment]:
        ports = {port["id"]: port for each in instances for port in self._ports.get(each.id, ())}
        ports.update({row["port_id"]: row["port_details"] for row in rows if row.get("port_details")})
        unknown = [row["port_id"] for row in rows if row["port_id"] and row["port_id"] not in ports]
        ports.update({port["id"]: port for port in self._rows_by("ports", "id", unknown, fields=PORT_FIELDS)})
        return [address_of(row, _holder(row, ports.get(row["port_id"]))) for row in map(self.lost_marks.restore, rows)]

    def _rows_by(self, key: str, field: str, ids: Sequence[str], **query: Any) -> list[Row]:
        pages = self._client.executor.map(
            lambda some: self._client.rows(NETWORK, f"/{key}", key, **{field: some}, **query),
            [ids[start : start + IDS_PER_REQUEST] for start in range(0, len(ids), IDS_PER_REQUEST)],
        )
        return [row for page in pages for row in page]


def _holder(address: Row, port: Row | None) -> str | None:
    if not address["port_id"]:
        return NOT_AN_INSTANCE if address.get("port_forwardings") else None
    if port and port["device_id"] and port["device_owner"].startswith("compute:"):
        return str(port["device_id"])
    # Any other port with no device may be someone's virtual IP.
    is_idle = port is not None and not port["device_id"] and not port["device_owner"]
    return None if is_idle and is_where_we_bound_it(address) else NOT_AN_INSTANCE


def without_secrets(server: Row) -> Row:
    metadata = {key: value for key, value in (server.get("metadata") or {}).items() if key != SERVER_KEY}
    hidden = ("OS-EXT-SRV-ATTR:user_data", "adminPass", PORTS)
    return {**{key: value for key, value in server.items() if key not in hidden}, "metadata": hide_secrets(metadata)}
