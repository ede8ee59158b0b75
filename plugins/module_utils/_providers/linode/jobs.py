# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Starts a reboot, resize or rebuild, and follows it in the events, because Linode's reply names no job."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..._engine.model.errors import CloudError, Code, Effect, ErrorDetail
from .client import INSTANCES, Client, Row
from .errors import Forbidden, before_writing
from .events import Events, error_of_event, is_in_progress, last_id

# After its event has finished, a job may take this long to show the new type and to boot the instance again.
MAX_SECONDS_TO_SETTLE = 30
INSTANCE_IS_BUSY = ErrorDetail(Code.PROVIDER, "Linode is still working on the instance.")


@dataclass(frozen=True)
class Job:
    instance_id: int
    action: str
    after_event: int  # The id of the instance's last event before the request.
    final_status: str
    final_type: str | None = None

    def events_in(self, events: Sequence[Row]) -> list[Row]:
        """The job's own event, and those that follow it, such as a boot. Empty until Linode shows the job."""
        own = (each["id"] for each in events if each["id"] > self.after_event and each["action"] == self.action)
        first = min(own, default=None)
        return [each for each in events if first is not None and each["id"] >= first]


class Jobs:
    def __init__(self, client: Client, events: Events) -> None:
        self._client, self._events = client, events
        self._sent: dict[tuple[int, str], Job] = {}
        self._finished_at: dict[Job, float] = {}

    def read_events(self, instance_id: int) -> list[Row]:
        try:
            with before_writing():
                return self._events.read([instance_id])[instance_id]
        except Forbidden as error:
            message = f"Only events show how a restart, resize or replacement ends. Linode said: {error.detail.message}"
            raise CloudError(replace(error.detail, message=message, hint="Add the scope events:read_only.")) from None

    def start(self, instance_id: int, verb: str, body: Row, final_status: str) -> Job:
        """Linode has no idempotency keys. If an earlier attempt has an event, this returns that job instead."""
        events, action = self.read_events(instance_id), f"linode_{verb}"
        earlier = self._sent.get((instance_id, action))
        if earlier and earlier.events_in(events):
            return earlier
        if any(map(is_in_progress, events)):
            raise CloudError(INSTANCE_IS_BUSY, Effect.BUSY)
        job = Job(instance_id, action, last_id(events), final_status, body.get("type"))
        try:
            self._client.write("post", f"{INSTANCES}/{instance_id}/{verb}", body)
        except CloudError as error:
            if error.effect is Effect.OUTCOME_UNKNOWN:
                self._sent[instance_id, action] = job
            raise
        self._sent[instance_id, action] = job
        return job

    def poll(self, jobs: Sequence[Job]) -> Mapping[Job, CloudError | None]:
        are_working = self._client.executor.map(self._is_working, jobs)
        jobs = [job for job, is_working in zip(jobs, are_working, strict=True) if not is_working]
        events = self._events.read({job.instance_id for job in jobs}) if jobs else {}
        finished: dict[Job, CloudError | None] = {}
        for job in jobs:
            own = job.events_in(events[job.instance_id])
            if not own or any(map(is_in_progress, own)):
                continue
            if error := _error_in(own):
                finished[job] = CloudError(error)
            elif self._has_settled(job):
                finished[job] = None
        return finished

    def _is_working(self, job: Job) -> bool:
        """Spares a read of the events, which have a low rate limit. If the job fails, a snapshot's events show it."""
        if not any(map(is_in_progress, job.events_in(self._events.of(job.instance_id)))):
            return False
        row = self._client.find(f"{INSTANCES}/{job.instance_id}")
        return row is not None and row["status"] != job.final_status

    def _has_settled(self, job: Job) -> bool:
        now, row = self._client.executor.runtime.now(), self._client.find(f"{INSTANCES}/{job.instance_id}")
        is_as_wanted = row is None or (row["status"] == job.final_status and job.final_type in (None, row["type"]))
        return is_as_wanted or now >= self._finished_at.setdefault(job, now) + MAX_SECONDS_TO_SETTLE


def _error_in(events: Sequence[Row]) -> ErrorDetail | None:
    own = events[0]
    if own["status"] == "canceled":
        return ErrorDetail(Code.PROVIDER, f"The {own['action']} operation was cancelled (event {own['id']}).")
    return error_of_event(own) or error_of_event(events[-1])
