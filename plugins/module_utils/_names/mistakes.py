# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Refuses text that is probably a mistake. Nova accepts almost any name, so it would create such a server.

Every pattern must run in linear time, because the text may be a megabyte long.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from .errors import NamesError, quote

_OR_LITERAL = "If you do mean this exact text, write {literal: ...}."
MALFORMED_LIST = "looks like a malformed list"
GIVE_A_LIST = "Give a YAML list, or plain text with commas. In a template, combine lists with +."
_MALFORMED_RANGE = "looks like a malformed range"
_WRITE_A_RANGE = "Write a range as [first:last] in digits, such as web[01:03]."
_SALT_CAUSE = "is a Salt matcher, which only a Salt master can resolve"
_SALT_HINT = "List the names. The only Salt syntax that is supported is a single list, such as L@a,b."
_BAD_RANGE_ALONE = re.compile(r"\[(?![0-9]+:[0-9]+\])(?:\w* ?:[\w :-]*|[0-9]+(?:-|\.\.)[0-9]+)\]")
_PLAIN = re.compile(r"\w[\w.-]*")
_MASK = re.compile(r"\*{8}|VALUE_SPECIFIED_IN_NO_LOG_PARAMETER|\$REDACTED\$")


class Mistake(NamedTuple):
    pattern: str
    cause: str
    hint: str


_WORD_MISTAKES = (
    Mistake(r"""\[\s*u?['"]|['"]\s*\]|^\[[^\]]*$|^\[\]""", MALFORMED_LIST, GIVE_A_LIST),
    Mistake(r"""^[({]\s*u?['"]|^\{\s*\}$""", "looks like a mapping or tuple turned into text", GIVE_A_LIST),
    Mistake(r"""^u?(['"]).*\1$""", "has quotes around it", "Remove the quotes."),
    Mistake(r"^<.* at 0x[0-9a-f]+>$", "is a Python object turned into text", "End the template with the list filter."),
)

_NAME_MISTAKES = (
    Mistake(r"(?:^|^\(|[\s(](?:and|or|not)\s|^not\s)[\s(]{0,9}[EGIJLNPRS][^\w\s]?@", _SALT_CAUSE, _SALT_HINT),
    Mistake(r"\*\s(?:and|or)\s|\s(?:and|or)\s(?:not\s)?[^\s*]*\*", _SALT_CAUSE, _SALT_HINT),
    Mistake(r"[;\uff1b]", "has a semicolon, which does not separate names", "Separate names with commas."),
    Mistake(r"\t", "has a tab, which does not separate names", "Separate names with commas."),
    Mistake(r"[\uff0c\u3001\u060c]", "has a comma that is not the ASCII one", "Separate names with plain commas."),
    Mistake(r"\x1b\[", "has a terminal's colour codes", "Turn colour off in the command that printed it."),
    *_WORD_MISTAKES,
    Mistake(r"""^(?:u?['"]|[\u2018\u201c\u201e])""", "starts with a quote", "Remove the quotes."),
    Mistake(r"\[\]|^\[(?![0-9]+:[0-9]+\])", MALFORMED_LIST, GIVE_A_LIST),
    Mistake(r"\[(?![0-9]+:[0-9]+\])[^\[\]:]*:", _MALFORMED_RANGE, _WRITE_A_RANGE),
    Mistake(r"[\[{] ?[0-9]+ ?(?:-|\.\.|:(?=[0-9]+\})) ?[0-9]+ ?[\]}]", _MALFORMED_RANGE, _WRITE_A_RANGE),
    Mistake(r"^\{\s*\w+:\s", "looks like a mapping turned into text", GIVE_A_LIST),
    Mistake(r"^[-*\u2022]\s|^---$", "looks like a line of a YAML or bulleted list", "Remove the list markers."),
    Mistake(r"^#|\s#\s|^//\s", "looks like a comment", "Remove the comment."),
    Mistake(r"^```", "is a Markdown code fence", "Remove that line."),
    Mistake(r"^sep=$", "is a spreadsheet's separator line", "Remove that line."),
)


def refusal(text: str, cause: str, hint: str) -> NamesError:
    return NamesError(f"{quote(text)} {cause}.", f"{hint} {_OR_LITERAL}")


def salt_refusal(text: str) -> NamesError:
    return refusal(text, _SALT_CAUSE, _SALT_HINT)


def is_masked(text: str) -> bool:
    return bool(_MASK.search(text))


def refuse_masked(text: str) -> None:
    if is_masked(text):
        raise NamesError(
            f"{quote(text)} contains Ansible's mask for a secret. It probably comes from an earlier result.",
            "Give the original text, and use a password or token that does not occur in it.",
        )


def refuse_mistaken_word(word: str) -> None:
    _refuse(word, _WORD_MISTAKES)


def refuse_mistaken_name(name: str) -> None:
    if name == "None":
        raise refusal(name, "is a null turned into text", "Give the list itself, without joining it.")
    _refuse(name, _NAME_MISTAKES)
    if name.count("[") != name.count("]"):
        raise refusal(name, "has an unmatched bracket, so it looks like a malformed list or range", GIVE_A_LIST)


def refuse_bad_range_alone(text: str) -> None:
    """Refuses `[a:c]` and `[1-3]`, which would otherwise be read as a list with one name in it."""
    if _BAD_RANGE_ALONE.fullmatch(text):
        raise refusal(text, _MALFORMED_RANGE, _WRITE_A_RANGE)


def refuse_split_brackets(text: str, names: Iterable[str]) -> None:
    """Refuses `(a, b)` and `web{1,2}`, where a bracket opens in one name and closes in a later one."""
    opened = set()
    for name in names:
        for opener, closer in ("()", "{}"):
            surplus = name.count(opener) - name.count(closer)
            if surplus > 0:
                opened.add(opener)
            elif surplus < 0 and opener in opened:
                raise refusal(text, f"has a comma inside {opener}{closer}, so it {MALFORMED_LIST}", GIVE_A_LIST)


def _refuse(text: str, mistakes: Iterable[Mistake]) -> None:
    if _PLAIN.fullmatch(text):
        return  # A shortcut for ordinary names, which match none of the patterns.
    for mistake in mistakes:
        if re.search(mistake.pattern, text):
            raise refusal(text, mistake.cause, mistake.hint)
