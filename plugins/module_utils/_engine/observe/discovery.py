# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds the names of a deployment from the marks on its resources."""

from __future__ import annotations

from collections.abc import Sequence

from ..model.desired import DesiredInstance
from ..model.marks import owner_key
from ..model.observed import Attachment, Instance, Resource
from ..provider.interface import Scope


class _Nameless(DesiredInstance):
    """A deleted instance whose name was too long for the marks on its attachments. Its owner key serves as its name."""

    @property
    def owner(self) -> str:
        return self.name


def is_in_deployment(scope: Scope, resource: Resource) -> bool:
    return resource.mark is not None and resource.mark.deployment == scope.deployment


def discover(scope: Scope, listed: Sequence[Resource]) -> list[DesiredInstance]:
    """Every name that has an instance, an address or a volume in the deployment."""
    location = scope.location
    instances = [each for each in listed if isinstance(each, Instance) and each.location == location]
    names = {owner_key(location, each.name): each.name for each in instances}
    found = [DesiredInstance(each.name, None, location) for each in instances if is_in_deployment(scope, each)]
    by_owner = {desired.owner: desired for desired in found}
    for resource in listed:
        mark = resource.mark
        if not (isinstance(resource, Attachment) and is_in_deployment(scope, resource) and mark and mark.owner):
            continue
        name = names.get(mark.owner) or mark.instance
        if name is None:
            by_owner.setdefault(mark.owner, _Nameless(mark.owner, None, location))
        elif owner_key(location, name) == mark.owner:  # Otherwise it belongs to the same name in a neighbouring zone.
            by_owner.setdefault(mark.owner, DesiredInstance(name, None, location))
    return sorted(by_owner.values(), key=lambda desired: desired.name)
