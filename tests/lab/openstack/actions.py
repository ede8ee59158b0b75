"""Nova's record of what was done to each server, which it serves as `os-instance-actions`."""

from __future__ import annotations

from ..history import Row
from .api import Call
from .state import State


class Action:
    """One request in the record. Of the events that Nova adds to it, the simulator has only the last."""

    def __init__(self, state: State, call: Call, server_id: str, name: str, event: str) -> None:
        self._state = state
        now = state.timestamp(precise=True)
        self._event: Row = {"event": event, "start_time": now, "finish_time": None, "result": None}
        self._row: Row = {
            "action": name,
            "instance_uuid": server_id,
            "request_id": call.request_id,
            "user_id": call.user.id,
            "project_id": call.user.project_id,
            "start_time": now,
            "updated_at": now,
            "message": None,
            "events": [self._event],
        }
        state.actions[server_id].append(self._row)

    def finish(self) -> None:
        self._row["updated_at"] = now = self._state.timestamp(precise=True)
        self._event.update(finish_time=now, result="Success")

    def fail(self, event: str | None = None) -> None:
        """Nova says that the action failed, but not why."""
        self.finish()
        self._event.update(result="Error", event=event or self._event["event"])
        self._row["message"] = "Error"
