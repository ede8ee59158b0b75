# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The writes that the engine can ask for, and a name's plan of them."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from .desired import Part, Spec
from .errors import Problem, Stage
from .marks import Mark
from .observed import Attachment, Instance, Kind, Resource


class Fix(Enum):
    NEVER = auto()  # Only reported, as drift.
    IN_PLACE = auto()  # Applied, unless `update_existing` is false.
    ADDRESS = auto()  # A missing address that is no resource of its own. Always applied.
    LAST = auto()  # As IN_PLACE, but after all else, because it would block a rollback.


@dataclass(frozen=True)
class Difference:
    """One way in which an instance is not as asked. One write mends it."""

    option: str
    wanted: Any  # Both go into results and diffs: plain JSON, and no secret.
    actual: Any
    fix: Fix = Fix.NEVER
    detail: str = ""  # Tells apart the writes of an option that needs several.
    payload: Any = field(default=None, compare=False)  # For Provider.update.


class Action(str, Enum):
    CREATE = "create"
    ATTACH = "attach"
    DETACH = "detach"
    DELETE = "delete"
    MARK = "mark"
    UPDATE = "update"
    START = "start"
    STOP = "stop"


@dataclass(frozen=True)
class Fitting:
    """A part, as offered to the request that creates its instance."""

    part: Part
    mark: Mark  # For a part that the request itself makes.
    existing: Attachment | None  # Ours, and free.


@dataclass(frozen=True, kw_only=True)
class Step:
    action: Action
    kind: Kind
    stage: Stage
    spec: Spec
    ready: bool = True  # False while it must wait for an earlier step, or for the cloud.
    instance: Instance | None = None
    target: Resource | None = None  # What it acts on, if that exists yet.
    part: Part | None = None
    mark: Mark | None = None
    difference: Difference | None = None
    fittings: tuple[Fitting, ...] = ()

    @property
    def key(self) -> tuple[object, ...]:
        """The same from one look to the next, for as long as the same write is wanted."""
        option = (self.difference.option, self.difference.detail) if self.difference else None
        holder = self.instance.id if self.instance and self.target else None
        return (self.action, self.kind, self.target and self.target.id, holder, self.slot, option)

    @property
    def slot(self) -> str | None:
        if self.part:
            return self.part.slot
        return self.target.slot if self.target else None

    @property
    def comes_last(self) -> bool:
        return self.difference is not None and self.difference.fix is Fix.LAST

    @property
    def subject(self) -> str:
        if self.difference:
            return self.difference.option
        return Part(self.kind, self.slot).label

    @property
    def label(self) -> str:
        return f"{self.action.value} {self.subject}"

    def does(self, action: Action, kind: Kind) -> bool:
        return self.action is action and self.kind is kind


@dataclass(frozen=True)
class Wait:
    stage: Stage
    what: str  # Completes "waiting for ...".
    timed: bool = True  # False for a pause of our own making, which `timeout` does not count.


@dataclass(frozen=True)
class Plan:
    """All that stands between one name and its goal."""

    spec: Spec
    instance: Instance | None = None
    steps: tuple[Step, ...] = ()
    wait: Wait | None = None
    problem: Problem | None = None
    drift: tuple[Difference, ...] = ()

    def needs(self, action: Action, kind: Kind) -> bool:
        return any(step.does(action, kind) for step in self.steps)

    def parts_to_create(self, kind: Kind) -> list[Part]:
        return [step.part for step in self.steps if step.does(Action.CREATE, kind) and step.part]
