# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""One whole task: validate, observe, preflight, reconcile, report."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .apply.instance_run import Lane, Phase
from .apply.lifecycle import Steering
from .apply.loop import Loop, take_in
from .input.parser import Reader
from .model.desired import State
from .model.errors import CloudError, Code, Problem, Stage, invalid_option
from .model.plan import Plan
from .model.request import Task
from .observe.observer import Observer
from .plan.ownership import ambiguity
from .provider.connect import connect
from .provider.interface import Provider
from .requests.executor import Wire
from .requests.runtime import Runtime
from .result.report import Mode, Report, refusal, report

OnProgress = Callable[[int, int, int], None]  # Done, failed, and all.


def launch(
    params: Mapping[str, Any],
    provider: Provider,
    runtime: Runtime,
    *,
    check_mode: bool = False,
    secrets: Collection[str] = (),
    on_progress: OnProgress = lambda done, failed, total: None,
) -> Report:
    reader = Reader(provider)
    task = reader.task(params, secrets)
    if reader.problems or not task.specs:
        return refusal(task, reader.problems, reader.warnings)
    lanes = [Lane(task, spec) for spec in task.specs]
    wire = Wire(runtime, params["concurrency"], params["api_timeout"])
    run = _Run(task, provider, wire, lanes, on_progress)
    mode, problems = run.carry_out(check_mode)
    wire.close()
    warnings = [*reader.warnings, *sorted(wire.warnings)]
    return replace(report(task, lanes, mode, problems, warnings, run.home), requests=wire.log.entries)


@dataclass
class _Run:
    task: Task
    provider: Provider
    wire: Wire
    lanes: Sequence[Lane]
    on_progress: OnProgress
    home: str = ""

    def carry_out(self, check_mode: bool) -> tuple[Mode, list[Problem]]:
        steering = Steering(self.task, self.provider, self.lanes)
        observer = Observer(self.provider, self.wire, self.task.deployment, self.task.run)
        try:
            self.home = connect(self.provider, self.wire)
            refusals = self._misplaced_undo() or self._preflight(steering, observer)
        except Exception as error:
            fault = CloudError.of(error).fault
            return Mode.REFUSED, [Problem(None, Stage.PREFLIGHT, fault)]
        if refusals or check_mode:
            return (Mode.REFUSED if refusals else Mode.PREDICTED), refusals
        try:
            Loop(steering, observer, self.wire, self._tell_progress).run()
        except Exception as error:
            for lane in self.lanes:
                lane.cut_short = lane.cut_short or lane.phase is not Phase.ENDED
            return Mode.DONE, [Problem(None, Stage.CREATE, CloudError.of(error).fault)]
        return Mode.DONE, []

    def _misplaced_undo(self) -> list[Problem]:
        """In another zone or region, all that the earlier run made would pass for gone."""
        problems = []
        for spec in self.task.specs:
            earlier, here = self.task.earlier(spec), spec.location or self.home
            if earlier.created and earlier.location and here and earlier.location != here:
                fault = invalid_option(f"undo tells of {earlier.location}, but the task of {here}.")
                problems.append(Problem(spec.name, Stage.PREFLIGHT, fault))
        return problems

    def _preflight(self, steering: Steering, observer: Observer) -> list[Problem]:
        """Plan every name from a first look, and return all the reasons not to start."""
        watches = [lane.watch(self.wire.runtime.now()) for lane in self.lanes]
        launching = self.task.state is not State.ABSENT
        # The look comes second, so that it is fresh when the first write is sent.
        if launching:
            self.provider.resolve(self.task.specs)
        look = observer.look(watches)
        take_in(look, self.lanes, watches)
        observer.warn_of_ids(self.task.specs, look.views)
        plans, refusals = [], []
        for lane in self.lanes:
            view = look.views[lane.spec.name]
            if launching and (fault := ambiguity(view.instances)):
                lane.plan = Plan(lane.spec, problem=Problem(lane.spec.name, Stage.PREFLIGHT, fault))
            else:
                lane.plan = steering.plan(lane, view)
            problem = lane.plan.problem
            # An instance in error fails alone; a name that is not ours to touch means that the task is mistaken.
            if problem and problem.fault.code in (Code.CONFLICT, Code.AMBIGUOUS):
                refusals.append(replace(problem, stage=Stage.PREFLIGHT))
                lane.plan = replace(lane.plan, problem=refusals[-1])
            elif lane.plan.steps:
                plans.append(lane.plan)
                lane.checked = {step.key for step in lane.plan.steps}
        if launching and plans:
            refusals += self.provider.check(plans, look.listed, self.task.preflight)
        return refusals

    def _tell_progress(self) -> None:
        failed = sum(bool(lane.problems) for lane in self.lanes)
        done = sum(lane.reached and lane.phase is Phase.ENDED and not lane.rolled_back for lane in self.lanes)
        if any(lane.journal or lane.phase is not Phase.ENDED for lane in self.lanes):
            self.on_progress(done, failed, len(self.lanes))
