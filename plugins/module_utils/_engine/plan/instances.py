# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""From what is wanted and what is seen to the steps that remain. Pure: a first run and a rerun differ only in input."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from ..model.capabilities import Capabilities, Timing
from ..model.desired import DesiredAttachment, DesiredInstance, Goal
from ..model.errors import Code, ErrorDetail, InstanceError, Stage
from ..model.observed import Attachment, Instance, Kind, ObservedState, Resource, Status
from ..model.plan import Action, Difference, IncludedAttachment, Plan, Step, Strategy, Wait
from ..model.request import Request
from .ownership import check_deployment, check_writable
from .teardown import is_kept, removal

Compare = Callable[[DesiredInstance, Instance, ObservedState], Iterable[Difference]]

PART_STAGES = {Kind.ADDRESS: Stage.ADDRESS, Kind.VOLUME: Stage.VOLUME}


@dataclass(frozen=True)
class Memory:
    """The little that planning needs to know of this run's own writes."""

    created_instance: bool = False
    # The (kind, slot) of each create of ours for which a lagging list may still hide an older twin.
    provisional: frozenset[tuple[Kind, str | None]] = frozenset()


def oldest(instances: Iterable[Instance]) -> Instance | None:
    """The twin that stays. Every controller picks the same one."""
    return min((each for each in instances if not each.deleting), key=_age, default=None)


def _age(resource: Resource) -> tuple[str, str]:
    return resource.created_at, resource.id


def plan_launch(
    request: Request,
    capabilities: Capabilities,
    compare: Compare,
    desired: DesiredInstance,
    observed: ObservedState,
    memory: Memory,
) -> Plan:
    return _Planner(request, capabilities, compare, desired, observed, memory).plan()


@dataclass
class _Planner:
    request: Request
    capabilities: Capabilities
    compare: Compare
    desired: DesiredInstance
    observed: ObservedState
    memory: Memory

    def plan(self) -> Plan:
        instance = oldest(self.observed.instances)
        twins = [each for each in self.observed.instances if each is not instance and self.request.made(each)]
        standing = [each for each in self.observed.instances if not each.deleting]
        if len(standing) > 1 and any(each.status is Status.BUILDING for each in standing):
            # Creation times are not final during a build, and all controllers must compare the same ones.
            return Plan(self.desired, instance, wait=Wait(Stage.BOOT, "the instance and its twin to boot"))
        if twins and instance:
            steps = [step for twin in twins for step in removal(self.desired, twin, Stage.CREATE)]
            return Plan(self.desired, instance, tuple(steps), Wait(Stage.CREATE, "its twin to be deleted"))
        if instance is None:
            return self._from_nothing(None)
        if detail := check_deployment(self.request, instance):
            return Plan(self.desired, error=InstanceError(self.desired.name, Stage.CREATE, detail))
        if self._is_to_be_recreated(instance):
            return self._from_nothing(instance)
        if error := self._ailment(instance):
            return Plan(self.desired, instance, error=error)
        plan = self._completing(instance)
        if plan.steps and (detail := check_writable(self.request, instance, plan.steps[0].label)):
            return Plan(
                self.desired, instance, error=InstanceError(self.desired.name, Stage.UPDATE, detail), drift=plan.drift
            )
        return plan

    def _is_to_be_recreated(self, instance: Instance) -> bool:
        failed = instance.status is Status.ERROR and instance.never_booted
        return (
            failed and self.request.recreate_failed and self.request.owns(instance) and not self.memory.created_instance
        )

    def _ailment(self, instance: Instance) -> InstanceError | None:
        if instance.name != self.desired.name:
            message = f"The cloud calls the instance {instance.name!r} (id {instance.id}), not what was asked."
            hint = "Rename it, or delete it with undo: a rerun would not find it."
            return InstanceError(self.desired.name, Stage.CREATE, ErrorDetail(Code.PROVIDER, message, hint))
        if instance.status is not Status.ERROR:
            return None
        detail = instance.health_error or ErrorDetail(
            Code.PROVIDER, "The instance is in error, and the cloud does not say why."
        )
        if instance.never_booted and self.request.owns(instance):
            mend = "Once the cause is gone, recreate_failed: true replaces an instance that never booted."
        else:
            mend = "Repair the instance, or remove it with state: absent."
        return InstanceError(self.desired.name, Stage.BOOT, replace(detail, hint=f"{detail.hint or ''} {mend}".strip()))

    def _from_nothing(self, failed: Instance | None) -> Plan:
        in_the_way = failed is not None or bool(self.observed.instances)
        wait = Wait(Stage.CREATE, "the old instance to be deleted") if in_the_way else None
        first = removal(self.desired, failed, Stage.CREATE) if failed else []
        later: list[Step] = []
        included = []
        for desired_attachment in self.desired.attachments:
            candidates = self._candidates(desired_attachment, None)
            if error := self._part_problem(desired_attachment, candidates):
                return Plan(self.desired, failed, error=error)
            existing = candidates[0] if candidates else None
            included.append(
                IncludedAttachment(
                    desired_attachment, self.request.mark_for(self.desired, desired_attachment), existing
                )
            )
            if existing and (existing.busy or existing.deleting or existing.attached_to):
                wait = wait or self._wait_for(desired_attachment)
            elif existing is None and self.capabilities.timing[desired_attachment.kind] is Timing.BEFORE:
                first.append(self._create_part(desired_attachment, None, ready=not in_the_way))
            elif existing is None:
                later.append(self._create_part(desired_attachment, None, ready=False))
        create = Step(
            action=Action.CREATE,
            kind=Kind.INSTANCE,
            stage=Stage.CREATE,
            desired=self.desired,
            ready=not first and wait is None,
            mark=self.request.mark_for(self.desired),
            included=tuple(included),
        )
        return Plan(self.desired, failed, (*first, create, *later), wait)

    def _completing(self, instance: Instance) -> Plan:
        instance_wait = self._wait_for_instance(instance)
        wait = instance_wait
        at_once: list[Step] = []
        in_turn = self._remark(instance)  # A cloud does one thing to an instance at a time.
        adopting = instance.mark is None and bool(in_turn)
        for desired_attachment in self.desired.attachments:
            candidates = self._candidates(desired_attachment, instance)
            if error := self._part_problem(desired_attachment, candidates):
                return Plan(self.desired, instance, error=error)
            if not candidates and desired_attachment.any_public and instance.public_ip:
                continue
            if not candidates:
                can_overlap_boot = self.capabilities.timing[desired_attachment.kind] is Timing.BESIDE
                ready = not adopting and (instance_wait is None or can_overlap_boot)
                at_once.append(self._create_part(desired_attachment, instance, ready))
                continue
            keeper = candidates[0]
            part_wait = self._wait_for_part(desired_attachment, keeper, instance)
            wait = wait or part_wait
            if instance.id in keeper.attached_to:
                in_turn += self._tidy(desired_attachment, instance, keeper, candidates[1:])
            else:
                in_turn.append(
                    self._step(
                        Action.ATTACH, instance, keeper, desired_attachment=desired_attachment, ready=part_wait is None
                    )
                )
        updates, drift = self._updates(instance)
        in_turn += [step for step in updates if not step.comes_last]
        closing = [step for step in updates if step.comes_last]
        if instance.suspended:
            in_turn = self._power(instance) + in_turn
        else:  # It should boot with its new volumes and metadata.
            closing = self._power(instance) + closing
        in_turn += [replace(step, ready=wait is None and not at_once) for step in closing]
        in_turn = [
            replace(step, ready=step.ready and turn == 0 and instance_wait is None) for turn, step in enumerate(in_turn)
        ]
        steps = (*in_turn[:1], *at_once, *in_turn[1:]) if adopting else (*at_once, *in_turn)
        return Plan(self.desired, instance, steps, wait, drift=drift)

    def _wait_for_instance(self, instance: Instance) -> Wait | None:
        if instance.status is Status.BUILDING:
            return Wait(Stage.BOOT, "the instance to boot")
        if instance.busy:
            return Wait(Stage.UPDATE, "the cloud to finish its work on the instance")
        if (Kind.INSTANCE, None) in self.memory.provisional:
            return Wait(Stage.CREATE, "any twin to show", timed=False)
        return None

    def _wait_for_part(
        self, desired_attachment: DesiredAttachment, keeper: Attachment, instance: Instance
    ) -> Wait | None:
        attached = instance.id in keeper.attached_to
        if keeper.busy or keeper.deleting or (keeper.attached_to and not attached):
            return self._wait_for(desired_attachment)
        if not attached and (desired_attachment.kind, desired_attachment.volume_name) in self.memory.provisional:
            return Wait(PART_STAGES[desired_attachment.kind], "any twin to show", timed=False)
        return None

    def _wait_for(self, desired_attachment: DesiredAttachment) -> Wait:
        return Wait(PART_STAGES[desired_attachment.kind], f"the {desired_attachment.label} to be ready")

    def _candidates(self, desired_attachment: DesiredAttachment, instance: Instance | None) -> list[Attachment]:
        """What could serve as this part, the one to keep first."""

        def is_attached(attachment: Attachment) -> bool:
            return instance is not None and instance.id in attachment.attached_to

        def fits(attachment: Attachment) -> bool:
            if not desired_attachment.matches(attachment):
                return False
            return is_attached(attachment) or (
                not desired_attachment.user_supplied and self.request.is_marked_for(self.desired, attachment)
            )

        def rank(attachment: Attachment) -> tuple[object, ...]:
            # With no age to go by, ours is the younger: the other may be from a run that was killed.
            presumed_young = not attachment.created_at and not is_attached(attachment) and self.request.made(attachment)
            return not is_attached(attachment), attachment.deleting, presumed_young, _age(attachment)

        inclusion = sorted(filter(fits, self.observed.attachments), key=rank)
        originals = [each for each in inclusion if is_attached(each) or not each.is_copy]
        if originals or self._on_loan(desired_attachment):
            return originals
        # A kept volume that survives only under another name was renamed or restored, and still holds the data.
        return [each for each in inclusion if is_kept(each)]

    def _on_loan(self, desired_attachment: DesiredAttachment) -> Attachment | None:
        """The part's kept volume, if it is attached elsewhere. A renamed instance keeps its own volumes for good."""
        renamed = {each.id for each in self.observed.other_instances if self.request.is_marked_for(self.desired, each)}
        volumes = (
            each
            for each in self.observed.attached_elsewhere
            if desired_attachment.matches(each) and is_kept(each) and not each.is_copy
        )
        return next((each for each in volumes if not renamed.intersection(each.attached_to)), None)

    def _part_problem(
        self, desired_attachment: DesiredAttachment, candidates: list[Attachment]
    ) -> InstanceError | None:
        if not candidates and (lent := self._on_loan(desired_attachment)):
            names = [
                f"the instance {each.name!r} (id {each.id})"
                for each in self.observed.other_instances
                if each.id in lent.attached_to
            ]
            holder = " and ".join(names) or "something else"
            message = f"The data volume {desired_attachment.volume_name!r} (id {lent.id}) is attached to {holder}."
            hint = "Detach it there, and run the task again. A blank volume is never made in its place."
            return InstanceError(self.desired.name, Stage.VOLUME, ErrorDetail(Code.CONFLICT, message, hint))
        if not candidates:
            return None
        keeper, stage = candidates[0], PART_STAGES[desired_attachment.kind]
        earlier = [each.id for each in candidates if not self.request.made(each) and not each.deleting]
        if desired_attachment.kind is Kind.VOLUME and not keeper.attached_to and len(earlier) > 1:
            message = f"More than one volume is marked as this instance's {desired_attachment.volume_name!r}: {', '.join(earlier)}."
            return InstanceError(
                self.desired.name, stage, ErrorDetail(Code.AMBIGUOUS, message, "Attach the right one by hand.")
            )
        if keeper.health_error and not keeper.deleting:
            hint = (
                keeper.health_error.hint
                or f"Delete the broken {desired_attachment.kind.value}, and a rerun makes a new one."
            )
            return InstanceError(self.desired.name, stage, replace(keeper.health_error, hint=hint))
        return None

    def _tidy(
        self, desired_attachment: DesiredAttachment, instance: Instance, keeper: Attachment, twins: list[Attachment]
    ) -> list[Step]:
        """A part is in place: remove this run's twins of it, and bring its `keep` up to date."""
        stage = PART_STAGES[desired_attachment.kind]
        steps = [
            step for twin in twins if self.request.made(twin) for step in removal(self.desired, twin, stage, instance)
        ]
        if keeper.mark and self.request.update_existing and self._has_other_keep(desired_attachment, keeper):
            steps.append(
                self._step(
                    Action.MARK,
                    instance,
                    keeper,
                    desired_attachment=desired_attachment,
                    mark=replace(keeper.mark, keep=desired_attachment.keep),
                )
            )
        return steps

    def _has_other_keep(self, desired_attachment: DesiredAttachment, volume: Attachment) -> bool:
        return self.request.owns_for(self.desired, volume) and is_kept(volume) != desired_attachment.keep

    def _remark(self, instance: Instance) -> list[Step]:
        if instance.mark is None and self.request.adopt:
            mark = replace(self.request.mark_for(self.desired), run=None)  # Not made by this run, so never rolled back.
        elif instance.mark and self.request.update_existing and self.desired.group not in (None, instance.mark.group):
            mark = replace(instance.mark, group=self.desired.group)
        else:
            return []
        return [self._step(Action.MARK, instance, instance, mark=mark)]

    def _updates(self, instance: Instance) -> tuple[list[Step], tuple[Difference, ...]]:
        may_update = self.request.update_existing or self.request.made(instance)
        steps, drift = [], []
        for difference in (*self.compare(self.desired, instance, self.observed), *self._part_drift(instance)):
            if difference.strategy is Strategy.ADDRESS or (may_update and difference.strategy is not Strategy.REPORT):
                step = self._step(Action.UPDATE, instance, instance, difference=difference)
                steps.append(replace(step, stage=Stage.ADDRESS) if difference.strategy is Strategy.ADDRESS else step)
            else:
                drift.append(difference)
        return steps, tuple(drift)

    def _part_drift(self, instance: Instance) -> Iterable[Difference]:
        for desired_attachment in self.desired.attachments:
            for existing in (
                self._candidates(desired_attachment, instance)[:1] if desired_attachment.kind is Kind.VOLUME else ()
            ):
                if existing.size and existing.size != desired_attachment.size:
                    yield Difference(
                        f"data_volumes.{desired_attachment.volume_name}.size", desired_attachment.size, existing.size
                    )
                if not self.request.update_existing and self._has_other_keep(desired_attachment, existing):
                    yield Difference(
                        f"data_volumes.{desired_attachment.volume_name}.keep",
                        desired_attachment.keep,
                        not desired_attachment.keep,
                    )

    def _power(self, instance: Instance) -> list[Step]:
        if self.request.state is Goal.STARTED and instance.status not in (Status.RUNNING, Status.BUILDING):
            action = Action.START
        elif self.request.state is Goal.STOPPED and instance.status is not Status.STOPPED:
            action = Action.STOP
        else:
            return []
        return [replace(self._step(action, instance, instance), stage=Stage.POWER)]

    def _create_part(self, desired_attachment: DesiredAttachment, instance: Instance | None, ready: bool) -> Step:
        return Step(
            action=Action.CREATE,
            kind=desired_attachment.kind,
            stage=PART_STAGES[desired_attachment.kind],
            desired=self.desired,
            ready=ready,
            instance=instance,
            desired_attachment=desired_attachment,
            mark=self.request.mark_for(self.desired, desired_attachment),
        )

    def _step(self, action: Action, instance: Instance, target: Resource, **details: Any) -> Step:
        stage = PART_STAGES.get(target.kind, Stage.UPDATE)
        return Step(
            action=action,
            kind=target.kind,
            stage=stage,
            desired=self.desired,
            instance=instance,
            target=target,
            **details,
        )
