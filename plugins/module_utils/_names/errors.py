# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The refusal of a value that cannot be read as names."""

from __future__ import annotations

_SHOWN_CHARACTERS = 60


class NamesError(ValueError):
    """Says what is wrong (`cause`) and what to do about it (`mend`), each as a sentence for a person."""

    def __init__(self, cause: str, mend: str) -> None:
        super().__init__(cause, mend)
        self.cause = cause
        self.mend = mend

    def __str__(self) -> str:
        return f"{self.cause} {self.mend}"


def quote(text: str) -> str:
    """Shows a user's text in a message: on one line, with invisible characters spelt out, and abridged."""
    if len(text) > _SHOWN_CHARACTERS:
        text = f"{text[: _SHOWN_CHARACTERS - 20]}...{text[-17:]}"
    return repr(str(text))
