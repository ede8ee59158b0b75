# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The account's events: the only place where Linode tells of a job that is queued or has failed."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection

from .._engine.errors import CloudError, Code, Fault
from .client import Row
from .errors import Denied, is_closed
from .listing import Lister

# What is plainly at work has seldom failed, so its events are not worth a request in every round.
SECONDS_BETWEEN_ROUTINE_READS = 8


class Events:
    """Those of one type of entity."""

    def __init__(self, lister: Lister, entity: str, actions: Collection[str]) -> None:
        self._lister = lister
        self._conditions: list[Row] = [{"entity.type": entity}, {"+or": [{"action": action} for action in actions]}]
        self._entity, self._actions = entity, actions
        self._known: dict[int, list[Row]] = {}
        self._read_at = -math.inf
        self._denied = False

    def of(self, entity_id: int) -> list[Row]:
        """Oldest first. Empty also where they may not be read."""
        return self._known.get(entity_id, [])

    def refresh(self, urgent: Collection[int] = (), routine: Collection[int] = ()) -> None:
        now = self._lister.client.wire.runtime.now()
        is_due = routine and now >= self._read_at + SECONDS_BETWEEN_ROUTINE_READS
        if self._denied or not (urgent or is_due):
            return
        terms = [{"entity.id": each} for each in (*urgent, *routine)]
        try:
            rows = self._lister.matching("/account/events", terms, self._conditions)
        except CloudError as error:
            if not is_closed(error):
                raise
            self._denied, self._read_at = isinstance(error, Denied), now
            return
        found = defaultdict(list)
        for row in sorted(rows, key=lambda row: row["id"]):
            if row["action"] in self._actions and (row["entity"] or {}).get("type") == self._entity:
                found[row["entity"]["id"]].append(row)
        self._known.update(found)
        self._read_at = now


def is_under_way(event: Row) -> bool:
    return event["status"] in ("scheduled", "started", "in_progress")


def has_succeeded(event: Row) -> bool:
    return event["status"] in ("finished", "completed")


def has_failed(event: Row) -> bool:
    return bool(event["status"] == "failed")


def fault_of(event: Row) -> Fault:
    words = event.get("message") or "Linode gives no reason."
    return Fault(Code.PROVIDER, f"The {event['action']} job failed (event {event['id']}): {words}")
