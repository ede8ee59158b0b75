"""Replacing an instance's disks and its configuration profile. Every request wipes them again."""

from __future__ import annotations

from dataclasses import replace

from ..history import Row
from . import creation, disruptions, interfaces, jobs, resizing, volumes
from .account import Account, Machine
from .api import Call, Refusal, Routes, find

routes = Routes()

_FIELDS = {
    **dict.fromkeys(("image", "type", "root_pass", "disk_encryption", "maintenance_policy"), str),
    **{name: [str] for name in ("authorized_keys", "authorized_users")},
    "booted": bool,
    "metadata": {"user_data": str},
    "stackscript_id": int,
    "stackscript_data": dict,
}
# What a rebuild does not inherit from the create, or from an earlier rebuild.
_FORGOTTEN = {*_FIELDS, "swap_size", "boot_size"} - {"type", "disk_encryption", "maintenance_policy"}


@routes.on("POST /linode/instances/{}/rebuild", _FIELDS)
def rebuild(call: Call) -> Row:
    """The reply already names the new image, whatever becomes of the job."""
    account, body = call.account, call.body
    machine, row = find(account.machines, call.ids[0]), account.instances[call.ids[0]]
    if "image" not in body:
        raise Refusal("image is required", "image")
    located = {**body, "region": row["region"]}
    creation.check_image(replace(call, body=located))
    creation.check_stackscript(account, located)
    creation.check_encryption(account, located)
    plan = None if body.get("type") in (None, row["type"]) else resizing.checked_plan(account, machine, body["type"])
    if row["locks"]:
        raise Refusal("This Linode has a resource lock, and cannot be rebuilt.")
    jobs.refuse_unless_idle(account, machine)

    machine.asked = {**{name: value for name, value in machine.asked.items() if name not in _FORGOTTEN}, **body}
    account.instances.change(
        machine.key,
        image=body["image"],
        has_user_data=bool(body.get("metadata", {}).get("user_data")),
        disk_encryption=body.get("disk_encryption", row["disk_encryption"]),
    )
    enqueue(account, machine, account.quirks.rebuild_has_boot_event, plan["id"] if plan else None)
    return account.instances[machine.key]


def enqueue(account: Account, machine: Machine, has_boot_event: bool, plan: str | None = None) -> None:
    """Deploy the image that was last asked for. The instance boots unless told not to, even if it was offline."""
    before, failure = account.instances[machine.key], None
    if before["label"] in account.knobs.failing_rebuilds:
        account.knobs.failing_rebuilds.remove(before["label"])
        failure = "The image could not be deployed."
    elif plan in account.knobs.full_types:
        failure = "No host has room for this plan."
    keeps_disks = failure and account.quirks.failed_rebuild_keeps_disks
    boots = not failure and machine.asked.get("booted", True)

    def begin() -> None:
        if not keeps_disks:
            _wipe(account, machine)

    def finish() -> jobs.Outcome:
        if failure:
            return before["status"] if keeps_disks else "offline", failure
        if plan:
            resizing.move(account, machine, plan)
        jobs.deploy(account, machine)
        disruptions.count_wipe(machine)
        return jobs.power_on(account, machine) if boots and not has_boot_event else ("offline", None)

    machine.changing = True
    disruptions.begin(account, machine)
    pause = jobs.delay(account)
    share = jobs.CREATE - pause + (0 if has_boot_event else jobs.BOOT)
    jobs.enqueue(account, machine, "linode_rebuild", "rebuilding", share, finish, pause, begin)
    if boots and has_boot_event:
        jobs.boot(account, machine, jobs.PAUSE)


def _wipe(account: Account, machine: Machine) -> None:
    machine.disks, machine.image, machine.config_id, machine.create_failed = [], "", None, False
    machine.root_keys = ()
    if account.quirks.rebuild_detaches_volumes:
        for key in sorted(machine.volumes):
            volumes.unlink(account, key)
    is_legacy = account.instances[machine.key]["interface_generation"] == "legacy_config"
    if is_legacy and account.quirks.rebuild_drops_legacy_interfaces:
        interfaces.drop_legacy(account, machine)
