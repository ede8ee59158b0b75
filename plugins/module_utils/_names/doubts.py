# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Text that could be a name but is more likely a mistake. Nova would build it, so it is refused.

Every pattern here runs in time linear in the text, which may be a megabyte long.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from .errors import NamesError, quote

_OR_LITERAL = "To keep it as it is, write {literal: ...}."
LIST_GONE_WRONG = "looks like a list gone wrong"
GIVE_A_LIST = "Give a real list or plain text with commas; in a template, add lists together with +."
_RANGE_GONE_WRONG = "looks like a range gone wrong"
_WRITE_A_RANGE = "Write a range as [first:last] in digits, such as web[01:03]."
_SALT_CAUSE = "is a Salt matcher, which only a Salt master can resolve"
_SALT_MEND = "List the names; of Salt's forms only one plain list, L@a,b, is understood."
_BAD_RANGE_ALONE = re.compile(r"\[(?![0-9]+:[0-9]+\])(?:\w* ?:[\w :-]*|[0-9]+(?:-|\.\.)[0-9]+)\]")
_PLAIN = re.compile(r"\w[\w.-]*")
_MASK = re.compile(r"\*{8}|VALUE_SPECIFIED_IN_NO_LOG_PARAMETER|\$REDACTED\$")


class Doubt(NamedTuple):
    pattern: str
    cause: str
    mend: str


_ABOUT_WORDS = (
    Doubt(r"""\[\s*u?['"]|['"]\s*\]|^\[[^\]]*$|^\[\]""", LIST_GONE_WRONG, GIVE_A_LIST),
    Doubt(r"""^[({]\s*u?['"]|^\{\s*\}$""", "looks like a mapping or tuple turned into text", GIVE_A_LIST),
    Doubt(r"""^u?(['"]).*\1$""", "has quotes around it", "Remove the quotes."),
    Doubt(r"^<.* at 0x[0-9a-f]+>$", "is a Python object turned into text", "End the template with the list filter."),
)

_ABOUT_NAMES = (
    Doubt(r"(?:^|^\(|[\s(](?:and|or|not)\s|^not\s)[\s(]{0,9}[EGIJLNPRS][^\w\s]?@", _SALT_CAUSE, _SALT_MEND),
    Doubt(r"\*\s(?:and|or)\s|\s(?:and|or)\s(?:not\s)?[^\s*]*\*", _SALT_CAUSE, _SALT_MEND),
    Doubt(r"[;\uff1b]", "has a semicolon, which does not separate names", "Separate names with commas."),
    Doubt(r"\t", "has a tab, which does not separate names", "Separate names with commas."),
    Doubt(r"[\uff0c\u3001\u060c]", "has a comma that is not the ASCII one", "Separate names with plain commas."),
    Doubt(r"\x1b\[", "has a terminal's colour codes", "Turn colour off in the command that printed it."),
    *_ABOUT_WORDS,
    Doubt(r"""^(?:u?['"]|[\u2018\u201c\u201e])""", "starts with a quote", "Remove the quotes."),
    Doubt(r"\[\]|^\[(?![0-9]+:[0-9]+\])", LIST_GONE_WRONG, GIVE_A_LIST),
    Doubt(r"\[(?![0-9]+:[0-9]+\])[^\[\]:]*:", _RANGE_GONE_WRONG, _WRITE_A_RANGE),
    Doubt(r"[\[{] ?[0-9]+ ?(?:-|\.\.|:(?=[0-9]+\})) ?[0-9]+ ?[\]}]", _RANGE_GONE_WRONG, _WRITE_A_RANGE),
    Doubt(r"^\{\s*\w+:\s", "looks like a mapping turned into text", GIVE_A_LIST),
    Doubt(r"^[-*\u2022]\s|^---$", "looks like a line of a YAML or bulleted list", "Give a real list, or bare names."),
    Doubt(r"^#|\s#\s", "looks like a comment", "Remove the comment."),
    Doubt(r"^```", "is a Markdown code fence", "Remove that line."),
    Doubt(r"^sep=$", "is a spreadsheet's separator line", "Remove that line."),
)


def refusal(text: str, cause: str, mend: str) -> NamesError:
    return NamesError(f"{quote(text)} {cause}.", f"{mend} {_OR_LITERAL}")


def salt_refusal(text: str) -> NamesError:
    return refusal(text, _SALT_CAUSE, _SALT_MEND)


def is_masked(text: str) -> bool:
    return bool(_MASK.search(text))


def refuse_masked(text: str) -> None:
    if is_masked(text):
        raise NamesError(
            f"{quote(text)} holds Ansible's mask for a secret, so it came from a damaged result.",
            "Give the original text, and choose a password or token that is no part of it.",
        )


def refuse_doubtful_word(word: str) -> None:
    _refuse(word, _ABOUT_WORDS)


def refuse_doubtful_name(name: str) -> None:
    if name == "None":
        raise refusal(name, "is a null turned into text", "Give the list itself, without joining it.")
    _refuse(name, _ABOUT_NAMES)
    if name.count("[") != name.count("]"):
        raise refusal(name, "has an unmatched bracket, like a list or range gone wrong", GIVE_A_LIST)


def refuse_bad_range_alone(text: str) -> None:
    """Refuses `[a:c]` and `[1-3]`, which would otherwise pass as lists of one odd name."""
    if _BAD_RANGE_ALONE.fullmatch(text):
        raise refusal(text, _RANGE_GONE_WRONG, _WRITE_A_RANGE)


def refuse_split_brackets(text: str, names: Iterable[str]) -> None:
    """Refuses `(a, b)` and `web{1,2}`, where one name opens what a later one closes. `a(b` alone is a name."""
    opened = set()
    for name in names:
        for opener, closer in ("()", "{}"):
            surplus = name.count(opener) - name.count(closer)
            if surplus > 0:
                opened.add(opener)
            elif surplus < 0 and opener in opened:
                raise refusal(text, f"has a comma between {opener} and {closer}, like a list gone wrong", GIVE_A_LIST)


def _refuse(text: str, doubts: Iterable[Doubt]) -> None:
    if _PLAIN.fullmatch(text):
        return  # Nearly every name is this plain.
    for doubt in doubts:
        if re.search(doubt.pattern, text):
            raise refusal(text, doubt.cause, doubt.mend)
