"""Reboots, resizes and rebuilds: what happens after Nova has accepted one."""

from __future__ import annotations

from collections.abc import Callable

from ..history import Row
from .actions import Action
from .api import Call
from .servers import Servers


class Maintenance:
    def __init__(self, servers: Servers) -> None:
        self.servers = servers
        self.state = servers.state

    def reboot(self, call: Call, server_id: str, hard: bool) -> None:
        action = Action(self.state, call, server_id, "reboot", "compute_reboot_instance")
        task_state = "rebooting_hard" if hard else "rebooting"

        def finish() -> None:
            if self.state.servers.get(server_id, {}).get("task_state") == task_state:
                self.servers.change(server_id, vm_state="active", task_state=None)
            action.finish()

        self.servers.change(server_id, task_state=task_state)
        self.state.timeline.after(self.state.settings.boot_seconds / 2, finish)

    def resize(self, call: Call, server: Row, flavor: Row) -> None:
        server_id = server["id"]
        action = Action(self.state, call, server_id, "resize", "compute_finish_resize")

        def schedule() -> None:
            if not self.servers.has_host_for(flavor):
                self.servers.change(server_id, task_state=None)
                action.fail("conductor_migrate_server")
            elif flavor["disk"] < server["flavor"]["disk"] and not root_volume_id(server):
                # libvirt cannot shrink a disk, and gives up as silently as the scheduler does.
                self.servers.change(server_id, task_state=None)
                action.fail("compute_resize_instance")
            else:
                self._step(server_id, "resize_migrating", 0.5, move)

        def move() -> None:
            self._set_flavor(server_id, flavor)
            self._step(server_id, "resize_finish", 0.4, finish)

        def finish() -> None:
            before = {"vm_state": server["vm_state"], "flavor": server["flavor"]}
            self._launched(server_id, vm_state="resized", task_state=None, resized_from=before)
            action.finish()

        self._step(server_id, "resize_prep", 0.1, schedule)

    def confirm_resize(self, call: Call, server: Row) -> None:
        """Until it is done, the server shows VERIFY_RESIZE and no task state."""
        server_id, vm_state = server["id"], server["resized_from"]["vm_state"]
        action = Action(self.state, call, server_id, "confirmResize", "compute_confirm_resize")

        def finish() -> None:
            self.servers.change(server_id, vm_state=vm_state, resized_from=None, is_confirming=False)
            action.finish()

        self.servers.change(server_id, is_confirming=True)
        self._step(server_id, None, 0.1, finish)

    def revert_resize(self, call: Call, server: Row) -> None:
        server_id, before = server["id"], server["resized_from"]
        action = Action(self.state, call, server_id, "revertResize", "compute_finish_revert_resize")

        def finish() -> None:
            self._set_flavor(server_id, before["flavor"])
            self._come_up(server_id, before["vm_state"], action, resized_from=None)

        self._step(server_id, "resize_reverting", 0.5, finish)

    def rebuild(self, call: Call, server: Row, image: Row, fields: Row) -> None:
        """The server shows the new image and fields at once, and keeps them if the rebuild fails."""
        server_id, root = server["id"], root_volume_id(server)
        action = Action(self.state, call, server_id, "rebuild", "compute_rebuild_instance")
        fails = server["name"] in self.state.knobs.failing_rebuilds
        self.state.knobs.failing_rebuilds.discard(server["name"])

        def write_disk() -> None:
            if fails:
                message = f"Failed to write image {image['id']} to the disk of instance {server_id}."
                fault = {"code": 500, "created": self.state.timestamp(), "message": message}
                self.servers.change(server_id, vm_state="error", task_state=None, fault=fault)
                action.fail()
                return
            self.state.consoles.pop(server_id, None)
            if root:
                metadata = {"image_id": image["id"], "image_name": image["name"]}
                self.servers.storage.change(root, volume_image_metadata=metadata)
            self._step(server_id, "rebuild_spawning", 0.5, finish)

        def finish() -> None:
            disk = {"rebuilds": server["rebuilds"] + 1, **self.servers.image_facts(image, server["flavor"])}
            self._come_up(server_id, server["vm_state"], action, **disk)

        self.servers.change(server_id, **fields, image=server["image"] if root else image["id"])
        self._step(server_id, "rebuilding", 0.5, write_disk)

    def _come_up(self, server_id: str, earlier_state: str, action: Action, **fields: object) -> None:
        """Nova makes the server ACTIVE, and then stops one that had been stopped."""

        def stop() -> None:
            self.servers.change(server_id, vm_state="stopped", task_state=None)
            action.finish()

        self._launched(server_id, vm_state="active", task_state=None, **fields)
        if earlier_state == "stopped":
            self._step(server_id, "powering-off", 0.1, stop)
        else:
            action.finish()

    def _launched(self, server_id: str, **fields: object) -> None:
        self.servers.change(server_id, launched_at=self.state.timestamp(precise=True), **fields)

    def _set_flavor(self, server_id: str, flavor: Row) -> None:
        old = self.state.servers[server_id]["flavor"]
        self.state.usage.update(cores=flavor["vcpus"] - old["vcpus"], ram=flavor["ram"] - old["ram"])
        self.servers.change(server_id, flavor=flavor)

    def _step(self, server_id: str, task_state: str | None, boots: float, then: Callable[[], None]) -> None:
        """Hold the task state for this share of the boot time. A delete in that time ends the work."""

        def run() -> None:
            server = self.state.servers.get(server_id)
            if server and server["task_state"] == task_state and server["vm_state"] != "deleted":
                then()

        self.servers.change(server_id, task_state=task_state)
        self.state.timeline.after(self.state.settings.boot_seconds * boots, run)


def root_volume_id(server: Row) -> str | None:
    return next((key for key, mapping in server["volumes"].items() if mapping["is_root"]), None)
