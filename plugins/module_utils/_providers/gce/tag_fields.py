# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The fields `tags` and `open_ports`, which share an instance's list of network tags."""

from __future__ import annotations

from dataclasses import dataclass

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.observed import Instance
from ..._engine.model.plan import Difference, Strategy
from ..._engine.provider.fields import Comparison
from ..._engine.provider.interface import Field, WriteResult
from . import firewall_tags
from .resources import InstanceApi


@dataclass
class TagFields:
    instances: InstanceApi
    deployment: str

    def table(self) -> list[Field]:
        """The firewall comes first, because `tags` may remove the tag that kept a port open until now."""
        return [
            Field("open_ports", Strategy.IN_PLACE, self._firewall, self._join_firewall),
            Field("tags", Strategy.IN_PLACE, self._tags, self._set_tags),
        ]

    def _firewall(self, c: Comparison) -> list[Difference]:
        if not (c.firewall and c.firewall.mark):
            return []
        tag = firewall_tags.tag_for(c.firewall.mark)
        is_applied = self._firewall_tags(c.instance) - (set(c.template.tags or ()) - {tag}) == {tag}
        return [] if is_applied else c.lacks_firewall(payload=tag)

    def _join_firewall(self, desired: DesiredInstance, instance: Instance, change: Difference, key: str) -> WriteResult:
        """The same write takes the instance out from behind the firewall of its earlier group."""
        left = self._firewall_tags(instance) - set(desired.template.tags or ())
        return self._write_tags(instance, firewall_tags.tags_of(instance.raw) - left | {change.payload}, key)

    def _tags(self, c: Comparison) -> list[Difference]:
        hidden = self._firewall_tags(c.instance) - set(c.template.tags or ())
        return c.differs_as_set(c.template.tags, firewall_tags.tags_of(c.instance.raw) - hidden)

    def _set_tags(self, desired: DesiredInstance, instance: Instance, change: Difference, key: str) -> WriteResult:
        return self._write_tags(instance, {*change.wanted, *self._firewall_tags(instance)}, key)

    def _firewall_tags(self, instance: Instance) -> set[str]:
        return firewall_tags.of_deployment(firewall_tags.tags_of(instance.raw), self.deployment)

    def _write_tags(self, instance: Instance, tags: set[str], key: str) -> WriteResult:
        body = {"items": sorted(tags), "fingerprint": instance.raw["tags"]["fingerprint"]}
        return self.instances.write(instance, "setTags", key, body=body)
