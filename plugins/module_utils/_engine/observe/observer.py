# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""One look at the cloud for many names: a few lists, and a read by id only where a list cannot be believed."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..model.desired import DesiredInstance
from ..model.errors import CloudError
from ..model.observed import NOT_AN_INSTANCE, Attachment, Instance, Kind, ObservedState, Resource
from ..provider.interface import Provider, Scope
from ..requests.executor import RequestExecutor

Ref = tuple[Kind, str]
MOST_IDS_LOOKED_UP = 20
ATTACHMENT_KINDS = frozenset({Kind.ADDRESS, Kind.VOLUME})


@dataclass(frozen=True)
class Query:
    """What to look for on behalf of one name."""

    desired: DesiredInstance
    kinds: frozenset[Kind]  # The kinds of attachment to list.
    expected: frozenset[Ref] = frozenset()  # Known to have existed: if no list shows one, it is asked for by id.
    deleted: frozenset[Ref] = frozenset()  # Listed before, then deleted by us: missing from the list is proof enough.
    created: frozenset[Ref] = frozenset()  # Made for this name, whatever they are called now.
    knows_every_id: bool = False  # This run made no instance for the name but the one in `created`.


@dataclass(frozen=True)
class Snapshot:
    at: float
    states: Mapping[str, ObservedState]
    listed: Sequence[Resource]
    finished_operations: Mapping[Any, CloudError | None]


@dataclass
class Observer:
    provider: Provider
    executor: RequestExecutor
    deployment: str
    run: str | None = None

    def look(self, queries: Sequence[Query], operations: Sequence[Any] = (), has_created: bool = False) -> Snapshot:
        finished_operations = self.provider.poll(operations) if operations else {}
        at = self.executor.runtime.now()
        by_location = defaultdict(list)
        for query in queries:
            by_location[query.desired.location].append(query)
        listings = self.executor.map(lambda each: self._list_for(each, has_created), by_location.values())
        listed = {(each.kind, each.id): each for listing in listings for each in listing}
        found = dict(listed)
        missing = [(query.desired.location, ref) for query in queries for ref in query.expected if ref not in listed]
        found.update(self._fetch(missing))
        gone = {ref for query in queries for ref in query.deleted | query.expected if ref not in found}
        return Snapshot(at, self.states(at, queries, found, gone), list(listed.values()), finished_operations)

    def list_scope(self, scope: Scope, kinds: Iterable[Kind]) -> list[Resource]:
        instances = self.provider.list_instances(scope)
        here = [each for each in instances if each.location == scope.location]
        listings = self.executor.map(lambda kind: self.provider.list_attachments(scope, kind, here), sorted(kinds))
        return [*instances, *(each for listing in listings for each in listing)]

    def warn_of_ids(self, desired_instances: Iterable[DesiredInstance], states: Mapping[str, ObservedState]) -> None:
        """Other tools take an id in place of a name. Here it would make a new instance, or find nothing."""

        def look_up(desired: DesiredInstance) -> None:
            try:
                instance = self.provider.get(Kind.INSTANCE, desired.location, desired.name)
            except CloudError as error:
                self.executor.warnings.add(
                    f"Could not check whether the name {desired.name} is an instance's id. {error}"
                )
                return
            if instance:
                self.executor.warnings.add(
                    f"{desired.name} is the id of the instance {instance.name!r}, but this task reads it as a name. "
                    f"If you mean that instance, put {instance.name!r} in names."
                )

        pattern = self.provider.capabilities.id_pattern
        ids = [
            desired
            for desired in desired_instances
            if not states[desired.name].instances and re.fullmatch(pattern, desired.name)
        ]
        self.executor.map(look_up, ids[:MOST_IDS_LOOKED_UP])

    def _list_for(self, queries: Sequence[Query], has_created: bool) -> list[Resource]:
        names = tuple(query.desired.name for query in queries)
        scope = Scope(self.deployment, queries[0].desired.location, names, self.run if has_created else None)
        return self.list_scope(scope, {kind for query in queries for kind in query.kinds})

    def _fetch(self, wanted: Iterable[tuple[str, Ref]]) -> dict[Ref, Resource]:
        resources = self.executor.map(lambda each: self.provider.get(each[1][0], each[0], each[1][1]), set(wanted))
        return {(each.kind, each.id): each for each in resources if each}

    def states(
        self, at: float, queries: Sequence[Query], found: dict[Ref, Resource], gone: set[Ref]
    ) -> dict[str, ObservedState]:
        by_owner = {query.desired.owner: query.desired for query in queries}
        attachments, marked = [], defaultdict(list)
        for each in found.values():
            if not isinstance(each, Attachment):
                continue
            if (
                each.mark
                and each.mark.deployment == self.deployment
                and (desired := by_owner.get(each.mark.owner or ""))
            ):
                if each.kind is Kind.VOLUME and desired.name != desired.owner and self.provider.is_copy(desired, each):
                    each = replace(each, is_copy=True)
                marked[desired.owner].append(each)
            attachments.append(each)
        attached_to = [
            (by_owner[owner].location, (Kind.INSTANCE, holder))
            for owner, owned in marked.items()
            for each in owned
            for holder in each.attached_to
        ]
        vanished = self._find_holders(attached_to, found, gone)
        held = defaultdict(list)
        for each in attachments:
            for holder in each.attached_to:
                held[holder].append(each)
        instances = self._instances_by_name(queries, found)
        return {
            query.desired.name: _with_context(
                _view(at, instances[query.desired.name], marked[query.desired.owner], held, vanished), query, found
            )
            for query in queries
        }

    def _find_holders(self, attached_to: list[tuple[str, Ref]], found: dict[Ref, Resource], gone: set[Ref]) -> set[str]:
        """Add the holders that no list showed to `found`, and return the ids of those that no longer exist."""
        unlisted = [(location, ref) for location, ref in attached_to if ref not in found and ref[1] != NOT_AN_INSTANCE]
        fetched = self._fetch(each for each in unlisted if each[1] not in gone)
        found.update(fetched)
        return {ref[1] for _location, ref in unlisted if ref not in fetched}

    def _instances_by_name(self, queries: Sequence[Query], found: Mapping[Ref, Resource]) -> dict[str, list[Instance]]:
        by_identity = {(query.desired.location, query.desired.name): query.desired.name for query in queries}
        by_owner = {query.desired.owner: query for query in queries}
        by_id = {ref: query.desired.name for query in queries for ref in query.created}
        instances = defaultdict(list)
        for ref, each in found.items():
            if not isinstance(each, Instance):
                continue
            # An instance goes by its name, unless this very run made it for another.
            maker = (
                by_owner.get(each.mark.owner or "") if each.mark and self.run and each.mark.run == self.run else None
            )
            if maker and maker.knows_every_id and ref not in maker.created:
                each, maker = replace(each, is_copy=True), None
            if name := by_id.get(ref) or (maker and maker.desired.name) or by_identity.get((each.location, each.name)):
                instances[name].append(each)
        return instances


def _with_context(observed: ObservedState, query: Query, found: Mapping[Ref, Resource]) -> ObservedState:
    attached_to = (
        found.get((Kind.INSTANCE, holder)) for each in observed.attached_elsewhere for holder in each.attached_to
    )
    shown = {(each.kind, each.id) for each in (*observed.attachments, *observed.attached_elsewhere)}
    others = (found.get(ref) for ref in sorted(query.expected - shown))
    return replace(
        observed,
        other_instances=tuple(each for each in attached_to if isinstance(each, Instance)),
        others=tuple(each for each in others if isinstance(each, Attachment) and each.mark),
    )


def _view(
    at: float,
    instances: list[Instance],
    marked: list[Attachment],
    held: Mapping[str, list[Attachment]],
    vanished: set[str],
) -> ObservedState:
    ids = {each.id for each in instances}
    attachments, attached_elsewhere = {}, []
    for each in (*marked, *(attachment for instance in instances for attachment in held.get(instance.id, ()))):
        attached_to = tuple(holder for holder in each.attached_to if holder not in vanished)
        if not ids.issuperset(attached_to) and each in marked:
            attached_elsewhere.append(each)
        else:
            # One that a deleted instance still seems to hold is on its way to being free.
            attachments[each.kind, each.id] = (
                each if attached_to == each.attached_to else replace(each, attached_to=attached_to, busy=True)
            )
    return ObservedState(at, tuple(instances), tuple(attachments.values()), tuple(attached_elsewhere))
