# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Servers, floating IPs and volumes, as the engine's resources."""

from __future__ import annotations

import ipaddress
from collections.abc import Callable
from dataclasses import replace

from ..._engine.model.errors import Code, ErrorDetail
from ..._engine.model.marks import Mark
from ..._engine.model.observed import NOT_AN_INSTANCE, Attachment, Instance, Kind, Status
from .client import Row
from .errors import cause_of
from .marks import SERVER_KEY, volume_mark

STATUSES = {
    "ACTIVE": Status.RUNNING,
    "BUILD": Status.BUILDING,
    "REBUILD": Status.BUILDING,
    "ERROR": Status.ERROR,
    "SHUTOFF": Status.STOPPED,
    "PAUSED": Status.STOPPED,
    "SUSPENDED": Status.STOPPED,
    "SHELVED": Status.STOPPED,
    "SHELVED_OFFLOADED": Status.STOPPED,
    "DELETED": Status.STOPPED,
}
# In these a server may be on or off. Any other status is unknown. So is RESCUE, in which another system runs.
BY_POWER_STATE = ("REBOOT", "HARD_REBOOT", "PASSWORD", "MIGRATING", "RESIZE", "VERIFY_RESIZE", "REVERT_RESIZE")
POWER_STATES = {1: Status.RUNNING, 3: Status.STOPPED, 4: Status.STOPPED, 7: Status.STOPPED}
SOFT_DELETED = "SOFT_DELETED"
LAUNCHED_AT = "OS-SRV-USG:launched_at"


def instance_of(server: Row, is_public: Callable[[str, str], bool]) -> Instance:
    """`is_public` takes the name of a network and a fixed IPv4 address on it."""
    task = server.get("OS-EXT-STS:task_state") or ""
    status = STATUSES.get(server["status"], Status.UNKNOWN)
    if server["status"] in BY_POWER_STATE:
        status = POWER_STATES.get(server.get("OS-EXT-STS:power_state", 0), Status.UNKNOWN)
    fixed = [
        (network, ipaddress.ip_address(entry["addr"]))
        for network, entries in (server.get("addresses") or {}).items()
        for entry in entries
        # Floating IPs are read from Neutron: this cache of them lags, both ways.
        if entry.get("OS-EXT-IPS:type", "fixed") == "fixed"
    ]
    ipv4 = [(is_public(network, str(ip)), str(ip)) for network, ip in fixed if ip.version == 4]
    ipv6 = [ip for _network, ip in fixed if ip.version == 6 and not ip.is_link_local]
    return Instance(
        id=server["id"],
        name=server["name"],
        mark=Mark.from_text((server.get("metadata") or {}).get(SERVER_KEY)),
        created_at=server["created"],
        # A snapshot can take hours, and changes nothing that we read.
        busy=status is Status.BUILDING or (bool(task) and not task.startswith("image_")),
        # One that shows as DELETED still counts against the quota, and can yet fall into ERROR.
        deleting=task in ("deleting", "soft-deleting") or server["status"] == "DELETED",
        health_error=_server_fault(server) if status is Status.ERROR else None,
        raw=server,
        status=status,
        public_ip=next((ip for public, ip in ipv4 if public), None),
        private_ip=next((ip for public, ip in ipv4 if not public), None),
        ipv6=next((str(ip) for ip in sorted(ipv6, key=lambda ip: not ip.is_global)), None),
        never_booted=status is Status.ERROR and LAUNCHED_AT in server and not server[LAUNCHED_AT],
        protected=bool(server.get("locked")),
        suspended=status is Status.STOPPED and server["status"] != "SHUTOFF",
    )


def _server_fault(server: Row) -> ErrorDetail:
    message = (server.get("fault") or {}).get("message") or "Nova shows the server in ERROR, and gives no fault."
    cause = cause_of(message)
    return ErrorDetail(cause[0] if cause and cause[0] in (Code.CAPACITY, Code.QUOTA) else Code.PROVIDER, message)


def address_of(row: Row, holder: str | None) -> Attachment:
    return Attachment(
        kind=Kind.ADDRESS,
        id=row["id"],
        name=row["floating_ip_address"],
        mark=Mark.from_text(row.get("description")),
        created_at=row.get("created_at") or "",
        raw=row,
        attached_to=(holder,) if holder else (),
        ip=row["floating_ip_address"],
    )


def volume_of(row: Row, shelved_server: str | None = None) -> Attachment:
    status = row["status"]
    attached_to = tuple(each["server_id"] or NOT_AN_INSTANCE for each in row.get("attachments", ()))
    if status == "reserved" and shelved_server:
        # Cinder shows no more than this until the server is woken: only Nova knows whose the volume is.
        status, attached_to = "in-use", (shelved_server,)
    broken = status.startswith("error")
    return Attachment(
        kind=Kind.VOLUME,
        id=row["id"],
        name=row.get("name") or row["id"],
        mark=volume_mark(row.get("metadata") or {}),
        created_at=row.get("created_at") or "",
        busy=not broken and status not in ("available", "in-use", "backing-up", "uploading"),
        deleting=status == "deleting",
        health_error=ErrorDetail(Code.PROVIDER, f"Cinder shows volume {row['id']} in status {status}.")
        if broken
        else None,
        raw=row,
        attached_to=attached_to or ((NOT_AN_INSTANCE,) if status == "in-use" else ()),
        size=row["size"],
    )


def after_soft_delete(attachment: Attachment) -> Attachment:
    """The part of a server that can still be restored. An address is free to go, but a volume must stay with it."""
    if attachment.kind is Kind.ADDRESS:
        return replace(attachment, attached_to=())
    message = f"Volume {attachment.id} is still attached to the soft-deleted server {attachment.attached_to[0]}."
    hint = (
        "Run again once the cloud has reclaimed the server. 'openstack server delete --force ID' does so now, for good."
    )
    return replace(attachment, attached_to=(), busy=False, health_error=ErrorDetail(Code.CONFLICT, message, hint))
