# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What a name does after each look: go on, end, or fail and follow `on_failure`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..model.capabilities import Timing
from ..model.desired import Goal
from ..model.errors import CloudError, Code, ErrorDetail, InstanceError, Stage
from ..model.observed import Kind, ObservedState
from ..model.plan import Action, Plan, Wait
from ..model.request import OnFailure, Request
from ..plan.instances import Memory, plan_launch
from ..plan.teardown import plan_absent, plan_rollback
from ..provider.interface import Provider
from .instance_run import InstanceRun, Phase
from .journal import LIST_LAG, WriteStatus
from .retry import Decision, decide

WIND_DOWN_SECONDS = 30


@dataclass
class Lifecycle:
    request: Request
    provider: Provider
    instance_runs: Sequence[InstanceRun]
    _abandoned: bool = False

    @property
    def policy(self) -> OnFailure:
        return OnFailure.KEEP if self.request.state is Goal.ABSENT else self.request.on_failure

    def plan(self, instance_run: InstanceRun, observed: ObservedState) -> Plan:
        if self.request.state is Goal.ABSENT:
            return plan_absent(self.request, instance_run.desired, observed)
        capabilities = self.provider.capabilities
        memory = Memory(
            created_instance=instance_run.journal.find(Action.CREATE, Kind.INSTANCE) is not None,
            provisional=instance_run.journal.provisional(capabilities.duplicable, observed.at),
        )
        return plan_launch(self.request, capabilities, self.provider.compare, instance_run.desired, observed, memory)

    def steer(self, instance_runs: Sequence[InstanceRun], now: float) -> None:
        """Set the phase and the queued steps of the lanes that have just been looked at."""
        for instance_run in instance_runs:
            if instance_run.phase is Phase.REACHING and instance_run.observed:
                self._reach(instance_run, instance_run.observed, now)
        for instance_run in instance_runs:
            if instance_run.phase is Phase.ROLLING_BACK and instance_run.observed:
                self._roll_back(instance_run, instance_run.observed, now)
            if instance_run.phase is Phase.WINDING_DOWN and instance_run.observed:
                self._wind_down(instance_run, instance_run.observed, now)
        if self.policy is OnFailure.ROLLBACK_ALL:
            self._hold_last_steps(now)

    def fail(self, instance_run: InstanceRun, error: InstanceError, now: float) -> None:
        instance_run.errors.append(error)
        if instance_run.phase is not Phase.REACHING or self.policy is OnFailure.KEEP:
            self._turn(instance_run, Phase.WINDING_DOWN, now)
        elif self.policy is OnFailure.ROLLBACK:
            self._turn(instance_run, Phase.ROLLING_BACK, now)
        else:
            self.abandon_all(now)

    def abandon_all(self, now: float) -> None:
        """What a failure means for the other names: nothing, unless the policy is `rollback_all`."""
        if self.policy is OnFailure.ROLLBACK_ALL and not self._abandoned:
            self._abandoned = True
            for instance_run in self.instance_runs:
                if not instance_run.cut_short:
                    self._abandon(instance_run, now)

    def _abandon(self, instance_run: InstanceRun, now: float) -> None:
        if instance_run.phase is Phase.REACHING and not instance_run.errors and instance_run.observed:
            # It may have failed, or arrived, in the same look: that belongs in the result.
            decision = self._decide(instance_run, instance_run.observed)
            instance_run.errors += [decision.error] if decision.error else []
            instance_run.reached = decision.done
        self._turn(instance_run, Phase.ROLLING_BACK, now)

    def _turn(self, instance_run: InstanceRun, phase: Phase, now: float) -> None:
        instance_run.queued = []
        has_created = any(write.is_create for write in instance_run.journal)
        instance_run.phase = Phase.WINDING_DOWN if phase is Phase.ROLLING_BACK and not has_created else phase
        instance_run.start_clock(
            now, self.request.timeout if instance_run.phase is Phase.ROLLING_BACK else WIND_DOWN_SECONDS
        )

    def _decide(self, instance_run: InstanceRun, observed: ObservedState) -> Decision:
        instance_run.plan = self.plan(instance_run, observed)
        return decide(instance_run.plan, instance_run.journal, self.provider.capabilities.duplicable, observed.at)

    def _reach(self, instance_run: InstanceRun, observed: ObservedState, now: float) -> None:
        decision = self._decide(instance_run, observed)
        if error := decision.error or self._check_new_creates(instance_run):
            self.fail(instance_run, error, now)
        elif not self.request.wait and self._is_left_to_the_cloud(instance_run, decision, observed):
            instance_run.pending, instance_run.phase, instance_run.queued = True, Phase.ENDED, []
        elif decision.done:
            instance_run.reached, instance_run.phase, instance_run.queued = True, Phase.ENDED, []
        elif instance_run.plan:
            self._go_on(instance_run, instance_run.plan, decision, observed, now)

    def _check_new_creates(self, instance_run: InstanceRun) -> InstanceError | None:
        """When someone deletes a resource during the run, its new create needs the checks that preflight gives."""
        creates = (
            {step.key for step in instance_run.plan.steps if step.action is Action.CREATE}
            if instance_run.plan
            else set()
        )
        if instance_run.plan is None or creates <= instance_run.checked:
            return None
        instance_run.checked |= creates
        try:
            problem = next(iter(self.provider.check([instance_run.plan], (), self.request.preflight)), None)
        except CloudError as error:
            problem = InstanceError(None, Stage.PREFLIGHT, error.detail)
        return problem and replace(problem, name=instance_run.desired.name)

    def _is_left_to_the_cloud(self, instance_run: InstanceRun, decision: Decision, observed: ObservedState) -> bool:
        """Only creates and deletes are left to it: other writes are quick, and some must follow others."""
        plan = instance_run.plan or Plan(instance_run.desired)
        create = instance_run.journal.find(Action.CREATE, Kind.INSTANCE)
        if create and create.answered_at <= observed.at and (create.answer is WriteStatus.ACCEPTED or create.shown):
            # The result must give the id of each part that the request itself makes.
            timing = self.provider.capabilities.timing
            unseen = any(step.action is Action.CREATE and timing.get(step.kind) is Timing.WITH for step in plan.steps)
            return not unseen or observed.at >= create.answered_at + LIST_LAG
        if plan.needs(Action.CREATE, Kind.INSTANCE) or not decision.handed_over:
            return False
        if any(write.step.action in (Action.CREATE, Action.DELETE) for write in instance_run.journal):
            return True
        return not instance_run.journal and plan.wait is not None

    def _roll_back(self, instance_run: InstanceRun, observed: ObservedState, now: float) -> None:
        plan = plan_rollback(self.request, instance_run.desired, observed)
        decision = decide(plan, instance_run.journal, frozenset(), observed.at)
        # What is still on its way may hold, or be about to hold, what would be deleted now.
        earlier = (write for write in instance_run.journal if write.step.stage is not Stage.ROLLBACK)
        if not all(write.is_accounted_for(observed.at) for write in earlier):
            decision = Decision()
        if decision.error:
            self.fail(instance_run, decision.error, now)
        elif decision.done:
            instance_run.rolled_back, instance_run.phase, instance_run.queued = True, Phase.ENDED, []
        else:
            self._go_on(instance_run, plan, decision, observed, now)

    def _wind_down(self, instance_run: InstanceRun, observed: ObservedState, now: float) -> None:
        deleted = instance_run.journal.perhaps_deleted
        lingering = any(each.id in deleted for each in observed.resources)
        if (instance_run.journal.is_accounted_for(observed.at) and not lingering) or instance_run.is_overdue(now):
            instance_run.phase = Phase.ENDED

    def _go_on(
        self, instance_run: InstanceRun, plan: Plan, decision: Decision, observed: ObservedState, now: float
    ) -> None:
        if instance_run.is_overdue(observed.at):
            self.fail(instance_run, self._timeout(instance_run, plan), now)
            return
        instance_run.queued = list(decision.send)
        # With nothing left to do or to wait for, we only give the cloud's lists time to catch up.
        our_own_pause = not plan.wait.timed if plan.wait else not plan.steps and instance_run.journal.is_idle
        instance_run.run_clock(now, running=not instance_run.queued and not our_own_pause)

    def _timeout(self, instance_run: InstanceRun, plan: Plan) -> InstanceError:
        step = next((step for step in plan.steps if instance_run.journal.of(step)), None)
        write = instance_run.journal.of(step) if step else None
        step = step or (None if plan.wait else next(iter(plan.steps), None))
        wait = Wait(step.stage, f"the cloud to {step.label}") if step else plan.wait
        wait = wait or Wait(Stage.DELETE if self.request.state is Goal.ABSENT else Stage.CREATE, "the cloud to answer")
        last = write.detail if write else None
        message = f"Timed out after {self.request.timeout:g} s, waiting for {wait.what}."
        detail = ErrorDetail(
            Code.TIMEOUT,
            f"{message} The cloud last said: {last.message}" if last else message,
            "Raise timeout if the cloud is only slow.",
            last.request_id if last else None,
        )
        return InstanceError(
            instance_run.desired.name,
            Stage.ROLLBACK if instance_run.phase is Phase.ROLLING_BACK else wait.stage,
            detail,
        )

    def _hold_last_steps(self, now: float) -> None:
        """While any name can still fail, no other may become impossible to roll back."""
        reaching = [instance_run for instance_run in self.instance_runs if instance_run.phase is Phase.REACHING]
        if all(
            instance_run.plan and not instance_run.plan.wait and all(s.comes_last for s in instance_run.plan.steps)
            for instance_run in reaching
        ):
            return
        for instance_run in reaching:
            if any(step.comes_last for step in instance_run.queued):
                instance_run.queued = []
                instance_run.run_clock(now, running=False)
