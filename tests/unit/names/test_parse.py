from __future__ import annotations

import ast
import datetime
import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.hardened.cloud.plugins.module_utils._names.parse import (
    MAX_NAMES,
    NamesError,
    Parsed,
    parse_names,
    parse_words,
)

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)

OMIT = "__omit_place_holder__" + "0123456789abcdef0123" * 2
A_AND_B = [
    *(["a", OMIT, "b"], f"a,{OMIT},b", f"a{OMIT},b", f"['a', '{OMIT}', 'b']", "a,<<Omit>>,b", "['a', <<Omit>>, 'b']"),
    *(["a", "b"], ("a", "b"), "a,b", " a , b, ", ["a,b"], [["a"], ["b"]], ["a", None, "", " b"], "a\u00a0,\u00a0b"),
    *("a\nb\n", "\ufeffa\r\n\r\nb\r\n", "a\rb", "a,\nb,\n", "\ufeffa\n\ufeffb\n", ["\ufeffa", "b\r"]),
    *("['a', 'b']", "[u'a', u'b']", '["a","b"]', "['a'],b", "a,['b']", "[a, b]", "['a'],['b']", "[['a'], ['b']] "),
    *('[\n  "a",\n  "b"\n]\n', "['a,b']", "['a', None, 'b',]", "[('a', 'b')]", "[],a,b", "[\"['a', 'b']\"]"),
    *("['a'],'b'", "['\\x61', '\\u0062']", [{"literal": "a"}, "b"], "[{'literal': 'a'}, 'b']"),
    *("('a', 'b')", '("a","b")\n', "('a',),b", "a,('b',)", "(None, 'a', 'b', None)", "(('a',), ['b'])", "(),a,b"),
    *("[('a', None), 'b']", "({'literal': 'a'}, 'b')", "(\n  'a',\n  'b',\n)", "([], 'a', 'b')"),
]
SINGLE_NAMES = [
    *("a+b", "db[1]", "web*", "web.1", "a(b", "my server", "{{ 7*7 }}", "$(x)", "../x", "it's", "a|b", "^a$", "a\\b"),
    *("123", "010", "-x-", "me@host", "salt and pepper", "server #1", "env:prod", 'say "hi"', "服务器", "(old) web"),
]
NOTHING = [[], "", ",", "[]", "()", None, " \r\n", [[], [None]], "\ufeff"]
MASKED = ["********-1", "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER", "a$REDACTED$b", {"literal": "a********"}]


def refusal(parse, value):
    with pytest.raises(NamesError) as caught:
        parse(value)
    error = caught.value
    assert error.cause.endswith(".")
    assert error.hint.endswith(".")
    assert len(str(error)) < 900
    assert str(error).isprintable()
    return error


def nested(value, depth):
    for _level in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize("value", [*A_AND_B, "L@a,b", "( L@a,b )", "(L@a, b)\n", ["L@a", "L@b"]], ids=repr)
def test_every_form_gives_the_same_names(value):
    assert parse_names(value) == Parsed(("a", "b"), ())


@pytest.mark.parametrize("name", SINGLE_NAMES)
def test_an_odd_name_comes_through_as_it_is(name):
    for value in (name, [name], repr([name]), json.dumps([name])):
        assert parse_names(value).names == (name,)


def test_odd_names_can_share_one_string():
    assert parse_names(", ".join(SINGLE_NAMES)).names == tuple(SINGLE_NAMES)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("web[01:03]", "web01 web02 web03"),
        ("web[9:11].x", "web9.x web10.x web11.x"),
        ("web[09:10]", "web09 web10"),
        ("web[01:2]", "web01 web02"),
        ("web[0:0]", "web0"),
        ("r[1:2]n[1:2]", "r1n1 r1n2 r2n1 r2n2"),
        ("[1:2]-db", "1-db 2-db"),
        ("[w[1:2], db[1]]", "w1 w2 db[1]"),
        ("['w[1:2]']", "w1 w2"),
        ("web[1:0]", ""),
        ("web[01:00],db", "db"),
        ("a[1:999999999999]b[1:0]", ""),
    ],
)
def test_ranges(text, names):
    assert parse_names(text).names == tuple(names.split())


@pytest.mark.parametrize("name", ["a,b", "a;b", "['a'", "w[1:3]", " a ", "L@a", ""])
def test_a_literal_is_not_parsed(name):
    literal = {"literal": name}
    for value in (literal, [literal], repr(literal), json.dumps([literal])):
        assert parse_names(value).names == (name,)


@pytest.mark.parametrize("value", NOTHING, ids=repr)
def test_nothing(value):
    assert parse_names(value) == Parsed((), ())
    assert parse_words(value) == ()


def test_a_repeat_keeps_its_first_place_and_is_reported_once():
    assert parse_names(["w2", "a", "w[1:2]", "w2,A"]) == Parsed(("w2", "a", "w1", "A"), ("w2",))


REFUSED = {
    "the number": [8, ["a", 1.1], "[1, 2]", "[a, 1.5]", "('a', 1)", {"literal": 8}],
    "boolean": [True, [False], "[True]", "True"],
    "the date": [datetime.date(2024, 1, 2)],
    "mapping": [{"a": 1}, {}, [{"name": "a"}], {"literal": "a", "b": 1}, "{'a': 1}", "{a: 1}", "{}", "[{'a': 1}]"],
    "not text": [b"a", {"a"}, {"literal": None}, {"literal": ["a"]}, 10**5000],
    "semicolon": ["a;b", "a;", ["a; b"]],
    "tab": ["a\tb"],
    "not the ASCII one": ["a\uff0cb"],
    "Salt": [
        "G@os:x",
        "L@a and L@b",
        "L@a,b or c",
        "not L@a",
        "( G@os:x )",
        "E@web.*",
        "a,L@b",
        "web* and db*",
        "L@a b",
    ],
    "malformed": [
        *("['a'", "'b']", ["['a'", " 'b']"], "[a, b", "a, b]", "['a']b", "['a' 'b']", "['a']['b']", "['a']]", "[a]b"),
        *("web-['a', 'b']", "web-['a']", "web[]", "db[1,2]", "(a, b)", "web{1,2}", "range(0, 2)", "dict_keys(['a'])"),
        *("('a', 'b'", "('a', 'b']", "('a')b", "('a' 'b')", "('a'))"),
        *("web[a:c]", "web[1:9:2]", "web[1-3]", "web[1..3]", "web{1..3}", "web[1:", "web[1:]", "web[0:-1]", "[a:c]"),
    ],
    "quote": ["'a', 'b'", '"a"\n"b"', "'a", "\u201ca\u201d"],
    "backwards": ["web[3:1]", "web[2:1]"],
    "null turned into text": ["a,None", "None", ["a", "None"]],
    "pads only its end": ["web[1:03]"],
    "YAML": ["- a\n- b", "---\na"],
    "comment": ["# web\na", "a # old", '// exported\n["a"]'],
    "inventory": ["[web]\na\nb"],
    "code fence": ["```\na\n```"],
    "colour codes": ["\x1b[32ma\x1b[0m"],
    "separator line": ["sep=,\na,b"],
    "Python object": ["<generator object do_map at 0x7f00>"],
    "mask for a secret": MASKED,
}


@pytest.mark.parametrize(
    ("value", "cause"),
    [pytest.param(value, cause, id=f"{cause}-{n}") for cause in REFUSED for n, value in enumerate(REFUSED[cause])],
)
def test_refused_with_its_cause(value, cause):
    assert cause in refusal(parse_names, value).cause


def test_suspect_text_points_to_literal():
    assert "literal" in refusal(parse_names, "['a'").hint


def test_the_limits_themselves_are_taken():
    assert len(parse_names("w[1:100]x[1:100]").names) == MAX_NAMES
    assert len(parse_names(repr([[f"w{n}"] for n in range(MAX_NAMES)])).names) == MAX_NAMES
    assert parse_names(nested("a", 20)).names == parse_names(repr(nested("a", 20))).names == ("a",)
    assert parse_names("a".ljust(1_000_000)).names == ("a",)


def holds_itself():
    value = []
    value.append(value)
    return value


def shared(value):
    for _level in range(18):
        value = [value] * 10
    return value


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: "web[1:999999999]", "10,000"),
        (lambda: "web[0:10000]", "10,000"),
        (lambda: "a[1:9999]" * 200, "10,000"),
        (lambda: "a[1:1]" * 100_000, "more ranges"),
        (lambda: f"a[1:{'9' * 9999}]", "digits"),
        (lambda: "a" * 900_000 + "[1:9999]", "too long"),
        (lambda: [f"w{n}" for n in range(MAX_NAMES + 1)], "10,000"),
        (lambda: "a," * 5_000_000, "1 MB"),
        (lambda: ["a" * 500_001] * 2, "1 MB"),
        (lambda: {"literal": "a" * 1_000_001}, "1 MB"),
        (lambda: nested("a", 21), "20 lists"),
        (lambda: nested("[[a]]", 19), "20 lists"),
        (lambda: "[" * 900_000, "20 lists"),
        (holds_itself, "contains itself"),
        (lambda: shared([]), "100,000 items"),
        (lambda: shared("a"), "10,000"),
    ],
)
def test_past_a_limit_is_refused_in_little_memory(make, cause):
    value = make()
    tracemalloc.start()
    try:
        assert cause in refusal(parse_names, value).cause
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("value", A_AND_B, ids=repr)
def test_words_take_the_same_lists(value):
    assert parse_words(value) == ("a", "b")


@pytest.mark.parametrize("word", ["env:prod", "a;b", "x[1]", "w[1:3]", "L@a", "G@os:x", "my group", "[eu] web", "#1"])
def test_a_word_keeps_its_punctuation(word):
    assert parse_words(f"{word}, z, {word}") == (word, "z")


def test_every_plane_can_be_escaped():
    assert parse_words(repr(["\U000f0000", "\U00100000"])) == ("\U000f0000", "\U00100000")


def test_whole_numbers_are_words():
    assert parse_words([12, "a"]) == parse_words("[12, 'a']") == ("12", "a")
    assert parse_words(0) == ("0",)


@pytest.mark.parametrize("value", [True, [1.1], {"a": 1}, "{'a': 1}", "['a'", "'b']", holds_itself(), *MASKED])
def test_words_that_are_refused(value):
    refusal(parse_words, value)


def outcome(parse, value):
    try:
        return parse(value)
    except NamesError:
        return "refused"


fragments = st.sampled_from([*"ab1 ,\n[]'\"(){}:\\;@*", "L@", "[1:2]", "u'", "None", "literal"])
messy_text = st.lists(fragments, max_size=12).map("".join) | st.text(max_size=8)
leaves = messy_text | st.none() | st.booleans() | st.integers() | st.builds(dict, literal=messy_text)
data = st.recursive(leaves, lambda items: st.lists(items, max_size=3), max_leaves=5)


@seeded
@given(st.lists(st.from_regex(r"[a-z][a-z0-9+*._-]{0,6}", fullmatch=True), unique=True, max_size=5))
def test_a_list_means_the_same_however_it_is_spelt(names):
    for value in (names, ",".join(names), " , ".join(names), "\r\n".join(names), repr(names), json.dumps(names)):
        assert parse_names(value).names == tuple(names)
    assert parse_names(repr(tuple(names))).names == tuple(names)


@seeded
@given(st.lists(data, max_size=3), st.sampled_from([" ", ",", ",'z'", ",['z']", ",1"]))
def test_text_means_what_core_2_16_would_evaluate_it_to(value, suffix):
    text = repr(value) + suffix
    for parse in (parse_names, parse_words):
        assert outcome(parse, text) == outcome(parse, ast.literal_eval(text))


@seeded
@given(messy_text)
def test_any_text_gives_trimmed_names_without_separators_or_a_refusal(text):
    parsed = outcome(parse_names, text)
    if parsed != "refused" and "literal" not in text:
        assert all(name and name == name.strip() and not set(name) & set(",;\n") for name in parsed.names)
