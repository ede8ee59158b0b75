# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The handler for the Cloud Firewalls that `open_ports` makes: one for each deployment and group."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import replace
from typing import cast

from ..._engine.model.desired import DesiredShared
from ..._engine.model.errors import CloudError, Code, Effect, ErrorDetail, invalid_option
from ..._engine.model.marks import Mark
from ..._engine.model.observed import NOT_AN_INSTANCE, Instance, Kind, Resource, Shared
from ..._engine.model.plan import Action
from ..._engine.model.rules import DEPLOYMENT, Rule
from ..._engine.provider.interface import PlannedShared, WriteResult
from ..._names.derive import LINODE_FIREWALL, NAME_ATTEMPTS, derive_name
from .catalog import DEFAULT_FIREWALLS, Catalog
from .client import FIREWALLS, Client, Row
from .errors import before_writing
from .firewall_devices import instance_id_of
from .firewall_rules import DISABLED, MAX_ADDRESSES, MAX_PORT_PIECES, MAX_RULES, request_body, rules_of
from .marks import mark_in, search_tag, tags_of

_PRIVATE_ADDRESSES_LEFT_OUT = (
    "from: deployment leaves out the addresses of private_ip, because the deployment is in several regions. "
    "In another region, the same private address can belong to another customer."
)


class Firewalls:
    def __init__(self, client: Client, catalog: Catalog, regions_of: Callable[[str], Set[str]]) -> None:
        self._client, self._catalog, self._regions_of = client, catalog, regions_of
        self._taken_labels: set[str] = set()

    def list(self, deployment: str | None) -> Sequence[Shared]:
        lists = self._client.lists
        rows = lists.tagged(FIREWALLS, search_tag("deployment", deployment)) if deployment else lists.every(FIREWALLS)
        return [self._from_row(row) for row in rows if row["status"] != "deleted" and mark_in(row["tags"])]

    def get(self, location: str, resource_id: str) -> Shared | None:
        row = self._client.find(f"{FIREWALLS}/{resource_id}") if resource_id.isdecimal() else None
        return self._from_row(row) if row and row["status"] != "deleted" else None

    def uses(self, instance: Instance, resource: Shared) -> bool:
        """Linode does not say how soon a firewall lists a new instance, so one that is being created counts."""
        mark, owner = instance.mark, resource.mark
        is_new = instance.raw.row["status"] == "provisioning"
        return bool(is_new and mark and owner and (mark.deployment, mark.group) == (owner.deployment, owner.group))

    def create(self, wanted: DesiredShared, mark: Mark, key: str) -> WriteResult:
        label = next(each for each in _labels(mark) if each not in self._taken_labels)
        body = {"label": label, "tags": tags_of(mark), "rules": request_body(wanted.rules)}
        try:
            return WriteResult(str(self._client.create(FIREWALLS, body)["id"]))
        except CloudError as error:
            if error.detail.code is Code.CONFLICT and self._is_taken(label, mark):
                self._taken_labels.add(label)
                raise CloudError(error.detail, Effect.BUSY) from error
            raise

    def set_rules(self, firewall: Shared, rules: frozenset[Rule], key: str) -> WriteResult:
        """One request replaces all the rules. A disabled firewall is enabled only once it has the right ones."""
        path, present = f"{FIREWALLS}/{firewall.id}", firewall.raw["rules"]
        self._client.read_again(
            path, lambda row: (rules_of(row), mark_in(row["tags"])) == (firewall.rules, firewall.mark)
        )
        if firewall.rules - {DISABLED} == rules:
            return self._client.write("put", path, {"status": "enabled"})
        return self._client.write("put", f"{path}/rules", request_body(rules, present))

    def delete(self, resource: Resource, key: str) -> WriteResult:
        return self._client.write("delete", f"{FIREWALLS}/{resource.id}")

    def addresses_of(self, instance: Instance) -> Iterable[str]:
        is_in_one_region = len(self._regions_of(cast(Mark, instance.mark).deployment)) <= 1
        if instance.raw.ips.private and not is_in_one_region:
            self._client.warnings.add(_PRIVATE_ADDRESSES_LEFT_OUT)
        return _addresses(instance, is_in_one_region)

    def check(self, planned: PlannedShared, predict: bool) -> Iterator[ErrorDetail]:
        asked = planned.wanted.rules
        given = {rule for rule in asked if rule.source != DEPLOYMENT}
        sources = _deployment_sources(planned) if given != asked else set()
        added = {replace(rule, source=each, for_deployment=True) for rule in asked - given for each in sources}
        body = request_body(given | (added - given), planned.existing.raw["rules"] if planned.existing else None)
        needed = len(body["inbound"]) + len(body["outbound"])
        if needed > MAX_RULES:
            group = planned.wanted.group
            subject = f"The firewall of the group {group!r}" if group else "The firewall"
            cause = f" from: deployment stands for {len(sources):,} addresses." if sources else ""
            yield invalid_option(
                f"{subject} would need {needed} rules for open_ports, and Linode allows {MAX_RULES}.{cause}",
                f"A rule holds one protocol, {MAX_ADDRESSES} addresses and {MAX_PORT_PIECES} ports, "
                "and a range counts as two ports. Use ranges of ports, and CIDRs such as that of a VPC subnet.",
            )

    def _is_taken(self, label: str, wanted: Mark) -> bool:
        """The label is not taken if an earlier attempt or a concurrent run created the very firewall that is wanted."""
        with before_writing():
            rows = self._client.lists.matching(FIREWALLS, [{"label": label}])
        marks = [mark_in(row["tags"]) for row in rows if row["label"].lower() == label]
        return any(not mark or (mark.deployment, mark.owner) != (wanted.deployment, wanted.owner) for mark in marks)

    def _from_row(self, row: Row) -> Shared:
        users = {str(instance_id_of(entity) or NOT_AN_INSTANCE) for entity in row["entities"]}
        self._catalog.load((), (), [DEFAULT_FIREWALLS])
        if row["id"] in (self._catalog.document(DEFAULT_FIREWALLS) or {}).get("default_firewall_ids", {}).values():
            users.add(NOT_AN_INSTANCE)  # The account gives it to whatever is created next.
        return Shared(
            kind=Kind.FIREWALL,
            id=str(row["id"]),
            name=row["label"],
            mark=mark_in(row["tags"]),
            created_at=row["created"],
            users=frozenset(users),
            rules=rules_of(row),
            raw=row,
        )


def _labels(mark: Mark) -> Iterator[str]:
    """The labels to try, in order. A label is unique in the account, so two runs cannot both create the firewall."""
    salts = (f"firewall/{attempt}" for attempt in range(NAME_ATTEMPTS))
    return (derive_name(LINODE_FIREWALL, mark.deployment, mark.group or "", salt=salt) for salt in salts)


def _addresses(instance: Instance, with_private: bool) -> set[str]:
    ips = instance.raw.ips
    addresses = {*instance.raw.row["ipv4"], ips.vpc, instance.ipv6} - {None if with_private else ips.private}
    return set(filter(None, addresses))


def _deployment_sources(planned: PlannedShared) -> set[str]:
    """The deployment's addresses once the plans are carried out, with a placeholder for each that is still to come."""
    plans = [plan for plan in planned.plans if plan.desired.template]
    new = [plan.desired for plan in plans if plan.needs(Action.CREATE, Kind.INSTANCE)]
    kept = [plan for plan in plans if plan.instance and not plan.needs(Action.CREATE, Kind.INSTANCE)]
    recreated = {(each.location, each.name) for each in new}
    existing = [each for each in planned.instances if (each.location, each.name) not in recreated]
    existing += [cast(Instance, plan.instance) for plan in kept]  # With those that are being adopted.
    with_private = len({each.location for each in existing} | {each.location for each in new}) <= 1
    to_come = sum(2 + bool(each.template.vpc_subnet) + bool(with_private and each.template.private_ip) for each in new)
    for plan in kept:
        to_come += plan.needs(Action.ATTACH, Kind.ADDRESS)
        to_come += with_private and any(
            step.difference and step.difference.option == "private_ip" for step in plan.steps
        )
    addresses = {address for each in existing for address in _addresses(each, with_private)}
    cidrs = {f"{each}/{128 if ':' in each else 32}" for each in addresses}
    return cidrs | {f"new {number}" for number in range(to_come)}
