# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The rules that a firewall must have, with the sources that `from: deployment` stands for."""

from __future__ import annotations

import ipaddress
from collections.abc import Collection, Iterable
from dataclasses import replace

from ..model.rules import DEPLOYMENT, Rule


def has_deployment(rules: Iterable[Rule]) -> bool:
    return any(each.source == DEPLOYMENT or each.for_deployment for each in rules)


def cidr_of(address: str) -> str:
    return str(ipaddress.ip_network(address, strict=False))


def expand(rules: Collection[Rule], firewall_ids: Collection[str], cidrs: Collection[str]) -> frozenset[Rule]:
    """If the task also lists one of the deployment's addresses by itself, that rule counts as the task's."""
    given = frozenset(each for each in rules if each.source != DEPLOYMENT)
    expanded = {
        replace(rule, source=source, from_firewall=source in firewall_ids, for_deployment=True)
        for rule in rules
        if rule.source == DEPLOYMENT
        for source in (*firewall_ids, *cidrs)
    }
    return given | (expanded - given)
