# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What a name does after each look: go on, end, or fail and follow `on_failure`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..model.capabilities import Timing
from ..model.desired import State
from ..model.errors import CloudError, Code, Fault, Problem, Stage
from ..model.observed import Kind, View
from ..model.plan import Action, Plan, Wait
from ..model.request import Policy, Task
from ..plan.instances import Memory, plan_launch
from ..plan.teardown import plan_absent, plan_rollback
from ..provider.interface import Provider
from .instance_run import Lane, Phase
from .journal import LIST_LAG, Answer
from .retry import Decision, decide

WIND_DOWN_SECONDS = 30


@dataclass
class Steering:
    task: Task
    provider: Provider
    lanes: Sequence[Lane]
    _abandoned: bool = False

    @property
    def policy(self) -> Policy:
        return Policy.KEEP if self.task.state is State.ABSENT else self.task.on_failure

    def plan(self, lane: Lane, view: View) -> Plan:
        if self.task.state is State.ABSENT:
            return plan_absent(self.task, lane.spec, view)
        traits = self.provider.traits
        memory = Memory(
            created_instance=lane.journal.find(Action.CREATE, Kind.INSTANCE) is not None,
            provisional=lane.journal.provisional(traits.twinnable, view.at),
        )
        return plan_launch(self.task, traits, self.provider.compare, lane.spec, view, memory)

    def steer(self, lanes: Sequence[Lane], now: float) -> None:
        """Set the phase and the queued steps of the lanes that have just been looked at."""
        for lane in lanes:
            if lane.phase is Phase.REACHING and lane.view:
                self._reach(lane, lane.view, now)
        for lane in lanes:
            if lane.phase is Phase.ROLLING_BACK and lane.view:
                self._roll_back(lane, lane.view, now)
            if lane.phase is Phase.WINDING_DOWN and lane.view:
                self._wind_down(lane, lane.view, now)
        if self.policy is Policy.ROLLBACK_ALL:
            self._hold_last_steps(now)

    def fail(self, lane: Lane, problem: Problem, now: float) -> None:
        lane.problems.append(problem)
        if lane.phase is not Phase.REACHING or self.policy is Policy.KEEP:
            self._turn(lane, Phase.WINDING_DOWN, now)
        elif self.policy is Policy.ROLLBACK:
            self._turn(lane, Phase.ROLLING_BACK, now)
        else:
            self.abandon_all(now)

    def abandon_all(self, now: float) -> None:
        """What a failure means for the other names: nothing, unless the policy is `rollback_all`."""
        if self.policy is Policy.ROLLBACK_ALL and not self._abandoned:
            self._abandoned = True
            for lane in self.lanes:
                if not lane.cut_short:
                    self._abandon(lane, now)

    def _abandon(self, lane: Lane, now: float) -> None:
        if lane.phase is Phase.REACHING and not lane.problems and lane.view:
            # It may have failed, or arrived, in the same look: that belongs in the result.
            decision = self._decide(lane, lane.view)
            lane.problems += [decision.problem] if decision.problem else []
            lane.reached = decision.done
        self._turn(lane, Phase.ROLLING_BACK, now)

    def _turn(self, lane: Lane, phase: Phase, now: float) -> None:
        lane.queued = []
        has_created = any(write.is_create for write in lane.journal)
        lane.phase = Phase.WINDING_DOWN if phase is Phase.ROLLING_BACK and not has_created else phase
        lane.start_clock(now, self.task.timeout if lane.phase is Phase.ROLLING_BACK else WIND_DOWN_SECONDS)

    def _decide(self, lane: Lane, view: View) -> Decision:
        lane.plan = self.plan(lane, view)
        return decide(lane.plan, lane.journal, self.provider.traits.twinnable, view.at)

    def _reach(self, lane: Lane, view: View, now: float) -> None:
        decision = self._decide(lane, view)
        if problem := decision.problem or self._check_new_creates(lane):
            self.fail(lane, problem, now)
        elif not self.task.wait and self._is_left_to_the_cloud(lane, decision, view):
            lane.pending, lane.phase, lane.queued = True, Phase.ENDED, []
        elif decision.done:
            lane.reached, lane.phase, lane.queued = True, Phase.ENDED, []
        elif lane.plan:
            self._go_on(lane, lane.plan, decision, view, now)

    def _check_new_creates(self, lane: Lane) -> Problem | None:
        """When someone deletes a resource during the run, its new create needs the checks that preflight gives."""
        creates = {step.key for step in lane.plan.steps if step.action is Action.CREATE} if lane.plan else set()
        if lane.plan is None or creates <= lane.checked:
            return None
        lane.checked |= creates
        try:
            problem = next(iter(self.provider.check([lane.plan], (), self.task.preflight)), None)
        except CloudError as error:
            problem = Problem(None, Stage.PREFLIGHT, error.fault)
        return problem and replace(problem, name=lane.spec.name)

    def _is_left_to_the_cloud(self, lane: Lane, decision: Decision, view: View) -> bool:
        """Only creates and deletes are left to it: other writes are quick, and some must follow others."""
        plan = lane.plan or Plan(lane.spec)
        create = lane.journal.find(Action.CREATE, Kind.INSTANCE)
        if create and create.answered_at <= view.at and (create.answer is Answer.ACCEPTED or create.shown):
            # The result must give the id of each part that the request itself makes.
            timing = self.provider.traits.timing
            unseen = any(step.action is Action.CREATE and timing.get(step.kind) is Timing.WITH for step in plan.steps)
            return not unseen or view.at >= create.answered_at + LIST_LAG
        if plan.needs(Action.CREATE, Kind.INSTANCE) or not decision.handed_over:
            return False
        if any(write.step.action in (Action.CREATE, Action.DELETE) for write in lane.journal):
            return True
        return not lane.journal and plan.wait is not None

    def _roll_back(self, lane: Lane, view: View, now: float) -> None:
        plan = plan_rollback(self.task, lane.spec, view)
        decision = decide(plan, lane.journal, frozenset(), view.at)
        # What is still on its way may hold, or be about to hold, what would be deleted now.
        earlier = (write for write in lane.journal if write.step.stage is not Stage.ROLLBACK)
        if not all(write.is_accounted_for(view.at) for write in earlier):
            decision = Decision()
        if decision.problem:
            self.fail(lane, decision.problem, now)
        elif decision.done:
            lane.rolled_back, lane.phase, lane.queued = True, Phase.ENDED, []
        else:
            self._go_on(lane, plan, decision, view, now)

    def _wind_down(self, lane: Lane, view: View, now: float) -> None:
        deleted = lane.journal.perhaps_deleted
        lingering = any(each.id in deleted for each in view.resources)
        if (lane.journal.is_accounted_for(view.at) and not lingering) or lane.is_overdue(now):
            lane.phase = Phase.ENDED

    def _go_on(self, lane: Lane, plan: Plan, decision: Decision, view: View, now: float) -> None:
        if lane.is_overdue(view.at):
            self.fail(lane, self._timeout(lane, plan), now)
            return
        lane.queued = list(decision.send)
        # With nothing left to do or to wait for, we only give the cloud's lists time to catch up.
        our_own_pause = not plan.wait.timed if plan.wait else not plan.steps and lane.journal.is_idle
        lane.run_clock(now, running=not lane.queued and not our_own_pause)

    def _timeout(self, lane: Lane, plan: Plan) -> Problem:
        step = next((step for step in plan.steps if lane.journal.of(step)), None)
        write = lane.journal.of(step) if step else None
        step = step or (None if plan.wait else next(iter(plan.steps), None))
        wait = Wait(step.stage, f"the cloud to {step.label}") if step else plan.wait
        wait = wait or Wait(Stage.DELETE if self.task.state is State.ABSENT else Stage.CREATE, "the cloud to answer")
        last = write.fault if write else None
        message = f"Timed out after {self.task.timeout:g} s, waiting for {wait.what}."
        fault = Fault(
            Code.TIMEOUT,
            f"{message} The cloud last said: {last.message}" if last else message,
            "Raise timeout if the cloud is only slow.",
            last.request_id if last else None,
        )
        return Problem(lane.spec.name, Stage.ROLLBACK if lane.phase is Phase.ROLLING_BACK else wait.stage, fault)

    def _hold_last_steps(self, now: float) -> None:
        """While any name can still fail, no other may become impossible to roll back."""
        reaching = [lane for lane in self.lanes if lane.phase is Phase.REACHING]
        if all(lane.plan and not lane.plan.wait and all(s.comes_last for s in lane.plan.steps) for lane in reaching):
            return
        for lane in reaching:
            if any(step.comes_last for step in lane.queued):
                lane.queued = []
                lane.run_clock(now, running=False)
