# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The plan for the keys and firewalls, which belong to no single instance.

They are created before their first instance. They are deleted only at the end of the task, if nothing uses them then.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ..model.desired import NO_INSTANCE, DesiredInstance, DesiredShared
from ..model.errors import Stage
from ..model.marks import Mark
from ..model.observed import Instance, Kind, Ref, Shared, Status
from ..model.plan import Action, Difference, Plan, Step, Strategy, Wait
from ..model.request import Request
from ..model.rules import Rule, as_in_task, labels
from .duplicates import age
from .firewall_rules import cidr_of, expand, has_deployment
from .shared_view import SharedView

Identity = tuple[str, "str | None"]  # The deployment and the owner in the mark. Duplicates have the same.
STAGES = {Kind.KEY: Stage.KEY, Kind.FIREWALL: Stage.FIREWALL}
NEW_ADDRESSES = Wait(Stage.FIREWALL, "the new instances to get their addresses", timed=False)


def identity_of(resource: Shared) -> Identity:
    return (resource.mark.deployment, resource.mark.owner) if resource.mark else ("", None)


def primaries(resources: Sequence[Shared]) -> dict[Identity, Shared]:
    """The oldest of each identity. Every controller picks the same."""
    return {identity_of(each): each for each in sorted(resources, key=age, reverse=True)}


@dataclass(frozen=True, kw_only=True)
class SharedPlanner:
    request: Request
    kinds: Set[Kind]  # Those that the cloud has and the user may read.
    resources: Sequence[Shared]  # Of the deployments that the task acts on.
    users: Mapping[Ref, Set[str]]
    instances: Mapping[str, Instance]  # Of the whole project, by id.
    addresses: Mapping[str, Sequence[str]]  # By instance id.
    plans: Sequence[Plan]  # Of the names that have not failed.
    firewall_can_be_source: bool
    seen: Counter[Identity] = field(default_factory=Counter)  # How many resources of each identity this run has seen.
    deletable: Set[Ref] | None = None  # Set at the end of the task: what may go if nothing uses it.

    def plan(self) -> Plan:
        missing = (each for each in self.wanted.values() if self.primary(each) is None)
        creates = [self._create(each) for each in missing]
        updates = [
            replace(step, after=tuple(creates) if has_deployment(self.task_rules(each)) else ())
            for each in self.firewalls
            if (step := self._update(each))
        ]
        deletes = [self._step(Action.DELETE, each.kind, target=each) for each in self._unused]
        deletes = [replace(step, stage=self._delete_stage(step)) for step in deletes]
        return Plan(NO_INSTANCE, steps=(*creates, *updates, *deletes), wait=next(self._waits(), None))

    def view(self, desired: DesiredInstance, group: str | None) -> SharedView:
        if desired.template is None or not self.kinds:
            return SharedView()
        view = self._firewall_views.get(group, SharedView())
        if desired.key is None or Kind.KEY not in self.kinds:
            return view
        key = self.primary(desired.key)
        return replace(view, key=key, is_key_ready=key is not None)

    def primary(self, wanted: DesiredShared) -> Shared | None:
        return self._primaries.get((self.request.deployment, wanted.owner))

    @cached_property
    def wanted(self) -> dict[str, DesiredShared]:
        """What must exist for the plans, by owner."""
        return {each.owner: each for plan in self.plans for each in self.needed_by(plan)}

    def needed_by(self, plan: Plan) -> Iterator[DesiredShared]:
        desired = plan.desired
        if plan.error or desired.template is None:
            return
        is_new = plan.needs(Action.CREATE, Kind.INSTANCE) or bool(plan.instance and self.request.created(plan.instance))
        firewall = self.request.firewalls.get(desired.group)
        if firewall and (is_new or self.request.update_existing):
            yield firewall
        if desired.key and Kind.KEY in self.kinds and plan.takes_key:
            yield desired.key

    @cached_property
    def _primaries(self) -> dict[Identity, Shared]:
        return primaries(self.resources)

    @cached_property
    def firewalls(self) -> list[Shared]:
        staying = (each for each in self._primaries.values() if each not in self._unused)
        return sorted((each for each in staying if each.kind is Kind.FIREWALL), key=age)

    @cached_property
    def _firewall_views(self) -> dict[str | None, SharedView]:
        ours = (each for each in self.firewalls if self.request.owns(each))
        views = {each.group: SharedView(each) for each in ours}
        are_set = not any(map(self._update, self.firewalls))
        for group, wanted in self.request.firewalls.items():
            firewall = self.primary(wanted)
            if firewall is None:
                planned = Shared(kind=Kind.FIREWALL, id="", name="", mark=self._mark(wanted))
                views[group] = SharedView(planned, is_firewall_wanted=True, is_firewall_ready=False)
                continue
            # An instance must not join rules that are about to be closed. A new firewall has no such rules.
            is_ready = self.request.created(firewall) or self._update(firewall) is None
            actual, asked = labels(firewall.rules), labels(wanted.rules)
            has_drift = actual != asked and not self._may_change(firewall)
            drift = (Difference("open_ports", asked, actual),) if has_drift else ()
            views[group] = SharedView(
                firewall, is_firewall_wanted=True, is_firewall_ready=is_ready, are_rules_set=are_set, drift=drift
            )
        return views

    def _may_change(self, firewall: Shared) -> bool:
        return self.request.update_existing or self.request.created(firewall)

    def task_rules(self, firewall: Shared) -> frozenset[Rule]:
        wanted = self.request.firewalls.get(firewall.mark.group) if firewall.mark else None
        is_asked = wanted is not None and self._may_change(firewall) and wanted.owner in self._owners_asked_for
        return wanted.rules if wanted and is_asked else as_in_task(firewall.rules)

    @cached_property
    def _owners_asked_for(self) -> set[str]:
        """The rules stay as they are once every name of the group has failed."""
        groups = {plan.desired.group for plan in self.plans if plan.desired.template and not plan.error}
        return {each.owner for group, each in self.request.firewalls.items() if group in groups}

    def _create(self, wanted: DesiredShared) -> Step:
        rules = expand(wanted.rules, (), self._cidrs[self.request.deployment])
        return self._step(
            Action.CREATE,
            wanted.kind,
            mark=self._mark(wanted),
            desired_shared=replace(wanted, rules=rules),
            attempt=(self.seen[self.request.deployment, wanted.owner],),
        )

    def _update(self, firewall: Shared) -> Step | None:
        deployment, asked = identity_of(firewall)[0], self.task_rules(firewall)
        siblings = (each.id for each in self.firewalls if identity_of(each)[0] == deployment)
        rules = expand(asked, set(siblings) if self.firewall_can_be_source else (), self._cidrs[deployment])
        if rules == firewall.rules:
            return None
        difference = Difference("open_ports", labels(asked), labels(firewall.rules), Strategy.IN_PLACE, payload=rules)
        attempt = (firewall.rules, rules, self.deletable is None)
        return self._step(Action.UPDATE, Kind.FIREWALL, target=firewall, difference=difference, attempt=attempt)

    @cached_property
    def _cidrs(self) -> Mapping[str, set[str]]:
        """By deployment: the addresses of the instances for which no firewall can stand."""
        listed = {rule.source for each in self.firewalls for rule in each.rules}
        members = {user for each in self.firewalls for user in self.users[each.ref]}
        # An instance in service keeps its address in the rules until it has joined its firewall.
        joining = {plan.instance.id for plan in self.plans if plan.instance and self._joins(plan)}
        cidrs: dict[str, set[str]] = defaultdict(set)
        for each in self.instances.values():
            if each.mark and not each.deleting and not (self.firewall_can_be_source and each.id in members):
                own = set(map(cidr_of, self.addresses.get(each.id, ())))
                # The new instances are added together, in one write.
                is_awaited = self._awaits_addresses and self.request.created(each)
                needs_no_rule = self.firewall_can_be_source and each.id in joining
                cidrs[each.mark.deployment] |= own & listed if is_awaited or needs_no_rule else own
        return cidrs

    def _joins(self, plan: Plan) -> bool:
        is_new = plan.instance is None or self.request.created(plan.instance)
        if plan.desired.group in self.request.firewalls:
            return is_new or self.request.update_existing
        return is_new and self.primary(DesiredShared(Kind.FIREWALL, plan.desired.group)) is not None

    @cached_property
    def _awaits_addresses(self) -> bool:
        def lacks_address(plan: Plan) -> bool:
            instance = plan.instance
            if instance is None or plan.needs(Action.CREATE, Kind.INSTANCE):
                return not plan.desired.is_absent and plan.desired.selected is None
            return instance.status is Status.BUILDING and not (instance.public_ip or instance.private_ip)

        rules = [*(each.rules for each in self.request.firewalls.values()), *(each.rules for each in self.firewalls)]
        if self.deletable is not None or not any(map(has_deployment, rules)):
            return False
        outside = (plan for plan in self.plans if not (self.firewall_can_be_source and self._joins(plan)))
        return any(lacks_address(plan) for plan in outside if not plan.error)

    @cached_property
    def _deletable(self) -> list[Shared]:
        """A younger duplicate may always go. What a plan needs never may, although no list shows its user yet."""
        if self.deletable is None:
            return []
        needed = [self.primary(each) for each in self.wanted.values()]
        duplicates = {each.ref for each in self.resources if self._primaries[identity_of(each)] is not each}
        duplicates = set() if self.request.undo is not None else duplicates
        return [each for each in self.resources if each.ref in {*self.deletable, *duplicates} and each not in needed]

    @cached_property
    def _unused(self) -> list[Shared]:
        return [each for each in self._deletable if not self.users[each.ref]]

    def _waits(self) -> Iterator[Wait]:
        if self._awaits_addresses:
            yield NEW_ADDRESSES
        for each in self._deletable if self.request.wait else ():
            users = [self.instances.get(user) for user in self.users[each.ref]]
            if users and all(user and user.deleting for user in users):
                yield Wait(Stage.DELETE, f"the last instance that uses the {each.kind.value} to be deleted")

    def _delete_stage(self, step: Step) -> Stage:
        return Stage.ROLLBACK if step.target and self.request.created(step.target) else Stage.DELETE

    def _mark(self, wanted: DesiredShared) -> Mark:
        return Mark(self.request.deployment, wanted.group, self.request.run, wanted.owner)

    def _step(self, action: Action, kind: Kind, **fields: Any) -> Step:
        return Step(action=action, kind=kind, stage=STAGES[kind], desired=NO_INSTANCE, **fields)
