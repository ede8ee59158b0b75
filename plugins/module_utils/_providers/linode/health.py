# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What an instance's status means. `offline` can be stopped, failed, or the pause between creating and booting."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from ..._engine.model.errors import Code, ErrorDetail
from ..._engine.model.observed import Status
from .client import INSTANCES, Row
from .events import Events, fault_of, has_failed, has_succeeded, is_under_way
from .listing import Lister
from .marks import mark_in

CREATE, BOOT, SHUTDOWN = "linode_create", "linode_boot", "linode_shutdown"
# The other jobs that leave an instance in working order. People and Linode's watchdog start them.
LATER_BOOTS = ("linode_reboot", "linode_rebuild", "lish_boot", "host_reboot", "lassie_reboot", "linode_poweroff_on")
# Where no event tells: how long a new instance may be offline before it boots, and how long it counts as new.
LONGEST_PAUSE = 30
YOUTH = timedelta(minutes=15)


@dataclass(frozen=True)
class Health:
    status: Status
    busy: bool = False
    detail: ErrorDetail | None = None
    never_booted: bool = False


_BUILDING = Health(Status.BUILDING, busy=True)
_STOPPED = Health(Status.STOPPED)
_OTHER_WORK = Health(Status.UNKNOWN, busy=True)  # Migrating, resizing, cloning, or a status that is new to us.
_PLAIN = {
    "provisioning": _BUILDING,
    "booting": _BUILDING,
    "running": Health(Status.RUNNING),
    "rebooting": Health(Status.RUNNING, busy=True),
    "shutting_down": Health(Status.RUNNING, busy=True),
    "offline": _STOPPED,
    "stopped": _STOPPED,
    "billing_suspension": Health(
        Status.ERROR, detail=ErrorDetail(Code.PROVIDER, "The instance is suspended over billing.")
    ),
}
_NEVER_CAME_UP = ErrorDetail(
    Code.PROVIDER,
    "The instance went offline and did not boot, and no event that the token can read says why.",
    "See its activity feed in Cloud Manager.",
)


class Examiner:
    def __init__(self, lister: Lister) -> None:
        self._client = lister.client
        self._events = Events(lister, "linode", (CREATE, BOOT, SHUTDOWN, *LATER_BOOTS))
        self._seen_up: set[int] = set()
        self._offline_since: dict[int, float] = {}
        self._old_news: dict[int, int] = {}  # Each instance's last event when this run first saw it offline.
        self._confirmed_down: set[int] = set()  # Boot events after which the instance is known to have gone offline.

    def examine(self, rows: Sequence[Row], run: str | None) -> list[Health]:
        def having(status: str) -> list[int]:
            return [row["id"] for row in rows if row["status"] == status]

        self._seen_up.update(having("running"), having("shutting_down"))
        self._events.refresh(urgent=having("offline"), routine=having("provisioning"))
        return [self._health(row, run) for row in rows]

    def _health(self, row: Row, run: str | None) -> Health:
        events = self._events.of(row["id"])
        has_booted = any(event["action"] not in (CREATE, SHUTDOWN) and has_succeeded(event) for event in events)
        create = next((event for event in events if event["action"] == CREATE), None)
        is_repaired = has_booted or any(event["action"] in LATER_BOOTS and is_under_way(event) for event in events)
        if row["status"] in ("offline", "provisioning") and create and has_failed(create) and not is_repaired:
            return Health(Status.ERROR, detail=fault_of(create), never_booted=True)
        if row["status"] != "offline":
            return _PLAIN.get(row["status"], _OTHER_WORK)
        last = events[-1] if events else None
        old_news = self._old_news.setdefault(row["id"], last["id"] if last else 0)
        if last and last["action"] == SHUTDOWN:
            return Health(Status.STOPPED, busy=is_under_way(last))
        if any(map(is_under_way, events)):
            return _BUILDING
        if last is None or last is create:
            return self._without_a_boot_event(row, run)
        # An instance that has worked before may be started again, so only a failure during this run is an error.
        if has_failed(last) and ((create and not has_booted) or last["id"] > old_news):
            return Health(Status.ERROR, detail=fault_of(last))
        return self._after_boot(row, last) if has_succeeded(last) else _STOPPED

    def _after_boot(self, row: Row, boot: Row) -> Health:
        """Either it was powered off from inside, or the list of instances is older than the event."""
        if boot["id"] not in self._confirmed_down:
            fresh = self._client.find(f"{INSTANCES}/{row['id']}")
            if fresh and fresh["status"] != "offline":
                return _PLAIN.get(fresh["status"], _OTHER_WORK)
            self._confirmed_down.add(boot["id"])
        return _STOPPED

    def _without_a_boot_event(self, row: Row, run: str | None) -> Health:
        """All that we create is asked to boot, so a new instance of ours is given time to."""
        mark = mark_in(row["tags"])
        if mark is None or mark.run is None or row["id"] in self._seen_up:
            return _STOPPED
        age = datetime.now(timezone.utc) - datetime.fromisoformat(row["created"]).replace(tzinfo=timezone.utc)
        if mark.run != run and age > YOUTH:
            return _STOPPED
        now = self._client.executor.runtime.now()
        if now < self._offline_since.setdefault(row["id"], now) + LONGEST_PAUSE:
            return _BUILDING
        return Health(Status.ERROR, detail=_NEVER_CAME_UP) if mark.run == run else _STOPPED
