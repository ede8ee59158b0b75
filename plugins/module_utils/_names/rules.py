# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Each provider's rules for instance names, and suggestions for names that break them."""

from __future__ import annotations

import itertools
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .errors import quote
from .slug import digest, slug

_HASH_LENGTH = 8
_FALLBACK = "instance"
# A suggestion leaves this many characters free for "-2", "-3" and so on.
_COUNTER_LENGTH = 7


class NameRule(ABC):
    provider: str
    min_length = 1
    max_length: int
    _letter_first = False

    def problem(self, name: str) -> str | None:
        """The rule that `name` breaks, as words that follow the name in a sentence, or None if it is valid."""
        if not name:
            return "is empty"
        if not self.min_length <= len(name) <= self.max_length:
            return f"must be {self.min_length} to {self.max_length} characters long, not {len(name)}"
        return self._spelling_problem(name)

    def identity(self, name: str) -> str:
        """The provider treats two names with the same identity as one name."""
        return name

    def suggest(self, name: str, taken: Iterable[str] = ()) -> str:
        """A valid name that is similar to `name` and is not in `taken`."""
        return _Suggester(self, taken).suggest(name)

    def safe(self, text: str) -> str:
        """`text` if it is valid, or else a valid name that ends in its hash. Never change this algorithm."""
        if self.problem(text) is None:
            return text
        stem = slug(text, self.max_length - _HASH_LENGTH - 1, letter_first=self._letter_first)
        return f"{stem or _FALLBACK}-{digest(_HASH_LENGTH, text)}"

    def nearest(self, name: str) -> str:
        """A valid name that is as similar to `name` as possible."""
        if self.problem(name) is None:
            return name
        return self._corrected(name[: 4 * self.max_length]) or _FALLBACK

    @abstractmethod
    def _spelling_problem(self, name: str) -> str | None:
        """Like `problem`, for a name of a valid length."""

    @abstractmethod
    def _corrected(self, name: str) -> str:
        """A valid name, or an empty string if no part of `name` can be kept."""


class _Gce(NameRule):
    provider = "gce"
    max_length = 63
    _letter_first = True

    def _spelling_problem(self, name: str) -> str | None:
        if stray := re.search(r"[^a-z0-9-]", name):
            return f"may contain only lowercase ASCII letters, digits and hyphens, not {_character(stray[0])}"
        if not name[0].isalpha():
            return "must start with a letter"
        return "must end with a letter or digit" if name.endswith("-") else None

    def _corrected(self, name: str) -> str:
        words = slug(name, self.max_length)
        return slug(f"vm-{words}", self.max_length) if words[:1].isdigit() else words


class _Linode(NameRule):
    provider = "linode"
    min_length = 3
    max_length = 64

    def identity(self, name: str) -> str:
        return name.casefold()

    def _spelling_problem(self, name: str) -> str | None:
        if stray := re.search(r"[^A-Za-z0-9._-]", name):
            return f"may contain only ASCII letters, digits, hyphens, underscores and dots, not {_character(stray[0])}"
        if not (name[0].isalnum() and name[-1].isalnum()):
            return "must start and end with a letter or digit"
        doubled = re.search(r"--|__|\.\.", name)
        return f"must not contain {quote(doubled[0])}" if doubled else None

    def _corrected(self, name: str) -> str:
        unaccented = "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
        hyphenated = re.sub(r"[^A-Za-z0-9._-]+", "-", unaccented)
        corrected = re.sub(r"([._-])[._-]+", r"\1", hyphenated).lstrip("._-")[: self.max_length].rstrip("._-")
        return f"{corrected}-vm" if 0 < len(corrected) < self.min_length else corrected


class _OpenStack(NameRule):
    provider = "openstack"
    max_length = 255

    def _spelling_problem(self, name: str) -> str | None:
        for char in name:
            if not _nova_accepts(char):
                return f"may contain only printable characters up to U+FFFF (so no emoji), not {_character(char)}"
        return "must not start or end with whitespace" if name != name.strip() else None

    def _corrected(self, name: str) -> str:
        runs = ("".join(run) for taken, run in itertools.groupby(name, _nova_accepts) if taken)
        return "-".join(filter(None, map(str.strip, runs)))[: self.max_length].rstrip()


def _nova_accepts(char: str) -> bool:
    """Nova's check, from nova/api/validation/parameter_types.py. Unlike `isprintable`, it accepts all spaces."""
    return char <= "\uffff" and (char.isprintable() or unicodedata.category(char) == "Zs")


def _character(char: str) -> str:
    if char == " ":
        return "a space"
    return quote(char) if char.isascii() else f"{quote(char)} (U+{ord(char):04X})"


GCE: NameRule = _Gce()
LINODE: NameRule = _Linode()
OPENSTACK: NameRule = _OpenStack()
RULES: dict[str, NameRule] = {rule.provider: rule for rule in (GCE, OPENSTACK, LINODE)}


class _Suggester:
    """Suggests unused names. It keeps a counter for each stem, so that many similar names take linear time."""

    def __init__(self, rule: NameRule, taken: Iterable[str]) -> None:
        self._rule = rule
        self._taken = {rule.identity(name) for name in taken}
        self._counters: dict[str, Iterator[int]] = {}

    def suggest(self, name: str) -> str:
        candidate = self._rule.nearest(name)
        stem = candidate[: self._rule.max_length - _COUNTER_LENGTH].rstrip("._- ") or _FALLBACK
        counter = self._counters.setdefault(self._rule.identity(stem), itertools.count(2))
        while self._rule.identity(candidate) in self._taken:
            candidate = f"{stem}-{next(counter)}"
        self._taken.add(self._rule.identity(candidate))
        return candidate


@dataclass(frozen=True)
class BadName:
    name: str
    problem: str
    """Words that follow the name in a sentence, such as "must start with a letter"."""
    suggestion: str


def check_names(rule: NameRule, names: Iterable[str]) -> list[BadName]:
    """Every name that the provider would refuse, in order. If two names collide, the later one is reported."""
    good: dict[str, str] = {}
    problems: dict[str, str] = {}
    for name in names:
        if problem := rule.problem(name):
            problems[name] = problem
        elif (first := good.setdefault(rule.identity(name), name)) != name:
            problems[name] = f"differs from {quote(first)} only by case"
    suggester = _Suggester(rule, good.values())
    return [BadName(name, problem, suggester.suggest(name)) for name, problem in problems.items()]
