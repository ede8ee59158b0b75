# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reading volumes and reserved addresses."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import chain

from ..._engine.model.errors import Code, ErrorDetail
from ..._engine.model.marks import owner_key
from ..._engine.model.observed import NOT_AN_INSTANCE, Attachment, Instance, Kind, Status
from ..._engine.provider.interface import Scope
from .client import INSTANCES, IPS, VOLUMES, Row
from .errors import Denied
from .events import Events, fault_of, has_failed
from .listing import Lister
from .marks import mark_in, search_tag

PATHS = {Kind.INSTANCE: INSTANCES, Kind.VOLUME: VOLUMES, Kind.ADDRESS: IPS}
_CHANGING = ("creating", "resizing", "migrating", "key_rotating")


class Attachments:
    def __init__(self, lister: Lister) -> None:
        self._lister = lister
        self._events = Events(lister, "volume", ("volume_create", "volume_attach"))
        self._running: dict[str, bool] = {}
        self._searched: set[str] = set()  # The instances whose volumes are known.
        self._held_labels: dict[str, set[str]] = {}  # By instance: its volumes that lack the deployment's tag.
        self._readable: set[Kind] = set()
        self.wanted: set[Kind] | None = None  # None unless the task launches.

    def listed(self, scope: Scope, kind: Kind, instances: Sequence[Instance]) -> list[Attachment]:
        self._running.update({each.id: each.status is Status.RUNNING for each in instances})
        executor = self._lister.client.executor
        try:
            rows = self._volumes(scope, instances) if kind is Kind.VOLUME else self._reserved_ips(scope)
        except Denied:
            # A token needs no scope for a kind that the task does not use.
            if kind in self._readable | (self.wanted or set()):
                raise
            if self.wanted is None and any(executor.map(partial(self._holds_marked, kind), instances)):
                raise
            executor.warnings.add(f"The token may not list any {kind.value}, so the task cannot see or report one.")
            return []
        self._readable.add(kind)
        ids = {each.id for each in instances}
        owners = None if scope.names is None else {owner_key(scope.location, name) for name in scope.names}

        def matters(row: Row) -> bool:
            mark = mark_in(row["tags"])
            return str(row.get("linode_id")) in ids or (mark is not None and (owners is None or mark.owner in owners))

        return self._described(kind, [row for row in rows if row["region"] == scope.location and matters(row)])

    def get(self, kind: Kind, resource_id: str) -> Attachment | None:
        row = self._lister.client.find(f"{PATHS[kind]}/{resource_id}")
        return self._described(kind, [row])[0] if row and (kind is Kind.VOLUME or row.get("reserved")) else None

    def _reserved_ips(self, scope: Scope) -> list[Row]:
        """This list is known to ignore some filters, so its rows are checked."""
        rows = self._lister.every(IPS, {"reserved": True, "region": scope.location})
        return [row for row in rows if row.get("reserved")]

    def _volumes(self, scope: Scope, instances: Sequence[Instance]) -> list[Row]:
        """Volumes cannot be filtered by their instance, so what an older instance holds is found out once."""
        if scope.names is None:
            return self._lister.every(VOLUMES)
        tag = search_tag("deployment", scope.deployment)
        older = [each for each in instances if not (scope.run and each.mark and each.mark.run == scope.run)]
        unsearched = {each.id for each in older} - self._searched
        rows = self._lister.every_within(VOLUMES, 1 + len(unsearched)) if unsearched else None
        if rows is None:
            labels = [{"label": label} for each in instances for label in self._held_labels.get(each.id, ())]
            held = self._lister.client.executor.map(self._held_by, unsearched)
            rows = [*self._lister.tagged(VOLUMES, tag), *self._lister.matching(VOLUMES, labels), *chain(*held)]
        for row in rows:
            if str(row["linode_id"]) in unsearched and tag not in map(str.lower, row["tags"]):
                self._held_labels.setdefault(str(row["linode_id"]), set()).add(row["label"])
        self._searched.update(unsearched)
        return list({row["id"]: row for row in rows}.values())

    def _holds_marked(self, kind: Kind, instance: Instance) -> bool:
        """Asked of the instance itself, so that a teardown does not lose sight of what it could not remove."""
        try:
            if kind is Kind.VOLUME:
                return any(mark_in(row["tags"]) for row in self._held_by(instance.id))
            ips = self._lister.client.unless_deleted(instance.id, self._lister.client.get, "ips") or {}
        except Denied:
            return False
        return any(row.get("reserved") for row in ips.get("ipv4", {}).get("public", ()))

    def _held_by(self, instance_id: str) -> list[Row]:
        return self._lister.client.unless_deleted(instance_id, self._lister.every, "volumes") or []

    def _described(self, kind: Kind, rows: Sequence[Row]) -> list[Attachment]:
        if kind is Kind.ADDRESS:
            return [_address(row) for row in rows]
        self._events.refresh(routine=[row["id"] for row in rows if self._is_unready(row)])
        return [self._volume(row) for row in rows]

    def _is_unready(self, row: Row) -> bool:
        # Only a running instance is sure to take its volume up.
        is_attaching = self._running.get(str(row["linode_id"]), False) and row.get("io_ready") is False
        return row["status"] in _CHANGING or is_attaching

    def _volume(self, row: Row) -> Attachment:
        events = self._events.of(row["id"])
        detail = None
        if row["status"] == "contact_support":
            detail = ErrorDetail(Code.PROVIDER, "The volume's status is contact_support.", "Open a ticket with Linode.")
        elif self._is_unready(row) and events and has_failed(events[-1]):
            detail = fault_of(events[-1])
        elif row["status"] not in ("active", "deleting", *_CHANGING):
            warning = f"The volume {row['label']!r} has the unknown status {row['status']!r}, and may not be usable."
            self._lister.client.executor.warnings.add(warning)
        return Attachment(
            kind=Kind.VOLUME,
            id=str(row["id"]),
            name=row["label"],
            location=row["region"],
            mark=mark_in(row["tags"]),
            created_at=row["created"],
            busy=self._is_unready(row) and detail is None,
            deleting=row["status"] == "deleting",
            health_error=detail,
            attached_to=holders_of(row),
            size=row["size"],
        )


def holders_of(row: Row) -> tuple[str, ...]:
    if row.get("linode_id"):
        return (str(row["linode_id"]),)
    user = row.get("assigned_entity")  # A reserved address can also serve a NodeBalancer.
    if not user:
        return ()
    return (str(user["id"]) if user["type"] == "linode" else NOT_AN_INSTANCE,)


def _address(row: Row) -> Attachment:
    return Attachment(
        kind=Kind.ADDRESS,
        id=row["address"],
        name=row["address"],
        location=row["region"],
        mark=mark_in(row["tags"]),
        attached_to=holders_of(row),
    )
