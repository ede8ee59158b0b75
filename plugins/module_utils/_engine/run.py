# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs one task: parse the options, discover, observe, plan, preflight, apply and report."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .apply.instance_run import InstanceRun, Phase
from .apply.journal import Journal
from .apply.lifecycle import Lifecycle
from .apply.loop import Loop
from .apply.scheduler import Scheduler
from .input.parser import Parser
from .model.desired import DesiredInstance
from .model.errors import CloudError, InstanceError, Stage
from .model.plan import Plan
from .model.request import OnExtra, OnFailure, Request
from .observe.discovery import Discovery, discover_for
from .observe.observer import Observer
from .plan.preflight import check_failed_lookups, check_first_plan, check_undo_location
from .plan.roll import unfinished_rolls
from .provider.connect import connect
from .provider.interface import Provider, Session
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
    parser = Parser(provider, runtime.seconds_since_1970())
    request = parser.request(params, secrets)
    if check_mode:
        request = replace(request, confirmed_ready=None)  # Check mode shows the whole roll.
    if parser.errors or not (request.instances or request.selection or request.extras):
        runs = [InstanceRun(request, desired) for desired in request.instances]
        return build_report(request, runs, Mode.REFUSED, parser.errors, parser.warnings)
    executor = RequestExecutor(runtime, params["concurrency"], params["api_timeout"])
    task = _Task(request, provider, executor, on_progress)
    mode, errors = task.run(check_mode)
    executor.close()
    return build_report(
        request,
        task.runs,
        mode,
        errors,
        [*parser.warnings, *sorted(executor.warnings)],
        default_location=task.default_location,
        unconfirmed=task.unconfirmed,
        requests=executor.log.entries,
    )


@dataclass
class _Task:
    request: Request
    provider: Provider
    executor: RequestExecutor
    on_progress: OnProgress
    runs: list[InstanceRun] = field(default_factory=list)
    default_location: str = ""
    unconfirmed: Sequence[InstanceRun] = ()

    def run(self, check_mode: bool) -> tuple[Mode, list[InstanceError]]:
        self.runs = [self._new_run(desired) for desired in self.request.instances]
        try:
            # Connecting looks up the references. The snapshot follows, so that it is fresh for the first write.
            to_launch = [each for each in self.request.instances if not each.is_absent]
            session = connect(self.provider, self.executor, to_launch)
            self.default_location = session.default_location
            if errors := check_undo_location(self.request, self.default_location):
                return Mode.REFUSED, errors
            observer = Observer(session, self.executor, self.request.deployment, self.request.run)
            discovery = self._observe(observer)
            if errors := check_failed_lookups(self.request, self.executor.failed_lookups):
                return Mode.REFUSED, errors
            lifecycle = self._plan(observer)
            errors = [*discovery.errors, *self._preflight(session)]
        except Exception as error:
            return Mode.REFUSED, [InstanceError(None, Stage.PREFLIGHT, CloudError.of(error).detail)]
        scheduler = Scheduler(self.request, lifecycle, [run for run in self.runs if run.phase is not Phase.DONE])
        if errors or (check_mode and scheduler.stops_before_first_write):
            return Mode.REFUSED, errors
        if check_mode:
            scheduler.predict()
            return Mode.PLANNED, []
        try:
            Loop(scheduler, observer, self.provider.capabilities.rates, self._report_progress).run()
        except Exception as error:
            for run in self.runs:
                run.aborted = run.aborted or run.phase is not Phase.DONE
            return Mode.APPLIED, [InstanceError(None, Stage.CREATE, CloudError.of(error).detail)]
        self.unconfirmed = scheduler.unconfirmed
        return Mode.APPLIED, []

    def _new_run(self, desired: DesiredInstance) -> InstanceRun:
        capabilities, request = self.provider.capabilities, self.request
        request = replace(request, deployment=desired.deployment) if desired.deployment else request
        run = InstanceRun(request, desired, Journal(capabilities.list_lag, capabilities.duplicable))
        if desired.is_extra and request.extras:
            run.request = replace(request, purge_volumes=False, on_failure=OnFailure.KEEP)
            run.phase = Phase.HELD if request.extras.action is OnExtra.DELETE else Phase.DONE
        return run

    def _observe(self, observer: Observer) -> Discovery:
        """Takes the first snapshot, of the names that were given and of those that the marks select."""
        self._snapshot(observer, self.runs)
        at = self.executor.runtime.now()
        discovery = discover_for(self.request, observer, self.provider.capabilities.rule.identity)
        self.executor.warnings.update(discovery.warnings)
        found = [self._new_run(desired) for desired in discovery.instances]
        queries = [run.query(at) for run in found]
        snapshot = observer.complete(at, queries, discovery.listed)
        for run, query in zip(found, queries, strict=True):
            run.record(snapshot, query)
        self.runs += found
        states = {run.desired: run.observed for run in self.runs if run.observed}
        observer.warn_of_ids(states, self.provider.capabilities.id_pattern)
        return discovery

    def _snapshot(self, observer: Observer, runs: Sequence[InstanceRun], *, by_id: bool = False) -> None:
        queries = [run.query(self.executor.runtime.now(), by_id=by_id) for run in runs]
        snapshot = observer.snapshot(queries)
        for run, query in zip(runs, queries, strict=True):
            run.record(snapshot, query)

    def _plan(self, observer: Observer) -> Lifecycle:
        lifecycle = self._plan_each(observer.session)
        if any(run.is_in_roll for run in self.runs):
            # A list may not show yet what an interrupted run has just done, so every instance is read by id.
            named = [run for run in self.runs if not run.desired.is_extra]
            self._snapshot(observer, named, by_id=True)
            for run in named:
                run.planned.clear()
            lifecycle = self._plan_each(observer.session)
        return lifecycle

    def _plan_each(self, session: Session) -> Lifecycle:
        roll_ids = unfinished_rolls((run.desired, run.instance) for run in self.runs if run.instance)
        lifecycle = Lifecycle(session, self.provider.capabilities.timing, roll_ids or (self.request.run,))
        for run in self.runs:
            if run.phase is Phase.DONE or run.observed is None:
                run.set_plan(Plan(run.desired, run.instance))  # An extra that is only reported.
            else:
                run.set_plan(check_first_plan(run.request, lifecycle.plan(run, run.observed), run.observed))
        return lifecycle

    def _preflight(self, session: Session) -> list[InstanceError]:
        """Every reason not to begin."""
        plans = [run.plan for run in self.runs if run.plan]
        errors = [plan.error for plan in plans if plan.error and plan.error.stage is Stage.PREFLIGHT]
        to_check = [plan for plan in plans if plan.steps and plan.desired.template]
        return [*errors, *(session.check(to_check, self.request.preflight) if to_check else ())]

    def _report_progress(self) -> None:
        runs = [run for run in self.runs if not run.desired.is_extra]
        failed = sum(bool(run.errors) for run in runs)
        done = sum(run.succeeded and run.phase is Phase.DONE and not run.rolled_back for run in runs)
        if any(run.journal or run.phase is not Phase.DONE for run in runs):
            self.on_progress(done, failed, len(runs))
