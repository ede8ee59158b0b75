# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reboots, resizes and rebuilds a server. Nova's log of instance actions tells how each of them ended."""

from __future__ import annotations

from collections.abc import Callable, Sequence, Set
from functools import partial

from ..._engine.model.errors import CloudError, Code, Effect, ErrorDetail
from ..._engine.model.marks import RollStage
from ..._engine.model.observed import Instance
from ..._engine.provider.interface import WriteResult
from ..._engine.provider.lookups import Lookup
from .client import COMPUTE, Client, Row
from .errors import CONFIRM_RESIZE_HINT, boot_error
from .operations import Operation, before_write

VERIFY_RESIZE = "VERIFY_RESIZE"
FIRST_BOOT_DISK = "first"
# A resize has these events only after Nova has found a host.
EVENTS_AFTER_SCHEDULING = ("compute_resize_instance", "compute_finish_resize")
ASK_OPERATOR = "The cloud's operator can find the cause by the request id."
OTHER_RESIZE = ErrorDetail(
    Code.CONFLICT,
    "The server waits for someone to confirm a resize or migration that this task does not ask for.",
    CONFIRM_RESIZE_HINT,
)

NewAction = Callable[[], Row]  # Reads the log's entry for a request. It is empty if the log does not show one.


def is_working(server: Row) -> bool:
    """Saving an image of the server can take hours, and changes nothing that we read."""
    task = server.get("OS-EXT-STS:task_state")
    return bool(task) and not str(task).startswith("image_")


def was_resized_in_roll(server: Instance) -> bool:
    """Nova refuses a new mark while a resize waits to be confirmed, so the roll began before that resize."""
    return server.raw["status"] == VERIFY_RESIZE and server.roll is not None and server.roll.stage is RollStage.BEGUN


class ServerActions:
    def __init__(self, client: Client) -> None:
        self._client = client
        # By idempotency key: the request ids that the log held before a request whose reply was lost.
        self._before_lost_reply: dict[str, Set[str]] = {}

    def reboot(self, server: Instance, key: str) -> WriteResult:
        action = self._send(server, {"reboot": {"type": "SOFT"}}, key)
        return WriteResult(operation=self._operation(server, is_working, lambda row: _error(row, action())))

    def rebuild(self, server: Instance, fields: Row, microversion: int | None, key: str) -> WriteResult:
        action = self._send(server, {"rebuild": fields}, key, microversion)
        return WriteResult(operation=self._operation(server, is_working, lambda row: _error(row, action())))

    def resize(self, server: Instance, flavor_id: str, key: str) -> WriteResult:
        action = self._send(server, {"resize": {"flavorRef": flavor_id}}, key)
        operation = self._operation(server, is_working, partial(self._resize_error, server.raw["flavor"], action))
        return WriteResult(operation=operation, again=True)

    def confirm_resize(self, server: Instance, key: str) -> WriteResult:
        with before_write():
            log = self._log_if_allowed(server.id)
        last = _newest(log, "resize", "migrate", "confirmResize")
        if last.get("action") == "migrate":
            raise CloudError(OTHER_RESIZE)
        if last.get("action") == "confirmResize" and not _has_failed(last):
            # An interrupted run has sent it, and Nova is still working.
            action: NewAction = partial(self._new_action, server.id, "confirmResize", set())
        else:
            action = self._send(server, {"confirmResize": None}, key)

        def is_running(row: Row) -> bool:
            """Nova sets no task_state while it confirms."""
            return row["status"] == VERIFY_RESIZE and not _has_failed(action())

        return WriteResult(operation=self._operation(server, is_running, lambda row: _error(row, action())))

    def boot_disk(self, server: Instance) -> str:
        """Identifies the last rebuild. `launched_at` cannot, because a resize or an unshelve moves it too."""
        last = _newest(self._log(server.id), "rebuild")
        if _has_failed(last) and server.roll and server.roll.boot_disk:
            return ""  # The server may show the new image all the same.
        return str(last["request_id"])[-12:].lower() if last else FIRST_BOOT_DISK

    def _send(self, server: Instance, body: Row, key: str, microversion: int | None = None) -> NewAction:
        """Nova has no idempotency key. After a lost reply, the log shows whether the request arrived."""
        (name,) = body
        with before_write():
            log = self._log_if_allowed(server.id)
        known = self._before_lost_reply.get(key, {each["request_id"] for each in log})
        if not _newest([each for each in log if each["request_id"] not in known], name):
            try:
                self._client.write(COMPUTE, "POST", f"/servers/{server.id}/action", body, microversion=microversion)
            except CloudError as error:
                if error.effect is Effect.OUTCOME_UNKNOWN:
                    self._before_lost_reply[key] = known
                raise
        return partial(self._new_action, server.id, name, known)

    def _operation(
        self, server: Instance, is_running: Callable[[Row], bool], error: Callable[[Row], ErrorDetail | None]
    ) -> Operation:
        return Operation(partial(self._client.find, COMPUTE, "servers", server.id), is_running, error)

    def _resize_error(self, old_flavor: Row, new_action: NewAction, server: Row) -> ErrorDetail | None:
        """If no host has room, the server only returns to its old status, with no fault."""
        if server["status"] == "ERROR":
            return boot_error(server)
        if server["status"] == VERIFY_RESIZE or server["flavor"] != old_flavor:  # A cloud can confirm by itself.
            return None
        action = new_action()
        if action and self._had_found_host(server["id"], action):
            message = "Nova found a host for the new flavor, but the resize failed or someone reverted it."
            return ErrorDetail(Code.PROVIDER, message, ASK_OPERATOR, action["request_id"])
        message = "Nova found no host for the new flavor, so the server keeps its old one."
        return ErrorDetail(Code.CAPACITY, message, None, action.get("request_id"))

    def _had_found_host(self, server_id: str, action: Row) -> bool:
        path = f"/servers/{server_id}/os-instance-actions/{action['request_id']}"
        events = Lookup.of(lambda: self._client.get(COMPUTE, path)["instanceAction"].get("events")).value or ()
        return any(event["event"] in EVENTS_AFTER_SCHEDULING for event in events)

    def _new_action(self, server_id: str, name: str, known: Set[str]) -> Row:
        return _newest([each for each in self._log_if_allowed(server_id) if each["request_id"] not in known], name)

    def _log(self, server_id: str) -> list[Row]:
        """Newest first. Compute 2.1 returns it whole, where later microversions return pages."""
        return list(self._client.get(COMPUTE, f"/servers/{server_id}/os-instance-actions", 1)["instanceActions"])

    def _log_if_allowed(self, server_id: str) -> list[Row]:
        try:
            return self._log(server_id)
        except CloudError as error:
            if error.detail.code not in (Code.AUTH, Code.NOT_FOUND):
                raise
            return []


def _newest(log: Sequence[Row], *names: str) -> Row:
    return next((each for each in log if each["action"] in names), {})


def _has_failed(action: Row) -> bool:
    return bool(action.get("message"))


def _error(server: Row, action: Row) -> ErrorDetail | None:
    if server["status"] == "ERROR":
        return boot_error(server)
    if not _has_failed(action):
        return None
    message = f"Nova accepted the server's {action['action']} action, but the action failed."
    return ErrorDetail(Code.PROVIDER, message, ASK_OPERATOR, action["request_id"])
