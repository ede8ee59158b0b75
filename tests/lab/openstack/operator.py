"""The `Operator` of both OpenStacks, simulated and real. It uses the public APIs alone."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from urllib.parse import quote

from ..cloud import Access, Disruption, Held, Kind
from ..history import Row
from .client import Client, OpenStack, checked, wait_until
from .disruptions import RELEVANT_ACTIONS, boot_disk, disruptions_of
from .guest import access_of
from .security import DEFAULT_GROUP_RULES
from .state import IMAGES, REGION, Knobs

_LAB_KEY = {
    "name": "my lab key",
    "public_key": "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA",
}
_UNDER_WAY = ("BUILD", "REBUILD", "RESIZE", "VERIFY_RESIZE", "REVERT_RESIZE", "REBOOT", "HARD_REBOOT")
_STATUSES = {"ACTIVE": "running", "ERROR": "error", **dict.fromkeys(_UNDER_WAY, "building")}
_PLACES = {
    "instance": ("compute", "/servers"),
    "address": ("network", "/floatingips"),
    "volume": ("volume", "/volumes"),
    "port": ("network", "/ports"),
    "key": ("compute", "/os-keypairs"),
    "firewall": ("network", "/security-groups"),
}
_QUOTA_PATHS = {"compute": "/os-quota-sets", "network": "/quotas", "volume": "/os-quota-sets"}
_QUOTA_OF = {
    "instance": ("compute", "instances"),
    "address": ("network", "floatingip"),
    "volume": ("volume", "volumes"),
    "port": ("network", "port"),
    "key": ("compute", "key_pairs"),
    "firewall": ("network", "security_group"),
}


class OpenStackOperator(Client):
    def __init__(self, cloud: OpenStack) -> None:
        super().__init__(cloud)
        self._image_names: dict[str, str] = {}
        self._boot_disks: dict[tuple[str, str], str] = {}  # By a server's id and `launched_at`.

    def holdings(self) -> list[Held]:
        servers = self.listing("compute", "/servers/detail")
        ports = {port["id"]: port for port in self._ports()}
        addresses = [_address(row, ports.get(row["port_id"])) for row in self.listing("network", "/floatingips")]
        held_ports = [_port(port) for port in ports.values()]
        ips: defaultdict[str | None, list[str]] = defaultdict(list)
        for held in (*held_ports, *addresses):
            ips[held.attached_to] += held.ips
        mappings = {
            volume["id"]: (server["id"], volume["delete_on_termination"])
            for server in servers
            for volume in server["os-extended-volumes:volumes_attached"]
        }
        rows = self.listing("volume", "/volumes/detail")
        volumes = [_volume(row, *mappings.get(row["id"], ())) for row in rows]
        images = {row["id"]: row.get("volume_image_metadata", {}).get("image_name", "") for row in rows}
        instances = [self._instance(server, ips[server["id"]], images) for server in servers]
        return [*instances, *addresses, *volumes, *held_ports]

    def shared(self) -> list[Held]:
        """Without the group `default`, which Neutron gives every project and lets no member delete."""
        keys = [Held("key", row["name"], row["name"], REGION, "", raw=row) for row in self._key_pairs()]
        groups = (row for row in self.listing("network", "/security-groups") if row["name"] != "default")
        return [*keys, *(Held("firewall", row["id"], row["name"], REGION, "", raw=row) for row in groups)]

    def access(self, instance: Held) -> Access:
        """The keys are those of the server's key pair. No API shows the server's own copy of them."""
        key_name = self._server(instance.id)["key_name"]
        key = next((row["public_key"] for row in self._key_pairs() if row["name"] == key_name), None)
        return access_of(instance.id, key, self._ports(), self.listing("network", "/security-group-rules"))

    def use_firewall_of(self, instance: Held, other: Held) -> None:
        ports = self._ports()
        groups = {group for port in ports if port["device_id"] == instance.id for group in port["security_groups"]}
        for port in (each for each in ports if each["device_id"] == other.id):
            fields = {"security_groups": sorted({*groups, *port["security_groups"]})}
            self.must("network", "PUT", f"/ports/{port['id']}", {"port": fields})

    def add_rule(self, group_id: str, **fields: object) -> Row:
        rule = {"security_group_id": group_id, "direction": "ingress", **fields}
        return self.make("network", "/security-group-rules", "security_group_rule", rule)

    def leave_room(self, location: str, more: int | None) -> None:
        self._knobs.room.pop(location, None)
        if more is not None:
            servers = self.listing("compute", "/servers/detail")
            placed = sum(bool(row["hostId"]) and row["OS-EXT-AZ:availability_zone"] == location for row in servers)
            self._knobs.room[location] = placed + more

    def print_to_console(self, instance: Held, text: str) -> None:
        self.cloud.print_to_console(instance.id, text)

    def disruptions(self) -> list[Disruption]:
        """The times are Nova's timestamps, in seconds since 1970."""
        found = []
        for server in self.listing("compute", "/servers"):
            path = f"/servers/{server['id']}/os-instance-actions"
            actions = [
                self.must("compute", "GET", f"{path}/{action['request_id']}", admin=True)["instanceAction"]
                for action in reversed(self.listing("compute", path, admin=True))
                if action["action"] in RELEVANT_ACTIONS
            ]
            found += disruptions_of(server["name"], actions)
        return sorted(found, key=lambda disruption: disruption.began)

    def stop(self, instance: Held) -> None:
        self.must("compute", "POST", f"/servers/{instance.id}/action", {"os-stop": None})
        wait_until(lambda: self._server(instance.id)["status"] == "SHUTOFF", f"server {instance.name} to stop")

    def sell_out(self, size: str) -> None:
        self._knobs.sold_out_flavors.add(size)

    def fail_rebuilds(self, name: str) -> None:
        self._knobs.failing_rebuilds.add(name)

    def create_instance(self, name: str) -> Held:
        server_id = self.make("compute", "/servers", "server", {"name": name, **self.smallest_server})["id"]
        wait_until(lambda: self._server(server_id)["status"] != "BUILD", f"server {name} to boot")
        server = self._server(server_id)
        if server["status"] != "ACTIVE":
            raise RuntimeError(f"Server {name} did not boot: {server.get('fault')}")
        return self._instance(server, [ip["addr"] for ips in server["addresses"].values() for ip in ips], {})

    def create_volume(self, name: str, location: str | None = None) -> Held:
        """The location is one of Cinder's zones."""
        fields = {"name": name, "size": 1, **({"availability_zone": location} if location else {})}
        volume_id = self.make("volume", "/volumes", "volume", fields)["id"]
        return _volume(self._await_volume(volume_id, "available", "error"))

    def create_address(self, *, location: str | None = None) -> Held:
        """A floating IP serves every zone."""
        fields = {"floating_network_id": self.named("network", "/networks", "public")["id"]}
        return _address(self.make("network", "/floatingips", "floatingip", fields), None)

    def delete(self, held: Held) -> None:
        if held.kind == "volume":
            self.move_volume(held, None)
        service, path = _PLACES[held.kind]
        server = self._server(held.id) if held.kind == "instance" else {}
        path = f"{path}/{quote(held.id)}"
        self.must(service, "DELETE", path, admin=held.kind != "key")  # A key pair is its user's alone.
        self._await_gone(service, path)
        for volume in server.get("os-extended-volumes:volumes_attached", ()):
            if volume["delete_on_termination"]:
                self._await_gone("volume", f"/volumes/{volume['id']}")
            else:
                self._await_volume(volume["id"], "available")

    def rename(self, instance: Held, name: str) -> None:
        self.must("compute", "PUT", f"/servers/{instance.id}", {"server": {"name": name}})

    def move_volume(self, volume: Held, instance: Held | None) -> None:
        for attachment in self._await_volume(volume.id, "available", "in-use", "error")["attachments"]:
            path = f"/servers/{attachment['server_id']}/os-volume_attachments/{volume.id}"
            self.must("compute", "DELETE", path)
            self._await_volume(volume.id, "available")
            self._await_gone("compute", path)
        if instance:
            path = f"/servers/{instance.id}/os-volume_attachments"
            self.make("compute", path, "volumeAttachment", {"volumeId": volume.id})
            self._await_volume(volume.id, "in-use")

    def allow(self, kind: Kind, more: int) -> None:
        # Routers have ports too, which count against the quota and are no holdings.
        used = len(self.listing(*_PLACES[kind]))
        service, name = _QUOTA_OF[kind]
        self.set_quota(service, **{name: used + more})

    def set_quota(self, service: str, **limits: int) -> None:
        path, key = _QUOTA_PATHS[service], "quota" if service == "network" else "quota_set"
        force = {} if service == "volume" else {"force": True}
        self.must(service, "PUT", f"{path}/{self.project_id}", {key: {**limits, **force}}, admin=True)

    def route(self, network_name: str) -> None:
        self._change_route("add", network_name)

    def unroute(self, network_name: str) -> None:
        self._change_route("remove", network_name)

    def create_image(self, name: str, public: bool = False, **properties: object) -> str:
        """Returns its id. A public one is the administrator's, and every project of a real cloud sees it."""
        visibility = "public" if public else "private"
        fields = {
            "name": name,
            "disk_format": "raw",
            "container_format": "bare",
            "visibility": visibility,
            **properties,
        }
        image_id: str = self.must("image", "POST", "/images", fields, admin=public)["id"]
        headers = {"content-type": "application/octet-stream"}
        checked(self.request("image", "PUT", f"/images/{image_id}/file", bytes(4096), public, headers), "uploading")
        return image_id

    def delete_image(self, name: str) -> None:
        """All projects of a real cloud share `cirros`: to lose an image there, create one first."""
        self.must("image", "DELETE", f"/images/{self.named('image', '/images', name)['id']}", admin=True)
        self.__dict__.pop("smallest_server", None)

    def reset(self) -> None:
        """Back to the seeded state. All of a kind are deleted at once, and then waited for."""
        self._sweep("network", "/floatingips", self.listing("network", "/floatingips"))
        self._sweep("compute", "/servers", self.listing("compute", "/servers"))
        wait_until(lambda: not self.listing("compute", "/servers"), "the servers to go")
        wait_until(self._sweep_volumes, "the volumes to go")
        self._sweep("network", "/ports", self._ports())
        self._sweep("compute", "/os-server-groups", self.listing("compute", "/os-server-groups"))
        self._reset_images()
        self._reset_routes()
        for service, path in _QUOTA_PATHS.items():
            # The seeded quotas are the cloud's defaults. Neutron says 404 where there is nothing to take back.
            self._sweep(service, path, [{"id": self.project_id}])
        self.reset_access()

    def reset_access(self) -> None:
        """Leave the lab's key pair and groups. A bare project keeps only `default`, with no inbound rule."""
        bare, keys = self.cloud.bare, {row["name"] for row in self._key_pairs()}
        for name in keys if bare else keys - {_LAB_KEY["name"]}:
            self.must("compute", "DELETE", f"/os-keypairs/{quote(name)}")
        if not bare and _LAB_KEY["name"] not in keys:
            self.make("compute", "/os-keypairs", "keypair", _LAB_KEY)
        groups = self.listing("network", "/security-groups")
        kept = {
            name: next((g for g in groups if g["name"] == name), None) for name in ("default", *(() if bare else "ab"))
        }
        self._sweep("network", "/security-groups", [group for group in groups if group not in kept.values()])
        for name, group in kept.items():
            if not group:
                self.make("network", "/security-groups", "security_group", {"name": name})
                continue
            wanted = DEFAULT_GROUP_RULES if name == "default" and not bare else ()
            rules = [rule for rule in group["security_group_rules"] if rule["direction"] == "ingress"]
            if [(rule["remote_group_id"], rule["protocol"]) for rule in rules] != [(group["id"], None)] * len(wanted):
                self._sweep("network", "/security-group-rules", rules)
                for rule in wanted:
                    self.add_rule(group["id"], **{**rule, "remote_group_id": group["id"]})

    @cached_property
    def smallest_server(self) -> Row:
        """All that a create needs but the name."""
        networks = {network["name"]: network["id"] for network in self.listing("network", "/networks")}
        return {
            "imageRef": self.named("image", "/images", "cirros")["id"],
            "flavorRef": self.named("compute", "/flavors", "performance1-1")["id"],
            "networks": [{"uuid": networks.get("private") or networks["isolated"]}],
        }

    @property
    def _knobs(self) -> Knobs:
        if not isinstance(self.cloud, Knobs):
            raise TypeError("Only the simulator can be told to fail. On the real cloud, no host fits `too-big`.")
        return self.cloud

    def _instance(self, server: Row, ips: list[str], volume_images: dict[str, str]) -> Held:
        if server["image"]:
            image = self._image_name(server["image"]["id"])
        else:
            volumes = server["os-extended-volumes:volumes_attached"]
            image = next(filter(None, (volume_images.get(volume["id"]) for volume in volumes)), "")
        return Held(
            "instance",
            server["id"],
            server["name"],
            REGION,
            _STATUSES.get(server["status"], "stopped"),
            ips=tuple(ips),
            size=server["flavor"]["original_name"],
            image=image,
            boot_disk=self._boot_disk(server),
            raw=server,
        )

    def _image_name(self, image_id: str) -> str:
        """Empty for an image that was deleted before the operator saw it."""
        if image_id not in self._image_names:
            response = self.request("image", "GET", f"/images/{image_id}")
            name = "" if response.status == 404 else checked(response, "reading an image").json()["name"]
            self._image_names[image_id] = name or ""
        return self._image_names[image_id]

    def _boot_disk(self, server: Row) -> str:
        """A rebuild moves `launched_at` at its end. So does a resize, and only the actions tell the two apart."""
        server_id, launched_at = key = server["id"], server["OS-SRV-USG:launched_at"]
        if launched_at and key not in self._boot_disks:
            rebuilds = sum(
                action["action"] == "rebuild" and not action["message"] and action["start_time"] < launched_at
                for action in self.listing("compute", f"/servers/{server_id}/os-instance-actions", admin=True)
            )
            self._boot_disks[key] = boot_disk(server_id, rebuilds)
        return self._boot_disks.get(key, boot_disk(server_id, 0))

    def _key_pairs(self) -> list[Row]:
        return [row["keypair"] for row in self.listing("compute", "/os-keypairs")]

    def _ports(self) -> list[Row]:
        return [port for port in self.listing("network", "/ports") if not port["device_owner"].startswith("network:")]

    def _server(self, server_id: str) -> Row:
        server: Row = self.must("compute", "GET", f"/servers/{server_id}")["server"]
        return server

    def _await_gone(self, service: str, path: str) -> None:
        wait_until(lambda: self.request(service, "GET", path).status == 404, f"{path} to go")

    def _await_volume(self, volume_id: str, *statuses: str) -> Row:
        def read() -> Row:
            volume: Row = self.must("volume", "GET", f"/volumes/{volume_id}")["volume"]
            return volume

        wait_until(lambda: read()["status"] in statuses, f"volume {volume_id} to be {' or '.join(statuses)}")
        return read()

    def _change_route(self, verb: str, network_name: str) -> None:
        router = self.named("network", "/routers", "router")
        for subnet_id in self.named("network", "/networks", network_name)["subnets"]:
            self.must("network", "PUT", f"/routers/{router['id']}/{verb}_router_interface", {"subnet_id": subnet_id})

    def _sweep(self, service: str, path: str, rows: list[Row]) -> None:
        for row in rows:
            response = self.request(service, "DELETE", f"{path}/{row['id']}", admin=True)
            if response.status != 404:
                checked(response, f"deleting {path}/{row['id']}")

    def _sweep_volumes(self) -> bool:
        volumes = self.listing("volume", "/volumes/detail")
        self._sweep("volume", "/volumes", [row for row in volumes if row["status"] in {"available", "error"}])
        return not volumes or not self.listing("volume", "/volumes")

    def _reset_images(self) -> None:
        images = self.listing("image", "/images")
        self._sweep("image", "/images", [image for image in images if image["owner"] == self.project_id])
        for name in IMAGES:
            if not any((image["name"], image["visibility"]) == (name, "public") for image in images):
                self.create_image(name, public=True)
        self.__dict__.pop("smallest_server", None)

    def _reset_routes(self) -> None:
        networks = {network["id"]: network["name"] for network in self.listing("network", "/networks")}
        interfaces = self.listing("network", "/ports?device_owner=network:router_interface")
        for port in interfaces:
            if networks[port["network_id"]] != "private":
                subnet = {"subnet_id": port["fixed_ips"][0]["subnet_id"]}
                self.must("network", "PUT", f"/routers/{port['device_id']}/remove_router_interface", subnet)
        extra = [{"id": key} for key, name in networks.items() if name not in {"public", "private", "isolated"}]
        self._sweep("network", "/networks", extra)
        if "private" in networks.values() and "private" not in {networks[port["network_id"]] for port in interfaces}:
            self.route("private")


def _address(address: Row, port: Row | None) -> Held:
    ip, server_id = address["floating_ip_address"], (port or {}).get("device_id") or None
    return Held("address", address["id"], ip, REGION, address["status"], server_id, ips=(ip,), raw=address)


def _volume(volume: Row, server_id: str | None = None, dies: bool = False) -> Held:
    return Held(
        "volume",
        volume["id"],
        volume["name"] or "",
        REGION,
        volume["status"],
        server_id,
        dies,
        size=str(volume["size"]),
        raw=volume,
    )


def _port(port: Row) -> Held:
    """No API tells who made a port. Nova's have neither name nor description, so give one to those of a test."""
    server_id, ips = port["device_id"] or None, tuple(fixed["ip_address"] for fixed in port["fixed_ips"])
    dies = bool(server_id) and not port["name"] and not port["description"]
    return Held("port", port["id"], port["name"], REGION, port["status"], server_id, dies, ips, raw=port)
