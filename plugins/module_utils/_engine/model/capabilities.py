# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The facts about a cloud that the engine plans with."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from ..._names.rules import NameRule
from .observed import Kind
from .plan import Action


@dataclass(frozen=True)
class Rate:
    requests: int
    seconds: float


class Timing(Enum):
    """When a new instance's part is made. On an instance that exists, any part is made and then attached."""

    BEFORE = auto()  # First, so that the instance's create request can name it.
    WITH = auto()  # By the instance's create request.
    BESIDE = auto()  # While the instance boots, to be attached when it is up.
    AFTER = auto()  # When the instance is up, attached by the request that makes it.


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    rule: NameRule
    id_pattern: str  # Matches the id of an instance.
    library: str  # What to pass to `pip install`.
    template_options: frozenset[str]  # Those that a group may set, location included.
    word_options: frozenset[str] = frozenset()  # Arrive as tuples of text.
    text_mappings: frozenset[str] = frozenset()  # Arrive as mappings of text to text or None.
    exclusive_options: tuple[frozenset[str], ...] = ()  # Ways to say one thing: a group that uses one inherits none.
    timing: Mapping[Kind, Timing]
    duplicable: frozenset[Kind] = frozenset()  # Kinds for which a repeated create makes a second one.
    rates: Mapping[tuple[Action, Kind], Rate] = field(default_factory=dict)
