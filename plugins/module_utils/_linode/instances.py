# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reading instances."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .._engine.model import Instance, Status
from .._engine.provider import Scope
from .addressing import AddressBook, Addresses
from .client import INSTANCES, Row
from .firewalls import Gap, Guards, Question
from .health import Examiner, Health
from .listing import Lister
from .marks import mark_in, search_tag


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
        self.wanted_firewalls: dict[tuple[str, str], str] = {}  # By region and label.

    def listed(self, scope: Scope) -> list[Instance]:
        if scope.names is None:
            rows = self._lister.every(INSTANCES, {"region": scope.location})
            return self._described([row for row in rows if row["region"] == scope.location])
        self._run = scope.run or self._run
        terms = [{"label": name} for name in scope.names]
        if scope.run:  # Finds an instance that Linode gave another label, even if its create's reply was lost.
            terms.append({"tags": search_tag("run", scope.run)})
        names = set(scope.names)
        rows = self._lister.search(INSTANCES, terms)
        return self._described(
            [row for row in rows if row["region"] == scope.location and (row["label"] in names or self._is_new(row))]
        )

    def get(self, instance_id: str) -> Instance | None:
        row = self._lister.client.find(f"{INSTANCES}/{instance_id}")
        return self._described([row])[0] if row else None

    def namesakes(self, names: Iterable[str]) -> list[Row]:
        """Instances of any region, among them those whose labels are these names in any case."""
        # Whether the filter ignores case is not documented. In a large account the usual spellings have to do.
        spellings = {each for name in names for each in (name, name.lower(), name.upper(), name.capitalize())}
        rows = self._lister.every_within(INSTANCES, 1)
        return self._lister.search(INSTANCES, [{"label": each} for each in sorted(spellings)]) if rows is None else rows

    def _is_new(self, row: Row) -> bool:
        return self._run is not None and search_tag("run", self._run) in map(str.lower, row["tags"])

    def _described(self, rows: Sequence[Row]) -> list[Instance]:
        found = list(zip(rows, self._examiner.examine(rows, self._run), self._address_book.read(rows), strict=True))
        self._guards.read(
            [
                Question(row, addresses, firewall)
                for row, health, addresses in found
                if (firewall := self.wanted_firewalls.get((row["region"], row["label"])))
                and not (health.status is Status.BUILDING and self._is_new(row))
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
        leaving=row["status"] == "deleting",
        fault=health.fault,
        never_booted=health.never_booted,
        protected=any(lock.startswith("cannot_delete") for lock in row.get("locks") or ()),
        public_ip=facts.addresses.public,
        private_ip=facts.addresses.vpc or facts.addresses.private,
        ipv6=(row.get("ipv6") or "").partition("/")[0] or None,
        raw=facts,
    )
