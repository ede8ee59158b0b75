"""X-Filter and offset paging."""

from __future__ import annotations

import json
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from ..history import Row
from .api import Refusal

Test = Callable[[Row], bool]
_COMPARISONS = {"+gt": operator.gt, "+gte": operator.ge, "+lt": operator.lt, "+lte": operator.le}


def _malformed(reason: str) -> Refusal:
    return Refusal(reason, "X-Filter")


class Filter:
    def __init__(self, header: str, filterable: frozenset[str], caseless: set[str], tags_in_or_match_all: bool) -> None:
        self._tags_in_or_match_all = tags_in_or_match_all
        self._filterable = filterable
        self._caseless = caseless
        try:
            document = json.loads(header)
        except ValueError:
            raise _malformed("Cannot parse the filter") from None
        if not isinstance(document, dict):
            raise _malformed("The filter must be an object")
        self._order_by = document.pop("+order_by", None)
        order = document.pop("+order", None)
        if order not in (None, "asc", "desc") or (order and not self._order_by):
            raise _malformed("+order must be asc or desc, and needs +order_by")
        self._descending = order == "desc"
        if self._order_by:
            self._require_filterable(str(self._order_by))
        self._test = self._conjunction(document)

    def apply(self, rows: Iterable[Row]) -> list[Row]:
        kept = list(filter(self._test, rows))
        if self._order_by:
            read = self._reader(self._order_by)
            kept.sort(key=lambda row: (read(row), row.get("id")), reverse=self._descending)
        return kept

    def _require_filterable(self, name: str) -> None:
        if name not in self._filterable:
            raise _malformed(f"Cannot filter on {name}")

    def _conjunction(self, document: Row) -> Test:
        return _every([self._clause(key, value) for key, value in document.items()])

    def _clause(self, key: str, value: Any) -> Test:
        if key in ("+and", "+or"):
            if not (value and isinstance(value, list) and all(isinstance(part, dict) for part in value)):
                raise _malformed(f"{key} requires a list of conditions")
            return self._either(value) if key == "+or" else _every([self._conjunction(part) for part in value])
        if key.startswith("+"):
            raise _malformed(f"Unexpected operator {key}")
        self._require_filterable(key)
        if isinstance(value, dict):
            return _every([self._comparison(key, sign, operand) for sign, operand in value.items()])
        return self._one_of(key, [value])

    def _either(self, parts: list[Row]) -> Test:
        # Equalities on one field become one set, so that a hundred labels cost no more than one.
        equal: dict[str, list[Any]] = defaultdict(list)
        tests = []
        for part in parts:
            name, value = next(iter(part.items()), ("", None))
            if '"tags":' in json.dumps(part):
                self._require_filterable("tags")
                tests.append(lambda row: self._tags_in_or_match_all)
            elif len(part) == 1 and name in self._filterable and not isinstance(value, dict):
                equal[name].append(value)
            else:
                tests.append(self._conjunction(part))
        tests += [self._one_of(name, values) for name, values in equal.items()]
        return tests[0] if len(tests) == 1 else lambda row: any(test(row) for test in tests)

    def _one_of(self, name: str, values: list[Any]) -> Test:
        if any(isinstance(value, (list, dict)) for value in values):
            raise _malformed(f"{name} must be compared with a single value")
        wanted = {str(value).lower() if name in self._caseless else value for value in values}
        read = self._reader(name)
        return lambda row: not wanted.isdisjoint(read(row))

    def _comparison(self, name: str, sign: str, operand: Any) -> Test:
        read = self._reader(name)
        if sign == "+neq":
            equal = self._one_of(name, [operand])
            return lambda row: not equal(row)
        if sign == "+or" and isinstance(operand, list):
            return self._one_of(name, operand)
        if sign == "+contains" and isinstance(operand, str):
            part = operand.lower() if name in self._caseless else operand
            return lambda row: any(part in str(value) for value in read(row))
        if sign in _COMPARISONS and isinstance(operand, (int, str)):
            compare = _COMPARISONS[sign]
            return lambda row: any(type(value) is type(operand) and compare(value, operand) for value in read(row))
        raise _malformed(f"Cannot apply {sign} to {name}")

    def _reader(self, name: str) -> Callable[[Row], list[Any]]:
        """A field's values: several for a list such as `tags`, none for null."""
        outer, _dot, inner = name.partition(".")
        caseless = name in self._caseless

        def read(row: Row) -> list[Any]:
            value = row.get(outer)
            if inner and value:
                value = value.get(inner)
            if value is None:
                return []
            if isinstance(value, list):
                return [item.lower() for item in value] if caseless else value
            return [value.lower() if caseless else value]

        return read


def _every(tests: list[Test]) -> Test:
    if not tests:
        return lambda row: True
    if len(tests) == 1:
        return tests[0]
    first, rest = _every(tests[: len(tests) // 2]), _every(tests[len(tests) // 2 :])
    return lambda row: first(row) and rest(row)


def paginate(rows: list[Row], query: dict[str, list[str]], cap: int | None) -> Row:
    number = _whole_number(query, "page", 1, range(1, 2**31))
    size = _whole_number(query, "page_size", 100, range(25, 501))
    size = min(size, cap or size)
    data = rows[(number - 1) * size : number * size]
    return {"data": data, "page": number, "pages": max(1, -(-len(rows) // size)), "results": len(rows)}


def _whole_number(query: dict[str, list[str]], name: str, default: int, allowed: range) -> int:
    text = query.get(name, [str(default)])[-1]
    if not text.isdecimal() or int(text) not in allowed:
        raise Refusal(f"Must be {allowed[0]}-{allowed[-1]}", name)
    return int(text)
