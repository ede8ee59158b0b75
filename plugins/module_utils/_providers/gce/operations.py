# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Polls operations. Every write returns one with HTTP 200, and most failures show only in the operation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..._engine.model.capabilities import USUAL_LIST_LAG
from ..._engine.model.errors import CloudError, Code
from .client import Client
from .errors import has_status, of_operation
from .filters import one_of
from .links import Row

GLOBAL = "global"
MAX_READS_PER_POLL = 50
MAX_FAILED_READS = 3


@dataclass(frozen=True)
class Operation:
    level: str  # "zone", "region" or GLOBAL.
    location: str
    name: str
    conflict_hint: str | None = None


def place(level: str, location: str) -> Row:
    """The request parameter for a zone or a region."""
    return {} if level == GLOBAL else {level: location}


class Operations:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._unlistable_levels: set[str] = set()
        self._last_seen: dict[Operation, float] = {}
        self._failed_reads: dict[Operation, list[float]] = defaultdict(list)  # The time of each.

    def poll(self, operations: Sequence[Operation]) -> dict[Operation, CloudError | None]:
        executor, now = self._client.executor, self._client.executor.runtime.now()
        by_location = defaultdict(list)
        for operation in operations:
            by_location[operation.location].append(operation)
            self._last_seen.setdefault(operation, now)
        lists = dict(zip(by_location, executor.map(self._list, by_location.values()), strict=True))
        found: dict[Operation, Row] = {}
        unlisted = []
        for operation in operations:
            listed = lists[operation.location]
            if listed and operation.name in listed:
                found[operation] = listed[operation.name]
            elif listed is None or now > self._last_seen[operation] + USUAL_LIST_LAG:
                unlisted.append(operation)
        to_read = sorted(unlisted, key=self._last_seen.__getitem__)[:MAX_READS_PER_POLL]
        found.update(zip(to_read, executor.map(self._get, to_read), strict=True))
        self._last_seen.update(dict.fromkeys(found, now))
        return {each: of_operation(row, each.conflict_hint) for each, row in found.items() if row["status"] == "DONE"}

    def being_deleted(self, zone: str) -> set[str]:
        """The ids of the resources that are being deleted. Empty if the user may not list operations."""
        rows = self._rows("zone", zone, '(operationType = "delete") AND (status != "DONE")')
        if rows is None:
            self._client.executor.warnings.add(
                "The operations could not be listed, so an instance that is being deleted may be reported as stopped."
            )
        return {row["targetId"] for row in rows or () if "targetId" in row}

    def is_working_on(self, zone: str, instance_id: str) -> bool:
        """An instance's status does not show every operation, nor one that has not begun."""
        rows = self._rows("zone", zone, f'(targetId = "{instance_id}") AND (status != "DONE")')
        if rows is None:
            self._client.executor.warnings.add(
                "The operations could not be listed, so only an instance's status showed whether it was still changing."
            )
        return bool(rows)

    def is_working_on_global(self, ids: Iterable[str]) -> bool:
        """False if the user may not list operations."""
        rows = self._rows(GLOBAL, GLOBAL, 'status != "DONE"')
        return not {row.get("targetId") for row in rows or ()}.isdisjoint(ids)

    def _list(self, operations: Sequence[Operation]) -> dict[str, Row] | None:
        """None if each operation must be read by name. For a single one that costs no more, and is never stale."""
        first, names = operations[0], [each.name for each in operations]
        rows = self._rows(first.level, first.location, one_of("name", names)) if len(names) > 1 else None
        return None if rows is None else {row["name"]: row for row in rows}

    def _rows(self, level: str, location: str, expression: str) -> list[Row] | None:
        if level in self._unlistable_levels:
            return None
        try:
            return self._client.rows(f"{level}Operations", **place(level, location), filter=expression, optional=True)
        except CloudError:
            # Google may reject the filter. Filtered lists also have a fixed quota, which reads by name do not use.
            self._unlistable_levels.add(level)
            return None

    def _get(self, operation: Operation) -> Row:
        """An operation that can never be read counts as done, with a warning. The engine then checks the resource."""
        level, location, executor, min_wait = operation.level, operation.location, self._client.executor, USUAL_LIST_LAG
        try:
            if row := self._client.find(f"{level}Operations.get", **place(level, location), operation=operation.name):
                self._failed_reads.pop(operation, None)
                return row
        except CloudError as error:
            if not (has_status(error, 403) and error.detail.code is Code.AUTH):  # A rate limit is a 403 too.
                raise
            min_wait = 0
        times = self._failed_reads[operation]
        times.append(executor.runtime.now())
        if len(times) < MAX_FAILED_READS or times[-1] < times[0] + min_wait:
            return {"status": "RUNNING"}
        executor.warnings.add(
            f"The outcome of an operation in {location} could not be read. If it failed, the cause is not known."
        )
        return {"status": "DONE"}
