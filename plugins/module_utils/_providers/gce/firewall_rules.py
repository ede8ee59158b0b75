# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Packs the engine's rules into Compute Engine's, and orders the writes from one set of them to another."""

from __future__ import annotations

import ipaddress
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count

from ..._engine.model.rules import Rule
from .links import Row
from .resources import without_none

MAX_SOURCE_TAGS = 30
_WITH_PORTS = ("tcp", "udp", "sctp")
_ICMP_V6 = "58"  # The API has no name for it.
_PROTOCOLS = {"1": "icmp", "6": "tcp", "17": "udp", "132": "sctp"}


@dataclass(frozen=True)
class Block:
    """What one of Compute Engine's rules allows: each of its ports from each of its sources."""

    rules: frozenset[Rule] = frozenset()
    for_deployment: bool = False

    def fields(self, tag: str) -> Row:
        """The API takes a rule with no source for one that is open to all. So an empty block is a disabled rule."""
        rules = sorted(self.rules) or [Rule("icmp", 0, 0, tag, from_firewall=True)]
        ports: dict[str, list[str]] = {}
        for each in (each for each in rules if each.source == rules[0].source):
            listed = ports.setdefault(_ICMP_V6 if each.protocol == "icmp" and _is_ipv6(each) else each.protocol, [])
            if each.protocol in _WITH_PORTS:
                listed.append("-".join(map(str, sorted({each.first_port, each.last_port}))))
        return without_none(
            direction="INGRESS",
            disabled=not self.rules,
            targetTags=[tag],
            sourceRanges=sorted({each.source for each in rules if not each.from_firewall}) or None,
            sourceTags=sorted({each.source for each in rules if each.from_firewall}) or None,
            allowed=[without_none(IPProtocol=protocol, ports=listed or None) for protocol, listed in ports.items()],
        )


def allowed_by(row: Row) -> Iterator[Rule]:
    if row.get("disabled") or row.get("direction") == "EGRESS":
        return
    sources = {str(ipaddress.ip_network(each, strict=False)): False for each in row.get("sourceRanges", ())}
    sources.update(dict.fromkeys((*row.get("sourceTags", ()), *row.get("sourceServiceAccounts", ())), True))
    for entry in row.get("allowed", ()):
        protocol = _PROTOCOLS.get(entry["IPProtocol"], entry["IPProtocol"].lower())
        for text in entry.get("ports") or ["0-65535" if protocol in _WITH_PORTS else "0"]:
            first, _dash, last = text.partition("-")
            for source, is_tag in sources.items():
                rule = Rule(protocol, int(first), int(last or first), source, from_firewall=is_tag)
                yield replace(rule, protocol="icmp") if protocol == _ICMP_V6 and _is_ipv6(rule) else rule


def pack(rules: Iterable[Rule]) -> list[Block]:
    """Sources share a block if they have the same ports. IPv4 and IPv6 cannot share one."""
    by_source = defaultdict(list)
    for each in sorted(rules):
        by_source[each.for_deployment, _is_ipv6(each), each.source].append(each)
    blocks: dict[object, list[Rule]] = defaultdict(list)
    tags_so_far: dict[object, Iterator[int]] = defaultdict(count)
    for (for_deployment, is_ipv6, _source), same in sorted(by_source.items()):
        kind = (for_deployment, is_ipv6, *((each.protocol, each.first_port, each.last_port) for each in same))
        part = next(tags_so_far[kind]) // MAX_SOURCE_TAGS if same[0].from_firewall else 0
        blocks[kind, part] += same
    return [Block(frozenset(each), each[0].for_deployment) for each in blocks.values()]


def changes(
    current: Mapping[int, Block], wanted: Iterable[Block], taken: Collection[int] = ()
) -> list[tuple[int, Block | None]]:
    """The writes in order: each is a rule's number and its new block, or None to delete the rule.

    Nothing is closed until all that is wanted is open. The first rule is never deleted, because the firewall exists
    only as long as one of its rules does. `taken` has the numbers that are not ours to use.
    """
    held, missing, spare = dict(current), list(wanted), []
    for number, block in sorted(current.items()):
        if block in missing:
            missing.remove(block)
        else:
            spare.append(number)
    writes: list[tuple[int, Block | None]] = []
    for block in missing:
        reusable = [each for each in spare if block is missing[-1] or _closes_nothing(held, each, block)]
        number = min(reusable or set(range(len(held) + len(taken) + 1)) - {*held, *taken})
        spare = [each for each in spare if each != number]
        held[number] = block
        writes.append((number, block))
    for number in reversed(spare):
        if number != min(held):
            writes.append((number, None))
        elif held[number].rules:
            writes.append((number, Block()))
    return writes


def covers(outer: Rule, inner: Rule) -> bool:
    has_ports = outer.protocol == inner.protocol and outer.first_port <= inner.first_port
    if not (has_ports and inner.last_port <= outer.last_port):
        return False
    if inner.from_firewall or outer.from_firewall:
        return outer.source in (inner.source, "0.0.0.0/0")
    wide, narrow = ipaddress.ip_network(outer.source), ipaddress.ip_network(inner.source)
    return narrow.network_address in wide and narrow.prefixlen >= wide.prefixlen


def _closes_nothing(held: Mapping[int, Block], number: int, block: Block) -> bool:
    return held[number].rules <= block.rules.union(*(each.rules for other, each in held.items() if other != number))


def _is_ipv6(rule: Rule) -> bool:
    return ":" in rule.source
