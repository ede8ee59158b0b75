# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""One whole task: validate, observe, preflight, reconcile, report."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .apply.instance_run import InstanceRun, Phase
from .apply.lifecycle import Lifecycle
from .apply.loop import Loop, take_in
from .input.parser import Reader
from .model.desired import Goal
from .model.errors import CloudError, Code, InstanceError, Stage, invalid_option
from .model.plan import Plan
from .model.request import Request
from .observe.observer import Observer
from .plan.ownership import check_unique
from .provider.connect import connect
from .provider.interface import Provider
from .requests.executor import RequestExecutor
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
    request = reader.request(params, secrets)
    if reader.errors or not request.desired_instances:
        return refusal(request, reader.errors, reader.warnings)
    instance_runs = [InstanceRun(request, desired) for desired in request.desired_instances]
    executor = RequestExecutor(runtime, params["concurrency"], params["api_timeout"])
    run = _Run(request, provider, executor, instance_runs, on_progress)
    mode, errors = run.carry_out(check_mode)
    executor.close()
    warnings = [*reader.warnings, *sorted(executor.warnings)]
    return replace(report(request, instance_runs, mode, errors, warnings, run.home), requests=executor.log.entries)


@dataclass
class _Run:
    request: Request
    provider: Provider
    executor: RequestExecutor
    instance_runs: Sequence[InstanceRun]
    on_progress: OnProgress
    home: str = ""

    def carry_out(self, check_mode: bool) -> tuple[Mode, list[InstanceError]]:
        lifecycle = Lifecycle(self.request, self.provider, self.instance_runs)
        observer = Observer(self.provider, self.executor, self.request.deployment, self.request.run)
        try:
            self.home = connect(self.provider, self.executor)
            refusals = self._misplaced_undo() or self._preflight(lifecycle, observer)
        except Exception as error:
            detail = CloudError.of(error).detail
            return Mode.REFUSED, [InstanceError(None, Stage.PREFLIGHT, detail)]
        if refusals or check_mode:
            return (Mode.REFUSED if refusals else Mode.PREDICTED), refusals
        try:
            Loop(lifecycle, observer, self.executor, self._tell_progress).run()
        except Exception as error:
            for instance_run in self.instance_runs:
                instance_run.cut_short = instance_run.cut_short or instance_run.phase is not Phase.ENDED
            return Mode.DONE, [InstanceError(None, Stage.CREATE, CloudError.of(error).detail)]
        return Mode.DONE, []

    def _misplaced_undo(self) -> list[InstanceError]:
        """In another zone or region, all that the earlier run made would pass for gone."""
        errors = []
        for desired in self.request.desired_instances:
            earlier, here = self.request.earlier(desired), desired.location or self.home
            if earlier.created and earlier.location and here and earlier.location != here:
                detail = invalid_option(f"undo tells of {earlier.location}, but the task of {here}.")
                errors.append(InstanceError(desired.name, Stage.PREFLIGHT, detail))
        return errors

    def _preflight(self, lifecycle: Lifecycle, observer: Observer) -> list[InstanceError]:
        """Plan every name from a first look, and return all the reasons not to start."""
        queries = [instance_run.query(self.executor.runtime.now()) for instance_run in self.instance_runs]
        launching = self.request.state is not Goal.ABSENT
        # The look comes second, so that it is fresh when the first write is sent.
        if launching:
            self.provider.resolve(self.request.desired_instances)
        look = observer.look(queries)
        take_in(look, self.instance_runs, queries)
        observer.warn_of_ids(self.request.desired_instances, look.states)
        plans, refusals = [], []
        for instance_run in self.instance_runs:
            observed = look.states[instance_run.desired.name]
            if launching and (detail := check_unique(observed.instances)):
                instance_run.plan = Plan(
                    instance_run.desired, error=InstanceError(instance_run.desired.name, Stage.PREFLIGHT, detail)
                )
            else:
                instance_run.plan = lifecycle.plan(instance_run, observed)
            error = instance_run.plan.error
            # An instance in error fails alone; a name that is not ours to touch means that the task is mistaken.
            if error and error.detail.code in (Code.CONFLICT, Code.AMBIGUOUS):
                refusals.append(replace(error, stage=Stage.PREFLIGHT))
                instance_run.plan = replace(instance_run.plan, error=refusals[-1])
            elif instance_run.plan.steps:
                plans.append(instance_run.plan)
                instance_run.checked = {step.key for step in instance_run.plan.steps}
        if launching and plans:
            refusals += self.provider.check(plans, look.listed, self.request.preflight)
        return refusals

    def _tell_progress(self) -> None:
        failed = sum(bool(instance_run.errors) for instance_run in self.instance_runs)
        done = sum(
            instance_run.reached and instance_run.phase is Phase.ENDED and not instance_run.rolled_back
            for instance_run in self.instance_runs
        )
        if any(instance_run.journal or instance_run.phase is not Phase.ENDED for instance_run in self.instance_runs):
            self.on_progress(done, failed, len(self.instance_runs))
