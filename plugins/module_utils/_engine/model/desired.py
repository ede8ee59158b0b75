# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the user wants of each instance."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any

from .marks import Mark, owner_key
from .observed import Kind, Ref, Resource
from .rules import Rule


class Goal(str, Enum):
    PRESENT = "present"
    STARTED = "started"
    STOPPED = "stopped"
    RESTARTED = "restarted"
    REPLACED = "replaced"
    ABSENT = "absent"


@dataclass(frozen=True)
class Amount:
    """A number of instances, or a percentage of some total."""

    value: float
    is_percentage: bool = False

    def rounded_down(self, total: int) -> int:
        return math.floor(self._of(total))

    def rounded_up(self, total: int) -> int:
        return math.ceil(self._of(total))

    def _of(self, total: int) -> float:
        return round(self.value * total / 100, 6) if self.is_percentage else self.value


ONE = Amount(1)


@dataclass(frozen=True)
class DesiredAttachment:
    """An address or a data volume that an instance should have."""

    kind: Kind
    volume_name: str | None = None  # From `data_volumes`. An instance has one address, which needs no name.
    size: int = 0
    type: str | None = None
    keep: bool = False
    user_supplied: bool = False  # The user names the address, so one that we created earlier cannot serve.
    any_public: bool = False  # It is not needed if the instance's network gives it a public address.
    source: str | None = None  # Names a resource of the user's own. It is attached, and never changed or deleted.
    source_id: str | None = None  # The engine sets it from AttachmentHandler.find_source.

    @property
    def label(self) -> str:
        return f"{self.kind.value} {self.volume_name}" if self.volume_name else self.kind.value

    def matches(self, resource: Resource) -> bool:
        if self.source:
            return resource.ref == (self.kind, self.source_id)
        return resource.kind is self.kind and (resource.volume_name or "").lower() == (self.volume_name or "").lower()


@dataclass(frozen=True, eq=False)
class DesiredShared:
    """A key or a firewall that instances should have."""

    kind: Kind
    group: str | None = None  # For a firewall.
    rules: frozenset[Rule] = frozenset()
    public_keys: tuple[str, ...] = ()
    template: Any = None  # Of one instance that uses it.

    @cached_property
    def owner(self) -> str:
        """A deployment has one firewall for each group, and one key for each set of public keys."""
        return owner_key(self.kind.value, "\n".join(sorted(self.public_keys)) or self.group or "")


@dataclass(frozen=True, eq=False)
class DesiredInstance:
    name: str
    group: str | None
    location: str  # Empty if the connection decides it.
    template: Any = None  # From Provider.read_template. The names of a group share it. None if nothing is created.
    attachments: tuple[DesiredAttachment, ...] = ()
    goal: Goal = Goal.PRESENT
    max_unavailable: Amount = ONE
    expires: int | None = None  # For a new instance, in seconds since 1970.
    has_user_data: bool = False
    key: DesiredShared | None = None
    zone: str = ""  # The same text as in Resource.
    spread: bool = False
    may_find_no_room: bool = False  # It can then move to another place, or be left out under `min_count`.
    # These are set for an instance that was found by its mark, and not by its name.
    deployment: str | None = None
    selected: frozenset[Ref] | None = None  # Nothing else is deleted, and no other instance counts under the name.
    is_extra: bool = False

    @cached_property
    def owner(self) -> str:
        return owner_key(self.location, self.name)

    @property
    def is_absent(self) -> bool:
        return self.goal is Goal.ABSENT

    @property
    def place(self) -> str:
        return self.zone or self.location

    @property
    def sources(self) -> set[Ref]:
        return {(each.kind, each.source_id) for each in self.attachments if each.source_id}

    def group_after(self, old_mark: Mark | None) -> str | None:
        """`state: replaced` keeps the old instance's group, unless the task gives one."""
        return self.group or (old_mark.group if old_mark and self.goal is Goal.REPLACED else None)

    def is_place_of(self, resource: Resource) -> bool:
        return resource.location == self.location and (not self.zone or resource.zone == self.zone)

    def keeps(self, resource: Resource) -> bool:
        """Whether the resource is a volume that outlives a teardown, by its mark or by this task's options."""
        return resource.is_marked_keep or any(each.keep and each.matches(resource) for each in self.attachments)


NO_INSTANCE = DesiredInstance("", None, "")  # In the steps and the plan of the keys and firewalls.
