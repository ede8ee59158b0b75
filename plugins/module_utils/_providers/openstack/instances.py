# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads and writes Nova's servers."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Sequence

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import CloudError, Code, ErrorDetail
from ..._engine.model.formatting import hide_secrets, some_of
from ..._engine.model.marks import Mark, owner_key
from ..._engine.model.observed import NOT_AN_INSTANCE, Attachment, Instance, Kind, Resource, Shared, Status
from ..._engine.model.plan import IncludedAttachment
from ..._engine.provider.interface import Scope, WriteResult
from ..._engine.provider.lookups import Lookup, LookupStatus, failed_read_warning
from .actions import ServerActions, is_working
from .catalog import IMAGES, IMAGES_BY_ID, NETWORKS, Catalog
from .client import COMPUTE, NETWORK, VOLUME, Client, Row
from .create_request import VOLUME_REBUILD_SINCE, create_request, rebuild_request
from .errors import boot_error
from .marks import SERVER_KEY, server_mark
from .name_filter import name_filter
from .ports import PORT_FIELDS, PORTS_KEY, addresses_of, fixed_addresses
from .security_groups import SecurityGroups

START_ACTIONS = {"PAUSED": "unpause", "SUSPENDED": "resume", "SHELVED": "unshelve", "SHELVED_OFFLOADED": "unshelve"}
# Any other status is unknown. That includes RESCUE, in which the server runs another system.
STATUSES = {
    "ACTIVE": Status.RUNNING,
    "ERROR": Status.ERROR,
    **dict.fromkeys(("BUILD", "REBUILD"), Status.BUILDING),
    **dict.fromkeys(("SHUTOFF", "DELETED", *START_ACTIONS), Status.STOPPED),
}
# In these statuses a server may be on or off.
BY_POWER_STATE = ("REBOOT", "HARD_REBOOT", "PASSWORD", "MIGRATING", "RESIZE", "VERIFY_RESIZE", "REVERT_RESIZE")
POWER_STATES = {1: Status.RUNNING, 3: Status.STOPPED, 4: Status.STOPPED, 7: Status.STOPPED}
SOFT_DELETED = "SOFT_DELETED"
LAUNCHED_AT = "OS-SRV-USG:launched_at"
DOWN_CELLS_MICROVERSION = 69
COLOR_WITHOUT_ESCAPE = re.compile(r"\[[0-9;]{1,20}m")  # Nova removes only the first character of a color's code.


class Servers:
    def __init__(
        self, client: Client, catalog: Catalog, groups: SecurityGroups, to_launch: Sequence[DesiredInstance]
    ) -> None:
        self._client = client
        self._catalog = catalog
        self._groups = groups
        self._ports: dict[str, list[Row]] = {}  # By server id.
        self._has_listed = False
        self.actions = ServerActions(client)
        self.boot_volumes: dict[str, Row] = {}  # By server id. The first list of volumes finds them.
        self.to_launch = {desired.name: desired for desired in to_launch}
        self.preexisting: set[str] = set()  # The ids of the servers that were built before the task began.
        self.names_by_id: dict[str, str] = {}  # Every server that a list has shown in this run.
        self.with_changing_ports: set[str] = set()  # The ids of the servers whose ports every snapshot reads again.
        self.firewall_at_creation: dict[str, Shared] = {}  # By name. Some ports can join it only after the boot.

    def get(self, location: str, resource_id: str) -> Instance | None:
        row = self._client.find(COMPUTE, "servers", resource_id)
        if row is None or row["status"] == SOFT_DELETED:
            return None
        if known := self.boot_volumes.get(resource_id):  # A rebuild changes its image.
            self.boot_volumes[resource_id] = self._client.find(VOLUME, "volumes", known["id"]) or known
        return self._instances([row])[0]

    def create(
        self,
        desired: DesiredInstance,
        mark: Mark,
        included: Sequence[IncludedAttachment],
        shared: Sequence[Shared],
        key: str,
    ) -> WriteResult:
        # Volumes are attached later. Nova cannot mark one that it creates, and a duplicate must not get a kept one.
        by_kind = {each.kind: each for each in shared}
        if Kind.FIREWALL in by_kind:
            self.firewall_at_creation[desired.name] = by_kind[Kind.FIREWALL]
        request = create_request(
            desired, mark, by_kind, self._groups.default_id, self._catalog, self._client.microversion
        )
        return WriteResult(self._client.write(COMPUTE, "POST", "/servers", request)["server"]["id"])

    def delete(self, resource: Resource, key: str) -> WriteResult:
        if not resource.raw.get("locked") and self._groups.release_port(resource):
            return WriteResult(again=True)
        return self.write(resource, "DELETE")

    def set_mark(self, resource: Resource, mark: Mark, key: str) -> WriteResult:
        return self.write(resource, "POST", "/metadata", {"metadata": {SERVER_KEY: mark.text()}})

    def set_power(self, instance: Instance, running: bool, key: str) -> WriteResult:
        action = START_ACTIONS.get(instance.raw["status"], "os-start") if running else "os-stop"
        return self.write(instance, "POST", "/action", {action: None})

    def restart(self, instance: Instance, key: str) -> WriteResult:
        return self.actions.reboot(instance, key)

    def replace(self, desired: DesiredInstance, instance: Instance, shared: Sequence[Shared], key: str) -> WriteResult:
        fields = rebuild_request(
            instance, desired.template, {each.kind: each for each in shared}, self._catalog, self._client.microversion
        )
        return self.actions.rebuild(instance, fields, None if instance.raw["image"] else VOLUME_REBUILD_SINCE, key)

    def boot_disk(self, instance: Instance) -> str:
        return self.actions.boot_disk(instance)

    def image_of(self, server: Row) -> tuple[str | None, str | None]:
        """The id and the name of the boot disk's image. The name is known only if the task names another image."""
        if server["image"]:
            image_id = server["image"]["id"]
            return image_id, next((row["name"] or "" for row in self._catalog.rows(IMAGES_BY_ID, image_id)), None)
        source = self.boot_volumes.get(server["id"], {}).get("volume_image_metadata") or {}
        return source.get("image_id"), source.get("image_name")

    def write(self, server: Resource, method: str, path: str = "", body: Row | None = None) -> WriteResult:
        self._client.write(COMPUTE, method, f"/servers/{server.id}{path}", body)
        return WriteResult()

    def details(self, instance: Instance) -> Row:
        metadata = {key: value for key, value in (instance.raw.get("metadata") or {}).items() if key != SERVER_KEY}
        hidden = ("OS-EXT-SRV-ATTR:user_data", "adminPass", PORTS_KEY)
        shown = {key: value for key, value in instance.raw.items() if key not in hidden}
        return {**shown, "metadata": hide_secrets(metadata)}

    def console(self, instance: Instance, lines: int) -> str | None:
        if instance.never_booted and not instance.raw.get("hostId"):
            return None
        # Nova counts the empty text after the last line as one more line.
        body = {"os-getConsoleOutput": {"length": lines + 1}}
        document = self._client.read_by_post(COMPUTE, f"/servers/{instance.id}/action", body)
        return COLOR_WITHOUT_ESCAPE.sub("", document.get("output") or "") if document else None

    def on_soft_deleted(self, attachments: Sequence[Attachment], scope: Scope, listed: Sequence[Instance]) -> set[str]:
        """The ids of the attachments that only soft-deleted servers use.

        No list shows such a server, but it keeps its attachments until the cloud reclaims it, which can take days.
        """
        owners = {owner_key("", name) for name in scope.names or ()}
        ours = (
            each
            for each in attachments
            if each.mark
            and scope.deployment in (None, each.mark.deployment)
            and (not owners or each.mark.owner in owners)
        )
        unlisted = {user for each in ours for user in each.attached_to} - {NOT_AN_INSTANCE, *(i.id for i in listed)}
        servers = self._client.executor.map(lambda each: self._client.find(COMPUTE, "servers", each), unlisted)
        deleted = {row["id"] for row in servers if row and row["status"] == SOFT_DELETED}
        return {each.id for each in attachments if each.attached_to and deleted.issuperset(each.attached_to)}

    def list(self, scope: Scope) -> Sequence[Instance]:
        query: Row = {"name": name_filter(scope.names)} if scope.names else {}
        servers = self._client.rows(COMPUTE, "/servers/detail", "servers", **query)
        names = set(scope.names or ())
        named = [row for row in servers if (not names or row["name"] in names) and row["status"] != SOFT_DELETED]
        if not names:
            self._check_list_is_complete(servers)
        elif not self._has_listed and names - {row["name"] for row in named}:
            self._check_no_cell_is_down(must_know=False)
        if not self._has_listed:
            self.preexisting = {row["id"] for row in named if row["status"] != "BUILD"}
            self._has_listed = True
        self.names_by_id.update({row["id"]: row["name"] for row in named})
        return self._instances(named)

    def _check_list_is_complete(self, servers: Sequence[Row]) -> None:
        """An older Nova leaves out the servers of a cell that is down. Their ports remain, and a read by id fails."""
        client = self._client
        if client.newest_microversion >= DOWN_CELLS_MICROVERSION or not client.has(NETWORK):
            self._check_no_cell_is_down(must_know=True)
            return
        query: Row = {"project_id": client.project} if client.project else {}
        ports = client.neutron_rows("ports", "id device_id device_owner", **query)
        ids = {port["device_id"] for port in ports if port["device_id"] and port["device_owner"].startswith("compute:")}
        unlisted = sorted(ids - {row["id"] for row in servers})
        lookups = client.executor.map(lambda each: Lookup.of(lambda: client.find(COMPUTE, "servers", each)), unlisted)
        pairs = zip(unlisted, lookups, strict=True)
        if unknown := [each for each, lookup in pairs if lookup.status is LookupStatus.UNAVAILABLE]:
            raise _cell_is_down(unknown)

    def _check_no_cell_is_down(self, *, must_know: bool) -> None:
        """Only a list with no filter and no limit shows the servers of such a cell. They come first, without names."""
        if self._client.newest_microversion < DOWN_CELLS_MICROVERSION:
            return
        lookup = Lookup.of(lambda: self._client.get(COMPUTE, "/servers", DOWN_CELLS_MICROVERSION)["servers"])
        if lookup.error and must_know:
            raise CloudError(lookup.error)
        if lookup.error:
            consequence = "a server in a cell that is down would count as absent"
            self._client.warn(failed_read_warning("The full list of servers", consequence, lookup.error))
        elif unknown := [row["id"] for row in lookup.value if "name" not in row]:
            raise _cell_is_down(unknown)

    def _instances(self, servers: Sequence[Row]) -> Sequence[Instance]:
        ports: dict[str, list[Row]] = {row["id"]: [] for row in servers if self._needs_ports(row)}
        for port in self._client.neutron_rows_by("ports", "device_id", list(ports), PORT_FIELDS):
            ports[port["device_id"]].append(port)
        self._ports.update(ports)
        self._catalog.load(*((IMAGES_BY_ID, row["image"]["id"]) for row in servers if self._may_have_other_image(row)))
        return [
            self._instance({**row, PORTS_KEY: self._ports[row["id"]]} if row["id"] in self._ports else row)
            for row in servers
        ]

    def _may_have_other_image(self, server: Row) -> bool:
        desired = self.to_launch.get(server["name"])
        wanted = desired.template.get("image") if desired else None
        if not (wanted and server["image"]):
            return False
        return server["image"]["id"] not in self._catalog.ids(IMAGES, wanted)

    def _needs_ports(self, server: Row) -> bool:
        if server["status"] == "BUILD" or not self._client.has(NETWORK):
            return False
        desired = self.to_launch.get(server["name"])
        if self._ports.get(server["id"]):
            # Another run's create can take a user-supplied port away at any time.
            has_user_port = desired is not None and any(nic.port for nic in desired.template.nics)
            return has_user_port or server["id"] in self.with_changing_ports
        return bool(desired) or any(len(self._networks_named(name)) > 1 for name in server.get("addresses") or ())

    def _instance(self, server: Row) -> Instance:
        task = server.get("OS-EXT-STS:task_state") or ""
        status = STATUSES.get(server["status"], Status.UNKNOWN)
        if server["status"] in BY_POWER_STATE:
            status = POWER_STATES.get(server.get("OS-EXT-STS:power_state", 0), Status.UNKNOWN)
        fixed = [(network, ipaddress.ip_address(ip)) for network, ip in fixed_addresses(server)]
        ipv4 = [(self._is_public(server, network, str(ip)), str(ip)) for network, ip in fixed if ip.version == 4]
        ipv6 = [ip for _network, ip in fixed if ip.version == 6 and not ip.is_link_local]
        return Instance(
            id=server["id"],
            name=server["name"],
            zone=server.get("OS-EXT-AZ:availability_zone") or "",
            mark=server_mark(server),
            created_at=server["created"],
            busy=status is Status.BUILDING or is_working(server),
            # A server with the status DELETED still counts against the quota, and can still go to ERROR.
            deleting=task in ("deleting", "soft-deleting") or server["status"] == "DELETED",
            health_error=boot_error(server) if status is Status.ERROR else None,
            raw=server,
            status=status,
            public_ip=next((ip for is_public, ip in ipv4 if is_public), None),
            private_ip=next((ip for is_public, ip in ipv4 if not is_public), None),
            ipv6=next((str(ip) for ip in sorted(ipv6, key=lambda ip: not ip.is_global)), None),
            never_booted=status is Status.ERROR and LAUNCHED_AT in server and not server[LAUNCHED_AT],
            protected=bool(server.get("locked")),
            refuses_mark=status is Status.ERROR,
            suspended=server["status"] in START_ACTIONS,
        )

    def _networks_named(self, name: str) -> Sequence[Row]:
        return [row for row in self._catalog.rows(NETWORKS) if row["name"] == name]

    def _is_public(self, server: Row, network_name: str, address: str) -> bool:
        self._catalog.warn_if_failed(NETWORKS, "a public address may be shown as private_ip")
        ids = {port["network_id"] for port in server.get(PORTS_KEY, ()) if address in addresses_of(port)}
        networks = self._networks_named(network_name)
        networks = [row for row in networks if row["id"] in ids] or networks
        return self._catalog.is_public(networks[0] if networks else {"name": network_name}, [address])


def _cell_is_down(server_ids: Sequence[str]) -> CloudError:
    message = (
        "One of Nova's cells is down, so it is not known which servers exist. "
        f"Nova cannot give the names of these servers: {some_of(server_ids)}."
    )
    return CloudError(ErrorDetail(Code.PROVIDER, message, "Run the task again when the cell is back."))
