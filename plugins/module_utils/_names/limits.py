# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""How much input is read before it is refused."""

from __future__ import annotations

from .errors import NamesError

MAX_NAMES = 10_000
MAX_TEXT = 1_000_000
MAX_DEPTH = 20
# Lists that share their parts can hold billions of empty items, and no name or text at all.
MAX_ITEMS = 10 * MAX_NAMES
# Room for the most names at the greatest length that any provider takes.
MAX_EXPANDED_TEXT = 255 * MAX_NAMES


class Budget:
    """Counts what one value has used, and raises as soon as that is too much."""

    def __init__(self, noun: str) -> None:
        self._noun = noun
        self._names = self._text = self._items = self._expanded = 0

    def spend_text(self, text: str) -> None:
        self._text += len(text)
        if self._text > MAX_TEXT:
            raise NamesError(f"The {self._noun} come to more than 1 MB of text.", "Check that this is the right value.")

    def spend_item(self, depth: int) -> None:
        """Counts one item of any kind, which has `depth` lists around it or, if it is one, including it."""
        self._items += 1
        if depth > MAX_DEPTH:
            raise NamesError(
                f"The {self._noun} are nested more than {MAX_DEPTH} lists deep, or a list holds itself.",
                "Give a flat list.",
            )
        if self._items > MAX_ITEMS:
            raise NamesError(
                f"The lists of {self._noun} hold more than {MAX_ITEMS:,} items, empty ones included.",
                "Give a flat list without empty items.",
            )

    def spend_names(self, count: int, length: int) -> None:
        self._names += count
        self._expanded += count * length
        if self._names > MAX_NAMES:
            raise NamesError(
                f"There are more than {MAX_NAMES:,} {self._noun}, counting repeats.",
                "Check for a slip, such as a range that is too wide, or share them among several tasks.",
            )
        if self._expanded > MAX_EXPANDED_TEXT:
            raise NamesError("The ranges give names that are too long for any provider.", "Shorten the names.")
