# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Turns the entries of `groups` into desired instances, with their places, keys, firewalls and minimums."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..model.desired import ONE, Amount, DesiredInstance, DesiredShared, Goal
from ..model.errors import ErrorDetail, invalid_option
from ..model.observed import Kind
from ..model.request import Minimum
from ..provider.interface import AddError, Group, Provider
from .access import read_keys, read_rules
from .guards import must_wait
from .quantities import read_amount, read_duration
from .template_options import for_each_place, read_options, read_volumes

Options = Mapping[str, Any]


def ignore(detail: ErrorDetail) -> None:
    """For options whose mistakes do not matter to this task."""


@dataclass
class GroupReader:
    provider: Provider
    params: Options
    now: float  # In seconds since 1970.
    add_error: AddError
    firewalls: dict[str | None, DesiredShared] = field(default_factory=dict)
    minimums: list[Minimum] = field(default_factory=list)

    def read(self, entry: Options, names: tuple[str, ...]) -> Iterator[tuple[DesiredInstance, ...]]:
        """Yields each name in each of its places."""
        group, goal = entry.get("group"), Goal(self.params["state"])
        # A teardown reads only the location and which volumes to keep, so it ignores any other mistake.
        add_error = ignore if goal is Goal.ABSENT else self.add_error
        options = read_options(self.provider.capabilities, self.params, entry, add_error)
        volumes = read_volumes(options.get("data_volumes", ()), add_error)
        places = [
            Group(group, names, location, each, volumes, read_keys(options.get("authorized_keys"), add_error))
            for (location, _zone), each in self._places(options, add_error).items()
        ]
        if goal is Goal.ABSENT:
            locations = dict.fromkeys(each.location for each in places)
            patterns = [DesiredInstance("", group, location, None, volumes, goal) for location in locations]
        else:
            patterns = self._patterns(entry, places)
        for name in names:
            yield tuple(_named(pattern, name) for pattern in patterns)

    def add_minimum(self, value: object, names: Sequence[str]) -> None:
        if value is None or not names or self.params["state"] == Goal.ABSENT:
            return
        count = read_amount("min_count", value, 0, self.add_error).rounded_up(len(names))
        if count > len(names):
            self.add_error(invalid_option(f"min_count is {count}, but it covers only {len(names)} names."))
        if not self.params["wait"]:
            self.add_error(must_wait("min_count"))
        self.minimums.append(Minimum(frozenset(names), count))

    def max_unavailable(self, entry: Options) -> Amount:
        value = self._inherited("max_unavailable", entry)
        return ONE if value is None else read_amount("max_unavailable", value, 1, self.add_error)

    def check_claims(self, instances: Sequence[DesiredInstance]) -> None:
        names_by_claim = defaultdict(list)
        for desired in (each for each in instances if each.template):
            sources = (f"{each.kind.value} {each.source!r}" for each in desired.attachments if each.source)
            for claim in (*desired.template.claims_of(desired.name), *sources):
                names_by_claim[claim].append(desired.name)
        for claim, names in names_by_claim.items():
            if len(names) > 1:
                message = f"The {claim} can belong to one instance, but both {names[0]!r} and {names[1]!r} ask for it."
                self.add_error(invalid_option(message, "Put each name in its own group, with its own value."))

    def _places(self, options: Options, add_error: AddError) -> dict[tuple[str, str], Options]:
        capabilities = self.provider.capabilities
        add_error = self.add_error if capabilities.location_option else add_error
        return {
            (self.provider.read_location(each, self.add_error), self._zone(each)): each
            for each in for_each_place(capabilities.placement_option, options, add_error)
        }

    def _zone(self, options: Options) -> str:
        """A host may follow the zone, after a colon."""
        return str(options.get(self.provider.capabilities.zone_option or "", "")).partition(":")[0]

    def _patterns(self, entry: Options, places: Sequence[Group]) -> list[DesiredInstance]:
        """For each place, a desired instance that lacks only its name and its address."""
        first = places[0]
        templates = [self.provider.read_template(each, self.add_error) for each in places]
        self._add_firewall(first, templates[0])
        self.add_minimum(entry.get("min_count"), first.names)
        if len(places) > 1 and not self.params["wait"]:
            self.add_error(must_wait(f"several values of {self.provider.capabilities.placement_option}"))
        expires_in = self._inherited("expires_in", entry)
        seconds = None if expires_in is None else read_duration("expires_in", expires_in, self.add_error)
        pattern = DesiredInstance(
            name="",
            group=first.name,
            location=first.location,
            attachments=first.volumes,
            goal=Goal(self.params["state"]),
            max_unavailable=self.max_unavailable(entry),
            expires=math.ceil(self.now + seconds) if seconds else None,
            has_user_data="user_data" in first.options,
            key=DesiredShared(Kind.KEY, public_keys=first.keys, template=templates[0]) if first.keys else None,
            spread=bool(self._inherited("spread", entry)),
            may_find_no_room=len(places) > 1 or self._inherited("min_count", entry) is not None,
        )
        return [
            replace(pattern, location=each.location, zone=self._zone(each.options), template=template)
            for each, template in zip(places, templates, strict=True)
        ]

    def _add_firewall(self, group: Group, template: object) -> None:
        if "open_ports" not in group.options:
            return
        rules = read_rules(group.options["open_ports"], self.add_error)
        firewall = DesiredShared(Kind.FIREWALL, group.name, rules, template=template)
        if self.firewalls.setdefault(group.name, firewall).rules != rules:
            subject = f"the group {group.name!r}" if group.name else "the instances that have no group"
            hint = "A group has one firewall. Give the same list in each entry, or use two groups."
            self.add_error(invalid_option(f"open_ports has two different lists for {subject}.", hint))

    def _inherited(self, option: str, entry: Options) -> Any:
        return self.params[option] if entry.get(option) is None else entry[option]


def _named(pattern: DesiredInstance, name: str) -> DesiredInstance:
    address = pattern.template.address_for(name) if pattern.template else None
    return replace(pattern, name=name, attachments=(address, *pattern.attachments) if address else pattern.attachments)
