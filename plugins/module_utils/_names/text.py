# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Splits text at commas and line ends, and parses lists and tuples that a template turned into text.

ansible-core 2.16 evaluates such text before we see it, and 2.19 does not. This parser gives the same data
as 2.16 does. `ast.literal_eval` cannot be used, because it refuses `[a, b]` and has no size limit.
"""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from .errors import NamesError
from .limits import SizeCounter
from .mistakes import GIVE_A_LIST, MALFORMED_LIST, refusal
from .ranges import RANGE

_STRING = r"""u?(?:'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*")"""
_QUOTED = re.compile(_STRING)
_LITERAL = re.compile(rf"""\{{\s*u?(['"]?)literal\1\s*:\s*({_STRING})\s*\}}""")
_ESCAPE = re.compile(r"""\\(?:[\\'"abfnrtv]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})""")
_GAP = re.compile(r"[\s,\ufeff]*")
_END_OF_ITEM = re.compile(r"[^\S\r\n]*(?:[,\r\n]|\Z|(?=[\])]))")
_BARE = re.compile(r"[^,\r\n]+")
_BARE_IN_LIST = re.compile(r"(?:[^,\r\n\[\]]+|\[[^,\r\n\[\]]*\])+")
_BARE_IN_TUPLE = re.compile(r"(?:[^,\r\n\[\]()]+|\[[^,\r\n\[\]]*\]|\([^,\r\n()]*\))+")
# A name such as "(old) web" starts with a parenthesis too. So only Python's own spelling of a tuple counts.
_TUPLE = re.compile(r"""\([\s(\[{]{0,99}(?:u?['"]|None\s*[,\]]|(?:\)|(?<=\[)\])[\s)\]]{0,99}(?:,|\Z))""")
_TUPLE_IN_LIST = re.compile(r"\(\s*[\[)]")
_TAGGED_WORD = re.compile(r"""\[[^,\r\n\[\]'"]+\][^\S\r\n]*[^\s,\[\]]""")
_INI_SECTION = re.compile(r"\[[\w:.-]+\][^\S\r\n]*[\r\n]\s*[^\s\[,]")
_WHOLE_NUMBER = re.compile(r"-?[1-9][0-9]{0,99}|0")
_FRACTION = re.compile(r"[-+]?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)")
_CONSTANTS = {"None": None, "null": None, "True": True, "true": True, "False": False, "false": False}


class Bare(NamedTuple):
    """Unquoted text between two separators. It is trimmed, and must not be split again."""

    text: str


def split_text(text: str, depth: int, size: SizeCounter) -> Iterator[tuple[object, int]]:
    """Yields each item of `text`, as `Bare` or as data, with the number of lists around it."""
    return _Scanner(text, depth, size).items()


class _Scanner:
    def __init__(self, text: str, depth: int, size: SizeCounter) -> None:
        self._text = text
        self._depth = depth
        self._size = size
        self._position = 0
        self._closers: list[str] = []
        # ansible-core 2.16 reads "['a'],'b',1" as a tuple, so the items after a leading list are data too.
        self._is_tuple = text.startswith(("[", "(")) and self._closer_of_new_list() is not None

    def items(self) -> Iterator[tuple[object, int]]:
        while self._take(_GAP) and self._position < len(self._text):
            if self._closers and self._text[self._position] == self._closers[-1]:
                self._closers.pop()
                self._position += 1
                self._end_item()
            elif closer := self._closer_of_new_list():
                self._closers.append(closer)
                self._position += 1
                self._size.add_item(self._depth + len(self._closers))
            else:
                self._size.add_item(self._depth)
                yield self._item(), self._depth + len(self._closers)
        if self._closers:
            raise self._malformed()

    def _closer_of_new_list(self) -> str | None:
        if self._sees(_TUPLE) or (self._closers and self._sees(_TUPLE_IN_LIST)):
            return ")"
        if self._text[self._position] != "[" or self._sees(RANGE) or self._sees(_TAGGED_WORD):
            return None
        if not self._closers and (section := self._sees(_INI_SECTION)):
            raise refusal(section[0].split()[0], "looks like a section of an inventory file", "Remove that line.")
        return "]"

    def _item(self) -> object:
        if literal := self._take(_LITERAL):
            self._end_item()
            return {"literal": _unquote(literal[2])}
        in_list = bool(self._closers) or self._is_tuple
        if in_list and (quoted := self._take(_QUOTED)):
            self._end_item()
            return _unquote(quoted[0])
        bare = self._take({"]": _BARE_IN_LIST, ")": _BARE_IN_TUPLE}[self._closers[-1]] if self._closers else _BARE)
        if not bare:
            raise self._malformed()
        self._end_item()
        word = bare[0].strip()
        return _as_data(word) if in_list else Bare(word)

    def _end_item(self) -> None:
        if not self._take(_END_OF_ITEM) or (not self._closers and self._stopped_at_closer()):
            raise self._malformed()

    def _stopped_at_closer(self) -> bool:
        return self._text.startswith(("]", ")"), self._position) and self._text[self._position - 1] not in ",\r\n"

    def _sees(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self._text, self._position)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = self._sees(pattern)
        if match:
            self._position = match.end()
        return match

    def _malformed(self) -> NamesError:
        return refusal(self._text.strip(), MALFORMED_LIST, GIVE_A_LIST)


def _as_data(word: str) -> object:
    if word in _CONSTANTS:
        return _CONSTANTS[word]
    if _WHOLE_NUMBER.fullmatch(word):
        return int(word)
    return float(word) if _FRACTION.fullmatch(word) else Bare(word)


def _unquote(quoted: str) -> str:
    return _ESCAPE.sub(lambda escape: codecs.decode(escape[0], "unicode_escape"), quoted.removeprefix("u")[1:-1])
