# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Translates between the engine's firewall rules and Neutron's. Outbound rules are never read or changed."""

from __future__ import annotations

import ipaddress
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from ..._engine.model.rules import Rule
from .client import Row

FOR_DEPLOYMENT = "hardened.cloud from=deployment"  # The description of a rule that is a part of `from: deployment`.
ANYWHERE = {"IPv4": "0.0.0.0/0", "IPv6": "::/0"}
PROTOCOL_NAMES = {"6": "tcp", "17": "udp", "1": "icmp"}
IPV6_ICMP = ("58", "icmpv6", "ipv6-icmp")
ALL_PORTS = (1, 65535)

Key = tuple[Rule, str]  # One of Neutron's rules. Each covers only one ethertype.


def rules_of(group: Row) -> frozenset[Rule]:
    """A duplicate, or half of a rule, shows as a rule that no task asks for. The engine then has it corrected."""
    return frozenset(_shown(group).values())


def inbound_rules(group: Row) -> set[Rule]:
    return {rule for rule, _ethertype in _rows_by_key(group)}


def rows_to_add(group: Row, rules: Iterable[Rule]) -> list[Row]:
    held, shown = _rows_by_key(group), rules_of(group)
    keys = (key for rule in sorted(rules) if rule not in shown for key in _keys(rule))
    return [_row(group["id"], *key) for key in keys if key not in held]


def ids_to_delete(group: Row, rules: frozenset[Rule]) -> list[str]:
    """Of equal rules, every run keeps the same one."""
    needed = {rows[0]["id"] for (rule, _ethertype), rows in _rows_by_key(group).items() if rule in rules}
    return [row_id for row_id, rule in _shown(group).items() if rule not in rules and row_id not in needed]


def covers(rule: Rule, other: Rule) -> bool:
    """Whether the first rule lets in all that the second does."""
    has_ports = rule.first_port <= other.first_port and other.last_port <= rule.last_port
    if not has_ports or rule.protocol != other.protocol.split()[0]:
        return False
    outer, inner = _network(rule.source), _network(other.source)
    if outer is None or inner is None:
        return outer is not None and outer.prefixlen == 0
    return inner.network_address in outer and inner.prefixlen >= outer.prefixlen


def _shown(group: Row) -> dict[str, Rule]:
    by_key, shown = _rows_by_key(group), {}
    for (rule, ethertype), (oldest, *duplicates) in by_key.items():
        is_whole = all(key in by_key for key in _keys(rule))
        shown[oldest["id"]] = rule if is_whole else replace(rule, source=f"{rule.source} ({ethertype} only)")
        shown.update({row["id"]: replace(rule, source=f"{rule.source} (duplicate {row['id']})") for row in duplicates})
    return shown


def _rows_by_key(group: Row) -> dict[Key, list[Row]]:
    """Oldest first. Neutron does not notice equal rules that arrive at the same time."""
    rows = defaultdict(list)
    for row in sorted(group.get("security_group_rules", ()), key=lambda row: (row.get("created_at", ""), row["id"])):
        if row["direction"] == "ingress":
            rows[_rule(row), row["ethertype"]].append(row)
    return dict(rows)


def _keys(rule: Rule) -> list[Key]:
    if rule.from_firewall:
        return [(rule, ethertype) for ethertype in ANYWHERE]
    network = _network(rule.source)
    return [(rule, f"IPv{network.version}")] if network else []


def _rule(row: Row) -> Rule:
    protocol, first, last = str(row["protocol"] or "all").lower(), row["port_range_min"], row["port_range_max"]
    protocol = "icmp" if protocol in IPV6_ICMP else PROTOCOL_NAMES.get(protocol, protocol)
    if protocol == "icmp":  # Its two port fields hold a type and a code.
        protocol = " ".join(str(each) for each in (protocol, first, last) if each is not None)
        first, last = 0, 0
    elif first is None:
        first, last = ALL_PORTS if protocol in ("tcp", "udp") else (0, 0)
    if address_group := row.get("remote_address_group_id"):
        source = f"the address group {address_group}"
    else:
        source = row["remote_group_id"] or str(_network(row["remote_ip_prefix"] or ANYWHERE[row["ethertype"]]))
    return Rule(protocol, first, last, source, bool(row["remote_group_id"]), row.get("description") == FOR_DEPLOYMENT)


def _row(group_id: str, rule: Rule, ethertype: str) -> Row:
    return {
        "security_group_id": group_id,
        "direction": "ingress",
        "ethertype": ethertype,
        "protocol": rule.protocol,
        "remote_group_id" if rule.from_firewall else "remote_ip_prefix": rule.source,
        **({"port_range_min": rule.first_port, "port_range_max": rule.last_port} if rule.last_port else {}),
        **({"description": FOR_DEPLOYMENT} if rule.for_deployment else {}),
    }


def _network(source: str) -> ipaddress.IPv4Network | ipaddress.IPv6Network | None:
    try:
        return ipaddress.ip_network(source, strict=False)
    except ValueError:
        return None
