# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The one result shape, for success, failure and check mode."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from ..apply.instance_run import InstanceRun
from ..apply.journal import Write, WriteStatus
from ..model.desired import Goal
from ..model.errors import InstanceError, Record, Stage, error_record
from ..model.formatting import some_of
from ..model.observed import Attachment, Instance, Kind, Resource, Status
from ..model.plan import Action, Step
from ..model.request import OnFailure, Request
from ..plan.instances import oldest
from ..plan.teardown import is_kept
from .diff import diff_of
from .message import drift_warnings, format_message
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
    request: Request,
    instance_runs: Sequence[InstanceRun],
    mode: Mode,
    problems: Sequence[InstanceError],
    warnings: Sequence[str],
    home: str = "",
) -> Report:
    refusals = defaultdict(list)
    for error in dict.fromkeys(problems):
        refusals[error.name].append(error)
    # Under rollback_all, a name that is known to fail stops the real run before its first write.
    doomed = request.on_failure is OnFailure.ROLLBACK_ALL and any(
        instance_run.plan and instance_run.plan.error for instance_run in instance_runs
    )
    entries = [
        _Entry.of(instance_run, Mode.REFUSED if mode is Mode.PREDICTED and doomed else mode, refusals)
        for instance_run in instance_runs
    ]
    errors = [*refusals[None], *(error for entry in entries for error in entry.errors)]
    instances = [entry.record(home) for entry in entries]
    result = {
        "changed": any(entry.changed for entry in entries),
        "names": [instance_run.desired.name for instance_run in instance_runs],
        "instances": instances,
        "summary": {
            outcome.value: [entry.instance_run.desired.name for entry in entries if entry.outcome is outcome]
            for outcome in Outcome
        },
        "errors": [error_record(error) for error in errors],
        "leftovers": [record for entry in entries for record in entry.leftovers()],
        "kept": [record for entry in entries for record in entry.kept()],
        **exception_of(errors),
    }
    steps_left = [step.label for entry in entries for step in entry.steps_left()]
    result["msg"] = format_message(
        request, result, steps_left, refused=mode is Mode.REFUSED, predicted=mode is Mode.PREDICTED
    )
    all_warnings = [
        *warnings,
        *drift_warnings(instances),
        *_warnings_of_others(instance_runs),
        *_warnings_of_unused(entries),
    ]
    return Report(
        result, all_warnings, diff_of({entry.instance_run.desired.name: entry.steps_taken() for entry in entries})
    )


def refusal(request: Request, errors: Sequence[InstanceError], warnings: Sequence[str]) -> Report:
    """For a task that ends before the cloud is asked."""
    return report(
        request,
        [InstanceRun(request, desired) for desired in request.desired_instances],
        Mode.REFUSED,
        errors,
        warnings,
    )


def _warnings_of_others(instance_runs: Sequence[InstanceRun]) -> list[str]:
    warnings = []
    if attached_elsewhere := [
        f"{each.kind.value} {each.id}"
        for instance_run in instance_runs
        if instance_run.observed
        for each in instance_run.observed.attached_elsewhere
    ]:
        warnings.append(
            f"Made for these names, but now attached elsewhere and so left alone: {some_of(attached_elsewhere)}"
        )
    if twinned := [
        instance_run.desired.name
        for instance_run in instance_runs
        if instance_run.reached and instance_run.observed and len(instance_run.observed.instances) > 1
    ]:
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

    instance_run: InstanceRun
    mode: Mode
    outcome: Outcome
    errors: list[InstanceError]

    @classmethod
    def of(cls, instance_run: InstanceRun, mode: Mode, refusals: dict[str | None, list[InstanceError]]) -> _Entry:
        if mode is Mode.DONE:
            return cls(instance_run, mode, actual_outcome(instance_run), instance_run.errors)
        plan = instance_run.plan
        errors = [*([plan.error] if plan and plan.error else []), *refusals.get(instance_run.desired.name, ())]
        outcome = (
            predicted_outcome(instance_run, plan)
            if mode is Mode.PREDICTED and plan
            else untouched_outcome(instance_run)
        )
        return cls(instance_run, mode, outcome, list(dict.fromkeys(errors)))

    @property
    def changed(self) -> bool:
        if self.mode is Mode.PREDICTED:
            return bool(self.steps_taken())
        return self.instance_run.journal.changed or any(
            self.instance_run.request.made(each) for each in self._resources()
        )

    def record(self, home: str) -> Record:
        instance_run, instance = self.instance_run, self._instance()
        facts = instance_facts(instance, instance_run.observed, self._status_without_instance())
        # What may have been deleted since the last look is only among the leftovers.
        doubted = instance_run.journal.perhaps_deleted if self.outcome is Outcome.UNKNOWN else ()
        resources = [
            resource_record(each, instance_run.request.made(each))
            for each in self._resources()
            if each.id not in doubted
        ]
        if self.outcome is Outcome.UNKNOWN:
            facts["status"] = Status.UNKNOWN.value
        for write in self._unseen_creates():
            if write.new_id:
                kind = write.step.kind
                resources.append({"kind": kind.value, "id": write.new_id, "name": _name(write), "created": True})
                facts["id"] = facts["id"] or (write.new_id if kind is Kind.INSTANCE else None)
        if self.mode is Mode.PREDICTED and not self.errors:
            facts["status"] = self._predicted_status(Status(facts["status"])).value
        drift = (
            {each.option: each for each in instance_run.plan.drift}.values() if instance_run.plan and instance else ()
        )
        return {
            "name": instance_run.desired.name,
            "group": instance_run.desired.group or (instance.mark.group if instance and instance.mark else None),
            "outcome": self.outcome.value,
            **facts,
            "location": instance_run.desired.location or home or None,
            "resources": resources,
            "drift": [drift_record(each) for each in drift],
            "error": error_record(self.errors[0]) if self.errors else None,
        }

    def leftovers(self) -> list[Record]:
        tearing_down = self.instance_run.request.state is Goal.ABSENT
        inherited = [_stray_of_another_name(each) for each in self.of_another_name() if not is_kept(each)]
        if self.outcome in AS_ASKED or (self.outcome in (Outcome.PENDING, Outcome.SKIPPED) and not tearing_down):
            return inherited
        name = self.instance_run.desired.name
        ours = [each for each in self._resources() if self._is_ours(each) and not self.instance_run.desired.keeps(each)]
        unseen = [
            write
            for write in self._unseen_creates()
            if not (write.step.desired_attachment and write.step.desired_attachment.keep)
        ]
        return [
            *(stray_record(each.kind, each.id, each.name, name) for each in ours),
            *(stray_record(each.step.kind, each.new_id, _name(each), name) for each in unseen),
            *inherited,
        ]

    def kept(self) -> list[Record]:
        request = self.instance_run.request
        inherited = [_stray_of_another_name(each) for each in self.of_another_name() if is_kept(each)]
        if (
            request.state is not Goal.ABSENT
            or self.mode is Mode.REFUSED
            or (request.purge_volumes and request.undo is None)
        ):
            return inherited
        doomed = [step.target for step in self.instance_run.plan.steps] if self.instance_run.plan else []
        desired = self.instance_run.desired
        volumes = [
            each for each in self._resources() if self._is_ours(each) and desired.keeps(each) and each not in doomed
        ]
        return [*(stray_record(each.kind, each.id, each.name, desired.name) for each in volumes), *inherited]

    def copies(self) -> list[Attachment]:
        """In a launch, a copy that is in use needs no mention."""
        observed, tearing_down = self.instance_run.observed, self.instance_run.request.state is Goal.ABSENT
        return (
            [each for each in observed.attachments if each.is_copy and (tearing_down or not each.attached_to)]
            if observed
            else []
        )

    def unused(self) -> list[Attachment]:
        instance_run = self.instance_run
        if (
            instance_run.request.state is Goal.ABSENT
            or self.outcome not in AS_ASKED
            or not (instance_run.observed and instance_run.plan)
        ):
            return []
        steps = instance_run.plan.steps
        used = [
            *(step.target for step in steps),
            *(inclusion.existing for step in steps for inclusion in step.included),
        ]
        free = (each for each in instance_run.observed.attachments if not each.attached_to and not each.deleting)
        return [each for each in free if self._is_ours(each) and each not in used]

    def of_another_name(self) -> list[Attachment]:
        """What a deleted instance held under an earlier name, or had on loan."""
        request, observed = self.instance_run.request, self.instance_run.observed
        if request.state is not Goal.ABSENT or self.mode is Mode.REFUSED or observed is None:
            return []
        deleted = self.instance_run.journal.perhaps_deleted
        seen = (*observed.attachments, *(each for each in observed.others if deleted.issuperset(each.attached_to)))
        return [
            each for each in seen if request.owns(each) and not request.is_marked_for(self.instance_run.desired, each)
        ]

    def steps_left(self) -> list[Step]:
        if self.outcome is not Outcome.PENDING or self.instance_run.plan is None:
            return []
        if self.mode is Mode.PREDICTED:
            return [step for step in self.instance_run.plan.steps if not step.ready and step.kind is not Kind.INSTANCE]
        return [step for step in self.instance_run.plan.steps if not self.instance_run.journal.of(step)]

    def steps_taken(self) -> list[Step]:
        if self.mode is Mode.PREDICTED:
            return list(self.instance_run.plan.steps) if self.instance_run.plan else []
        writes = [write for write in self.instance_run.journal if write.answer is WriteStatus.ACCEPTED or write.shown]
        if self.instance_run.rolled_back:
            writes = [write for write in writes if not write.is_create and write.step.stage is not Stage.ROLLBACK]
        return [] if self.outcome is Outcome.ROLLED_BACK else [write.step for write in writes]

    def _instance(self) -> Instance | None:
        instance_run = self.instance_run
        instances = [each for each in self._resources() if isinstance(each, Instance)]
        if self.mode is not Mode.DONE and sum(not each.deleting for each in instances) > 1:
            return None
        if self.mode is Mode.PREDICTED and instance_run.plan and instance_run.plan.needs(Action.CREATE, Kind.INSTANCE):
            return None
        return oldest(instances) or next(iter(instances), None)

    def _resources(self) -> list[Resource]:
        """All that the last look showed of the name, but for what belongs to another deployment."""
        request, observed = self.instance_run.request, self.instance_run.observed
        if observed is None:
            return []
        instances = [each for each in observed.instances if each.mark is None or request.owns(each)]
        ids = {each.id for each in instances}
        attachments = [
            each for each in observed.attachments if self._is_ours(each) or ids.intersection(each.attached_to)
        ]
        return [*instances, *attachments, *(each for each in observed.attached_elsewhere if request.made(each))]

    def _is_ours(self, resource: Resource) -> bool:
        request = self.instance_run.request
        if isinstance(resource, Instance):
            return request.owns(resource) or (request.adopt and resource.mark is None)
        return request.owns_for(self.instance_run.desired, resource)

    def _unseen_creates(self) -> list[Write]:
        observed = self.instance_run.observed
        return [
            write
            for write in self.instance_run.journal
            if write.is_create and not write.shown and observed and not write.is_accounted_for(observed.at)
        ]

    def _status_without_instance(self) -> Status:
        observed = self.instance_run.observed
        if self.outcome is Outcome.PENDING and self.instance_run.request.state is not Goal.ABSENT:
            return Status.BUILDING
        return Status.ABSENT if observed is not None and not observed.instances else Status.UNKNOWN

    def _predicted_status(self, now: Status) -> Status:
        state = self.instance_run.request.state
        if self.outcome is Outcome.PENDING:
            return now
        if state is Goal.ABSENT:
            return (
                Status.ABSENT
                if self.instance_run.plan and self.instance_run.plan.needs(Action.DELETE, Kind.INSTANCE)
                else now
            )
        if state is Goal.STOPPED:
            return Status.STOPPED
        return now if state is Goal.PRESENT and now is Status.STOPPED else Status.RUNNING


def _stray_of_another_name(attachment: Attachment) -> Record:
    owner = attachment.mark.instance if attachment.mark else None
    return stray_record(attachment.kind, attachment.id, attachment.name, owner)


def _name(create: Write) -> str | None:
    return create.step.desired.name if create.step.kind is Kind.INSTANCE else None
