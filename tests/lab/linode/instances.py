"""An instance that exists: reading, changing, powering, locking and deleting it."""

from __future__ import annotations

from ..history import Row
from . import creation, interfaces, jobs, volumes
from .account import Account, Machine, entity
from .api import Call, Refusal, Routes, find
from .naming import check_instance_label, checked_tags, move_label

routes = Routes()


def _machine(call: Call) -> Machine:
    return find(call.account.machines, call.ids[0])


@routes.page(
    "/linode/instances",
    "id label tags region image ipv4 group interface_generation "
    "placement_group.id placement_group.label placement_group.placement_group_type",
)
def list_instances(call: Call) -> list[Row]:
    return call.account.instances.lagged()


@routes.on("GET /linode/instances/{}")
def read(call: Call) -> Row:
    return find(call.account.instances, call.ids[0])


@routes.on("PUT /linode/instances/{}", {"label": str, "tags": [str], "group": str, "watchdog_enabled": bool})
def update(call: Call) -> Row:
    account, row = call.account, read(call)
    changes = {name: call.body[name] for name in ("label", "tags", "group", "watchdog_enabled") if name in call.body}
    if "tags" in changes:
        changes["tags"] = checked_tags(account, changes["tags"])
    if changes.get("label", row["label"]) != row["label"]:
        check_instance_label(account, changes["label"], row["label"])
        move_label(account, "linode", row["label"], changes["label"])
        for key in _machine(call).volumes:
            account.volumes.change(key, linode_label=changes["label"])
    return account.instances.change(call.ids[0], **changes, updated=account.timestamp())


@routes.on("POST /linode/instances/{}/boot", {"config_id": int})
def boot(call: Call) -> Row:
    machine = _machine(call)
    jobs.refuse_if_busy(machine, call.account.quirks.busy_blocks_boot)
    if read(call)["status"] == "running":
        raise Refusal(f"Linode {machine.id} already booted.")
    if not machine.jobs and machine.config_id is None:
        raise Refusal("This Linode has no configuration profile to boot.")
    jobs.boot(call.account, machine)
    return {}


@routes.on("POST /linode/instances/{}/reboot", {"config_id": int})
def reboot(call: Call) -> Row:
    machine = _machine(call)
    jobs.refuse_unless_idle(call.account, machine)
    if machine.config_id is None or call.body.get("config_id", machine.config_id) != machine.config_id:
        raise Refusal("The Linode has no such configuration profile.", "config_id")
    if read(call)["status"] != "running" and not call.account.quirks.reboot_boots_offline:
        raise Refusal("This Linode is not running.")
    jobs.reboot(call.account, machine)
    return {}


@routes.on("POST /linode/instances/{}/shutdown")
def shut_down(call: Call) -> Row:
    jobs.refuse_if_busy(_machine(call), call.account.quirks.busy_blocks_boot)
    jobs.shut_down(call.account, _machine(call))
    return {}


@routes.on("POST /linode/instances/{}/backups/enable")
def enable_backups(call: Call) -> Row:
    row = read(call)
    if row["backups"]["enabled"]:
        raise Refusal("Backups are already enabled for this Linode.")
    call.account.instances.change(call.ids[0], backups={**row["backups"], "enabled": True})
    return {}


@routes.on("DELETE /linode/instances/{}")
def delete(call: Call) -> Row:
    if read(call)["locks"]:
        raise Refusal("This Linode has a resource lock, and cannot be deleted.")
    if not _machine(call).deleted:
        jobs.refuse_if_busy(_machine(call), call.account.quirks.busy_blocks_delete)
        destroy(call.account, _machine(call))
    return {}


def destroy(account: Account, machine: Machine) -> None:
    machine.deleted = True
    row = account.instances.change(machine.key, status="deleting")
    event = account.schedule_event("linode_delete", "linode", row)

    def vanish() -> None:
        if account.machines.pop(machine.key, None) is None:
            return  # The operator was quicker.
        interfaces.disconnect(account, machine)
        move_label(account, "linode", account.instances.remove(machine.key)["label"], None)
        account.locks = {key: lock for key, lock in account.locks.items() if lock["entity"]["id"] != machine.id}
        creation.leave_group(account, machine)

    for key in sorted(machine.volumes):
        volumes.release(account, key)
    if account.quirks.visible_while_deleting:
        account.after(account.knobs.detach_seconds, vanish)
    else:
        vanish()
    account.after(account.knobs.detach_seconds, lambda: account.end_event(event))


@routes.on("POST /placement/groups/{}/assign", {"linodes": [int], "compliant_only": bool})
def assign_to_group(call: Call) -> Row:
    account = call.account
    group = find(account.catalog.placement_groups, call.ids[0])
    for number in call.body.get("linodes", []):
        row = find(account.instances, number, "linodes")
        if row["placement_group"]:
            raise Refusal("The Linode is already in a Placement Group", "linodes")
        creation.placement_group(account, group["id"], row["region"])
        creation.join(account, account.machines[str(number)], group)
    return group


@routes.on("POST /locks", {"entity_type": str, "entity_id": int, "lock_type": str})
def lock(call: Call) -> Row:
    account, kind = call.account, call.body.get("lock_type")
    row = find(account.instances, call.body.get("entity_id"), "entity_id")
    if call.body.get("entity_type") != "linode" or kind not in ("cannot_delete", "cannot_delete_with_subresources"):
        raise Refusal("This kind of lock is not valid", "lock_type")
    if row["locks"]:
        raise Refusal("This Linode already has a lock.")
    account.instances.change(str(row["id"]), locks=[kind])
    number = account.new_id()
    return account.locks.setdefault(str(number), {"id": number, "lock_type": kind, "entity": entity("linode", row)})


@routes.page("/locks")
def list_locks(call: Call) -> list[Row]:
    return list(call.account.locks.values())


@routes.on("DELETE /locks/{}")
def unlock(call: Call) -> Row:
    call.account.instances.change(str(find(call.account.locks, call.ids[0])["entity"]["id"]), locks=[])
    del call.account.locks[call.ids[0]]
    return {}
