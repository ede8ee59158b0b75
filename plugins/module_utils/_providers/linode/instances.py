# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reading instances."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.marks import owner_key
from ..._engine.model.observed import Instance, Status
from ..._engine.provider.interface import Scope
from .addressing import FEW, AddressBook, Addresses
from .client import INSTANCES, Row
from .firewalls import Gap, Guards, Question
from .health import Examiner, Health
from .listing import Lister
from .marks import mark_in, search_tag
from .template import NO_FIREWALL


@dataclass(frozen=True)
class Facts:
    """An Instance's `raw`."""

    row: Row
    addresses: Addresses
    firewall_gap: Gap | None


class Instances:
    def __init__(self, lister: Lister, guards: Guards) -> None:
        self._lister = lister
        self._guards = guards
        self._examiner = Examiner(lister)
        self._address_book = AddressBook(lister)
        self._run: str | None = None
        self._last_listed: dict[str, dict[int, Instance]] = {}  # By region and id.
        self._unsighted: set[str] = set()  # Owner keys to search by mark, until a list shows the right label.
        self.wanted_firewalls: dict[tuple[str, str], str] = {}  # By region and label.

    def search_by_mark(self, desired: DesiredInstance) -> None:
        """Call when a create may have made an instance with another label than was asked for."""
        self._unsighted.add(desired.owner)

    def listed(self, scope: Scope) -> list[Instance]:
        self._run = scope.run or self._run
        instances = self._list(scope)
        self._last_listed[scope.location] = {int(each.id): each for each in instances}
        return instances

    def _list(self, scope: Scope) -> list[Instance]:
        if scope.location in self._last_listed or (scope.names is not None and len(scope.names) <= FEW):
            return self._described(self._rows(scope))
        reads: list[Callable[[], list[Row] | None]] = [
            partial(self._rows, scope),
            partial(self._address_book.vpc_ips_of_region, scope.location),
        ]
        rows, vpc_ips = self._lister.client.executor.map(lambda read: read(), reads)
        return self._described(rows or [], vpc_ips)

    def get(self, instance_id: str) -> Instance | None:
        row = self._lister.client.find(f"{INSTANCES}/{instance_id}")
        if row is None:
            return None
        # Events count against the scarce limit on lists, so an unchanged instance is not examined again.
        # The exception is one that never booted: only its events show that someone has repaired it since.
        listed = self._last_listed.get(row["region"], {}).get(row["id"])
        return listed if listed and listed.raw.row == row and not listed.never_booted else self._described([row])[0]

    def namesakes(self, names: Iterable[str]) -> list[Row]:
        """Instances of any region, among them those whose labels are these names in any case."""
        # Whether the filter ignores case is not documented. In a large account the usual spellings have to do.
        spellings = {each for name in names for each in (name, name.lower(), name.upper(), name.capitalize())}
        rows = self._lister.every_within(INSTANCES, 1)
        return self._lister.search(INSTANCES, [{"label": each} for each in sorted(spellings)]) if rows is None else rows

    def _rows(self, scope: Scope) -> list[Row]:
        if scope.names is None:
            rows = self._lister.every(INSTANCES, {"region": scope.location})
            return [row for row in rows if row["region"] == scope.location]
        names = {owner_key(scope.location, name): name for name in scope.names}
        rows = self._lister.search(INSTANCES, [{"label": name} for name in scope.names])
        if self._run and not self._unsighted.isdisjoint(names):
            # The run's tag finds an instance that Linode gave another label, even if its create's reply was lost.
            tagged = self._lister.tagged(INSTANCES, search_tag("run", self._run))
            rows = list({row["id"]: row for row in (*rows, *tagged)}.values())
        rows = [row for row in rows if row["region"] == scope.location]
        made = {row["id"]: owner for row in rows if (owner := self._made_for(row)) in names}
        strays = {made[row["id"]] for row in rows if row["id"] in made and row["label"] != names[made[row["id"]]]}
        self._unsighted.difference_update(set(made.values()) - strays)
        labels = set(scope.names)
        return [row for row in rows if row["label"] in labels or row["id"] in made]

    def _made_for(self, row: Row) -> str:
        """The owner key of an instance that this run made."""
        mark = mark_in(row["tags"]) if self._is_new(row) else None
        return (mark and mark.owner) or ""

    def _is_new(self, row: Row) -> bool:
        return self._run is not None and search_tag("run", self._run) in map(str.lower, row["tags"])

    def _described(self, rows: Sequence[Row], vpc_ips: Sequence[Row] | None = None) -> list[Instance]:
        healths = self._examiner.examine(rows, self._run)
        found = list(zip(rows, healths, self._address_book.read(rows, vpc_ips), strict=True))
        self._guards.read(
            [
                Question(row, addresses, firewall)
                for row, health, addresses in found
                if (firewall := self.wanted_firewalls.get((row["region"], row["label"])))
                and not (self._is_new(row) and (health.status is Status.BUILDING or firewall == NO_FIREWALL))
            ]
        )
        return [
            _instance(Facts(row, addresses, self._guards.gap(row["id"])), health) for row, health, addresses in found
        ]


def _instance(facts: Facts, health: Health) -> Instance:
    row = facts.row
    return Instance(
        id=str(row["id"]),
        name=row["label"],
        location=row["region"],
        mark=mark_in(row["tags"]),
        created_at=row["created"],
        status=health.status,
        busy=health.busy,
        deleting=row["status"] == "deleting",
        health_error=health.detail,
        never_booted=health.never_booted,
        protected=any(lock.startswith("cannot_delete") for lock in row.get("locks") or ()),
        public_ip=facts.addresses.public,
        private_ip=facts.addresses.vpc or facts.addresses.private,
        ipv6=(row.get("ipv6") or "").partition("/")[0] or None,
        raw=facts,
    )
