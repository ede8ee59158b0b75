# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Short text for results: lists of names, errors, and metadata without its secrets."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from .errors import Record

MAX_NAMES_SHOWN = 6
MAX_ERRORS_SHOWN = 11
MAX_ERRORS_IN_FULL = 4
MAX_NAME_LENGTH = 70
MAX_MESSAGE_LENGTH = 500
_IDS_AND_ADDRESSES = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{5,}|(?<=-)[0-9a-f]{6,}\b"
    r"|\d+(?:\.\d+){3}|(?:[0-9a-f]{0,4}:){2,7}[0-9a-f]{1,4}\b"
)
_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")
_SECRET_KEY = re.compile(r"script|user-?data|key|passw|secret|token|credential|-env$", re.IGNORECASE)


def is_secret_key(key: str) -> bool:
    return bool(_SECRET_KEY.search(key))


def hide_secrets(metadata: Mapping[str, Any], mask: str = "(hidden)") -> dict[str, Any]:
    """Masks each value whose key suggests a secret."""
    return {key: mask if value and is_secret_key(key) else value for key, value in metadata.items()}


def some_of(items: Sequence[str], limit: int = MAX_NAMES_SHOWN) -> str:
    shown = [shorten(item, MAX_NAME_LENGTH) for item in items[:limit]]
    return ", ".join(shown) + (f" and {len(items) - limit} more" if len(items) > limit else "")


def shorten(text: str, limit: int) -> str:
    text = text if text.isprintable() else repr(text)
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def format_errors(errors: Sequence[Record]) -> list[str]:
    """Shows each distinct error once. Its names, message and hint get a line each, unless there are many errors."""
    groups = defaultdict(list)
    for error in errors:
        groups[error["step"], error["code"], _grouping_key(error)].append(error)
    separator = "\n  " if len(groups) <= MAX_ERRORS_IN_FULL else " "
    lines = ["- " + separator.join(filter(None, _lines(group))) for group in list(groups.values())[:MAX_ERRORS_SHOWN]]
    if len(groups) > MAX_ERRORS_SHOWN:
        lines.append(f"- And {len(groups) - MAX_ERRORS_SHOWN} other errors: see errors in the result.")
    return lines


def _grouping_key(error: Record) -> str:
    """The message without the name, ids and addresses that differ from one instance to the next."""
    message: str = error["message"]
    if error["name"] and error["name"] in message and error["step"] not in ("validate", "preflight"):
        message = re.sub(rf"(?<!\w){re.escape(error['name'])}(?!\w)", "", message)
    return message if error["code"] == "not_found" else _IDS_AND_ADDRESSES.sub("", message)


def _lines(group: Sequence[Record]) -> tuple[str | None, ...]:
    first = group[0]
    message = shorten(" ".join(first["message"].split()), MAX_MESSAGE_LENGTH)
    message += "" if message.endswith((".", "?", "!")) else "."
    if first["code"] == "invalid_name" and len({error["hint"] for error in group}) > 1:
        hints = [f"{shorten(each['name'], MAX_NAME_LENGTH)!r}: {each['hint']}" for each in group[: 2 * MAX_NAMES_SHOWN]]
        more = f" And {len(group) - len(hints)} more: see errors in the result." if len(group) > len(hints) else ""
        return message, " ".join(hints) + more
    names = list(dict.fromkeys(error["name"] for error in group if error["name"]))
    step = "" if first["step"] in ("validate", "preflight") else f", in the {first['step']} step"
    return f"{some_of(names)}{step}:" if names else None, message, first["hint"]


def console_tail(text: str, lines: int) -> str:
    """The last lines, without control characters. A long line is left out whole, so that no secret is cut in two."""
    printable = ("".join(each for each in line if each.isprintable() or each == "\t") for line in _last(text, lines))
    return "\n".join(each if len(each) <= MAX_MESSAGE_LENGTH else "(a long line)" for each in printable)


def _last(text: str, lines: int) -> list[str]:
    return [_ESCAPE_SEQUENCE.sub("", line) for line in text.rstrip().split("\n")[-lines:]]
