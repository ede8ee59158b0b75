# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What this run knows of the project's security groups: which are firewalls of ours, and which ports have those."""

from __future__ import annotations

from collections.abc import Iterable

from ..._engine.model.errors import CloudError, Code, Effect
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Resource
from ..._names.derive import OPENSTACK_VOLUME, derive_name
from .catalog import SECURITY_GROUPS, Catalog, own_security_groups
from .client import NETWORK, Client, Row
from .operations import before_write

MEMBER_FIELDS = "id name description created_at device_id device_owner security_groups revision_number"


def firewall_name(mark: Mark) -> str:
    return derive_name(OPENSTACK_VOLUME, mark.deployment, mark.group or "", salt="firewall")


class SecurityGroups:
    def __init__(self, client: Client, catalog: Catalog) -> None:
        self._client = client
        # If the task names security groups, the catalog has just read the first list.
        self._first_list = [row for row in catalog.rows(SECURITY_GROUPS) if "security_group_rules" in row]
        self._marks: dict[str, Mark | None] = {}  # By id, for every group that a read has shown.
        self._members: dict[str, Row] = {}  # By id, the ports that had a firewall of ours in the last list.
        self._written: dict[str, Row] = {}  # By id, the ports that this run has changed. A list may lag behind them.
        self.listed: dict[str, Row] = {}  # By id.

    def load(self, deployment: str | None) -> list[Row]:
        """Lists the groups, and the ports that have this deployment's firewalls. Returns those firewalls."""
        client = self._client
        if not client.has(NETWORK):
            return []
        rows, self._first_list = self._first_list or own_security_groups(client), []
        self.listed = listed = {row["id"]: row for row in rows}
        self._marks.update({key: Mark.from_text(row.get("description")) for key, row in listed.items()})
        ids = [key for key, mark in self._marks.copy().items() if mark and deployment in (None, mark.deployment)]
        ports = client.neutron_rows_by("ports", "security_groups", ids, MEMBER_FIELDS)
        self._members = {port["id"]: port for port in ports}
        return [listed[key] for key in ids if key in listed]

    def read(self, group_id: str) -> Row | None:
        row = self._client.find(NETWORK, "security-groups", group_id)
        self._marks[group_id] = Mark.from_text(row.get("description")) if row else None
        return row

    def read_unknown(self, group_ids: Iterable[str]) -> None:
        """A group that no list has shown may be a firewall that another run has just created."""
        for group_id in set(group_ids).difference(self._marks.copy()):
            try:
                self.read(group_id)
            except CloudError as error:
                if error.detail.code is not Code.AUTH:
                    raise

    @property
    def default_id(self) -> str | None:
        return next((key for key, row in self.listed.items() if row["name"] == "default"), None)

    def firewalls_among(self, group_ids: Iterable[str], mark: Mark | None) -> set[str]:
        """Those of the mark's deployment."""
        marks = ((each, self._marks.get(each)) for each in group_ids)
        return {each for each, own in marks if own and mark and own.deployment == mark.deployment}

    def newest(self, port: Row) -> Row:
        written = self._written.get(port["id"], port)
        return written if written.get("revision_number", 0) > port.get("revision_number", 0) else port

    def ports_in(self, group_id: str) -> list[Row]:
        return [port for port in map(self.newest, self._members.values()) if group_id in port["security_groups"]]

    def ports_of(self, server_id: str) -> list[Row]:
        """Those that have, or have had, a firewall of ours."""
        ports = map(self.newest, {**self._written, **self._members}.values())
        return [port for port in ports if port["device_id"] == server_id]

    def set_groups(self, port: Row, group_ids: Iterable[str]) -> None:
        """With the revision, a port that has changed since, or has moved to another server, is left alone."""
        path, body = f"/ports/{port['id']}", {"port": {"security_groups": sorted(group_ids)}}
        self._written[port["id"]] = self._client.write(NETWORK, "PUT", path, body, port.get("revision_number"))["port"]

    def release_port(self, server: Resource) -> bool:
        """Takes our firewalls off one port that will outlive the server. Returns whether it sent a write."""
        for known in self.ports_of(server.id):
            # Nova's own ports have no name or description, and are younger than their server.
            is_older = "" < (known.get("created_at") or "") < server.created_at
            is_users = known.get("name") or known.get("description") or is_older
            if is_users and self.firewalls_among(known["security_groups"], server.mark):
                try:
                    if self._release(known["id"], server):
                        return True
                except CloudError as error:
                    if error.effect is not Effect.REFUSED or error.detail.code is Code.INTERRUPTED:
                        raise
                    self._client.warn(f"The port {known['id']} keeps the deployment's security group: {error}")
        return False

    def _release(self, port_id: str, server: Resource) -> bool:
        with before_write():
            port = self._client.find(NETWORK, "ports", port_id)
        ours = self.firewalls_among(port["security_groups"], server.mark) if port else set()
        if not (port and ours and port["device_id"] == server.id):
            return False
        self.set_groups(port, set(port["security_groups"]) - ours)
        return True
