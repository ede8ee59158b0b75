"""A cloud in memory, whose work takes time and whose lists lag."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from functools import partial
from typing import Any

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.errors import (
    CloudError,
    Code,
    Effect,
    ErrorDetail,
)
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.marks import Mark
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.observed import (
    Attachment,
    Instance,
    Kind,
    Resource,
    Status,
)

from .virtual_time import VirtualRuntime

WORK_SECONDS = 1


@dataclass(frozen=True, kw_only=True)
class Server(Instance):
    tags: tuple[str, ...] = ()
    size: str = "small"
    image: str = "old"
    shared: frozenset[str] = frozenset()  # The ids of its key and its firewall.
    wipes: int = 0
    restarts: int = 0
    is_down: bool = False  # In a restart, resize or replacement.


def refusal(code: Code, message: str, effect: Effect = Effect.REFUSED) -> CloudError:
    return CloudError(ErrorDetail(code, message), effect)


def _timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(round(seconds), timezone.utc).isoformat()


class MemoryCloud:
    def __init__(self, runtime: VirtualRuntime, lag: float = 0, boot_seconds: float = 3) -> None:
        self.runtime = runtime
        self.lag = lag
        self.boot_seconds = boot_seconds
        self.failing: set[str] = set()  # Names that never boot.
        self.full: set[str] = set()  # Locations that refuse a create, and zones in which it never boots.
        self.job_lag = 0.0  # For this long, an instance does not show that it is being taken down.
        self.sold_out: set[str] = set()  # Sizes to which a resize fails, and leaves the instance stopped.
        self._rows: dict[str, Any] = {}
        self._history: list[tuple[float, dict[str, Any]]] = [(-1, {})]
        self._due: list[tuple[float, int, Callable[[], object]]] = []
        self._serial = itertools.count(1)
        self._running_at: float | None = None

    @property
    def rows(self) -> dict[str, Any]:
        while self._running_at is None and self._due and self._due[0][0] <= self.runtime.now():
            self._running_at, _order, work = heapq.heappop(self._due)
            work()
            self._running_at = None
        return self._rows

    def listed(self, kind: Kind) -> list[Any]:
        horizon = self.runtime.now() - self.lag
        rows = self.rows
        if self.lag:
            rows = next(rows for at, rows in reversed(self._history) if at <= horizon)
        return [each for each in rows.values() if each.kind is kind]

    def settle(self) -> dict[str, Any]:
        """What is there once all work has ended and the lists have caught up."""
        self.runtime.sleep(self.boot_seconds + self.lag + 10 * WORK_SECONDS)
        return self.rows

    def after(self, seconds: float, work: Callable[[], object]) -> None:
        heapq.heappush(self._due, (self._now() + seconds, next(self._serial), work))

    def new_id(self) -> str:
        # Ids do not sort by age.
        return f"id{next(self._serial) * 7919 % 10007}"

    def add(self, resource: Resource) -> Any:
        self._commit({**self.rows, resource.id: replace(resource, created_at=_timestamp(self._now()))})
        return self._rows[resource.id]

    def change(self, resource_id: str, **fields: Any) -> None:
        if resource_id in self.rows:
            self._commit({**self._rows, resource_id: replace(self._rows[resource_id], **fields)})

    def need(self, resource_id: str) -> Any:
        if resource_id not in self.rows:
            raise refusal(Code.NOT_FOUND, f"There is no {resource_id}.")
        return self._rows[resource_id]

    def need_idle(self, resource_id: str) -> Any:
        if self.need(resource_id).busy:
            raise refusal(Code.CONFLICT, f"{resource_id} is busy.", Effect.BUSY)
        return self._rows[resource_id]

    def need_free(self, resource_id: str) -> None:
        if self.need_idle(resource_id).attached_to:
            raise refusal(Code.CONFLICT, f"{resource_id} is in use.")

    def begin(self, resource_id: str, **outcome: Any) -> None:
        self.change(resource_id, busy=True)
        self.after(WORK_SECONDS, partial(self._finish, resource_id, outcome))

    def take_down(self, server_id: str, at_once: dict[str, Any], **outcome: Any) -> None:
        """Like the real clouds, it shows some of the change at once, and keeps its status meanwhile."""
        self.change(self.need_idle(server_id).id, busy=not self.job_lag, is_down=True, **at_once)
        if self.job_lag:
            self.after(self.job_lag, partial(self.change, server_id, busy=True))
        self.after(self.job_lag + self.boot_seconds, partial(self._finish, server_id, {"is_down": False, **outcome}))

    @property
    def history(self) -> list[dict[str, Any]]:
        return [rows for _at, rows in self._history]

    def boot(self, name: str, mark: Mark, **fields: Any) -> str:
        server = self.add(Server(id=self.new_id(), name=name, mark=mark, status=Status.BUILDING, busy=True, **fields))
        outcome: dict[str, Any] = {"status": Status.RUNNING}
        if name in self.failing or server.zone in self.full:
            outcome = {
                "status": Status.ERROR,
                "never_booted": True,
                "health_error": ErrorDetail(Code.CAPACITY, "No host fits."),
            }
        self.after(self.boot_seconds, partial(self._finish, server.id, outcome))
        return str(server.id)

    def add_attachment(
        self, kind: Kind, size: int, mark: Mark | None, attached_to: tuple[str, ...] = (), location: str = ""
    ) -> str:
        desired_attachment = self.add(
            Attachment(
                kind=kind,
                id=self.new_id(),
                name=kind.value,
                mark=mark,
                size=size,
                attached_to=attached_to,
                location=location,
            )
        )
        self.begin(desired_attachment.id)
        return str(desired_attachment.id)

    def delete(self, resource_id: str) -> None:
        self.change(resource_id, busy=True, deleting=True)
        self.after(WORK_SECONDS, partial(self._remove, resource_id))

    def _finish(self, resource_id: str, outcome: dict[str, Any]) -> None:
        if resource_id in self._rows and not self._rows[resource_id].deleting:
            if any(holder not in self._rows for holder in outcome.get("attached_to", ())):
                outcome = {}
            self.change(resource_id, busy=False, **outcome)

    def _remove(self, resource_id: str) -> None:
        self._commit(
            {
                key: replace(each, attached_to=()) if resource_id in getattr(each, "attached_to", ()) else each
                for key, each in self._rows.items()
                if key != resource_id
            }
        )

    def _now(self) -> float:
        return self.runtime.now() if self._running_at is None else self._running_at

    def _commit(self, rows: dict[str, Any]) -> None:
        self._rows = rows
        self._history.append((self._now(), rows))
