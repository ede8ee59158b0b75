# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The one result shape, for success, failure and check mode."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from ..apply.instance_run import Lane
from ..apply.journal import Answer, Write
from ..model.desired import State
from ..model.errors import Problem, Record, Stage, error_record
from ..model.formatting import some_of
from ..model.observed import Attachment, Instance, Kind, Resource, Status
from ..model.plan import Action, Step
from ..model.request import Policy, Task
from ..plan.instances import senior
from ..plan.teardown import is_kept
from .diff import diff_of
from .message import drift_warnings, tell
from .outcomes import AS_ASKED, Outcome, actual_outcome, predicted_outcome, untouched_outcome
from .records import drift_record, exception_of, instance_facts, resource_record, stray_record


class Mode(Enum):
    REFUSED = auto()  # Nothing was sent.
    PREDICTED = auto()  # Check mode.
    DONE = auto()


@dataclass(frozen=True)
class Report:
    result: Record
    warnings: list[str]
    diff: Record | None = None
    requests: Sequence[Record] = ()

    @property
    def failed(self) -> bool:
        return bool(self.result["errors"])


def report(
    task: Task, lanes: Sequence[Lane], mode: Mode, problems: Sequence[Problem], warnings: Sequence[str], home: str = ""
) -> Report:
    refusals = defaultdict(list)
    for problem in dict.fromkeys(problems):
        refusals[problem.name].append(problem)
    # Under rollback_all, a name that is known to fail stops the real run before its first write.
    doomed = task.on_failure is Policy.ROLLBACK_ALL and any(lane.plan and lane.plan.problem for lane in lanes)
    entries = [_Entry.of(lane, Mode.REFUSED if mode is Mode.PREDICTED and doomed else mode, refusals) for lane in lanes]
    errors = [*refusals[None], *(problem for entry in entries for problem in entry.problems)]
    instances = [entry.record(home) for entry in entries]
    result = {
        "changed": any(entry.changed for entry in entries),
        "names": [lane.spec.name for lane in lanes],
        "instances": instances,
        "summary": {
            outcome.value: [entry.lane.spec.name for entry in entries if entry.outcome is outcome]
            for outcome in Outcome
        },
        "errors": [error_record(problem) for problem in errors],
        "leftovers": [record for entry in entries for record in entry.leftovers()],
        "kept": [record for entry in entries for record in entry.kept()],
        **exception_of(errors),
    }
    steps_left = [step.label for entry in entries for step in entry.steps_left()]
    result["msg"] = tell(task, result, steps_left, refused=mode is Mode.REFUSED, predicted=mode is Mode.PREDICTED)
    all_warnings = [*warnings, *drift_warnings(instances), *_warnings_of_others(lanes), *_warnings_of_unused(entries)]
    return Report(result, all_warnings, diff_of({entry.lane.spec.name: entry.steps_taken() for entry in entries}))


def refusal(task: Task, problems: Sequence[Problem], warnings: Sequence[str]) -> Report:
    """For a task that ends before the cloud is asked."""
    return report(task, [Lane(task, spec) for spec in task.specs], Mode.REFUSED, problems, warnings)


def _warnings_of_others(lanes: Sequence[Lane]) -> list[str]:
    warnings = []
    if taken := [f"{each.kind.value} {each.id}" for lane in lanes if lane.view for each in lane.view.taken]:
        warnings.append(f"Made for these names, but now attached elsewhere and so left alone: {some_of(taken)}")
    if twinned := [lane.spec.name for lane in lanes if lane.reached and lane.view and len(lane.view.instances) > 1]:
        warnings.append(f"Another run has made a twin of these names, and is expected to remove it: {some_of(twinned)}")
    return warnings


def _warnings_of_unused(entries: Sequence[_Entry]) -> list[str]:
    resources = {
        "These volumes carry the mark of an instance, but they are copies or were renamed, so they are never deleted": (
            each for entry in entries for each in entry.copies()
        ),
        "These resources belong to the named instances and are still billed, but they are attached to nothing": (
            each for entry in entries for each in entry.unused()
        ),
        "These resources were made for another name, so they were not deleted. "
        "To delete them, run state: absent for the name that leftovers or kept gives": (
            each for entry in entries for each in entry.of_another_name()
        ),
    }
    labels = {text: [f"{each.kind.value} {each.id}" for each in found] for text, found in resources.items()}
    return [f"{text}: {some_of(found)}" for text, found in labels.items() if found]


@dataclass(frozen=True)
class _Entry:
    """One name's share of the result."""

    lane: Lane
    mode: Mode
    outcome: Outcome
    problems: list[Problem]

    @classmethod
    def of(cls, lane: Lane, mode: Mode, refusals: dict[str | None, list[Problem]]) -> _Entry:
        if mode is Mode.DONE:
            return cls(lane, mode, actual_outcome(lane), lane.problems)
        plan = lane.plan
        problems = [*([plan.problem] if plan and plan.problem else []), *refusals.get(lane.spec.name, ())]
        outcome = predicted_outcome(lane, plan) if mode is Mode.PREDICTED and plan else untouched_outcome(lane)
        return cls(lane, mode, outcome, list(dict.fromkeys(problems)))

    @property
    def changed(self) -> bool:
        if self.mode is Mode.PREDICTED:
            return bool(self.steps_taken())
        return self.lane.journal.changed or any(self.lane.task.made(each) for each in self._resources())

    def record(self, home: str) -> Record:
        lane, instance = self.lane, self._instance()
        facts = instance_facts(instance, lane.view, self._status_without_instance())
        # What may have been deleted since the last look is only among the leftovers.
        doubted = lane.journal.perhaps_deleted if self.outcome is Outcome.UNKNOWN else ()
        resources = [
            resource_record(each, lane.task.made(each)) for each in self._resources() if each.id not in doubted
        ]
        if self.outcome is Outcome.UNKNOWN:
            facts["status"] = Status.UNKNOWN.value
        for write in self._unseen_creates():
            if write.new_id:
                kind = write.step.kind
                resources.append({"kind": kind.value, "id": write.new_id, "name": _name(write), "created": True})
                facts["id"] = facts["id"] or (write.new_id if kind is Kind.INSTANCE else None)
        if self.mode is Mode.PREDICTED and not self.problems:
            facts["status"] = self._predicted_status(Status(facts["status"])).value
        drift = {each.option: each for each in lane.plan.drift}.values() if lane.plan and instance else ()
        return {
            "name": lane.spec.name,
            "group": lane.spec.group or (instance.mark.group if instance and instance.mark else None),
            "outcome": self.outcome.value,
            **facts,
            "location": lane.spec.location or home or None,
            "resources": resources,
            "drift": [drift_record(each) for each in drift],
            "error": error_record(self.problems[0]) if self.problems else None,
        }

    def leftovers(self) -> list[Record]:
        tearing_down = self.lane.task.state is State.ABSENT
        inherited = [_stray_of_another_name(each) for each in self.of_another_name() if not is_kept(each)]
        if self.outcome in AS_ASKED or (self.outcome in (Outcome.PENDING, Outcome.SKIPPED) and not tearing_down):
            return inherited
        name = self.lane.spec.name
        ours = [each for each in self._resources() if self._is_ours(each) and not self.lane.spec.keeps(each)]
        unseen = [write for write in self._unseen_creates() if not (write.step.part and write.step.part.keep)]
        return [
            *(stray_record(each.kind, each.id, each.name, name) for each in ours),
            *(stray_record(each.step.kind, each.new_id, _name(each), name) for each in unseen),
            *inherited,
        ]

    def kept(self) -> list[Record]:
        task = self.lane.task
        inherited = [_stray_of_another_name(each) for each in self.of_another_name() if is_kept(each)]
        if task.state is not State.ABSENT or self.mode is Mode.REFUSED or (task.purge_volumes and task.undo is None):
            return inherited
        doomed = [step.target for step in self.lane.plan.steps] if self.lane.plan else []
        spec = self.lane.spec
        volumes = [
            each for each in self._resources() if self._is_ours(each) and spec.keeps(each) and each not in doomed
        ]
        return [*(stray_record(each.kind, each.id, each.name, spec.name) for each in volumes), *inherited]

    def copies(self) -> list[Attachment]:
        """In a launch, a copy that is in use needs no mention."""
        view, tearing_down = self.lane.view, self.lane.task.state is State.ABSENT
        return (
            [each for each in view.attachments if each.is_copy and (tearing_down or not each.holders)] if view else []
        )

    def unused(self) -> list[Attachment]:
        lane = self.lane
        if lane.task.state is State.ABSENT or self.outcome not in AS_ASKED or not (lane.view and lane.plan):
            return []
        steps = lane.plan.steps
        used = [*(step.target for step in steps), *(fitting.existing for step in steps for fitting in step.fittings)]
        free = (each for each in lane.view.attachments if not each.holders and not each.leaving)
        return [each for each in free if self._is_ours(each) and each not in used]

    def of_another_name(self) -> list[Attachment]:
        """What a deleted instance held under an earlier name, or had on loan."""
        task, view = self.lane.task, self.lane.view
        if task.state is not State.ABSENT or self.mode is Mode.REFUSED or view is None:
            return []
        deleted = self.lane.journal.perhaps_deleted
        seen = (*view.attachments, *(each for each in view.others if deleted.issuperset(each.holders)))
        return [each for each in seen if task.owns(each) and not task.is_marked_for(self.lane.spec, each)]

    def steps_left(self) -> list[Step]:
        if self.outcome is not Outcome.PENDING or self.lane.plan is None:
            return []
        if self.mode is Mode.PREDICTED:
            return [step for step in self.lane.plan.steps if not step.ready and step.kind is not Kind.INSTANCE]
        return [step for step in self.lane.plan.steps if not self.lane.journal.of(step)]

    def steps_taken(self) -> list[Step]:
        if self.mode is Mode.PREDICTED:
            return list(self.lane.plan.steps) if self.lane.plan else []
        writes = [write for write in self.lane.journal if write.answer is Answer.ACCEPTED or write.shown]
        if self.lane.rolled_back:
            writes = [write for write in writes if not write.is_create and write.step.stage is not Stage.ROLLBACK]
        return [] if self.outcome is Outcome.ROLLED_BACK else [write.step for write in writes]

    def _instance(self) -> Instance | None:
        lane = self.lane
        instances = [each for each in self._resources() if isinstance(each, Instance)]
        if self.mode is not Mode.DONE and sum(not each.leaving for each in instances) > 1:
            return None
        if self.mode is Mode.PREDICTED and lane.plan and lane.plan.needs(Action.CREATE, Kind.INSTANCE):
            return None
        return senior(instances) or next(iter(instances), None)

    def _resources(self) -> list[Resource]:
        """All that the last look showed of the name, but for what belongs to another deployment."""
        task, view = self.lane.task, self.lane.view
        if view is None:
            return []
        instances = [each for each in view.instances if each.mark is None or task.owns(each)]
        ids = {each.id for each in instances}
        attachments = [each for each in view.attachments if self._is_ours(each) or ids.intersection(each.holders)]
        return [*instances, *attachments, *(each for each in view.taken if task.made(each))]

    def _is_ours(self, resource: Resource) -> bool:
        task = self.lane.task
        if isinstance(resource, Instance):
            return task.owns(resource) or (task.adopt and resource.mark is None)
        return task.owns_for(self.lane.spec, resource)

    def _unseen_creates(self) -> list[Write]:
        view = self.lane.view
        return [
            write
            for write in self.lane.journal
            if write.is_create and not write.shown and view and not write.is_accounted_for(view.at)
        ]

    def _status_without_instance(self) -> Status:
        view = self.lane.view
        if self.outcome is Outcome.PENDING and self.lane.task.state is not State.ABSENT:
            return Status.BUILDING
        return Status.ABSENT if view is not None and not view.instances else Status.UNKNOWN

    def _predicted_status(self, now: Status) -> Status:
        state = self.lane.task.state
        if self.outcome is Outcome.PENDING:
            return now
        if state is State.ABSENT:
            return Status.ABSENT if self.lane.plan and self.lane.plan.needs(Action.DELETE, Kind.INSTANCE) else now
        if state is State.STOPPED:
            return Status.STOPPED
        return now if state is State.PRESENT and now is Status.STOPPED else Status.RUNNING


def _stray_of_another_name(attachment: Attachment) -> Record:
    owner = attachment.mark.instance if attachment.mark else None
    return stray_record(attachment.kind, attachment.id, attachment.name, owner)


def _name(create: Write) -> str | None:
    return create.step.spec.name if create.step.kind is Kind.INSTANCE else None
