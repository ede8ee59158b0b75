# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The state of one name during a run."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from enum import Enum, auto

from ..model.desired import DesiredInstance
from ..model.errors import InstanceError
from ..model.observed import ATTACHMENT_KINDS, Kind, ObservedState, Ref
from ..model.plan import Action, Plan, Step, StepKey
from ..model.request import Request
from ..observe.observer import Query, Snapshot
from .journal import Journal, WriteStatus


class Phase(Enum):
    APPLYING = auto()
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
    planned: dict[StepKey, int] = field(default_factory=dict)  # Every step planned so far, with its position.
    phase: Phase = Phase.APPLYING
    errors: list[InstanceError] = field(default_factory=list)
    queued: list[Step] = field(default_factory=list)
    succeeded: bool = False
    pending: bool = False  # The task does not wait, and the cloud is still working.
    rolled_back: bool = False  # A rollback ran to its end.
    aborted: bool = False  # The task was interrupted, or the cloud could no longer be read.
    _deadline: float = math.inf
    _paused_at: float | None = None
    _listed: set[Ref] = field(default_factory=set)
    _gone: set[Ref] = field(default_factory=set)

    def set_plan(self, plan: Plan) -> list[Step]:
        """Returns the steps that no earlier plan had."""
        self.plan = plan
        new = [step for step in plan.steps if step.key not in self.planned]
        for step in new:
            self.planned.setdefault(step.key, len(self.planned))
        return new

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

    def query(self, now: float) -> Query:
        """What the next snapshot must read for this name."""
        seen = _refs(self.observed) if self.observed else set()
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
        # A create that fails halfway can leave a resource that nobody asked for, such as a boot disk.
        if self.observed is None or any(w.is_create and (w.refusals or w.unknown_outcomes) for w in self.journal):
            kinds = ATTACHMENT_KINDS
        create = self.journal.instance_create
        return Query(
            self.desired,
            kinds,
            required,
            expected=(seen | created) - deleted - too_new - self._gone,
            deleted=deleted,
            created=created,
            knows_every_id=bool(create and create.new_id and not create.unknown_outcomes),
        )

    def record(self, snapshot: Snapshot, query: Query) -> None:
        self.observed = snapshot.states[self.desired.name]
        seen = _refs(self.observed)
        self._listed |= seen & snapshot.listed
        self._gone |= query.expected - seen
        self.journal.record(self.observed, self.request.run)


def _refs(observed: ObservedState) -> set[Ref]:
    return {each.ref for each in (*observed.resources, *observed.other_attachments)}
