# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The handler for block storage volumes."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from ..._engine.model.desired import DesiredAttachment, DesiredInstance
from ..._engine.model.errors import CloudError, Code, Effect, ErrorDetail
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Attachment, Instance, Kind, Resource, Status
from ..._engine.provider.interface import Scope, WriteResult
from ..._engine.provider.lookups import pick
from ..._names.derive import LINODE_VOLUME, NAME_ATTEMPTS, derive_name
from .attachments import AttachmentReader, attached_to
from .client import VOLUMES, Client, Row
from .errors import before_writing, is_read_refused
from .events import Events, error_of_event, last_id
from .listing import distinct, has_tag
from .marks import mark_in, search_tag, store_mark, tags_of

_BUSY_STATUSES = ("creating", "resizing", "migrating", "key_rotating")
_NEEDS_SUPPORT = ErrorDetail(Code.PROVIDER, "The volume's status is contact_support.", "Open a ticket with Linode.")


class VolumeResize(NamedTuple):
    volume_id: int
    after_event: int  # The id of the volume's last resize event before the request.


class Volumes(AttachmentReader):
    kind, path = Kind.VOLUME, VOLUMES

    def __init__(self, client: Client, is_launch: bool) -> None:
        super().__init__(client, is_launch)
        self._events = Events(client, "volume", ("volume_create", "volume_attach"))
        self._resize_events = Events(client, "volume", ("volume_resize",))
        self._is_running: dict[str, bool] = {}  # By instance id.
        # For each instance that has been searched, the labels of its volumes that lack the deployment's tag.
        self._untagged_labels: dict[str, set[str]] = {}
        self._taken_labels: set[str] = set()
        self._listing = threading.Lock()
        self._all_rows: Sequence[Row] = ()

    def is_copy(self, desired: DesiredInstance, volume: Attachment) -> bool:
        return volume.mark is not None and volume.name not in _labels(desired, volume.mark)

    def find_source(self, desired: DesiredInstance, source: str) -> Attachment:
        """A label starts with a letter, so digits are an id."""
        row = self._client.find(f"{VOLUMES}/{source}") if re.fullmatch("[0-9]{1,18}", source) else None
        if row is None:
            with self._listing:  # One list serves every name.
                self._all_rows = self._all_rows or self._client.lists.every(VOLUMES)
            row = dict(pick("volume", source, self._all_rows, "label"))
        return self._usable_source(desired, source, row)

    def create(
        self, desired: DesiredInstance, wanted: DesiredAttachment, mark: Mark, instance: Instance | None, key: str
    ) -> WriteResult:
        label = next(each for each in _labels(desired, mark) if each not in self._taken_labels)
        body = {"label": label, "region": desired.location, "size": wanted.size, "tags": tags_of(mark)}
        try:
            return WriteResult(str(self._client.create(VOLUMES, body)["id"]))
        except CloudError as error:
            if error.detail.code is Code.CONFLICT and self._is_taken(label, mark, instance):
                self._taken_labels.add(label)
                raise CloudError(error.detail, Effect.BUSY) from error
            raise

    def attach(
        self, desired: DesiredInstance, wanted: DesiredAttachment, attachment: Attachment, instance: Instance, key: str
    ) -> WriteResult:
        return self._client.write("post", f"{VOLUMES}/{attachment.id}/attach", {"linode_id": int(instance.id)})

    def detach(self, attachment: Attachment, instance: Instance, key: str) -> WriteResult:
        return self._client.write("post", f"{VOLUMES}/{attachment.id}/detach")

    def delete(self, resource: Resource, key: str) -> WriteResult:
        return self._client.write("delete", f"{VOLUMES}/{resource.id}")

    def set_mark(self, resource: Resource, mark: Mark, key: str) -> WriteResult:
        return store_mark(self._client, f"{VOLUMES}/{resource.id}", resource.mark, mark)

    def grow(self, volume: Attachment, size: int, key: str) -> WriteResult:
        volume_id = int(volume.id)
        with before_writing():
            events = self._read_resize_events([volume_id]).get(volume_id, [])
        self._client.write("post", f"{VOLUMES}/{volume_id}/resize", {"size": size})
        return WriteResult(operation=VolumeResize(volume_id, last_id(events)))

    def poll(self, resizes: Sequence[VolumeResize]) -> Mapping[VolumeResize, CloudError | None]:
        """A volume shows its new size at once, so only its status tells that the resize has ended."""
        rows = self._client.executor.map(lambda each: self._client.find(f"{VOLUMES}/{each.volume_id}"), resizes)
        events = self._read_resize_events([each.volume_id for each in resizes]) if resizes else {}
        finished: dict[VolumeResize, CloudError | None] = {}
        for resize, row in zip(resizes, rows, strict=True):
            own = [each for each in events.get(resize.volume_id, []) if each["id"] > resize.after_event]
            if own and (error := error_of_event(own[-1])):
                finished[resize] = CloudError(error)
            elif row is None or row["status"] != "resizing":
                finished[resize] = None
        return finished

    def _read_resize_events(self, volume_ids: Sequence[int]) -> Mapping[int, Sequence[Row]]:
        try:
            return self._resize_events.read(volume_ids)
        except CloudError as error:
            if not is_read_refused(error):
                raise
            return {}

    def _is_taken(self, label: str, wanted: Mark, instance: Instance | None) -> bool:
        """The label is not taken if an earlier attempt or a concurrent run created the very volume that is wanted."""

        def is_usable(row: Row) -> bool:
            mark = mark_in(row["tags"])
            purpose = mark and (mark.deployment, mark.owner, mark.volume_name)
            is_free = set(attached_to(row)) <= {instance and instance.id}
            return is_free and purpose == (wanted.deployment, wanted.owner, wanted.volume_name)

        with before_writing():
            rows = self._client.lists.matching(VOLUMES, [{"label": label}])
        return any(row["label"].lower() == label and not is_usable(row) for row in rows)

    def _may_have_ours(self, instance: Instance) -> bool:
        return any(mark_in(row["tags"]) for row in self._rows_of_instance(instance.id))

    def _list_rows(self, scope: Scope, instances: Sequence[Instance]) -> Sequence[Row]:
        """Volumes cannot be filtered by instance, so an instance from an earlier run is searched only once."""
        self._is_running.update({each.id: each.status is Status.RUNNING for each in instances})
        lists = self._client.lists
        if scope.names is None or scope.deployment is None:
            return lists.every(VOLUMES)
        tag = search_tag("deployment", scope.deployment)
        older = [each for each in instances if not (scope.run and each.mark and each.mark.run == scope.run)]
        unsearched: dict[str, set[str]] = {each.id: set() for each in older if each.id not in self._untagged_labels}
        rows = lists.every_within(VOLUMES, 1 + len(unsearched)) if unsearched else None
        if rows is None:
            labels = [{"label": label} for each in instances for label in self._untagged_labels.get(each.id, ())]
            attached = self._client.executor.map(self._rows_of_instance, unsearched)
            rows = [*lists.tagged(VOLUMES, tag), *lists.matching(VOLUMES, labels), *chain(*attached)]
        for row in rows:
            if str(row["linode_id"]) in unsearched and not has_tag(row, tag):
                unsearched[str(row["linode_id"])].add(row["label"])
        self._untagged_labels.update(unsearched)
        return distinct(rows)

    def _rows_of_instance(self, instance_id: str) -> Sequence[Row]:
        return self._client.unless_deleted(instance_id, self._client.lists.every, "volumes") or []

    def _from_rows(self, rows: Sequence[Row]) -> Sequence[Attachment]:
        self._events.refresh(routine=[row["id"] for row in rows if self._is_busy(row)])
        return [self._from_row(row) for row in rows]

    def _is_busy(self, row: Row) -> bool:
        # An attached volume is certain to become ready only if its instance is running.
        is_attaching = self._is_running.get(str(row["linode_id"]), False) and row.get("io_ready") is False
        return row["status"] in _BUSY_STATUSES or is_attaching

    def _from_row(self, row: Row) -> Attachment:
        events, error = self._events.of(row["id"]), None
        if row["status"] == "contact_support":
            error = _NEEDS_SUPPORT
        elif self._is_busy(row) and events:
            error = error_of_event(events[-1])
        elif row["status"] not in ("active", "deleting", *_BUSY_STATUSES):
            warning = f"The volume {row['label']!r} has the unknown status {row['status']!r}, and may not be usable."
            self._client.warnings.add(warning)
        return self._attachment(
            row,
            id=str(row["id"]),
            name=row["label"],
            created_at=row["created"],
            busy=self._is_busy(row) and error is None,
            deleting=row["status"] == "deleting",
            health_error=error,
            size=row["size"],
        )


def _labels(desired: DesiredInstance, mark: Mark) -> Iterator[str]:
    """The labels that the volume may get, in the order to try them."""
    salts = (f"{mark.deployment}/{desired.location}/{attempt}" for attempt in range(NAME_ATTEMPTS))
    return (derive_name(LINODE_VOLUME, desired.name, mark.volume_name or "", salt=salt) for salt in salts)
