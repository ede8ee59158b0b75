# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Parses instance names, and other lists of words such as tags, into a flat tuple."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, KeysView, Mapping, ValuesView
from dataclasses import dataclass
from datetime import date

from . import mistakes
from .errors import NamesError, describe, quote
from .limits import MAX_NAMES, SizeCounter
from .ranges import NamePattern
from .text import Bare, split_text

__all__ = ["MAX_NAMES", "NamesError", "Parsed", "parse_names", "parse_words"]

_LISTS = (list, tuple, KeysView, ValuesView)
# The text form of Ansible's `omit`: the first up to ansible-core 2.18, the second from 2.19 on.
_OMIT = re.compile(r"__omit_place_holder__[0-9a-f]{40}|<<Omit>>")
_SALT_LIST = re.compile(r"L@(.*)|\(\s*L@(.*)\)", re.DOTALL)
_SALT_EXPRESSION = re.compile(r"[^\s,][^\S\r\n]+[^\s,]|[()@]")


@dataclass(frozen=True)
class Parsed:
    names: tuple[str, ...]
    """The names in their original order, without duplicates."""
    repeated: tuple[str, ...]
    """The names that were given more than once."""


def parse_names(value: object, *, unwrap: Callable[[object], object] | None = None) -> Parsed:
    """Parses instance names, or raises `NamesError`. It does not check them against a provider's `rules`.

    `unwrap` is applied to each value first. Plugins use it for controller types, such as vaulted strings.
    """
    counts = Counter(_NameReader(unwrap).read(value))
    return Parsed(tuple(counts), tuple(name for name, count in counts.items() if count > 1))


def parse_words(value: object) -> tuple[str, ...]:
    """Parses tags, security groups and similar lists. Integers become text, and ranges are not expanded."""
    return tuple(dict.fromkeys(_WordReader().read(value)))


class _WordReader:
    noun = "values"

    def __init__(self, unwrap: Callable[[object], object] | None = None) -> None:
        self._unwrap = unwrap
        self._size = SizeCounter(self.noun)

    def read(self, value: object, depth: int = 0, *, from_text: bool = False) -> Iterator[str]:
        if self._unwrap:
            value = self._unwrap(value)
        if not from_text:
            self._size.add_item(depth + isinstance(value, _LISTS))
        if isinstance(value, str):
            yield from self._text(self._counted(value, from_text), depth)
        elif isinstance(value, _LISTS):
            for item in value:
                yield from self.read(item, depth + 1)
        elif isinstance(value, Mapping):
            yield self._one(self._counted(self._literal(value), from_text))
        elif value is not None and type(value).__name__ != "_OmitType":  # A filter gets `omit` itself.
            yield self._one(self._scalar(value))

    def _counted(self, text: str, already: bool) -> str:
        if not already:
            self._size.add_text(text)
        # Copy to a plain str, because Ansible's subclasses override the string methods.
        return _OMIT.sub("", str.__str__(text))

    def _text(self, text: str, depth: int) -> Iterator[str]:
        return self._items(split_text(text, depth, self._size))

    def _items(self, items: Iterable[tuple[object, int]]) -> Iterator[str]:
        for item, depth in items:
            if isinstance(item, Bare):
                yield from self._bare(item.text)
            else:
                yield from self.read(item, depth, from_text=True)

    def _bare(self, text: str) -> Iterator[str]:
        mistakes.refuse_mistaken_word(text)
        yield self._one(text)

    def _one(self, text: str) -> str:
        mistakes.refuse_masked(text)
        self._size.add_names(1, len(text))
        return text

    def _literal(self, mapping: Mapping[object, object]) -> str:
        if len(mapping) != 1 or "literal" not in mapping:
            key = next((key for key in mapping if key != "literal"), None)
            found = f"A mapping with the key {quote(key)}" if isinstance(key, str) else "A mapping"
            raise NamesError(
                f"{found} was given as one of the {self.noun}.",
                "Give text or a list, and quote text that has a colon in it. The only valid mapping is {literal: ...}.",
            )
        text = self._unwrap(mapping["literal"]) if self._unwrap else mapping["literal"]
        if not isinstance(text, str):
            raise NamesError(f"The value of literal is {describe(text)}, not text.", "Give it one string, in quotes.")
        return text

    def _scalar(self, value: object) -> str:
        if isinstance(value, int) and not isinstance(value, bool) and value.bit_length() < 512:
            return str(int(value))
        raise self._not_text(value)

    def _not_text(self, value: object) -> NamesError:
        cause = f"One of the {self.noun} is {describe(value)}, not text"
        if isinstance(value, (int, float, date)):
            return NamesError(
                f"{cause}. Its spelling may have changed, because YAML reads 010 as 8, 1.10 as 1.1 and no as false.",
                "Put it in quotes.",
            )
        return NamesError(f"{cause}.", "Give text or a list of text.")


class _NameReader(_WordReader):
    noun = "names"

    def _text(self, text: str, depth: int) -> Iterator[str]:
        if depth == 0 and text in ("True", "False"):  # ansible-core 2.16 makes booleans of these.
            raise mistakes.refusal(text, "is a boolean turned into text", "Check the template that gave it.")
        if salt := _SALT_LIST.fullmatch(text.lstrip("\ufeff").strip()):
            members = salt[1] or salt[2] or ""
            if _SALT_EXPRESSION.search(members):
                raise mistakes.salt_refusal(text)
            text = members
        mistakes.refuse_bad_range_alone(text.strip())
        items = list(split_text(text, depth, self._size))
        yield from self._items(items)
        mistakes.refuse_split_brackets(text, (item.text for item, _depth in items if isinstance(item, Bare)))

    def _bare(self, text: str) -> Iterator[str]:
        mistakes.refuse_masked(text)
        mistakes.refuse_mistaken_name(text)
        pattern = NamePattern(text)
        self._size.add_names(pattern.count, pattern.shortest)
        return pattern.expand()

    def _scalar(self, value: object) -> str:
        raise self._not_text(value)
