# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""This run's writes for one name. Without them, a list that lags would mean "create again"."""

from __future__ import annotations

import math
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from ..model.errors import CloudError, Effect, ErrorDetail
from ..model.observed import Instance, Kind, ObservedState, Resource, Status
from ..model.plan import Action, Step
from ..provider.interface import WriteResult
from ..requests.rate_limits import backoff

# How long a write may take to show in a list: 10 s, and 1 s more because clouds give creation times in seconds.
LIST_LAG = 11


class WriteStatus(Enum):
    AWAITED = auto()
    ACCEPTED = auto()
    DEFERRED = auto()  # To be sent again: the cloud was busy or throttling, or the step takes another write.
    OUTCOME_UNKNOWN = auto()
    REFUSED = auto()


@dataclass
class Write:
    step: Step
    token: str = field(default_factory=lambda: str(uuid.uuid4()))
    answer: WriteStatus = WriteStatus.AWAITED
    answered_at: float = math.inf
    not_before: float = 0
    detail: ErrorDetail | None = None
    write_result: WriteResult | None = None
    operation: Any = None  # While it runs.
    attempts: int = 0
    doubts: int = 0
    refusals: int = 0
    took_effect: bool = False  # Or may have.
    unsure_since: float | None = None  # When it was last in doubt, accepted, or failed half way.
    shown: bool = False  # For a create: what it made has been seen.

    @property
    def is_create(self) -> bool:
        return self.step.action is Action.CREATE

    @property
    def may_have_changed_anything(self) -> bool:
        return self.took_effect or self.operation is not None or self.answer is WriteStatus.AWAITED

    @property
    def new_id(self) -> str | None:
        return self.write_result.id if self.is_create and self.write_result else None

    @property
    def _overtook_a_build(self) -> bool:
        """An instance that is deleted while it is being placed can vanish, and then show again for a while."""
        target = self.step.target
        is_building = isinstance(target, Instance) and target.status is Status.BUILDING
        has_job = (
            self.write_result is not None and self.write_result.operation is not None
        )  # Its end is the cloud's last word.
        return self.step.action is Action.DELETE and is_building and not has_job

    def is_accounted_for(self, looked_at: float) -> bool:
        """Whether a look that began then shows all that this write has made."""
        if self.answer is WriteStatus.AWAITED:
            return False
        if self.unsure_since is None:
            return True
        if not self.is_create:
            return looked_at >= self.unsure_since + (LIST_LAG if self._overtook_a_build else 0)
        if self.shown and self.answer is not WriteStatus.REFUSED:
            return True
        return self.operation is None and looked_at >= self.unsure_since + LIST_LAG

    def accept(self, write_result: WriteResult, now: float) -> None:
        self.answer, self.answered_at, self.unsure_since = WriteStatus.ACCEPTED, now, now
        self.write_result, self.operation, self.detail = write_result, write_result.operation, None
        if write_result.operation is None:
            self.finish(None, now)

    def finish(self, error: CloudError | None, now: float) -> None:
        """The work that the cloud accepted has ended."""
        self.operation, self.answered_at, self.unsure_since = None, now, now
        if error or (self.write_result and self.write_result.again):
            self.token = str(uuid.uuid4())  # The old one would only replay this outcome.
            self.answer = WriteStatus.DEFERRED
        if error:
            self.write_result = None
            self.reject(error, now)
        else:
            self.took_effect = True

    def reject(self, error: CloudError, now: float) -> None:
        self.answered_at, self.detail = now, error.detail
        # Throttling pauses all writes of the sort, at their gate.
        self.not_before = now if error.effect is Effect.THROTTLED else now + min(backoff(self.attempts), 5)
        if error.effect is Effect.OUTCOME_UNKNOWN:
            self.answer, self.took_effect, self.unsure_since = WriteStatus.OUTCOME_UNKNOWN, True, now
            self.doubts += 1
        elif error.effect is Effect.REFUSED:
            self.answer = WriteStatus.REFUSED
            self.refusals += 1
        else:
            self.answer = WriteStatus.DEFERRED


class Journal:
    def __init__(self) -> None:
        self._writes: dict[tuple[object, ...], Write] = {}
        self.last_activity = -math.inf  # When the cloud was last seen at work on this name.

    def __iter__(self) -> Iterator[Write]:
        return iter(self._writes.values())

    def __bool__(self) -> bool:
        return bool(self._writes)

    def of(self, step: Step) -> Write | None:
        return self._writes.get(step.key)

    def find(self, action: Action, kind: Kind) -> Write | None:
        return next((write for write in self if write.step.does(action, kind)), None)

    def begin(self, step: Step) -> Write:
        """Record the intent, before the request leaves."""
        write = self._writes.setdefault(step.key, Write(step))
        write.step, write.answer, write.answered_at = step, WriteStatus.AWAITED, math.inf
        write.attempts += 1
        return write

    def note(self, observed: ObservedState, run: str) -> None:
        if any(each.busy or each.deleting for each in observed.resources):
            self.last_activity = observed.at
        for write in self:
            if write.is_create and not write.shown:
                write.shown = any(_came_of(write, each, run) for each in observed.resources)

    @property
    def changed(self) -> bool:
        return any(write.may_have_changed_anything for write in self)

    @property
    def perhaps_deleted(self) -> set[str]:
        deletes = [write for write in self if write.step.action is Action.DELETE and write.may_have_changed_anything]
        return {write.step.target.id for write in deletes if write.step.target}

    @property
    def is_idle(self) -> bool:
        return all(write.answer is not WriteStatus.AWAITED and write.operation is None for write in self)

    def is_accounted_for(self, looked_at: float) -> bool:
        return all(write.is_accounted_for(looked_at) for write in self)

    def provisional(self, duplicable: frozenset[Kind], looked_at: float) -> frozenset[tuple[Kind, str | None]]:
        return frozenset(
            (write.step.kind, write.step.volume_name)
            for write in self
            if write.is_create and write.step.kind in duplicable and _may_have_twin(write, looked_at)
        )


def _may_have_twin(write: Write, looked_at: float) -> bool:
    if write.answer is WriteStatus.AWAITED:
        return True
    return write.unsure_since is not None and looked_at < write.unsure_since + LIST_LAG


def _came_of(write: Write, resource: Resource, run: str) -> bool:
    step, mark = write.step, resource.mark
    if resource.kind is not step.kind:
        return False
    if write.write_result:
        # With no id in the receipt nothing was made: an address that was already there has been bound.
        return write.write_result.id in (resource.id, None)
    return mark is not None and mark.run == run and mark.volume_name == step.volume_name
