# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What is wanted and what is seen, in terms that fit every cloud."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from .errors import ErrorDetail
from .marks import Mark


class Kind(str, Enum):
    INSTANCE = "instance"
    ADDRESS = "address"
    VOLUME = "volume"


class Status(str, Enum):
    RUNNING = "running"
    STOPPED = "stopped"
    BUILDING = "building"
    ERROR = "error"
    ABSENT = "absent"
    UNKNOWN = "unknown"


@dataclass(frozen=True, kw_only=True)
class Resource:
    kind: Kind
    id: str
    name: str
    location: str = ""  # As in Spec, and as Provider.get needs it.
    mark: Mark | None = None
    created_at: str = ""  # Any text that sorts by age; empty where the cloud does not say.
    busy: bool = False  # It is changing by itself, and worth waiting for.
    deleting: bool = False  # Its deletion is under way.
    health_error: ErrorDetail | None = None  # Why it is broken, if it is.
    is_copy: bool = False  # Someone copied it, mark included, from a resource that we made.
    raw: Any = field(default=None, compare=False, repr=False)  # The provider's own; the engine never reads it.

    @property
    def volume_name(self) -> str | None:
        return self.mark.volume_name if self.mark else None


@dataclass(frozen=True, kw_only=True)
class Instance(Resource):
    kind: Kind = Kind.INSTANCE
    status: Status
    public_ip: str | None = None
    private_ip: str | None = None
    ipv6: str | None = None
    never_booted: bool = False  # Only if that is proven: it lets `recreate_failed` delete the instance.
    protected: bool = False  # The cloud will refuse to delete it.
    suspended: bool = False  # Stopped in a way in which the cloud refuses most changes to it.


NOT_AN_INSTANCE = "(not an instance)"


@dataclass(frozen=True, kw_only=True)
class Attachment(Resource):
    """An address or a data volume: something that outlives its instance."""

    attached_to: tuple[str, ...] = ()  # The ids of the instances that have it, or NOT_AN_INSTANCE for any other user.
    size: int = 0  # A volume's, in GB.
    ip: str | None = None  # An address's, where the instance's own record may not show it yet.


@dataclass(frozen=True)
class ObservedState:
    """What one look at the cloud showed of one name."""

    at: float  # When the look began.
    instances: tuple[Instance, ...] = ()
    attachments: tuple[Attachment, ...] = ()  # What these instances hold, and what is marked for the name and free.
    attached_elsewhere: tuple[Attachment, ...] = ()  # Marked for the name, but held by something else: never touched.
    other_instances: tuple[Instance, ...] = ()  # The instances that hold what is taken.
    others: tuple[Attachment, ...] = ()  # Seen with this name earlier, but marked for another name or deployment.

    @property
    def resources(self) -> tuple[Resource, ...]:
        return (*self.instances, *self.attachments)
