# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads paged lists completely, in as few requests as possible. Linode allows a user 200 pages a minute."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Sequence
from typing import Any

from ..._engine.provider.interface import RequestExecutor

Row = dict[str, Any]

MAX_PAGE_SIZE, MIN_PAGE_SIZE = 500, 25
# Linode states no limit for X-Filter. This leaves room for other conditions within a proxy's usual 4 KB.
MAX_FILTER_LENGTH = 3600
MAX_READ_SINGLY = 3  # Up to this many instances are read by id, because lists have a lower rate limit.


class Lister:
    def __init__(self, read_page: Callable[[str, int, int, Row | None], Row], executor: RequestExecutor) -> None:
        self._read_page, self._executor = read_page, executor
        self._totals: dict[str, int] = {}

    def every(self, path: str, where: Row | None = None) -> list[Row]:
        first = self._read_page(path, 1, MAX_PAGE_SIZE, where)
        if where is None:
            self._totals[path] = first["results"]
        if first["pages"] <= 1:
            return list(first["data"])
        # Paging is by offset, and a deletion moves rows to earlier pages. Reading forwards would skip those rows, but
        # reading backwards only repeats them. Rows can move to later pages only if the list has grown.
        pages = [self._read_page(path, number, MAX_PAGE_SIZE, where) for number in range(first["pages"], 0, -1)]
        if pages[-1]["results"] > first["results"]:
            pages += [self._read_page(path, each, MAX_PAGE_SIZE, where) for each in range(2, pages[-1]["pages"] + 1)]
        return distinct([row for page in pages for row in page["data"]])

    def tagged(self, path: str, tag: str) -> list[Row]:
        """Takes one tag only. Inside `+or`, a tag has been seen both to match everything and to match nothing."""
        return [row for row in self.every(path, {"tags": tag}) if has_tag(row, tag)]

    def matching(self, path: str, terms: Sequence[Row], also: Sequence[Row] = ()) -> list[Row]:
        """The rows that meet any of the terms, and all of `also`."""
        filters = [{"+and": [{"+or": batch}, *also]} if also else {"+or": batch} for batch in batches(terms)]
        listings = self._executor.map(lambda where: self.every(path, where), filters)
        return distinct([row for listing in listings for row in listing])

    def search(self, path: str, terms: Sequence[Row]) -> list[Row]:
        """Like `matching`, but returns every row if that takes fewer requests."""
        requests = len(batches(terms))
        rows = self.every_within(path, requests - 1) if requests > 2 else None
        return self.matching(path, terms) if rows is None else rows

    def every_within(self, path: str, requests: int) -> list[Row] | None:
        """Every row, or None if that would take more than this many requests."""
        if path not in self._totals:
            sample = self._read_page(path, 1, MIN_PAGE_SIZE, None)
            self._totals[path] = sample["results"]
            if sample["pages"] <= 1:
                return list(sample["data"])
        pages = math.ceil(self._totals[path] / MAX_PAGE_SIZE)
        return self.every(path) if (pages + 1 if pages > 1 else 1) <= requests else None


def batches(terms: Sequence[Row]) -> list[list[Row]]:
    result: list[list[Row]] = []
    room = 0
    for term in terms:
        length = len(json.dumps(term)) + len(", ")
        if length > room:
            result.append([])
            room = MAX_FILTER_LENGTH
        result[-1].append(term)
        room -= length
    return result


def has_tag(row: Row, tag: str) -> bool:
    return tag in map(str.lower, row["tags"])


def distinct(rows: list[Row]) -> list[Row]:
    """Keeps the last copy of each row. An address has no id, and two VPCs may use the same address."""
    return list({(row.get("id"), row.get("address"), row.get("vpc_id")): row for row in rows}.values())
