"""Users' clouds store these texts, so version 1 may never change."""

from __future__ import annotations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.hardened.cloud.plugins.module_utils._engine.input.parser import LABEL
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.marks import (
    Mark,
    Roll,
    RollReason,
    RollStage,
    owner_key,
)
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.observed import Instance, Status
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.request import Request
from ansible_collections.hardened.cloud.plugins.module_utils._engine.plan.ownership import check_writable

seeded = settings(derandomize=True, deadline=None, database=None)
words = st.none() | st.text(min_size=1, max_size=20)
marks = st.builds(Mark, st.text(min_size=1), words, words, words, instance=words) | st.builds(
    Mark, st.text(min_size=1), volume_name=st.text(min_size=1), keep=st.booleans()
)


@seeded
@given(marks)
def test_a_mark_survives_both_forms(mark):
    assert Mark.from_fields(mark.fields()) == mark
    assert Mark.from_text(mark.text(limit=10_000)) == mark
    assert mark.text().isascii()
    assert mark.text().isprintable()


@pytest.mark.parametrize(
    ("text", "mark"),
    [
        ("hardened.cloud/1 deployment=default", Mark("default")),
        (
            "hardened.cloud/1 deployment=shop group=web run=0123456789ab owner=1c4aaa0407d7dadf",
            Mark("shop", "web", "0123456789ab", "1c4aaa0407d7dadf"),
        ),
        (
            "hardened.cloud/1 deployment=shop slot=my%20data keep=yes instance=a%3Db%20%C3%A9",
            Mark("shop", volume_name="my data", keep=True, instance="a=b \xe9"),
        ),
        ("hardened.cloud/1 deployment=shop slot=tmp keep=no", Mark("shop", volume_name="tmp")),
        (
            "hardened.cloud/1 deployment=shop expires=1800000000 roll=0123456789ab.replaced.begun.off disk=7 new=x",
            Mark(
                "shop",
                expires=1_800_000_000,
                roll=Roll("0123456789ab", RollReason.REPLACED, RollStage.BEGUN, was_running=False, boot_disk="7"),
                unknown_fields=(("new", "x"),),
            ),
        ),
    ],
)
def test_version_1_is_pinned(text, mark):
    assert (mark.text(), Mark.from_text(text)) == (text, mark)


def test_owner_keys_are_pinned_and_tell_locations_apart():
    assert owner_key("", "web10") == "1c4aaa0407d7dadf"
    assert len({owner_key("zone-a", "web"), owner_key("zone-b", "web"), owner_key("zone-", "aweb")}) == 3


def test_a_name_that_does_not_fit_is_left_out_whole():
    mark = Mark("d" * 63, "g" * 32, "r" * 12, "o" * 16, instance="n" * 255)

    assert Mark.from_text(mark.text()) == Mark("d" * 63, "g" * 32, "r" * 12, "o" * 16)


@pytest.mark.parametrize("text", [None, "", "mine", "hardened.cloud/1", " hardened.cloud/1 deployment=shop"])
def test_other_text_is_no_mark(text):
    assert Mark.from_text(text) is None


@pytest.mark.parametrize("damage", ["", " keep=", " keep=n"])
def test_a_damaged_mark_keeps_the_data(damage):
    assert Mark.from_text(f"hardened.cloud/1 deployment=shop slot=data{damage}").keep


@pytest.mark.parametrize("damage", ["", "0", "180000000", "-1", "soon"])
def test_a_damaged_expiry_never_passes(damage):
    assert not Mark.from_text(f"hardened.cloud/1 deployment=shop expires={damage}").is_expired(2e9)


@pytest.mark.parametrize("text", ["hardened.cloud/2 deployment=shop", "hardened.cloud/1.1", "hardened.cloud/10 x"])
def test_a_later_version_is_never_ours_not_even_by_adoption(text):
    instance = Instance(id="1", name="web", status=Status.RUNNING, mark=Mark.from_text(text))

    assert check_writable(Request(instances=(), deployment="shop", adopt=True), instance, "delete it")
    assert not LABEL.fullmatch(instance.mark.deployment)
