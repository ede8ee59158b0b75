# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reading volumes and reserved addresses."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from .._engine.errors import CloudError, Code, Fault
from .._engine.marks import owner_key
from .._engine.model import NOT_AN_INSTANCE, Attachment, Instance, Kind, Status
from .._engine.provider import Scope
from .client import INSTANCES, RESERVED_IPS, VOLUMES, Row
from .errors import Denied
from .events import Events, fault_of, has_failed
from .listing import Lister, batches
from .marks import mark_in, search_tag

PATHS = {Kind.INSTANCE: INSTANCES, Kind.VOLUME: VOLUMES, Kind.ADDRESS: RESERVED_IPS}


class Attachments:
    def __init__(self, lister: Lister) -> None:
        self._lister = lister
        self._events = Events(lister, "volume", ("volume_create", "volume_attach"))
        self._running: dict[str, bool] = {}
        self._searched: set[str] = set()  # The instances whose volumes are known.
        self._held_labels: dict[str, set[str]] = {}  # By instance: its volumes that no mark of its name would find.
        self._readable: set[Kind] = set()
        self.wanted: set[Kind] | None = None  # None unless the task launches.

    def listed(self, scope: Scope, kind: Kind, instances: Sequence[Instance]) -> list[Attachment]:
        self._running.update({each.id: each.status is Status.RUNNING for each in instances})
        try:
            rows = self._volumes(scope, instances) if kind is Kind.VOLUME else self._lister.every(RESERVED_IPS)
        except CloudError as error:
            # A token needs no scope for, and an account no access to, a kind that the task does not use.
            is_off_limits = isinstance(error, Denied) or (kind is Kind.ADDRESS and error.fault.code is Code.NOT_FOUND)
            if not is_off_limits or kind in (self.wanted or set()) | self._readable:
                raise
            if self.wanted is None:
                if any(self._lister.client.wire.map(partial(self._holds_marked, kind), instances)):
                    raise
                warning = f"The token may not list any {kind.value}, so one that is attached to nothing is not seen."
                self._lister.client.wire.warnings.add(warning)
            return []
        self._readable.add(kind)
        ids = {each.id for each in instances}
        owners = None if scope.names is None else {owner_key(scope.location, name) for name in scope.names}

        def matters(row: Row) -> bool:
            mark = mark_in(row.get("tags") or ())
            return str(row.get("linode_id")) in ids or (mark is not None and (owners is None or mark.owner in owners))

        return self._described(kind, [row for row in rows if row["region"] == scope.location and matters(row)])

    def get(self, kind: Kind, resource_id: str) -> Attachment | None:
        row = self._lister.client.find(f"{PATHS[kind]}/{resource_id}")
        return self._described(kind, [row])[0] if row else None

    def _volumes(self, scope: Scope, instances: Sequence[Instance]) -> list[Row]:
        """Volumes cannot be filtered by their instance, so what an older instance holds is found out once."""
        if scope.names is None:
            return self._lister.every(VOLUMES)
        terms = [{"tags": search_tag("owner", owner_key(scope.location, name))} for name in scope.names]
        terms += [{"label": label} for each in instances for label in self._held_labels.get(each.id, ())]
        older = [each for each in instances if not (scope.run and each.mark and each.mark.run == scope.run)]
        unsearched = [each for each in older if each.id not in self._searched]
        if not unsearched:
            return self._lister.search(VOLUMES, terms)
        rows = self._lister.every_within(VOLUMES, len(batches(terms)) + len(unsearched))
        if rows is None:
            held = self._lister.client.wire.map(self._held_by, unsearched)
            rows = [*self._lister.matching(VOLUMES, terms), *(row for each in held for row in each)]
        owners = {each.id: owner_key(each.location, each.name) for each in unsearched}
        for row in rows:
            holder, mark = str(row["linode_id"]), mark_in(row["tags"])
            if holder in owners and not (mark and mark.owner == owners[holder]):
                self._held_labels.setdefault(holder, set()).add(row["label"])
        self._searched.update(owners)
        return list({row["id"]: row for row in rows}.values())

    def _holds_marked(self, kind: Kind, instance: Instance) -> bool:
        """Asked of the instance itself, so that a teardown does not lose sight of what it could not remove."""
        try:
            if kind is Kind.VOLUME:
                return any(mark_in(row["tags"]) for row in self._held_by(instance))
            ips = self._lister.client.find(f"{INSTANCES}/{instance.id}/ips") or {}
        except Denied:
            return False
        return any(row.get("reserved") for row in ips.get("ipv4", {}).get("public", ()))

    def _held_by(self, instance: Instance) -> list[Row]:
        try:
            return self._lister.every(f"{INSTANCES}/{instance.id}/volumes")
        except CloudError as error:
            if error.fault.code is Code.NOT_FOUND:
                return []
            raise

    def _described(self, kind: Kind, rows: Sequence[Row]) -> list[Attachment]:
        if kind is Kind.ADDRESS:
            return [_address(row) for row in rows]
        self._events.refresh(routine=[row["id"] for row in rows if self._is_unready(row)])
        return [self._volume(row) for row in rows]

    def _is_unready(self, row: Row) -> bool:
        # Only a running instance is sure to take its volume up.
        is_attaching = self._running.get(str(row["linode_id"]), False) and row.get("io_ready") is False
        return row["status"] in ("creating", "resizing") or is_attaching

    def _volume(self, row: Row) -> Attachment:
        events = self._events.of(row["id"])
        fault = None
        if row["status"] == "contact_support":
            fault = Fault(Code.PROVIDER, "The volume's status is contact_support.", "Open a ticket with Linode.")
        elif self._is_unready(row) and events and has_failed(events[-1]):
            fault = fault_of(events[-1])
        return Attachment(
            kind=Kind.VOLUME,
            id=str(row["id"]),
            name=row["label"],
            location=row["region"],
            mark=mark_in(row["tags"]),
            created_at=row["created"],
            busy=self._is_unready(row) and fault is None,
            leaving=row["status"] == "deleting",
            fault=fault,
            holders=holders_of(row),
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
        mark=mark_in(row.get("tags") or ()),
        holders=holders_of(row),
    )
