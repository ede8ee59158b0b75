# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Before the first write: finds a firewall's network, refuses what cannot work, and warns of wider rules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..._engine.model.desired import DesiredShared
from ..._engine.model.errors import CloudError, Code, ErrorDetail, invalid_option
from ..._engine.model.formatting import some_of
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Instance, Kind
from ..._engine.model.plan import Action, Plan
from ..._engine.model.rules import DEPLOYMENT, Rule
from ..._engine.provider.interface import PlannedShared
from ..._engine.provider.lookups import failed_read_warning
from . import firewall_tags
from .catalog import Catalog
from .client import Client
from .firewall_rules import allowed_by, covers, pack
from .limits import MAX_TAGS
from .links import Link, Row, last_segment, path_of
from .project import Project
from .quotas import over_global_quota
from .resources import interface_of
from .template import Template

_UNKNOWN_NETWORK = invalid_option(
    "open_ports needs the instances' network, but the subnetwork could not be read.", "Give network too."
)


@dataclass(frozen=True)
class _Member:
    """An instance as it will be after the task."""

    group: str | None
    network: str | None  # A path. None if it is not known.
    tags: frozenset[str]  # Without those of the deployment's firewalls.
    accounts: frozenset[str]


@dataclass
class FirewallChecks:
    client: Client
    catalog: Catalog
    project: Project
    deployment: str
    _networks: dict[str, str] = field(default_factory=dict, init=False)  # By the firewall's owner.
    _new_rules: dict[str, int] = field(default_factory=dict, init=False)  # The same. They share one quota.

    def tag_of_group(self, group: str | None) -> str:
        return firewall_tags.tag_for(Mark(self.deployment, group, owner=DesiredShared(Kind.FIREWALL, group).owner))

    def network_for(self, wanted: DesiredShared) -> str:
        """Instances that exist decide the network, because the task need not name it."""
        if network := self._networks.get(wanted.owner) or self._network_of(wanted.template):
            return network
        raise CloudError(_UNKNOWN_NETWORK)

    def errors(self, planned: PlannedShared, predict: bool) -> Iterator[ErrorDetail]:
        wanted, everyone = planned.wanted, list(self._members(planned))
        members = [each for each in everyone if each.group == wanted.group]
        networks = {each.network for each in members} | (
            {planned.existing.raw["network"]} if planned.existing else set()
        )
        known = sorted(filter(None, networks))
        if not known:
            if not self._has_missing_subnetwork(wanted.template):  # That has an error of its own.
                yield _UNKNOWN_NETWORK
            return
        self._networks[wanted.owner] = known[0]
        if detail := self._network_error(wanted, known, everyone):
            yield detail
            return
        if any(len(each.tags) >= MAX_TAGS for each in members):
            yield invalid_option(f"open_ports needs a tag, so an instance can have at most {MAX_TAGS - 1} other tags.")
        if wanted.template:
            yield from self._check_other_rules(planned, known[0], members)
            yield from self._check_quota(planned) if predict else ()

    def _members(self, planned: PlannedShared) -> Iterator[_Member]:
        plans = {plan.instance.id: plan for plan in planned.plans if plan.instance}
        instances = {each.id: each for each in planned.instances}
        instances.update({plan.instance.id: plan.instance for plan in plans.values() if plan.instance})
        for each in instances.values():
            plan = plans.get(each.id)
            if not (plan and plan.desired.is_absent):
                yield self._existing_member(each, plan)
        for plan in planned.plans:
            if plan.needs(Action.CREATE, Kind.INSTANCE):
                template: Template = plan.desired.template
                accounts = frozenset(each["email"] for each in template.service_accounts or ())
                yield _Member(plan.desired.group, self._network_of(template), frozenset(template.tags or ()), accounts)

    def _existing_member(self, instance: Instance, plan: Plan | None) -> _Member:
        tags = firewall_tags.tags_of(instance.raw)
        member = _Member(
            instance.group,
            path_of(interface_of(instance.raw).get("network", "")),
            frozenset(tags - firewall_tags.of_deployment(tags, self.deployment)),
            frozenset(each["email"] for each in instance.raw.get("serviceAccounts", ())),
        )
        if plan is None or plan.desired.template is None:
            return member
        asked = plan.desired.template.tags
        return replace(member, group=plan.desired.group, tags=member.tags if asked is None else frozenset(asked))

    def _network_of(self, template: Template) -> str | None:
        url = self.catalog.row(template.subnetwork).get("network")
        return path_of(url) if url else self.catalog.path(template.network)

    def _has_missing_subnetwork(self, template: Template | None) -> bool:
        return bool(template and template.subnetwork and self.catalog.is_missing(template.subnetwork))

    def _network_error(
        self, wanted: DesiredShared, networks: Sequence[str], everyone: Sequence[_Member]
    ) -> ErrorDetail | None:
        subject = f"the group {wanted.group!r}" if wanted.group else "the instances that have no group"
        if len(names := set(map(last_segment, networks))) > 1:
            message = f"The firewall of {subject} can be in one network, but would be in {some_of(sorted(names))}."
            return ErrorDetail(Code.CONFLICT, message, "Use one group for each network.")
        for link in filter(None, map(Link.parse, networks)):
            projects = {link.project, self.client.project}
            if len(projects) > 1 and not any(map(str.isdecimal, projects)):
                message = f"open_ports cannot be used in {link.name!r}, a Shared VPC network of {link.project}."
                return invalid_option(message, "Have the rules made in that project, and give their target in tags.")
        # An address of another network may be a stranger's in this one.
        names |= {last_segment(each.network) for each in everyone if each.network}
        if len(names) > 1 and any(each.source == DEPLOYMENT for each in wanted.rules):
            message = f"from: deployment needs one network, but the deployment would be in {some_of(sorted(names))}."
            return ErrorDetail(Code.CONFLICT, message, f"In open_ports of {subject}, give the subnetworks' ranges.")
        return None

    def _check_other_rules(
        self, planned: PlannedShared, network: str, members: Sequence[_Member]
    ) -> Iterator[ErrorDetail]:
        lookup = self.client.look_up("firewalls", lambda: self.client.rows("firewalls"))
        if lookup.error:
            consequence = "it is not known whether they allow more than open_ports"
            self.client.executor.warnings.add(failed_read_warning("The firewall rules", consequence, lookup.error))
        tag, ours = self.tag_of_group(planned.wanted.group), _rows_of(planned)
        asked = [replace(each, from_firewall=each.source == DEPLOYMENT) for each in planned.wanted.rules]
        wider = []
        for row in lookup.value or ():
            is_marked = tag in row.get("targetTags", ()) and self._is_marked(row)
            if row["name"] == tag and not (ours or is_marked):
                message = f"The firewall needs the name {tag!r}, but another rule has that name."
                yield ErrorDetail(Code.CONFLICT, message, "Delete that rule if you do not need it.")
            is_here = last_segment(row["network"]) == last_segment(network)
            if is_here and not is_marked and _applies(row, tag, members) and _is_wider(row, asked):
                wider.append(row["name"])
        if wider:
            self.client.executor.warnings.add(
                f"open_ports can only add access. These rules of the network {last_segment(network)} apply to the "
                f"same instances, and allow more: {some_of(sorted(wider), 10)}."
            )

    def _is_marked(self, row: Row) -> bool:
        mark = Mark.from_text(row.get("description"))
        return mark is not None and row["name"].startswith(firewall_tags.tag_for(mark))

    def _check_quota(self, planned: PlannedShared) -> Iterator[ErrorDetail]:
        rules = (replace(each, for_deployment=each.source == DEPLOYMENT) for each in planned.wanted.rules)
        needed = max(len(pack(rules)), 1) - len(_rows_of(planned))
        if needed > 0:
            self._new_rules[planned.wanted.owner] = needed
            yield from over_global_quota(self.project.row(), "FIREWALLS", sum(self._new_rules.values()))


def _rows_of(planned: PlannedShared) -> Sequence[Row]:
    return list(planned.existing.raw["rules"].values()) if planned.existing else []


def _applies(row: Row, tag: str, members: Sequence[_Member]) -> bool:
    targets = {*row.get("targetTags", ()), *row.get("targetServiceAccounts", ())}
    return not targets or tag in targets or any(targets & (each.tags | each.accounts) for each in members)


def _is_wider(row: Row, asked: Sequence[Rule]) -> bool:
    return any(not any(covers(outer, each) for outer in asked) for each in allowed_by(row))
