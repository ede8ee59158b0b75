# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the user wants of each instance."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any

from .marks import owner_key
from .observed import Kind, Ref, Resource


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

    @property
    def label(self) -> str:
        return f"{self.kind.value} {self.volume_name}" if self.volume_name else self.kind.value

    def matches(self, resource: Resource) -> bool:
        return resource.kind is self.kind and (resource.volume_name or "").lower() == (self.volume_name or "").lower()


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

    def keeps(self, resource: Resource) -> bool:
        """Whether the resource is a volume that outlives a teardown, by its mark or by this task's options."""
        return resource.is_marked_keep or any(each.keep and each.matches(resource) for each in self.attachments)
