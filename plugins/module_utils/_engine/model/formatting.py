# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Lists and errors as short text."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from .errors import Record

MOST_NAMES = 6
MOST_CAUSES = 11
MOST_CAUSES_IN_FULL = 4
LONGEST_NAME = 70
LONGEST_MESSAGE = 500
# What differs between two tellings of the same error: ids and addresses.
PARTICULARS = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{5,}|(?<=-)[0-9a-f]{6,}\b"
    r"|\d+(?:\.\d+){3}|(?:[0-9a-f]{0,4}:){2,7}[0-9a-f]{1,4}\b"
)


def format_errors(errors: Sequence[Record]) -> list[str]:
    """Each distinct error once: on lines of its own for names, cause and mend, or on one where there are many."""
    groups = defaultdict(list)
    for error in errors:
        groups[error["step"], error["code"], _essence(error)].append(error)
    separator = "\n  " if len(groups) <= MOST_CAUSES_IN_FULL else " "
    lines = ["- " + separator.join(filter(None, _cause(group))) for group in list(groups.values())[:MOST_CAUSES]]
    if len(groups) > MOST_CAUSES:
        lines.append(f"- And {len(groups) - MOST_CAUSES} other causes: see errors.")
    return lines


def some_of(items: Sequence[str], most: int = MOST_NAMES) -> str:
    shown = [_abridged(item, LONGEST_NAME) for item in items[:most]]
    return ", ".join(shown) + (f" and {len(items) - most} more" if len(items) > most else "")


def _essence(error: Record) -> str:
    message = error["message"]
    if error["name"] and error["step"] not in ("validate", "preflight"):
        message = (
            re.sub(rf"(?<!\w){re.escape(error['name'])}(?!\w)", "", message) if error["name"] in message else message
        )
    return PARTICULARS.sub("", message) if error["code"] != "not_found" else str(message)


def _cause(group: Sequence[Record]) -> tuple[str | None, ...]:
    first = group[0]
    message = _sentence(first["message"])
    names = list(dict.fromkeys(error["name"] for error in group if error["name"]))
    if first["code"] == "invalid_name" and len({error["hint"] for error in group}) > 1:
        mends = [f"{_abridged(error['name'], LONGEST_NAME)!r}: {error['hint']}" for error in group[: 2 * MOST_NAMES]]
        more = f" And {len(group) - len(mends)} more: see errors." if len(group) > len(mends) else ""
        return message, " ".join(mends) + more
    step = "" if first["step"] in ("validate", "preflight") else f" ({first['step']})"
    return f"{some_of(names)}{step}:" if names else None, message, first["hint"]


def _sentence(text: str) -> str:
    text = _abridged(" ".join(text.split()), LONGEST_MESSAGE)
    return text if text.endswith((".", "?", "!")) else f"{text}."


def _abridged(text: str, longest: int) -> str:
    text = text if text.isprintable() else repr(text)
    return text if len(text) <= longest else f"{text[: longest - 3]}..."
