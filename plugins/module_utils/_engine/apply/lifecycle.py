# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What one name does after each snapshot: continue, finish, or fail and follow `on_failure`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Protocol

from ..model.capabilities import Timing
from ..model.desired import DesiredInstance
from ..model.errors import CloudError, Code, ErrorDetail, InstanceError, Stage
from ..model.observed import Kind, ObservedState
from ..model.plan import SHARED, Action, Plan, Wait
from ..model.request import OnFailure
from ..plan.instances import InstancePlanner
from ..plan.roll import plan_restore
from ..plan.shared_view import SharedView
from ..plan.teardown import plan_rollback
from ..provider.interface import Session
from .instance_run import InstanceRun, Phase
from .journal import WriteStatus
from .retry import Decision, decide, failed_disruption

DRAIN_SECONDS = 30


class SharedProgress(Protocol):
    """How far the keys and firewalls are."""

    is_settled: bool

    @property
    def error(self) -> InstanceError | None: ...

    def view(self, desired: DesiredInstance, group: str | None) -> SharedView: ...


@dataclass(frozen=True)
class Lifecycle:
    session: Session
    timing: Mapping[Kind, Timing]
    roll_ids: tuple[str, ...]
    shared: SharedProgress

    def plan(self, run: InstanceRun, observed: ObservedState) -> Plan:
        journal = run.journal
        creates = (write.step for write in journal if journal.may_have_duplicate(write, observed.at))
        deleted = (write.step.target for write in journal if write.step.does(Action.DELETE, Kind.INSTANCE))
        deleted_mark = next((each.mark for each in deleted if each), None)
        old_mark = deleted_mark or (run.instance.mark if run.instance else None)
        return InstancePlanner(
            request=run.request,
            desired=run.desired,
            observed=observed,
            timing=self.timing,
            compare=self.session.compare,
            gets_public_address=self.session.gets_public_address,
            has_sent_create=journal.instance_create is not None,
            deleted_mark=deleted_mark,
            may_have_duplicate=frozenset((step.kind, step.volume_name) for step in creates),
            progress=run.roll_progress(self.roll_ids, observed.at),
            shared=self.shared.view(run.desired, run.desired.group_after(old_mark)),
        ).plan()

    def apply(self, run: InstanceRun, now: float) -> InstanceError | None:
        """Returns the error if the name cannot go on in its place."""
        if run.phase is not Phase.APPLYING or run.observed is None:
            return None
        has_moved = run.plan is None  # Preflight has checked every place.
        plan = self.plan(run, run.observed)
        new_steps = run.set_plan(plan)
        needs_check = any(step.action is Action.CREATE or step.action.is_disruptive for step in new_steps)
        decision = decide(plan, run.journal, run.observed.at)
        error = failed_disruption(run.journal, run.observed.at) or decision.error
        if plan.moves_to or error:
            return error
        if needs_check and not has_moved and (error := self._preflight(run, plan)):
            return error
        is_pending = not run.request.wait and self._may_stop_waiting(run, plan, decision, run.observed.at)
        needs_shared = run.journal.instance_create is not None or run.desired.group in run.request.firewalls
        ends_with_shared = (is_pending or decision.done) and needs_shared and not run.desired.is_absent
        if self.shared.error and (ends_with_shared or any(SHARED in step.after for step in plan.steps)):
            return replace(self.shared.error, name=run.desired.name)
        if ends_with_shared and not self.shared.is_settled:
            run.queued = []
            run.run_clock(now, running=False)
        elif is_pending or decision.done:
            run.pending, run.succeeded = is_pending, not is_pending
            run.finish()
        else:
            queue_steps(run, plan, decision, run.observed.at, now)
        return None

    def clean_up(self, run: InstanceRun, now: float) -> None:
        """Continues a restore or a rollback, or finishes a name that is draining."""
        if run.awaits_console:
            return
        if run.phase is Phase.RESTORING and run.observed:
            _continue_restore(run, run.observed, now)
        if run.phase is Phase.ROLLING_BACK and run.observed:
            _continue_rollback(run, run.observed, now)
        if run.phase is Phase.DRAINING and run.observed:
            deleted = run.journal.possibly_deleted
            is_still_listed = any(each.id in deleted for each in run.observed.resources)
            if (run.journal.is_accounted_for(run.observed.at) and not is_still_listed) or run.is_overdue(now):
                run.finish()

    def _may_stop_waiting(self, run: InstanceRun, plan: Plan, decision: Decision, snapshot_at: float) -> bool:
        """`wait: false` applies only to creates and deletes. Other writes are quick, and some have an order."""
        create = run.journal.instance_create
        if create and create.answered_at <= snapshot_at and (create.status is WriteStatus.ACCEPTED or create.observed):
            # The result must give the id of each attachment that the create request itself makes.
            is_missing = any(
                plan.needs(Action.CREATE, kind) for kind, when in self.timing.items() if when is Timing.WITH
            )
            return not is_missing or snapshot_at >= create.answered_at + create.list_lag
        if plan.needs(Action.CREATE, Kind.INSTANCE) or not decision.submitted:
            return False
        if any(write.step.action in (Action.CREATE, Action.DELETE) for write in run.journal):
            return True
        return not run.journal and plan.wait is not None

    def _preflight(self, run: InstanceRun, plan: Plan) -> InstanceError | None:
        """If someone deletes a resource during the run, the create that replaces it is checked like any other."""
        if not plan.desired.template:
            return None
        try:
            error = next(iter(self.session.check([plan], run.request.preflight)), None)
        except CloudError as failure:
            error = InstanceError(None, Stage.PREFLIGHT, failure.detail)
        return error and replace(error, name=run.desired.name)


def fail(run: InstanceRun, error: InstanceError, now: float) -> None:
    if error not in run.errors:
        run.errors.append(error)
    has_booted = run.instance is not None and not run.instance.never_booted
    if has_booted and error.stage in (Stage.BOOT, Stage.REPLACE) and len(run.errors) == 1:
        run.awaits_console = True
    has_disrupted = any(write.step.action.is_disruptive for write in run.journal)
    # After a timeout the cloud may still be working, so the roll stays in the mark for the next run.
    if run.phase is Phase.APPLYING and has_disrupted and error.detail.code is not Code.TIMEOUT:
        run.phase, run.queued = Phase.RESTORING, []
        run.start_clock(now, run.request.timeout)
    else:
        _follow_on_failure(run, now)


def _follow_on_failure(run: InstanceRun, now: float) -> None:
    may_roll_back = run.phase in (Phase.APPLYING, Phase.RESTORING)
    stop(run, now, roll_back=may_roll_back and run.request.on_failure is not OnFailure.KEEP)


def stop(run: InstanceRun, now: float, *, roll_back: bool) -> None:
    run.queued = []
    if roll_back and any(write.is_create for write in run.journal):
        run.phase = Phase.ROLLING_BACK
        run.start_clock(now, run.request.timeout)
    else:
        run.phase = Phase.DRAINING
        run.start_clock(now, DRAIN_SECONDS)


def abort(run: InstanceRun, cause: ErrorDetail) -> None:
    """Ends the name at once, without learning the outcome of its writes."""
    stages = [_first_stage(run), *(write.step.stage for write in run.journal)]
    stage = Stage.ROLLBACK if run.phase is Phase.ROLLING_BACK else stages[-1]
    run.errors.append(InstanceError(run.desired.name, stage, cause))
    run.aborted = True
    run.finish()


def _continue_restore(run: InstanceRun, observed: ObservedState, now: float) -> None:
    plan = plan_restore(run.desired, run.instance)
    decision = decide(plan, run.journal, observed.at)
    if decision.error:
        fail(run, decision.error, now)
    elif decision.done:
        _follow_on_failure(run, now)
    else:
        queue_steps(run, plan, decision, observed.at, now)


def _continue_rollback(run: InstanceRun, observed: ObservedState, now: float) -> None:
    plan = plan_rollback(run.request, run.desired, observed)
    decision = decide(plan, run.journal, observed.at)
    # An earlier write that is still under way may be about to use a resource that would be deleted now.
    if not all(write.is_accounted_for(observed.at) for write in run.journal if write.step.stage is not Stage.ROLLBACK):
        decision = Decision()
    if decision.error:
        fail(run, decision.error, now)
    elif decision.done:
        run.rolled_back = True
        run.finish()
    else:
        queue_steps(run, plan, decision, observed.at, now)


def queue_steps(run: InstanceRun, plan: Plan, decision: Decision, snapshot_at: float, now: float) -> None:
    if run.is_overdue(snapshot_at):
        fail(run, _timeout_error(run, plan), now)
        return
    run.queued = list(decision.send)
    # With no step and no wait left, the name only pauses until the cloud's lists catch up.
    is_our_pause = not plan.wait.timed if plan.wait else not plan.steps and run.journal.is_idle
    run.run_clock(now, running=not run.queued and not is_our_pause)


def _timeout_error(run: InstanceRun, plan: Plan) -> InstanceError:
    write = next(filter(None, map(run.journal.of, plan.steps)), None)
    step = write.step if write else None if plan.wait else next(iter(plan.steps), None)
    wait = Wait(step.stage, f"the cloud to {step.label}") if step else plan.wait
    wait = wait or Wait(_first_stage(run), "the cloud to answer")
    last = write.error if write else None
    message = f"Timed out after {run.request.timeout:g} s while waiting for {wait.what}."
    detail = ErrorDetail(
        Code.TIMEOUT,
        f"{message} The cloud last said: {last.message}" if last else message,
        "If the cloud is only slow, raise the module's timeout option.",
        last.request_id if last else None,
    )
    return InstanceError(run.desired.name, Stage.ROLLBACK if run.phase is Phase.ROLLING_BACK else wait.stage, detail)


def _first_stage(run: InstanceRun) -> Stage:
    if run.desired.is_absent:
        return Stage.DELETE
    return Stage.UPDATE if run.is_in_roll else Stage.CREATE
