# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the plan of one instance must know of its key and its firewall."""

from __future__ import annotations

from dataclasses import dataclass

from ..model.observed import Shared
from ..model.plan import Difference


@dataclass(frozen=True)
class SharedView:
    firewall: Shared | None = None  # Its id is empty if it is still to be created.
    key: Shared | None = None
    is_firewall_wanted: bool = False  # The task gives `open_ports`. Otherwise only a new instance joins the firewall.
    is_firewall_ready: bool = True
    is_key_ready: bool = True
    are_rules_set: bool = True  # No firewall has a change of rules ahead of it.
    drift: tuple[Difference, ...] = ()

    @property
    def resources(self) -> tuple[Shared, ...]:
        """Those that exist."""
        return tuple(each for each in (self.key, self.firewall) if each and each.id)
