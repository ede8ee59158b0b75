# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs one task: parse the options, observe, plan, preflight, apply and report."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .apply.instance_run import InstanceRun, Phase
from .apply.journal import Journal
from .apply.lifecycle import Lifecycle
from .apply.loop import Loop
from .apply.scheduler import Scheduler
from .input.parser import Parser
from .model.errors import CloudError, InstanceError, Stage
from .model.request import Request
from .observe.observer import Observer
from .plan.preflight import check_first_plan, check_undo_location
from .provider.connect import connect
from .provider.interface import Provider
from .requests.executor import RequestExecutor
from .requests.runtime import Runtime
from .result.instances import Mode
from .result.report import Report, build_report

OnProgress = Callable[[int, int, int], None]  # The numbers of names that are done, that failed, and in all.


def run_task(
    params: Mapping[str, Any],
    provider: Provider,
    runtime: Runtime,
    *,
    check_mode: bool = False,
    secrets: Collection[str] = (),
    on_progress: OnProgress = lambda done, failed, total: None,
) -> Report:
    parser = Parser(provider)
    request = parser.request(params, secrets)
    list_lag, duplicable = provider.capabilities.list_lag, provider.capabilities.duplicable
    runs = [InstanceRun(request, desired, Journal(list_lag, duplicable)) for desired in request.instances]
    if parser.errors or not runs:
        return build_report(runs, Mode.REFUSED, parser.errors, parser.warnings)
    executor = RequestExecutor(runtime, params["concurrency"], params["api_timeout"])
    task = _Task(request, provider, executor, runs, on_progress)
    mode, errors = task.run(check_mode)
    executor.close()
    warnings = [*parser.warnings, *sorted(executor.warnings)]
    return build_report(runs, mode, errors, warnings, task.default_location, executor.log.entries)


@dataclass
class _Task:
    request: Request
    provider: Provider
    executor: RequestExecutor
    runs: Sequence[InstanceRun]
    on_progress: OnProgress
    default_location: str = ""

    def run(self, check_mode: bool) -> tuple[Mode, list[InstanceError]]:
        try:
            # Connecting looks up the references. The snapshot follows, so that it is fresh for the first write.
            to_launch = [each for each in self.request.instances if not each.is_absent]
            session = connect(self.provider, self.executor, to_launch)
            self.default_location = session.default_location
            observer = Observer(session, self.executor, self.request.deployment, self.request.run)
            scheduler = Scheduler(self.request, Lifecycle(session, self.provider.capabilities.timing), self.runs)
            errors = check_undo_location(self.request, self.default_location) or self._plan(
                observer, scheduler.lifecycle
            )
        except Exception as error:
            return Mode.REFUSED, [InstanceError(None, Stage.PREFLIGHT, CloudError.of(error).detail)]
        if errors or (check_mode and scheduler.stops_before_first_write):
            return Mode.REFUSED, errors
        if check_mode:
            return Mode.PLANNED, []
        try:
            Loop(scheduler, observer, self.provider.capabilities.rates, self._report_progress).run()
        except Exception as error:
            for run in self.runs:
                run.aborted = run.aborted or run.phase is not Phase.DONE
            return Mode.APPLIED, [InstanceError(None, Stage.CREATE, CloudError.of(error).detail)]
        return Mode.APPLIED, []

    def _plan(self, observer: Observer, lifecycle: Lifecycle) -> list[InstanceError]:
        """Plans every name from the first snapshot, and returns every reason not to begin."""
        queries = [run.query(self.executor.runtime.now()) for run in self.runs]
        snapshot = observer.snapshot(queries)
        plans = []
        for run, query in zip(self.runs, queries, strict=True):
            run.record(snapshot, query)
            observed = snapshot.states[run.desired.name]
            plans.append(check_first_plan(lifecycle.plan(run, observed), observed))
            run.set_plan(plans[-1])
        observer.warn_of_ids(self.request.instances, snapshot.states, self.provider.capabilities.id_pattern)
        errors = [plan.error for plan in plans if plan.error and plan.error.stage is Stage.PREFLIGHT]
        to_check = [plan for plan in plans if plan.steps and not plan.desired.is_absent]
        return [*errors, *(observer.session.check(to_check, self.request.preflight) if to_check else ())]

    def _report_progress(self) -> None:
        failed = sum(bool(run.errors) for run in self.runs)
        done = sum(run.succeeded and run.phase is Phase.DONE and not run.rolled_back for run in self.runs)
        if any(run.journal or run.phase is not Phase.DONE for run in self.runs):
            self.on_progress(done, failed, len(self.runs))
