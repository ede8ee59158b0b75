# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The error for a value that cannot be parsed as names, and helpers that show such values in messages."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date

_SHOWN_CHARACTERS = 60


class NamesError(ValueError):
    """`cause` says what is wrong, and `hint` says how to fix it. Both are full sentences."""

    def __init__(self, cause: str, hint: str) -> None:
        super().__init__(cause, hint)
        self.cause = cause
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.cause} {self.hint}"


def quote(text: str) -> str:
    """Quotes a user's text for a message. Long text is shortened, and invisible characters are escaped."""
    if len(text) > _SHOWN_CHARACTERS:
        text = f"{text[: _SHOWN_CHARACTERS - 20]}...{text[-17:]}"
    return repr(str.__str__(text))


def describe(value: object) -> str:
    """Describes a value of any size in a few words."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return f"the boolean {str(value).lower()}"
    if isinstance(value, (int, float)):
        return f"the number {value}" if abs(value) < 1e30 else "a number"
    if isinstance(value, date):
        return f"the date {value}"
    kinds = ((Mapping, "a mapping"), ((list, tuple), "a list"), (bytes, "binary data"), ((set, frozenset), "a set"))
    return next((words for kind, words in kinds if isinstance(value, kind)), f"a value of type {type(value).__name__}")
