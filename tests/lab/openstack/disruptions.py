"""What a server's instance actions tell of its downtime and its boot disk."""

from __future__ import annotations

import math
from dataclasses import replace
from datetime import datetime, timezone

from ..cloud import Disruption
from ..history import Row

_STOPS = {"stop", "pause", "suspend", "shelve"}
_STARTS = {"start", "unpause", "resume", "unshelve", "reboot"}
# For each action that can end a disruption, the event with which the action is complete.
_LAST_EVENTS = {
    **{name: f"compute_{name}_instance" for name in (*_STARTS, "rebuild")},
    "confirmResize": "compute_confirm_resize",
    "revertResize": "compute_finish_revert_resize",
}
RELEVANT_ACTIONS = {*_STOPS, *_LAST_EVENTS, "resize"}


def boot_disk(server_id: str, rebuilds: int) -> str:
    return f"{server_id}-{rebuilds}"


def disruptions_of(name: str, actions: list[Row]) -> list[Disruption]:
    """The actions come oldest first, with their events. A resize lasts until it is confirmed or reverted."""
    found: list[Disruption] = []
    current, is_on, is_broken = None, True, False
    for action in actions:
        kind, failed = action["action"], action["message"] == "Error"
        began = _seconds(action["start_time"])
        if not current and found and began < found[-1].ended:  # As when a hard reboot overrides a soft one.
            current = replace(found.pop(), ended=math.inf)
        if not current and (kind in {"resize", "rebuild"} or (is_on and kind in {*_STOPS, "reboot"})):
            current = Disruption(name, began, math.inf, is_on, 0)
        ended = _end_of(action)
        if kind in _STOPS and not failed:
            is_on, is_broken = False, False
        elif kind == "rebuild" and failed:
            is_broken = True
        elif ended and (kind in _STARTS or (kind == "rebuild" and is_broken)):
            is_on, is_broken = True, False
        if current and ended:
            current = replace(current, wipes=current.wipes + (kind == "rebuild"))
            if is_on or not current.was_running:
                found.append(replace(current, ended=ended))
                current = None
    return [*found, current] if current else found


def _end_of(action: Row) -> float | None:
    """When the action left the server in working order, if it has. A resize that fails leaves it as it was."""
    if action["message"] == "Error":
        times = [event["finish_time"] for event in action["events"] if action["action"] == "resize"]
    else:
        last = _LAST_EVENTS.get(action["action"])
        times = [event["finish_time"] for event in action["events"] if event["event"] == last]
    return max(map(_seconds, filter(None, times)), default=None)


def _seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).replace(tzinfo=timezone.utc).timestamp()
