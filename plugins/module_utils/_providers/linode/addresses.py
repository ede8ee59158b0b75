# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The handler for reserved addresses. An address is its own id."""

from __future__ import annotations

from collections.abc import Sequence

from ..._engine.model.desired import DesiredAttachment, DesiredInstance
from ..._engine.model.errors import CloudError, Effect, ErrorDetail
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Attachment, Instance, Kind, Resource
from ..._engine.provider.interface import Scope, WriteResult
from ..._engine.provider.lookups import not_found
from .attachments import AttachmentReader, attached_to
from .client import INSTANCES, IPS, RESERVED_IPS, TAGS, Client, Row, without_empty
from .interfaces import has_linode_interfaces
from .marks import mark_in, tags_of, user_tags


def confirm_mark(client: Client, address: Attachment) -> None:
    """A list can still show a released address, whose number may since have been reserved for another instance."""
    client.read_again(f"{IPS}/{address.id}", lambda row: _has_mark(row, address))


def _has_mark(row: Row, address: Attachment) -> bool:
    mark = mark_in(row.get("tags") or ())
    return address.mark is None or (mark is not None and mark.owner == address.mark.owner)


class Addresses(AttachmentReader):
    kind, path = Kind.ADDRESS, IPS

    def find_source(self, desired: DesiredInstance, source: str) -> Attachment:
        row = self._client.find(f"{IPS}/{source}")
        if row is None or not row.get("reserved"):
            rows = self._client.lists.every(IPS, {"reserved": True, "region": desired.location})
            free = (each["address"] for each in rows if each.get("reserved") and not attached_to(each))
            raise not_found("reserved address", source, free)
        return self._usable_source(desired, source, row)

    def create(
        self, desired: DesiredInstance, wanted: DesiredAttachment, mark: Mark, instance: Instance | None, key: str
    ) -> WriteResult:
        reply = self._client.create(RESERVED_IPS, {"region": desired.location, "tags": tags_of(mark)})
        try:
            self._add_missing_tags(reply, mark)
        except CloudError as error:
            self._release_unmarked(reply["address"], error)
        return WriteResult(reply["address"])

    def attach(
        self, desired: DesiredInstance, wanted: DesiredAttachment, attachment: Attachment, instance: Instance, key: str
    ) -> WriteResult:
        if not has_linode_interfaces(instance.raw.row):
            confirm_mark(self._client, attachment)
            body = {"type": "ipv4", "public": True, "address": attachment.id}
            return self._client.write("post", f"{INSTANCES}/{instance.id}/ips", body)
        # Only this request is documented for Linode interfaces. It would take the address away from another instance.
        self._client.read_again(
            f"{IPS}/{attachment.id}", lambda row: set(attached_to(row)) <= {instance.id} and _has_mark(row, attachment)
        )
        assignment = {"address": attachment.id, "linode_id": int(instance.id)}
        return self._client.write("post", f"{IPS}/assign", {"region": instance.location, "assignments": [assignment]})

    def detach(self, attachment: Attachment, instance: Instance, key: str) -> WriteResult:
        return self._client.write("delete", f"{INSTANCES}/{instance.id}/ips/{attachment.id}")

    def delete(self, resource: Resource, key: str) -> WriteResult:
        return self._client.write("delete", f"{RESERVED_IPS}/{resource.id}")

    def set_mark(self, resource: Resource, mark: Mark, key: str) -> WriteResult:
        row = self._client.read_again(f"{IPS}/{resource.id}", lambda row: mark_in(row["tags"]) in (resource.mark, mark))
        self._client.write("put", f"{RESERVED_IPS}/{resource.id}", {"tags": [*user_tags(row["tags"]), *tags_of(mark)]})
        self._add_missing_tags(self._client.get(f"{IPS}/{resource.id}"), mark)
        return WriteResult()

    def _add_missing_tags(self, row: Row, mark: Mark) -> None:
        """Linode's reference says that an address accepts only existing tags. This request creates and applies one."""
        for tag in set(tags_of(mark)) - set(map(str.lower, row["tags"])):
            self._client.write("post", TAGS, {"label": tag, "reserved_ipv4_addresses": [row["address"]]})

    def _release_unmarked(self, address: str, cause: CloudError) -> None:
        """No later task would find the address. If the release fails, this returns so that the engine gets the id."""
        failure = "could not be tagged with its ownership mark"
        try:
            self._client.write("delete", f"{RESERVED_IPS}/{address}")
        except CloudError:
            warning = f"The reserved address {address} {failure}, and could not be released."
            self._client.warnings.add(f"{warning} It is billed until you release it.")
            return
        message = f"A new reserved address {failure}, so it was released. Linode said: {cause.detail.message}"
        detail = ErrorDetail(cause.detail.code, message, "To tag an address, the token needs account:read_write.")
        effect = Effect.BUSY if cause.effect is Effect.OUTCOME_UNKNOWN else cause.effect
        raise CloudError(detail, effect, cause.retry_after)

    def _may_have_ours(self, instance: Instance) -> bool:
        ips = self._client.unless_deleted(instance.id, self._client.get, "ips") or {}
        return any(row.get("reserved") for row in ips.get("ipv4", {}).get("public", ()))

    def _list_rows(self, scope: Scope, instances: Sequence[Instance]) -> Sequence[Row]:
        return self._client.lists.every(IPS, without_empty({"reserved": True, "region": scope.location}))

    def _from_rows(self, rows: Sequence[Row]) -> Sequence[Attachment]:
        """The rows can include ordinary addresses, because Linode is known to ignore some filters on this list."""
        return [
            self._attachment(row, id=row["address"], name=row["address"], ip=row["address"])
            for row in rows
            if row.get("reserved")
        ]
