# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The resources that a cloud holds, in terms that fit every cloud."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from .errors import Code, ErrorDetail
from .marks import Mark, Roll
from .rules import Rule

NOT_AN_INSTANCE = "(not an instance)"


class Kind(str, Enum):
    INSTANCE = "instance"
    ADDRESS = "address"
    VOLUME = "volume"
    KEY = "key"
    FIREWALL = "firewall"

    @property
    def plural(self) -> str:
        return "addresses" if self is Kind.ADDRESS else f"{self.value}s"


ATTACHMENT_KINDS = frozenset({Kind.ADDRESS, Kind.VOLUME})
SHARED_KINDS = frozenset({Kind.KEY, Kind.FIREWALL})
Ref = tuple[Kind, str]  # A resource's kind and id.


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
    location: str = ""  # The same text as in DesiredInstance.
    zone: str = ""  # The availability zone, on a cloud where that is not the location.
    mark: Mark | None = None
    created_at: str = ""  # ISO 8601 text that sorts by age, in UTC unless it says otherwise. Empty if there is none.
    busy: bool = False  # The cloud is working on it, so the engine waits.
    deleting: bool = False
    health_error: ErrorDetail | None = None
    is_copy: bool = False  # Someone copied it, with its mark, from a resource that we created.
    raw: Any = field(default=None, compare=False, repr=False)  # For the provider. The engine never reads it.

    @property
    def ref(self) -> Ref:
        return self.kind, self.id

    @property
    def group(self) -> str | None:
        return self.mark.group if self.mark else None

    @property
    def volume_name(self) -> str | None:
        return self.mark.volume_name if self.mark else None

    @property
    def is_marked_keep(self) -> bool:
        return self.mark is not None and self.mark.keep


@dataclass(frozen=True, kw_only=True)
class Instance(Resource):
    kind: Kind = Kind.INSTANCE
    status: Status
    public_ip: str | None = None
    private_ip: str | None = None
    ipv6: str | None = None
    never_booted: bool = False  # Set it only with proof, because it lets `recreate_failed` delete the instance.
    protected: bool = False  # The cloud will refuse to delete it.
    suspended: bool = False  # The cloud refuses most changes until it is started.
    refuses_mark: bool = False  # It is broken, and only the request that replaces it can change its mark.
    may_lose_address: bool = False  # A stop or restart may change its public address, unless that is an attachment.
    boot_disk: str | None = None  # From InstanceHandler.boot_disk. The observer sets it where a plan needs it.

    @property
    def roll(self) -> Roll | None:
        return self.mark.roll if self.mark else None

    @property
    def found_no_room(self) -> bool:
        """Whether it is only the record of a create that failed for lack of capacity."""
        return self.never_booted and self.health_error is not None and self.health_error.code is Code.CAPACITY


@dataclass(frozen=True, kw_only=True)
class Attachment(Resource):
    """An address or a data volume. It can outlive its instance."""

    attached_to: tuple[str, ...] = ()  # Instance ids, or NOT_AN_INSTANCE for anything else that uses it.
    size: int = 0  # For a volume, in GB.
    ip: str | None = None  # For an address, which the instance's own record may not show yet.


@dataclass(frozen=True, kw_only=True)
class Shared(Resource):
    """A key or a firewall. Several instances use it, and it belongs to none of them."""

    # By the resource's own record: instance ids, or NOT_AN_INSTANCE for anything else. See also SharedHandler.uses.
    users: frozenset[str] = frozenset()
    rules: frozenset[Rule] = frozenset()


@dataclass(frozen=True)
class ObservedState:
    """What one snapshot of the cloud shows for one name."""

    at: float  # When the snapshot began.
    instances: tuple[Instance, ...] = ()
    attachments: tuple[Attachment, ...] = ()  # Attached to these instances, or marked for the name and unattached.
    attached_elsewhere: tuple[Attachment, ...] = ()  # Marked for the name, but in other use. They are never touched.
    other_instances: tuple[Instance, ...] = ()  # The instances that use those.
    other_attachments: tuple[Attachment, ...] = ()  # Seen with this name earlier, but marked for another.
    in_other_locations: tuple[Instance, ...] = ()  # Another run created them under this name, in another location.
    shared: tuple[Shared, ...] = ()  # Only in the state of the keys and firewalls, which has no name.

    @property
    def resources(self) -> tuple[Resource, ...]:
        return (*self.instances, *self.attachments, *self.shared)
