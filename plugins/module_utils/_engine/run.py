# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs one task: parse the options, discover, observe, plan, preflight, apply and report."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from .apply.fallback import Fallback
from .apply.instance_run import InstanceRun, Phase
from .apply.journal import Journal
from .apply.lifecycle import Lifecycle
from .apply.loop import Loop
from .apply.preflight import Preflight
from .apply.scheduler import Scheduler
from .apply.shared import SharedRun
from .input.parser import Parser
from .model.desired import DesiredInstance
from .model.errors import CloudError, InstanceError, Stage
from .model.marks import RollStage
from .model.observed import ATTACHMENT_KINDS, Kind, Status
from .model.plan import Action, Plan
from .model.request import OnExtra, OnFailure, Request
from .observe.discovery import Discovery, discover_for
from .observe.observer import Observer
from .observe.shared import SharedObserver
from .observe.sources import find_sources
from .plan.placement import Placement
from .plan.preflight import check_failed_lookups, check_first_plan, check_undo_location
from .plan.roll import unfinished_rolls
from .provider.connect import connect
from .provider.interface import Provider, Scope, Session
from .provider.lookups import Lookup, failed_read_warning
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
        shared=task.shared,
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
    shared: SharedRun | None = None
    default_location: str = ""
    unconfirmed: Sequence[InstanceRun] = ()

    def run(self, check_mode: bool) -> tuple[Mode, list[InstanceError]]:
        self.runs = [self._new_run(desired) for desired in self.request.instances]
        try:
            # Connecting looks up the references. The snapshot follows, so that it is fresh for the first write.
            places = (each for desired in self.request.instances for each in self.request.places_of(desired))
            session = connect(self.provider, self.executor, [each for each in places if not each.is_absent])
            self.default_location = session.default_location
            observer = Observer(session, self.executor, self.request.deployment, self.request.run)
            placement, errors = self._place(observer)
            if errors := errors or check_undo_location(self.request, self.default_location):
                return Mode.REFUSED, errors
            shared = SharedRun(self.request, self.provider.capabilities, SharedObserver(session, self.executor))
            errors = list(self._observe(observer, shared).errors)
            if failed_lookups := check_failed_lookups(self.request, self.executor.failed_lookups):
                return Mode.REFUSED, failed_lookups
            self.shared, lifecycle = shared, self._plan(observer, shared, check_mode)
            fallback = Fallback(placement, (Action.CREATE, Kind.INSTANCE) in self.provider.capabilities.rates)
            plan_again = partial(self._plan_again, observer, lifecycle)
            errors += Preflight(self.request, self.runs, lifecycle, fallback, shared, plan_again).errors()
        except Exception as error:
            return Mode.REFUSED, [InstanceError(None, Stage.PREFLIGHT, CloudError.of(error).detail)]
        runs = [run for run in self.runs if run.phase is not Phase.DONE or not run.desired.is_extra]
        scheduler = Scheduler(self.request, lifecycle, runs, shared, fallback)
        if errors or (check_mode and scheduler.stops_before_first_write):
            return Mode.REFUSED, errors
        if check_mode:
            scheduler.predict()
            return Mode.PLANNED, []
        try:
            loop = partial(Loop, scheduler, observer, self.provider.capabilities, self._report_progress)
            loop().run()
            if self._find_late_remains(observer, placement):
                loop().run()
        except Exception as error:
            for run in scheduler.active:
                run.aborted = True
            return Mode.APPLIED, [InstanceError(None, Stage.CREATE, CloudError.of(error).detail)]
        self.unconfirmed = scheduler.unconfirmed
        return Mode.APPLIED, []

    def _new_run(self, desired: DesiredInstance) -> InstanceRun:
        capabilities, request = self.provider.capabilities, self.request
        request = replace(request, deployment=desired.deployment) if desired.deployment else request
        # Two runs can each create the name in another location.
        has_several = len({each.location for each in request.places_of(desired)}) > 1
        duplicable = capabilities.duplicable | {Kind.INSTANCE} if has_several else capabilities.duplicable
        run = InstanceRun(request, desired, Journal(capabilities.list_lag, duplicable))
        if desired.is_extra and request.extras:
            run.request = replace(request, purge_volumes=False, on_failure=OnFailure.KEEP)
            run.phase = Phase.HELD if request.extras.action is OnExtra.DELETE else Phase.DONE
        return run

    def _place(self, observer: Observer) -> tuple[Placement, list[InstanceError]]:
        """Gives each name one of its places."""
        self.request, errors = find_sources(self.request, observer.session, self.executor)
        placement = Placement(self.request)
        if self.request.places and not errors:
            asked = {each.kind for desired in self.request.instances for each in desired.attachments}
            required = ATTACHMENT_KINDS if self.request.is_teardown else asked
            listed = observer.list_scope(Scope(self.request.deployment, None, None), ATTACHMENT_KINDS, required)
            self.request = replace(self.request, instances=tuple(placement.choose(listed)))
        self.runs = [self._new_run(desired) for desired in self.request.instances]
        for run in self.runs:
            run.remains = [self._new_cleanup(each) for each in placement.remains.get(run.desired.name, ())]
        return placement, [*errors, *placement.errors]

    def _new_cleanup(self, desired: DesiredInstance) -> InstanceRun:
        """It deletes what `desired.selected` has, which for `undo` is only what the undone run created."""
        request, run = self.request, self._new_run(desired)
        purges = request.is_teardown and (request.purge_volumes or request.undo is not None)
        run.request, run.phase = replace(request, undo=None, purge_volumes=purges), Phase.HELD
        return run

    def _find_late_remains(self, observer: Observer, placement: Placement) -> bool:
        """The first lists may have lagged behind a killed run. By the end of a launch, they show all that it left."""
        launched = {
            run.desired.name: run
            for run in self.runs
            if run.succeeded and run.desired.attachments and (run.journal.instance_create or run.earlier_places)
            if len({each.location for each in self.request.places_of(run.desired)}) > 1
        }
        if not launched or any(run.errors for run in self.runs):
            return False
        kinds = {each.kind for run in launched.values() for each in run.desired.attachments}
        lookup = Lookup.of(lambda: observer.list_scope(Scope(self.request.deployment, None, None), kinds, kinds))
        if lookup.error:
            consequence = "it is not known whether an earlier run has left anything there"
            self.executor.warnings.add(failed_read_warning("The other locations", consequence, lookup.error))
        remains = placement.late_remains([run.desired for run in launched.values()], lookup.value or ())
        for desired in remains:
            launched[desired.name].remains.append(run := self._new_cleanup(desired))
            run.phase = Phase.APPLYING
        return bool(remains)

    def _observe(self, observer: Observer, shared: SharedRun) -> Discovery:
        """Takes the first snapshot, of the names that were given and of those that the marks select."""
        reads: list[Callable[[], None]] = [partial(self._snapshot, observer, self.runs), shared.list_first]
        self.executor.map(lambda read: read(), reads)
        self._snapshot(observer, [each for run in self.runs for each in run.remains])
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
        shared.observe_first(self.runs)
        return discovery

    def _snapshot(self, observer: Observer, runs: Sequence[InstanceRun], *, by_id: bool = False) -> None:
        queries = [run.query(self.executor.runtime.now(), by_id=by_id) for run in runs]
        snapshot = observer.snapshot(queries)
        for run, query in zip(runs, queries, strict=True):
            run.record(snapshot, query)

    def _plan(self, observer: Observer, shared: SharedRun, check_mode: bool) -> Lifecycle:
        lifecycle = self._plan_all(observer.session, shared)
        named = [run for run in self.runs if not run.desired.is_extra]
        rolling = next((run for run in self.runs if run.is_in_roll), None)
        if rolling is None:
            return lifecycle
        if check_mode and all(map(_is_untouched, named)):
            # No write depends on the reads below. One is enough to show whether the user may make them.
            self._snapshot(observer, [rolling], by_id=True)
            if _is_untouched(rolling):
                return lifecycle
        # A list may not show yet what an interrupted run has just done, so every instance is read by id.
        self._snapshot(observer, named, by_id=True)
        for run in named:
            run.planned.clear()
        return self._plan_all(observer.session, shared)

    def _plan_all(self, session: Session, shared: SharedRun) -> Lifecycle:
        roll_ids = unfinished_rolls((run.desired, run.instance) for run in self.runs if run.instance)
        lifecycle = Lifecycle(session, self.provider.capabilities.timing, roll_ids or (self.request.run,), shared)
        _plan_first(lifecycle, [each for run in self.runs for each in (run, *run.remains)])
        return lifecycle

    def _plan_again(self, observer: Observer, lifecycle: Lifecycle, runs: Sequence[InstanceRun]) -> None:
        self._snapshot(observer, runs)
        _plan_first(lifecycle, runs)

    def _report_progress(self) -> None:
        runs = [run for run in self.runs if not run.desired.is_extra]
        failed = sum(bool(run.errors) for run in runs)
        done = sum(run.succeeded and run.phase is Phase.DONE and not run.rolled_back for run in runs)
        if any(run.journal or run.phase is not Phase.DONE for run in runs):
            self.on_progress(done, failed, len(runs))


def _is_untouched(run: InstanceRun) -> bool:
    """Whether nothing about the name's instance points to an unfinished roll."""
    instance = run.instance
    if instance is None:
        return True
    is_settled = instance.status in (Status.RUNNING, Status.STOPPED) and not instance.busy
    return is_settled and (instance.roll is None or instance.roll.stage is RollStage.DONE)


def _plan_first(lifecycle: Lifecycle, runs: Sequence[InstanceRun]) -> None:
    for run in runs:
        if run.phase is Phase.DONE or run.observed is None:
            run.set_plan(Plan(run.desired, run.instance))  # An extra that is only reported.
        else:
            run.set_plan(check_first_plan(run.request, lifecycle.plan(run, run.observed), run.observed))
