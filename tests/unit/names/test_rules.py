from __future__ import annotations

import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.hardened.cloud.plugins.module_utils._names import derive
from ansible_collections.hardened.cloud.plugins.module_utils._names.rules import (
    GCE,
    LINODE,
    OPENSTACK,
    RULES,
    BadName,
    check_names,
)
from ansible_collections.hardened.cloud.plugins.module_utils._names.suggest import did_you_mean

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
texts = st.text(max_size=12) | st.text("aB1-_. é", max_size=6) | st.text("aB1-_.", min_size=50, max_size=70)

GCE_NAME = r"[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?"
LINODE_LABEL = r"(?!.*(?:--|__|\.\.))[A-Za-z0-9][A-Za-z0-9._-]{1,62}[A-Za-z0-9]"
STYLES = {
    derive.GCE_RESOURCE: GCE_NAME,
    derive.LINODE_VOLUME: r"[a-zA-Z](?:(?!--|__)[a-zA-Z0-9_-]){1,31}",
    derive.OPENSTACK_VOLUME: r"[!-~]{1,255}",
}


@pytest.mark.parametrize(
    ("provider", "names"),
    [
        ("gce", ["a", "a--b", "web-1", "a" * 63]),
        ("linode", ["abc", "1ab", "Web_1.x", "a-_b", "a" * 64]),
        ("openstack", ["é" * 255, "my server", "a\u00a0b", "a\u3000b", "服务器", "123", "-x-", "a,b", "\u2603"]),
    ],
)
def test_what_a_provider_takes_is_left_alone(provider, names):
    assert check_names(RULES[provider], names) == []
    assert [RULES[provider].safe(name) for name in names] == names


@pytest.mark.parametrize(
    ("rule", "name", "problem", "suggestion"),
    [
        (GCE, "Web_1", "not 'W'", "web-1"),
        (GCE, "web\n", "not '\\n'", "web"),
        (GCE, "münchen", "U+00FC", "munchen"),
        (GCE, "1web", "start with a letter", "vm-1web"),
        (GCE, "web-", "end with a letter or digit", "web"),
        (GCE, "a" * 64, "1 to 63 characters long, not 64", "a" * 63),
        (GCE, "", "empty", "instance"),
        (LINODE, "m1", "3 to 64", "m1-vm"),
        (LINODE, "a" * 65, "3 to 64", "a" * 64),
        (LINODE, "My Server", "not a space", "My-Server"),
        (LINODE, "web.", "start and end", "web"),
        (LINODE, "_web", "start and end", "web"),
        (LINODE, "a--b", "'--'", "a-b"),
        (LINODE, "a__b", "'__'", "a_b"),
        (LINODE, "a..b", "'..'", "a.b"),
        (OPENSTACK, "a" * 256, "1 to 255", "a" * 255),
        (OPENSTACK, " web", "whitespace", "web"),
        (OPENSTACK, "web\u00a0", "whitespace", "web"),
        (OPENSTACK, "web\U0001f680", "emoji", "web"),
        (OPENSTACK, "a\tb", "not '\\t'", "a-b"),
        (OPENSTACK, "a\u200bb", "U+200B", "a-b"),
    ],
)
def test_a_bad_name_gets_its_rule_and_a_name_to_try(rule, name, problem, suggestion):
    assert problem in rule.problem(name)
    assert rule.suggest(name) == suggestion


@seeded
@given(texts)
def test_the_rules_agree_with_the_providers_patterns(name):
    assert (GCE.problem(name) is None) == bool(re.fullmatch(GCE_NAME, name))
    assert (LINODE.problem(name) is None) == bool(re.fullmatch(LINODE_LABEL, name))


def test_openstack_takes_every_character_that_nova_does():
    for char in map(chr, range(0x10100)):
        category = unicodedata.category(char)
        taken = ord(char) < 0xFFFF and category[0] != "C" and category not in ("Zl", "Zp")
        assert (OPENSTACK.problem(f"a{char}b") is None) == taken
        assert (OPENSTACK.problem(f"a{char}") is None) == (taken and category != "Zs")


def test_case_clashes_only_on_linode():
    assert check_names(LINODE, ["web", "Web", "web"]) == [BadName("Web", "differs from 'web' only by case", "Web-2")]
    assert check_names(OPENSTACK, ["web", "Web"]) == []


def test_a_suggestion_avoids_what_is_taken():
    assert GCE.suggest("Web", taken=["web", "web-2"]) == "web-3"
    assert LINODE.suggest("web.", taken=["WEB"]) == "web-2"


@pytest.mark.parametrize("rule", RULES.values(), ids=list(RULES))
def test_ten_thousand_names_with_the_same_fix_get_distinct_suggestions(rule):
    bad = check_names(rule, [f"{'a' * rule.max_length}{n}" for n in range(10_000)])
    assert len({each.suggestion for each in bad if rule.problem(each.suggestion) is None}) == 10_000


@seeded
@given(st.sampled_from(list(RULES.values())), st.lists(texts, unique=True, max_size=6))
def test_taking_every_suggestion_fixes_the_list(rule, names):
    suggestions = {bad.name: bad.suggestion for bad in check_names(rule, names)}
    fixed = [suggestions.get(name, name) for name in names]
    assert check_names(rule, fixed) == []
    assert len(set(fixed)) == len(names)


@pytest.mark.parametrize(
    ("rule", "text", "name"),
    [
        (GCE, "Web_1", "web-1-42nes4uj"),
        (GCE, "web.1", "web-1-iyortx4i"),
        (GCE, "", "instance-xj3iwmy7"),
        (GCE, "1st", "n1st-7zvjwgwl"),
        (GCE, "Café München", "cafe-munchen-2ykttpgc"),
        (GCE, "服务器", "instance-5qq5zzbe"),
        (GCE, "x" * 64, "x" * 54 + "-h26wdbod"),
        (LINODE, "a", "a-ifrp3xjz"),
        (LINODE, "1--2", "1-2-ag7ki5fa"),
        (LINODE, "x" * 65, "x" * 55 + "-oqio3wi6"),
        (OPENSTACK, " web", "web-cte5m3y2"),
    ],
)
def test_safe_names_never_change(rule, text, name):
    assert rule.safe(text) == name


@seeded
@given(st.sampled_from(list(RULES.values())), st.sets(texts, max_size=4))
def test_safe_names_are_valid_and_distinct(rule, given_texts):
    names = {rule.safe(text) for text in given_texts}
    assert len(names) == len(given_texts)
    assert not any(map(rule.problem, names))


LONG = ("1.Web_server.in.the.far.east", "Database logs")


@pytest.mark.parametrize(
    ("style", "texts", "name"),
    [
        *((style, ("web1", "data"), "web1-data-2wganvlubi") for style in STYLES),
        (derive.GCE_RESOURCE, LONG, "n1-web-server-in-the-far-east-database-logs-3xgpx2su57"),
        (derive.LINODE_VOLUME, LONG, "n1-web-server-databas-3xgpx2su57"),
        (derive.OPENSTACK_VOLUME, LONG, "1-web-server-in-the-far-east-database-logs-3xgpx2su57"),
        (derive.OPENSTACK_VOLUME, ("服务器", ""), "instance-ptr3xk6ah7"),
    ],
)
def test_derived_names_never_change(style, texts, name):
    assert derive.derive_name(style, *texts, salt="shop/us-east") == name


@seeded
@given(st.sampled_from(list(STYLES)), texts, texts, texts)
def test_derived_names_are_valid_and_distinct(style, instance, part, salt):
    inputs = {
        (instance, part, salt),
        (instance.swapcase(), part, salt),
        (f"{instance}-a", part, salt),
        (instance, f"a-{part}", salt),
        (instance, f"{part}a", salt),
        (instance, part, f"a{salt}"),
    }
    names = {derive.derive_name(style, each[0], each[1], salt=each[2]) for each in inputs}
    assert len(names) == len(inputs)
    assert all(re.fullmatch(STYLES[style], name) for name in names)


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("performance-1", "performance1-1"),
        ("Medum", "Medium"),
        ("medium", "Medium"),
        ("MEDIUM ", "Medium"),
        ("debian12", "linode/debian12"),
        ("gigantic", None),
        ("m", None),
        ("", None),
    ],
)
def test_did_you_mean(word, meant):
    choices = ["Medium", "performance1-1", "too-big", "linode/debian12", "linode/debian11"]
    assert did_you_mean(word, choices) == did_you_mean(word, reversed(choices)) == meant
