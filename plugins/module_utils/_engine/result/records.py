# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The plain forms in which results show instances, resources and errors."""

from __future__ import annotations

from collections.abc import Iterable

from ..model.errors import InstanceError, Record
from ..model.observed import Instance, Kind, ObservedState, Resource, Status
from ..model.plan import Difference
from ..provider.fields import displayed


def exception_of(errors: Iterable[InstanceError]) -> Record:
    """Ansible's `exception` key, if a bug of ours is among the causes."""
    tracebacks = [error.detail.traceback for error in errors if error.detail.traceback]
    return {"exception": tracebacks[0]} if tracebacks else {}


def instance_facts(
    instance: Instance | None, observed: ObservedState | None, otherwise: Status = Status.ABSENT
) -> Record:
    held = (
        [each.ip for each in observed.attachments if each.ip and instance.id in each.attached_to]
        if instance and observed
        else []
    )
    return {
        "id": instance and instance.id,
        "status": (instance.status if instance else otherwise).value,
        "public_ip": held[0] if held else instance and instance.public_ip,
        "private_ip": instance and instance.private_ip,
        "ipv6": instance and instance.ipv6,
    }


def drift_record(difference: Difference) -> Record:
    actual, wanted = displayed(difference)
    return {"option": difference.option, "wanted": wanted, "actual": actual}


def resource_record(resource: Resource, created: bool = False) -> Record:
    return {"kind": resource.kind.value, "id": resource.id, "name": resource.name, "created": created}


def stray_record(kind: Kind, resource_id: str | None, name: str | None, instance: str | None) -> Record:
    """An entry of `leftovers` or `kept`."""
    return {"kind": kind.value, "id": resource_id, "name": name, "instance": instance}
