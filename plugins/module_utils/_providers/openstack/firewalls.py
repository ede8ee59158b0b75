# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads and writes the security groups that `open_ports` makes. Their names are not unique, so only ids are sent."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable, Sequence

from ..._engine.model.desired import DesiredShared
from ..._engine.model.errors import CloudError, Code, Effect, ErrorDetail
from ..._engine.model.marks import Mark
from ..._engine.model.observed import NOT_AN_INSTANCE, Instance, Kind, Resource, Shared, Status
from ..._engine.model.rules import Rule
from ..._engine.provider.interface import PlannedShared, WriteResult
from .client import NETWORK, Client, Row
from .firewall_checks import FirewallChecks
from .operations import before_write
from .ports import PORTS_KEY, fixed_addresses
from .rules import FOR_DEPLOYMENT, ids_to_delete, rows_to_add, rules_of
from .security_groups import SecurityGroups, firewall_name


class Firewalls:
    def __init__(self, client: Client, groups: SecurityGroups, checks: FirewallChecks) -> None:
        self._client = client
        self._groups = groups
        self._checks = checks

    def list(self, deployment: str | None) -> Sequence[Shared]:
        return [self._firewall(row) for row in self._groups.load(deployment)]

    def get(self, location: str, resource_id: str) -> Shared | None:
        """Its users are those of the last list. Neutron itself refuses to delete a group that a port has."""
        row = self._groups.read(resource_id)
        return self._firewall(row) if row else None

    def uses(self, instance: Instance, resource: Shared) -> bool:
        own, other = (each.mark and (each.mark.deployment, each.group) for each in (instance, resource))
        if instance.status is Status.BUILDING and own == other:
            return True  # It may have no port yet. Neutron would then let the group go, and the build would fail.
        ports = instance.raw.get(PORTS_KEY) or self._groups.ports_of(instance.id)
        if ports:
            return any(resource.id in port["security_groups"] for port in map(self._groups.newest, ports))
        return any(group["name"] == resource.name for group in instance.raw.get("security_groups") or ())

    def create(self, wanted: DesiredShared, mark: Mark, key: str) -> WriteResult:
        """Neutron takes no rules in this request."""
        body = {"security_group": {"name": firewall_name(mark), "description": mark.text()}}
        return WriteResult(self._client.write(NETWORK, "POST", "/security-groups", body)["security_group"]["id"])

    def delete(self, resource: Resource, key: str) -> WriteResult:
        with before_write():
            rules = self._client.neutron_rows("security-group-rules", remote_group_id=resource.id)
        if any(_is_others_reference(rule, resource.id) for rule in rules):
            message = "Another security group has a rule that names this one, and Neutron would delete that rule too."
            raise CloudError(ErrorDetail(Code.CONFLICT, message), Effect.BUSY)
        self._client.write(NETWORK, "DELETE", f"/security-groups/{resource.id}")
        return WriteResult()

    def set_rules(self, firewall: Shared, rules: frozenset[Rule], key: str) -> WriteResult:
        """A rule cannot be changed. So one call adds all that are missing, and a later call deletes the others."""
        with before_write():
            group = self._groups.read(firewall.id)
        if group is None:
            raise CloudError(ErrorDetail(Code.NOT_FOUND, "The security group no longer exists."))
        if rows := rows_to_add(group, rules):
            self._client.write(NETWORK, "POST", "/security-group-rules", {"security_group_rules": rows})
            return WriteResult(again=True)
        errors = self._client.executor.map(self._delete_rule, ids_to_delete(group, rules))
        if errors and all(errors):
            raise max(filter(None, errors), key=lambda error: error.effect is Effect.OUTCOME_UNKNOWN)
        return WriteResult(again=any(errors))

    def addresses_of(self, instance: Instance) -> Iterable[str]:
        addresses = (ip for _network, ip in fixed_addresses(instance.raw))
        return [ip for ip in addresses if not ipaddress.ip_address(ip).is_link_local]

    def check(self, planned: PlannedShared, predict: bool) -> Iterable[ErrorDetail]:
        return self._checks.errors(planned, predict)

    def _delete_rule(self, rule_id: str) -> CloudError | None:
        try:
            self._client.write(NETWORK, "DELETE", f"/security-group-rules/{rule_id}")
        except CloudError as error:
            return None if error.detail.code is Code.NOT_FOUND else error
        return None

    def _firewall(self, row: Row) -> Shared:
        ports = self._groups.ports_in(row["id"])
        users = {
            port["device_id"] if port["device_id"] and port["device_owner"].startswith("compute:") else NOT_AN_INSTANCE
            for port in ports
        }
        rules = (rule for group in self._groups.listed.values() for rule in group.get("security_group_rules", ()))
        if any(_is_others_reference(rule, row["id"]) for rule in rules):
            users.add(NOT_AN_INSTANCE)
        return Shared(
            kind=Kind.FIREWALL,
            id=row["id"],
            name=row["name"],
            mark=Mark.from_text(row.get("description")),
            created_at=row.get("created_at") or "",
            raw=row,
            users=frozenset(users),
            rules=rules_of(row),
        )


def _is_others_reference(rule: Row, group_id: str) -> bool:
    is_ours = rule["security_group_id"] == group_id or rule.get("description") == FOR_DEPLOYMENT
    return rule["remote_group_id"] == group_id and not is_ours
