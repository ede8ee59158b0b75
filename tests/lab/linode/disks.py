"""An instance's own disks. Sizes are in MB."""

from __future__ import annotations

from ..history import Row
from . import jobs
from .account import Account, Machine
from .api import Call, Refusal, Routes, find

routes = Routes()
RESIZE = 0.1  # The job's share of the boot time.


def total(machine: Machine) -> int:
    return sum(disk["size"] for disk in machine.disks)


@routes.page("/linode/instances/{}/disks", "label size")
def list_disks(call: Call) -> list[Row]:
    return find(call.account.machines, call.ids[0]).disks


@routes.on("GET /linode/instances/{}/disks/{}")
def read(call: Call) -> Row:
    return find({str(disk["id"]): disk for disk in list_disks(call)}, call.ids[1])


@routes.on("POST /linode/instances/{}/disks/{}/resize", {"size": int})
def resize(call: Call) -> Row:
    account, disk, size = call.account, read(call), call.body.get("size", 0)
    machine = account.machines[call.ids[0]]
    jobs.refuse_unless_idle(account, machine)
    most = account.instances[machine.key]["specs"]["disk"] - total(machine) + disk["size"]
    if not 1 <= size <= most:
        raise Refusal(f"Must be 1-{most}", "size")
    enqueue_resize(account, machine, disk, size)
    return {}


def enqueue_resize(account: Account, machine: Machine, disk: Row, size: int) -> None:
    def finish() -> jobs.Outcome:
        status = account.instances[machine.key]["status"]
        if status == "running":
            return status, "The disk is in use."
        if disk["filesystem"] != "swap" and size < account.catalog.images[machine.image]["size"]:
            return status, "The disk's files do not fit."
        resized = {**disk, "size": size, "updated": account.timestamp()}
        machine.disks = [resized if each["id"] == disk["id"] else each for each in machine.disks]
        return status, None

    jobs.enqueue(account, machine, "disk_resize", None, RESIZE, finish)
