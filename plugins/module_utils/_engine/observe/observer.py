# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""One look at the cloud for many names: a few lists, and a read by id only where a list cannot be believed."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..model.desired import Spec
from ..model.errors import CloudError
from ..model.observed import NOT_AN_INSTANCE, Attachment, Instance, Kind, Resource, View
from ..provider.interface import Provider, Scope
from ..requests.executor import Wire

Ref = tuple[Kind, str]
MOST_IDS_LOOKED_UP = 20
ATTACHMENT_KINDS = frozenset({Kind.ADDRESS, Kind.VOLUME})


@dataclass(frozen=True)
class Watch:
    """What to look for on behalf of one name."""

    spec: Spec
    kinds: frozenset[Kind]  # The kinds of attachment to list.
    expected: frozenset[Ref] = frozenset()  # Known to have existed: if no list shows one, it is asked for by id.
    deleted: frozenset[Ref] = frozenset()  # Listed before, then deleted by us: missing from the list is proof enough.
    created: frozenset[Ref] = frozenset()  # Made for this name, whatever they are called now.
    knows_every_id: bool = False  # This run made no instance for the name but the one in `created`.


@dataclass(frozen=True)
class Look:
    at: float
    views: Mapping[str, View]
    listed: Sequence[Resource]
    ended_jobs: Mapping[Any, CloudError | None]


@dataclass
class Observer:
    provider: Provider
    wire: Wire
    deployment: str
    run: str | None = None

    def look(self, watches: Sequence[Watch], jobs: Sequence[Any] = (), has_created: bool = False) -> Look:
        ended_jobs = self.provider.poll(jobs) if jobs else {}
        at = self.wire.runtime.now()
        by_location = defaultdict(list)
        for watch in watches:
            by_location[watch.spec.location].append(watch)
        listings = self.wire.map(lambda each: self._list_for(each, has_created), by_location.values())
        listed = {(each.kind, each.id): each for listing in listings for each in listing}
        found = dict(listed)
        missing = [(watch.spec.location, ref) for watch in watches for ref in watch.expected if ref not in listed]
        found.update(self._fetch(missing))
        gone = {ref for watch in watches for ref in watch.deleted | watch.expected if ref not in found}
        return Look(at, self.views(at, watches, found, gone), list(listed.values()), ended_jobs)

    def list_scope(self, scope: Scope, kinds: Iterable[Kind]) -> list[Resource]:
        instances = self.provider.list_instances(scope)
        here = [each for each in instances if each.location == scope.location]
        listings = self.wire.map(lambda kind: self.provider.list_attachments(scope, kind, here), sorted(kinds))
        return [*instances, *(each for listing in listings for each in listing)]

    def warn_of_ids(self, specs: Iterable[Spec], views: Mapping[str, View]) -> None:
        """Other tools take an id in place of a name. Here it would make a new instance, or find nothing."""

        def look_up(spec: Spec) -> None:
            try:
                instance = self.provider.get(Kind.INSTANCE, spec.location, spec.name)
            except CloudError as error:
                self.wire.warnings.add(f"Could not check whether the name {spec.name} is an instance's id. {error}")
                return
            if instance:
                self.wire.warnings.add(
                    f"{spec.name} is the id of the instance {instance.name!r}, but this task reads it as a name. "
                    f"If you mean that instance, put {instance.name!r} in names."
                )

        pattern = self.provider.traits.id_pattern
        ids = [spec for spec in specs if not views[spec.name].instances and re.fullmatch(pattern, spec.name)]
        self.wire.map(look_up, ids[:MOST_IDS_LOOKED_UP])

    def _list_for(self, watches: Sequence[Watch], has_created: bool) -> list[Resource]:
        names = tuple(watch.spec.name for watch in watches)
        scope = Scope(self.deployment, watches[0].spec.location, names, self.run if has_created else None)
        return self.list_scope(scope, {kind for watch in watches for kind in watch.kinds})

    def _fetch(self, wanted: Iterable[tuple[str, Ref]]) -> dict[Ref, Resource]:
        resources = self.wire.map(lambda each: self.provider.get(each[1][0], each[0], each[1][1]), set(wanted))
        return {(each.kind, each.id): each for each in resources if each}

    def views(self, at: float, watches: Sequence[Watch], found: dict[Ref, Resource], gone: set[Ref]) -> dict[str, View]:
        by_owner = {watch.spec.owner: watch.spec for watch in watches}
        attachments, marked = [], defaultdict(list)
        for each in found.values():
            if not isinstance(each, Attachment):
                continue
            if each.mark and each.mark.deployment == self.deployment and (spec := by_owner.get(each.mark.owner or "")):
                if each.kind is Kind.VOLUME and spec.name != spec.owner and self.provider.is_copy(spec, each):
                    each = replace(each, is_copy=True)
                marked[spec.owner].append(each)
            attachments.append(each)
        holders = [
            (by_owner[owner].location, (Kind.INSTANCE, holder))
            for owner, owned in marked.items()
            for each in owned
            for holder in each.holders
        ]
        vanished = self._find_holders(holders, found, gone)
        held = defaultdict(list)
        for each in attachments:
            for holder in each.holders:
                held[holder].append(each)
        instances = self._instances_by_name(watches, found)
        return {
            watch.spec.name: _with_context(
                _view(at, instances[watch.spec.name], marked[watch.spec.owner], held, vanished), watch, found
            )
            for watch in watches
        }

    def _find_holders(self, holders: list[tuple[str, Ref]], found: dict[Ref, Resource], gone: set[Ref]) -> set[str]:
        """Add the holders that no list showed to `found`, and return the ids of those that no longer exist."""
        unlisted = [(location, ref) for location, ref in holders if ref not in found and ref[1] != NOT_AN_INSTANCE]
        fetched = self._fetch(each for each in unlisted if each[1] not in gone)
        found.update(fetched)
        return {ref[1] for _location, ref in unlisted if ref not in fetched}

    def _instances_by_name(self, watches: Sequence[Watch], found: Mapping[Ref, Resource]) -> dict[str, list[Instance]]:
        by_identity = {(watch.spec.location, watch.spec.name): watch.spec.name for watch in watches}
        by_owner = {watch.spec.owner: watch for watch in watches}
        by_id = {ref: watch.spec.name for watch in watches for ref in watch.created}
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
            if name := by_id.get(ref) or (maker and maker.spec.name) or by_identity.get((each.location, each.name)):
                instances[name].append(each)
        return instances


def _with_context(view: View, watch: Watch, found: Mapping[Ref, Resource]) -> View:
    holders = (found.get((Kind.INSTANCE, holder)) for each in view.taken for holder in each.holders)
    shown = {(each.kind, each.id) for each in (*view.attachments, *view.taken)}
    others = (found.get(ref) for ref in sorted(watch.expected - shown))
    return replace(
        view,
        holders=tuple(each for each in holders if isinstance(each, Instance)),
        others=tuple(each for each in others if isinstance(each, Attachment) and each.mark),
    )


def _view(
    at: float,
    instances: list[Instance],
    marked: list[Attachment],
    held: Mapping[str, list[Attachment]],
    vanished: set[str],
) -> View:
    ids = {each.id for each in instances}
    attachments, taken = {}, []
    for each in (*marked, *(attachment for instance in instances for attachment in held.get(instance.id, ()))):
        holders = tuple(holder for holder in each.holders if holder not in vanished)
        if not ids.issuperset(holders) and each in marked:
            taken.append(each)
        else:
            # One that a deleted instance still seems to hold is on its way to being free.
            attachments[each.kind, each.id] = (
                each if holders == each.holders else replace(each, holders=holders, busy=True)
            )
    return View(at, tuple(instances), tuple(attachments.values()), tuple(taken))
