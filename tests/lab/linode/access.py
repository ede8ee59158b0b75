"""Who can reach an instance and log in to it."""

from __future__ import annotations

from ..cloud import ALL_OPEN, Access, Opening
from . import devices, firewall_rules
from .account import Account, Machine


def access_to(account: Account, machine: Machine) -> Access:
    """Traffic gets in if any interface lets it in."""
    openings: set[Opening] = set()
    for part in devices.guarded_parts(account, machine):
        firewall = next((row for row in account.firewalls_of(*part) if row["status"] == "enabled"), None)
        openings |= firewall_rules.openings(firewall["rules"]) if firewall else ALL_OPEN
    return Access(frozenset(openings), frozenset(("root", key) for key in machine.root_keys))
