# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Replaces an instance's disks with a rebuild, and then puts back the volumes and interfaces that it dropped."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import cast

from ..._engine.model.desired import DesiredInstance, Goal
from ..._engine.model.errors import CloudError, Code, Effect, ErrorDetail
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Instance
from ..._engine.provider.interface import WriteResult
from .catalog import Catalog
from .client import INSTANCES, VOLUMES, Client, Row
from .errors import before_writing
from .events import Events, has_succeeded, is_in_progress, last_id
from .interfaces import has_linode_interfaces
from .jobs import INSTANCE_IS_BUSY, Jobs
from .marks import store_mark
from .rebuild_record import LegacyInterface, RebuildRecord
from .status import rebuild_error

_DAMAGED_RECORD = ErrorDetail(
    Code.CONFLICT,
    "The tags that record the instance's replacement are damaged, so it is not known whether it has been rebuilt.",
    "Remove the instance's tags that start with hardened.1:roll and hardened.1:disk.",
)


class Rebuilder:
    def __init__(self, client: Client, catalog: Catalog, events: Events, jobs: Jobs) -> None:
        self._client, self._catalog, self._events, self._jobs = client, catalog, events, jobs
        self._to_inspect: set[str] = set()  # The instances for which `replace` has asked to be called again.
        self._lost_vpc_address: set[str] = set()
        # Lists of disks have a low rate limit, so two answers are kept.
        self._old_disks: dict[str, frozenset[int]] = {}  # By instance id, until its replacement is sent.
        self._new_disks: dict[tuple[str, int], frozenset[int]] = {}  # By instance id and last event.

    def boot_disk(self, instance: Instance) -> str:
        recorded, events = RebuildRecord.in_mark(instance.mark), self._events.of(int(instance.id))
        if recorded is None:
            # Damaged text is returned as it is, because any other text would count as a new boot disk.
            if instance.roll and instance.roll.boot_disk:
                return instance.roll.boot_disk
            disks = self._old_disks[instance.id] = self._disks(instance)
            return RebuildRecord(disks).text()
        rebuild = recorded.rebuild_in(events)
        if not (rebuild or instance.busy) and self._old_disks.get(instance.id) == recorded.disks:
            return recorded.text()  # This run has just recorded them, and `replace` reads them again.
        if rebuild and (instance.busy or rebuild_error(recorded, events)):
            return ""
        moment = (instance.id, last_id(events))
        disks = self._new_disks.get(moment) or self._disks(instance)
        if rebuild and has_succeeded(rebuild) and _are_new(recorded, disks):
            self._new_disks[moment] = disks
        if not rebuild and _is_intact(recorded, disks):
            return recorded.text()
        is_rebuilt = _are_new(recorded, disks) and not instance.busy and instance.id not in self._to_inspect
        return RebuildRecord(disks).text() if is_rebuilt and not self._repairs(instance, recorded) else ""

    def replace(self, desired: DesiredInstance, instance: Instance) -> WriteResult:
        self._old_disks.pop(instance.id, None)
        recorded = RebuildRecord.in_mark(instance.mark)
        if recorded is None:
            raise CloudError(_DAMAGED_RECORD)
        events = self._jobs.read_events(int(instance.id))
        with before_writing():
            disks = self._disks(instance)
        rebuild, are_new = recorded.rebuild_in(events), _are_new(recorded, disks)
        if any(map(is_in_progress, events)) or (rebuild and has_succeeded(rebuild) and disks & recorded.disks):
            raise CloudError(INSTANCE_IS_BUSY, Effect.BUSY)
        if are_new and not rebuild_error(recorded, events):
            return self._repair(instance, recorded)
        # After a failed rebuild, only the existing record still knows what the instance had.
        if not rebuild and _is_intact(recorded, disks):
            with before_writing():
                recorded = self._record(instance, disks, last_id(events))
        return self._rebuild(desired, instance, recorded)

    def _record(self, instance: Instance, disks: frozenset[int], last_event: int) -> RebuildRecord:
        volumes = frozenset(row["id"] for row in self._list(instance, "volumes"))
        configs = [] if has_linode_interfaces(instance.raw.row) else self._list(instance, "configs")
        record = RebuildRecord(disks, last_event, volumes, _private_interfaces(configs))
        mark = cast(Mark, instance.mark)
        roll = mark.roll and replace(mark.roll, boot_disk=record.text())
        store_mark(self._client, f"{INSTANCES}/{instance.id}", mark, replace(mark, roll=roll))
        return record

    def _rebuild(self, desired: DesiredInstance, instance: Instance, recorded: RebuildRecord) -> WriteResult:
        must_run = bool(instance.roll and instance.roll.was_running) and desired.goal is not Goal.STOPPED
        # An interface takes effect only at a boot, so the engine boots such an instance once it has them back.
        booted = must_run and not recorded.interfaces
        body = {**desired.template.image_fields(self._catalog.id(desired.template, "image")), "booted": booted}
        job = self._jobs.start(int(instance.id), "rebuild", body, "running" if booted else "offline")
        if recorded.volumes or recorded.interfaces:
            self._to_inspect.add(instance.id)
        return WriteResult(operation=job, again=instance.id in self._to_inspect)

    def _repair(self, instance: Instance, recorded: RebuildRecord) -> WriteResult:
        with before_writing():
            repairs = self._repairs(instance, recorded)
        if repairs:
            repairs[0]()
        self._to_inspect.discard(instance.id)
        return WriteResult(again=len(repairs) > 1)

    def _repairs(self, instance: Instance, recorded: RebuildRecord) -> list[Callable[[], object]]:
        """The writes that put back what the new configuration profile lacks."""
        volumes = filter(None, (self._client.find(f"{VOLUMES}/{each}") for each in sorted(recorded.volumes)))
        missing = [row for row in volumes if row["linode_id"] != int(instance.id) and self._is_free(instance, row)]
        configs = self._list(instance, "configs") if missing or recorded.interfaces else []
        if not configs:
            return [_fail_without_profile] if missing or recorded.interfaces else []
        config = configs[0]
        repairs: list[Callable[[], object]] = []
        if not _networks(recorded.interfaces) <= _networks(_private_interfaces(configs)):
            repairs.append(partial(self._set_interfaces, instance, config["id"], recorded.interfaces))
        body = {"linode_id": int(instance.id), "config_id": config["id"]}
        return repairs + [partial(self._client.write, "post", f"{VOLUMES}/{row['id']}/attach", body) for row in missing]

    def _is_free(self, instance: Instance, volume: Row) -> bool:
        if volume["linode_id"]:
            subject = f"The volume {volume['label']!r} was attached to {instance.name!r} before its replacement"
            self._client.warnings.add(f"{subject}. Another instance uses it now, so it was left there.")
        return not volume["linode_id"]

    def _set_interfaces(self, instance: Instance, config_id: int, interfaces: Sequence[LegacyInterface]) -> None:
        address = next((each.address for each in interfaces if each.purpose == "vpc"), None)
        keeps_address = instance.id not in self._lost_vpc_address
        body = {"interfaces": [each.request_fields(keeps_address) for each in interfaces]}
        try:
            self._client.write("put", f"{INSTANCES}/{instance.id}/configs/{config_id}", body)
        except CloudError as error:
            is_about_address = re.search(r"ipv4|address", error.detail.message, re.IGNORECASE)
            if error.effect is Effect.REFUSED and address and keeps_address and is_about_address:
                self._lost_vpc_address.add(instance.id)  # Another instance took it while it was free.
                raise CloudError(error.detail, Effect.BUSY) from error
            raise
        if not keeps_address:
            self._client.warnings.add(f"The instance {instance.name!r} could not keep its VPC address {address}.")

    def _disks(self, instance: Instance) -> frozenset[int]:
        return frozenset(row["id"] for row in self._list(instance, "disks"))

    def _list(self, instance: Instance, subpath: str) -> list[Row]:
        return self._client.unless_deleted(instance.id, self._client.lists.every, subpath) or []


def _fail_without_profile() -> None:
    message = "The rebuilt instance has no configuration profile, so it cannot get its volumes and interfaces back."
    raise CloudError(ErrorDetail(Code.PROVIDER, message, "Add a profile in Cloud Manager, and run the task again."))


def _is_intact(recorded: RebuildRecord, disks: frozenset[int]) -> bool:
    return disks == recorded.disks or bool(disks & recorded.disks)


def _are_new(recorded: RebuildRecord, disks: frozenset[int]) -> bool:
    return bool(disks) and disks.isdisjoint(recorded.disks)


def _private_interfaces(configs: Sequence[Row]) -> tuple[LegacyInterface, ...]:
    """All the interfaces of the profile in use, if one of them is in a VPC or a VLAN."""
    lists = (config.get("interfaces") or [] for config in configs)
    rows = max(lists, key=lambda rows: (any(row.get("active") for row in rows), len(rows)), default=[])
    return tuple(map(LegacyInterface.from_row, rows)) if any(row["purpose"] != "public" for row in rows) else ()


def _networks(interfaces: Sequence[LegacyInterface]) -> set[tuple[str, str]]:
    return {(each.purpose, each.network) for each in interfaces}
