# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the user wants of each instance."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any

from .marks import owner_key
from .observed import Kind, Resource


class Goal(str, Enum):
    PRESENT = "present"
    STARTED = "started"
    STOPPED = "stopped"
    ABSENT = "absent"


@dataclass(frozen=True)
class DesiredAttachment:
    """An address or a data volume that an instance should have."""

    kind: Kind
    volume_name: str | None = None  # A data volume's name. An instance has one address, which needs none.
    size: int = 0
    type: str | None = None
    keep: bool = False
    user_supplied: bool = False  # The user's own address: one that we made earlier is no substitute.
    any_public: bool = False  # An instance that has a public address of its own needs no other.

    @property
    def label(self) -> str:
        return f"{self.kind.value} {self.volume_name}" if self.volume_name else self.kind.value

    def matches(self, resource: Resource) -> bool:
        return resource.kind is self.kind and (resource.volume_name or "").lower() == (self.volume_name or "").lower()


@dataclass(frozen=True, eq=False)
class DesiredInstance:
    """One wanted instance."""

    name: str
    group: str | None
    location: str  # Empty where the connection decides it.
    template: Any = None  # From Provider.read_shape, shared by the names of a group. None in a teardown.
    attachments: tuple[DesiredAttachment, ...] = ()

    @cached_property
    def owner(self) -> str:
        return owner_key(self.location, self.name)

    def keeps(self, resource: Resource) -> bool:
        """Whether the resource is a volume that outlives a teardown, by its mark or by this task's options."""
        if resource.mark is None or resource.volume_name is None:
            return False
        return resource.mark.keep or any(
            desired_attachment.keep and desired_attachment.matches(resource) for desired_attachment in self.attachments
        )
