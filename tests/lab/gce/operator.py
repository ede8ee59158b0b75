"""A person at the Cloud Console."""

from __future__ import annotations

import contextlib
import uuid
from collections.abc import Iterator
from dataclasses import replace

from ..cloud import Access, Disruption, Held, Kind
from ..history import Row
from . import addresses, catalog, disks, guest, instances, networking, quotas
from .links import HOME, last, parent, path_of, region_of
from .operations import WRITES
from .simulator import GceSimulator
from .world import Call, World

ZONE = "us-central1-a"
REGION = "us-central1"
_STATUSES = {
    "RUNNING": "running",
    "PROVISIONING": "building",
    "STAGING": "building",
    "REPAIRING": "error",
}


class GceOperator:
    def __init__(self, simulator: GceSimulator) -> None:
        self._simulator = simulator

    @contextlib.contextmanager
    def _console(self) -> Iterator[World]:
        with self._simulator.world() as world:
            world.at_console = True
            try:
                yield world
            finally:
                world.at_console = False
                world.settle()

    def holdings(self) -> list[Held]:
        with self._simulator.world() as world:
            return [_held(world, row) for kind in ("instances", "addresses", "disks") for row in world.every(kind)]

    def shared(self) -> list[Held]:
        with self._simulator.world() as world:
            return [_held(world, row) for row in world.every("firewalls")]

    def access(self, instance: Held) -> Access:
        with self._simulator.world() as world:
            return guest.access(world, world.fresh(instance.raw))

    def use_firewall_of(self, instance: Held, other: Held) -> None:
        with self._simulator.world() as world:
            first, second = (world.fresh(each.raw)["tags"] for each in (instance, other))
        items = sorted({*first.get("items", ()), *second.get("items", ())})
        self.act(other, "setTags", {**second, "items": items})

    def leave_room(self, location: str, more: int | None) -> None:
        with self._simulator.world() as world:
            world.knobs.room.pop(location, None)
            if more is not None:
                world.knobs.room[location] = len(world.occupants(location)) + more

    def print_to_console(self, instance: Held, text: str) -> None:
        with self._simulator.world() as world:
            guest.print_to_console(world, world.fresh(instance.raw), text)

    def disruptions(self) -> list[Disruption]:
        with self._simulator.world() as world:
            records = [(row["name"], world.downtime[row["id"]]) for row in world.every("instances")]
            return [replace(each, name=name) for name, downtime in records for each in downtime.disruptions]

    def sell_out(self, size: str) -> None:
        """No instance can be created, started or restarted with this machine type. `setMachineType` still works."""
        self._simulator.knobs.sold_out_types.add(size)

    def fail_rebuilds(self, name: str) -> None:
        """The next operation that attaches a new boot disk to this instance fails."""
        self._simulator.knobs.failing_boot_attachments.add(name)

    def stop(self, instance: Held) -> None:
        self.act(instance, "stop", discardLocalSsd=True)

    def create_instance(self, name: str, zone: str = ZONE, **fields: object) -> Held:
        """Fields are those of the API's Instance, and replace the defaults."""
        image = f"projects/{catalog.IMAGE_PROJECT}/global/images/family/debian-12"
        body = {
            "name": name,
            "machineType": f"zones/{zone}/machineTypes/e2-small",
            "disks": [{"boot": True, "autoDelete": True, "initializeParams": {"sourceImage": image}}],
            "networkInterfaces": [{}],
        }
        return self._write("instances.insert", Call(f"{HOME}/zones/{zone}/instances", body={**body, **fields}))

    def create_volume(self, name: str, location: str | None = None, **fields: object) -> Held:
        body = {"name": name, "sizeGb": "10", **fields}
        return self._write("disks.insert", Call(f"{HOME}/zones/{location or ZONE}/disks", body=body))

    def create_address(self, name: str | None = None, *, location: str | None = None, **fields: object) -> Held:
        """The location is a region, or one of its zones."""
        region = location if location in catalog.ZONES else region_of(f"/zones/{location or ZONE}")
        body = {"name": name or f"address-{uuid.uuid4().hex[:12]}", **fields}
        return self._write("addresses.insert", Call(f"{HOME}/regions/{region}/addresses", body=body))

    def create_firewall(self, name: str, **fields: object) -> Held:
        """A rule of the default network. Fields are those of the API's Firewall."""
        return self._write("firewalls.insert", Call(f"{HOME}/global/firewalls", body={"name": name, **fields}))

    def change_firewall(self, rule: Held, **fields: object) -> Held:
        return self._write("firewalls.patch", Call(path_of(rule.raw), body=fields))

    def act(self, instance: Held, verb: str, body: Row | None = None, **parameters: object) -> Held:
        """Call a method of the instance, such as `stop`, `suspend` or `setDeletionProtection`."""
        path = f"{parent(path_of(instance.raw))}/{instance.id}/{verb}"
        return self._write(f"instances.{verb}", Call(path, parameters, body or {}))

    def _write(self, method: str, call: Call) -> Held:
        with self._console() as world:
            work = WRITES[method](world, call)
            work.finish()
            return _held(world, world.fresh(work.target))

    def delete(self, held: Held) -> None:
        with self._console() as world:
            row = world.fresh(held.raw)
            if held.kind == "instance":
                instances.destroy(world, row)
            elif held.kind == "address":
                addresses.destroy(world, row)
            elif held.kind == "firewall":
                world.remove(row)
            else:
                disks.release(world, row)
                world.remove(row)

    def rename(self, instance: Held, name: str) -> None:
        with self._console() as world:
            old = world.fresh(instance.raw)["selfLink"]
            new = f"{parent(old)}/{name}"
            if world.find(new):
                raise ValueError(f"{name} is taken")
            world.change(instance.raw, name=name, selfLink=new)
            for row in (*world.every("disks"), *world.every("addresses")):
                if row.get("users") == [old]:
                    world.change(row, users=[new])

    def move_volume(self, volume: Held, instance: Held | None) -> None:
        with self._console() as world:
            disks.release(world, volume.raw)
        if instance:
            self.act(instance, "attachDisk", {"source": path_of(volume.raw), "autoDelete": False})

    def allow(self, kind: Kind, more: int) -> None:
        """In the first region. Boot disks are not counted as volumes."""
        with self._console() as world:
            if kind == "volume":
                world.knobs.blank_disk_limit = world.usage[REGION, quotas.BLANK_DISKS] + more
            elif kind == "firewall":
                world.knobs.quotas["FIREWALLS"] = world.usage[None, "FIREWALLS"] + more
            else:
                metric = {"instance": "INSTANCES", "address": "STATIC_ADDRESSES"}[kind]
                world.knobs.quotas[metric] = world.usage[REGION, metric] + more


def _held(world: World, row: Row) -> Held:
    if row["kind"] == "compute#firewall":
        return Held("firewall", row["id"], row["name"], "global", "disabled" if row["disabled"] else "enabled", raw=row)
    identity = (row["id"], row["name"], last(row.get("zone") or row["region"]))
    if row["kind"] == "compute#instance":
        status = "building" if world.downtime[row["id"]].is_changing else _STATUSES.get(row["status"], "stopped")
        disk = world.boot_disk(row)
        return Held(
            "instance",
            *identity,
            status,
            ips=networking.ips_of(row),
            size=last(row["machineType"]),
            image=catalog.family_of(world, disk),
            boot_disk=disk["id"] if disk else "",
            raw=row,
        )
    user = world.get(row["users"][0]) if "users" in row else {}
    if row["kind"] == "compute#address":
        ips = (row["address"],) if "address" in row else ()
        return Held("address", *identity, row["status"], user.get("id"), ips=ips, raw=row)
    entries = [entry for entry in user.get("disks", ()) if entry["source"] == row["selfLink"]]
    dies = any(entry["boot"] and entry["autoDelete"] for entry in entries)
    return Held("volume", *identity, row["status"], user.get("id"), dies, size=row["sizeGb"], raw=row)
