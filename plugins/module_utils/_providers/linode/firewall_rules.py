# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Converts between the engine's rules and Linode's, each of which can hold many ports and addresses."""

from __future__ import annotations

import ipaddress
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import Any

from ..._engine.model.rules import Rule
from .client import Row, without_empty

MAX_RULES, MAX_ADDRESSES, MAX_PORT_PIECES = 25, 255, 15
_PROTOCOLS = ("tcp", "udp", "icmp")
_LABEL, _DEPLOYMENT_LABEL = "open_ports", "open_ports-from-deployment"
# A firewall in either state lets everything in. No task asks for such a rule, so the firewall is never as asked.
DISABLED = Rule("all", 0, 0, "anywhere, because the firewall is disabled")
ACCEPTS_ALL = Rule("all", 0, 0, "anywhere, because the inbound policy is ACCEPT")

Ports = tuple[int, int]


def rules_of(firewall: Row) -> frozenset[Rule]:
    rows = firewall["rules"].get("inbound") or []
    states = {DISABLED: firewall["status"] != "enabled", ACCEPTS_ALL: firewall["rules"]["inbound_policy"] != "DROP"}
    # Of two equal rules a set keeps the first, so one that is also given by address does not count as the deployment's.
    return _read(sorted(rows, key=_is_for_deployment)) | {rule for rule, applies in states.items() if applies}


def request_body(rules: Set[Rule], present: Row | None = None) -> Row:
    """The request replaces both directions, so it repeats the outbound rules of the `present` ones."""
    present = present or {}
    outbound = present.get("outbound") or []
    return {
        "inbound": _inbound(rules - {DISABLED, ACCEPTS_ALL}, present.get("inbound") or [], MAX_RULES - len(outbound)),
        "inbound_policy": "ACCEPT" if ACCEPTS_ALL in rules else "DROP",
        "outbound": outbound,
        "outbound_policy": present.get("outbound_policy", "ACCEPT"),
    }


def _inbound(rules: Set[Rule], present: Sequence[Row], room: int) -> list[Row]:
    """If only the deployment's addresses change, the other rules keep their form and order. They may be hand-made."""
    others = [row for row in present if not _is_for_deployment(row)]
    given = {rule for rule in rules if not rule.for_deployment}
    if _read(others) == given:
        position = next((index for index, row in enumerate(present) if _is_for_deployment(row)), len(others))
        rows = [*others[:position], *_pack(rules - given), *others[position:]]
        if len(rows) <= room or any(rule.protocol not in _PROTOCOLS for rule in given):
            return rows
    return _pack(rules)


def _is_for_deployment(row: Row) -> bool:
    return row.get("label") == _DEPLOYMENT_LABEL and _protocol(row) in _PROTOCOLS


def _protocol(row: Row) -> str:
    protocol = str(row.get("protocol", "all")).lower()
    return f"drop {protocol}" if row.get("action") == "DROP" else protocol


def _read(rows: Iterable[Row]) -> frozenset[Rule]:
    return frozenset(
        Rule(_protocol(row), first, last, source, for_deployment=_is_for_deployment(row))
        for row in rows
        for first, last in _ports(row)
        for source in _sources(row)
    )


def _ports(row: Row) -> list[Ports]:
    if not row.get("ports"):
        return [(1, 65535) if row.get("protocol") in ("TCP", "UDP") else (0, 0)]
    return [(int(ends[0]), int(ends[-1])) for ends in (piece.split("-") for piece in row["ports"].split(","))]


def _sources(row: Row) -> Iterator[str]:
    if "ruleset" in row:
        yield f"the rule set {row['ruleset']}"
    for text in (text for texts in (row.get("addresses") or {}).values() for text in texts or ()):
        try:
            yield str(ipaddress.ip_network(text, strict=False))
        except ValueError:
            yield text  # The name of a prefix list.


def _pack(rules: Iterable[Rule]) -> list[Row]:
    """Ports are never merged into ranges, so that the rules read back exactly as they were given."""
    pairs = defaultdict(list)
    for rule in rules:
        pairs[rule.for_deployment, rule.protocol].append(((rule.first_port, rule.last_port), rule.source))
    rows = []
    for (for_deployment, protocol), each in sorted(pairs.items()):
        by_sources = _split(_blocks(each))
        by_ports = _split((ports, sources) for sources, ports in _blocks((source, port) for port, source in each))
        rows += [_row(protocol, *block, for_deployment) for block in min(by_sources, by_ports, key=len)]
    return rows


def _blocks(pairs: Iterable[tuple[Any, Any]]) -> list[tuple[Sequence[Any], Sequence[Any]]]:
    """Puts together the left sides that are paired with the same right sides."""
    rights, lefts = defaultdict(list), defaultdict(list)
    for left, right in sorted(pairs):
        rights[left].append(right)
    for left, paired in rights.items():
        lefts[tuple(paired)].append(left)
    return [(together, paired) for paired, together in lefts.items()]


def _split(blocks: Iterable[tuple[Sequence[Ports], Sequence[str]]]) -> list[tuple[Sequence[Ports], Sequence[str]]]:
    return [
        (batch, sources[start : start + MAX_ADDRESSES])
        for ports, sources in blocks
        for batch in _port_batches(ports)
        for start in range(0, len(sources), MAX_ADDRESSES)
    ]


def _port_batches(ports: Sequence[Ports]) -> list[list[Ports]]:
    """The ranges go first, and the single ports fill the gaps that they leave."""
    batches: list[list[Ports]] = []
    for each in sorted(ports, key=_pieces, reverse=True):
        batch = next((one for one in batches if sum(map(_pieces, [*one, each])) <= MAX_PORT_PIECES), None)
        if batch is None:
            batches.append([each])
        else:
            batch.append(each)
    return batches


def _pieces(ports: Ports) -> int:
    return 1 if ports[0] == ports[1] else 2


def _row(protocol: str, ports: Sequence[Ports], sources: Sequence[str], for_deployment: bool) -> Row:
    texts = (str(first) if first == last else f"{first}-{last}" for first, last in sorted(ports) if last)
    families = {
        "ipv4": [each for each in sources if ":" not in each],
        "ipv6": [each for each in sources if ":" in each],
    }
    row = {
        "label": _DEPLOYMENT_LABEL if for_deployment else _LABEL,
        "action": "ACCEPT",
        "protocol": protocol.upper(),
        "ports": ",".join(texts),
        "addresses": without_empty(families),
    }
    return without_empty(row)
