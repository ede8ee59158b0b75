# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Plans that delete: for `state: absent`, for `undo` and for a rollback."""

from __future__ import annotations

from collections.abc import Callable, Sequence, Set
from dataclasses import replace

from ..model.desired import DesiredInstance
from ..model.errors import Code, ErrorDetail, InstanceError, Stage
from ..model.observed import Attachment, Instance, ObservedState, Ref, Resource
from ..model.plan import Action, Plan, Step, Wait
from ..model.request import Request
from .ownership import check_deployment, check_unique, check_writable


def plan_absent(request: Request, desired: DesiredInstance, observed: ObservedState) -> Plan:
    if request.undo is not None:
        return _plan_undo(request, desired, observed)
    if desired.selected is not None:
        return _plan_selected(request, desired, observed, desired.selected)
    reasons = (check_writable(request, each, "delete it") for each in observed.instances if not each.deleting)
    if reason := check_unique(observed.instances) or next(filter(None, reasons), None):
        return Plan(desired, error=InstanceError(desired.name, Stage.DELETE, reason))

    def is_selected(resource: Resource) -> bool:
        if isinstance(resource, Instance):
            return resource.name == desired.name
        return request.purge_volumes or not desired.keeps(resource)

    return _teardown(request, desired, observed, Stage.DELETE, is_selected)


def plan_rollback(request: Request, desired: DesiredInstance, observed: ObservedState) -> Plan:
    return _teardown(request, desired, observed, Stage.ROLLBACK, request.created)


def _plan_selected(request: Request, desired: DesiredInstance, observed: ObservedState, selected: Set[Ref]) -> Plan:
    """For `all`, `expired` and `on_extra`. An instance stays whole if it no longer is what was selected."""
    expired_at = request.selection.expired_at if request.selection else None

    def still_matches(instance: Instance) -> bool:
        mark = instance.mark
        if not (mark and instance.name == desired.name and request.is_marked_for(desired, instance)):
            return False
        return (expired_at is None or mark.is_expired(expired_at)) and (
            not desired.is_extra or mark.group == desired.group
        )

    def is_selected(resource: Resource) -> bool:
        return resource.ref in selected and (request.purge_volumes or not desired.keeps(resource))

    if not all(map(still_matches, observed.instances)):
        return Plan(desired, observed.instances[0])
    return _teardown(request, desired, observed, Stage.DELETE, is_selected)


def _plan_undo(request: Request, desired: DesiredInstance, observed: ObservedState) -> Plan:
    record = request.undo_record(desired)
    instances = [each for each in observed.instances if record.created and each.id == record.instance_id]
    reasons = [
        *(check_deployment(request, each) for each in observed.other_attachments if each.ref in record.created),
        *(check_writable(request, each, "undo its creation") for each in instances),
    ]
    if reason := next(filter(None, reasons), None):
        return Plan(desired, error=InstanceError(desired.name, Stage.DELETE, reason))

    def is_selected(resource: Resource) -> bool:
        # Keep the volumes and addresses that a newer instance now uses.
        is_reused = isinstance(resource, Attachment) and set(resource.attached_to) - {record.instance_id}
        return resource.ref in record.created and not is_reused

    plan = _teardown(request, desired, observed, Stage.DELETE, is_selected)
    ours = (each for each in observed.resources if request.owns(each) and not each.is_copy and not each.deleting)
    suspect = next((each for each in ours if each.kind in record.created_without_id and not each.is_marked_keep), None)
    if suspect is None or plan.steps or plan.wait or plan.error:
        return plan
    message = (
        f"The earlier run may have created {suspect.kind.value} {suspect.id}, but its result does not list the id."
    )
    detail = ErrorDetail(Code.PROVIDER, message, "To delete it, use state: absent without undo.")
    return replace(plan, error=InstanceError(desired.name, Stage.DELETE, detail))


def removal(
    desired: DesiredInstance,
    resource: Resource,
    stage: Stage,
    staying: Instance | None = None,
    after: Sequence[Step | Wait] = (),
) -> list[Step]:
    """The steps that delete a resource. It is detached first if it is attached to an instance that stays."""
    if resource.deleting:
        return []
    delete = Step(action=Action.DELETE, kind=resource.kind, stage=stage, desired=desired, target=resource)
    if not isinstance(resource, Attachment):
        return [delete]
    released = Wait(stage, f"the {resource.kind.value} to be released")
    if staying and staying.id in resource.attached_to:
        waits = [released] if resource.busy or staying.busy else []
        detach = replace(delete, action=Action.DETACH, instance=staying, after=(*after, *waits))
        return [detach, replace(delete, after=(detach,))]
    return [replace(delete, after=(*after, *([released] if resource.busy or resource.attached_to else [])))]


def _teardown(
    request: Request,
    desired: DesiredInstance,
    observed: ObservedState,
    stage: Stage,
    is_selected: Callable[[Resource], bool],
) -> Plan:
    # However a resource was selected, it is deleted only if its mark allows that.
    instances = [each for each in observed.instances if is_selected(each) and not check_writable(request, each)]
    attachments = [each for each in observed.attachments if is_selected(each) and request.owns_for(desired, each)]
    staying = {each.id: each for each in observed.instances if each not in instances and not each.deleting}
    subject = next(iter(instances or observed.instances), None)
    if any(each.protected and not each.deleting for each in instances):
        message, hint = "The instance is protected against deletion.", "Turn the protection off first."
        return Plan(
            desired, subject, error=InstanceError(desired.name, stage, ErrorDetail(Code.CONFLICT, message, hint))
        )
    # The instance is deleted first. If that fails, it must still have its address and its volumes.
    deleted = [Wait(stage, "the instance to be deleted")] if instances else []
    steps = [step for each in instances for step in removal(desired, each, stage)]
    for attachment in attachments:
        user = next((staying[each] for each in attachment.attached_to if each in staying), None)
        if user is None or not check_writable(request, user):
            steps += removal(desired, attachment, stage, user, deleted)
    wait = deleted[0] if deleted else _attachment_wait(request, observed, stage, attachments)
    return Plan(desired, subject, tuple(steps), wait)


def _attachment_wait(
    request: Request, observed: ObservedState, stage: Stage, selected: list[Attachment]
) -> Wait | None:
    for each in observed.attachments:
        if each in selected and each.deleting:
            return Wait(stage, f"the {each.kind.value} to be deleted")
        if each.busy and request.owns(each) and (each in selected or not observed.instances):
            return Wait(stage, f"the {each.kind.value} to be released")
    return None
