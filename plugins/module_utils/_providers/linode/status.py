# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Works out an instance's status. Linode says `offline` if it is stopped, has failed, or is waiting to boot."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone

from ..._engine.model.errors import Code, ErrorDetail
from ..._engine.model.observed import Status
from .client import INSTANCES, Client, Row
from .events import BOOT, CREATE, LATER_BOOTS, RESIZE, SHUTDOWN, Events, error_of_event, has_succeeded, is_in_progress
from .marks import is_in_roll, mark_in
from .rebuild_record import RebuildRecord

# Without a boot event, an instance this new may be offline for this many seconds before it boots.
NEW_INSTANCE_AGE, MAX_SECONDS_BEFORE_BOOT = timedelta(minutes=15), 30


@dataclass(frozen=True)
class Health:
    status: Status
    busy: bool = False
    error: ErrorDetail | None = None
    never_booted: bool = False


_BUILDING = Health(Status.BUILDING, busy=True)
_STOPPED = Health(Status.STOPPED)
_OTHER_STATUS = Health(Status.UNKNOWN, busy=True)  # Migrating, resizing, cloning, or a status that is new to us.
_SUSPENDED = ErrorDetail(Code.PROVIDER, "Linode has suspended the instance because of a billing issue.")
_BY_STATUS = {
    "provisioning": _BUILDING,
    "booting": _BUILDING,
    "running": Health(Status.RUNNING),
    "rebooting": Health(Status.RUNNING, busy=True),
    "shutting_down": Health(Status.RUNNING, busy=True),
    "offline": _STOPPED,
    "stopped": _STOPPED,
    "billing_suspension": Health(Status.ERROR, error=_SUSPENDED),
}
_DID_NOT_BOOT = ErrorDetail(
    Code.PROVIDER,
    "The instance went offline and did not boot. No event that the token can read gives the reason.",
    "See its activity feed in Cloud Manager.",
)


def health_by_status(row: Row) -> Health:
    """Reads no events, so an instance that has failed counts as stopped."""
    return _BY_STATUS.get(row["status"], _OTHER_STATUS)


class StatusResolver:
    def __init__(self, client: Client, events: Events) -> None:
        self._client, self._events = client, events
        self._seen_running: set[int] = set()
        self._offline_since: dict[int, float] = {}
        self._earlier_event: dict[int, int] = {}  # Each instance's last event when it was first seen offline.
        self._confirmed_down: set[int] = set()  # Boot events after which the instance is known to have gone offline.

    def resolve(self, rows: Sequence[Row], run: str | None) -> list[Health]:
        def ids_with(status: str) -> list[int]:
            return [row["id"] for row in rows if row["status"] == status]

        self._seen_running.update(ids_with("running"), ids_with("shutting_down"))
        rolling = [row["id"] for row in rows if is_in_roll(row)]
        # Events have a low rate limit, and add nothing while the status shows the job that is known to be in progress.
        visibly_busy = {*ids_with("rebuilding"), *ids_with("resizing"), *ids_with("booting")}.intersection(rolling)
        working = {each for each in visibly_busy if any(map(is_in_progress, self._events.of(each)))}
        urgent = {*ids_with("offline"), *rolling} - working
        self._events.refresh(sorted(urgent), routine=[*ids_with("provisioning"), *sorted(working)])
        return [(row["id"] in rolling and self._health_in_roll(row)) or self._health(row, run) for row in rows]

    def _health_in_roll(self, row: Row) -> Health | None:
        """An instance can be `running` while its job is queued, and it shows the new image after a failed rebuild."""
        events, recorded = self._events.of(row["id"]), RebuildRecord.in_mark(mark_in(row["tags"]))
        if any(map(is_in_progress, events)):
            return replace(health_by_status(row), busy=True)
        error = recorded and rebuild_error(recorded, events)
        return Health(Status.ERROR, error=error) if error else None

    def _health(self, row: Row, run: str | None) -> Health:
        # A resize says nothing about whether the instance can boot.
        events = [event for event in self._events.of(row["id"]) if event["action"] != RESIZE]
        has_booted = any(event["action"] not in (CREATE, SHUTDOWN) and has_succeeded(event) for event in events)
        create = next((event for event in events if event["action"] == CREATE), None)
        is_repaired = has_booted or any(event["action"] in LATER_BOOTS and is_in_progress(event) for event in events)
        if row["status"] in ("offline", "provisioning") and create and error_of_event(create) and not is_repaired:
            return Health(Status.ERROR, error=error_of_event(create), never_booted=True)
        if row["status"] != "offline":
            return health_by_status(row)
        last = events[-1] if events else None
        earlier_event = self._earlier_event.setdefault(row["id"], last["id"] if last else 0)
        if last and last["action"] == SHUTDOWN:
            return Health(Status.STOPPED, busy=is_in_progress(last))
        if any(map(is_in_progress, events)):
            return _BUILDING
        if last is None or last is create:
            return self._without_a_boot_event(row, run)
        # An instance that has worked before may be started again, so only a failure during this run is an error.
        if error_of_event(last) and ((create and not has_booted) or last["id"] > earlier_event):
            return Health(Status.ERROR, error=error_of_event(last))
        return self._after_boot(row, last) if has_succeeded(last) else _STOPPED

    def _after_boot(self, row: Row, boot: Row) -> Health:
        """Either the instance shut itself down, or the list of instances is older than the event."""
        if boot["id"] not in self._confirmed_down:
            fresh = self._client.find(f"{INSTANCES}/{row['id']}")
            if fresh and fresh["status"] != "offline":
                return _BY_STATUS.get(fresh["status"], _OTHER_STATUS)
            self._confirmed_down.add(boot["id"])
        return _STOPPED

    def _without_a_boot_event(self, row: Row, run: str | None) -> Health:
        """Every create request asks for a boot, so a new instance of ours is given time to boot."""
        mark = mark_in(row["tags"])
        if mark is None or mark.run is None or row["id"] in self._seen_running:
            return _STOPPED
        age = datetime.now(timezone.utc) - datetime.fromisoformat(row["created"]).replace(tzinfo=timezone.utc)
        if mark.run != run and age > NEW_INSTANCE_AGE:
            return _STOPPED
        now = self._client.executor.runtime.now()
        if now < self._offline_since.setdefault(row["id"], now) + MAX_SECONDS_BEFORE_BOOT:
            return _BUILDING
        return Health(Status.ERROR, error=_DID_NOT_BOOT) if mark.run == run else _STOPPED


def rebuild_error(recorded: RebuildRecord, events: Sequence[Row]) -> ErrorDetail | None:
    """Why the replacement's rebuild failed, unless someone has repaired and booted the instance since."""
    rebuild = recorded.rebuild_in(events)
    if rebuild is None:
        return None
    boots = (each for each in events if each["id"] > rebuild["id"] and each["action"] in (BOOT, *LATER_BOOTS))
    return None if any(map(has_succeeded, boots)) else error_of_event(rebuild)
