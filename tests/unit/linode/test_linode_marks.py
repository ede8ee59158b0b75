from __future__ import annotations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.marks import (
    Mark,
    Roll,
    RollReason,
    RollStage,
)
from ansible_collections.hardened.cloud.plugins.module_utils._providers.linode.marks import (
    mark_in,
    search_tag,
    tags_of,
    user_tags,
)
from ansible_collections.hardened.cloud.plugins.module_utils._providers.linode.rebuild_record import (
    LegacyInterface,
    RebuildRecord,
)

seeded = settings(derandomize=True, deadline=None, database=None)
texts = st.text(min_size=1, max_size=64) | st.text("aAzZ09^%=.:_- ", min_size=1, max_size=64)


@st.composite
def marks(draw):
    group, run, owner, volume_name, instance = (draw(st.none() | texts) for _field in range(5))
    return Mark(draw(texts), group, run, owner, volume_name, bool(volume_name) and draw(st.booleans()), instance)


@seeded
@given(marks(), st.randoms(), st.sampled_from([str, str.upper, str.title]))
def test_a_mark_survives_any_order_any_case_and_other_tags(mark, random, respell):
    tags = [*map(respell, tags_of(mark)), "web", "hardened", "deployment=other"]
    random.shuffle(tags)

    assert mark_in(tags) == mark
    assert sorted(user_tags(tags)) == ["deployment=other", "hardened", "web"]


@seeded
@given(marks())
def test_every_tag_is_one_that_linode_stores_unchanged(mark):
    tags = tags_of(mark)

    assert all(3 <= len(tag) <= 50 and tag.isascii() and tag == tag.strip() for tag in tags)
    assert len({tag.lower() for tag in tags}) == len(tags)
    assert search_tag("deployment", mark.deployment) in tags


def test_version_1_is_frozen():
    name = "a-name-that-is-too-long-for-one-tag.example.com"
    mark = Mark("Shop", "db", "01b57e2c5b62", "44c8283d52b01395", "my data", True, name)

    assert tags_of(mark) == [
        "hardened.1:deployment=^shop",
        "hardened.1:group=db",
        "hardened.1:run=01b57e2c5b62",
        "hardened.1:owner=44c8283d52b01395",
        "hardened.1:slot=my%20data",
        "hardened.1:keep=yes",
        "hardened.1:instance=a-name-that-is-too-long-for-on",
        "hardened.1:instance.2=e-tag.example.com",
    ]


@pytest.mark.parametrize("other", ["hardened.1:deployment=blog", "hardened.2:anything"])
def test_a_second_or_newer_mark_belongs_to_no_deployment(other):
    assert mark_in([*tags_of(Mark("shop")), other]).deployment.startswith("(unknown")


@pytest.mark.parametrize("tags", [[], ["web"], ["hardened.1:"], ["hardened.1:group=web"], ["hardened.1:deployment="]])
def test_without_a_deployment_there_is_no_mark(tags):
    assert mark_in(tags) is None


def test_the_record_of_a_rebuild_survives_in_the_tags():
    rows = [
        {"purpose": "public", "primary": True},
        {"purpose": "vlan", "label": "Back-End", "ipam_address": "10.9.0.1/24"},
        {
            "purpose": "vpc",
            "subnet_id": 301,
            "ipv4": {"vpc": "10.0.0.2", "nat_1_1": "203.0.113.2"},
            "ip_ranges": ["10.0.0.64/26", "10.0.0.128/26"],
        },
    ]
    record = RebuildRecord(frozenset({7, 8}), 0, frozenset(range(100, 162)), tuple(map(LegacyInterface.from_row, rows)))
    roll = Roll("01b57e2c5b62", RollReason.REPLACED, RollStage.BEGUN, False, record.text())
    mark = Mark("D" * 63, "G" * 32, expires=1798520400, roll=roll, unknown_fields=(("placement", "401"),))

    assert mark_in(tags_of(mark)) == mark
    assert max(map(len, tags_of(mark))) <= 50
    assert RebuildRecord.in_mark(mark) == record
    assert [each.request_fields(with_vpc_address=True) for each in record.interfaces] == rows
