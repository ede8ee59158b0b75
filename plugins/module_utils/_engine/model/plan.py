# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The writes that the engine can ask for, and a name's plan of them."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from .desired import DesiredAttachment, DesiredInstance
from .errors import InstanceError, Stage
from .marks import Mark
from .observed import Attachment, Instance, Kind, Resource


class Strategy(Enum):
    REPORT = auto()  # Only reported, as drift.
    IN_PLACE = auto()  # Applied, unless `update_existing` is false.
    ADDRESS = auto()  # A missing address that is no resource of its own. Always applied.
    LAST = auto()  # As IN_PLACE, but after all else, because it would block a rollback.


@dataclass(frozen=True)
class Difference:
    """One way in which an instance is not as asked. One write mends it."""

    option: str
    wanted: Any  # Both go into results and diffs: plain JSON, and no secret.
    actual: Any
    strategy: Strategy = Strategy.REPORT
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
class IncludedAttachment:
    """A part, as offered to the request that creates its instance."""

    desired_attachment: DesiredAttachment
    mark: Mark  # For a part that the request itself makes.
    existing: Attachment | None  # Ours, and free.


@dataclass(frozen=True, kw_only=True)
class Step:
    action: Action
    kind: Kind
    stage: Stage
    desired: DesiredInstance
    ready: bool = True  # False while it must wait for an earlier step, or for the cloud.
    instance: Instance | None = None
    target: Resource | None = None  # What it acts on, if that exists yet.
    desired_attachment: DesiredAttachment | None = None
    mark: Mark | None = None
    difference: Difference | None = None
    included: tuple[IncludedAttachment, ...] = ()

    @property
    def key(self) -> tuple[object, ...]:
        """The same from one look to the next, for as long as the same write is wanted."""
        option = (self.difference.option, self.difference.detail) if self.difference else None
        holder = self.instance.id if self.instance and self.target else None
        return (self.action, self.kind, self.target and self.target.id, holder, self.volume_name, option)

    @property
    def volume_name(self) -> str | None:
        if self.desired_attachment:
            return self.desired_attachment.volume_name
        return self.target.volume_name if self.target else None

    @property
    def comes_last(self) -> bool:
        return self.difference is not None and self.difference.strategy is Strategy.LAST

    @property
    def subject(self) -> str:
        if self.difference:
            return self.difference.option
        return DesiredAttachment(self.kind, self.volume_name).label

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

    desired: DesiredInstance
    instance: Instance | None = None
    steps: tuple[Step, ...] = ()
    wait: Wait | None = None
    error: InstanceError | None = None
    drift: tuple[Difference, ...] = ()

    def needs(self, action: Action, kind: Kind) -> bool:
        return any(step.does(action, kind) for step in self.steps)

    def attachments_to_create(self, kind: Kind) -> list[DesiredAttachment]:
        return [
            step.desired_attachment for step in self.steps if step.does(Action.CREATE, kind) and step.desired_attachment
        ]
