# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds what a mistyped reference probably meant."""

from __future__ import annotations

import difflib
from collections.abc import Iterable

# The comparison takes quadratic time, and no cloud allows a longer name.
_LONGEST_WORD = 255


def did_you_mean(word: str, choices: Iterable[str], *, similarity: float = 0.7) -> str | None:
    """The choice that is most similar to `word`, ignoring case, or None if none is similar enough."""
    if len(word) > _LONGEST_WORD:
        return None
    by_folded = {choice.casefold(): choice for choice in sorted(choices, key=lambda choice: (choice == word, choice))}
    folded = word.strip().casefold()
    closest = difflib.get_close_matches(folded, by_folded, n=1, cutoff=similarity)
    # Also match a word that lacks a prefix of any length, such as debian12 for linode/debian12.
    closest = closest or [choice for choice in by_folded if choice.endswith(f"/{folded}")]
    return by_folded[closest[0]] if closest else None
