# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The plan that takes one instance from its observed state to its goal. A first run and a rerun use the same code."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..model.capabilities import Timing
from ..model.desired import DesiredInstance, Goal
from ..model.errors import Code, ErrorDetail, InstanceError, Stage
from ..model.observed import Instance, Kind, ObservedState, Status
from ..model.plan import Action, Difference, IncludedAttachment, Plan, Step, Strategy, Wait
from ..model.request import Request
from .attachments import AttachmentPlanner
from .duplicates import oldest, plan_duplicates
from .ownership import check_deployment, check_writable
from .teardown import plan_absent, removal


@dataclass(frozen=True, kw_only=True)
class InstancePlanner:
    request: Request
    desired: DesiredInstance
    observed: ObservedState
    timing: Mapping[Kind, Timing]
    compare: Callable[[DesiredInstance, Instance, ObservedState], Iterable[Difference]]
    gets_public_address: Callable[[DesiredInstance], bool]
    has_sent_create: bool  # This run has already asked the cloud to create the instance.
    # The kind and volume name of each of this run's creates that may have a duplicate that no list shows yet.
    may_have_duplicate: frozenset[tuple[Kind, str | None]]

    def plan(self) -> Plan:
        if self.desired.is_absent:
            return plan_absent(self.request, self.desired, self.observed)
        if plan := plan_duplicates(self.request, self.desired, self.observed):
            return plan
        instance = oldest(self.observed.instances)
        if instance and (reason := check_deployment(self.request, instance)):
            return Plan(self.desired, error=InstanceError(self.desired.name, Stage.CREATE, reason))
        if instance is None or self._must_be_recreated(instance):
            return self._plan_new(instance)
        if error := self._health_error(instance):
            return Plan(self.desired, instance, error=error)
        plan = self._plan_existing(instance)
        if plan.steps and (reason := check_writable(self.request, instance, plan.steps[0].label)):
            return replace(plan, steps=(), wait=None, error=InstanceError(self.desired.name, Stage.UPDATE, reason))
        return plan

    def _must_be_recreated(self, instance: Instance) -> bool:
        has_failed = instance.status is Status.ERROR and instance.never_booted
        return has_failed and self.request.recreate_failed and self.request.owns(instance) and not self.has_sent_create

    def _health_error(self, instance: Instance) -> InstanceError | None:
        if instance.name != self.desired.name:
            message = f"The instance (id {instance.id}) has the name {instance.name!r}, which the task did not ask for."
            hint = "Rename the instance, or delete it with undo. Another run would not find it under that name."
            return InstanceError(self.desired.name, Stage.CREATE, ErrorDetail(Code.PROVIDER, message, hint))
        if instance.status is not Status.ERROR:
            return None
        detail = instance.health_error or ErrorDetail(
            Code.PROVIDER, "The instance failed, and the cloud gives no reason."
        )
        if instance.never_booted and self.request.owns(instance):
            fix = "The instance never booted. Set recreate_failed: true to delete it and create it again."
        else:
            fix = "Repair the instance, or delete it with state: absent."
        return InstanceError(self.desired.name, Stage.BOOT, replace(detail, hint=f"{detail.hint or ''} {fix}".strip()))

    def _plan_new(self, failed: Instance | None) -> Plan:
        attachments = self._attachments(None)
        if error := _first_error(attachments):
            return Plan(self.desired, failed, error=error)
        deleted = [Wait(Stage.CREATE, "the old instance to be deleted")] if self.observed.instances else []
        waits = [*deleted, *(wait for each in attachments for wait in each.waits())]
        first = removal(self.desired, failed, Stage.CREATE) if failed else []
        first += [each.create(deleted) for each in attachments if not each.existing and self._is(each, Timing.BEFORE)]
        included = tuple(
            IncludedAttachment(each.wanted, self.request.mark_for(self.desired, each.wanted), each.existing)
            for each in attachments
            if self._is(each, Timing.BEFORE, Timing.WITH)
        )
        mark = self.request.mark_for(self.desired)
        create = self._step(Action.CREATE, Stage.CREATE, None, after=(*first, *waits), mark=mark, included=included)
        steps = [*first, create]
        for each in attachments:
            if not each.existing and not self._is(each, Timing.BEFORE):
                steps += self._create_and_attach(each, [create])
            elif not self._is(each, Timing.BEFORE, Timing.WITH):
                steps.append(each.attach([create]))
            steps += each.update_keep([steps[-1]])
        steps += [replace(step, after=tuple(steps)) for step in self._power(None)]
        return Plan(self.desired, failed, tuple(steps), next(iter(waits), None))

    def _plan_existing(self, instance: Instance) -> Plan:
        attachments = self._attachments(instance)
        if error := _first_error(attachments):
            return Plan(self.desired, instance, error=error)
        idle = self._instance_waits(instance)
        waits = [*idle, *(wait for each in attachments for wait in each.waits())]
        marks = self._update_mark(instance)
        adoption = marks if instance.mark is None else []
        creates: list[Step] = []
        changes = [] if adoption else marks
        for each in attachments:
            if not each.existing:
                creates += self._create_and_attach(each, adoption if self._is(each, Timing.BESIDE) else adoption + idle)
            elif each.is_attached:
                changes += [*each.delete_duplicates(), *each.update_keep()]
            else:
                changes.append(each.attach(each.waits()))
                changes += each.update_keep()
        updates, drift = self._updates(instance, attachments)
        changes += [step for step in updates if not step.blocks_rollback]
        # An instance starts last, so that it boots with its new volumes and metadata. A suspended one must start first.
        wake, power = (self._power(instance), []) if instance.suspended else ([], self._power(instance))
        last = [*power, *(step for step in updates if step.blocks_rollback)]
        last = [replace(step, after=(*waits, *creates)) for step in last]
        in_turn = _one_at_a_time([*wake, *adoption, *changes, *last], idle)
        start = len(wake) + len(adoption)
        steps = (*in_turn[:start], *creates, *in_turn[start:])
        return Plan(self.desired, instance, steps, next(iter(waits), None), drift=drift)

    def _attachments(self, instance: Instance | None) -> list[AttachmentPlanner]:
        planners = []
        for wanted in self.desired.attachments:
            may_have_duplicate = (wanted.kind, wanted.volume_name) in self.may_have_duplicate
            planner = AttachmentPlanner(self.request, self.desired, self.observed, wanted, instance, may_have_duplicate)
            if planner.existing or not (wanted.any_public and self._has_public_address(instance)):
                planners.append(planner)
        return planners

    def _has_public_address(self, instance: Instance | None) -> bool:
        if instance and (instance.public_ip or instance.status is not Status.BUILDING):
            return bool(instance.public_ip)
        return self.gets_public_address(self.desired)

    def _is(self, attachment: AttachmentPlanner, *timings: Timing) -> bool:
        return self.timing[attachment.wanted.kind] in timings

    def _create_and_attach(self, attachment: AttachmentPlanner, after: Sequence[Step | Wait]) -> list[Step]:
        create = attachment.create(after)
        is_included = attachment.instance is None and self._is(attachment, Timing.WITH)
        return [create] if is_included or self._is(attachment, Timing.AFTER) else [create, attachment.attach([create])]

    def _instance_waits(self, instance: Instance) -> list[Wait]:
        if instance.status is Status.BUILDING:
            return [Wait(Stage.BOOT, "the instance to boot")]
        if instance.busy:
            return [Wait(Stage.UPDATE, "the cloud to finish its work on the instance")]
        if (Kind.INSTANCE, None) in self.may_have_duplicate:
            return [Wait(Stage.CREATE, "any duplicate to show in the cloud's lists", timed=False)]
        return []

    def _update_mark(self, instance: Instance) -> list[Step]:
        if instance.mark is None and self.request.adopt:
            mark = replace(self.request.mark_for(self.desired), run=None)  # Without a run, no rollback deletes it.
        elif instance.mark and self.request.update_existing and self.desired.group not in (None, instance.mark.group):
            mark = replace(instance.mark, group=self.desired.group)
        else:
            return []
        return [self._step(Action.MARK, Stage.UPDATE, instance, mark=mark)]

    def _updates(
        self, instance: Instance, attachments: Sequence[AttachmentPlanner]
    ) -> tuple[list[Step], tuple[Difference, ...]]:
        may_update = self.request.update_existing or self.request.created(instance)
        steps, drift = [], []
        for difference in self.compare(self.desired, instance, self.observed):
            if difference.strategy is Strategy.ADDRESS:
                steps.append(self._step(Action.UPDATE, Stage.ADDRESS, instance, difference=difference))
            elif difference.strategy.is_applied and may_update:
                steps.append(self._step(Action.UPDATE, Stage.UPDATE, instance, difference=difference))
            else:
                drift.append(difference)
        return steps, (*drift, *(difference for each in attachments for difference in each.drift()))

    def _power(self, instance: Instance | None) -> list[Step]:
        status = instance.status if instance else Status.BUILDING
        if self.desired.goal is Goal.STARTED and status not in (Status.RUNNING, Status.BUILDING):
            return [self._step(Action.START, Stage.POWER, instance)]
        if self.desired.goal is Goal.STOPPED and status is not Status.STOPPED:
            return [self._step(Action.STOP, Stage.POWER, instance)]
        return []

    def _step(self, action: Action, stage: Stage, instance: Instance | None, **fields: Any) -> Step:
        return Step(
            action=action,
            kind=Kind.INSTANCE,
            stage=stage,
            desired=self.desired,
            instance=instance,
            target=instance,
            **fields,
        )


def _first_error(attachments: Iterable[AttachmentPlanner]) -> InstanceError | None:
    return next(filter(None, (each.error() for each in attachments)), None)


def _one_at_a_time(steps: Iterable[Step], waits: Sequence[Wait]) -> list[Step]:
    """A cloud makes one change to an instance at a time, so each step comes after the one before it."""
    ordered: list[Step] = []
    for step in steps:
        ordered.append(replace(step, after=(*step.after, *waits, *ordered[-1:])))
    return ordered
