"""Properties of the packing of firewall rules, of the writes between two sets of them, and of SSH keys in metadata."""

from __future__ import annotations

import random

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.marks import Mark
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.rules import Rule
from ansible_collections.hardened.cloud.plugins.module_utils._engine.provider.fields import merged
from ansible_collections.hardened.cloud.plugins.module_utils._names.rules import GCE
from ansible_collections.hardened.cloud.plugins.module_utils._providers.gce import firewall_tags, keys
from ansible_collections.hardened.cloud.plugins.module_utils._providers.gce.firewall_rules import (
    Block,
    allowed_by,
    changes,
    pack,
)

PORTS = [("tcp", 22, 22), ("tcp", 20, 25), ("udp", 53, 53), ("icmp", 0, 0)]
CIDRS = ["0.0.0.0/0", "10.0.0.0/8", "10.1.0.0/16", "::/0", "2001:db8::/32"]


def some_rules(rng):
    rules = {Rule(*rng.choice(PORTS), rng.choice(CIDRS)) for _rule in range(rng.randrange(8))}
    tags = [f"tag-{number}" for number in range(rng.choice([0, 0, 2, 65]))]
    return frozenset(rules | {Rule("tcp", 6443, 6443, tag, from_firewall=True, for_deployment=True) for tag in tags})


def test_packed_rules_read_back_the_same_and_fit_the_api():
    rng = random.Random(1)
    for _trial in range(300):
        rules = some_rules(rng)
        rows = [block.fields("ours") for block in (*pack(rules), Block())]

        assert sorted(rule for row in rows for rule in allowed_by(row)) == sorted(rules)
        for row in rows:
            assert row.get("sourceRanges") or row["sourceTags"]
            assert [] not in row.values()
            assert len(row.get("sourceTags", ())) <= 30
            assert len({":" in each for each in row.get("sourceRanges", ())}) <= 1


def test_writes_open_everything_before_they_close_anything_and_can_resume_anywhere():
    rng = random.Random(2)
    for _trial in range(500):
        old, new, taken = some_rules(rng), some_rules(rng), {rng.randrange(1, 4)}
        held = dict(zip(sorted(set(range(20)) - taken), pack(old) or [Block()], strict=False))
        unchanged = {number for number, block in held.items() if block in pack(new)}
        first = writes = changes(held, pack(new), taken)
        for _write in first:
            number, block = writes[0]
            held = {key: each for key, each in {**held, number: block}.items() if each is not None}
            now = frozenset().union(*(each.rules for each in held.values()))

            assert number not in taken | unchanged
            assert 0 in held
            assert old <= now or new <= now
            assert now <= old | new
            writes = changes(held, pack(new), taken)
        assert (writes, frozenset().union(*(each.rules for each in held.values()))) == ([], new)


def test_a_tag_is_valid_and_shows_its_deployment():
    for deployment in ("shop", "Shop", "7", "日本", "x" * 200):
        tag = firewall_tags.tag_for(Mark(deployment, "g" * 32, owner="0123456789abcdef"))

        assert not GCE.problem(f"{tag}-9999")
        assert firewall_tags.of_deployment([tag, "hardened-cloud-web"], deployment) == {tag}
        assert not firewall_tags.of_deployment([tag], deployment + "x")


def test_our_keys_never_displace_the_users_lines_or_look_like_a_change():
    rng, lines = random.Random(3), [f"user:ssh-ed25519 KEY{number} a comment" for number in range(5)]
    for _trial in range(300):
        theirs, first, second = (rng.sample(lines, rng.randrange(low, 4)) for low in (0, 1, 1))
        given = {"ssh-keys": rng.choice(["\n", "\r\n", " \n\n"]).join([*theirs, ""])}
        actual = given
        for ours in (first, second):
            actual = merged(actual, keys.authorizing(ours, actual))

            assert sorted(filter(None, map(str.strip, actual["ssh-keys"].split("\n")))) == sorted({*theirs, *ours})
            assert merged(actual, keys.authorizing(ours, actual)) == actual
            assert merged(actual, keys.keeping_ours(given, actual, has_keys=True)) == actual
