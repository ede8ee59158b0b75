"""Operations: every write becomes one, and a repeated requestId gets the same one back."""

from __future__ import annotations

import re
import time
import uuid
from collections.abc import Callable
from http import HTTPStatus

from ..history import Row
from . import addresses, disks, errors, firewalls, instances, networking, standalone, updates
from .auth import ACCOUNT
from .links import ROOT, path_of
from .world import Call, Work, World, now

WRITES: dict[str, Callable[[World, Call], Work]] = {
    "instances.insert": instances.insert,
    "instances.delete": instances.delete,
    "instances.start": instances.start,
    "instances.stop": instances.stop,
    "instances.suspend": instances.suspend,
    "instances.resume": instances.resume,
    "instances.update": updates.update,
    "instances.setMachineType": updates.set_machine_type,
    "instances.setLabels": standalone.set_labels,
    "instances.setTags": instances.set_tags,
    "instances.setMetadata": instances.set_metadata,
    "instances.setDeletionProtection": instances.set_deletion_protection,
    "instances.attachDisk": disks.attach,
    "instances.detachDisk": disks.detach,
    "instances.setDiskAutoDelete": disks.set_auto_delete,
    "instances.addAccessConfig": networking.add_access_config,
    "instances.deleteAccessConfig": networking.delete_access_config,
    "disks.insert": disks.insert,
    "disks.delete": disks.delete,
    "disks.resize": disks.resize,
    "disks.setLabels": standalone.set_labels,
    "addresses.insert": addresses.insert,
    "addresses.delete": addresses.delete,
    "addresses.setLabels": standalone.set_labels,
    "firewalls.insert": firewalls.insert,
    "firewalls.patch": firewalls.patch,
    "firewalls.update": firewalls.update,
    "firewalls.delete": firewalls.delete,
}
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


class Operations:
    def __init__(self, world: World) -> None:
        self._world = world
        self._requests: dict[str, tuple[str, Call]] = {}  # By requestId: the operation's id, and what was asked.
        self.due: dict[str, float] = {}  # When each running operation ends, by its id.

    def submit(self, method: str, call: Call, complain: Callable[[str], None]) -> Row:
        world = self._world
        if earlier := self._replay(call, complain):
            return earlier
        if world.knobs.operations_in_flight is not None and len(self.due) >= world.knobs.operations_in_flight:
            raise errors.rate_limited("CONCURRENT_OPERATIONS_QUOTA_EXCEEDED")
        try:
            work = WRITES[method](world, call)
        except errors.ApiError as error:
            if not self._is_deferred(error):
                raise
            return self._begin(method, call, {"selfLink": ROOT + call.target}, 0, errors.raiser(error))
        seconds = world.knobs.operation_seconds if work.seconds is None else work.seconds
        if overtaken := world.busy.get(work.target["id"]):
            message = f"The resource '{path_of(work.target)}' was deleted while it was being created"
            self._end(
                overtaken, errors.raiser(errors.ApiError(409, "conflict", message, "RESOURCE_OPERATION_ABORTED")), []
            )
        return self._begin(method, call, work.target, seconds, work.finish, work.target, *work.also_holds)

    def _replay(self, call: Call, complain: Callable[[str], None]) -> Row | None:
        request_id = call.parameters.get("requestId")
        if request_id is not None and not (_UUID.fullmatch(request_id) and uuid.UUID(request_id).int):
            raise errors.breach(f"Invalid value for field 'requestId': '{request_id}'. Must be a non-zero UUID.")
        identifier, first = self._requests.get(request_id, ("", call))
        operation = self._world.by_id(identifier)
        if operation is None:
            return None
        if first != call:
            message = f"requestId {request_id} was already used for another request"
            if not self._world.quirks.replays_changed_request:
                raise errors.breach(message)
            complain(message)
        return None if "error" in operation and not self._world.quirks.replays_failed_operation else operation

    def _is_deferred(self, error: errors.ApiError) -> bool:
        if error.code == "QUOTA_EXCEEDED":
            return self._world.quirks.quota_fails_in_operation
        if error.status == 503:
            return False
        return bool(error.code) and self._world.quirks.conflicts_fail_in_operation

    def _begin(
        self, method: str, call: Call, target: Row, seconds: float, finish: Callable[[], object], *held: Row
    ) -> Row:
        world = self._world
        request_id = call.parameters.get("requestId")
        fields = {
            **{level: ROOT + call.scope for level in ("zone", "region") if f"/{level}s/" in call.scope},
            "operationType": method.partition(".")[2],
            "targetLink": target["selfLink"],
            "targetId": target.get("id"),
            "clientOperationId": request_id,
            "status": "RUNNING",
            "progress": 0,
            "user": ACCOUNT,
            "insertTime": now(),
            "startTime": now(),
        }
        path = f"{call.scope}/operations/operation-{time.time_ns() // 1_000_000}-{uuid.uuid4().hex}"
        operation = world.put({**world.new("operation", path, **fields), "creationTimestamp": None})
        if request_id:
            self._requests[request_id] = (operation["id"], call)
        for row in held:
            world.busy[row["id"]] = operation
        self.due[operation["id"]] = world.timeline.now() + seconds
        world.timeline.after(seconds, lambda: self._end(operation, finish, [row["id"] for row in held]))
        return operation

    def _end(self, operation: Row, finish: Callable[[], object], held: list[str]) -> None:
        world = self._world
        if self.due.pop(operation["id"], None) is None:
            return
        for identifier in held:
            del world.busy[identifier]
        outcome: Row = {}
        try:
            finish()
        except errors.ApiError as error:
            status = HTTPStatus(error.status if world.quirks.usual_operation_statuses else 400)
            cause = {"code": error.code or "INVALID_USAGE", "message": error.message}
            details = {"errorDetails": error.details} if error.details else {}
            outcome = {"httpErrorStatusCode": status.value, "httpErrorMessage": status.phrase.upper()}
            outcome["error"] = {"errors": [{**cause, **details}]}
        world.change(operation, status="DONE", progress=100, endTime=now(), **outcome)
        if not world.quirks.remembers_operations:
            world.timeline.after(3600, lambda: world.remove(operation))
