# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Two runs that race can each create an instance of one name. The oldest stays, and each run deletes its own others."""

from __future__ import annotations

from collections.abc import Iterable

from ..model.desired import DesiredInstance
from ..model.errors import Stage
from ..model.observed import Instance, ObservedState, Resource, Status
from ..model.plan import Plan, Wait
from ..model.request import Request
from .teardown import removal


def age(resource: Resource) -> tuple[str, str]:
    return resource.created_at, resource.id


def oldest(instances: Iterable[Instance]) -> Instance | None:
    """Every controller picks the same instance."""
    live = (each for each in instances if not each.deleting)
    return min(live, key=lambda each: (each.found_no_room, age(each)), default=None)


def plan_duplicates(request: Request, desired: DesiredInstance, observed: ObservedState) -> Plan | None:
    primary = oldest(observed.instances)
    others = observed.in_other_locations
    live = [each for each in (*observed.instances, *others) if not each.deleting]
    if (len(live) > 1 or others) and any(each.status is Status.BUILDING for each in live):
        # A creation time can change during the build, and all controllers must compare the same times.
        return Plan(desired, primary, wait=Wait(Stage.BOOT, "the instance and its duplicate to boot"))
    if (first := oldest(live)) and first in others and (primary is None or request.created(primary)):
        return Plan(desired, primary, moves_to=first.location)
    ours = [each for each in observed.instances if each is not primary and request.created(each)]
    if not (ours and primary):
        return None
    steps = tuple(step for each in ours for step in removal(desired, each, Stage.CREATE))
    return Plan(desired, primary, steps, Wait(Stage.CREATE, "a duplicate instance to be deleted"))
