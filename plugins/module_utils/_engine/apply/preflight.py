# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Checks the first plans with the provider. A name that is certain to find no room moves on, or is left out."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from ..model.desired import DesiredShared
from ..model.errors import Code, InstanceError, Stage
from ..model.observed import Kind, ObservedState
from ..model.plan import Action, Plan
from ..model.request import Request
from ..model.rules import as_in_task
from ..plan.firewall_rules import has_deployment
from ..provider.interface import PlannedShared
from .fallback import Fallback
from .instance_run import InstanceRun, Phase
from .lifecycle import Lifecycle
from .shared import SharedRun


@dataclass(frozen=True)
class Preflight:
    request: Request
    runs: Sequence[InstanceRun]
    lifecycle: Lifecycle
    fallback: Fallback
    shared: SharedRun
    plan_again: Callable[[Sequence[InstanceRun]], None]  # Observes and plans the runs that have moved.

    def errors(self) -> list[InstanceError]:
        """Every reason not to begin."""
        errors = self._check()
        while self._avoid_full_places(errors):
            errors = self._check()
        if errors and all(error.detail.code is Code.QUOTA for error in errors) and self.request.minimums:
            errors = self._fit_into_quota(errors[0])
        own = (plan.error for plan in self._plans() if plan.error and plan.error.stage is Stage.PREFLIGHT)
        return [*own, *errors, *self._check_other_places(), *self._check_shared()]

    def _plans(self, without: Set[InstanceRun] = frozenset()) -> list[Plan]:
        return [run.plan for run in self.runs if run.plan and run not in without]

    def _check(self, without: Set[InstanceRun] = frozenset()) -> list[InstanceError]:
        return self._check_plans(self._plans(without))

    def _check_plans(self, plans: Sequence[Plan]) -> list[InstanceError]:
        to_check = [plan for plan in plans if plan.steps and plan.desired.template]
        return list(self.lifecycle.session.check(to_check, self.request.preflight)) if to_check else []

    def _avoid_full_places(self, errors: Sequence[InstanceError]) -> bool:
        by_name = {error.name: error for error in errors if error.detail.code is Code.CAPACITY}
        full = [run for run in self.runs if run.desired.name in by_name and run.is_new]
        moved = [run for run in full if self.fallback.move_if_possible(run, 0)]
        for run in moved:
            run.phase = Phase.APPLYING
        if moved:
            self.plan_again(moved)
            return True
        if not (full and self.request.may_lack({*self.fallback.missing, *(run.desired.name for run in full)})):
            return False
        for run in full:
            self._leave_out(run, by_name[run.desired.name])
        return True

    def _fit_into_quota(self, error: InstanceError) -> list[InstanceError]:
        """Leaves out as few names as will do. Otherwise many names would each get only a part of what they need."""
        spare = self._spare_runs()
        count = bisect_left(range(len(spare) + 1), True, lo=1, key=lambda count: not self._check(set(spare[:count])))
        if count > len(spare):
            return self._check(set(spare))
        left_out = set(spare[:count])
        templates = dict.fromkeys(run.desired.template for run in spare[:count])
        for template in templates if len(templates) > 1 else ():
            # A group in another region may not count towards this quota at all.
            others = {run for run in left_out if run.desired.template is not template}
            left_out = left_out if self._check(others) else others
        for run in left_out:
            self._leave_out(run, replace(error, name=run.desired.name))
        return []

    def _spare_runs(self) -> list[InstanceRun]:
        """The most new names that the task can do without. The groups take turns, and their last names go first."""
        by_group = defaultdict(list)
        for run in reversed(self.runs):
            if run.is_new and run.plan and run.plan.needs(Action.CREATE, Kind.INSTANCE):
                by_group[run.desired.group].append(run)
        spare, names = [], set(self.fallback.missing)
        for run in filter(None, chain.from_iterable(zip_longest(*by_group.values()))):
            if self.request.may_lack({*names, run.desired.name}):
                spare.append(run)
                names.add(run.desired.name)
        return spare

    def _leave_out(self, run: InstanceRun, error: InstanceError) -> None:
        self.fallback.leave_out(run, error)
        run.set_plan(Plan(run.desired))
        run.finish()

    def _check_other_places(self) -> list[InstanceError]:
        """A bad reference in a later place must not wait for the day on which the first is full."""
        new = [run for run in self.runs if run.plan and run.plan.needs(Action.CREATE, Kind.INSTANCE)]
        checked = {run.desired.template for run in new}
        others = {each.template: each for run in new for each in self.request.places_of(run.desired)}
        empty = ObservedState(0)
        plans = [
            self.lifecycle.plan(InstanceRun(self.request, each), empty)
            for template, each in others.items()
            if template not in checked
        ]
        return [each for each in self._check_plans(plans) if each.detail.code not in (Code.CAPACITY, Code.QUOTA)]

    def _check_shared(self) -> Iterator[InstanceError]:
        self.shared.replan()
        planner, plans = self.shared.planner, self._plans()
        wanted = dict(planner.wanted)
        if any(plan.needs(Action.CREATE, Kind.INSTANCE) for plan in plans):
            for firewall in planner.resources:
                if has_deployment(firewall.rules):
                    unchanged = DesiredShared(firewall.kind, firewall.group, as_in_task(firewall.rules))
                    wanted.setdefault(unchanged.owner, unchanged)
        instances = [each for each in planner.instances.values() if self.request.owns(each) and not each.deleting]
        for each in wanted.values():
            handler = self.lifecycle.session.shared_handlers[each.kind]
            planned = PlannedShared(each, planner.primary(each), instances, plans)
            for detail in handler.check(planned, self.request.preflight):
                yield InstanceError(None, Stage.PREFLIGHT, detail)
