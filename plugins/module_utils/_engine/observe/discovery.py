# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds the names of a deployment from the marks on its resources."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field

from ..model.desired import DesiredInstance, Goal
from ..model.errors import InstanceError, Stage
from ..model.marks import Mark, owner_key
from ..model.observed import ATTACHMENT_KINDS, NOT_AN_INSTANCE, Attachment, Instance, Kind, Ref, Resource
from ..model.request import Request
from ..plan.selection import Member, check_extras, renamed_warnings, select, select_extras
from ..provider.interface import Scope
from .observer import Observer


class _Nameless(DesiredInstance):
    """A deleted instance whose name was too long for the marks on its attachments. Its owner key serves as its name."""

    @property
    def owner(self) -> str:
        return self.name


@dataclass(frozen=True)
class Discovery:
    """The instances that a task acts on without naming them."""

    instances: Sequence[DesiredInstance] = ()
    listed: Mapping[Ref, Resource] = field(default_factory=dict)
    errors: Sequence[InstanceError] = ()
    warnings: Sequence[str] = ()


def discover_for(request: Request, observer: Observer, identity: Callable[[str], str]) -> Discovery:
    """Two names with the same `identity` are one name to the cloud."""
    if selection := request.selection:
        scopes = [Scope(selection.deployment, location, None) for location in selection.locations]
        members, listed = _members(observer, scopes, ATTACHMENT_KINDS if selection.goal is Goal.ABSENT else set())
        renamed = [each for member in members for each in member.renamed]
        if (now := selection.expired_at) is not None:
            renamed = [each for each in renamed if each.mark and each.mark.is_expired(now)]
        return Discovery(select(selection, members), listed, (), renamed_warnings(renamed))
    if not (extras := request.extras):
        return Discovery()
    scopes = [Scope(request.deployment, location, None) for location in sorted(extras.locations)]
    members, listed = _members(observer, scopes, ATTACHMENT_KINDS)
    identities = {identity(desired.name) for desired in request.instances}
    named = {member.desired.name for member in members if identity(member.desired.name) in identities}
    covered = [member for member in members if member.group in extras.groups]
    renamed = [each for member in members for each in member.renamed if each.name not in named]
    reason = check_extras(extras, covered, named)
    return Discovery(
        select_extras(extras, covered, named),
        listed,
        [InstanceError(None, Stage.PREFLIGHT, reason)] if reason else [],
        renamed_warnings([each for each in renamed if each.mark and each.mark.group in extras.groups]),
    )


def _members(
    observer: Observer, scopes: Sequence[Scope], required: Set[Kind]
) -> tuple[list[Member], dict[Ref, Resource]]:
    lists = observer.executor.map(lambda each: observer.list_scope(each, ATTACHMENT_KINDS, required), scopes)
    members = [member for scope, listed in zip(scopes, lists, strict=True) for member in discover(scope, listed)]
    return members, {each.ref: each for listed in lists for each in listed}


def discover(scope: Scope, listed: Sequence[Resource]) -> list[Member]:
    """Every name that has an instance, an address or a volume in the scope's deployment."""
    names = {owner_key(each.location, each.name): each.name for each in listed if isinstance(each, Instance)}
    found: dict[tuple[str, str], DesiredInstance] = {}
    resources = defaultdict(list)
    for resource, mark in _marked(scope, listed):
        location = resource.location if scope.location is None else scope.location
        name = resource.name if isinstance(resource, Instance) else names.get(mark.owner or "") or mark.instance
        if name is None:
            desired: DesiredInstance = _Nameless(mark.owner or "", None, location, deployment=mark.deployment)
        else:
            desired = DesiredInstance(name, None, location, deployment=mark.deployment)
        # Otherwise the resource belongs to the same name in a neighbouring zone.
        if resource.location == location if isinstance(resource, Instance) else desired.owner == mark.owner:
            found.setdefault((mark.deployment, desired.owner), desired)
            resources[mark.deployment, desired.owner].append(resource)
    in_use = {NOT_AN_INSTANCE, *(each.id for each in listed if isinstance(each, Instance))}
    members = [_member(desired, resources[key], in_use) for key, desired in found.items()]
    return sorted(members, key=lambda member: (member.desired.name, member.desired.location))


def _marked(scope: Scope, listed: Sequence[Resource]) -> Iterator[tuple[Resource, Mark]]:
    return ((each, each.mark) for each in listed if each.mark and scope.deployment in (None, each.mark.deployment))


def _member(desired: DesiredInstance, resources: Sequence[Resource], in_use: set[str]) -> Member:
    instances = [each for each in resources if isinstance(each, Instance)]
    own = [each for each in instances if each.mark and each.mark.owner == desired.owner]
    own_ids = {each.id for each in own}
    attachments = [each for each in resources if isinstance(each, Attachment)]
    attachments = [each for each in attachments if own_ids.issuperset(in_use.intersection(each.attached_to))]
    return Member(desired, own, [each for each in instances if each.id not in own_ids], attachments)
