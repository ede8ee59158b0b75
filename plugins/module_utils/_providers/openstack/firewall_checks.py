# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds why a firewall cannot work, and warns of what else lets traffic in. A security group can only add access."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ..._engine.model.errors import ErrorDetail, invalid_option
from ..._engine.model.formatting import some_of
from ..._engine.model.observed import Kind
from ..._engine.model.plan import Action, Plan
from ..._engine.model.rules import DEPLOYMENT, as_in_task
from ..._engine.provider.interface import PlannedShared
from .catalog import PORTS, SECURITY_GROUPS, Catalog
from .client import NETWORK, Client, Row
from .ports import ports_of
from .quotas import Quotas
from .rules import covers, inbound_rules
from .security_groups import SecurityGroups


@dataclass
class FirewallChecks:
    client: Client
    catalog: Catalog
    groups: SecurityGroups
    quotas: Quotas
    _demand: dict[str, Counter[str]] = field(default_factory=dict)  # By firewall, because they share the quotas.

    def errors(self, planned: PlannedShared, predict: bool) -> Iterator[ErrorDetail]:
        if not self.client.has(NETWORK):
            yield invalid_option("This cloud does not support open_ports: it has no Neutron.", "Leave out open_ports.")
            return
        if planned.wanted.template is None:  # The task does not ask for this firewall. It only adds to its sources.
            return
        plans = [plan for plan in planned.plans if plan.desired.template and plan.desired.group == planned.wanted.group]
        if unprotected := [plan.desired.name for plan in plans if self._lacks_port_security(plan)]:
            self.client.warn(
                f"open_ports cannot limit a port that has port security turned off. All traffic reaches such a port "
                f"of these servers: {some_of(unprotected)}."
            )
        for group in self._other_groups(plans):
            self._warn_of_wider_rules(group, planned)
            if predict and group.get("stateful") is False:
                message = f"The security group {group['name']!r} is stateless, so no port can have it with open_ports."
                yield invalid_option(message, "Neutron does not mix stateless and stateful groups. Leave out one.")
        if predict:
            self._demand[planned.wanted.owner] = _least_demand(planned)
            yield from (error.detail for error in self.quotas.errors(sum(self._demand.values(), Counter())))

    def _lacks_port_security(self, plan: Plan) -> bool:
        rows = self._existing_ports(plan) or self.catalog.interfaces_of(plan.desired.template)
        return any(row.get("port_security_enabled") is False for row in rows)

    def _existing_ports(self, plan: Plan) -> list[Row]:
        return ports_of(plan.instance) if plan.instance and not plan.needs(Action.CREATE, Kind.INSTANCE) else []

    def _other_groups(self, plans: list[Plan]) -> list[Row]:
        ids: set[str | None] = set()
        for plan in plans:
            template, ports = plan.desired.template, self._existing_ports(plan)
            if (named := template.get("security_groups")) is not None:
                ids.update(self.catalog.find(SECURITY_GROUPS, each).get("id") for each in named)
                continue
            if not ports:
                ports = [self.catalog.find(PORTS, nic.port) for nic in template.nics]
                ids.add(self.groups.default_id if template.creates_port else None)
            own = {each for port in ports for each in port.get("security_groups") or ()}
            ids |= own - self.groups.firewalls_among(own, plan.instance.mark if plan.instance else None)
        return [row for key, row in self.groups.listed.items() if key in ids]

    def _warn_of_wider_rules(self, group: Row, planned: PlannedShared) -> None:
        wider = [rule for rule in inbound_rules(group) if not any(covers(each, rule) for each in planned.wanted.rules)]
        if not wider or (planned.existing and planned.existing.id == group["id"]):
            return
        names = {key: f"the servers in {row['name']!r}" for key, row in self.groups.listed.items()}
        labels = [replace(rule, source=names.get(rule.source, rule.source)).label for rule in sorted(wider)]
        self.client.warn(
            f"The security group {group['name']!r} allows more than open_ports does: {some_of(labels)}. "
            "To allow only open_ports, set security_groups: []."
        )


def _least_demand(planned: PlannedShared) -> Counter[str]:
    """New rules are added before old ones are deleted. A group as a source takes one rule for each IP version."""
    missing = planned.wanted.rules - (as_in_task(planned.existing.rules) if planned.existing else frozenset())
    rules = sum(2 if rule.source == DEPLOYMENT else 1 for rule in missing)
    return Counter(security_groups=int(planned.existing is None), rules=rules)
