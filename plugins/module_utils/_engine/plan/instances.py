# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""From what is wanted and what is seen to the steps that remain. Pure: a first run and a rerun differ only in input."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from ..model.capabilities import Timing, Traits
from ..model.desired import Part, Spec, State
from ..model.errors import Code, Fault, Problem, Stage
from ..model.observed import Attachment, Instance, Kind, Resource, Status, View
from ..model.plan import Action, Difference, Fitting, Fix, Plan, Step, Wait
from ..model.request import Task
from .ownership import objection_to_writing, of_another_deployment
from .teardown import is_kept, removal

Compare = Callable[[Spec, Instance, View], Iterable[Difference]]

PART_STAGES = {Kind.ADDRESS: Stage.ADDRESS, Kind.VOLUME: Stage.VOLUME}


@dataclass(frozen=True)
class Memory:
    """The little that planning needs to know of this run's own writes."""

    created_instance: bool = False
    # The (kind, slot) of each create of ours for which a lagging list may still hide an older twin.
    provisional: frozenset[tuple[Kind, str | None]] = frozenset()


def senior(instances: Iterable[Instance]) -> Instance | None:
    """The twin that stays. Every controller picks the same one."""
    return min((each for each in instances if not each.leaving), key=_age, default=None)


def _age(resource: Resource) -> tuple[str, str]:
    return resource.created_at, resource.id


def plan_launch(task: Task, traits: Traits, compare: Compare, spec: Spec, view: View, memory: Memory) -> Plan:
    return _Planner(task, traits, compare, spec, view, memory).plan()


@dataclass
class _Planner:
    task: Task
    traits: Traits
    compare: Compare
    spec: Spec
    view: View
    memory: Memory

    def plan(self) -> Plan:
        instance = senior(self.view.instances)
        twins = [each for each in self.view.instances if each is not instance and self.task.made(each)]
        standing = [each for each in self.view.instances if not each.leaving]
        if len(standing) > 1 and any(each.status is Status.BUILDING for each in standing):
            # Creation times are not final during a build, and all controllers must compare the same ones.
            return Plan(self.spec, instance, wait=Wait(Stage.BOOT, "the instance and its twin to boot"))
        if twins and instance:
            steps = [step for twin in twins for step in removal(self.spec, twin, Stage.CREATE)]
            return Plan(self.spec, instance, tuple(steps), Wait(Stage.CREATE, "its twin to be deleted"))
        if instance is None:
            return self._from_nothing(None)
        if fault := of_another_deployment(self.task, instance):
            return Plan(self.spec, problem=Problem(self.spec.name, Stage.CREATE, fault))
        if self._is_to_be_recreated(instance):
            return self._from_nothing(instance)
        if problem := self._ailment(instance):
            return Plan(self.spec, instance, problem=problem)
        plan = self._completing(instance)
        if plan.steps and (fault := objection_to_writing(self.task, instance, plan.steps[0].label)):
            return Plan(self.spec, instance, problem=Problem(self.spec.name, Stage.UPDATE, fault), drift=plan.drift)
        return plan

    def _is_to_be_recreated(self, instance: Instance) -> bool:
        failed = instance.status is Status.ERROR and instance.never_booted
        return failed and self.task.recreate_failed and self.task.owns(instance) and not self.memory.created_instance

    def _ailment(self, instance: Instance) -> Problem | None:
        if instance.name != self.spec.name:
            message = f"The cloud calls the instance {instance.name!r} (id {instance.id}), not what was asked."
            hint = "Rename it, or delete it with undo: a rerun would not find it."
            return Problem(self.spec.name, Stage.CREATE, Fault(Code.PROVIDER, message, hint))
        if instance.status is not Status.ERROR:
            return None
        fault = instance.fault or Fault(Code.PROVIDER, "The instance is in error, and the cloud does not say why.")
        if instance.never_booted and self.task.owns(instance):
            mend = "Once the cause is gone, recreate_failed: true replaces an instance that never booted."
        else:
            mend = "Repair the instance, or remove it with state: absent."
        return Problem(self.spec.name, Stage.BOOT, replace(fault, hint=f"{fault.hint or ''} {mend}".strip()))

    def _from_nothing(self, failed: Instance | None) -> Plan:
        in_the_way = failed is not None or bool(self.view.instances)
        wait = Wait(Stage.CREATE, "the old instance to be deleted") if in_the_way else None
        first = removal(self.spec, failed, Stage.CREATE) if failed else []
        later: list[Step] = []
        fittings = []
        for part in self.spec.parts:
            candidates = self._candidates(part, None)
            if problem := self._part_problem(part, candidates):
                return Plan(self.spec, failed, problem=problem)
            existing = candidates[0] if candidates else None
            fittings.append(Fitting(part, self.task.mark_for(self.spec, part), existing))
            if existing and (existing.busy or existing.leaving or existing.holders):
                wait = wait or self._wait_for(part)
            elif existing is None and self.traits.timing[part.kind] is Timing.BEFORE:
                first.append(self._create_part(part, None, ready=not in_the_way))
            elif existing is None:
                later.append(self._create_part(part, None, ready=False))
        create = Step(
            action=Action.CREATE,
            kind=Kind.INSTANCE,
            stage=Stage.CREATE,
            spec=self.spec,
            ready=not first and wait is None,
            mark=self.task.mark_for(self.spec),
            fittings=tuple(fittings),
        )
        return Plan(self.spec, failed, (*first, create, *later), wait)

    def _completing(self, instance: Instance) -> Plan:
        instance_wait = self._wait_for_instance(instance)
        wait = instance_wait
        at_once: list[Step] = []
        in_turn = self._remark(instance)  # A cloud does one thing to an instance at a time.
        adopting = instance.mark is None and bool(in_turn)
        for part in self.spec.parts:
            candidates = self._candidates(part, instance)
            if problem := self._part_problem(part, candidates):
                return Plan(self.spec, instance, problem=problem)
            if not candidates and part.any_public and instance.public_ip:
                continue
            if not candidates:
                can_overlap_boot = self.traits.timing[part.kind] is Timing.BESIDE
                ready = not adopting and (instance_wait is None or can_overlap_boot)
                at_once.append(self._create_part(part, instance, ready))
                continue
            keeper = candidates[0]
            part_wait = self._wait_for_part(part, keeper, instance)
            wait = wait or part_wait
            if instance.id in keeper.holders:
                in_turn += self._tidy(part, instance, keeper, candidates[1:])
            else:
                in_turn.append(self._step(Action.ATTACH, instance, keeper, part=part, ready=part_wait is None))
        updates, drift = self._updates(instance)
        in_turn += [step for step in updates if not step.comes_last]
        closing = [step for step in updates if step.comes_last]
        if instance.dormant:
            in_turn = self._power(instance) + in_turn
        else:  # It should boot with its new volumes and metadata.
            closing = self._power(instance) + closing
        in_turn += [replace(step, ready=wait is None and not at_once) for step in closing]
        in_turn = [
            replace(step, ready=step.ready and turn == 0 and instance_wait is None) for turn, step in enumerate(in_turn)
        ]
        steps = (*in_turn[:1], *at_once, *in_turn[1:]) if adopting else (*at_once, *in_turn)
        return Plan(self.spec, instance, steps, wait, drift=drift)

    def _wait_for_instance(self, instance: Instance) -> Wait | None:
        if instance.status is Status.BUILDING:
            return Wait(Stage.BOOT, "the instance to boot")
        if instance.busy:
            return Wait(Stage.UPDATE, "the cloud to finish its work on the instance")
        if (Kind.INSTANCE, None) in self.memory.provisional:
            return Wait(Stage.CREATE, "any twin to show", timed=False)
        return None

    def _wait_for_part(self, part: Part, keeper: Attachment, instance: Instance) -> Wait | None:
        attached = instance.id in keeper.holders
        if keeper.busy or keeper.leaving or (keeper.holders and not attached):
            return self._wait_for(part)
        if not attached and (part.kind, part.slot) in self.memory.provisional:
            return Wait(PART_STAGES[part.kind], "any twin to show", timed=False)
        return None

    def _wait_for(self, part: Part) -> Wait:
        return Wait(PART_STAGES[part.kind], f"the {part.label} to be ready")

    def _candidates(self, part: Part, instance: Instance | None) -> list[Attachment]:
        """What could serve as this part, the one to keep first."""

        def is_attached(attachment: Attachment) -> bool:
            return instance is not None and instance.id in attachment.holders

        def fits(attachment: Attachment) -> bool:
            if not part.matches(attachment):
                return False
            return is_attached(attachment) or (not part.brought and self.task.is_marked_for(self.spec, attachment))

        def rank(attachment: Attachment) -> tuple[object, ...]:
            # With no age to go by, ours is the younger: the other may be from a run that was killed.
            presumed_young = not attachment.created_at and not is_attached(attachment) and self.task.made(attachment)
            return not is_attached(attachment), attachment.leaving, presumed_young, _age(attachment)

        fitting = sorted(filter(fits, self.view.attachments), key=rank)
        originals = [each for each in fitting if is_attached(each) or not each.is_copy]
        if originals or self._on_loan(part):
            return originals
        # A kept volume that survives only under another name was renamed or restored, and still holds the data.
        return [each for each in fitting if is_kept(each)]

    def _on_loan(self, part: Part) -> Attachment | None:
        """The part's kept volume, if it is attached elsewhere. A renamed instance keeps its own volumes for good."""
        renamed = {each.id for each in self.view.holders if self.task.is_marked_for(self.spec, each)}
        volumes = (each for each in self.view.taken if part.matches(each) and is_kept(each) and not each.is_copy)
        return next((each for each in volumes if not renamed.intersection(each.holders)), None)

    def _part_problem(self, part: Part, candidates: list[Attachment]) -> Problem | None:
        if not candidates and (lent := self._on_loan(part)):
            names = [
                f"the instance {each.name!r} (id {each.id})" for each in self.view.holders if each.id in lent.holders
            ]
            holder = " and ".join(names) or "something else"
            message = f"The data volume {part.slot!r} (id {lent.id}) is attached to {holder}."
            hint = "Detach it there, and run the task again. A blank volume is never made in its place."
            return Problem(self.spec.name, Stage.VOLUME, Fault(Code.CONFLICT, message, hint))
        if not candidates:
            return None
        keeper, stage = candidates[0], PART_STAGES[part.kind]
        earlier = [each.id for each in candidates if not self.task.made(each) and not each.leaving]
        if part.kind is Kind.VOLUME and not keeper.holders and len(earlier) > 1:
            message = f"More than one volume is marked as this instance's {part.slot!r}: {', '.join(earlier)}."
            return Problem(self.spec.name, stage, Fault(Code.AMBIGUOUS, message, "Attach the right one by hand."))
        if keeper.fault and not keeper.leaving:
            hint = keeper.fault.hint or f"Delete the broken {part.kind.value}, and a rerun makes a new one."
            return Problem(self.spec.name, stage, replace(keeper.fault, hint=hint))
        return None

    def _tidy(self, part: Part, instance: Instance, keeper: Attachment, twins: list[Attachment]) -> list[Step]:
        """A part is in place: remove this run's twins of it, and bring its `keep` up to date."""
        stage = PART_STAGES[part.kind]
        steps = [step for twin in twins if self.task.made(twin) for step in removal(self.spec, twin, stage, instance)]
        if keeper.mark and self.task.update_existing and self._has_other_keep(part, keeper):
            steps.append(
                self._step(Action.MARK, instance, keeper, part=part, mark=replace(keeper.mark, keep=part.keep))
            )
        return steps

    def _has_other_keep(self, part: Part, volume: Attachment) -> bool:
        return self.task.owns_for(self.spec, volume) and is_kept(volume) != part.keep

    def _remark(self, instance: Instance) -> list[Step]:
        if instance.mark is None and self.task.adopt:
            mark = replace(self.task.mark_for(self.spec), run=None)  # Not made by this run, so never rolled back.
        elif instance.mark and self.task.update_existing and self.spec.group not in (None, instance.mark.group):
            mark = replace(instance.mark, group=self.spec.group)
        else:
            return []
        return [self._step(Action.MARK, instance, instance, mark=mark)]

    def _updates(self, instance: Instance) -> tuple[list[Step], tuple[Difference, ...]]:
        may_update = self.task.update_existing or self.task.made(instance)
        steps, drift = [], []
        for difference in (*self.compare(self.spec, instance, self.view), *self._part_drift(instance)):
            if difference.fix is Fix.ADDRESS or (may_update and difference.fix is not Fix.NEVER):
                step = self._step(Action.UPDATE, instance, instance, difference=difference)
                steps.append(replace(step, stage=Stage.ADDRESS) if difference.fix is Fix.ADDRESS else step)
            else:
                drift.append(difference)
        return steps, tuple(drift)

    def _part_drift(self, instance: Instance) -> Iterable[Difference]:
        for part in self.spec.parts:
            for existing in self._candidates(part, instance)[:1] if part.kind is Kind.VOLUME else ():
                if existing.size and existing.size != part.size:
                    yield Difference(f"data_volumes.{part.slot}.size", part.size, existing.size)
                if not self.task.update_existing and self._has_other_keep(part, existing):
                    yield Difference(f"data_volumes.{part.slot}.keep", part.keep, not part.keep)

    def _power(self, instance: Instance) -> list[Step]:
        if self.task.state is State.STARTED and instance.status not in (Status.RUNNING, Status.BUILDING):
            action = Action.START
        elif self.task.state is State.STOPPED and instance.status is not Status.STOPPED:
            action = Action.STOP
        else:
            return []
        return [replace(self._step(action, instance, instance), stage=Stage.POWER)]

    def _create_part(self, part: Part, instance: Instance | None, ready: bool) -> Step:
        return Step(
            action=Action.CREATE,
            kind=part.kind,
            stage=PART_STAGES[part.kind],
            spec=self.spec,
            ready=ready,
            instance=instance,
            part=part,
            mark=self.task.mark_for(self.spec, part),
        )

    def _step(self, action: Action, instance: Instance, target: Resource, **details: Any) -> Step:
        stage = PART_STAGES.get(target.kind, Stage.UPDATE)
        return Step(
            action=action, kind=target.kind, stage=stage, spec=self.spec, instance=instance, target=target, **details
        )
