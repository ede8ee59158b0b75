# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""One name's part of the result."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto

from ..apply.instance_run import InstanceRun
from ..apply.journal import Write
from ..model.desired import DesiredInstance
from ..model.errors import InstanceError, Record, Stage, error_record
from ..model.observed import Attachment, Instance, Kind, ObservedState, Resource, Status
from ..model.plan import Action, Difference, Plan, Step
from ..model.request import OnExtra
from ..plan.duplicates import oldest
from .changes import actions_of, applied_steps, planned_steps, shown_steps
from .outcomes import SUCCESSES, Outcome, applied_outcome, planned_outcome, skipped_outcome
from .records import drift_record, instance_facts, leftover_record, resource_record

STATUS_AFTER = {
    Action.CREATE: Status.RUNNING,
    Action.START: Status.RUNNING,
    Action.STOP: Status.STOPPED,
    Action.DELETE: Status.ABSENT,
}


class Mode(Enum):
    REFUSED = auto()  # The task stopped before its first write.
    PLANNED = auto()  # Check mode.
    APPLIED = auto()


class InstanceResult:
    def __init__(
        self,
        run: InstanceRun,
        mode: Mode,
        preflight_errors: Sequence[InstanceError] = (),
        *,
        has_new_rules: bool = False,
        lacks_rules: bool = False,
    ) -> None:
        self.name = run.desired.name
        # Nothing was done to an extra that is only reported, or that the task did not reach.
        is_only_reported = run.request.extras is not None and run.request.extras.action is not OnExtra.DELETE
        if run.desired.is_extra and (is_only_reported or run.skipped):
            mode = Mode.REFUSED
        self.observed = run.observed or ObservedState(0)
        self._run, self._mode = run, mode
        self._request, self._desired, self._plan = run.request, run.desired, run.plan or Plan(run.desired)
        self.errors = list(dict.fromkeys(filter(None, [self._plan.error, *preflight_errors])))
        self._resources = self._own_resources()
        self._steps: list[Step] = []
        if mode is Mode.APPLIED:
            self._steps, self.errors = shown_steps(applied_steps(run)), run.errors
            self.outcome = applied_outcome(run, self._steps)
        elif mode is Mode.PLANNED:
            self._steps = shown_steps(planned_steps(run, self._plan))
            self.outcome = planned_outcome(run, self._plan, self._steps)
        else:
            self.outcome = skipped_outcome(run)
        self._earlier = [InstanceResult(each, mode) for each in run.earlier_places if each.journal]
        elsewhere = (each for each in run.remains if each.desired.location != run.desired.location)
        self.remains = [InstanceResult(each, Mode.REFUSED if each.skipped else mode) for each in elsewhere]
        others = (*self._earlier, *self.remains)
        self.errors = list(dict.fromkeys([*self.errors, *(error for each in others for error in each.errors)]))
        self._has_other_change = has_new_rules or any(each.changed for each in self.remains)
        self.shortfall = run.shortfall
        not_cleaned_up = {each.outcome for each in self._earlier if each.errors} & {Outcome.PARTIAL, Outcome.UNKNOWN}
        if run.shortfall and not self.errors:
            self.outcome = Outcome.FAILED
        elif not_cleaned_up and self.outcome in (Outcome.FAILED, Outcome.ROLLED_BACK, Outcome.SKIPPED):
            self.outcome = Outcome.UNKNOWN if Outcome.UNKNOWN in not_cleaned_up else Outcome.PARTIAL
        elif lacks_rules and self.outcome is Outcome.UNCHANGED:
            self.outcome = Outcome.PARTIAL if has_new_rules else Outcome.SKIPPED
        elif self._has_other_change and self.outcome is Outcome.UNCHANGED:
            self.outcome = Outcome.DELETED if self._desired.is_absent else Outcome.UPDATED

    @property
    def changed(self) -> bool:
        if any(each.changed for each in (*self._earlier, *self.remains)):
            return True
        return bool(self._steps) or self._run.journal.changed or any(map(self._request.created, self._resources))

    @property
    def desired(self) -> DesiredInstance:
        return self._desired

    @property
    def disruptions(self) -> set[Action]:
        return {step.action for step in self._steps if step.action.is_disruptive}

    @property
    def instance(self) -> Instance | None:
        return self._run.instance

    @property
    def drift(self) -> list[Difference]:
        has_drift = self.instance is not None or self.outcome in SUCCESSES
        return list({each.option: each for each in self._plan.drift if has_drift}.values())

    def record(self, default_location: str, shared: Sequence[Record] = ()) -> Record:
        instance = self._instance()
        facts = instance_facts(instance, self.observed)
        # A resource that may have been deleted since the last snapshot is listed only in `leftovers`.
        hidden = self._possibly_deleted() if self.outcome is Outcome.UNKNOWN else ()
        resources = [
            resource_record(each, self._request.created(each)) for each in self._resources if each.id not in hidden
        ]
        for write in self._run.journal.unobserved_creates(self.observed.at):
            if write.new_id:
                kind = write.step.kind
                resources.append({"kind": kind.value, "id": write.new_id, "name": _name(write), "created": True})
                facts["id"] = facts["id"] or (write.new_id if kind is Kind.INSTANCE else None)
        for earlier in self._earlier:
            created = (each for each in earlier.record("")["resources"] if each["created"])
            resources += [each for each in created if each not in resources]
        actions = actions_of(self._steps, instance_exists=instance is not None and not instance.deleting)
        if self._has_other_change and not {"create", "delete"} & set(actions):
            actions = ["delete"] if self._desired.is_absent else list(dict.fromkeys(["update", *actions]))
        return {
            "name": self.name,
            "group": self._desired.group or (instance.mark.group if instance and instance.mark else None),
            "outcome": self.outcome.value,
            "actions": actions,
            **facts,
            "status": self._status(instance).value,
            "location": self._desired.location or default_location or None,
            "availability_zone": (instance.zone if instance else self._desired.zone) or None,
            "resources": [*resources, *shared],
            "drift": [drift_record(each) for each in self.drift],
            "error": error_record(self.errors[0]) if self.errors else None,
        }

    def diff_steps(self) -> list[Step]:
        """What a rollback has reversed is no change."""

        def is_reversed(step: Step) -> bool:
            is_on_new_resource = step.target is not None and self._request.created(step.target)
            return step.action is Action.CREATE or step.stage is Stage.ROLLBACK or is_on_new_resource

        if self.outcome is Outcome.ROLLED_BACK:
            return []
        return [step for step in self._steps if not (self._run.rolled_back and is_reversed(step))]

    def unsent_steps(self) -> list[Step]:
        if self.outcome is not Outcome.PENDING:
            return []
        steps = (step for step in self._plan.steps if step.roll_task is None)
        return [step for step in steps if not self._run.journal.of(step) and step not in self._steps]

    def leftovers(self) -> list[Record]:
        records = self._own_leftovers()
        for earlier in self._earlier:
            older = {each.id for each in earlier.observed.resources if not self._request.created(each)}
            records += [each for each in earlier.leftovers() if each["id"] not in older and each not in records]
        return [*records, *(record for each in self.remains for record in each.leftovers())]

    def _own_leftovers(self) -> list[Record]:
        records = []
        may_stay = self._desired.is_extra or not self._desired.is_absent
        if self.outcome not in SUCCESSES and not (may_stay and self.outcome in (Outcome.PENDING, Outcome.SKIPPED)):
            ours = (each for each in self._resources if self._is_ours(each) and not self._desired.keeps(each))
            records = [leftover_record(each.kind, each.id, each.name, self.name) for each in ours]
            for write in self._run.journal.unobserved_creates(self.observed.at):
                if not (write.step.desired_attachment and write.step.desired_attachment.keep):
                    records.append(leftover_record(write.step.kind, write.new_id, _name(write), self.name))
        return records + self._records_of_other_names(keep=False)

    def kept(self) -> list[Record]:
        records = []
        is_purge = self._request.purge_volumes and self._request.undo is None
        if self._is_teardown and not is_purge:
            to_delete = [step.target for step in self._plan.steps]
            kept = (each for each in self._resources if self._is_ours(each) and self._desired.keeps(each))
            records = [
                leftover_record(each.kind, each.id, each.name, self.name) for each in kept if each not in to_delete
            ]
        elsewhere = [record for each in self.remains for record in each.kept()]
        return records + self._records_of_other_names(keep=True) + elsewhere

    def copies(self) -> list[Attachment]:
        """A launch need not mention a copy that is in use."""
        copies = (each for each in self.observed.attachments if each.is_copy)
        return [each for each in copies if self._desired.is_absent or not each.attached_to]

    def unused(self) -> list[Attachment]:
        if self._desired.is_absent or self.outcome not in SUCCESSES:
            return []
        steps = self._plan.steps
        used = [*(step.target for step in steps), *(each.existing for step in steps for each in step.included)]
        free = (each for each in self.observed.attachments if not each.attached_to and not each.deleting)
        return [each for each in free if self._is_ours(each) and each not in used]

    def of_other_names(self) -> list[Attachment]:
        """What a deleted instance used, but was created for its earlier name or for another instance."""
        deleted = self._run.journal.possibly_deleted
        released = (each for each in self.observed.other_attachments if deleted.issuperset(each.attached_to))
        seen = (*self.observed.attachments, *released) if self._is_teardown else ()
        return [
            each for each in seen if self._request.owns(each) and not self._request.is_marked_for(self._desired, each)
        ]

    @property
    def _is_teardown(self) -> bool:
        return self._desired.is_absent and self._mode is not Mode.REFUSED

    def _possibly_deleted(self) -> set[str]:
        """A replacement deletes a boot disk that it has detached. Such a disk has our mark, but no volume name."""
        journal = self._run.journal
        is_replacing = any(each.step.action is Action.REPLACE and each.may_have_changed_anything for each in journal)
        volumes = (each for each in self.observed.attachments if each.kind is Kind.VOLUME and is_replacing)
        return journal.possibly_deleted | {each.id for each in volumes if each.mark and not each.mark.volume_name}

    def _records_of_other_names(self, *, keep: bool) -> list[Record]:
        attachments = (each for each in self.of_other_names() if each.is_marked_keep == keep)
        return [leftover_record(each.kind, each.id, each.name, each.mark.instance) for each in attachments if each.mark]

    def _instance(self) -> Instance | None:
        instances = [each for each in self._resources if isinstance(each, Instance)]
        if self._mode is not Mode.APPLIED and sum(not each.deleting for each in instances) > 1:
            return None
        if self._mode is Mode.PLANNED and self._plan.needs(Action.CREATE, Kind.INSTANCE):
            return None
        return oldest(instances) or next(iter(instances), None)

    def _status(self, instance: Instance | None) -> Status:
        if self.outcome is Outcome.UNKNOWN:
            return Status.UNKNOWN
        if instance:
            status = instance.status
        elif self.outcome is Outcome.PENDING and not self._desired.is_absent:
            status = Status.BUILDING
        else:
            status = Status.UNKNOWN if self._run.observed is None or self.observed.instances else Status.ABSENT
        if self._mode is Mode.PLANNED and self.outcome in SUCCESSES:
            status = Status.RUNNING if status is Status.BUILDING and self._plan.wait else status
            if instance and status is Status.ERROR and Action.REPLACE in self.disruptions:
                status = Status.STOPPED if instance.roll and not instance.roll.was_running else Status.RUNNING
            for step in self._steps:
                status = STATUS_AFTER.get(step.action, status) if step.kind is Kind.INSTANCE else status
        return status

    def _own_resources(self) -> list[Resource]:
        """All that the last snapshot showed for the name, except what belongs to another deployment."""
        instances = [each for each in self.observed.instances if each.mark is None or self._request.owns(each)]
        ids = {each.id for each in instances}
        attachments = [each for each in self.observed.attachments if self._is_ours(each) or ids & {*each.attached_to}]
        return [*instances, *attachments, *filter(self._request.created, self.observed.attached_elsewhere)]

    def _is_ours(self, resource: Resource) -> bool:
        if isinstance(resource, Instance):
            return self._request.owns(resource) or (self._request.adopt and resource.mark is None)
        return self._request.owns_for(self._desired, resource)


def _name(create: Write) -> str | None:
    return create.step.desired.name if create.step.kind is Kind.INSTANCE else None
