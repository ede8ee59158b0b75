# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""One name's way through a run."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from enum import Enum, auto

from ..model.desired import DesiredInstance, Goal
from ..model.errors import InstanceError
from ..model.observed import Kind, ObservedState
from ..model.plan import Action, Plan, Step
from ..model.request import Request
from ..observe.observer import ATTACHMENT_KINDS, Query, Ref
from .journal import LIST_LAG, Journal, WriteStatus


class Phase(Enum):
    REACHING = auto()  # Working towards the task's state.
    ROLLING_BACK = auto()
    WINDING_DOWN = auto()  # Sends nothing more, but looks on until its writes are accounted for.
    ENDED = auto()


@dataclass(eq=False)
class InstanceRun:
    request: Request
    desired: DesiredInstance
    observed: ObservedState | None = None  # None until the cloud has been asked.
    plan: Plan | None = None  # The latest towards the task's state.
    journal: Journal = field(default_factory=Journal)
    phase: Phase = Phase.REACHING
    errors: list[InstanceError] = field(default_factory=list)
    queued: list[Step] = field(default_factory=list)
    checked: set[tuple[object, ...]] = field(default_factory=set)  # The keys of the steps that passed preflight.
    reached: bool = False
    pending: bool = False
    rolled_back: bool = False  # A rollback ran to its end.
    cut_short: bool = False  # By an interruption, or because the cloud could no longer be read.
    deadline: float = math.inf
    _paused_at: float | None = None
    _listed: set[Ref] = field(default_factory=set)
    _written_off: set[Ref] = field(default_factory=set)

    def start_clock(self, now: float, seconds: float) -> None:
        self.deadline, self._paused_at = now + seconds, None

    def run_clock(self, now: float, running: bool) -> None:
        """The clock starts with the first write or wait, and stands still while the name queues."""
        if self._paused_at is not None:
            self.deadline += now - self._paused_at
        self._paused_at = None if running else now
        if running and self.deadline == math.inf:
            self.deadline = now + self.request.timeout

    def is_overdue(self, now: float, grace: float = 0) -> bool:
        return (now if self._paused_at is None else min(now, self._paused_at)) > self.deadline + grace

    @property
    def created(self) -> frozenset[Ref]:
        """What this run, or the one that is being undone, was told that it made."""
        refs = frozenset((write.step.kind, write.new_id) for write in self.journal if write.new_id)
        return refs | self.request.earlier(self.desired).created

    def query(self, now: float) -> Query:
        seen = (
            {(each.kind, each.id) for each in (*self.observed.resources, *self.observed.others)}
            if self.observed
            else set()
        )
        deleted, not_due = set(), set()
        for write in self.journal:
            if write.step.action is Action.DELETE and write.answer is WriteStatus.ACCEPTED and write.step.target:
                deleted.add((write.step.kind, write.step.target.id))
            is_fresh = write.operation is not None or now < write.answered_at + LIST_LAG
            if write.new_id and not write.shown and is_fresh:
                not_due.add((write.step.kind, write.new_id))
        deleted &= self._listed
        created = self.created
        expected = (seen | created) - deleted - not_due - self._written_off
        kinds = {desired_attachment.kind for desired_attachment in self.desired.attachments} | {
            kind for kind, _id in seen
        } - {Kind.INSTANCE}
        # A create that failed half way can leave what nobody asked for, such as a boot disk.
        went_wrong = any(write.is_create and (write.refusals or write.doubts) for write in self.journal)
        if self.observed is None or self.request.state is Goal.ABSENT or went_wrong:
            kinds = set(ATTACHMENT_KINDS)
        create = self.journal.find(Action.CREATE, Kind.INSTANCE)
        knows_every_id = bool(create and create.new_id and not create.doubts)
        return Query(self.desired, frozenset(kinds), frozenset(expected), frozenset(deleted), created, knows_every_id)

    def see(self, observed: ObservedState, query: Query, listed: set[Ref]) -> None:
        self.observed = observed
        seen = {(each.kind, each.id) for each in (*observed.resources, *observed.others)}
        self._listed |= seen & listed
        self._written_off |= query.expected - seen
        self.journal.note(observed, self.request.run)
