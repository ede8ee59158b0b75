"""An instance's background jobs. They run one at a time, and only their events tell of a failure."""

from __future__ import annotations

from collections.abc import Callable

from .account import Account, Machine
from .api import Refusal, chosen

# Each job's share of the boot time. A launch is a create and a boot, with or without a pause between them.
_CREATE, _PAUSE, _BOOT, _SHUTDOWN = 0.6, 0.15, 0.4, 0.2

Outcome = tuple[str, str | None]  # The status that a job leaves, and why it failed if it did.


def refuse_if_busy(machine: Machine, applies: bool = True) -> None:
    if machine.deleted or (machine.jobs and applies):
        raise Refusal("Linode busy.")


def provision(account: Account, machine: Machine) -> None:
    has_image = "image" in machine.asked
    boots = has_image and machine.asked.get("booted", True)
    pause = _PAUSE if account.quirks.offline_before_boot else 0
    label = account.instances[machine.key]["label"]

    def finish() -> Outcome:
        machine.create_failed = chosen(label, account.knobs.failing_creates)
        if machine.create_failed:
            return "offline", "The host could not provision this Linode."
        machine.config_id = account.new_id() if has_image else None
        return "offline", None

    _enqueue(account, machine, "linode_create", "provisioning", _CREATE, finish)
    if boots:
        boot(account, machine, pause)


def boot(account: Account, machine: Machine, pause: float = 0, action: str = "linode_boot") -> None:
    def finish() -> Outcome:
        row = account.instances[machine.key]
        if machine.config_id is None:
            return "offline", "No configuration profile to boot."
        if row["interface_generation"] == "linode" and not machine.interfaces:
            return "offline", "A Linode needs an interface to boot."
        if chosen(row["label"], account.knobs.failing_boots):
            return "offline", "The Linode failed to boot."
        return "running", None

    _enqueue(account, machine, action, "booting", _BOOT - pause, finish, pause)


def rebuild(account: Account, machine: Machine) -> None:
    def finish() -> Outcome:
        machine.create_failed, machine.config_id = False, account.new_id()
        return "running", None

    _enqueue(account, machine, "linode_rebuild", "rebuilding", _CREATE + _BOOT, finish)


def shut_down(account: Account, machine: Machine) -> None:
    _enqueue(account, machine, "linode_shutdown", "shutting_down", _SHUTDOWN, lambda: ("offline", None))


def _enqueue(
    account: Account,
    machine: Machine,
    action: str,
    status: str,
    share: float,
    finish: Callable[[], Outcome],
    pause: float = 0,
) -> None:
    event = account.schedule_event(action, "linode", account.instances[machine.key])
    seconds = account.settings.boot_seconds

    def start() -> None:
        if not machine.deleted:
            account.start_event(event)
            account.instances.change(machine.key, status=status)
        account.after(0 if machine.create_failed else share * seconds, end)

    def end() -> None:
        if machine.deleted:
            account.events.change(event, status="canceled")
        else:
            final, failure = finish()
            account.end_event(event, failure)
            account.instances.change(machine.key, status=final, updated=account.timestamp())
        machine.jobs.popleft()
        if machine.jobs:
            machine.jobs[0]()

    machine.jobs.append((lambda: account.after(pause * seconds, start)) if pause else start)
    if len(machine.jobs) == 1:
        machine.jobs[0]()
