# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads the account's events, which are the only place where Linode shows a queued or failed operation."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterable

from ..._engine.model.errors import CloudError, ErrorDetail
from ..._engine.provider.lookups import failed_read_warning
from .client import Client, Row
from .errors import Forbidden, code_of_failed_job, is_read_refused
from .listing import MAX_PAGE_SIZE, distinct

EVENTS = "/account/events"
CREATE, BOOT, SHUTDOWN = "linode_create", "linode_boot", "linode_shutdown"
REBUILD, RESIZE = "linode_rebuild", "linode_resize"
# The other operations that boot an instance. Users and Linode's watchdog start them.
LATER_BOOTS = ("linode_reboot", REBUILD, "lish_boot", "host_reboot", "lassie_reboot", "linode_poweroff_on")
INSTANCE_ACTIONS = (CREATE, BOOT, SHUTDOWN, RESIZE, *LATER_BOOTS)
# A resource that is visibly busy has seldom failed, so its events are not read for every snapshot.
SECONDS_BETWEEN_ROUTINE_READS = 8


class Events:
    """The events of one type of resource, which Linode calls an entity."""

    def __init__(self, client: Client, entity: str, actions: Collection[str]) -> None:
        self._conditions: list[Row] = [{"entity.type": entity}, {"+or": [{"action": action} for action in actions]}]
        self._client, self._entity, self._actions = client, entity, actions
        self._known: dict[int, list[Row]] = {}
        self._read_at = -math.inf
        self._forbidden: Forbidden | None = None
        self._may_combine_filters = True

    def of(self, entity_id: int) -> list[Row]:
        """The oldest event comes first. The list is also empty if the events may not be read."""
        return self._known.get(entity_id, [])

    def read(self, entity_ids: Collection[int]) -> dict[int, list[Row]]:
        """Unlike `refresh`, this always asks Linode, and fails if the events may not be read."""
        found = self._by_entity(self._read(entity_ids, ()))
        return {each: found.get(each, []) for each in entity_ids}

    def refresh(self, urgent: Collection[int] = (), routine: Collection[int] = ()) -> None:
        now = self._client.executor.runtime.now()
        is_due = routine and now >= self._read_at + SECONDS_BETWEEN_ROUTINE_READS
        if not (urgent or (is_due and not self._forbidden)):
            return
        try:
            if self._forbidden:
                raise self._forbidden
            rows = self._read(urgent, routine)
        except CloudError as error:
            if not is_read_refused(error):
                raise
            self._forbidden, self._read_at = error if isinstance(error, Forbidden) else None, now
            if urgent:
                self._known = {key: events for key, events in self._known.items() if key not in urgent}
                consequence = "an instance that is reported as stopped may have failed to boot"
                self._client.warnings.add(failed_read_warning("The account's events", consequence, error.detail))
            return
        found = self._by_entity(rows)
        self._known.update({each: found[each] for each in (*urgent, *routine) if each in found})
        self._read_at = now

    def _read(self, urgent: Collection[int], routine: Collection[int]) -> list[Row]:
        if self._may_combine_filters:
            try:
                terms = [{"entity.id": each} for each in (*urgent, *routine)]
                return self._client.lists.matching(EVENTS, terms, self._conditions)
            except CloudError as error:
                if isinstance(error, Forbidden) or not is_read_refused(error):
                    raise
                self._may_combine_filters = False
        return self._read_with_simple_filters(urgent)

    def _read_with_simple_filters(self, urgent: Collection[int]) -> list[Row]:
        """Reads the newest page, and then older events for each entity, as Linode's own clients do."""
        newest = self._client.page(EVENTS, 1, MAX_PAGE_SIZE, {"+order_by": "created", "+order": "desc"})
        found = self._by_entity(newest["data"])
        complete = {each for each, events in found.items() if events[0]["action"] == f"{self._entity}_create"}
        histories = self._client.executor.map(
            lambda each: self._client.lists.every(EVENTS, {"entity.type": self._entity, "entity.id": each}),
            set(urgent) - complete if newest["pages"] > 1 else (),
        )
        return distinct([row for rows in (newest["data"], *histories) for row in rows])

    def _by_entity(self, rows: Iterable[Row]) -> dict[int, list[Row]]:
        found = defaultdict(list)
        for row in sorted(rows, key=lambda row: row["id"]):
            if row["action"] in self._actions and (row["entity"] or {}).get("type") == self._entity:
                found[row["entity"]["id"]].append(row)
        return found


def last_id(events: Iterable[Row]) -> int:
    return max((event["id"] for event in events), default=0)


def is_in_progress(event: Row) -> bool:
    return event["status"] in ("scheduled", "started", "in_progress")


def has_succeeded(event: Row) -> bool:
    return event["status"] in ("finished", "completed")


def error_of_event(event: Row) -> ErrorDetail | None:
    reason = event.get("message") or "Linode gives no reason."
    message = f"The {event['action']} operation failed (event {event['id']}): {reason}"
    return ErrorDetail(code_of_failed_job(reason), message) if event["status"] == "failed" else None
