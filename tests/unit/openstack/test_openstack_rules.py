"""The translation of firewall rules, and the mark in a key pair."""

from __future__ import annotations

import itertools
import random

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.marks import Mark
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.rules import Rule
from ansible_collections.hardened.cloud.plugins.module_utils._providers.openstack import marks, rules
from lab.openstack.security import checked_rule

RULES = [
    Rule(*ports, source, from_firewall=source == "peer")
    for ports in (("tcp", 22, 22), ("tcp", 1, 65535), ("udp", 53, 54), ("icmp", 0, 0))
    for source in ("0.0.0.0/0", "10.0.0.0/8", "::/0", "fd00::1/128", "peer")
]


def test_any_rules_become_any_others_and_what_both_allow_stays():
    chance, ids = random.Random(1), itertools.count()

    def stored(rows):
        return [{**checked_rule(row), "id": f"{next(ids):06}"} for row in rows]

    for _case in range(200):
        old, new = (frozenset(chance.sample(RULES, chance.randrange(8))) for _list in range(2))
        rows = rules.rows_to_add({"id": "g"}, old)
        # Some rules have lost a half, and some have duplicates.
        held = stored(row for row in rows for _copy in range(chance.choice((0, 1, 1, 1, 3))))
        group = {"id": "g", "security_group_rules": held}
        staying = [row["id"] for row in held if row["id"] not in rules.ids_to_delete(group, new)]

        held += stored(rules.rows_to_add(group, new))
        deleted = rules.ids_to_delete(group, new)
        held[:] = [row for row in held if row["id"] not in deleted]

        assert rules.rules_of(group) == new
        assert set(staying).isdisjoint(deleted)


def test_a_rule_covers_only_what_it_lets_in():
    wide = Rule("tcp", 20, 30, "10.0.0.0/8")
    others = {
        Rule("tcp", 22, 22, "10.1.0.0/16"): True,
        Rule("tcp", 22, 31, "10.1.0.0/16"): False,
        Rule("udp", 22, 22, "10.1.0.0/16"): False,
        Rule("tcp", 22, 22, "10.0.0.0/7"): False,
        Rule("tcp", 22, 22, "::a00:0/104"): False,
        Rule("tcp", 22, 22, "peer", from_firewall=True): False,
    }

    assert {rule: rules.covers(wide, rule) for rule in others} == others


def test_a_comment_that_looks_like_a_mark_is_not_the_key_pairs_mark():
    mark, copied = Mark("a hardened.cloud/1", owner="o"), f"ssh-rsa\tAAAA {Mark('other').text()}"

    text = marks.key_pair_text([f"no-pty {copied}", copied], mark)

    assert (marks.key_pair_mark(text), text.startswith("ssh-rsa AAAA ")) == (mark, True)
    assert marks.key_pair_mark(f"ssh-rsa AAAA\n{copied}") is None
