# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Counts and expands the ranges in a name, such as `web[01:03]`."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from .limits import MAX_NAMES
from .mistakes import refusal

RANGE = re.compile(r"\[([0-9]+):([0-9]+)\]")
_MAX_DIGITS = 18
_MAX_RANGES = 255


class _Span(NamedTuple):
    numbers: range
    width: int


class NamePattern:
    """A name with any number of ranges in it. The last range varies fastest."""

    def __init__(self, text: str) -> None:
        pieces = RANGE.split(text, maxsplit=_MAX_RANGES + 1)
        self._fixed = pieces[::3]
        self._spans = [_span(text, first, last) for first, last in zip(pieces[1::3], pieces[2::3], strict=True)]
        if len(self._spans) > _MAX_RANGES:
            raise refusal(text, "has more ranges than fit into a name", "Shorten the name.")

    @property
    def count(self) -> int:
        """The number of names that it expands to, capped at MAX_NAMES + 1."""
        count = 1
        for span in self._spans:
            count = min(count * len(span.numbers), MAX_NAMES + 1)
        return count

    @property
    def shortest(self) -> int:
        return sum(map(len, self._fixed)) + sum(span.width for span in self._spans)

    def expand(self) -> Iterator[str]:
        if not self.count:
            return  # product() would expand the other ranges, however large, even though one is empty.
        columns = [[str(number).zfill(span.width) for number in span.numbers] for span in self._spans]
        for numbers in itertools.product(*columns):
            yield "".join(fixed + number for fixed, number in zip(self._fixed, (*numbers, ""), strict=True))


def _span(text: str, first: str, last: str) -> _Span:
    if max(len(first), len(last)) > _MAX_DIGITS:
        raise refusal(text, f"has a range with a number of more than {_MAX_DIGITS} digits", "Use smaller numbers.")
    # [1:0] is what "web[1:{{ count }}]" gives for a count of zero. [2:1] is more likely a typo.
    if int(last) < int(first) and (int(first), int(last)) != (1, 0):
        raise refusal(text, "has a range that runs backwards", f"Write it as [{last}:{first}].")
    if last.startswith("0") and len(last) > len(first):
        raise refusal(text, "has a range that pads only its end", f"Write it as [{first.zfill(len(last))}:{last}].")
    return _Span(range(int(first), int(last) + 1), width=len(first))
