# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""This run's writes for one name. Without this record, a list that lags would lead to a second create."""

from __future__ import annotations

import math
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from ..model.capabilities import USUAL_LIST_LAG
from ..model.errors import CloudError, Effect, ErrorDetail
from ..model.observed import Instance, Kind, ObservedState, Resource, Status
from ..model.plan import Action, Step, StepKey
from ..provider.interface import WriteResult
from ..requests.rate_limits import backoff


class WriteStatus(Enum):
    IN_FLIGHT = auto()
    ACCEPTED = auto()
    DEFERRED = auto()  # To be sent again: the cloud was busy or throttling, or the step needs another write.
    OUTCOME_UNKNOWN = auto()
    REFUSED = auto()


@dataclass
class Write:
    """All the attempts at one step."""

    step: Step
    list_lag: float
    idempotency_key: str = field(default_factory=lambda: str(uuid.uuid4()))
    status: WriteStatus = WriteStatus.IN_FLIGHT
    answered_at: float = math.inf
    not_before: float = 0
    error: ErrorDetail | None = None
    result: WriteResult | None = None
    operation: Any = None  # Set while the cloud's operation runs.
    attempts: int = 0
    unknown_outcomes: int = 0
    refusals: int = 0
    took_effect: bool = False  # Also true if it may have.
    effect_at: float | None = None  # The last time at which it may have changed the cloud.
    observed: bool = False  # For a create: a snapshot has shown the new resource.
    existed_at: float = math.inf  # The start of the snapshot after that one.

    @property
    def is_create(self) -> bool:
        return self.step.action is Action.CREATE

    @property
    def may_have_changed_anything(self) -> bool:
        return self.took_effect or self.operation is not None or self.status is WriteStatus.IN_FLIGHT

    @property
    def new_id(self) -> str | None:
        return self.result.id if self.is_create and self.result else None

    def is_list_lag_over(self, at: float) -> bool:
        """Whether a list that is read at this time must show the write's effect."""
        return self.effect_at is None or at >= self.effect_at + self.list_lag

    def is_accounted_for(self, snapshot_at: float) -> bool:
        """Whether a snapshot that began at this time shows everything that this write created."""
        if self.status is WriteStatus.IN_FLIGHT:
            return False
        if self.effect_at is None:
            return True
        if not self.is_create:
            return self.is_list_lag_over(snapshot_at) if self._deleted_during_build else snapshot_at >= self.effect_at
        if self.observed and self.status is not WriteStatus.REFUSED:
            return True
        return self.operation is None and self.is_list_lag_over(snapshot_at)

    def accept(self, result: WriteResult, now: float) -> None:
        self.status, self.answered_at, self.effect_at = WriteStatus.ACCEPTED, now, now
        self.result, self.operation, self.error = result, result.operation, None
        if result.operation is None:
            self.finish(None, now)

    def finish(self, error: CloudError | None, now: float) -> None:
        """Records that the cloud has finished the work that it accepted."""
        self.operation, self.answered_at, self.effect_at = None, now, now
        if error or (self.result and self.result.again):
            self.idempotency_key = str(uuid.uuid4())  # With the old key, the cloud would only repeat this outcome.
            self.status = WriteStatus.DEFERRED
        if error:
            self.result = None
            self.reject(error, now)
        else:
            self.took_effect = True

    def reject(self, error: CloudError, now: float) -> None:
        self.answered_at, self.error = now, error.detail
        # A throttled write needs no backoff here, because the rate limiter pauses all writes of its type.
        self.not_before = now if error.effect is Effect.THROTTLED else now + min(backoff(self.attempts), 5)
        if error.effect is Effect.OUTCOME_UNKNOWN:
            self.status, self.took_effect, self.effect_at = WriteStatus.OUTCOME_UNKNOWN, True, now
            self.unknown_outcomes += 1
        elif error.effect is Effect.REFUSED:
            self.status = WriteStatus.REFUSED
            self.refusals += 1
        else:
            self.status = WriteStatus.DEFERRED

    def has_created(self, resource: Resource, run: str) -> bool:
        shared = self.step.desired_shared
        is_for_other_owner = shared and not (resource.mark and resource.mark.owner == shared.owner)
        if resource.kind is not self.step.kind or is_for_other_owner:
            return False
        if self.result:
            # A result with no id means that an existing address was attached, and nothing was created.
            return self.result.id in (resource.id, None)
        return resource.mark is not None and resource.mark.run == run and resource.volume_name == self.step.volume_name

    @property
    def _deleted_during_build(self) -> bool:
        """Such an instance can vanish from lists and then return for a while, unless an operation tells its end."""
        target = self.step.target
        was_building = isinstance(target, Instance) and target.status is Status.BUILDING
        has_operation = self.result is not None and self.result.operation is not None
        return self.step.action is Action.DELETE and was_building and not has_operation


class Journal:
    def __init__(self, list_lag: float = USUAL_LIST_LAG, duplicable: frozenset[Kind] = frozenset()) -> None:
        self.list_lag, self.duplicable = list_lag, duplicable
        self.last_activity = -math.inf  # When the cloud was last seen working on this name's resources.
        self._writes: dict[StepKey, Write] = {}

    def __iter__(self) -> Iterator[Write]:
        return iter(self._writes.values())

    def __bool__(self) -> bool:
        return bool(self._writes)

    def of(self, step: Step) -> Write | None:
        return self._writes.get(step.key)

    def begin(self, step: Step) -> Write:
        """Records the intent before the request is sent."""
        write = self._writes.setdefault(step.key, Write(step, self.list_lag))
        write.step, write.status, write.answered_at = step, WriteStatus.IN_FLIGHT, math.inf
        write.attempts += 1
        return write

    def record(self, observed: ObservedState, run: str) -> None:
        if any(each.busy or each.deleting for each in observed.resources):
            self.last_activity = observed.at
        for write in self:
            if write.observed:
                write.existed_at = min(write.existed_at, observed.at)
            elif write.is_create:
                write.observed = any(write.has_created(each, run) for each in observed.resources)

    @property
    def instance_create(self) -> Write | None:
        return next((write for write in self if write.step.does(Action.CREATE, Kind.INSTANCE)), None)

    @property
    def changed(self) -> bool:
        return any(write.may_have_changed_anything for write in self)

    @property
    def possibly_deleted(self) -> set[str]:
        deletes = (write for write in self if write.step.action is Action.DELETE and write.may_have_changed_anything)
        return {write.step.target.id for write in deletes if write.step.target}

    @property
    def is_idle(self) -> bool:
        return all(write.status is not WriteStatus.IN_FLIGHT and write.operation is None for write in self)

    def is_accounted_for(self, snapshot_at: float) -> bool:
        return all(write.is_accounted_for(snapshot_at) for write in self)

    def unobserved_creates(self, snapshot_at: float) -> list[Write]:
        """The creates that may have made a resource which no snapshot has shown."""
        creates = (write for write in self if write.is_create and not write.observed)
        return [write for write in creates if not write.is_accounted_for(snapshot_at)]

    def may_have_duplicate(self, write: Write, snapshot_at: float) -> bool:
        if not write.is_create or write.step.kind not in self.duplicable:
            return False
        # An operation can end long after the instance exists. Only an older duplicate is this run's concern.
        if write.step.kind is Kind.INSTANCE and write.attempts == 1 and snapshot_at >= write.existed_at + self.list_lag:
            return False
        return write.status is WriteStatus.IN_FLIGHT or not write.is_list_lag_over(snapshot_at)
