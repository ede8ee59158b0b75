# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The account's events: the only place where Linode tells of a job that is queued or has failed."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterable

from ..._engine.model.errors import CloudError, Code, ErrorDetail
from .client import Row
from .errors import Denied, is_closed
from .listing import LARGEST_PAGE, Lister

EVENTS = "/account/events"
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
        self._denied: Denied | None = None
        self._may_combine = True

    def of(self, entity_id: int) -> list[Row]:
        """Oldest first. Empty also where they may not be read."""
        return self._known.get(entity_id, [])

    def refresh(self, urgent: Collection[int] = (), routine: Collection[int] = ()) -> None:
        now = self._lister.client.executor.runtime.now()
        is_due = routine and now >= self._read_at + SECONDS_BETWEEN_ROUTINE_READS
        if not (urgent or (is_due and not self._denied)):
            return
        try:
            if self._denied:
                raise self._denied
            rows = self._read(urgent, routine)
        except CloudError as error:
            if not is_closed(error):
                raise
            self._denied, self._read_at = error if isinstance(error, Denied) else None, now
            if urgent:
                self._known = {key: events for key, events in self._known.items() if key not in urgent}
                self._lister.client.executor.warnings.add(
                    "The account's events could not be read, so an instance that counts as stopped may have failed "
                    f"to boot. Linode said: {error.detail.message}"
                )
            return
        found = self._by_entity(rows)
        self._known.update({each: found[each] for each in (*urgent, *routine) if each in found})
        self._read_at = now

    def _read(self, urgent: Collection[int], routine: Collection[int]) -> list[Row]:
        if self._may_combine:
            try:
                terms = [{"entity.id": each} for each in (*urgent, *routine)]
                return self._lister.matching(EVENTS, terms, self._conditions)
            except CloudError as error:
                if isinstance(error, Denied) or not is_closed(error):
                    raise
                self._may_combine = False
        return self._read_plainly(urgent)

    def _read_plainly(self, urgent: Collection[int]) -> list[Row]:
        """With only the filters that Linode's own clients send: the newest page, and older histories one by one."""
        newest = self._lister.client.page(EVENTS, 1, LARGEST_PAGE, {"+order_by": "created", "+order": "desc"})
        found = self._by_entity(newest["data"])
        whole = {each for each, events in found.items() if events[0]["action"] == f"{self._entity}_create"}
        histories = self._lister.client.executor.map(
            lambda each: self._lister.every(EVENTS, {"entity.type": self._entity, "entity.id": each}),
            set(urgent) - whole if newest["pages"] > 1 else (),
        )
        return list({row["id"]: row for rows in (newest["data"], *histories) for row in rows}.values())

    def _by_entity(self, rows: Iterable[Row]) -> dict[int, list[Row]]:
        found = defaultdict(list)
        for row in sorted(rows, key=lambda row: row["id"]):
            if row["action"] in self._actions and (row["entity"] or {}).get("type") == self._entity:
                found[row["entity"]["id"]].append(row)
        return found


def is_under_way(event: Row) -> bool:
    return event["status"] in ("scheduled", "started", "in_progress")


def has_succeeded(event: Row) -> bool:
    return event["status"] in ("finished", "completed")


def has_failed(event: Row) -> bool:
    return bool(event["status"] == "failed")


def fault_of(event: Row) -> ErrorDetail:
    words = event.get("message") or "Linode gives no reason."
    return ErrorDetail(Code.PROVIDER, f"The {event['action']} job failed (event {event['id']}): {words}")
