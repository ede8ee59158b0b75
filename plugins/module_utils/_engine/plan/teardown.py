# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The steps that remove things: for `absent`, for `undo` and for a rollback. Pure."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ..model.desired import Spec
from ..model.errors import Code, Fault, Problem, Stage
from ..model.observed import Attachment, Instance, Resource, View
from ..model.plan import Action, Plan, Step, Wait
from ..model.request import Task
from .ownership import ambiguity, objection_to_writing, of_another_deployment


def plan_absent(task: Task, spec: Spec, view: View) -> Plan:
    if task.undo is not None:
        return _plan_undo(task, spec, view)
    objections = (objection_to_writing(task, each, "delete it") for each in view.instances if not each.leaving)
    if fault := ambiguity(view.instances) or next(filter(None, objections), None):
        return Plan(spec, problem=Problem(spec.name, Stage.DELETE, fault))

    def is_doomed(resource: Resource) -> bool:
        if isinstance(resource, Instance):
            return resource.name == spec.name
        return task.purge_volumes or not spec.keeps(resource)

    return _teardown(task, spec, view, Stage.DELETE, is_doomed)


def _plan_undo(task: Task, spec: Spec, view: View) -> Plan:
    earlier = task.earlier(spec)
    for each in view.others:
        if (each.kind, each.id) in earlier.created and (fault := of_another_deployment(task, each)):
            return Plan(spec, problem=Problem(spec.name, Stage.DELETE, fault))
    for instance in view.instances if earlier.created else ():
        if instance.id == earlier.instance_id and (fault := objection_to_writing(task, instance, "undo its making")):
            return Plan(spec, problem=Problem(spec.name, Stage.DELETE, fault))

    def is_doomed(resource: Resource) -> bool:
        # A later instance of the same name is another instance, and keeps what it has taken over.
        passed_on = isinstance(resource, Attachment) and set(resource.holders) - {earlier.instance_id}
        return (resource.kind, resource.id) in earlier.created and not passed_on

    plan = _teardown(task, spec, view, Stage.DELETE, is_doomed)
    suspects = [each for each in view.resources if each.kind in earlier.unsure and task.owns(each) and not each.is_copy]
    suspect = next((each for each in suspects if not is_kept(each) and not each.leaving), None)
    if suspect is None or plan.steps or plan.wait or plan.problem:
        return plan
    message = f"The earlier run may have made {suspect.kind.value} {suspect.id}, but never learnt its id."
    fault = Fault(Code.PROVIDER, message, "To remove it, tear the name down without undo.")
    return replace(plan, problem=Problem(spec.name, Stage.DELETE, fault))


def plan_rollback(task: Task, spec: Spec, view: View) -> Plan:
    return _teardown(task, spec, view, Stage.ROLLBACK, task.made)


def is_kept(resource: Resource) -> bool:
    return resource.mark is not None and resource.mark.keep


def removal(spec: Spec, resource: Resource, stage: Stage, holder: Instance | None = None) -> list[Step]:
    """Delete the resource, after detaching it from a holder that is to stay."""
    if resource.leaving:
        return []
    delete = Step(action=Action.DELETE, kind=resource.kind, stage=stage, spec=spec, target=resource)
    if not isinstance(resource, Attachment):
        return [delete]
    if holder and holder.id in resource.holders:
        detach = replace(delete, action=Action.DETACH, instance=holder, ready=not resource.busy and not holder.busy)
        return [detach, replace(delete, ready=False)]
    return [replace(delete, ready=not resource.busy and not resource.holders)]


def _teardown(task: Task, spec: Spec, view: View, stage: Stage, is_chosen: Callable[[Resource], bool]) -> Plan:
    # Whatever chose a resource, a mark that says otherwise has the last word.
    instances = [each for each in view.instances if is_chosen(each) and not objection_to_writing(task, each, "")]
    attachments = [each for each in view.attachments if is_chosen(each) and task.owns_for(spec, each)]
    staying = {each.id: each for each in view.instances if each not in instances and not each.leaving}
    subject = next(iter(instances or view.instances), None)
    if any(each.protected and not each.leaving for each in instances):
        fault = Fault(Code.CONFLICT, "The instance is protected against deletion.", "Lift the protection first.")
        return Plan(spec, subject, problem=Problem(spec.name, stage, fault))
    steps = [step for each in instances for step in removal(spec, each, stage)]
    for attachment in attachments:
        holder = next((staying[each] for each in attachment.holders if each in staying), None)
        if holder is None or not objection_to_writing(task, holder, ""):
            steps += removal(spec, attachment, stage, holder)
    # The instance goes first: if that fails, it must still have all its parts.
    steps = [replace(step, ready=False) if instances and step.target not in instances else step for step in steps]
    return Plan(spec, subject, tuple(steps), _wait(task, view, stage, instances, attachments))


def _wait(task: Task, view: View, stage: Stage, instances: list[Instance], doomed: list[Attachment]) -> Wait | None:
    if instances:
        return Wait(stage, "the instance to be deleted")
    for each in view.attachments:
        if each in doomed and each.leaving:
            return Wait(stage, f"the {each.kind.value} to be deleted")
        if each.busy and task.owns(each) and (each in doomed or not view.instances):
            return Wait(stage, f"the {each.kind.value} to be released")
    return None
