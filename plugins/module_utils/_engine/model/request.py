# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What one Ansible task asks for."""

from __future__ import annotations

import secrets
from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace
from enum import Enum

from .desired import Amount, DesiredAttachment, DesiredInstance, DesiredShared, Goal
from .marks import Mark
from .observed import Kind, Ref, Resource


class OnFailure(str, Enum):
    KEEP = "keep"
    ROLLBACK = "rollback"
    ROLLBACK_ALL = "rollback_all"


class OnDrift(str, Enum):
    WARN = "warn"
    FAIL = "fail"
    UPDATE = "update"
    REPLACE = "replace"


class OnExtra(str, Enum):
    IGNORE = "ignore"
    WARN = "warn"
    FAIL = "fail"
    DELETE = "delete"


@dataclass(frozen=True)
class Selection:
    """What `all` or `expired` selects."""

    deployment: str | None  # None for every deployment.
    locations: tuple[str | None, ...]  # None stands for every location.
    goal: Goal
    max_unavailable: Amount
    volumes: tuple[DesiredAttachment, ...] = ()  # A teardown keeps those that the task lists with `keep: true`.
    expired_at: float | None = None  # Only what has expired by this time.


@dataclass(frozen=True)
class Extras:
    """What `on_extra` covers, and what it does."""

    action: OnExtra
    max_delete: Amount
    locations: frozenset[str]
    groups: Mapping[str | None, tuple[DesiredAttachment, ...]]  # Each with its data volumes.


@dataclass(frozen=True)
class Minimum:
    """One `min_count`."""

    names: frozenset[str]
    count: int


@dataclass(frozen=True)
class UndoRecord:
    """What the result given in `undo` says about one name."""

    instance_id: str | None = None
    created: frozenset[Ref] = frozenset()
    location: str | None = None
    created_without_id: frozenset[Kind] = frozenset()  # That run may have created these, but never learnt the id.


@dataclass(frozen=True, kw_only=True)
class Request:
    instances: tuple[DesiredInstance, ...]  # Each in its first place.
    places: Mapping[str, tuple[DesiredInstance, ...]] = field(default_factory=dict)  # For the names that have several.
    firewalls: Mapping[str | None, DesiredShared] = field(default_factory=dict)  # By group.
    minimums: tuple[Minimum, ...] = ()
    deployment: str = "default"
    on_failure: OnFailure = OnFailure.KEEP
    on_drift: OnDrift = OnDrift.WARN
    selection: Selection | None = None
    extras: Extras | None = None
    confirmed_ready: frozenset[str] | None = None  # None if a roll needs no confirmation between its batches.
    in_batches: bool = False  # The task gives `confirmed_ready`. Check mode clears that, but not this.
    adopt: bool = False
    update_existing: bool = True
    recreate_failed: bool = False
    purge_volumes: bool = False
    undo: dict[str, UndoRecord] | None = None  # By name.
    undo_shared: frozenset[tuple[Kind, str | None]] = frozenset()  # The keys and firewalls that that run created.
    preflight: bool = True
    wait: bool = True
    timeout: float = 600
    run: str = field(default_factory=lambda: secrets.token_hex(6))

    @property
    def applies_drift(self) -> bool:
        return self.on_drift in (OnDrift.UPDATE, OnDrift.REPLACE)

    @property
    def prunes(self) -> bool:
        return self.extras is not None and self.extras.action is OnExtra.DELETE

    @property
    def is_teardown(self) -> bool:
        first = self.selection or next(iter(self.instances), None)
        return first is not None and first.goal is Goal.ABSENT

    def places_of(self, desired: DesiredInstance) -> tuple[DesiredInstance, ...]:
        return self.places.get(desired.name, (desired,))

    def may_lack(self, names: Set[str]) -> bool:
        """Whether `min_count` lets the task succeed without these names."""
        is_covered = all(any(name in each.names for each in self.minimums) for name in names)
        return is_covered and all(len(each.names) - len(each.names & names) >= each.count for each in self.minimums)

    def undo_record(self, desired: DesiredInstance) -> UndoRecord:
        return (self.undo or {}).get(desired.name, UndoRecord())

    def owns(self, resource: Resource) -> bool:
        return resource.mark is not None and resource.mark.deployment == self.deployment

    def owns_for(self, desired: DesiredInstance, resource: Resource) -> bool:
        return self.is_marked_for(desired, resource) and not resource.is_copy

    def is_marked_for(self, desired: DesiredInstance, resource: Resource) -> bool:
        return self.owns(resource) and resource.mark is not None and resource.mark.owner == desired.owner

    def created(self, resource: Resource) -> bool:
        return resource.mark is not None and resource.mark.run == self.run and not resource.is_copy

    def mark_for(self, desired: DesiredInstance, attachment: DesiredAttachment | None = None) -> Mark:
        mark = Mark(self.deployment, desired.group, self.run, desired.owner, expires=desired.expires)
        if attachment is None:
            return mark
        return replace(mark, volume_name=attachment.volume_name, keep=attachment.keep, instance=desired.name)
