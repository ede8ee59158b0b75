# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Takes a snapshot of many names with a few lists. A resource is read by id only where a list cannot be trusted."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any

from ..model.desired import DesiredInstance
from ..model.errors import CloudError, Code
from ..model.formatting import console_tail
from ..model.observed import NOT_AN_INSTANCE, Attachment, Instance, Kind, ObservedState, Ref, Resource
from ..provider.interface import Scope, Session
from ..provider.lookups import Lookup, failed_read_warning
from ..requests.executor import RequestExecutor

MAX_IDS_LOOKED_UP = 20
ERROR_CONSOLE_LINES = 30


@dataclass(frozen=True)
class Query:
    """What to read for one name."""

    desired: DesiredInstance
    kinds: Set[Kind]  # The kinds of attachment to list.
    required: Set[Kind]  # If the list of any other kind fails, the task warns and continues.
    expected: Set[Ref] = frozenset()  # These have existed. One that no list shows is read by id.
    deleted: Set[Ref] = frozenset()  # We deleted these after a list showed them, so a list can prove them gone.
    created: Set[Ref] = frozenset()  # These were created for this name, whatever they are called now.
    knows_every_id: bool = False  # Every instance that this run created for the name is in `created`.
    fresh: Set[Ref] = frozenset()  # These are read by id, even if they are listed, because a list can lag.
    needs_boot_disk: bool = False
    other_locations: Set[str] = frozenset()  # Another run may create the name in one of these.
    console_of: Instance | None = None


@dataclass(frozen=True)
class Snapshot:
    at: float
    states: Mapping[DesiredInstance, ObservedState]
    listed: Set[Ref]
    consoles: Mapping[str, str | None] = field(default_factory=dict)  # By instance id.


@dataclass(frozen=True)
class Observer:
    session: Session
    executor: RequestExecutor
    deployment: str
    run: str | None = None

    def snapshot(self, queries: Sequence[Query], has_created: bool = False) -> Snapshot:
        at = self.executor.runtime.now()
        by_location = defaultdict(list)
        for query in queries:
            for location in (query.desired.location, *query.other_locations):
                by_location[self._deployment_of(query.desired), location].append(query)
        lists = self.executor.map(lambda each: self._list_location(*each[0], each[1], has_created), by_location.items())
        listed = {each.ref: each for resources in lists for each in resources}
        return self.complete(at, queries, listed)

    def complete(self, at: float, queries: Sequence[Query], listed: Mapping[Ref, Resource]) -> Snapshot:
        """Makes a snapshot of lists that have been read, and reads by id what they lack."""
        by_id = {
            ref: query.desired.location for query in queries for ref in (query.expected - listed.keys()) | query.fresh
        }
        found = {ref: each for ref, each in listed.items() if ref not in by_id}
        found.update(self._get_all((location, ref) for ref, location in by_id.items()))
        refs = [ref for query in queries if query.needs_boot_disk for ref in query.fresh]
        refs = [ref for ref in refs if isinstance(found.get(ref), Instance)]
        found.update(zip(refs, self.executor.map(lambda ref: self._with_boot_disk(found[ref]), refs), strict=True))
        gone = {ref for query in queries for ref in query.deleted | query.expected if ref not in found}
        states = self._sort_by_name(at, queries, found, gone)
        for desired, others in self._in_other_locations(queries, found).items():
            states[desired] = replace(states[desired], in_other_locations=tuple(others))
        consoles = self.consoles([query.console_of for query in queries if query.console_of], ERROR_CONSOLE_LINES)
        return Snapshot(at, states, listed.keys(), consoles)

    def consoles(self, instances: Sequence[Instance], lines: int) -> dict[str, str | None]:
        def read(instance: Instance) -> str | None:
            lookup = Lookup.of(lambda: self.session.instances.console(instance, lines))
            if lookup.error:
                subject = "The console of at least one instance"
                self.executor.warnings.add(failed_read_warning(subject, "its console is null", lookup.error))
            return None if lookup.value is None else console_tail(lookup.value, lines)

        return dict(zip((each.id for each in instances), self.executor.map(read, instances), strict=True))

    def list_scope(self, scope: Scope, kinds: Iterable[Kind], required: Set[Kind]) -> list[Resource]:
        instances = self.session.instances.list(scope)
        here = [each for each in instances if scope.location in (None, each.location)]

        def list_attachments(kind: Kind) -> Sequence[Attachment]:
            try:
                return self.session.attachment_handler(kind).list(scope, here)
            except CloudError as error:
                if kind in required or error.detail.code is Code.INTERRUPTED:
                    raise
                consequence = "resources and drift in the result leave them out"
                self.executor.warnings.add(failed_read_warning(f"The {kind.plural}", consequence, error.detail))
                return []

        return [*instances, *(each for found in self.executor.map(list_attachments, sorted(kinds)) for each in found)]

    def warn_of_ids(self, states: Mapping[DesiredInstance, ObservedState], pattern: str) -> None:
        """Other tools accept an id in place of a name. Here an id would create a new instance, or match nothing."""

        def look_up(desired: DesiredInstance) -> None:
            lookup = Lookup.of(lambda: self.session.instances.get(desired.location, desired.name))
            if lookup.error:
                consequence = "it is not known whether that name is an instance's id"
                subject = f"The instance with the id {desired.name}"
                self.executor.warnings.add(failed_read_warning(subject, consequence, lookup.error))
            elif instance := lookup.value:
                self.executor.warnings.add(
                    f"{desired.name} is the id of the instance {instance.name!r}, but this task reads it as a name. "
                    f"If you mean that instance, put {instance.name!r} in names."
                )

        named = (each for each, observed in states.items() if each.deployment is None and not observed.instances)
        ids = [each for each in named if re.fullmatch(pattern, each.name)]
        self.executor.map(look_up, ids[:MAX_IDS_LOOKED_UP])

    def _deployment_of(self, desired: DesiredInstance) -> str:
        return desired.deployment or self.deployment

    def _in_other_locations(
        self, queries: Sequence[Query], found: Mapping[Ref, Resource]
    ) -> dict[DesiredInstance, list[Instance]]:
        """Reads each by id, because a create that finds no room can show in a list for a while."""
        watched = {(place, query.desired.name): query.desired for query in queries for place in query.other_locations}
        listed = (
            (each.location, ref)
            for ref, each in found.items()
            if isinstance(each, Instance) and (each.location, each.name) in watched
            if each.mark and each.mark.deployment == self.deployment and each.mark.run != self.run
        )
        others = defaultdict(list)
        for each in self._get_all(listed).values():
            desired = watched.get((each.location, each.name))
            if desired and isinstance(each, Instance) and not (each.deleting or each.never_booted):
                others[desired].append(each)
        return others

    def _with_boot_disk(self, instance: Any) -> Resource:
        with_disk: Instance = replace(instance, boot_disk=self.session.instances.boot_disk(instance))
        return with_disk

    def _sort_by_name(
        self, at: float, queries: Sequence[Query], found: dict[Ref, Resource], gone: Set[Ref]
    ) -> dict[DesiredInstance, ObservedState]:
        by_owner = {(self._deployment_of(query.desired), query.desired.owner): query.desired for query in queries}
        marked: dict[DesiredInstance, list[Attachment]] = defaultdict(list)
        by_source = {ref: query.desired for query in queries for ref in query.desired.sources}
        by_instance = defaultdict(list)
        for each in found.values():
            if not isinstance(each, Attachment):
                continue
            mark = each.mark
            if each.ref in by_source:
                each = replace(each, mark=None)  # A copy can carry a mark, which says nothing about it.
                marked[by_source[each.ref]].append(each)
            elif mark and (desired := by_owner.get((mark.deployment, mark.owner or ""))):
                has_name = desired.name != desired.owner
                if each.kind is Kind.VOLUME and has_name and self.session.volumes.is_copy(desired, each):
                    each = replace(each, is_copy=True)
                marked[desired].append(each)
            for instance_id in each.attached_to:
                by_instance[instance_id].append(each)
        deleted_ids = self._get_unlisted_users(marked, found, gone)
        instances = self._instances_by_name(queries, found)
        states = {}
        for query in queries:
            state = _state(at, instances[query.desired], marked[query.desired], by_instance, deleted_ids)
            states[query.desired] = _with_others(state, query, found)
        return states

    def _list_location(
        self, deployment: str, location: str, queries: Sequence[Query], has_created: bool
    ) -> list[Resource]:
        names = tuple(dict.fromkeys(query.desired.name for query in queries))
        scope = Scope(deployment, location, names, self.run if has_created else None)
        here = [query for query in queries if query.desired.location == location]
        required = {kind for query in here for kind in query.required}
        return self.list_scope(scope, {kind for query in here for kind in query.kinds}, required)

    def _get_all(self, wanted: Iterable[tuple[str, Ref]]) -> dict[Ref, Resource]:
        def get(item: tuple[str, Ref]) -> Resource | None:
            location, (kind, resource_id) = item
            return self.session.handler(kind).get(location, resource_id)

        return {each.ref: each for each in self.executor.map(get, set(wanted)) if each}

    def _get_unlisted_users(
        self, marked: Mapping[DesiredInstance, list[Attachment]], found: dict[Ref, Resource], gone: Set[Ref]
    ) -> set[str]:
        """Adds to `found` the unlisted instances that use our attachments. Returns the ids of the deleted ones."""
        unlisted = [
            (desired.location, (Kind.INSTANCE, instance_id))
            for desired, attachments in marked.items()
            for each in attachments
            for instance_id in each.attached_to
            if instance_id != NOT_AN_INSTANCE and (Kind.INSTANCE, instance_id) not in found
        ]
        found.update(self._get_all(each for each in unlisted if each[1] not in gone))
        return {ref[1] for _location, ref in unlisted if ref not in found}

    def _instances_by_name(
        self, queries: Sequence[Query], found: Mapping[Ref, Resource]
    ) -> dict[DesiredInstance, list[Instance]]:
        by_name = defaultdict(list)
        for query in queries:
            if query.desired.selected is None:
                by_name[query.desired.location, query.desired.name].append(query)
        by_owner = {query.desired.owner: query for query in queries}
        by_id = {ref: query for query in queries for ref in query.created | (query.desired.selected or set())}
        instances = defaultdict(list)
        for ref, each in found.items():
            if not isinstance(each, Instance):
                continue
            # An instance counts under its own name, unless this run created it for another name.
            mark = each.mark
            creator = by_owner.get(mark.owner or "") if mark and self.run and mark.run == self.run else None
            if creator and creator.knows_every_id and ref not in creator.created:
                each, creator = replace(each, is_copy=True), None
            known = by_id.get(ref) or creator
            for query in [known] if known else by_name.get((each.location, each.name), ()):
                instances[query.desired].append(each)
        return instances


def _state(
    at: float,
    instances: list[Instance],
    marked: list[Attachment],
    by_instance: Mapping[str, list[Attachment]],
    deleted_ids: set[str],
) -> ObservedState:
    ids = {each.id for each in instances}
    attachments, elsewhere = {}, []
    for each in (*marked, *(attachment for instance in instances for attachment in by_instance.get(instance.id, ()))):
        users = tuple(instance_id for instance_id in each.attached_to if instance_id not in deleted_ids)
        if not ids.issuperset(users) and each in marked:
            elsewhere.append(each)
        else:
            # An attachment that still names a deleted instance is about to be released.
            attachments[each.ref] = each if users == each.attached_to else replace(each, attached_to=users, busy=True)
    return ObservedState(at, tuple(instances), tuple(attachments.values()), tuple(elsewhere))


def _with_others(state: ObservedState, query: Query, found: Mapping[Ref, Resource]) -> ObservedState:
    users = (found.get((Kind.INSTANCE, user)) for each in state.attached_elsewhere for user in each.attached_to)
    shown = {each.ref for each in (*state.attachments, *state.attached_elsewhere)}
    others = (found.get(ref) for ref in sorted(query.expected - shown))
    return replace(
        state,
        other_instances=tuple(each for each in users if isinstance(each, Instance)),
        other_attachments=tuple(each for each in others if isinstance(each, Attachment) and each.mark),
    )
