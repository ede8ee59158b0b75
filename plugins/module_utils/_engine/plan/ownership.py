# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which instances a task may touch."""

from __future__ import annotations

from collections.abc import Sequence

from ..model.errors import Code, Fault
from ..model.observed import Instance, Resource
from ..model.request import Task


def of_another_deployment(task: Task, resource: Resource) -> Fault | None:
    if resource.mark is None or task.owns(resource):
        return None
    owner = resource.mark.deployment
    return Fault(
        Code.CONFLICT,
        f"The {resource.kind.value} (id {resource.id}) belongs to deployment {owner!r}, not {task.deployment!r}.",
        "Choose another name, or set deployment to the one that owns it.",
    )


def objection_to_writing(task: Task, instance: Instance, write: str) -> Fault | None:
    if instance.mark is None and not task.adopt:
        return Fault(
            Code.CONFLICT,
            f"The instance (id {instance.id}) carries no mark of hardened.cloud, and the task would have to {write}.",
            "If it is yours to manage, set adopt: true.",
        )
    return of_another_deployment(task, instance)


def ambiguity(instances: Sequence[Instance]) -> Fault | None:
    ids = sorted(instance.id for instance in instances if not instance.leaving)
    if len(ids) < 2:
        return None
    message = f"{len(ids)} instances have this name: {', '.join(ids)}."
    return Fault(Code.AMBIGUOUS, message, "Rename or delete all but one by hand.")
