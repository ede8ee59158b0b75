# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Firewall rules, as the task gives them and as a cloud stores them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

DEPLOYMENT = "deployment"  # As a source: the deployment's own instances.


@dataclass(frozen=True, order=True)
class Rule:
    """Allows inbound traffic from one source. A cloud's rule with several ports or sources is several of these.

    A provider shows anything else that someone added by hand with another protocol, such as "all". It is then removed.
    """

    protocol: str  # tcp, udp or icmp.
    first_port: int  # For icmp, both ports are 0.
    last_port: int
    source: str  # A CIDR as `ipaddress` writes it. In a task's rules, it can also be DEPLOYMENT.
    from_firewall: bool = False  # The source is the id of a firewall, and stands for the instances that use it.
    # The source is part of DEPLOYMENT. The cloud must store this, so that any later task can update the rule.
    for_deployment: bool = field(default=False, compare=False)

    @property
    def label(self) -> str:
        ports = str(self.first_port) if self.first_port == self.last_port else f"{self.first_port}-{self.last_port}"
        return " ".join([self.protocol, *([ports] if self.last_port else []), "from", self.source])


def as_in_task(rules: Iterable[Rule]) -> frozenset[Rule]:
    """Writes DEPLOYMENT in place of the sources that stand for it."""
    return frozenset(
        Rule(each.protocol, each.first_port, each.last_port, DEPLOYMENT) if each.for_deployment else each
        for each in rules
    )


def labels(rules: Iterable[Rule]) -> list[str]:
    return [each.label for each in sorted(as_in_task(rules))]
