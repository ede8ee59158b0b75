# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The option `firewall`: a firewall of the user's own. Linode interfaces each have one, and legacy ones share one."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import CloudError, Effect
from ..._engine.model.observed import Instance
from ..._engine.model.plan import Difference
from ..._engine.provider.interface import WriteResult
from ..._engine.provider.lookups import failed_read_warning
from .catalog import Catalog
from .client import FIREWALLS, INSTANCES, Client, Row
from .errors import CHANGED_SINCE_LISTED, Forbidden, before_writing
from .firewall_devices import instance_id_of
from .interfaces import has_linode_interfaces
from .listing import MAX_READ_SINGLY
from .template import NO_FIREWALL


@dataclass(frozen=True)
class FirewallMismatch:
    interface_id: int | None  # None for an instance with legacy interfaces.
    firewall: Row | None  # The firewall that it has instead of the wanted one.


class OwnFirewalls:
    def __init__(self, client: Client, catalog: Catalog, to_launch: Sequence[DesiredInstance]) -> None:
        self._client, self._catalog = client, catalog
        self._wanted = {(each.location, each.name): catalog.id(each.template, "firewall") for each in to_launch}
        self.mismatches: dict[int, FirewallMismatch | None] = {}  # By the id of each instance that has been checked.
        self._changing: set[int] = set()
        self._removed: dict[int, Row] = {}  # By interface id.
        for template in {each.template for each in to_launch}:
            catalog.warn_if_failed(template, "firewall", "it is not known whether it is enabled")
            if row := catalog.row(template, "firewall"):
                self._warn_if_disabled(row)

    def wanted_for(self, row: Row) -> str:
        """The firewall's id, or its label if the lookup failed. Empty if the task names no firewall."""
        return self._wanted.get((row["region"], row["label"])) or ""

    def check(self, rows: Sequence[Row], in_vpc: Set[int]) -> None:
        """Updates `mismatches`. An instance is checked once, and again only while its firewall is being changed."""
        by_firewall = defaultdict(list)
        for row in rows:
            if row["id"] not in self.mismatches or (self.mismatches[row["id"]] and row["id"] in self._changing):
                by_firewall[self.wanted_for(row)].append(row)
        left = [row for firewall, group in by_firewall.items() for row in self._check_many(firewall, group, in_vpc)]
        self._client.executor.map(self._check_one, left)

    def replace(self, desired: DesiredInstance, instance: Instance, change: Difference, key: str) -> WriteResult:
        firewall, interface_id = self._catalog.require_id(desired.template, "firewall"), change.payload.interface_id
        self._changing.add(int(instance.id))
        if interface_id is None:
            return self._client.write("put", f"{INSTANCES}/{instance.id}/firewalls", {"firewall_ids": [firewall]})
        # An interface can have only one firewall. Both writes are in one step, so that it is exposed only briefly.
        if change.payload.firewall:
            self._remove(instance, interface_id, change.payload.firewall)
        try:
            return self._add(instance, interface_id, firewall)
        except CloudError as error:
            if old := self._removed.get(interface_id):
                raise self._put_back(instance, interface_id, old, error) from error
            raise

    def _check_many(self, firewall: str, rows: list[Row], in_vpc: Set[int]) -> list[Row]:
        """Checks as many instances as possible with one list, and returns those that must be read one by one."""
        with suppress(Forbidden):
            if len(rows) > MAX_READ_SINGLY and firewall == NO_FIREWALL:
                users = ((user, each) for each in self._client.lists.every(FIREWALLS) for user in each["entities"])
                found = {instance_id_of(user): FirewallMismatch(None, each) for user, each in users}
                self.mismatches.update({row["id"]: found.get(row["id"]) for row in rows})
                return []
            if len(rows) > MAX_READ_SINGLY and firewall.isdecimal():
                devices = Counter(instance_id_of(device["entity"]) for device in self._devices(firewall))
                for row in rows:
                    if devices[row["id"]] >= (2 if has_linode_interfaces(row) and row["id"] in in_vpc else 1):
                        self._record(row, None)
        return [row for row in rows if self.mismatches.get(row["id"], True)]

    def _check_one(self, row: Row) -> None:
        try:
            self._record(row, self._first_mismatch(row))
        except Forbidden as error:
            self.mismatches[row["id"]] = None
            subject = "The firewalls of at least one instance"
            self._client.warnings.add(failed_read_warning(subject, "its firewall was not compared", error.detail))

    def _first_mismatch(self, row: Row) -> FirewallMismatch | None:
        wanted = self.wanted_for(row)
        subpaths: dict[int | None, str] = {None: "firewalls"}
        if has_linode_interfaces(row):
            reply = self._client.unless_deleted(row["id"], self._client.get, "interfaces") or {"interfaces": []}
            ids = [each["id"] for each in reply["interfaces"] if not each.get("vlan")]
            subpaths = {each: f"interfaces/{each}/firewalls" for each in ids}
        for interface_id, subpath in subpaths.items():
            found = self._client.unless_deleted(row["id"], self._client.lists.every, subpath)
            if found is None or (not found and wanted == NO_FIREWALL):
                continue
            match = next((each for each in found if str(each["id" if wanted.isdecimal() else "label"]) == wanted), None)
            if match is None:  # Disabled firewalls can be attached beside the enabled one.
                actual = min(found, key=lambda each: each["status"] != "enabled", default=None)
                return FirewallMismatch(interface_id, actual)
            self._warn_if_disabled(match)
        return None

    def _record(self, row: Row, mismatch: FirewallMismatch | None) -> None:
        self.mismatches[row["id"]] = mismatch
        if mismatch is None:
            self._client.warnings.discard(_exposure_warning(row["label"]))

    def _warn_if_disabled(self, firewall: Row) -> None:
        if firewall["status"] == "disabled":
            self._client.warnings.add(f"The firewall {firewall['label']!r} is disabled, and filters nothing.")

    def _devices(self, firewall: int | str) -> list[Row]:
        return self._client.find(f"{FIREWALLS}/{firewall}/devices", self._client.lists.every) or []

    def _remove(self, instance: Instance, interface_id: int, firewall: Row) -> None:
        with before_writing():
            devices = {(each["entity"]["type"], each["entity"]["id"]): each for each in self._devices(firewall["id"])}
        if not (device := devices.get(("linode_interface", interface_id))):
            raise CloudError(CHANGED_SINCE_LISTED, Effect.BUSY)
        self._removed[interface_id] = firewall
        self._client.warnings.add(_exposure_warning(instance.name))
        try:
            self._client.write("delete", f"{FIREWALLS}/{firewall['id']}/devices/{device['id']}")
        except CloudError as error:
            if error.effect is not Effect.OUTCOME_UNKNOWN:
                self._client.warnings.discard(_exposure_warning(instance.name))
            raise

    def _add(self, instance: Instance, interface_id: int, firewall: int | None) -> WriteResult:
        self._client.write("post", f"{FIREWALLS}/{firewall}/devices", {"type": "linode_interface", "id": interface_id})
        self._client.warnings.discard(_exposure_warning(instance.name))
        return WriteResult()

    def _put_back(self, instance: Instance, interface_id: int, old: Row, cause: CloudError) -> CloudError:
        """Returns the error to report for the new firewall."""
        effect, outcome = cause.effect, f"The firewall {old['label']!r} was put back."
        try:
            self._add(instance, interface_id, old["id"])
        except CloudError:
            outcome = f"The firewall {old['label']!r} was removed and could not be put back: the instance is exposed."
            if effect is Effect.REFUSED:  # The instance did change, and another attempt may still protect it.
                effect = Effect.OUTCOME_UNKNOWN
        message = f"{outcome} Adding the new firewall failed: {cause.detail.message}"
        return CloudError(replace(cause.detail, message=message), effect, cause.retry_after)


def _exposure_warning(label: str) -> str:
    """Added when a firewall is removed, and withdrawn when one is in place again. The task may end in between."""
    return f"The instance {label!r} may be exposed: its firewall was being replaced, and the change did not finish."
