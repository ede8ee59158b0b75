# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The steps that remove things: for `absent`, for `undo` and for a rollback. Pure."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ..model.desired import DesiredInstance
from ..model.errors import Code, ErrorDetail, InstanceError, Stage
from ..model.observed import Attachment, Instance, ObservedState, Resource
from ..model.plan import Action, Plan, Step, Wait
from ..model.request import Request
from .ownership import check_deployment, check_unique, check_writable


def plan_absent(request: Request, desired: DesiredInstance, observed: ObservedState) -> Plan:
    if request.undo is not None:
        return _plan_undo(request, desired, observed)
    objections = (check_writable(request, each, "delete it") for each in observed.instances if not each.deleting)
    if detail := check_unique(observed.instances) or next(filter(None, objections), None):
        return Plan(desired, error=InstanceError(desired.name, Stage.DELETE, detail))

    def is_doomed(resource: Resource) -> bool:
        if isinstance(resource, Instance):
            return resource.name == desired.name
        return request.purge_volumes or not desired.keeps(resource)

    return _teardown(request, desired, observed, Stage.DELETE, is_doomed)


def _plan_undo(request: Request, desired: DesiredInstance, observed: ObservedState) -> Plan:
    earlier = request.earlier(desired)
    for each in observed.others:
        if (each.kind, each.id) in earlier.created and (detail := check_deployment(request, each)):
            return Plan(desired, error=InstanceError(desired.name, Stage.DELETE, detail))
    for instance in observed.instances if earlier.created else ():
        if instance.id == earlier.instance_id and (detail := check_writable(request, instance, "undo its making")):
            return Plan(desired, error=InstanceError(desired.name, Stage.DELETE, detail))

    def is_doomed(resource: Resource) -> bool:
        # A later instance of the same name is another instance, and keeps what it has taken over.
        passed_on = isinstance(resource, Attachment) and set(resource.attached_to) - {earlier.instance_id}
        return (resource.kind, resource.id) in earlier.created and not passed_on

    plan = _teardown(request, desired, observed, Stage.DELETE, is_doomed)
    suspects = [
        each for each in observed.resources if each.kind in earlier.unsure and request.owns(each) and not each.is_copy
    ]
    suspect = next((each for each in suspects if not is_kept(each) and not each.deleting), None)
    if suspect is None or plan.steps or plan.wait or plan.error:
        return plan
    message = f"The earlier run may have made {suspect.kind.value} {suspect.id}, but never learnt its id."
    detail = ErrorDetail(Code.PROVIDER, message, "To remove it, tear the name down without undo.")
    return replace(plan, error=InstanceError(desired.name, Stage.DELETE, detail))


def plan_rollback(request: Request, desired: DesiredInstance, observed: ObservedState) -> Plan:
    return _teardown(request, desired, observed, Stage.ROLLBACK, request.made)


def is_kept(resource: Resource) -> bool:
    return resource.mark is not None and resource.mark.keep


def removal(desired: DesiredInstance, resource: Resource, stage: Stage, holder: Instance | None = None) -> list[Step]:
    """Delete the resource, after detaching it from a holder that is to stay."""
    if resource.deleting:
        return []
    delete = Step(action=Action.DELETE, kind=resource.kind, stage=stage, desired=desired, target=resource)
    if not isinstance(resource, Attachment):
        return [delete]
    if holder and holder.id in resource.attached_to:
        detach = replace(delete, action=Action.DETACH, instance=holder, ready=not resource.busy and not holder.busy)
        return [detach, replace(delete, ready=False)]
    return [replace(delete, ready=not resource.busy and not resource.attached_to)]


def _teardown(
    request: Request,
    desired: DesiredInstance,
    observed: ObservedState,
    stage: Stage,
    is_chosen: Callable[[Resource], bool],
) -> Plan:
    # Whatever chose a resource, a mark that says otherwise has the last word.
    instances = [each for each in observed.instances if is_chosen(each) and not check_writable(request, each, "")]
    attachments = [each for each in observed.attachments if is_chosen(each) and request.owns_for(desired, each)]
    staying = {each.id: each for each in observed.instances if each not in instances and not each.deleting}
    subject = next(iter(instances or observed.instances), None)
    if any(each.protected and not each.deleting for each in instances):
        detail = ErrorDetail(Code.CONFLICT, "The instance is protected against deletion.", "Lift the protection first.")
        return Plan(desired, subject, error=InstanceError(desired.name, stage, detail))
    steps = [step for each in instances for step in removal(desired, each, stage)]
    for attachment in attachments:
        holder = next((staying[each] for each in attachment.attached_to if each in staying), None)
        if holder is None or not check_writable(request, holder, ""):
            steps += removal(desired, attachment, stage, holder)
    # The instance goes first: if that fails, it must still have all its parts.
    steps = [replace(step, ready=False) if instances and step.target not in instances else step for step in steps]
    return Plan(desired, subject, tuple(steps), _wait(request, observed, stage, instances, attachments))


def _wait(
    request: Request, observed: ObservedState, stage: Stage, instances: list[Instance], doomed: list[Attachment]
) -> Wait | None:
    if instances:
        return Wait(stage, "the instance to be deleted")
    for each in observed.attachments:
        if each in doomed and each.deleting:
            return Wait(stage, f"the {each.kind.value} to be deleted")
        if each.busy and request.owns(each) and (each in doomed or not observed.instances):
            return Wait(stage, f"the {each.kind.value} to be released")
    return None
