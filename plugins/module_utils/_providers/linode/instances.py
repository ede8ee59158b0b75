# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The handler for instances."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import CloudError, Code, Effect, ErrorDetail
from ..._engine.model.marks import Mark, owner_key
from ..._engine.model.observed import Instance, Resource, Shared, Status
from ..._engine.model.plan import IncludedAttachment
from ..._engine.provider.interface import Scope, WriteResult
from .addresses import confirm_mark
from .catalog import Catalog
from .client import INSTANCES, Client, Row
from .create_request import create_body
from .errors import before_writing
from .events import Events
from .firewall_devices import Device, Devices
from .instance_ips import InstanceIps, IpReader
from .interfaces import InterfaceConfig, interface_configs
from .jobs import Jobs
from .listing import MAX_READ_SINGLY, distinct, has_tag
from .marks import mark_in, search_tag, store_mark
from .own_firewall import FirewallMismatch, OwnFirewalls
from .placement import lost_placement_group, with_placement_group
from .rebuild import Rebuilder
from .status import Health, StatusResolver, health_by_status
from .template import NO_FIREWALL, Template


class RawInstance(NamedTuple):
    row: Row
    ips: InstanceIps = InstanceIps()
    firewall_mismatch: FirewallMismatch | None = None
    devices: Sequence[Device] = ()  # Read only if the task gives `open_ports` for the instance.


class Instances:
    def __init__(
        self,
        client: Client,
        catalog: Catalog,
        firewalls: OwnFirewalls,
        devices: Devices,
        events: Events,
        jobs: Jobs,
        is_launch: bool,
    ) -> None:
        self._client, self._catalog, self._firewalls, self._is_launch = client, catalog, firewalls, is_launch
        self._devices = devices
        self._statuses, self._ips = StatusResolver(client, events), IpReader(client)
        self._jobs, self._rebuilder = jobs, Rebuilder(client, catalog, events, jobs)
        self._run: str | None = None
        self._last_listed: dict[str | None, dict[int, Instance]] = {}  # By the scope's region, and by id.
        self._maybe_relabelled: set[str] = set()  # The owner keys of creates that may have got another label.
        self._refused_configs: set[tuple[Template, InterfaceConfig]] = set()
        self._created: dict[str, Row] = {}  # The reply to each name's last create.
        self._seen: dict[str, Instance] = {}  # By id.
        self._deleted: set[str] = set()

    def list(self, scope: Scope) -> Sequence[Instance]:
        self._run = scope.run or self._run
        is_first = scope.location not in self._last_listed
        reads: list[Callable[[], Sequence[Row] | None]] = [partial(self._list_rows, scope)]
        if not self._last_listed and (scope.names is None or len(scope.names) > MAX_READ_SINGLY):
            reads.append(partial(self._ips.vpc_ips_of_region, scope.location))
        rows, *vpc_ips = self._client.executor.map(lambda read: read(), reads)
        # A list of every region is for the deployment's sake, so nothing more is read about other instances.
        is_wide = scope.location is None and scope.deployment is not None
        others = {row["id"]: row for row in rows or () if is_wide and not _is_in(row, scope.deployment)}
        instances = self._from_rows([row for row in rows or () if row["id"] not in others], *vpc_ips)
        if is_first and scope.location is not None and not instances and not self._is_launch:
            # A mistyped region looks empty. In a launch, the preflight check reports it.
            self._catalog.require_region(scope.location)
        self._last_listed[scope.location] = {int(each.id): each for each in instances}
        return [*instances, *(_instance(RawInstance(row), health_by_status(row)) for row in others.values())]

    def regions_of(self, deployment: str) -> Set[str]:
        """Where this run has seen instances of the deployment."""
        staying = (each for each in self._seen.copy().values() if not each.deleting and each.id not in self._deleted)
        return {each.location for each in staying if each.mark and each.mark.deployment == deployment}

    def get(self, location: str, resource_id: str) -> Instance | None:
        row = self._client.find_in_region(location, INSTANCES, resource_id)
        if row is None:
            return None
        # Events count towards the low rate limit for lists, so they are not read again for an unchanged instance.
        # The exception is an instance that never booted, because only its events show that someone has repaired it.
        listed = self._last_listed.get(location, {}).get(row["id"])
        return listed if listed and listed.raw.row == row and not listed.never_booted else self._from_rows([row])[0]

    def details(self, instance: Instance) -> Mapping[str, Any]:
        return dict(instance.raw.row)

    def console(self, instance: Instance, lines: int) -> str | None:
        return None  # No request of the API returns it.

    def create(
        self,
        desired: DesiredInstance,
        mark: Mark,
        included: Sequence[IncludedAttachment],
        shared: Sequence[Shared],
        key: str,
    ) -> WriteResult:
        template: Template = desired.template
        self._wait_for_label(desired)
        group_firewall = None if template.firewall else next(iter(shared), None)
        firewall = (
            self._devices.for_create(group_firewall)
            if group_firewall
            else self._catalog.require_id(template, "firewall")
        )
        configs = interface_configs(self._catalog, template, has_firewall=firewall is not None)
        config, *fallbacks = (each for each in configs if (template, each) not in self._refused_configs)
        address = next((each.existing for each in included if each.existing), None)  # No volume is included.
        if address and address.mark and address.mark.run != mark.run:
            confirm_mark(self._client, address)
        try:
            body = create_body(self._catalog, desired, mark, config, firewall, address.id if address else None)
            reply = self._client.create(INSTANCES, body)
        except CloudError as error:
            if error.effect is Effect.OUTCOME_UNKNOWN:
                self._maybe_relabelled.add(desired.owner)
            if fallbacks and error.effect is Effect.REFUSED and config.is_cause_of(error.detail):
                self._refused_configs.add((template, config))
                raise CloudError(error.detail, Effect.BUSY) from error
            if group_firewall and "firewall_id is not valid" in error.detail.message:  # A teardown has deleted it.
                raise CloudError(replace(error.detail, code=Code.NOT_FOUND)) from error
            raise
        self._created[desired.name] = reply
        if reply["label"] != desired.name:
            self._maybe_relabelled.add(desired.owner)
        return WriteResult(str(reply["id"]))

    def delete(self, resource: Resource, key: str) -> WriteResult:
        self._deleted.add(resource.id)
        return self._client.write("delete", f"{INSTANCES}/{resource.id}")

    def set_mark(self, resource: Resource, mark: Mark, key: str) -> WriteResult:
        instance = cast(Instance, resource)
        mark = with_placement_group(mark, instance)
        group = lost_placement_group(instance)
        if group and not lost_placement_group(replace(instance, mark=mark)):
            warning = f"The instance {instance.name!r} has left the placement group with the id {group}."
            self._client.warnings.add(f"{warning} Assign it to the group again.")
        return store_mark(self._client, f"{INSTANCES}/{instance.id}", instance.mark, mark)

    def set_power(self, instance: Instance, running: bool, key: str) -> WriteResult:
        return self._client.write("post", f"{INSTANCES}/{instance.id}/{'boot' if running else 'shutdown'}")

    def restart(self, instance: Instance, key: str) -> WriteResult:
        return WriteResult(operation=self._jobs.start(int(instance.id), "reboot", {}, "running"))

    def replace(self, desired: DesiredInstance, instance: Instance, shared: Sequence[Shared], key: str) -> WriteResult:
        return self._rebuilder.replace(desired, instance)

    def boot_disk(self, instance: Instance) -> str:
        return self._rebuilder.boot_disk(instance)

    def _wait_for_label(self, desired: DesiredInstance) -> None:
        """A create that failed in another region holds the label until the engine has deleted it."""
        earlier = self._created.get(desired.name)
        if earlier and earlier["region"] != desired.location:
            with before_writing():
                exists = self._client.find(f"{INSTANCES}/{earlier['id']}")
            if exists:
                message = f"The failed instance (id {earlier['id']}) in {earlier['region']} still has this label."
                raise CloudError(ErrorDetail(Code.CONFLICT, message), Effect.BUSY)

    def _list_rows(self, scope: Scope) -> Sequence[Row]:
        if scope.location is None:
            return self._client.lists.every(INSTANCES)
        if scope.names is None:
            rows = self._client.lists.every(INSTANCES, {"region": scope.location})
            return [row for row in rows if row["region"] == scope.location]
        names = {owner_key(scope.location, name): name for name in scope.names}
        rows = self._client.lists.search(INSTANCES, [{"label": name} for name in scope.names])
        if self._run and not self._maybe_relabelled.isdisjoint(names):
            # The run's tag finds an instance that Linode gave another label, even if the reply to its create was lost.
            rows = distinct([*rows, *self._client.lists.tagged(INSTANCES, search_tag("run", self._run))])
        rows = [row for row in rows if row["region"] == scope.location]
        marks = {row["id"]: mark_in(row["tags"]) for row in rows if self._is_new(row)}
        owners = {each: mark.owner for each, mark in marks.items() if mark and mark.owner and mark.owner in names}
        relabelled = {owner for row in rows if (owner := owners.get(row["id"])) and row["label"] != names[owner]}
        self._maybe_relabelled.difference_update(set(owners.values()) - relabelled)
        labels = set(scope.names)
        return [row for row in rows if row["label"] in labels or row["id"] in owners]

    def _is_new(self, row: Row) -> bool:
        return self._run is not None and has_tag(row, search_tag("run", self._run))

    def _from_rows(self, rows: Sequence[Row], vpc_ips: Sequence[Row] | None = None) -> Sequence[Instance]:
        found = list(zip(rows, self._statuses.resolve(rows, self._run), self._ips.read(rows, vpc_ips), strict=True))
        to_check = [
            row
            for row, health, _ips in found
            if (firewall := self._firewalls.wanted_for(row))
            and not (self._is_new(row) and (health.status is Status.BUILDING or firewall == NO_FIREWALL))
        ]
        in_vpc = {row["id"] for row, _health, ips in found if ips.vpc}
        self._firewalls.check(to_check, in_vpc)
        new = {row["id"] for row in rows if self._is_new(row)}
        built = [row for row, health, _ips in found if row["id"] not in new or health.status is not Status.BUILDING]
        self._devices.refresh(built, in_vpc, new)
        mismatches, devices = self._firewalls.mismatches, self._devices.of_instance
        instances = [
            _instance(RawInstance(row, ips, mismatches.get(row["id"]), devices.get(row["id"], ())), health)
            for row, health, ips in found
        ]
        self._seen.update({each.id: each for each in instances})
        return instances


def _is_in(row: Row, deployment: str | None) -> bool:
    mark = mark_in(row["tags"])
    return mark is not None and mark.deployment == deployment


def _instance(raw: RawInstance, health: Health) -> Instance:
    row, ips = raw.row, raw.ips
    return Instance(
        id=str(row["id"]),
        name=row["label"],
        location=row["region"],
        mark=mark_in(row["tags"]),
        created_at=row["created"],
        status=health.status,
        busy=health.busy,
        deleting=row["status"] == "deleting",
        health_error=health.error,
        never_booted=health.never_booted,
        protected=any(lock.startswith("cannot_delete") for lock in row.get("locks") or ()),
        public_ip=ips.public,
        private_ip=ips.vpc or ips.private,
        ipv6=(row.get("ipv6") or "").partition("/")[0] or None,
        raw=raw,
    )
