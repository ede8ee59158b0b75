# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Limits on the size of the input."""

from __future__ import annotations

from .errors import NamesError

MAX_NAMES = 10_000
MAX_TEXT = 1_000_000
MAX_DEPTH = 20
# With YAML aliases, a small file can describe billions of empty items, which the other limits do not count.
MAX_ITEMS = 10 * MAX_NAMES
# No provider accepts a name of more than 255 characters.
MAX_EXPANDED_TEXT = 255 * MAX_NAMES


class SizeCounter:
    """Counts the text, items and names in one value, and raises as soon as a limit is exceeded."""

    def __init__(self, noun: str) -> None:
        self._noun = noun
        self._names = self._text = self._items = self._expanded = 0

    def add_text(self, text: str) -> None:
        self._text += len(text)
        if self._text > MAX_TEXT:
            raise NamesError(f"The {self._noun} are more than 1 MB of text.", "Check that this is the right value.")

    def add_item(self, depth: int) -> None:
        """Counts one item. `depth` is the number of lists around it, plus one if the item is itself a list."""
        self._items += 1
        if depth > MAX_DEPTH:
            raise NamesError(
                f"The {self._noun} are nested more than {MAX_DEPTH} lists deep, or a list contains itself.",
                "Give a flat list.",
            )
        if self._items > MAX_ITEMS:
            raise NamesError(
                f"The lists of {self._noun} have more than {MAX_ITEMS:,} items, empty ones included.",
                "Give a flat list without empty items.",
            )

    def add_names(self, count: int, length: int) -> None:
        self._names += count
        self._expanded += count * length
        if self._names > MAX_NAMES:
            raise NamesError(
                f"There are more than {MAX_NAMES:,} {self._noun}, counting repeats.",
                "Check for a range that is too wide, or split them between several tasks.",
            )
        if self._expanded > MAX_EXPANDED_TEXT:
            raise NamesError("The ranges give names that are too long for any provider.", "Shorten the names.")
