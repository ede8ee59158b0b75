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

USUAL_LIST_LAG = 11  # 10 seconds, plus 1 because clouds give creation times in whole seconds.


@dataclass(frozen=True)
class Rate:
    requests: int
    seconds: float


class Timing(Enum):
    """When an attachment of a new instance is created. For an existing instance it is created, and then attached."""

    BEFORE = auto()  # First, so that the instance's create request can name it.
    WITH = auto()  # By the instance's create request.
    BESIDE = auto()  # While the instance boots. It is attached when the instance is up.
    AFTER = auto()  # When the instance is up. The request that creates it also attaches it.


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    rule: NameRule
    id_pattern: str  # Matches the id of an instance.
    library: str  # What to pass to `pip install`.
    template_options: frozenset[str]  # The options that a group may set, including the location.
    location_option: str | None = None  # The option that names the zone or region. None if the connection decides it.
    zone_option: str | None = None  # On such a cloud, the option that places a new instance in an availability zone.
    account_options: frozenset[str] = frozenset()  # The options that choose the project or account.
    word_options: frozenset[str] = frozenset()  # The provider gets these as tuples of text.
    text_mappings: frozenset[str] = frozenset()  # The provider gets these as mappings of text to text or None.
    # Mutually exclusive options. If a group sets one, it inherits none of the others.
    exclusive_options: tuple[frozenset[str], ...] = ()
    timing: Mapping[Kind, Timing]
    duplicable: frozenset[Kind] = frozenset()  # The kinds for which a repeated create makes a duplicate.
    rates: Mapping[tuple[Action, Kind], Rate] = field(default_factory=dict)
    list_lag: float = USUAL_LIST_LAG  # The seconds that a write may take to show in a list.
    boot_poll_seconds: float = 0.5  # Between snapshots, at the time when most boots end.
    firewall_can_be_source: bool = True  # If not, `from: deployment` is a list of every instance's addresses.

    @property
    def placement_option(self) -> str | None:
        """The option that may name several places for a new instance."""
        return self.location_option or self.zone_option
