# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The API's instances, disks and addresses as the engine's resources."""

from __future__ import annotations

from ..._engine.model.errors import Code, ErrorDetail
from ..._engine.model.observed import Attachment, Instance, Kind, Status
from . import marks
from .links import Row

HIDDEN = "(hidden)"
# A deletion shows as any of these, just as stopping does.
_HALTING = ("PENDING_STOP", "STOPPING", "SUSPENDING", "DEPROVISIONING")
_HALTED = ("STOPPED", "TERMINATED", "SUSPENDED")
_STATUSES = {
    **dict.fromkeys(("PENDING", "PROVISIONING", "STAGING"), Status.BUILDING),
    **dict.fromkeys((*_HALTING, *_HALTED), Status.STOPPED),
    "RUNNING": Status.RUNNING,
    "REPAIRING": Status.ERROR,
}
_REPAIRING = ErrorDetail(Code.PROVIDER, "Compute Engine is repairing the instance.", "That often ends by itself.")
_DISK_FAULTS: dict[str | None, ErrorDetail] = {
    "FAILED": ErrorDetail(Code.PROVIDER, "Compute Engine could not create the disk."),
    "UNAVAILABLE": ErrorDetail(
        Code.PROVIDER, "Compute Engine cannot reach the disk at the moment.", "Try again later."
    ),
}


def status_of(row: Row) -> Status:
    return _STATUSES.get(row["status"], Status.UNKNOWN)


def instance_of(row: Row, zone: str, deleting: bool = False) -> Instance:
    status, nic = status_of(row), interface_of(row)
    external_ipv6 = next((each.get("externalIpv6") for each in nic.get("ipv6AccessConfigs", ())), None)
    return Instance(
        id=row["id"],
        name=row["name"],
        location=zone,
        mark=marks.of_instance(row),
        status=status,
        busy=status is Status.BUILDING or row["status"] in _HALTING,
        deleting=deleting,
        health_error=_REPAIRING if status is Status.ERROR else None,
        public_ip=access_config_of(row).get("natIP"),
        private_ip=nic.get("networkIP"),
        ipv6=external_ipv6,
        protected=row.get("deletionProtection", False),
        raw=row,
    )


def attachment_of(kind: Kind, row: Row, zone: str, attached_to: tuple[str, ...]) -> Attachment:
    status = row.get("status")
    return Attachment(
        kind=kind,
        id=row["id"],
        name=row["name"],
        location=zone,
        mark=marks.of_attachment(row),
        busy=status in ("CREATING", "RESTORING", "RESERVING"),
        deleting=status == "DELETING",
        health_error=_DISK_FAULTS.get(status),
        attached_to=attached_to,
        size=int(row.get("sizeGb", 0)),
        raw=row,
    )


def interface_of(instance: Row) -> Row:
    return next(iter(instance.get("networkInterfaces", ())), {})


def access_config_of(instance: Row) -> Row:
    return next(iter(interface_of(instance).get("accessConfigs", ())), {})


def boot_device_of(instance: Row) -> Row:
    return next((each for each in instance.get("disks", ()) if each.get("boot")), {})


def data_devices_of(instance: Row) -> list[Row]:
    """A local SSD has no source, and cannot outlive its instance."""
    return [each for each in instance.get("disks", ()) if not each.get("boot") and "source" in each]


def without_secrets(instance: Row) -> Row:
    """Any metadata value may be a script, a key or a password, and its key does not tell."""
    items = [
        {"key": key, "value": value if key == marks.KEY else HIDDEN}
        for key, value in marks.metadata_of(instance).items()
    ]
    return {**instance, "metadata": {**instance.get("metadata", {}), "items": items}}
