# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the keys and firewalls add to the result."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..apply.instance_run import InstanceRun
from ..apply.shared import SharedRun
from ..model.errors import InstanceError, Record
from ..model.formatting import some_of
from ..model.observed import Kind, Shared
from ..model.plan import Action, Step
from ..model.rules import labels
from ..plan.shared import Identity, identity_of, primaries
from .instances import Mode
from .records import leftover_record, resource_record


class SharedResult:
    def __init__(self, shared: SharedRun, mode: Mode) -> None:
        self._shared, self._request, self._mode = shared, shared.request, mode
        self._journal, self._resources = shared.run.journal, shared.snapshot.resources
        self._users = {each.ref: shared.users_of(each) for each in self._resources}
        self._before = primaries(shared.first.resources)
        ended_early = mode is Mode.APPLIED and (shared.run.aborted or not self._request.wait)
        plan = shared.predict() if mode is Mode.PLANNED or ended_early else shared.run.plan
        self._to_do = plan.steps if plan else ()
        self._steps = [step for step in self._to_do if self._request.wait or not self._waits_for_users(step)]
        self._changes = dict(self._planned() if mode is Mode.PLANNED else self._applied())

    @property
    def changed(self) -> bool:
        is_planned = self._mode is Mode.PLANNED and bool(self._steps)
        return is_planned or self._journal.changed or any(map(self._request.created, self._resources))

    @property
    def errors(self) -> list[InstanceError]:
        return [replace(error, name=None) for error in self._shared.run.errors]

    def has_new_rules(self, run: InstanceRun) -> bool:
        wanted = self._request.firewalls.get(run.desired.group)
        identity = self._request.deployment, wanted and wanted.owner
        return not run.desired.is_absent and identity in self._before and identity in self._changes

    def lacks_rules(self, run: InstanceRun) -> bool:
        """Whether the name has ended before its group's firewall got the task's rules."""
        wanted = self._request.firewalls.get(run.desired.group)
        if wanted is None or self._mode is Mode.PLANNED or run.succeeded or run.desired.is_absent:
            return False
        firewall = primaries(self._resources).get((self._request.deployment, wanted.owner))
        return self._request.update_existing and firewall is not None and labels(firewall.rules) != labels(wanted.rules)

    def resources_of(self, run: InstanceRun) -> list[Record]:
        will_be_new = self._mode is Mode.PLANNED and run.plan and run.plan.needs(Action.CREATE, Kind.INSTANCE)
        ids = {each.id for each in run.observed.instances} if run.observed and not will_be_new else set()
        used = (each for each in self._resources if ids & self._users[each.ref])
        return [resource_record(each, self._request.created(each)) for each in used]

    def leftovers(self, runs: list[InstanceRun]) -> list[Record]:
        """What this run created and no finished instance uses, and what it could not delete."""
        if self._mode is not Mode.APPLIED:
            return []
        ready = {each for run in runs if run.succeeded or run.pending for each in run.seen_ids}
        to_delete = {step.target.ref for step in self._to_do if step.action is Action.DELETE and step.target}
        records = []
        for each in self._resources:
            is_unused = self._request.created(each) and ready.isdisjoint(self._users[each.ref])
            if each.ref in to_delete or (is_unused and any(run.errors for run in (*runs, self._shared.run))):
                records.append(leftover_record(each.kind, each.id, each.name, None))
        unseen = self._journal.unobserved_creates(self._shared.snapshot.at)
        return records + [leftover_record(write.step.kind, write.new_id, None, None) for write in unseen]

    def unsent_steps(self) -> list[Step]:
        return [] if self._mode is Mode.REFUSED else [step for step in self._to_do if step not in self._steps]

    def diff(self) -> Iterator[tuple[str, Record, Record]]:
        """Each changed key or firewall, with a heading, as it was and as it is."""
        for identity, (subject, after) in self._changes.items():
            before = self._before.get(identity)
            group = subject.group
            heading = f"{subject.kind.value} of {identity[0]}" + (f", group {group}" if group else "")
            sides = [_side(subject.kind, each) for each in (before, after)]
            if before and after:
                sides = [{**side, "instances": self._members(before)} for side in sides]
            yield heading + (f" ({identity[1]})" if subject.kind is Kind.KEY else ""), sides[0], sides[1]

    def warnings(self, runs: list[InstanceRun]) -> Iterator[str]:
        named = {run.desired.name for run in runs}
        firewalls = (each for each in self._resources if each.kind is Kind.FIREWALL)
        members = {user for each in firewalls for user in self._users[each.ref]}
        outside = [
            each.name
            for each in self._shared.planner.instances.values()
            if each.mark and self._request.owns(each) and each.mark.group in self._request.firewalls
            if each.id not in members and each.name not in named and not each.deleting
        ]
        if outside:
            yield (
                "open_ports does not apply to these instances of the same group, "
                f"because no task with open_ports has named them: {some_of(sorted(outside))}"
            )

    def _waits_for_users(self, step: Step) -> bool:
        return step.action is Action.DELETE and step.target is not None and bool(self._users[step.target.ref])

    def _members(self, firewall: Shared) -> list[str]:
        first = self._shared.first.instances
        users = self._shared.observer.users_of(firewall, first)
        return sorted(each.name for each in first.values() if each and each.id in users)

    def _planned(self) -> Iterator[tuple[Identity, tuple[Shared, Shared | None]]]:
        for step in self._steps:
            target, wanted = step.target, step.desired_shared
            if wanted:
                asked = self._request.firewalls[wanted.group].rules if wanted.kind is Kind.FIREWALL else frozenset()
                new = Shared(kind=wanted.kind, id="", name="", mark=step.mark, rules=asked)
                yield identity_of(new), (new, new)
            elif isinstance(target, Shared) and not step.difference and self._before[identity_of(target)] == target:
                yield identity_of(target), (target, None)
        planner = self._shared.planner
        # A rule for the deployment needs no write until the first instance has its address.
        is_changing = bool(self._steps) or any(plan.needs(Action.CREATE, Kind.INSTANCE) for plan in planner.plans)
        for firewall in planner.firewalls if is_changing else ():
            if labels(rules := planner.task_rules(firewall)) != labels(firewall.rules):
                yield identity_of(firewall), (firewall, replace(firewall, rules=rules))

    def _applied(self) -> Iterator[tuple[Identity, tuple[Shared, Shared | None]]]:
        after = primaries(self._resources)
        # If none of this run's writes had an effect, a difference is the work of another run.
        for identity, subject in {**self._before, **after}.items() if self.changed else ():
            if _side(subject.kind, self._before.get(identity)) != _side(subject.kind, after.get(identity)):
                yield identity, (subject, after.get(identity))


def _side(kind: Kind, resource: Shared | None) -> Record:
    rules = {"open_ports": labels(resource.rules)} if resource and kind is Kind.FIREWALL else {}
    return {kind.value: "present" if resource else "absent", **rules}
