# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Chooses one place for each name that has several, and the next place if that one has no room."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..model.desired import DesiredInstance, Goal
from ..model.errors import Code, ErrorDetail, InstanceError, Stage
from ..model.marks import owner_key
from ..model.observed import Attachment, Instance, Kind, ObservedState, Resource
from ..model.request import Request
from .duplicates import oldest


@dataclass
class Placement:
    request: Request
    errors: list[InstanceError] = field(default_factory=list)
    # By name: teardowns of what an earlier run left for the name in its other locations.
    remains: dict[str, list[DesiredInstance]] = field(default_factory=dict)
    full: set[object] = field(default_factory=set)  # The templates for which a place has had no room.
    _members: Counter[tuple[str | None, str]] = field(default_factory=Counter)  # By group and place.

    def choose(self, listed: Sequence[Resource]) -> list[DesiredInstance]:
        """Takes the resources of every location. The names that must go to a certain place count first."""
        instances, attachments = defaultdict(list), defaultdict(list)
        for each in listed:
            if isinstance(each, Instance) and not each.deleting:
                instances[each.name].append(each)
            elif isinstance(each, Attachment) and each.mark and self.request.owns(each):
                attachments[each.location, each.mark.owner].append(each)
        locations = {location for location, _owner in attachments}
        own: dict[str, list[Attachment]] = {}
        chosen: dict[str, DesiredInstance | None] = {}
        for first in self.request.instances:
            name = first.name
            own[name] = [each for place in locations for each in attachments.get((place, owner_key(place, name)), ())]
            has_several = name in self.request.places
            chosen[name] = (
                self._fixed_place(self.request.places[name], instances[name], own[name]) if has_several else first
            )
        self._count(chosen, (each for found in instances.values() for each in found))
        placed = []
        for name, fixed in chosen.items():
            placed.append(desired := fixed or self._free_place(self.request.places[name], own[name]))
            self.remains[name] = list(self._remains(self.request.places_of(desired), own[name]))
        return placed

    def late_remains(self, placed: Sequence[DesiredInstance], listed: Sequence[Resource]) -> list[DesiredInstance]:
        """Teardowns of what another run left for these names in their other locations, and `choose` did not see."""
        known = {ref for found in self.remains.values() for each in found for ref in each.selected or ()}
        by_owner = defaultdict(list)
        for each in listed:
            is_late = each.ref not in known and not self.request.created(each)
            if is_late and isinstance(each, Attachment) and each.mark and self.request.owns(each):
                by_owner[each.mark.owner].append(each)
        remains: list[DesiredInstance] = []
        for desired in placed:
            places = self.request.places_of(desired)
            owners = {each.owner for each in places} - {desired.owner}
            remains += self._remains(places, [each for owner in owners for each in by_owner[owner]])
        return remains

    def can_move(self, desired: DesiredInstance, observed: ObservedState) -> bool:
        is_free = all(each.found_no_room or each.deleting for each in observed.instances)
        has_other = any(each is not desired for each in self._with_room(desired))
        return is_free and has_other and not any(map(desired.is_place_of, self._kept(desired, observed.attachments)))

    def move(self, desired: DesiredInstance) -> DesiredInstance:
        """For a name that `can_move`, and whose own place is full."""
        self._members[desired.group, desired.place] -= 1
        return self._take(self._with_room(desired))

    def explain(self, desired: DesiredInstance, observed: ObservedState, error: InstanceError) -> InstanceError:
        """Adds why no other place was used."""
        places = [each.place for each in self.request.places_of(desired) if each is not desired]
        if not places or not all(each.found_no_room for each in observed.instances):
            return error
        if any(map(desired.is_place_of, self._kept(desired, observed.attachments))):
            hint = f"The instance must go to {desired.place}, because its kept volume is there. Try again later."
        else:
            hint = f"There was no room in {', '.join(places)} either. Try again later, or choose another size or place."
        return replace(error, detail=replace(error.detail, hint=hint))

    def _kept(self, desired: DesiredInstance, attachments: Iterable[Attachment]) -> list[Attachment]:
        """The volumes from before this run that the name must get back."""
        ours = (each for each in attachments if self.request.owns(each) and not self.request.created(each))
        kept = (each for each in ours if each.kind is Kind.VOLUME and desired.keeps(each))
        return [each for each in kept if any(wanted.matches(each) for wanted in desired.attachments)]

    def _fixed_place(
        self, places: Sequence[DesiredInstance], instances: Sequence[Instance], attachments: Sequence[Attachment]
    ) -> DesiredInstance | None:
        first, locations = places[0], {each.location for each in places}
        undone = self.request.undo_record(first).location
        if undone is not None:
            return next((each for each in places if each.location == undone), first)
        in_listed = [each for each in instances if each.location in locations]
        ours = [each for each in instances if self.request.owns(each)]
        usable = ours or [each for each in in_listed if each.mark is None]
        if reason := _check_locations("The instance", usable, places):
            return self._refuse(first, reason)
        # Within one location, a create that found no room is deleted and then tried in any zone.
        found = usable or in_listed
        if instance := oldest(each for each in found if len(locations) > 1 or not each.found_no_room):
            return next((each for each in places if each.is_place_of(instance)), first)
        if first.is_absent:
            return next((each for each in places if any(map(each.is_place_of, attachments))), first)
        kept = self._kept(first, attachments)
        if reason := _check_locations("The instance's kept volume", kept, places):
            return self._refuse(first, reason)
        # A volume's availability zone need not be one of the instances'. It then serves all of them.
        return next((each for each in places if any(map(each.is_place_of, kept))), None)

    def _refuse(self, desired: DesiredInstance, reason: ErrorDetail) -> DesiredInstance:
        self.errors.append(InstanceError(desired.name, Stage.PREFLIGHT, reason))
        return desired

    def _count(self, chosen: dict[str, DesiredInstance | None], instances: Iterable[Instance]) -> None:
        self._members.update((each.group, each.place) for each in chosen.values() if each)
        if not self.request.prunes:
            others = (each for each in instances if each.name not in chosen and self.request.owns(each))
            self._members.update((each.group, each.zone or each.location) for each in others)

    def _free_place(self, places: Sequence[DesiredInstance], attachments: Sequence[Attachment]) -> DesiredInstance:
        """A name goes back to its address if there is room."""
        return self._take([each for each in places if any(map(each.is_place_of, attachments))] or places)

    def _with_room(self, desired: DesiredInstance) -> list[DesiredInstance]:
        return [each for each in self.request.places_of(desired) if each.template not in self.full]

    def _take(self, places: Sequence[DesiredInstance]) -> DesiredInstance:
        desired = min(places, key=lambda each: self._members[each.group, each.place] if each.spread else 0)
        self._members[desired.group, desired.place] += 1
        return desired

    def _remains(
        self, places: Sequence[DesiredInstance], attachments: Sequence[Attachment]
    ) -> Iterator[DesiredInstance]:
        if len({each.location for each in places}) < 2:
            return
        for place in places:
            here = [each for each in attachments if each.location == place.location]
            refs = frozenset(each.ref for each in here if place.is_absent or not place.keeps(each))
            if self.request.undo is not None:
                refs &= self.request.undo_record(place).created
            if refs:
                yield replace(place, goal=Goal.ABSENT, template=None, selected=refs)


def _check_locations(
    subject: str, resources: Sequence[Resource], places: Sequence[DesiredInstance]
) -> ErrorDetail | None:
    locations = sorted({each.location for each in resources})
    others = sorted(set(locations) - {each.location for each in places})
    if others and places[0].sources:  # The task may list that location, but the sources have ruled it out.
        message = f"{subject} is in {others[0]}, but your own volume or address needs it in {places[0].location}."
        return ErrorDetail(Code.CONFLICT, message, f"List {others[0]}, and name a volume or an address that is there.")
    if others:
        message = f"{subject} is in {others[0]}, which the task does not list."
        return ErrorDetail(Code.CONFLICT, message, f"Add {others[0]} to the task's locations.")
    if len(locations) > 1:
        message = f"{subject} exists in more than one location: {', '.join(locations)}."
        return ErrorDetail(Code.AMBIGUOUS, message, "Delete one of them, with a task that lists only its location.")
    return None
