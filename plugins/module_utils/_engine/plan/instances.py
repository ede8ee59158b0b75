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
from ..model.marks import Mark, Roll, RollStage
from ..model.observed import Instance, Kind, ObservedState, Shared, Status
from ..model.plan import SHARED, TURN, Action, Difference, IncludedAttachment, Plan, Step, Strategy, Wait
from ..model.request import Request
from .attachments import AttachmentPlanner
from .duplicates import oldest, plan_duplicates
from .ownership import check_deployment, check_group, check_writable
from .roll import REASONS, RollPlanner, RollProgress, with_asked_power
from .shared_view import SharedView
from .teardown import plan_absent, removal


@dataclass(frozen=True, kw_only=True)
class InstancePlanner:
    request: Request
    desired: DesiredInstance
    observed: ObservedState
    timing: Mapping[Kind, Timing]
    compare: Callable[[DesiredInstance, Instance, ObservedState, Shared | None], Iterable[Difference]]
    gets_public_address: Callable[[DesiredInstance], bool]
    has_sent_create: bool  # This run has already asked the cloud to create the instance.
    deleted_mark: Mark | None  # Of the instance that this run has deleted in order to create it again.
    # The kind and volume name of each of this run's creates that may have a duplicate that no list shows yet.
    may_have_duplicate: frozenset[tuple[Kind, str | None]]
    progress: RollProgress
    shared: SharedView

    def plan(self) -> Plan:
        if self.desired.is_absent:
            return plan_absent(self.request, self.desired, self.observed)
        if plan := plan_duplicates(self.request, self.desired, self.observed):
            return plan
        instance = oldest(self.observed.instances)
        if instance and (reason := check_deployment(self.request, instance)):
            return Plan(self.desired, error=InstanceError(self.desired.name, Stage.CREATE, reason))
        if instance is None and self.desired.selected is not None:
            return Plan(self.desired)  # Someone has deleted it, and `all` creates nothing.
        if instance and (reason := check_group(self.request, self.desired, instance)):
            return Plan(self.desired, instance, error=InstanceError(self.desired.name, Stage.FIREWALL, reason))
        if instance is None or self._must_be_recreated(instance):
            return self._plan_new(instance)
        may_compare = self.desired.template and (instance.status is not Status.ERROR or not instance.never_booted)
        firewall = self.shared.firewall if self.shared.is_firewall_wanted else None
        differences = list(self.compare(self.desired, instance, self.observed, firewall)) if may_compare else []
        differences += self.shared.drift
        roll = RollPlanner(self.request, self.desired, instance, differences, self.progress)
        if error := self._health_error(instance, roll):
            return Plan(self.desired, instance, error=error)
        if reason := roll.error():
            return Plan(self.desired, instance, error=InstanceError(self.desired.name, Stage.UPDATE, reason))
        plan = self._plan_existing(instance, roll)
        if plan.steps and (reason := check_writable(self.request, instance, plan.steps[0].label)):
            return replace(plan, steps=(), wait=None, error=InstanceError(self.desired.name, Stage.UPDATE, reason))
        return plan

    def _must_be_recreated(self, instance: Instance) -> bool:
        has_failed = instance.status is Status.ERROR and instance.never_booted
        is_wanted = self.request.recreate_failed or self.desired.goal is Goal.REPLACED
        is_wanted = is_wanted or (self.desired.may_find_no_room and instance.found_no_room)
        may_create = self.desired.selected is None and not self.has_sent_create
        return has_failed and is_wanted and may_create and self.request.owns(instance)

    def _health_error(self, instance: Instance, roll: RollPlanner) -> InstanceError | None:
        if instance.name != self.desired.name:
            message = f"The instance (id {instance.id}) has the name {instance.name!r}, which the task did not ask for."
            hint = "Rename the instance, or delete it with undo. Another run would not find it under that name."
            return InstanceError(self.desired.name, Stage.CREATE, ErrorDetail(Code.PROVIDER, message, hint))
        if instance.status is not Status.ERROR or (roll.repairs and not instance.never_booted):
            return None
        detail = instance.health_error or ErrorDetail(
            Code.PROVIDER, "The instance failed, and the cloud gives no reason."
        )
        if instance.never_booted and self.request.owns(instance):
            fix = "The instance never booted. Set recreate_failed: true to delete it and create it again."
        else:
            fix = "Repair the instance, or give it a new boot disk with state: replaced."
        return InstanceError(self.desired.name, Stage.BOOT, replace(detail, hint=f"{detail.hint or ''} {fix}".strip()))

    def _plan_new(self, failed: Instance | None) -> Plan:
        # An instance that is created again keeps its expiry.
        old_mark = failed.mark if failed else self.deleted_mark
        expires = old_mark.expires if old_mark else self.desired.expires
        attachments = self._attachments(None, expires)
        if error := _first_error(attachments):
            return Plan(self.desired, failed, error=error)
        deleted = [Wait(Stage.CREATE, "the old instance to be deleted")] if self.observed.instances else []
        waits = [*deleted, *(wait for each in attachments for wait in each.waits())]
        shared = [] if self.shared.is_firewall_ready and self.shared.is_key_ready else [SHARED]
        first = removal(self.desired, failed, Stage.CREATE) if failed else []
        first += [
            each.create([*deleted, *shared])
            for each in attachments
            if not each.existing and self._is(each, Timing.BEFORE)
        ]
        first += [step for each in attachments for step in each.postpone_expiry()]
        included = tuple(
            IncludedAttachment(each.wanted, each.new_mark, each.existing)
            for each in attachments
            if self._is(each, Timing.BEFORE, Timing.WITH)
        )
        reason = REASONS.get(self.desired.goal)
        roll = Roll(self.progress.ids[0], reason, RollStage.DONE) if reason else None
        group = self.desired.group_after(old_mark)
        mark = replace(self.request.mark_for(self.desired), group=group, expires=expires, roll=roll)
        create = self._step(
            Action.CREATE,
            Stage.CREATE,
            None,
            after=(*first, *waits, *shared),
            mark=mark,
            included=included,
            shared=self.shared.resources,
        )
        steps = [*first, create]
        for each in attachments:
            if not each.existing and not self._is(each, Timing.BEFORE):
                steps += self._create_and_attach(each, [create])
            elif not self._is(each, Timing.BEFORE, Timing.WITH):
                steps.append(each.attach([create]))
            steps += each.updates([steps[-1]])
        steps += [replace(step, after=tuple(steps)) for step in self._power(None)]
        return Plan(self.desired, failed, tuple(steps), next(iter(waits), None), drift=self.shared.drift)

    def _plan_existing(self, instance: Instance, roll: RollPlanner) -> Plan:
        attachments = self._attachments(instance, instance.mark.expires if instance.mark else None)
        if error := _first_error(attachments):
            return Plan(self.desired, instance, error=error)
        busy = self._instance_waits(instance)
        waits = [*busy, *(wait for each in attachments for wait in each.waits())]
        idle = [*busy, *self._shared_waits(instance, roll)]
        marks = self._update_mark(instance)
        adoption = marks if instance.mark is None else []
        creates: list[Step] = []
        changes = [] if adoption else marks
        for each in attachments:
            if not each.existing:
                # A kept volume would tie the name to a place in which the instance may still find no room.
                is_early = self._is(each, Timing.BESIDE) and not self.desired.may_find_no_room
                creates += self._create_and_attach(each, adoption if is_early else [*adoption, *idle])
            elif each.is_attached:
                changes += [*each.delete_duplicates(), *each.updates()]
            else:
                changes += [*each.postpone_expiry(), each.attach(each.waits()), *each.updates()]
        updates, drift = self._updates(
            instance, attachments, [each for each in roll.differences if each not in roll.applied]
        )
        # A broken instance refuses other changes, and a half-replaced one gets its attachments back from the provider.
        # So they are planned once it has been replaced.
        is_unfit = (roll.repairs and instance.status is Status.ERROR) or (roll.replaces and instance.boot_disk == "")
        changes = [] if is_unfit else changes + [step for step in updates if not step.blocks_rollback]
        # An instance starts last, so that it boots with its new volumes and metadata. A suspended one must start first.
        wake, power = (self._power(instance), []) if instance.suspended else ([], self._power(instance))
        rolling = [replace(step, shared=self.shared.resources) for step in roll.steps()]
        last = [*_with_roll(power, rolling), *(step for step in updates if step.blocks_rollback)]
        last = [replace(step, after=(*step.after, *waits, *creates)) for step in last]
        in_turn = _one_at_a_time([*wake, *adoption, *changes, *last], idle)
        start = len(wake) + len(adoption)
        steps = (*in_turn[:start], *creates, *in_turn[start:])
        if steps and TURN in steps[0].after:
            waits.append(TURN)
        return Plan(self.desired, instance, steps, next(iter(waits), None), drift=drift)

    def _attachments(self, instance: Instance | None, expires: int | None) -> list[AttachmentPlanner]:
        planners = []
        for wanted in self.desired.attachments:
            may_have_duplicate = (wanted.kind, wanted.volume_name) in self.may_have_duplicate
            planner = AttachmentPlanner(
                self.request, self.desired, self.observed, wanted, instance, expires, may_have_duplicate
            )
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

    def _shared_waits(self, instance: Instance, roll: RollPlanner) -> list[Wait]:
        shared, is_new = self.shared, self.request.created(instance)
        joins = shared.is_firewall_wanted and (is_new or self.request.update_existing)
        # An instance in service would lose its access for a moment if it moved to a firewall that has no rules yet.
        can_join = shared.is_firewall_ready and (is_new or shared.are_rules_set)
        return [SHARED] if (joins and not can_join) or (roll.replaces and not shared.is_key_ready) else []

    def _update_mark(self, instance: Instance) -> list[Step]:
        if instance.mark is None and self.request.adopt:
            # Without a run, no rollback deletes it. An instance that exists never gains an expiry.
            mark = replace(self.request.mark_for(self.desired), run=None, expires=None)
        elif instance.mark:
            mark = with_asked_power(self.request, self.desired, instance.mark)
            if self.request.update_existing and self.desired.group is not None:
                mark = replace(mark, group=self.desired.group)
        else:
            return []
        return [] if mark == instance.mark else [self._step(Action.MARK, Stage.UPDATE, instance, mark=mark)]

    def _updates(
        self, instance: Instance, attachments: Sequence[AttachmentPlanner], differences: Iterable[Difference]
    ) -> tuple[list[Step], tuple[Difference, ...]]:
        may_update = self.request.update_existing or self.request.created(instance)
        steps, drift = [], []
        for difference in differences:
            if difference.strategy is Strategy.ADDRESS:
                steps.append(self._step(Action.UPDATE, Stage.ADDRESS, instance, difference=difference))
            elif difference.strategy.is_applied and may_update:
                steps.append(self._step(Action.UPDATE, Stage.UPDATE, instance, difference=difference))
            else:
                drift.append(difference)
        return steps, (*drift, *(difference for each in attachments for difference in each.drift()))

    def _power(self, instance: Instance | None) -> list[Step]:
        status = instance.status if instance else Status.BUILDING
        will_run = status in (Status.RUNNING, Status.BUILDING, Status.ERROR)  # A broken one is being replaced.
        if self.desired.goal in (Goal.STARTED, Goal.RESTARTED) and not will_run:
            return [self._step(Action.START, Stage.POWER, instance)]
        if self.desired.goal is Goal.STOPPED and status is not Status.STOPPED:
            return [self._step(Action.STOP, Stage.POWER, instance)]
        return []

    def _step(self, action: Action, stage: Stage, instance: Instance | None, **fields: Any) -> Step:
        return Step.on_instance(action, stage, self.desired, instance, **fields)


def _with_roll(power: list[Step], roll: list[Step]) -> list[Step]:
    """A stop comes before the roll and a start after it, so that the instance does not boot in vain."""
    if any(step.action is Action.START for step in roll):
        return roll
    return [*power, *roll] if power and power[0].action is Action.STOP else [*roll, *power]


def _first_error(attachments: Iterable[AttachmentPlanner]) -> InstanceError | None:
    return next(filter(None, (each.error() for each in attachments)), None)


def _one_at_a_time(steps: Iterable[Step], waits: Sequence[Wait]) -> list[Step]:
    """A cloud makes one change to an instance at a time, so each step comes after the one before it."""
    ordered: list[Step] = []
    for step in steps:
        ordered.append(replace(step, after=(*step.after, *waits, *ordered[-1:])))
    return ordered
