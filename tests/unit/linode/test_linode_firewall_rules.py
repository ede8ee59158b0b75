"""Packs rules into Linode's form, which the simulator's own checks judge, and reads them back."""

from __future__ import annotations

import random

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.rules import Rule
from ansible_collections.hardened.cloud.plugins.module_utils._providers.linode.firewall_rules import (
    request_body,
    rules_of,
)
from lab.cloud import Opening
from lab.linode import firewall_rules as linode


def tcp(ports, sources, **flags):
    return {Rule("tcp", first, last, source, **flags) for first, last in ports for source in sources}


def hosts(count):
    return [f"10.0.{number // 250}.{number % 250}/32" for number in range(count)]


def test_any_rules_read_back_as_given_and_open_nothing_else():
    for seed in range(60):
        chance, rules = random.Random(seed), set()
        for _entry in range(chance.randrange(4)):
            protocol, flag = chance.choice(["tcp", "tcp", "udp", "icmp"]), chance.random() < 0.5
            firsts = chance.sample(range(1, 40), chance.choice([1, 2, 17]))
            ports = [(0, 0)] if protocol == "icmp" else [(first, first + chance.choice([0, 5])) for first in firsts]
            sources = chance.sample([*hosts(270), "::/0", "2001:db8::/64"], chance.choice([1, 1, 3, 260]))
            rules |= {Rule(protocol, *each, source, for_deployment=flag) for each in ports for source in sources}

        stored = linode.checked(request_body(rules), version=1)

        read = rules_of({"status": "enabled", "rules": stored})
        assert {(rule, rule.for_deployment) for rule in read} == {(rule, rule.for_deployment) for rule in rules}, seed
        assert linode.openings(stored) == {Opening(r.protocol, r.first_port, r.last_port, r.source) for r in rules}


def test_rules_are_filled_up_to_the_limits():
    singles, ranges = [(port, port) for port in range(1, 17)], [(port, port + 1) for port in range(100, 128, 2)]
    for rules, count in (
        (tcp(singles[:15], hosts(255)), 1),
        (tcp(singles, hosts(256)), 4),
        (tcp(singles[:2] + ranges, hosts(1)), 2),
        # Each port has a different set of sources, but there are only two sources.
        (tcp(singles[:2], hosts(2)[:1]) | tcp(singles[1:3], hosts(2)[1:]), 2),
    ):
        assert len(request_body(rules)["inbound"]) == count
