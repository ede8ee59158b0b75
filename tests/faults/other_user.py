"""Another user of the same project, who changes one of the task's resources between two of the task's requests."""

from __future__ import annotations

import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field

from lab.cloud import Held
from lab.gateway import Forward
from lab.linode import addresses as linode_addresses
from lab.linode import volumes as linode_volumes
from lab.linode.api import Call
from lab.wire import Request, Response
from support.sites import CloudFixture

# Each is a method of OtherUser and the kind of resource that it acts on. No cloud can rename or clone an address.
CHANGES = (
    "delete_instance",
    "delete_volume",
    "delete_address",
    "replace_instance",
    "replace_volume",
    "rename_instance",
    "rename_volume",
    "clone_instance",
    "clone_volume",
    "move_volume",
    "move_address",
    "extend_instance",
    "share_instance",
)
_READY = {"READY", "RESERVED", "IN_USE", "active", "assigned", "unassigned", "available", "in-use", "ACTIVE", "DOWN"}


def changes_on(cloud: str) -> list[str]:
    """Compute Engine cannot rename a disk. Only the scenarios with firewalls have one to share."""
    return [each for each in CHANGES if (cloud, each) != ("gce", "rename_volume") and each != "share_instance"]


@dataclass
class OtherUser:
    """Makes the change just before the request that `is_due` picks, or before the first later one that allows it."""

    change: str
    cloud: CloudFixture
    is_due: Callable[[Request], bool]
    find_targets: Callable[[], list[Held]]
    own_instance: Held
    is_quota_full: bool
    on_share: Callable[[Held], None]
    target: Held | None = None  # The resource that was changed.
    made: list[Held] = field(default_factory=list)
    taken: list[Held] = field(default_factory=list)  # These were the task's until the change.
    # The requests in the order in which the cloud handled them.
    earlier: list[Request] = field(default_factory=list)
    later: list[Request] = field(default_factory=list)
    _has_begun: bool = False
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def __call__(self, request: Request, forward: Forward) -> Response | None:
        with self._lock:
            self._has_begun = self._has_begun or self.is_due(request)
            if self._has_begun and self.target is None:
                try:
                    self._try_the_change()
                except Exception:
                    # The module would retry past a dropped connection, and so hide the campaign's own bug.
                    self.cloud.backend.violations.append(f"{self.change} crashed:\n{traceback.format_exc()}")
            (self.later if self.target else self.earlier).append(request)
            return forward(request)

    @property
    def hit(self) -> Request | None:
        return self.later[0] if self.later else None

    @property
    def must_stay_put(self) -> bool:
        """A volume that the user leaves with the task's instance comes loose when the task deletes that instance."""
        return self.change not in ("rename_volume", "extend_instance")

    def delete(self, target: Held) -> None:
        if target.kind == "address":
            self._leave_another_address(target)
        self.cloud.operator.delete(target)

    def replace(self, target: Held) -> None:
        """Delete the resource, and use its name for a new one that has no mark."""
        self.delete(target)
        self.made.append(getattr(self.cloud.operator, f"create_{target.kind}")(target.name))

    def rename(self, target: Held) -> None:
        operator, name = self.cloud.operator, f"{target.name}-old"
        if target.kind == "instance":
            operator.rename(target, name)
        elif self.cloud.profile.provider == "openstack":
            operator.must("volume", "PUT", f"/volumes/{target.id}", {"volume": {"name": name}})
        else:
            with self.cloud.backend.present() as account:
                linode_volumes.update(
                    Call(account, (target.id,), {"label": name}, self.cloud.backend.violations.append)
                )
        self.taken += [each for each in self.cloud.held() if target.id in (each.id, each.attached_to)]

    def clone(self, target: Held) -> None:
        """The copy has a name of its own, and the mark of the original."""
        operator, name, raw = self.cloud.operator, f"{target.name}-copy", target.raw
        match self.cloud.profile.provider, target.kind:
            case "gce", "instance":
                copy = operator.create_instance(name, metadata={"items": raw["metadata"]["items"]})
            case "gce", "volume":
                copy = operator.create_volume(name, description=raw["description"], labels=raw["labels"])
            case "linode", kind:
                copy = getattr(operator, f"create_{kind}")(name, tags=raw["tags"])
            case _, kind:
                copy = getattr(operator, f"create_{kind}")(name)
                service, path = ("compute", "servers") if kind == "instance" else ("volume", "volumes")
                operator.must(service, "POST", f"/{path}/{copy.id}/metadata", {"metadata": raw["metadata"]})
        self.made.append(copy)

    def move(self, target: Held) -> None:
        """Attach the resource to the other user's own instance."""
        if target.kind == "volume":
            self.cloud.operator.move_volume(target, self.own_instance)
        else:
            self._move_address(target)
        self.taken += [each for each in self.cloud.held() if each.id == target.id]

    def extend(self, target: Held) -> None:
        """Attach a volume of the other user's own to the task's instance."""
        if self.is_quota_full:
            self.cloud.operator.allow("volume", 1)  # The new volume fills the quota again.
        self.made.append(volume := self.cloud.operator.create_volume("scratch"))
        self.cloud.operator.move_volume(volume, target)

    def share(self, target: Held) -> None:
        """Put the other user's own instance behind the firewall of the task's instance."""
        self.cloud.operator.use_firewall_of(target, self.own_instance)
        self.on_share(target)

    def _try_the_change(self) -> None:
        action, kind = self.change.split("_")
        candidates = self.find_targets()
        target = next((each for each in candidates if each.kind == kind), None)
        if target is None or self._is_being_deleted(target.id):
            return
        if self.change == "rename_instance" and self._will_vanish(target):
            return
        if kind != "instance" or action in ("extend", "share"):
            holder = [each for each in candidates if each.id == target.attached_to]
            if not all(map(_is_idle, [target, *holder])) or self._is_being_deleted(target.attached_to):
                return
        getattr(self, action)(target)
        self.target = target

    def _is_being_deleted(self, resource_id: str | None) -> bool:
        """A real cloud lets nobody change a resource whose deletion it has accepted."""
        return any(each.method == "DELETE" and each.path.endswith(f"/{resource_id}") for each in self.earlier)

    def _will_vanish(self, instance: Held) -> bool:
        """Compute Engine itself takes back an instance that finds no room, so nobody can make it their own."""
        return (self.cloud.profile.provider, instance.location) == ("gce", self.cloud.profile.sold_out)

    def _move_address(self, address: Held) -> None:
        operator, provider = self.cloud.operator, self.cloud.profile.provider
        if provider == "openstack":
            [port] = operator.listing("network", f"/ports?device_id={self.own_instance.id}")
            for port_id in (None, port["id"]):
                operator.must("network", "PUT", f"/floatingips/{address.id}", {"floatingip": {"port_id": port_id}})
        elif provider == "linode":
            self._leave_another_address(address)
            with self.cloud.backend.present() as account:
                linode_addresses.unassign(account, address.id)
                linode_addresses.assign(account, address.id, account.machines[self.own_instance.id])
        else:
            for holder in (each for each in self.cloud.held() if each.id == address.attached_to):
                name = holder.raw["networkInterfaces"][0]["accessConfigs"][0]["name"]
                operator.act(holder, "deleteAccessConfig", networkInterface="nic0", accessConfig=name)
            operator.act(self.own_instance, "addAccessConfig", {"natIP": address.ips[0]}, networkInterface="nic0")

    def _leave_another_address(self, address: Held) -> None:
        """A Linode must keep a public address, so it gets an ordinary one before it loses its reserved one."""
        if self.cloud.profile.provider == "linode" and address.attached_to:
            with self.cloud.backend.present() as account:
                spare = linode_addresses.allocate(account, address.location)
                linode_addresses.assign(account, spare, account.machines[address.attached_to])


def _is_idle(resource: Held) -> bool:
    if resource.kind == "instance":
        return resource.status in ("running", "stopped") and not resource.raw.get("OS-EXT-STS:task_state")
    return resource.status in _READY
