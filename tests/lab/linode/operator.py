"""A person at Linode's console."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..cloud import Access, Disruption, Held, Kind
from ..history import Row
from . import addresses, creation, devices, disruptions, firewalls, instances, jobs, rebuilding, volumes
from .access import access_to
from .account import Account
from .api import Call, Handler
from .catalog import USERNAME
from .knobs import Knobs
from .simulator import LinodeSimulator

_REGION = "us-east"
_STATUSES = {"running": "running", "offline": "stopped", "shutting_down": "running", "deleting": "stopped"}


class LinodeOperator:
    def __init__(self, simulator: LinodeSimulator) -> None:
        self.simulator = simulator

    def holdings(self) -> list[Held]:
        with self.simulator.present() as account:
            return [
                *(_instance(account, row) for row in account.instances.rows()),
                *(_address(row) for row in account.ips.rows() if row["reserved"]),
                *map(_volume, account.volumes.rows()),
            ]

    def shared(self) -> list[Held]:
        with self.simulator.present() as account:
            return list(map(_firewall, account.firewalls.rows()))

    def access(self, instance: Held) -> Access:
        with self.simulator.present() as account:
            return access_to(account, account.machines[instance.id])

    def use_firewall_of(self, instance: Held, other: Held) -> None:
        with self._console() as account:
            first_part = devices.guarded_parts(account, account.machines[instance.id])[0]
            self.put_behind(other, *map(_firewall, account.firewalls_of(*first_part)))

    def put_behind(self, instance: Held, *wanted: Held) -> None:
        """In place of the firewalls that the instance has."""
        with self._console() as account:
            machine = account.machines[instance.id]
            for kind, number in devices.guarded_parts(account, machine):
                devices.unlink_all(account, kind, number)
                for firewall in wanted:
                    self._do(devices.add_device, firewall.id, type=kind, id=number)

    def add_nodebalancer(self, firewall: Held) -> None:
        with self._console() as account:
            number = account.new_id()
            user = {"id": number, "type": "nodebalancer", "label": "balancer", "url": f"/v4/nodebalancers/{number}"}
            devices.link(account, int(firewall.id), {**user, "parent_entity": None})

    def create_firewall(self, name: str, **fields: Any) -> Held:
        rules = {"inbound_policy": "DROP", "outbound_policy": "ACCEPT"}
        return _firewall(self._do(firewalls.create, **{"label": name, "rules": rules, **fields}))

    def change_firewall(self, firewall: Held, **fields: Any) -> None:
        """The fields are `label`, `status` and `tags`."""
        self._do(firewalls.update, firewall.id, **fields)

    def change_rules(self, firewall: Held, **fields: Any) -> None:
        """The fields are `inbound`, `outbound` and their policies. Those that are not given stay."""
        with self._console():
            rules = {**self._do(firewalls.read_rules, firewall.id), **fields}
            self._do(firewalls.replace_rules, firewall.id, **{name: rules[name] for name in rules if rules[name]})

    def leave_room(self, location: str, more: int | None) -> None:
        with self.simulator.present() as account:
            account.knobs.room.pop(location, None)
            if more is not None:
                account.knobs.room[location] = account.count_in(location) + more

    def disruptions(self) -> list[Disruption]:
        with self.simulator.present() as account:
            found = [
                replace(disruption, name=account.instances[key]["label"])
                for key, machine in account.machines.items()
                for disruption in machine.disruptions
            ]
        return sorted(found, key=lambda disruption: disruption.began)

    def create_instance(self, name: str, **fields: Any) -> Held:
        """Further fields are those of the API's create, such as `tags` or `region`."""
        shape = {"region": _REGION, "type": "g6-nanode-1", "image": "linode/debian12", "authorized_users": [USERNAME]}
        with self._console() as account:
            return _instance(account, self._do(creation.create, **{"label": name, **shape, **fields}))

    def create_volume(self, name: str, location: str | None = None, **fields: Any) -> Held:
        body = {"label": name, "region": location or _REGION, "size": 10, **fields}
        return _volume(self._do(volumes.create, **body))

    def create_address(self, *, location: str | None = None, **fields: Any) -> Held:
        return _address(self._do(addresses.reserve, **{"region": location or _REGION, **fields}))

    def delete(self, held: Held) -> None:
        with self._console() as account:
            if held.kind == "instance":
                instances.destroy(account, account.machines[held.id])
            elif held.kind == "volume":
                volumes.unlink(account, held.id)
                self._do(volumes.delete, held.id)
            elif held.kind == "firewall":
                self._do(firewalls.delete, held.id)
            else:
                addresses.unassign(account, held.id)
                self._do(addresses.unreserve, held.id)

    def rename(self, instance: Held, name: str) -> None:
        self._do(instances.update, instance.id, label=name)

    def move_volume(self, volume: Held, instance: Held | None) -> None:
        with self._console() as account:
            volumes.unlink(account, volume.id)
            if instance:
                volumes.link(account, volume.id, account.machines[instance.id])
                account.volumes.change(volume.id, io_ready=True)

    def allow(self, kind: Kind, more: int) -> None:
        with self.simulator.present() as account:
            account.knobs.quotas[kind] = account.count(kind) + more

    def sell_out(self, size: str) -> None:
        """A resize to this type is accepted, and then its event fails."""
        with self.simulator.present() as account:
            account.knobs.full_types.add(size)

    def fail_rebuilds(self, name: str) -> None:
        """The next rebuild of this instance is accepted, and then its event fails."""
        with self.simulator.present() as account:
            account.knobs.failing_rebuilds.add(name)

    def stop(self, instance: Held) -> None:
        with self._console() as account:
            jobs.shut_down(account, account.machines[instance.id])

    def lock(self, instance: Held) -> None:
        """Forbid the instance's deletion through the API."""
        self._do(instances.lock, entity_type="linode", entity_id=int(instance.id), lock_type="cannot_delete")

    def boot(self, instance: Held, action: str) -> None:
        """Boot it in a way whose event has this action, such as `lish_boot`."""
        with self._console() as account:
            jobs.boot(account, account.machines[instance.id], action=action)

    def rebuild(self, instance: Held) -> None:
        with self._console() as account:
            rebuilding.enqueue(account, account.machines[instance.id], has_boot_event=False)

    def set_status(self, held: Held, status: str) -> None:
        """Without an event, as when a guest powers itself off."""
        with self._console() as account:
            if held.kind != "instance":
                account.volumes.change(held.id, status=status)
                return
            if status != "running":
                disruptions.begin_if_running(account, account.machines[held.id])
            account.instances.change(held.id, status=status)
            disruptions.end_if_over(account, account.machines[held.id])

    def _do(self, handler: Handler, /, *ids: str, **body: Any) -> Any:
        with self._console() as account:
            return handler(Call(account, ids, body, self.simulator.violations.append))

    @contextlib.contextmanager
    def _console(self) -> Iterator[Account]:
        """Here nothing takes time, and no quota or planted failure applies."""
        with self.simulator.present() as account:
            before = account.instant, account.knobs
            account.instant, account.knobs = True, Knobs(room={})
            try:
                yield account
            finally:
                account.instant, account.knobs = before
            if account.settings.list_lag and not account.instant:
                for table in (account.instances, account.volumes, account.ips, account.events, account.firewalls):
                    table.settle()


def _instance(account: Account, row: Row) -> Held:
    machine = account.machines[str(row["id"])]
    status = _STATUSES.get(row["status"], "building")
    if machine.changing:
        status = "building"
    elif machine.create_failed or (row["image"] and not machine.disks and not machine.jobs):
        status = "error"
    elif machine.jobs and row["status"] == "offline":
        status = "building"
    firewall_ids = [each for part in devices.guarded_parts(account, machine) for each in account.devices.get(part, ())]
    raw = {**row, "asked": machine.asked, "interfaces": machine.interfaces, "firewall_ids": firewall_ids}
    held = Held("instance", machine.key, row["label"], row["region"], status, ips=addresses.of_row(account, row))
    return replace(held, size=row["type"], image=machine.image, boot_disk=machine.boot_disk, raw=raw)


def _firewall(row: Row) -> Held:
    return Held("firewall", str(row["id"]), row["label"], "", row["status"], raw=row)


def _holder(row: Row) -> str | None:
    return str(row["linode_id"]) if row["linode_id"] else None


def _address(row: Row) -> Held:
    address, status = row["address"], "assigned" if row["linode_id"] else "unassigned"
    return Held("address", address, address, row["region"], status, _holder(row), ips=(address,), raw=row)


def _volume(row: Row) -> Held:
    key, size = str(row["id"]), str(row["size"])
    return Held("volume", key, row["label"], row["region"], row["status"], _holder(row), size=size, raw=row)
