# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The ownership mark as Linode tags, which are short, unordered and blind to case. See docs/linode.md."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import quote, unquote

from ..._engine.model.marks import VERSION, Mark

SHORTEST_TAG, LONGEST_TAG = 3, 50
_OURS = re.compile(r"hardened\.(\d+):", re.IGNORECASE)
_PIECE = re.compile(r"([a-z]+)(?:\.(\d+))?=(.*)")
# No deployment can be spelt like this, so nothing is done to a resource that carries two marks.
_CONTRADICTORY = Mark("(unknown: more than one mark)")


def is_mark_tag(tag: str) -> bool:
    return _OURS.match(tag) is not None


def user_tags(tags: Iterable[str]) -> list[str]:
    return [tag for tag in tags if not is_mark_tag(tag)]


def tags_of(mark: Mark) -> list[str]:
    return [tag for key, value in mark.fields().items() if key != "version" for tag in _pieces(key, value)]


def search_tag(key: str, value: str) -> str:
    """A tag that every mark with this value has. Marks whose value only starts the same may have it too."""
    return _pieces(key, value)[0]


def mark_in(tags: Iterable[str]) -> Mark | None:
    pieces: dict[str, dict[int, str]] = defaultdict(dict)
    for tag in tags:
        prefix = _OURS.match(tag)
        if prefix and prefix[1] != VERSION:
            return Mark.from_fields({"version": prefix[1]})
        piece = prefix and _PIECE.fullmatch(tag[prefix.end() :].lower())
        if piece and pieces[piece[1]].setdefault(int(piece[2] or 1), piece[3]) != piece[3]:
            return _CONTRADICTORY
    fields = {key: _decode("".join(text for _index, text in sorted(each.items()))) for key, each in pieces.items()}
    return Mark.from_fields({**fields, "version": VERSION})


def _pieces(key: str, value: str) -> list[str]:
    text = _encode(value)
    tags: list[str] = []
    while text:
        head = f"hardened.{VERSION}:{key}{f'.{len(tags) + 1}' if tags else ''}="
        room = LONGEST_TAG - len(head)
        tags.append(head + text[:room])
        text = text[room:]
    return tags


def _encode(value: str) -> str:
    return "".join(f"^{char}" if "A" <= char <= "Z" else quote(char, safe="") for char in value).lower()


def _decode(text: str) -> str:
    return unquote(re.sub(r"\^([a-z])", lambda capital: capital[1].upper(), text))
