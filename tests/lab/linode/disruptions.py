"""The record of when each instance was down."""

from __future__ import annotations

import math
from dataclasses import replace

from ..cloud import Disruption
from .account import Account, Machine


def _is_disrupted(machine: Machine) -> bool:
    return bool(machine.disruptions) and machine.disruptions[-1].ended == math.inf


def begin(account: Account, machine: Machine) -> None:
    if not _is_disrupted(machine):
        row = account.instances[machine.key]
        was_running = row["status"] == "running"
        machine.disruptions.append(Disruption(row["label"], account.timeline.now(), math.inf, was_running, wipes=0))


def begin_if_running(account: Account, machine: Machine) -> None:
    if account.instances[machine.key]["status"] == "running":
        begin(account, machine)


def count_wipe(machine: Machine) -> None:
    machine.disruptions[-1] = replace(machine.disruptions[-1], wipes=machine.disruptions[-1].wipes + 1)


def end_if_over(account: Account, machine: Machine) -> None:
    if not _is_disrupted(machine):
        return
    last = machine.disruptions[-1]
    if account.instances[machine.key]["status"] == "running" or not (last.was_running or machine.jobs):
        machine.disruptions[-1] = replace(last, ended=account.timeline.now())
