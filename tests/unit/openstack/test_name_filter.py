"""A name that the filter misses would read as absent, and be created again."""

from __future__ import annotations

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.hardened.cloud.plugins.module_utils._providers.openstack.name_filter import name_filter

characters = st.sampled_from("abAB01-. |\\^$[](){}*+?") | st.characters(max_codepoint=0xFFFF, categories="LMNPS")
names = st.text(characters, min_size=1, max_size=8) | st.text(characters, min_size=95, max_size=255)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.lists(names, min_size=1, max_size=5))
def test_every_name_matches_in_every_dialect(given_names):
    pattern = name_filter(given_names)

    for name in given_names:
        assert re.search(pattern, name)
        assert re.search(pattern.replace("|", r"\|"), name, re.IGNORECASE)  # As Nova hands it to MySQL.
        assert re.search(pattern.encode(), name.encode())  # MySQL before 8 counts bytes.
    assert not set(pattern) & set("\\|()?*+")
    assert len(pattern) < 1500


@pytest.mark.parametrize(
    ("given_names", "pattern"),
    [
        (["web-1"], "^web-1$"),
        (["web1", "web2", "web10"], "^web[12].{0,1}$"),
        (["a|b", "a+b"], "^a.b$"),
        (["db\xe9"], "^db"),
        ([f"w{letter}" for letter in "abcdefghijklm"], "^w.$"),
    ],
)
def test_it_is_as_narrow_as_is_safe(given_names, pattern):
    assert name_filter(given_names) == pattern
