# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A resize can take an instance out of its placement group, so the mark names the group while a roll is under way."""

from __future__ import annotations

from dataclasses import replace

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.marks import Mark, RollStage
from ..._engine.model.observed import Instance
from ..._engine.model.plan import Difference
from ..._engine.provider.interface import WriteResult
from .client import Client

_FIELD = "placement"


def with_placement_group(mark: Mark, instance: Instance) -> Mark:
    """Adds the field when a roll begins, and removes it when the roll ends."""
    fields = {key: value for key, value in mark.unknown_fields if key != _FIELD}
    group = (instance.raw.row.get("placement_group") or {}).get("id") or lost_placement_group(instance)
    if group and mark.roll and mark.roll.stage is RollStage.BEGUN:
        fields[_FIELD] = str(group)
    return replace(mark, unknown_fields=tuple(sorted(fields.items())))


def lost_placement_group(instance: Instance) -> str | None:
    """The id of the group that the instance has left during its roll."""
    group = dict(instance.mark.unknown_fields).get(_FIELD, "") if instance.mark else ""
    return group if group.isdecimal() and not instance.raw.row.get("placement_group") else None


def rejoin(client: Client, desired: DesiredInstance, instance: Instance, change: Difference, key: str) -> WriteResult:
    return client.write("post", f"/placement/groups/{change.wanted}/assign", {"linodes": [int(instance.id)]})
