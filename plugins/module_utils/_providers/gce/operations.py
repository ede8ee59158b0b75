# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Following operations. Every write is one, and most failures show only there, behind an HTTP 200."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ..._engine.model.capabilities import USUAL_LIST_LAG
from ..._engine.model.errors import CloudError
from .client import Client
from .errors import is_forbidden, of_operation
from .filters import one_of
from .links import Row

MOST_READS_A_ROUND = 50
MOST_MISSES = 3


@dataclass(frozen=True)
class Job:
    place: tuple[str, str]  # "zone" or "region", and its name.
    name: str
    conflict_hint: str | None = None


class Operations:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._unlistable: set[str] = set()
        self._last_seen: dict[Job, float] = {}
        self._misses: dict[Job, list[float]] = defaultdict(list)  # When each could not be read.

    def poll(self, operations: Sequence[Job]) -> dict[Job, CloudError | None]:
        executor, now = self._client.executor, self._client.executor.runtime.now()
        by_place = defaultdict(list)
        for operation in operations:
            by_place[operation.place].append(operation)
            self._last_seen.setdefault(operation, now)
        listings = executor.map(self._list, by_place.values())
        found: dict[Job, Row] = {}
        unlisted = []
        for group, listing in zip(by_place.values(), listings, strict=True):
            for operation in group:
                if listing and operation.name in listing:
                    found[operation] = listing[operation.name]
                elif listing is None or now > self._last_seen[operation] + USUAL_LIST_LAG:
                    unlisted.append(operation)
        asked = sorted(unlisted, key=self._last_seen.__getitem__)[:MOST_READS_A_ROUND]
        found.update(zip(asked, executor.map(self._get, asked), strict=True))
        self._last_seen.update(dict.fromkeys(found, now))
        return {
            operation: of_operation(row, operation.conflict_hint)
            for operation, row in found.items()
            if row["status"] == "DONE"
        }

    def being_deleted(self, zone: str) -> set[str]:
        """The ids of what is on its way out, as far as the user may know."""
        rows = self._rows(("zone", zone), '(operationType = "delete") AND (status != "DONE")')
        if rows is None:
            self._client.executor.warnings.add(
                "The operations could not be listed, so an instance that is being deleted may be reported as stopped."
            )
        return {row["targetId"] for row in rows or () if "targetId" in row}

    def _list(self, operations: Sequence[Job]) -> dict[str, Row] | None:
        """None where each must be read by name. For a single one that costs no more, and never lags."""
        rows = (
            self._rows(operations[0].place, one_of("name", [operation.name for operation in operations]))
            if len(operations) > 1
            else None
        )
        return None if rows is None else {row["name"]: row for row in rows}

    def _rows(self, place: tuple[str, str], text: str) -> list[Row] | None:
        sort, name = place
        if sort in self._unlistable:
            return None
        try:
            return self._client.rows(f"{sort}Operations", **{sort: name}, filter=text, optional=True)
        except CloudError:
            # Google may refuse the filter itself, and filters have a fixed quota that reads by name do not use.
            self._unlistable.add(sort)
            return None

    def _get(self, operation: Job) -> Row:
        """An operation that can never be read counts as done, with a warning. The engine then checks the resource."""
        (sort, name), executor, patience = operation.place, self._client.executor, USUAL_LIST_LAG
        try:
            if row := self._client.find(f"{sort}Operations.get", **{sort: name}, operation=operation.name):
                self._misses.pop(operation, None)
                return row
        except CloudError as error:
            if not is_forbidden(error):
                raise
            patience = 0
        misses = self._misses[operation]
        misses.append(executor.runtime.now())
        if len(misses) < MOST_MISSES or misses[-1] < misses[0] + patience:
            return {"status": "RUNNING"}
        executor.warnings.add(
            f"The outcome of an operation in {name} could not be read. If a write failed there, its cause is unknown."
        )
        return {"status": "DONE"}
