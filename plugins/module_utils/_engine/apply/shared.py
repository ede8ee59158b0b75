# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The state of the keys and firewalls during a run. They have one journal and one queue of steps, as a name has."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ..model.capabilities import Capabilities
from ..model.desired import NO_INSTANCE, DesiredInstance
from ..model.errors import InstanceError
from ..model.observed import Instance, Kind, ObservedState, Ref, Shared
from ..model.plan import Plan
from ..model.request import OnFailure, Request
from ..observe.shared import SharedObserver, SharedQuery, SharedSnapshot
from ..plan.firewall_rules import has_deployment
from ..plan.shared import NEW_ADDRESSES, Identity, SharedPlanner, identity_of
from ..plan.shared_cleanup import deletable_if_unused, users_after
from ..plan.shared_view import SharedView
from .instance_run import InstanceRun, Phase
from .journal import Journal
from .lifecycle import fail, queue_steps
from .retry import Decision, decide


class SharedRun:
    def __init__(self, request: Request, capabilities: Capabilities, observer: SharedObserver) -> None:
        self.request, self.observer, self._capabilities = request, observer, capabilities
        journal = Journal(capabilities.list_lag, capabilities.duplicable)
        self.run = InstanceRun(replace(request, on_failure=OnFailure.KEEP), NO_INSTANCE, journal)
        self.first = self.snapshot = SharedSnapshot(0)
        self.is_settled = True
        self._runs: Sequence[InstanceRun] = ()
        self._listed: dict[Kind, Sequence[Shared]] = {}
        self._seen: dict[Ref, Identity] = {}
        self._used_at_start: set[Ref] = set()  # By the task's instances.
        # Set once every name is done. The last plan, which may delete, needs a snapshot from this time or later.
        self._cleanup_from: float | None = None
        self.planner = self._planner()

    @property
    def error(self) -> InstanceError | None:
        return next(iter(self.run.errors), None)

    def list_first(self) -> None:
        """Even a task without `open_ports` needs the firewalls: its instances may join one, or be in its rules."""
        request, deletes = self.request, self.request.is_teardown or self.request.prunes
        required = {Kind.FIREWALL} if request.firewalls else set()
        required |= {Kind.KEY} if any(each.key for each in request.instances) else set()
        consequence = "any that the deployment no longer uses were not deleted" if deletes else None
        kinds = {Kind.FIREWALL, *required, *([Kind.KEY] if deletes else [])}
        self._listed = self.observer.list_readable(self._deployment, kinds, required, consequence)

    def observe_first(self, runs: Sequence[InstanceRun]) -> None:
        self._runs = runs
        listed = [each for found in self._listed.values() for each in found]
        wanted = [*self.request.firewalls.values(), *filter(None, (each.key for each in self.request.instances))]
        owners = {each.owner for each in wanted}
        self._seen = {each.ref: identity_of(each) for each in listed if identity_of(each)[1] in owners}
        self.record(self.observer.snapshot(self._query(), listed))
        self.first = self.snapshot
        ids = {each for run in runs for each in run.seen_ids}
        self._used_at_start = {each.ref for each in self.first.resources if ids & self.users_of(each)}
        self.replan()
        if not (self.first.resources or any(each.kind in self._listed for each in wanted)):
            self.run.finish()
            self._cleanup_from = 0

    def view(self, desired: DesiredInstance, group: str | None) -> SharedView:
        return self.planner.view(desired, group)

    def users_of(self, resource: Shared) -> frozenset[str]:
        return self.observer.users_of(resource, {**self.snapshot.instances, **self._own_instances()})

    def query(self) -> SharedQuery | None:
        """None while there is nothing new to learn."""
        if self.run.phase is Phase.DONE:
            return None
        plan = self.run.plan
        is_idle = plan is not None and not plan.steps and plan.wait is NEW_ADDRESSES and self._has_no_write_under_way
        return None if self.is_settled or is_idle else self._query()

    def record(self, snapshot: SharedSnapshot) -> None:
        deployments = {self._deployment, *(run.request.deployment for run in self._runs)}
        resources = tuple(each for each in snapshot.resources if identity_of(each)[0] in deployments)
        self.snapshot = replace(snapshot, resources=resources)
        self._seen.update((each.ref, identity_of(each)) for each in resources)
        self.run.observed = ObservedState(snapshot.at, shared=resources)
        self.run.journal.record(self.run.observed, self.request.run)

    def replan(self) -> None:
        if self.run.phase is Phase.DONE and self._cleanup_from is not None:
            return
        self.planner = self._planner(self._deletable() if self._cleanup_from is not None else None)
        self.run.set_plan(plan := self.planner.plan())
        self.is_settled = not (plan.steps or plan.wait or self._is_outdated) and self._has_no_write_under_way

    def advance(self, others: Sequence[InstanceRun], now: float) -> None:
        """Queues the ready steps. `others` are all the runs of the names."""
        run = self.run
        if self._cleanup_from is None and not run.aborted and all(each.phase is Phase.DONE for each in others):
            has_written = bool(run.journal) or any(each.journal for each in others)
            self._cleanup_from = now if has_written or self.request.is_teardown else 0
            run.phase = Phase.APPLYING
            run.start_clock(now, self.request.timeout)
        self.replan()
        if run.phase is not Phase.APPLYING or run.plan is None:
            return
        decision = decide(run.plan, run.journal, self.snapshot.at)
        # The next write is worked out from the rules as they are, so every earlier write must show first.
        is_shown = run.journal.is_idle and all(write.answered_at <= self.snapshot.at for write in run.journal)
        if decision.error:
            fail(run, decision.error, now)
        elif self.is_settled and self._cleanup_from is not None:
            run.finish()
        else:
            may_send = is_shown and not (self._is_outdated and run.plan.wait is not NEW_ADDRESSES)
            queue_steps(run, run.plan, decision if may_send else Decision(), self.snapshot.at, now)

    def predict(self) -> Plan:
        """The whole plan, as it would be if every name's plan had been carried out."""
        plans = [run.plan for run in self._runs if run.plan and not (run.skipped or run.shortfall or run.plan.error)]
        planner = self._planner(self._deletable())
        users = dict(planner.users)
        for plan in plans:
            group = plan.desired.group_after(plan.instance.mark if plan.instance else None)
            assigned = self.view(plan.desired, group).resources
            for each in planner.resources:
                users[each.ref] = users_after(plan, each, users[each.ref], each in assigned)
        return replace(planner, users=users).plan()

    @property
    def _deployment(self) -> str | None:
        return self.request.selection.deployment if self.request.selection else self.request.deployment

    @property
    def _has_no_write_under_way(self) -> bool:
        journal, at = self.run.journal, self.snapshot.at
        awaits_duplicate = any(journal.may_have_duplicate(write, at) for write in journal)
        return journal.is_idle and journal.is_accounted_for(at) and not awaits_duplicate

    @property
    def _is_outdated(self) -> bool:
        """Whether the snapshot is too old for the last plan, or lacks an address that a rule needs."""
        if self._cleanup_from is not None:
            return self.snapshot.at < self._cleanup_from
        rules = [each.rules for each in self.request.firewalls.values()]
        rules += [each.rules for each in self.snapshot.resources]
        known = self._own_instances().items() if any(map(has_deployment, rules)) else ()
        return any(each and _ips(each) != _ips(self.snapshot.instances.get(key)) for key, each in known)

    def _query(self) -> SharedQuery:
        created = {(write.step.kind, write.new_id) for write in self.run.journal if write.new_id}
        return SharedQuery(
            self._deployment,
            self._listed.keys(),
            fresh=self._seen.keys() | created,
            known=self._own_instances(),
            needs_instances=bool(self.request.firewalls),
            needs_addresses=any(has_deployment(each.rules) for each in self.request.firewalls.values()),
            confirms_users=self._cleanup_from is not None and bool(self._deletable()),
        )

    def _own_instances(self) -> dict[str, Instance | None]:
        """The task's instances by id, with None for those that are gone."""
        runs = [each for run in self._runs for each in (*run.earlier_places, run)]
        gone: dict[str, Instance | None] = dict.fromkeys(each for run in runs for each in run.seen_ids)
        return {**gone, **{each.id: each for run in runs if run.observed for each in run.observed.instances}}

    def _deletable(self) -> set[Ref]:
        has_failed = any(run.errors for run in self._runs)
        return deletable_if_unused(self.request, self.snapshot.resources, self._used_at_start, has_failed=has_failed)

    def _planner(self, deletable: set[Ref] | None = None) -> SharedPlanner:
        instances = {**self.snapshot.instances, **self._own_instances()}
        return SharedPlanner(
            request=self.request,
            kinds=self._listed.keys(),
            resources=self.snapshot.resources,
            users={each.ref: self.observer.users_of(each, instances) for each in self.snapshot.resources},
            instances={key: each for key, each in instances.items() if each},
            addresses=self.snapshot.addresses,
            plans=[run.plan or Plan(run.desired, run.instance) for run in self._runs if _pursues_goal(run)],
            firewall_can_be_source=self._capabilities.firewall_can_be_source,
            seen=Counter(self._seen.values()),
            deletable=deletable,
        )


def _pursues_goal(run: InstanceRun) -> bool:
    """Whether the name has reached its goal, or still may."""
    if run.errors or run.shortfall or run.rolled_back or run.skipped:
        return False
    if run.phase is Phase.DONE:
        return run.succeeded or run.pending
    return run.phase not in (Phase.ROLLING_BACK, Phase.DRAINING)


def _ips(instance: Instance | None) -> tuple[str | None, ...]:
    return (instance.public_ip, instance.private_ip, instance.ipv6) if instance else (None, None, None)
