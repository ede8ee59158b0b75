"""The life of a server: what happens after Nova has said yes."""

from __future__ import annotations

import re
import string
from collections.abc import Callable
from typing import Any

from ..history import Row
from .actions import Action
from .admission import Order, is_root
from .api import ApiError, Call, User, is_true
from .networking import Networking
from .state import State
from .storage import Storage

_HOST_RAM = 1_000_000
_UNPLUGGED = {"device_id": "", "device_owner": "", "status": "DOWN"}


class Servers:
    def __init__(self, state: State, networking: Networking, storage: Storage) -> None:
        self.state = state
        self.networking = networking
        self.storage = storage

    def change(self, server_id: str, /, **fields: Any) -> Row:
        return self.state.servers.change(server_id, **fields, updated=self.state.timestamp())

    def create(self, call: Call, order: Order) -> Row:
        user = call.user
        given, server_id, now = order.given, self.state.new_id(), self.state.timestamp()
        name = given["name"].strip()
        server = {
            **dict.fromkeys(("launched_at", "fault", "locked_reason", "resized_from")),
            "id": server_id,
            "name": name,
            "hostname": given.get("hostname") or _hostname(name) or f"Server-{server_id}",
            "description": given.get("description"),
            "project_id": user.project_id,
            "user_id": user.id,
            "reservation_id": f"r-{server_id[:8]}",
            "flavor": order.flavor,
            "image": "" if any(map(is_root, order.mappings)) and not given.get("imageRef") else given["imageRef"],
            "metadata": given.get("metadata", {}),
            "tags": sorted(set(given.get("tags", ()))),
            "key_name": given.get("key_name"),
            "key_data": self.key_data(given.get("key_name")),
            "user_data": given.get("user_data"),
            "config_drive": "True" if is_true(given.get("config_drive")) else "",
            "availability_zone": given.get("availability_zone", ""),
            "pinned_availability_zone": given.get("availability_zone"),
            "scheduler_hints": {key: hint if isinstance(hint, list) else [hint] for key, hint in order.hints.items()},
            "server_group": order.hints.get("group"),
            "accessIPv4": given.get("accessIPv4", ""),
            "accessIPv6": given.get("accessIPv6", ""),
            "OS-DCF:diskConfig": given.get("OS-DCF:diskConfig", "MANUAL"),
            "vm_state": "building",
            "task_state": "scheduling",
            "scheduled": False,
            "is_confirming": False,
            "rebuilds": 0,
            **self.image_facts(self._boot_image(order), order.flavor),
            "locked": False,
            "addresses": {},
            "ports": {},  # For each id, whether Nova made it.
            "volumes": {},
            "created": now,
            "updated": now,
        }
        self.state.servers.put(server_id, server)
        self.state.usage.update(_footprint(server))
        self._set_membership(server, joins=True)
        for mapping in order.mappings:
            if mapping["source_type"] == "volume":
                self._reserve(server_id, mapping["uuid"], mapping)

        boot = self.state.settings.boot_seconds
        action = Action(self.state, call, server_id, "create", "compute__do_build_and_run_instance")
        self._build_step(server_id, action, boot * 0.1, lambda: self._schedule(server_id, order))
        self._build_step(server_id, action, boot * 0.3, lambda: self._plug(server_id, user, order))
        self._build_step(server_id, action, boot * 0.5, lambda: self._map_volumes(server_id, user, order))
        self._build_step(server_id, action, boot, lambda: self._spawn(server_id, action))
        return server

    def key_data(self, key_name: str | None) -> str | None:
        """A server keeps its own copy, so its key pair can be deleted."""
        return self.state.keypairs[key_name]["public_key"] if key_name else None

    def has_host_for(self, flavor: Row) -> bool:
        return flavor["ram"] <= _HOST_RAM and flavor["name"] not in self.state.knobs.sold_out_flavors

    def image_facts(self, image: Row, flavor: Row) -> Row:
        """What a server keeps of its image, which may be deleted later. Nova raises `min_disk` to the flavor's disk."""
        return {
            "has_ssh": image.get("name") != "no-ssh",
            "min_ram": image.get("min_ram", 0),
            "min_disk": max(image.get("min_disk", 0), flavor["disk"]),
        }

    def transition(self, call: Call, server_id: str, verb: str, task_state: str, vm_state: str) -> None:
        action = Action(self.state, call, server_id, verb, f"compute_{verb}_instance")

        def finish() -> None:
            if self.state.servers.get(server_id, {}).get("task_state") == task_state:
                self.change(server_id, task_state=None, vm_state=vm_state)
            action.finish()

        self.change(server_id, task_state=task_state)
        self.state.soon(finish)

    def delete(self, server: Row) -> None:
        """For the second half of the time, the server is listed as DELETED and still counts against the quota."""
        server_id, half = server["id"], self.state.settings.boot_seconds / 20

        def shut_down() -> None:
            self._unplug(server_id)
            for volume_id, mapping in self.state.servers[server_id]["volumes"].items():
                self.storage.release(volume_id)
                if mapping["delete_on_termination"]:
                    self.storage.delete(volume_id)
            self.change(server_id, vm_state="deleted", task_state=None, volumes={})
            self.state.timeline.after(half, forget)

        def forget() -> None:
            gone = self.state.servers.remove(server_id)
            self.state.deleted_servers.put(server_id, gone)
            self.state.usage.subtract(_footprint(gone))
            self._set_membership(gone, joins=False)

        if server["task_state"] != "deleting" and server["vm_state"] != "deleted":
            self.change(server_id, task_state="deleting")
            self.state.timeline.after(half, shut_down)

    def attach(self, server_id: str, volume_id: str, given: Row) -> None:
        def finish() -> None:
            if mapping := self._mapping(server_id, volume_id):
                self.storage.attach(volume_id, server_id, mapping["device"])

        self._reserve(server_id, volume_id, given)
        self.state.soon(finish)

    def detach(self, server_id: str, volume_id: str) -> None:
        def finish() -> None:
            if self._mapping(server_id, volume_id):
                volumes = self.state.servers[server_id]["volumes"]
                self.change(server_id, volumes={key: each for key, each in volumes.items() if key != volume_id})
                self.storage.release(volume_id)

        self.storage.change(volume_id, status="detaching")
        self.state.soon(finish)

    def _boot_image(self, order: Order) -> Row:
        root = next(filter(is_root, order.mappings), {})
        source = root.get("uuid") or order.given.get("imageRef", "")
        if volume := self.state.volumes.get(source):
            source = volume.get("volume_image_metadata", {}).get("image_id", "")
        return self.state.images.get(source, {})

    def _mapping(self, server_id: str, volume_id: str) -> Row | None:
        mapping: Row | None = self.state.servers.get(server_id, {}).get("volumes", {}).get(volume_id)
        return mapping

    def _reserve(self, server_id: str, volume_id: str, given: Row) -> None:
        """Nova lists the volume from now on, though Cinder shows no attachment until it is done."""
        volumes = self.state.servers[server_id]["volumes"]
        taken = {mapping["device"] for mapping in volumes.values()}
        free = (path for letter in string.ascii_lowercase[1:] if (path := f"/dev/sd{letter}") not in taken)
        device = "/dev/sda" if is_root(given) else next(free, None)
        if not device:
            raise ApiError(403, "The maximum allowed number of disk devices (26) to attach has been exceeded.")
        mapping = {
            "device": device,
            "is_root": is_root(given),
            "tag": given.get("tag"),
            "delete_on_termination": is_true(given.get("delete_on_termination")),
        }
        self.change(server_id, volumes={**volumes, volume_id: mapping})
        self.storage.change(volume_id, status="reserved")

    def _build_step(self, server_id: str, action: Action, seconds: float, step: Callable[[], None]) -> None:
        def run() -> None:
            server = self.state.servers.get(server_id)
            if not server or server["vm_state"] != "building" or server["task_state"] == "deleting":
                return
            try:
                step()
            except ApiError as error:
                self._fail(server_id, error.message)
                action.fail()

        self.state.timeline.after(seconds, run)

    def _fail(self, server_id: str, message: str) -> None:
        self._unplug(server_id)
        for volume_id in self.state.servers[server_id]["volumes"]:
            self.storage.move(volume_id, "in-use", "reserved")
        fault = {"code": 500, "created": self.state.timestamp(), "message": message}
        self.change(server_id, vm_state="error", task_state=None, fault=fault)

    def _schedule(self, server_id: str, order: Order) -> None:
        zone = order.given.get("availability_zone") or self.state.knobs.availability_zones[0]
        if not self.has_host_for(order.flavor) or not self._has_room(zone):
            raise ApiError(500, "No valid host was found. ")
        self.change(server_id, task_state="networking", scheduled=True, availability_zone=zone)

    def _has_room(self, zone: str) -> bool:
        room = self.state.knobs.room.get(zone)
        placed = (row for row in self.state.servers.rows() if row["scheduled"] and row["availability_zone"] == zone)
        return room is None or sum(1 for _server in placed) < room

    def _plug(self, server_id: str, user: User, order: Order) -> None:
        binding = {
            "device_id": server_id,
            "device_owner": f"compute:{self.state.servers[server_id]['availability_zone']}",
        }
        for nic in order.nics:
            network_id = nic.get("uuid") or self.networking.get("port", nic["port"])["network_id"]
            is_secured = self.networking.get("network", network_id)["port_security_enabled"]
            if any(not is_secured or group not in self.state.security_groups for group in order.security_groups):
                message = (
                    "Exceeded maximum number of retries. Exhausted all hosts available for retrying build failures"
                )
                raise ApiError(500, f"{message} for instance {server_id}.")
            try:
                port = self._port_for(nic, user, order)
            except ApiError:
                # Nova frees every port of the request, even one that another server has taken meanwhile.
                for key in self.state.ports.keys() & {each.get("port") for each in order.nics}:
                    self.networking.revise("port", key, **_UNPLUGGED)
                raise _aborted(server_id, "Failed to allocate the network(s), not rescheduling.") from None
            self.networking.revise("port", port["id"], **binding)
            self.change(server_id, ports={**self.state.servers[server_id]["ports"], port["id"]: not nic.get("port")})
        self.change(server_id, task_state="block_device_mapping")

    def _port_for(self, nic: Row, user: User, order: Order) -> Row:
        if nic.get("port"):
            port = self.networking.get("port", nic["port"])
            if port["device_id"]:
                raise ApiError(409, "Another server took the port first.")
            return port
        network = self.networking.get("network", nic["uuid"])
        if network["router:external"] and not network["shared"] and not user.is_admin:
            raise ApiError(403, "It is not allowed to create an interface on an external network.")
        self.networking.check_quota("port")
        fields: Row = {"network_id": network["id"]}
        if "fixed_ip" in nic:
            fields["fixed_ips"] = [{"ip_address": nic["fixed_ip"]}]
        if order.security_groups:
            fields["security_groups"] = order.security_groups
        return self.networking.create_port(user.project_id, fields)

    def _unplug(self, server_id: str) -> None:
        server = self.state.servers[server_id]
        for port in self.networking.ports_of(server):
            if server["ports"][port["id"]]:
                self.networking.delete_port(port)
            else:
                self.networking.revise("port", port["id"], **_UNPLUGGED)
        self.change(server_id, ports={}, addresses={})

    def _map_volumes(self, server_id: str, user: User, order: Order) -> None:
        for mapping in order.mappings:
            if mapping["source_type"] != "volume":
                wanted = {
                    "name": "",
                    "description": "",
                    "size": mapping["volume_size"],
                    "imageRef": mapping.get("uuid"),
                }
                try:
                    volume = self.storage.create(user, {**wanted, "volume_type": mapping.get("volume_type")})
                except ApiError as error:
                    raise _aborted(server_id, error.message) from None
                self._reserve(server_id, volume["id"], mapping)
        self.change(server_id, task_state="spawning")

    def _spawn(self, server_id: str, action: Action) -> None:
        server = self.state.servers[server_id]
        if server["name"] in self.state.knobs.failing_servers:
            raise _aborted(server_id, "The hypervisor could not start the guest.")
        for volume_id, mapping in server["volumes"].items():
            self.storage.attach(volume_id, server_id, mapping["device"])
        for port in self.networking.ports_of(server):
            self.networking.revise("port", port["id"], status="ACTIVE")
        self.networking.refresh_addresses(server_id)
        self.change(server_id, vm_state="active", task_state=None, launched_at=self.state.timestamp(precise=True))
        action.finish()

    def _set_membership(self, server: Row, joins: bool) -> None:
        if group := self.state.server_groups.get(server["server_group"]):
            others = [member for member in group["members"] if member != server["id"]]
            self.state.server_groups.change(group["id"], members=[*others, server["id"]] if joins else others)


def _aborted(server_id: str, reason: str) -> ApiError:
    return ApiError(500, f"Build of instance {server_id} aborted: {reason}")


def _footprint(server: Row) -> dict[str, int]:
    return {"instances": 1, "cores": server["flavor"]["vcpus"], "ram": server["flavor"]["ram"]}


def _hostname(name: str) -> str:
    return re.sub(r"[^a-z0-9-]", "", re.sub(r"[ _.]", "-", name[:63].lower())).strip("-")
