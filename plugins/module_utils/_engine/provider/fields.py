# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The rules for comparing an option with an instance, for use in a provider's table of fields."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..model.desired import DesiredInstance
from ..model.observed import Attachment, Instance, Kind, ObservedState, Shared
from ..model.plan import Difference, Strategy


@dataclass(frozen=True)
class Comparison:
    """What one field's `compare` is given."""

    option: str
    strategy: Strategy
    desired: DesiredInstance
    instance: Instance
    observed: ObservedState
    firewall: Shared | None = None  # Set if the task gives `open_ports`. Its id is empty until it has been created.

    @property
    def template(self) -> Any:
        return self.desired.template

    def attached(self, kind: Kind) -> list[Attachment]:
        attachments = self.observed.attachments
        return [each for each in attachments if each.kind is kind and self.instance.id in each.attached_to]

    def difference(self, wanted: Any, actual: Any, detail: str = "", payload: Any = None) -> list[Difference]:
        return [Difference(self.option, wanted, actual, self.strategy, detail, payload)]

    def lacks_firewall(self, detail: str = "", payload: Any = None) -> list[Difference]:
        """For the field `open_ports`. The engine sends its write only once the firewall exists."""
        return self.difference("applied", "not applied", f"{self.firewall and self.firewall.id} {detail}", payload)

    def differs(self, wanted: Any, actual: Any) -> list[Difference]:
        """An omitted option is None, and never differs."""
        return [] if wanted is None or wanted == actual else self.difference(wanted, actual)

    def differs_as_set(self, wanted: Iterable[str] | None, actual: Iterable[str]) -> list[Difference]:
        return self.differs(None if wanted is None else sorted(set(wanted)), sorted(set(actual)))

    def differs_when_merged(self, wanted: Mapping[str, str | None], actual: Mapping[str, str]) -> list[Difference]:
        """Shows only the keys that change, because the other keys may hold secrets. None removes a key."""
        changes = {key: value for key, value in wanted.items() if actual.get(key) != value}
        return self.differs(changes or None, {key: actual.get(key) for key in changes})


def merged(actual: Mapping[str, str], changes: Mapping[str, str | None]) -> dict[str, str]:
    return {key: value for key, value in {**actual, **changes}.items() if value is not None}
