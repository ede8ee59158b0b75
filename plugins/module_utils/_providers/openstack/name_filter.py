# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Builds one `?name=` filter that finds the servers of many names."""

from __future__ import annotations

from collections.abc import Collection

MAX_POSITIONS = 100
MAX_CHOICES = 12


def name_filter(names: Collection[str]) -> str:
    """A regex that matches all these names, and few others, in every database's dialect.

    Nova passes the filter to its database. On MySQL it first escapes every `|`, so `a|b` would find nothing, and the
    servers would look absent. The regex therefore has no alternatives or escapes, only a class for each position.
    """
    shortest, longest = min(map(len, names)), max(map(len, names))
    positions: list[str] = []
    for index in range(min(shortest, MAX_POSITIONS)):
        characters = {name[index] for name in names}
        if not all(character.isascii() for character in characters):
            return "^" + "".join(positions)  # Some dialects count bytes.
        positions.append(_one_of(characters))
    if len(positions) < shortest or not all(name.isascii() for name in names):
        return "^" + "".join(positions)
    return "^" + "".join(positions) + (f".{{0,{longest - shortest}}}$" if longest > shortest else "$")


def _one_of(characters: set[str]) -> str:
    if len(characters) > MAX_CHOICES or not all(character.isalnum() for character in characters):
        return "-" if characters == {"-"} else "."
    choices = "".join(sorted(characters))
    return choices if len(choices) == 1 else f"[{choices}]"
