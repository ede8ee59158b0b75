"""The oracle's checks for a launch that finds no room, and for two launches that race."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from support.profiles import Profile

from .oracle import Result, owner, resources_of
from .snapshots import Snapshot


def in_one_place(names: Sequence[str], profile: Profile, now: Snapshot) -> Iterator[str]:
    """A server that found no room is in no place, although OpenStack keeps its record."""
    places = defaultdict(set)
    for each in now.resources:
        if each.kind == "instance" and each.name in names and each.status != "error":
            places[each.name].add(profile.place_of(each))
    yield from (f"p: {name} is in {sorted(found)}" for name, found in places.items() if len(found) > 1)


def shortfall_is_allowed(
    result: Result, names: Sequence[str], min_count: int, before: Snapshot, now: Snapshot
) -> Iterator[str]:
    """For a task that succeeded."""
    missing = [each["name"] for each in result["shortfall"]]
    if len(names) - len(missing) < min_count:
        yield f"s: the task succeeded without {missing}, and min_count is {min_count}"
    for name in missing:
        if not any(name in str(warning) for warning in result.get("warnings", ())):
            yield f"s: no warning names {name}, which is missing"
        for each in resources_of(name, now, ignored=before.ids):
            yield f"s: {name} is missing, but its {each.kind} remains"


def racers_tell_the_truth(
    results: Sequence[Result], names: Sequence[str], before: Snapshot, now: Snapshot
) -> Iterator[str]:
    """Either result may list a resource. What one calls ok must still exist when both have ended."""
    records = [record for result in results for record in result["instances"]]
    listed = {each["id"] for record in records for each in record["resources"]}
    listed |= {each["id"] for result in results for each in result["leftovers"]}
    unknown = {name for result in results for name in result["summary"]["unknown"]}
    for each in now.resources:
        if each.id not in before.ids | listed and owner(each, now, names) not in unknown:
            yield f"b: both results hide {each.kind} {each.name}"
    for record in records:
        if record["outcome"] in ("created", "updated", "unchanged") and record["id"] not in now.ids:
            yield f"b: {record['name']} is called {record['outcome']}, but that instance is gone"
