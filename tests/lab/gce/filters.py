"""The two dialects of `filter`: regular expressions (eq, ne) and AIP-160."""

from __future__ import annotations

import operator
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..history import Row
from .contract import member, resolved
from .errors import ApiError, breach
from .links import ROOT
from .switches import Quirks

Test = Callable[[Row], bool]

_QUOTED = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
_REGEX_TERM = re.compile(r"\s*([\w.-]+)\s+(eq|ne)\s+(\S.*?)\s*", re.DOTALL)
_NOT_RE2 = re.compile(r"\(\?<?[=!]|\(\?>|\\[1-9Z]")
_TOKEN = re.compile(rf"{_QUOTED}|[<>!]=|[^\s()=<>!:\"']+|\S")
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass
class _OneOf:
    """An equality, kept open so that a long chain of ORs costs one look-up a row."""

    name: str
    read: Callable[[Row], str | None]
    values: set[str]

    def __call__(self, row: Row) -> bool:
        return self.read(row) in self.values


class Filter:
    def __init__(self, text: str, schema: Row, root: str, quirks: Quirks) -> None:
        self._text, self._schema, self._root, self._quirks = text, schema, root, quirks
        self._tokens = deque(_TOKEN.findall(text))
        if not self._tokens:
            self.test: Test = lambda row: True
        elif _REGEX_TERM.match(text.lstrip("( ")):
            self.test = self._regex_terms()
        else:
            self.test = self._conjunction()
            if self._tokens:
                raise self._invalid()

    def _invalid(self) -> ApiError:
        return breach(f"Invalid value for field 'filter': '{self._text}'. Invalid list filter expression.")

    def _reader(self, name: str) -> Callable[[Row], str | None]:
        keys = name.split(".")
        schema: Row | None = self._schema
        for key in keys:
            schema = schema and member(schema, key)
        if schema is None or resolved(schema)["type"] in ("array", "object"):
            raise self._invalid()
        if name == "clientOperationId" and not self._quirks.filters_on_client_operation_id:
            return lambda row: None

        def read(row: Any) -> str | None:
            for key in keys:
                row = row.get(key)
                if row is None:
                    return None
            return row.replace(ROOT, self._root) if isinstance(row, str) else str(row).lower()

        return read

    def _regex_terms(self) -> Test:
        text = self._text.strip()
        terms = [_REGEX_TERM.fullmatch(part) for part in (self._groups(text) if text[0] == "(" else [text])]
        if not all(terms) or (len({term[1] for term in terms}) > 1 and not self._quirks.regex_filter_spans_fields):
            raise self._invalid()
        return _all([self._regex_term(*term.groups()) for term in terms])

    def _groups(self, text: str) -> list[str]:
        """What each outermost pair of parentheses holds. Nothing may stand between them."""
        groups, depth, start = [], 0, 0
        for token in re.finditer(rf"{_QUOTED}|\\.|\S", text):
            if depth == 0:
                if token[0] != "(":
                    raise self._invalid()
                start = token.end()
            depth += {"(": 1, ")": -1}.get(token[0], 0)
            if depth == 0:
                groups.append(text[start : token.start()])
        if depth:
            raise self._invalid()
        return groups

    def _regex_term(self, name: str, comparison: str, literal: str) -> Test:
        if re.fullmatch(_QUOTED, literal):
            literal = literal[1:-1]
        elif re.search(r"\s(AND|OR)\s", literal):
            raise self._invalid()
        if _NOT_RE2.search(literal):
            raise self._invalid()
        try:
            matches = re.compile(literal).fullmatch
        except re.error:
            raise self._invalid() from None
        read, wanted = self._reader(name), comparison == "eq"
        return lambda row: bool(matches(read(row) or "")) == wanted

    def _next(self) -> str:
        if not self._tokens:
            raise self._invalid()
        return self._tokens.popleft()

    def _take(self, token: str) -> bool:
        return bool(self._tokens and self._tokens[0] == token and self._next())

    def _conjunction(self) -> Test:
        """In AIP-160, OR binds more tightly than AND."""
        tests = [self._disjunction()]
        while self._tokens and self._tokens[0] != ")":
            self._take("AND")
            tests.append(self._disjunction())
        return _all(tests)

    def _disjunction(self) -> Test:
        tests = [self._term()]
        while self._take("OR"):
            last, test = tests[-1], self._term()
            if isinstance(last, _OneOf) and isinstance(test, _OneOf) and last.name == test.name:
                last.values |= test.values
            else:
                tests.append(test)
        return tests[0] if len(tests) == 1 else lambda row: any(test(row) for test in tests)

    def _term(self) -> Test:
        if self._take("("):
            test = self._conjunction()
            if not self._take(")"):
                raise self._invalid()
            return test
        name, comparison, literal = self._next(), self._next(), self._next()
        read = self._reader(name)
        if (comparison, literal) == (":", "*"):
            return lambda row: read(row) is not None
        if re.fullmatch(_QUOTED, literal):
            literal = re.sub(r"\\(.)", r"\1", literal[1:-1])
        elif not re.fullmatch(r"[\w.-]+", literal):
            raise self._invalid()
        if comparison in ("=", ":"):
            return _OneOf(name, read, {literal})
        if comparison == "!=":
            return lambda row: read(row) != literal
        if comparison not in _ORDERINGS:
            raise self._invalid()
        return lambda row: (value := read(row)) is not None and _ordered(comparison, value, literal)


def _ordered(comparison: str, left: str, right: str) -> bool:
    convert = int if left.isdecimal() and right.isdecimal() else str
    return _ORDERINGS[comparison](convert(left), convert(right))


def _all(tests: list[Test]) -> Test:
    return tests[0] if len(tests) == 1 else lambda row: all(test(row) for test in tests)
