# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What one task asks for."""

from __future__ import annotations

import secrets
from dataclasses import dataclass, field
from enum import Enum

from .desired import Part, Spec, State
from .marks import Mark
from .observed import Kind, Resource


class Policy(str, Enum):
    KEEP = "keep"
    ROLLBACK = "rollback"
    ROLLBACK_ALL = "rollback_all"


@dataclass(frozen=True)
class Earlier:
    """What the result that is being undone says of one name."""

    instance_id: str | None = None
    created: frozenset[tuple[Kind, str]] = frozenset()
    location: str | None = None
    unsure: frozenset[Kind] = frozenset()  # What it may have created without ever learning the id.


@dataclass(frozen=True, kw_only=True)
class Task:
    specs: tuple[Spec, ...]
    deployment: str = "default"
    state: State = State.PRESENT
    on_failure: Policy = Policy.KEEP
    adopt: bool = False
    update_existing: bool = True
    recreate_failed: bool = False
    purge_volumes: bool = False
    undo: dict[str, Earlier] | None = None  # By name.
    preflight: bool = True
    wait: bool = True
    timeout: float = 600
    run: str = field(default_factory=lambda: secrets.token_hex(6))

    def earlier(self, spec: Spec) -> Earlier:
        return (self.undo or {}).get(spec.name, Earlier())

    def owns(self, resource: Resource) -> bool:
        return resource.mark is not None and resource.mark.deployment == self.deployment

    def owns_for(self, spec: Spec, resource: Resource) -> bool:
        return self.is_marked_for(spec, resource) and not resource.is_copy

    def is_marked_for(self, spec: Spec, resource: Resource) -> bool:
        return self.owns(resource) and resource.mark is not None and resource.mark.owner == spec.owner

    def made(self, resource: Resource) -> bool:
        return resource.mark is not None and resource.mark.run == self.run and not resource.is_copy

    def mark_for(self, spec: Spec, part: Part | None = None) -> Mark:
        if part is None:
            return Mark(self.deployment, spec.group, self.run, spec.owner)
        return Mark(self.deployment, spec.group, self.run, spec.owner, part.slot, part.keep, spec.name)
