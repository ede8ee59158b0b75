# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The plain dictionaries in which results show instances and resources."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import datetime, timezone
from typing import Any

from ..model.errors import InstanceError, Record
from ..model.formatting import hide_secrets
from ..model.observed import Instance, Kind, ObservedState, Resource, Status
from ..model.plan import Difference


def exception_of(errors: Iterable[InstanceError]) -> Record:
    """Ansible's `exception` key, if one of the errors is a bug of ours."""
    tracebacks = [error.detail.traceback for error in errors if error.detail.traceback]
    return {"exception": tracebacks[0]} if tracebacks else {}


def instance_facts(instance: Instance | None, observed: ObservedState | None) -> Record:
    attachments = observed.attachments if observed else ()
    addresses = [each.ip for each in attachments if each.ip and instance and instance.id in each.attached_to]
    mark = instance.mark if instance else None
    return {
        "id": instance and instance.id,
        "status": (instance.status if instance else Status.ABSENT).value,
        "public_ip": addresses[0] if addresses else instance and instance.public_ip,
        "private_ip": instance and instance.private_ip,
        "ipv6": instance and instance.ipv6,
        "deployment": mark.deployment if mark else None,
        "created_at": _timestamp(_parse_time(instance.created_at)) if instance and instance.created_at else None,
        "expires_at": _timestamp(datetime.fromtimestamp(mark.expires, timezone.utc)) if mark and mark.expires else None,
    }


def _parse_time(text: str) -> datetime:
    # Python 3.10 reads neither a Z nor every length of fraction.
    time = datetime.fromisoformat(re.sub(r"\.[0-9]+|Z$", "", text))
    return time if time.tzinfo else time.replace(tzinfo=timezone.utc)


def _timestamp(time: datetime) -> str:
    return time.astimezone(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def displayed_values(difference: Difference) -> tuple[Any, Any]:
    """The actual and the wanted value, without secrets."""
    if difference.option == "metadata":
        return hide_secrets(difference.actual), hide_secrets(difference.wanted, "(new, hidden)")
    return difference.actual, difference.wanted


def drift_record(difference: Difference) -> Record:
    actual, wanted = displayed_values(difference)
    return {"option": difference.option, "wanted": wanted, "actual": actual}


def resource_record(resource: Resource, created: bool = False) -> Record:
    return {"kind": resource.kind.value, "id": resource.id, "name": resource.name, "created": created}


def leftover_record(kind: Kind, resource_id: str | None, name: str | None, instance: str | None) -> Record:
    """An entry of `leftovers` or `kept`."""
    return {"kind": kind.value, "id": resource_id, "name": name, "instance": instance}
