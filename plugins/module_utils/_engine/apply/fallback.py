# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What a name does if it finds no room: it moves to another place, or `min_count` lets the task do without it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..model.desired import DesiredInstance
from ..model.errors import Code, InstanceError
from ..model.observed import Kind
from ..model.plan import Action
from ..plan.placement import Placement
from .instance_run import InstanceRun, Phase
from .lifecycle import fail, stop


@dataclass
class Fallback:
    placement: Placement
    probes_first: bool  # The cloud limits the rate of creates, and counts those that it refuses.
    missing: set[str] = field(default_factory=set)  # The names of the shortfall.
    _probes: dict[object, InstanceRun] = field(default_factory=dict)  # By template.

    def handle(self, run: InstanceRun, error: InstanceError, now: float, *, has_failed: bool) -> None:
        """The error is final, so the cloud has said for certain that this place has no instance for the name."""
        observed = run.observed
        if _is_refusal_of_another_run(run):
            run.queued = []
            return
        if observed and error.detail.code is Code.CAPACITY and run.is_new:
            if self.move_if_possible(run, now):
                return
            error = self.placement.explain(run.desired, observed, error)
        if has_failed or not self.leave_out(run, error):
            fail(run, error, now)
        else:
            stop(run, now, roll_back=True)

    def move_if_possible(self, run: InstanceRun, now: float) -> bool:
        if run.observed is None or not self.placement.can_move(run.desired, run.observed):
            return False
        self.placement.full.add(run.desired.template)
        self._move(run, self.placement.move(run.desired), now)
        return True

    def leave_out(self, run: InstanceRun, error: InstanceError) -> bool:
        lacks_room = error.detail.code in (Code.CAPACITY, Code.QUOTA) and run.is_new and not run.desired.is_absent
        if not (lacks_room and run.request.may_lack({*self.missing, run.desired.name})):
            return False
        self.missing.add(run.desired.name)
        run.shortfall = error
        return True

    def advance(self, runs: Sequence[InstanceRun], now: float) -> None:
        for run in runs:
            if run.phase is Phase.APPLYING and run.plan and run.desired.name in run.request.places:
                if location := run.plan.moves_to:
                    self._move(run, {each.location: each for each in run.request.places_of(run.desired)}[location], now)
                elif run.plan.needs(Action.CREATE, Kind.INSTANCE) and run.journal.instance_create is None:
                    self._before_create(run, now)
            if run.phase is Phase.HELD and run.earlier_places:
                _resume(run)
            if run.phase is Phase.DONE and all(each.phase is Phase.DONE for each in run.earlier_places):
                _release_remains(run)

    def _before_create(self, run: InstanceRun, now: float) -> None:
        template = run.desired.template
        if template in self.placement.full:
            self.move_if_possible(run, now)
        elif self.probes_first and run.observed and self.placement.can_move(run.desired, run.observed):
            probe = self._probes.setdefault(template, run)
            if probe is not run and probe.desired.template is template and _awaits_answer_to_create(probe):
                run.queued = []
                run.run_clock(now, running=False)

    def _move(self, run: InstanceRun, desired: DesiredInstance, now: float) -> None:
        earlier = run.move_to(desired)
        if earlier.journal:
            stop(earlier, now, roll_back=True)
        else:
            earlier.finish()


def _is_refusal_of_another_run(run: InstanceRun) -> bool:
    """A list can show another run's instance that found no room, before it shows the one that this run created."""
    instance, create = run.instance, run.journal.instance_create
    if not (instance and instance.found_no_room and create and run.observed):
        return False
    return not run.request.created(instance) and not create.is_accounted_for(run.observed.at)


def _awaits_answer_to_create(run: InstanceRun) -> bool:
    if not (run.phase is Phase.APPLYING and run.plan and run.observed):
        return False
    create = run.journal.instance_create
    return create.answered_at > run.observed.at if create else run.plan.needs(Action.CREATE, Kind.INSTANCE)


def _resume(run: InstanceRun) -> None:
    """Two runs in one location would take each other's resources for their own."""
    here = [each for each in run.earlier_places if each.desired.location == run.desired.location]
    if any(each.errors for each in here):
        run.errors = [error for each in here for error in each.errors]
        run.phase = Phase.DRAINING
    elif all(each.phase is Phase.DONE for each in here):
        run.phase = Phase.APPLYING


def _release_remains(run: InstanceRun) -> None:
    """What an earlier run left in another place is deleted only once the name has its instance."""
    run.remains = [each for each in run.remains if each.desired.location != run.desired.location]
    for each in run.remains:
        if each.phase is Phase.HELD:
            each.phase, each.skipped = (Phase.APPLYING, False) if run.succeeded else (Phase.DONE, True)
