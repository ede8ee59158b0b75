"""An instance's background jobs. They run one at a time, and only their events tell of a failure."""

from __future__ import annotations

from collections.abc import Callable

from ..history import Row
from . import disruptions
from .account import Account, Machine
from .api import Refusal, chosen
from .catalog import USERNAME

# Each job's share of the boot time. A launch is a create and a boot, with or without a pause between them.
CREATE, PAUSE, BOOT, _SHUTDOWN = 0.6, 0.15, 0.4, 0.2
_SETTLE = 0.05  # An instance is still busy for this long after it first reads `running`.
_SWAP_MB = 512

Outcome = tuple[str, str | None]  # The status that a job leaves, and why it failed if it did.


def refuse_if_busy(machine: Machine, applies: bool = True) -> None:
    if machine.deleted or (machine.jobs and applies):
        raise Refusal("Linode busy.")


def refuse_unless_idle(account: Account, machine: Machine) -> None:
    refuse_if_busy(machine)
    if account.timeline.now() < machine.busy_until:
        raise Refusal("Linode busy.")


def delay(account: Account) -> float:
    """The share of the boot time for which a resize, rebuild or reboot is only scheduled."""
    return PAUSE if account.quirks.jobs_start_late else 0


def provision(account: Account, machine: Machine) -> None:
    has_image = "image" in machine.asked
    boots = has_image and machine.asked.get("booted", True)
    pause = PAUSE if account.quirks.offline_before_boot else 0
    label = account.instances[machine.key]["label"]

    def finish() -> Outcome:
        has_no_room = machine.asked["region"] in account.knobs.overbooked
        machine.create_failed = has_no_room or chosen(label, account.knobs.failing_creates)
        if machine.create_failed:
            return (
                "offline",
                "No host has room for this plan." if has_no_room else "The host could not provision this Linode.",
            )
        if has_image:
            deploy(account, machine)
        return "offline", None

    enqueue(account, machine, "linode_create", "provisioning", CREATE, finish)
    if boots:
        boot(account, machine, pause)


def deploy(account: Account, machine: Machine) -> None:
    """Give the instance the disks and the configuration profile of its image. By default the disks fill the plan."""
    row, asked, now = account.instances[machine.key], machine.asked, account.timestamp()
    swap = asked.get("swap_size", _SWAP_MB)

    def disk(label: str, filesystem: str, size: int) -> Row:
        state = {"status": "ready", "disk_encryption": row["disk_encryption"], "created": now, "updated": now}
        return {"id": account.new_id(), "label": label, "filesystem": filesystem, "size": size, **state}

    label = account.catalog.images[asked["image"]]["label"]
    machine.disks = [disk(f"{label} Disk", "ext4", asked.get("boot_size", row["specs"]["disk"] - swap))]
    if swap:
        machine.disks.append(disk(f"{swap} MB Swap Image", "swap", swap))
    machine.image, machine.config_id = asked["image"], account.new_id()
    profile_keys = account.catalog.ssh_keys if USERNAME in asked.get("authorized_users", ()) else ()
    machine.root_keys = (*asked.get("authorized_keys", ()), *(key["ssh_key"] for key in profile_keys))


def power_on(account: Account, machine: Machine) -> Outcome:
    row = account.instances[machine.key]
    if machine.config_id is None:
        return "offline", "No configuration profile to boot."
    if row["interface_generation"] == "linode" and not machine.interfaces:
        return "offline", "A Linode needs an interface to boot."
    if chosen(row["label"], account.knobs.failing_boots):
        return "offline", "The Linode failed to boot."
    machine.vpc_ips = [{**address, "active": True} for address in machine.vpc_ips]
    if row["interface_generation"] == "legacy_config":
        machine.interfaces = [{**interface, "active": True} for interface in machine.interfaces]
    return "running", None


def boot(account: Account, machine: Machine, pause: float = 0, action: str = "linode_boot") -> None:
    enqueue(account, machine, action, "booting", BOOT - pause, lambda: power_on(account, machine), pause)


def reboot(account: Account, machine: Machine) -> None:
    was_running = account.instances[machine.key]["status"] == "running"

    def begin() -> None:
        disruptions.begin_if_running(account, machine)
        machine.rebooting = True

    def finish() -> Outcome:
        machine.rebooting = False
        return power_on(account, machine)

    machine.changing = True
    status = None if was_running and account.quirks.reboot_hides_status else "rebooting"
    enqueue(account, machine, "linode_reboot", status, _SHUTDOWN + BOOT, finish, delay(account), begin)


def shut_down(account: Account, machine: Machine) -> None:
    def begin() -> None:
        disruptions.begin_if_running(account, machine)

    enqueue(account, machine, "linode_shutdown", "shutting_down", _SHUTDOWN, lambda: ("offline", None), begin=begin)


def enqueue(
    account: Account,
    machine: Machine,
    action: str,
    status: str | None,
    share: float,
    finish: Callable[[], Outcome],
    pause: float = 0,
    begin: Callable[[], None] | None = None,
) -> None:
    """The instance shows `status` while the job runs. With None, it keeps the status that it has."""
    event = account.schedule_event(action, "linode", account.instances[machine.key])
    seconds = account.settings.boot_seconds

    def start() -> None:
        if not machine.deleted:
            account.start_event(event)
            if begin:
                begin()
            if status:
                account.instances.change(machine.key, status=status)
        account.after(0 if machine.create_failed else share * seconds, end)

    def end() -> None:
        machine.jobs.popleft()
        if machine.deleted:
            account.events.change(event, status="canceled")
        else:
            final, failure = finish()
            account.end_event(event, failure)
            account.instances.change(machine.key, status=final, updated=account.timestamp())
            disruptions.end_if_over(account, machine)
            if final == "running" and not account.instant:
                machine.busy_until = account.timeline.now() + _SETTLE * seconds
        if machine.jobs:
            machine.jobs[0]()
        else:
            machine.changing = False

    machine.jobs.append((lambda: account.after(pause * seconds, start)) if pause else start)
    if len(machine.jobs) == 1:
        machine.jobs[0]()
