# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The state of one name during a run."""

from __future__ import annotations

import copy
import math
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from ..model.desired import DesiredInstance, Goal
from ..model.errors import Code, InstanceError
from ..model.marks import RollStage
from ..model.observed import ATTACHMENT_KINDS, Instance, Kind, ObservedState, Ref
from ..model.plan import TURN, Action, Plan, Step, StepKey
from ..model.request import OnDrift, Request
from ..observe.observer import Query, Snapshot
from ..plan.duplicates import oldest
from ..plan.roll import RollProgress
from .journal import Journal, Write, WriteStatus


class Phase(Enum):
    HELD = auto()  # Waits for other runs. For example, an extra is deleted only after every named instance is ready.
    APPLYING = auto()
    RESTORING = auto()  # A roll has failed, and the instance is brought back up.
    ROLLING_BACK = auto()
    DRAINING = auto()  # Sends no more writes, but keeps reading until it knows the outcome of those that it sent.
    DONE = auto()


@dataclass(eq=False)
class InstanceRun:
    request: Request
    desired: DesiredInstance
    journal: Journal = field(default_factory=Journal)
    observed: ObservedState | None = None  # None until the first snapshot.
    plan: Plan | None = None  # The latest plan towards the goal. A rollback does not replace it.
    planned: dict[StepKey, Step] = field(default_factory=dict)  # Every step so far, as it was first planned.
    phase: Phase = Phase.APPLYING
    errors: list[InstanceError] = field(default_factory=list)
    queued: list[Step] = field(default_factory=list)
    succeeded: bool = False
    pending: bool = False  # The task does not wait, and the cloud is still working.
    rolled_back: bool = False  # A rollback ran to its end.
    aborted: bool = False  # The task was interrupted, or the cloud could no longer be read.
    skipped: bool = False  # Its turn never came, because another name had failed.
    is_in_roll: bool = False
    has_turn: bool = False
    was_unmarked: bool = False
    shortfall: InstanceError | None = None  # It found no room, and `min_count` lets the task do without it.
    awaits_console: bool = False  # It did not boot. The next snapshot reads its console, before any rollback.
    earlier_places: list[InstanceRun] = field(default_factory=list)  # Each deletes what this run created there.
    remains: list[InstanceRun] = field(default_factory=list)  # Each deletes what an earlier run left in another place.
    seen_ids: set[str] = field(default_factory=set)  # Of every instance that a snapshot has shown.
    _earlier_work_shows_at: float = -math.inf
    _deadline: float = math.inf
    _paused_at: float | None = None
    _listed: set[Ref] = field(default_factory=set)
    _gone: set[Ref] = field(default_factory=set)

    def set_plan(self, plan: Plan) -> list[Step]:
        """Returns the steps that no earlier plan had."""
        self.plan = plan
        new = [step for step in plan.steps if step.key not in self.planned]
        for step in new:
            self.planned.setdefault(step.key, step)
        self.is_in_roll = self.is_in_roll or plan.rolls
        return new

    def move_to(self, desired: DesiredInstance) -> InstanceRun:
        """Starts afresh in another place, and returns the run that continues in the old one."""
        earlier = copy.copy(self)
        earlier.earlier_places, earlier.remains = [], []
        fresh = InstanceRun(
            self.request,
            desired,
            Journal(self.journal.list_lag, self.journal.duplicable),
            phase=Phase.HELD,
            earlier_places=[*self.earlier_places, earlier],
            remains=self.remains,
        )
        vars(self).update(vars(fresh))
        return earlier

    @property
    def is_new(self) -> bool:
        """Whether the name had no instance before this run."""
        instance = self.instance
        return instance is None or instance.found_no_room or self.request.created(instance)

    @property
    def instance(self) -> Instance | None:
        return oldest(self.observed.instances) if self.observed else None

    @property
    def waits_for_turn(self) -> bool:
        is_next = self.phase is Phase.APPLYING and self.plan is not None and self.plan.wait is TURN
        return is_next and not self.has_turn and self.journal.is_idle

    def roll_progress(self, roll_ids: tuple[str, ...], snapshot_at: float) -> RollProgress:
        writes = [write for write in self.journal if write.step.kind is Kind.INSTANCE]
        ended = [write for write in writes if write.operation is None and write.answered_at <= snapshot_at]

        def is_finished(write: Write) -> bool:
            has_shown = write.status is WriteStatus.OUTCOME_UNKNOWN and self.journal.last_activity >= write.answered_at
            return write.status is WriteStatus.ACCEPTED or has_shown

        def may_be_queued(write: Write) -> bool:
            """A cloud can show the new image or size before it shows the job."""
            is_unknown = write.status is WriteStatus.OUTCOME_UNKNOWN and not write.is_list_lag_over(snapshot_at)
            return write.step.action.is_disruptive and is_unknown and not is_finished(write)

        return RollProgress(
            ids=roll_ids,
            has_turn=self.has_turn,
            is_settled=len(ended) == len(writes) and not any(map(may_be_queued, writes)),
            may_hide_work=snapshot_at < self._earlier_work_shows_at,
            was_unmarked=self.was_unmarked,
            sent=frozenset(write.step.action for write in writes),
            finished=frozenset(write.step.action for write in ended if is_finished(write)),
        )

    def finish(self) -> None:
        self.phase, self.queued = Phase.DONE, []

    def start_clock(self, now: float, seconds: float) -> None:
        self._deadline, self._paused_at = now + seconds, None

    def run_clock(self, now: float, running: bool) -> None:
        """The clock starts with the first write or wait. It pauses while the name waits in a queue."""
        if self._paused_at is not None:
            self._deadline += now - self._paused_at
        self._paused_at = None if running else now
        if running and self._deadline == math.inf:
            self._deadline = now + self.request.timeout

    def is_overdue(self, now: float, grace: float = 0) -> bool:
        return (now if self._paused_at is None else min(now, self._paused_at)) > self._deadline + grace

    def query(self, now: float, *, by_id: bool = False) -> Query:
        """What the next snapshot must read for this name."""
        seen = _refs(self.observed) if self.observed else set(self.desired.selected or ())
        created = set(self.request.undo_record(self.desired).created)
        deleted, too_new = set(), set()
        for write in self.journal:
            if write.step.action is Action.DELETE and write.status is WriteStatus.ACCEPTED and write.step.target:
                deleted.add(write.step.target.ref)
            if write.new_id:
                created.add((write.step.kind, write.new_id))
                if not write.observed and (write.operation is not None or now < write.answered_at + write.list_lag):
                    too_new.add((write.step.kind, write.new_id))
        deleted &= self._listed
        required = ATTACHMENT_KINDS if self.desired.is_absent else {each.kind for each in self.desired.attachments}
        kinds = required | {kind for kind, _id in seen} - {Kind.INSTANCE}
        # A create or a replacement that fails halfway can leave a resource that nobody asked for, such as a boot disk.
        failed = {write.step.action for write in self.journal if write.refusals or write.unknown_outcomes}
        if self.observed is None or failed & {Action.CREATE, Action.REPLACE}:
            kinds = ATTACHMENT_KINDS
        create = self.journal.instance_create
        instance = self.instance if by_id or self.is_in_roll else None
        # A list can go on showing what someone else has deleted. Only a read by id can then end the delete.
        not_found = (write.step for write in self.journal if write.error and write.error.code is Code.NOT_FOUND)
        stale = {step.target.ref for step in not_found if step.action is Action.DELETE and step.target}
        return Query(
            self.desired,
            kinds,
            required,
            expected=(seen | created | self.desired.sources) - deleted - too_new - self._gone,
            deleted=deleted,
            created=created,
            knows_every_id=bool(create and create.new_id and not create.unknown_outcomes),
            fresh=stale | {instance.ref} if instance else stale,
            needs_boot_disk=self.request.on_drift is OnDrift.REPLACE
            or self.desired.goal is Goal.REPLACED
            or bool(instance and instance.roll and instance.roll.boot_disk),
            other_locations=self._other_locations(),
            console_of=self.instance if self.awaits_console else None,
        )

    def _other_locations(self) -> set[str]:
        if self.phase is not Phase.APPLYING or self.desired.is_absent or not self.is_new:
            return set()
        return {each.location for each in self.request.places_of(self.desired)} - {self.desired.location}

    def record(self, snapshot: Snapshot, query: Query) -> None:
        observed = self._without_deleted(snapshot.states[query.desired])
        if self.observed is None:
            self.was_unmarked = any(each.mark is None for each in observed.instances)
        self.observed = observed
        self.seen_ids.update(each.id for each in observed.instances)
        self._follow_zone()
        if query.console_of:
            first, console = self.errors[0], snapshot.consoles[query.console_of.id]
            self.errors[0], self.awaits_console = replace(first, detail=replace(first.detail, console=console)), False
        roll = self.instance.roll if self.instance else None
        if roll and roll.stage is RollStage.BEGUN and not self.journal and self._earlier_work_shows_at == -math.inf:
            self._earlier_work_shows_at = snapshot.at + self.journal.list_lag
        seen = _refs(self.observed)
        self._listed |= seen & snapshot.listed
        self._gone |= query.expected - seen
        self.journal.record(self.observed, self.request.run)

    def _without_deleted(self, observed: ObservedState) -> ObservedState:
        """A list can still show what the name's run in an earlier place has deleted.

        An id can come back, because an address may be its own id. So it is hidden only where and while a list can lag.
        """
        here = (run for run in self.earlier_places if run.rolled_back and run.desired.location == self.desired.location)
        lagging = (run for run in here if not all(write.is_list_lag_over(observed.at) for write in run.journal))
        deleted = {each for run in lagging for each in run.journal.possibly_deleted}
        if not deleted:
            return observed
        instances = tuple(each for each in observed.instances if each.id not in deleted)
        return replace(
            observed, instances=instances, attachments=tuple(a for a in observed.attachments if a.id not in deleted)
        )

    def _follow_zone(self) -> None:
        """Another run may have created the instance in another of the task's availability zones."""
        instance = self.instance
        if instance and not instance.found_no_room and not self.desired.is_absent:
            self.desired = next(
                (each for each in self.request.places_of(self.desired) if each.is_place_of(instance)), self.desired
            )


def _refs(observed: ObservedState) -> set[Ref]:
    return {each.ref for each in (*observed.resources, *observed.other_attachments)}
