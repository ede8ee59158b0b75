# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The ownership mark as Linode tags, which are short, unordered and case-insensitive. See docs/linode.md."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import quote, unquote

from ..._engine.model.marks import VERSION, Mark, RollStage
from ..._engine.provider.interface import WriteResult
from .client import Client, Row

MIN_TAG_LENGTH, MAX_TAG_LENGTH = 3, 50
_PREFIX = re.compile(r"hardened\.(\d+):", re.IGNORECASE)
_CHUNK = re.compile(r"([a-z]+)(?:\.(\d+))?=(.*)")
# No deployment can have this name, so a resource with two marks is never changed.
_CONTRADICTORY = Mark("(unknown: more than one mark)")


def is_mark_tag(tag: str) -> bool:
    return _PREFIX.match(tag) is not None


def user_tags(tags: Iterable[str]) -> list[str]:
    return [tag for tag in tags if not is_mark_tag(tag)]


def tags_of(mark: Mark) -> list[str]:
    return [tag for key, value in mark.fields().items() if key != "version" for tag in _field_tags(key, value)]


def search_tag(key: str, value: str) -> str:
    """A tag that every mark with this value has. So may a mark whose value only starts the same way."""
    return _field_tags(key, value)[0]


def store_mark(client: Client, path: str, old: Mark | None, new: Mark) -> WriteResult:
    row = client.read_again(path, lambda row: mark_in(row["tags"]) in (old, new))
    return client.write("put", path, {"tags": [*user_tags(row["tags"]), *tags_of(new)]})


def is_in_roll(row: Row) -> bool:
    """Whether a restart, resize or replacement of the instance has begun, and has not ended."""
    mark = mark_in(row["tags"])
    return mark is not None and mark.roll is not None and mark.roll.stage is RollStage.BEGUN


def mark_in(tags: Iterable[str]) -> Mark | None:
    chunks: dict[str, dict[int, str]] = defaultdict(dict)
    for tag in tags:
        prefix = _PREFIX.match(tag)
        if prefix and prefix[1] != VERSION:
            return Mark.from_fields({"version": prefix[1]})
        chunk = prefix and _CHUNK.fullmatch(tag[prefix.end() :].lower())
        if chunk and chunks[chunk[1]].setdefault(int(chunk[2] or 1), chunk[3]) != chunk[3]:
            return _CONTRADICTORY
    fields = {key: _decode("".join(text for _index, text in sorted(each.items()))) for key, each in chunks.items()}
    return Mark.from_fields({**fields, "version": VERSION})


def _field_tags(key: str, value: str) -> list[str]:
    text = _encode(value)
    tags: list[str] = []
    while text:
        head = f"hardened.{VERSION}:{key}{f'.{len(tags) + 1}' if tags else ''}="
        room = MAX_TAG_LENGTH - len(head)
        tags.append(head + text[:room])
        text = text[room:]
    return tags


def _encode(value: str) -> str:
    return "".join(f"^{char}" if "A" <= char <= "Z" else quote(char, safe="") for char in value).lower()


def _decode(text: str) -> str:
    return unquote(re.sub(r"\^([a-z])", lambda capital: capital[1].upper(), text))
