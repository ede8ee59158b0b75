# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which instances a task may change. Each check returns the reason why it may not, or None."""

from __future__ import annotations

from collections.abc import Sequence

from ..model.desired import DesiredInstance
from ..model.errors import Code, ErrorDetail
from ..model.observed import Instance, Resource
from ..model.request import Request


def check_deployment(request: Request, resource: Resource) -> ErrorDetail | None:
    if resource.mark is None or request.owns(resource):
        return None
    owner = resource.mark.deployment
    return ErrorDetail(
        Code.CONFLICT,
        f"The {resource.kind.value} (id {resource.id}) belongs to deployment {owner!r}, not {request.deployment!r}.",
        "Choose another name, or set deployment to the one that owns it.",
    )


def check_writable(request: Request, instance: Instance, change: str = "change it") -> ErrorDetail | None:
    if instance.mark is None and not request.adopt:
        return ErrorDetail(
            Code.CONFLICT,
            f"The instance (id {instance.id}) was not created by hardened.cloud, so the task may not {change}.",
            "To let hardened.cloud manage the instance, set adopt: true.",
        )
    return check_deployment(request, instance)


def check_group(request: Request, desired: DesiredInstance, instance: Instance) -> ErrorDetail | None:
    """A task with no group leaves an instance in its own group, whose firewall is another one."""
    group = instance.group
    if not (group and desired.group is None and None in request.firewalls):
        return None
    message = f"The instance is in the group {group!r}, but open_ports is given for the instances with no group."
    return ErrorDetail(Code.CONFLICT, message, "Name the instance in an entry of groups, with its group.")


def check_unique(instances: Sequence[Instance]) -> ErrorDetail | None:
    ids = sorted(instance.id for instance in instances if not instance.deleting)
    if len(ids) < 2:
        return None
    message = f"{len(ids)} instances have this name: {', '.join(ids)}."
    return ErrorDetail(Code.AMBIGUOUS, message, "Rename or delete all but one of them by hand.")
