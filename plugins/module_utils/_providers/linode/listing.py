# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Whole answers from paged lists, in as few requests as may be: a user gets 200 pages a minute."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence

from .client import Client, Row

LARGEST_PAGE, SMALLEST_PAGE = 500, 25
# Linode states no limit for X-Filter. This leaves room for other conditions within a proxy's usual 4 KB.
LONGEST_FILTER = 3600


class Lister:
    def __init__(self, client: Client) -> None:
        self.client = client
        self._totals: dict[str, int] = {}

    def every(self, path: str, where: Row | None = None) -> list[Row]:
        first = self.client.page(path, 1, LARGEST_PAGE, where)
        if where is None:
            self._totals[path] = first["results"]
        if first["pages"] <= 1:
            return list(first["data"])
        # Paging is by offset. A deletion moves rows to earlier pages, so reading backwards repeats them where reading
        # forwards would skip them. Only if the list has grown can rows have moved the other way.
        pages = [self.client.page(path, number, LARGEST_PAGE, where) for number in range(first["pages"], 0, -1)]
        if pages[-1]["results"] > first["results"]:
            pages += [self.client.page(path, each, LARGEST_PAGE, where) for each in range(2, pages[-1]["pages"] + 1)]
        return _distinct([row for page in pages for row in page["data"]])

    def tagged(self, path: str, tag: str) -> list[Row]:
        """One tag a request: inside `+or`, a tag has been seen to match everything, and to match nothing."""
        return [row for row in self.every(path, {"tags": tag}) if tag in map(str.lower, row["tags"])]

    def matching(self, path: str, terms: Sequence[Row], also: Sequence[Row] = ()) -> list[Row]:
        """The rows that meet any of the terms, and all of `also`."""
        filters = [{"+and": [{"+or": batch}, *also]} if also else {"+or": batch} for batch in batches(terms)]
        listings = self.client.executor.map(lambda where: self.every(path, where), filters)
        return _distinct([row for listing in listings for row in listing])

    def search(self, path: str, terms: Sequence[Row]) -> list[Row]:
        """As `matching`, but every row if that takes fewer requests."""
        requests = len(batches(terms))
        rows = self.every_within(path, requests - 1) if requests > 2 else None
        return self.matching(path, terms) if rows is None else rows

    def every_within(self, path: str, requests: int) -> list[Row] | None:
        """Every row, or None if that would take more requests."""
        if path not in self._totals:
            sample = self.client.page(path, 1, SMALLEST_PAGE)
            self._totals[path] = sample["results"]
            if sample["pages"] <= 1:
                return list(sample["data"])
        pages = math.ceil(self._totals[path] / LARGEST_PAGE)
        return self.every(path) if (pages + 1 if pages > 1 else 1) <= requests else None


def batches(terms: Sequence[Row]) -> list[list[Row]]:
    result: list[list[Row]] = []
    room = 0
    for term in terms:
        length = len(json.dumps(term)) + len(", ")
        if length > room:
            result.append([])
            room = LONGEST_FILTER
        result[-1].append(term)
        room -= length
    return result


def _distinct(rows: list[Row]) -> list[Row]:
    """The latest sight of each. An address has no id, and two VPCs may use the same address."""
    return list({(row.get("id"), row.get("address"), row.get("vpc_id")): row for row in rows}.values())
