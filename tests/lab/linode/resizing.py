"""Moving an instance to another plan. Its event ends before the disk has grown and before the instance runs again."""

from __future__ import annotations

from ..history import Row
from . import creation, disks, disruptions, jobs, volumes
from .account import Account, Machine
from .api import Call, Refusal, Routes, chosen, find

routes = Routes()


@routes.on("POST /linode/instances/{}/resize", {"type": str, "migration_type": str, "allow_auto_disk_resize": bool})
def resize(call: Call) -> Row:
    account, body = call.account, call.body
    machine, row = find(account.machines, call.ids[0]), account.instances[call.ids[0]]
    plan = checked_plan(account, machine, body.get("type"))
    migration = body.get("migration_type", "cold")
    if migration not in ("cold", "warm"):
        raise Refusal("Must be one of warm, cold", "migration_type")
    jobs.refuse_unless_idle(account, machine)
    if plan["id"] == row["type"]:
        raise Refusal("The Linode already has this plan.", "type")
    if migration == "warm" and row["status"] != "running":
        raise Refusal("A warm resize needs a running Linode.", "migration_type")
    spare = plan["disk"] - disks.total(machine)
    may_change_disk = plan["disk"] > row["specs"]["disk"] or (spare < 0 and account.quirks.resize_shrinks_disks)
    fills_plan = bool(machine.disks) and may_change_disk and body.get("allow_auto_disk_resize", True)
    if spare < 0 and not fills_plan:
        raise Refusal("The Linode has allocated more disk than the new plan allows. Delete or resize disks first.")
    _enqueue(account, machine, plan["id"], migration == "warm", spare if fills_plan else 0)
    return {}


def checked_plan(account: Account, machine: Machine, name: object) -> Row:
    plan = find(account.catalog.types, name, "type")
    creation.check_in_stock(account, machine.asked["region"], plan["id"])
    if len(machine.volumes) > volumes.room(plan["memory"]):
        raise Refusal("The Linode has more Volumes than the new plan allows.", "type")
    return plan


def show_plan(account: Account, machine: Machine, plan: str) -> None:
    account.instances.change(machine.key, type=plan, specs=creation.specs(account, plan))


def move(account: Account, machine: Machine, plan: str) -> None:
    show_plan(account, machine, plan)
    if account.quirks.resize_leaves_placement_group:
        creation.leave_group(account, machine)
        account.instances.change(machine.key, placement_group=None)


def _enqueue(account: Account, machine: Machine, plan: str, warm: bool, disk_growth: int) -> None:
    before, failure = account.instances[machine.key], None
    if plan in account.knobs.full_types:
        failure = "No host has room for this plan."
    elif warm and chosen(before["label"], account.knobs.failing_warm_resizes):
        failure = "The Linode did not power down."

    def begin() -> None:
        if account.quirks.type_changes_early:
            show_plan(account, machine, plan)

    def finish() -> jobs.Outcome:
        if failure:
            show_plan(account, machine, before["type"])
        else:
            move(account, machine, plan)
        return "running" if failure and warm else "offline", failure

    machine.changing = True
    disruptions.begin(account, machine)
    account.notify("linode_resize_warm_create" if warm else "linode_resize_create", before)
    pause, status = jobs.delay(account), None if warm else "resizing"
    jobs.enqueue(account, machine, "linode_resize", status, jobs.CREATE - pause, finish, pause, begin)
    if disk_growth and not failure:
        disks.enqueue_resize(account, machine, machine.disks[0], machine.disks[0]["size"] + disk_growth)
    boots = before["status"] == "running" or not (failure or account.quirks.resize_restores_power)
    if boots and not (failure and (warm or account.quirks.failed_resize_stays_offline)):
        jobs.boot(account, machine, jobs.PAUSE)
