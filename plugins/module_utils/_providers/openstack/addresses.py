# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads and writes Neutron's floating IPs. A server gets a new one, a free one, or one that the user names."""

from __future__ import annotations

import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from ..._engine.model.desired import DesiredAttachment, DesiredInstance
from ..._engine.model.errors import CloudError, Code, ErrorDetail
from ..._engine.model.formatting import some_of
from ..._engine.model.marks import Mark
from ..._engine.model.observed import NOT_AN_INSTANCE, Attachment, Instance, Kind, Resource, Status
from ..._engine.provider.interface import Scope, WriteResult
from .catalog import Catalog
from .client import NETWORK, Client, Row
from .instances import Servers
from .marks import DroppedMarks, address_description, address_mark, is_on_marked_port, marked_port
from .ports import PORT_FIELDS, PORTS_KEY
from .routes import Routes

IN_USE = ErrorDetail(Code.CONFLICT, "The floating IP is attached to something else.", "Detach it, or name another one.")


class FloatingIps:
    def __init__(self, client: Client, catalog: Catalog, servers: Servers) -> None:
        self._client = client
        self._catalog = catalog
        self._servers = servers
        self._dropped_marks = DroppedMarks(client.executor.warnings)
        self._user_supplied = {each.template.floating_ips.get(name) for name, each in servers.to_launch.items()}
        self._unbound: list[Row] | None = None  # From the last full list. None until there has been one.
        self._claims: dict[str, str] = {}  # The id of the free address that each name is about to take.
        self._claims_lock = threading.Lock()
        self.routes = Routes(client, catalog, servers)
        self.are_supported = client.has(NETWORK)  # The first list can still show that they are not.
        given = (template.get("floating_ips") for template in {each.template for each in servers.to_launch.values()})
        names = {str(name) for each in given if isinstance(each, Mapping) for name in each}
        if unknown := sorted(names - servers.to_launch.keys()):
            client.warn(f"floating_ips has entries for names that are not in this task: {some_of(unknown)}")

    def list(self, scope: Scope, instances: Sequence[Instance]) -> Sequence[Attachment]:
        if not self.are_supported:
            return []
        try:
            rows = self._list_bound(scope, instances)
            rows = self._list_all() if rows is None else rows
        except CloudError as error:
            # A 404 might come from a proxy. To trust it would let a teardown miss what it must delete.
            if error.detail.code is not Code.NOT_FOUND or self._catalog.has_extension("router"):
                raise
            self.are_supported = False
            return []
        addresses, ids = self._addresses(rows, instances), {each.id for each in instances}
        for each in addresses:
            # A launch ignores free addresses, but a teardown or a listing must name all that may be ours.
            is_relevant = ids.intersection(each.attached_to) if each.attached_to else not self._servers.to_launch
            if "description" not in each.raw and is_relevant and each.ip not in self._user_supplied:
                self._dropped_marks.add(each.raw)
        free = self._servers.on_soft_deleted(addresses, scope, instances)
        return [replace(each, attached_to=()) if each.id in free else each for each in addresses]

    def get(self, location: str, resource_id: str) -> Attachment | None:
        row = self._client.find(NETWORK, "floatingips", resource_id)
        return self._addresses([row], ())[0] if row else None

    def find_source(self, desired: DesiredInstance, source: str) -> Attachment:
        return self._addresses([self._catalog.floating_ip(source)], ())[0]

    def create(
        self, desired: DesiredInstance, wanted: DesiredAttachment, mark: Mark, instance: Instance | None, key: str
    ) -> WriteResult:
        if instance is None:
            raise TypeError("A floating IP is created after its server.")
        if wanted.user_supplied:
            address_id = self._catalog.floating_ip(desired.template.floating_ips[desired.name])["id"]
            address = self._client.get(NETWORK, f"/floatingips/{address_id}")["floatingip"]
            if address["port_id"] or address.get("port_forwardings"):
                raise CloudError(IN_USE)
            return self._bind(desired, address, instance)
        pool_ids = [pool["id"] for pool in self._catalog.pools(desired.template)]
        with self.routes.best_binding(desired, instance, pool_ids) as binding:
            if desired.template.get("reuse_ips") and (free := self._claim(desired.name, binding.pool_id)):
                return self._write("PUT", free, binding.fields())
            # The create request also binds the address, so that it is never free for another run to take.
            fields = {"floating_network_id": binding.pool_id, **binding.fields(mark)}
            address = self._client.write(NETWORK, "POST", "/floatingips", {"floatingip": fields})["floatingip"]
        if address.get("description") != fields["description"]:
            self._dropped_marks.add(address, fields["description"])
        return WriteResult(address["id"])

    def attach(
        self, desired: DesiredInstance, wanted: DesiredAttachment, attachment: Attachment, instance: Instance, key: str
    ) -> WriteResult:
        return self._bind(desired, attachment.raw, instance, attachment.mark)

    def detach(self, attachment: Attachment, instance: Instance, key: str) -> WriteResult:
        return self._write("PUT", attachment.raw, {"port_id": None})

    def delete(self, resource: Resource, key: str) -> WriteResult:
        result = self._write("DELETE", resource.raw)
        self._dropped_marks.remove(resource.id)
        return result

    def set_mark(self, resource: Resource, mark: Mark, key: str) -> WriteResult:
        return self._write("PUT", resource.raw, {"description": address_description(mark, marked_port(resource.raw))})

    def reusable(self, pool_ids: Collection[str]) -> Sequence[Row]:
        """The free addresses of these pools. One that is marked, or that the task names, is for another server."""
        return [
            row
            for row in self._unbound or ()
            if row["floating_network_id"] in pool_ids
            and row["floating_ip_address"] not in self._user_supplied
            and Mark.from_text(row.get("description")) is None
        ]

    def _claim(self, name: str, pool_id: str) -> Row | None:
        with self._claims_lock:
            self._claims.pop(name, None)
            claimed = set(self._claims.values())
            if free := next((row for row in self.reusable([pool_id]) if row["id"] not in claimed), None):
                self._claims[name] = free["id"]
            return free

    def _bind(self, desired: DesiredInstance, row: Row, instance: Instance, mark: Mark | None = None) -> WriteResult:
        with self.routes.best_binding(desired, instance, [row["floating_network_id"]]) as binding:
            return self._write("PUT", row, binding.fields(mark))

    def _write(self, method: str, address: Row, fields: Row | None = None) -> WriteResult:
        # Without the revision, Neutron would move or delete an address that someone has bound since we read it.
        body = {"floatingip": fields} if fields else None
        self._client.write(NETWORK, method, f"/floatingips/{address['id']}", body, address.get("revision_number"))
        return WriteResult()

    def _list_all(self) -> Sequence[Row]:
        # Without this filter, an administrator would get every project's addresses.
        query: Row = {"project_id": self._client.project} if self._client.project else {}
        rows = self._client.neutron_rows("floatingips", **query)
        self._unbound = [row for row in rows if not row["port_id"] and not row.get("port_forwardings")]
        return rows

    def _list_bound(self, scope: Scope, instances: Sequence[Instance]) -> Sequence[Row] | None:
        """The servers' own addresses, or None if a server lacks one. This spares a rerun the project's full list."""
        to_launch = self._servers.to_launch
        if not to_launch or self._unbound is not None or not scope.names:
            return None
        wanting = {name for name in scope.names if name in to_launch and to_launch[name].template.address_for(name)}
        built = [each for each in instances if each.status is not Status.BUILDING]
        if not wanting <= {each.name for each in built}:
            return None
        names_by_port = {port["id"]: each.name for each in built for port in each.raw.get(PORTS_KEY, ())}
        rows = self._client.neutron_rows_by("floatingips", "port_id", list(names_by_port))
        return rows if wanting <= {names_by_port.get(row["port_id"]) for row in rows} else None

    def _addresses(self, rows: Sequence[Row], instances: Sequence[Instance]) -> Sequence[Attachment]:
        ports = {port["id"]: port for each in instances for port in each.raw.get(PORTS_KEY, ())}
        ports.update({row["port_id"]: row["port_details"] for row in rows if row.get("port_details")})
        unknown = [row["port_id"] for row in rows if row["port_id"] and row["port_id"] not in ports]
        ports.update({port["id"]: port for port in self._client.neutron_rows_by("ports", "id", unknown, PORT_FIELDS)})
        return [
            Attachment(
                kind=Kind.ADDRESS,
                id=row["id"],
                name=row["floating_ip_address"],
                mark=address_mark(row),
                created_at=row.get("created_at") or "",
                raw=row,
                attached_to=_attached_to(row, ports.get(row["port_id"])),
                ip=row["floating_ip_address"],
            )
            for row in map(self._dropped_marks.restore, rows)
        ]


def _attached_to(address: Row, port: Row | None) -> tuple[str, ...]:
    if not address["port_id"]:
        return (NOT_AN_INSTANCE,) if address.get("port_forwardings") else ()
    if port and port["device_id"] and port["device_owner"].startswith("compute:"):
        return (port["device_id"],)
    # A port with no device may be someone's virtual IP, unless it is the port that we bound the address to.
    is_unused = port is not None and not port["device_id"] and not port["device_owner"]
    return () if is_unused and is_on_marked_port(address) else (NOT_AN_INSTANCE,)
