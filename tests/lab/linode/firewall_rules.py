"""A firewall's rules: what Linode accepts, and what traffic they let in."""

from __future__ import annotations

import ipaddress
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace

from ..cloud import ALL_OPEN, Opening
from ..history import Row
from .api import Refusal

_RULE = {
    **dict.fromkeys(("action", "protocol", "ports", "label", "description"), str),
    "addresses": {"ipv4": [str], "ipv6": [str]},
}
RULES = {"inbound": [_RULE], "outbound": [_RULE], "inbound_policy": str, "outbound_policy": str}
_ACTIONS = ("ACCEPT", "DROP")
_NETWORKS = {"ipv4": ipaddress.IPv4Network, "ipv6": ipaddress.IPv6Network}


def checked(asked: Row, version: int) -> Row:
    """The rules as Linode stores them. A direction that was not sent comes back as null."""
    for direction in ("inbound", "outbound"):
        if asked.get(f"{direction}_policy") not in _ACTIONS:
            raise Refusal("Must be one of ACCEPT, DROP", f"rules.{direction}_policy")
        for index, rule in enumerate(asked.get(direction, ())):
            _check_rule(rule, f"rules.{direction}[{index}]")
    if len(asked.get("inbound", ())) + len(asked.get("outbound", ())) > 25:
        raise Refusal("Too many rules submitted. Max allowed is 25", "rules")
    rules = {name: asked.get(name) for name in RULES}
    return {**rules, "version": version, "fingerprint": f"{zlib.crc32(json.dumps(rules).encode()):08x}"}


def _check_rule(rule: Row, field: str) -> None:
    if rule.get("action") not in _ACTIONS:
        raise Refusal("Must be one of ACCEPT, DROP", f"{field}.action")
    if rule.get("protocol") not in ("TCP", "UDP", "ICMP", "IPENCAP"):
        raise Refusal("Must be one of TCP, UDP, ICMP, IPENCAP", f"{field}.protocol")
    for name, shortest, longest in (("label", 3, 32), ("description", 1, 100)):
        if name in rule and not shortest <= len(rule[name]) <= longest:
            raise Refusal(f"Length must be {shortest}-{longest} characters", f"{field}.{name}")
    if "ports" in rule:
        _check_ports(rule, f"{field}.ports")
    _check_addresses(rule.get("addresses", {}), f"{field}.addresses")


def _check_ports(rule: Row, field: str) -> None:
    if rule["protocol"] not in ("TCP", "UDP"):
        raise Refusal(f"Ports are not allowed for {rule['protocol']}", field)
    pieces = [piece.split("-") for piece in re.split(", ?", rule["ports"])]
    for ends in pieces:
        is_port = [re.fullmatch("[1-9][0-9]*", end) and int(end) <= 65535 for end in ends]
        if len(ends) > 2 or not all(is_port) or (len(ends) == 2 and int(ends[0]) >= int(ends[1])):
            raise Refusal("Must be ports from 1 to 65535, or rising ranges of them", field)
    if sum(map(len, pieces)) > 15:
        raise Refusal("Must have at most 15 pieces", field)


def _check_addresses(addresses: Row, field: str) -> None:
    if not addresses or not all(addresses.values()):
        raise Refusal("Must contain ipv4, ipv6 or both, and no empty list", field)
    if sum(map(len, addresses.values())) > 255:
        raise Refusal("Too many addresses submitted. Max allowed is 255", field)
    for family, network in _NETWORKS.items():
        for text in addresses.get(family, ()):
            try:
                network(text, strict=False)  # A recording has 1234::5678/0.
                is_valid = "/" in text and "%" not in text
            except ValueError:
                is_valid = False
            if not is_valid:
                raise Refusal(f"Must be valid {family} addresses or networks, in IP/mask format", f"{field}.{family}")


def openings(rules: Row) -> frozenset[Opening]:
    """The first rule that matches wins, so this starts with the policy and lets each earlier rule override it."""
    allowed = set(ALL_OPEN if rules["inbound_policy"] == "ACCEPT" else ())
    for rule in reversed(rules["inbound"] or ()):
        for matched in _matched_by(rule):
            if rule["action"] == "ACCEPT":
                allowed.add(matched)
            else:
                allowed = {rest for opening in allowed for rest in _without(opening, matched)}
    return frozenset(allowed)


def _matched_by(rule: Row) -> Iterator[Opening]:
    protocol = rule["protocol"].lower()
    ports = rule.get("ports", "0" if protocol == "icmp" else "1-65535")
    for ends in (piece.split("-") for piece in ports.split(",") if protocol != "ipencap"):
        for source in (source for sources in rule["addresses"].values() for source in sources):
            yield Opening(protocol, int(ends[0]), int(ends[-1]), str(ipaddress.ip_network(source, strict=False)))


def _without(opening: Opening, dropped: Opening) -> Iterator[Opening]:
    first, last = max(opening.first_port, dropped.first_port), min(opening.last_port, dropped.last_port)
    network, hole = ipaddress.ip_network(opening.source), ipaddress.ip_network(dropped.source)
    if opening.protocol != dropped.protocol or first > last or not network.overlaps(hole):
        yield opening
        return
    if opening.first_port < first:
        yield replace(opening, last_port=first - 1)
    if last < opening.last_port:
        yield replace(opening, first_port=last + 1)
    if hole.subnet_of(network):
        yield from (Opening(opening.protocol, first, last, str(rest)) for rest in network.address_exclude(hole))
