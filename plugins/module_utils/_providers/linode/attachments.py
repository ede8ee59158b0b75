# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The reads that the handlers for volumes and reserved addresses share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import Code, ErrorDetail
from ..._engine.model.marks import owner_key
from ..._engine.model.observed import NOT_AN_INSTANCE, Attachment, Instance, Kind
from ..._engine.provider.interface import Scope
from ..._engine.provider.lookups import BadReferenceError
from .client import Client, Row
from .errors import Forbidden
from .marks import mark_in


class AttachmentReader(ABC):
    kind: Kind
    path: str

    def __init__(self, client: Client, is_launch: bool) -> None:
        self._client = client
        # A teardown or a read lists every kind, even those that the user never had and that the token has no scope for.
        self._may_skip = not is_launch

    def list(self, scope: Scope, instances: Sequence[Instance]) -> Sequence[Attachment]:
        try:
            rows = self._list_rows(scope, instances)
        except Forbidden:
            ours = [each for each in instances if scope.names is not None or _is_in_deployment(each, scope)]
            if not self._may_skip or any(self._client.executor.map(self._would_leave_behind, ours)):
                raise
            self._client.warnings.add(f"The token may not list {self.kind.plural}, so the task cannot find any.")
            return []
        self._may_skip = False
        ids = {each.id for each in instances}
        owners = None if scope.names is None else {owner_key(scope.location or "", name) for name in scope.names}

        def is_in_scope(row: Row) -> bool:
            mark = mark_in(row.get("tags") or ())  # An address that is not reserved may have no tags.
            return str(row.get("linode_id")) in ids or (mark is not None and (owners is None or mark.owner in owners))

        return self._from_rows([row for row in rows if scope.location in (None, row["region"]) and is_in_scope(row)])

    def get(self, location: str, resource_id: str) -> Attachment | None:
        row = self._client.find_in_region(location, self.path, resource_id)
        return next(iter(self._from_rows([row])), None) if row else None

    def _usable_source(self, desired: DesiredInstance, source: str, row: Row) -> Attachment:
        if row["region"] != desired.location:
            message = f"The {self.kind.value} {source!r} is in {row['region']}, not in {desired.location}."
            raise BadReferenceError(
                ErrorDetail(Code.NOT_FOUND, message, "An instance can use it only in its own region.")
            )
        return self._from_rows([row])[0]

    def _attachment(self, row: Row, **fields: Any) -> Attachment:
        mark = mark_in(row["tags"])
        return Attachment(kind=self.kind, location=row["region"], mark=mark, attached_to=attached_to(row), **fields)

    def _would_leave_behind(self, instance: Instance) -> bool:
        with suppress(Forbidden):
            return self._may_have_ours(instance)
        return False

    @abstractmethod
    def _may_have_ours(self, instance: Instance) -> bool:
        """Asks the instance itself whether it has an attachment of this kind that a teardown may have to delete."""

    @abstractmethod
    def _list_rows(self, scope: Scope, instances: Sequence[Instance]) -> Sequence[Row]: ...

    @abstractmethod
    def _from_rows(self, rows: Sequence[Row]) -> Sequence[Attachment]: ...


def _is_in_deployment(instance: Instance, scope: Scope) -> bool:
    return instance.mark is not None and scope.deployment in (None, instance.mark.deployment)


def attached_to(row: Row) -> tuple[str, ...]:
    if row.get("linode_id"):
        return (str(row["linode_id"]),)
    user = row.get("assigned_entity")  # A NodeBalancer can also use a reserved address.
    return (str(user["id"]) if user["type"] == "linode" else NOT_AN_INSTANCE,) if user else ()
