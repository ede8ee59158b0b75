# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finding the servers, floating IPs and volumes of some names."""

from __future__ import annotations

import json
from collections.abc import Sequence
from urllib.parse import quote

from .._engine.differences import hide_secrets
from .._engine.errors import CloudError, Code
from .._engine.marks import owner_key
from .._engine.model import NOT_AN_INSTANCE, Attachment, Instance, Kind, Resource, Spec, Status
from .._engine.provider import Scope
from .catalog import Catalog
from .client import COMPUTE, NETWORK, VOLUME, Client, Row
from .marks import SERVER_KEY, VOLUME_PREFIX, is_where_we_bound_it
from .name_filter import name_filter
from .resources import SOFT_DELETED, address_of, after_soft_delete, instance_of, volume_of

IDS_PER_REQUEST = 100  # Keeps a URL under 8 KB.
PORT_FIELDS = ("id", "device_id", "device_owner", "network_id", "fixed_ips")


class Reading:
    def __init__(self, client: Client, catalog: Catalog) -> None:
        self._client = client
        self._catalog = catalog
        self._wanted: dict[str, set[Kind]] | None = None  # None unless the task launches.
        self._ports: dict[str, list[Row]] = {}  # By server.
        self._has_listed_all_addresses = False
        self.unbound_addresses: list[Row] = []  # As of the last full list.
        self.has_floating_ips = client.has(NETWORK)  # Until a list says otherwise.

    def expect(self, specs: Sequence[Spec]) -> None:
        self._wanted = {spec.name: {part.kind for part in spec.parts} for spec in specs}

    def instances(self, scope: Scope) -> list[Instance]:
        query = {"name": name_filter(scope.names)} if scope.names else {}
        servers = self._client.rows(COMPUTE, "/servers/detail", "servers", **query)
        names = set(scope.names or ())
        named = [row for row in servers if not names or row["name"] in names]
        return [self._instance(row) for row in named if row["status"] != SOFT_DELETED]

    def addresses(self, scope: Scope, instances: Sequence[Instance]) -> list[Attachment]:
        if not self.has_floating_ips:
            return []
        try:
            rows = self._address_rows(scope, instances)
        except CloudError as error:
            # A 404 alone might be a proxy's, and would let a teardown pass over what it should delete.
            if error.fault.code is not Code.NOT_FOUND or not self._catalog.lacks_router_plugin():
                raise
            self.has_floating_ips = False
            return []
        return self._minding_soft_deletes(self._addresses_of(rows, instances), scope, instances)

    def volumes(self, scope: Scope, instances: Sequence[Instance]) -> list[Attachment]:
        if not self._client.has(VOLUME):
            return []
        mark = {f"{VOLUME_PREFIX}deployment": scope.deployment}
        if scope.names and len(scope.names) == 1 and not instances:
            mark[f"{VOLUME_PREFIX}owner"] = owner_key(scope.location, scope.names[0])
        try:
            rows = self._client.rows(VOLUME, "/volumes/detail", "volumes", metadata=json.dumps(mark))
        except CloudError:
            if self._wanted is None or any(Kind.VOLUME in kinds for kinds in self._wanted.values()):
                raise
            return []  # A launch that asks for no volume needs no Cinder.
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
            return self._instance(row) if row and row["status"] != SOFT_DELETED else None
        if kind is Kind.ADDRESS:
            row = self._client.find(NETWORK, f"/floatingips/{segment}", "floatingip")
            return self._addresses_of([row], ())[0] if row else None
        row = self._client.find(VOLUME, f"/volumes/{segment}", "volume")
        return volume_of(row) if row else None

    def ports_of(self, server_id: str) -> list[Row]:
        if server_id not in self._ports:
            self._learn_ports([server_id])
        return self._ports.get(server_id, [])

    def forget_ports(self, server_id: str) -> None:
        self._ports.pop(server_id, None)

    def _instance(self, server: Row) -> Instance:
        return instance_of(server, {network["name"] for network in self._catalog.external_networks()})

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
        unlisted = {holder for each in ours for holder in each.holders} - {NOT_AN_INSTANCE, *(i.id for i in instances)}
        servers = self._client.wire.map(lambda key: self._client.find(COMPUTE, f"/servers/{key}", "server"), unlisted)
        deleted = {row["id"] for row in servers if row and row["status"] == SOFT_DELETED}
        return [
            after_soft_delete(each) if each.holders and deleted.issuperset(each.holders) else each for each in parts
        ]

    def _learn_ports(self, server_ids: Sequence[str]) -> None:
        found: dict[str, list[Row]] = {}
        for port in self._rows_by("ports", "device_id", server_ids, fields=PORT_FIELDS):
            found.setdefault(port["device_id"], []).append(port)
        self._ports.update(found)

    def _address_rows(self, scope: Scope, instances: Sequence[Instance]) -> list[Row]:
        up = [each for each in instances if each.status is not Status.BUILDING]
        if self._wanted is not None:
            self._learn_ports([each.id for each in up if each.id not in self._ports])
        rows = self._bound_addresses_if_enough(scope, up)
        if rows is None:
            self._has_listed_all_addresses = True
            rows = self._client.rows(NETWORK, "/floatingips", "floatingips", **self._catalog.own)
            self.unbound_addresses = [row for row in rows if not row["port_id"] and not row.get("port_forwardings")]
        return rows

    def _bound_addresses_if_enough(self, scope: Scope, up: Sequence[Instance]) -> list[Row] | None:
        """A rerun with nothing to do need not read all the addresses of a large project."""
        if self._wanted is None or self._has_listed_all_addresses or not scope.names:
            return None
        needy = {name for name in scope.names if Kind.ADDRESS in self._wanted[name]}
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
        return [address_of(row, _holder(row, ports.get(row["port_id"]))) for row in rows]

    def _rows_by(self, key: str, field: str, ids: Sequence[str], **query: object) -> list[Row]:
        pages = self._client.wire.map(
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
    hidden = ("OS-EXT-SRV-ATTR:user_data", "adminPass")
    return {**{key: value for key, value in server.items() if key not in hidden}, "metadata": hide_secrets(metadata)}
