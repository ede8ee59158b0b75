# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A plan: every write that an instance still needs, and what each write must wait for."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from .desired import DesiredAttachment, DesiredInstance, DesiredShared
from .errors import InstanceError, Stage
from .marks import Mark
from .observed import Attachment, Instance, Kind, Resource, Shared

StepKey = tuple[object, ...]


class Strategy(Enum):
    """What it takes to change an option of an existing instance."""

    IN_PLACE = auto()  # One write. With `update_existing: false` it is only reported.
    ADDRESS = auto()  # One write that adds a missing address, whatever `update_existing` says.
    LAST = auto()  # As IN_PLACE, but after every other step, because it would block a rollback.
    NEEDS_STOP = auto()  # A resize, which takes the instance down. It is drift unless `on_drift` allows it.
    REPLACE = auto()  # A new boot disk cures it. It is drift unless the task allows a replacement.
    REPORT = auto()  # The collection never changes it, and reports it as drift.

    @property
    def is_applied(self) -> bool:
        return self in (Strategy.IN_PLACE, Strategy.ADDRESS, Strategy.LAST)


@dataclass(frozen=True)
class Difference:
    """One option in which an instance differs from the task."""

    option: str
    wanted: Any  # Both values appear in results and diffs, so they must be plain JSON.
    actual: Any
    strategy: Strategy = Strategy.REPORT
    detail: str = ""  # Tells the writes apart if one option needs several.
    payload: Any = field(default=None, compare=False)  # For Field.apply.
    displaces_firewall: bool = False  # The write takes the instance out of its group's firewall.


class Action(str, Enum):
    CREATE = "create"
    ATTACH = "attach"
    DETACH = "detach"
    DELETE = "delete"
    MARK = "mark"
    UPDATE = "update"
    START = "start"
    STOP = "stop"
    GROW = "grow"
    RESTART = "restart"
    RESIZE = "resize"
    REPLACE = "replace"

    @property
    def is_disruptive(self) -> bool:
        return self in (Action.RESTART, Action.RESIZE, Action.REPLACE)


class RollTask(Enum):
    """Why a roll sends a step that the user did not ask for."""

    QUEUE = auto()
    BEGIN = auto()
    RESTORE_POWER = auto()
    END = auto()
    END_REPLACEMENT = auto()
    GIVE_UP = auto()


@dataclass(frozen=True)
class IncludedAttachment:
    """An attachment that goes into the instance's create request, because its timing is BEFORE or WITH."""

    desired_attachment: DesiredAttachment
    mark: Mark  # For an attachment that the request creates.
    existing: Attachment | None  # Ours, and unattached.


@dataclass(frozen=True)
class Wait:
    """Something that the cloud must finish by itself."""

    stage: Stage
    what: str  # Completes "waiting for ...".
    timed: bool = True  # False for a pause that we chose, which does not count towards `timeout`.


TURN = Wait(Stage.UPDATE, "the instance's turn in the roll", timed=False)
SHARED = Wait(Stage.FIREWALL, "the key and the firewall")


@dataclass(frozen=True, kw_only=True)
class Step:
    """One write. `instance` and `target` are None for as long as that resource does not exist."""

    action: Action
    kind: Kind
    stage: Stage
    desired: DesiredInstance
    after: tuple[Step | Wait, ...] = field(default=(), compare=False, repr=False)
    instance: Instance | None = None
    target: Resource | None = None
    desired_attachment: DesiredAttachment | None = None
    mark: Mark | None = None
    difference: Difference | None = None
    included: tuple[IncludedAttachment, ...] = ()
    cures: tuple[Difference, ...] = ()  # For a replacement.
    roll_task: RollTask | None = None
    shared: tuple[Shared, ...] = ()  # The key and the firewall, for the step that creates or replaces an instance.
    desired_shared: DesiredShared | None = None
    attempt: StepKey = ()  # Tells a write apart from an earlier one that worked, but whose effect is gone.

    @classmethod
    def on_instance(
        cls, action: Action, stage: Stage, desired: DesiredInstance, instance: Instance | None, **fields: Any
    ) -> Step:
        return cls(
            action=action,
            kind=Kind.INSTANCE,
            stage=stage,
            desired=desired,
            instance=instance,
            target=instance,
            **fields,
        )

    @property
    def is_part_of_roll(self) -> bool:
        return self.roll_task is not None or self.action.is_disruptive

    @property
    def ready(self) -> bool:
        """A plan holds only what is still to do, so a step with anything before it must wait."""
        return not self.after

    @property
    def key(self) -> StepKey:
        """Stays the same from one snapshot to the next, for as long as the same write is needed."""
        option = (self.difference.option, self.difference.detail) if self.difference else None
        instance_id = self.instance.id if self.instance and self.target else None
        target_id = self.target and self.target.id
        roll = (self.roll_task, self.mark and self.mark.roll) if self.roll_task else None
        owner = self.desired_shared and self.desired_shared.owner
        return (self.action, self.kind, target_id, instance_id, self.volume_name, option, roll, owner, self.attempt)

    @property
    def volume_name(self) -> str | None:
        subject = self.desired_attachment or self.target
        return subject.volume_name if subject else None

    @property
    def blocks_rollback(self) -> bool:
        return self.difference is not None and self.difference.strategy is Strategy.LAST

    @property
    def subject(self) -> str:
        return self.difference.option if self.difference else DesiredAttachment(self.kind, self.volume_name).label

    @property
    def label(self) -> str:
        return f"{self.action.value} {self.subject}"

    def does(self, action: Action, kind: Kind) -> bool:
        return self.action is action and self.kind is kind


@dataclass(frozen=True)
class Plan:
    """All that one name needs to reach its goal. A step is listed after every step that it waits for."""

    desired: DesiredInstance
    instance: Instance | None = None
    steps: tuple[Step, ...] = ()
    wait: Wait | None = None
    error: InstanceError | None = None
    drift: tuple[Difference, ...] = ()
    moves_to: str | None = None  # The location in which another run has created the instance first.

    @property
    def rolls(self) -> bool:
        return any(step.is_part_of_roll for step in self.steps)

    @property
    def takes_key(self) -> bool:
        return self.needs(Action.CREATE, Kind.INSTANCE) or self.needs(Action.REPLACE, Kind.INSTANCE)

    def needs(self, action: Action, kind: Kind) -> bool:
        return any(step.does(action, kind) for step in self.steps)

    def attachments_to_create(self, kind: Kind) -> list[DesiredAttachment]:
        creates = (step for step in self.steps if step.does(Action.CREATE, kind))
        return [step.desired_attachment for step in creates if step.desired_attachment]
