# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The handler for firewalls. One firewall is the VPC firewall rules that have our mark and one target tag.

The tag is the firewall's id. The rules are called TAG, TAG-1, TAG-2 and so on. So Compute Engine itself refuses a
duplicate, and the rules can be read by name while a list lags.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..._engine.model.desired import DesiredShared
from ..._engine.model.errors import CloudError, Code, Effect, ErrorDetail
from ..._engine.model.marks import Mark
from ..._engine.model.observed import NOT_AN_INSTANCE, Instance, Kind, Resource, Shared
from ..._engine.model.rules import Rule
from ..._engine.provider.interface import PlannedShared, WriteResult
from . import firewall_tags, marks
from .errors import busy, has_status
from .firewall_checks import FirewallChecks
from .firewall_rules import Block, allowed_by, changes, pack
from .links import Row, path_of
from .operations import GLOBAL, Operations
from .resources import ResourceApi, creation_time

_NAME = re.compile(rf"({firewall_tags.PREFIX}.*-[a-z0-9]{{16}})(?:-([1-9][0-9]{{0,3}}))?")


@dataclass
class Firewalls(ResourceApi):
    collection = "firewalls"
    parameter = "firewall"
    level = GLOBAL
    operations: Operations
    checks: FirewallChecks
    wanted_tags: Collection[str]  # Of the groups for which the task gives `open_ports`.
    _numbers: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set), init=False)  # Ever seen, by tag.

    def list(self, deployment: str | None) -> Sequence[Shared]:
        listed: dict[str, dict[int, Row]] = defaultdict(dict)
        for row in self.filtered("", f'name eq "{firewall_tags.PREFIX}.*"'):
            if match := _NAME.fullmatch(row["name"]):
                listed[match[1]][int(match[2] or 0)] = row
                self._numbers[match[1]].add(int(match[2] or 0))
        unlisted = [tag for tag in self.wanted_tags if tag not in listed]
        listed.update(zip(unlisted, self.client.executor.map(self._read, unlisted), strict=True))
        return [firewall for tag, rows in listed.items() if (firewall := _to_firewall(tag, rows))]

    def get(self, location: str, resource_id: str) -> Shared | None:
        return _to_firewall(resource_id, self._read(resource_id))

    def uses(self, instance: Instance, resource: Shared) -> bool:
        return resource.id in firewall_tags.tags_of(instance.raw)

    def addresses_of(self, instance: Instance) -> Iterable[str]:
        """A source tag, too, stands only for internal addresses."""
        return [instance.private_ip] if instance.private_ip else []

    def check(self, planned: PlannedShared, predict: bool) -> Iterable[ErrorDetail]:
        return self.checks.errors(planned, predict)

    def create(self, wanted: DesiredShared, mark: Mark, key: str) -> WriteResult:
        tag, block = firewall_tags.tag_for(mark), next(iter(pack(wanted.rules)), Block())
        body = _body(mark, 0, block, self.checks.network_for(wanted))
        return replace(self.insert("", body, key), id=tag)

    def set_rules(self, firewall: Shared, rules: frozenset[Rule], key: str) -> WriteResult:
        rows = self._read(firewall.id)
        current = _to_firewall(firewall.id, rows)
        if not (current and current.mark and current.rules == firewall.rules):
            raise busy("The firewall has changed since it was read.")
        ours: dict[int, Row] = current.raw["rules"]
        blocks = {number: _block_of(row) for number, row in ours.items()}
        writes = changes(blocks, pack(rules), rows.keys() - ours.keys())
        if not writes:
            return WriteResult()
        number, block = writes[0]
        # A rule shows before it takes effect. An earlier run may have died while it was opening a port.
        if number in ours and self.operations.is_working_on_global(row["id"] for row in ours.values()):
            raise busy("Compute Engine is still changing the firewall.")
        self._numbers[firewall.id].add(number)
        body = None if block is None else _body(current.mark, number, block, current.raw["network"])
        return replace(self._write_rule(ours.get(number), body, key), again=len(writes) > 1)

    def delete(self, resource: Resource, key: str) -> WriteResult:
        rows = resource.raw["rules"]
        return replace(self._write_rule(rows[max(rows)], None, key), again=len(rows) > 1)

    def _write_rule(self, row: Row | None, body: Row | None, key: str) -> WriteResult:
        """An update replaces the whole rule. With a patch, two runs that race could mix their sources and ports."""
        try:
            if row is None:
                return self.insert("", body or {}, key)
            rule = Resource(kind=Kind.FIREWALL, id=row["id"], name=row["name"])
            if body is None:
                return self.write(rule, "delete", key)
            return self.write(rule, "update", key, body={**_set_by_hand(row, body), **body})
        except CloudError as error:
            if has_status(error, 404, 409) and error.detail.code in (Code.NOT_FOUND, Code.CONFLICT):
                error.effect = Effect.BUSY  # Another run came first.
            raise

    def _read(self, tag: str) -> dict[int, Row]:
        """Reads every number up to the highest that is known, and then on until one is free."""

        def find(number: int) -> Row | None:
            return self.find("", _name(tag, number))

        known = self._numbers[tag]
        rows = self.client.executor.map(find, range(max(known, default=-1) + 2))
        while rows[-1]:
            rows.append(find(len(rows)))
        found = {number: row for number, row in enumerate(rows) if row}
        known.update(found)
        return found


def _name(tag: str, number: int) -> str:
    return f"{tag}-{number}" if number else tag


def _body(mark: Mark, number: int, block: Block, network: str) -> Row:
    tag, notes = firewall_tags.tag_for(mark), {marks.SOURCES: "deployment"} if block.for_deployment else {}
    description = marks.description(mark, **notes)
    return {"name": _name(tag, number), "description": description, "network": network, **block.fields(tag)}


def _set_by_hand(row: Row, body: Row) -> Row:
    """The fields that an update keeps. Destinations cannot stay beside sources of the other IP version."""
    ranges = (*row.get("destinationRanges", ()), *body.get("sourceRanges", ()))
    mixes_versions = len({":" in each for each in ranges}) > 1
    names = ("priority", "logConfig", *(() if mixes_versions else ("destinationRanges",)))
    return {name: row[name] for name in names if name in row}


def _block_of(row: Row) -> Block:
    for_deployment = marks.note(row, marks.SOURCES) == "deployment"
    return Block(frozenset(replace(each, for_deployment=for_deployment) for each in allowed_by(row)), for_deployment)


def _to_firewall(tag: str, rows: Mapping[int, Row]) -> Shared | None:
    """A rule whose mark or target tag someone has removed is no longer ours."""

    def is_ours(row: Row) -> bool:
        mark = marks.of_rule(row)
        return mark is not None and firewall_tags.tag_for(mark) == tag and tag in row.get("targetTags", ())

    ours = {number: row for number, row in rows.items() if is_ours(row) and "allowed" in row}
    if not ours:
        return None
    first, has_other_targets = ours[min(ours)], any(row["targetTags"] != [tag] for row in ours.values())
    return Shared(
        kind=Kind.FIREWALL,
        id=tag,
        name=tag,
        mark=marks.of_rule(first),
        created_at=creation_time(first),
        users=frozenset([NOT_AN_INSTANCE] if has_other_targets else []),
        rules=frozenset(rule for row in ours.values() for rule in _block_of(row).rules),
        raw={"network": path_of(first["network"]), "rules": ours},
    )
