"""What firewalls guard: a whole instance if it has legacy interfaces, and a single interface otherwise."""

from __future__ import annotations

from ..history import Row
from . import firewalls
from .account import Account, Machine, entity
from .api import Call, Refusal, Routes, find, not_found

routes = Routes()
NO_FIREWALL = -1


def choose(account: Account, asked: int | None, default: str) -> int | None:
    """The firewall for a new instance or interface. Only an instance may go without one by saying nothing."""
    firewall = account.knobs.default_firewalls.get(default) if asked is None else asked
    if firewall is None and default != "linode":
        raise Refusal("A firewall_id is required when there is no default firewall; use -1 for none", "firewall_id")
    if firewall in (None, NO_FIREWALL):
        return None
    if find(account.firewalls, firewall, "firewall_id")["status"] != "enabled" and default != "linode":
        raise Refusal("The firewall must be enabled", "firewall_id")
    return firewall


def guard(account: Account, firewall: int, machine: Machine, interface: int | None = None) -> Row:
    target = {**entity("linode", account.instances[machine.key]), "parent_entity": None}
    if interface:
        url = f"{target['url']}/interfaces/{interface}"
        target = {"id": interface, "type": "linode_interface", "label": None, "url": url, "parent_entity": target}
    return link(account, firewall, target)


def link(account: Account, firewall: int, target: Row) -> Row:
    now, key = account.timestamp(), str(firewall)
    device = {"id": account.new_id(), "entity": target, "created": now, "updated": now}
    account.devices.setdefault((target["type"], target["id"]), {})[firewall] = device
    account.firewalls.change(key, entities=[*account.firewalls[key]["entities"], target])
    return device


def unlink(account: Account, firewall: int, kind: str, number: int) -> None:
    target, key = account.devices[kind, number].pop(firewall)["entity"], str(firewall)
    account.firewalls.change(key, entities=[user for user in account.firewalls[key]["entities"] if user is not target])


def unlink_all(account: Account, kind: str, number: int) -> None:
    for firewall in account.firewalls_of(kind, number):
        unlink(account, firewall["id"], kind, number)


def guarded_parts(account: Account, machine: Machine) -> list[tuple[str, int]]:
    """Each part of the instance that can have a firewall, as a kind of device and an id."""
    if account.instances[machine.key]["interface_generation"] == "legacy_config":
        return [("linode", machine.id)]
    return [("linode_interface", row["id"]) for row in machine.interfaces if not row["vlan"]]


def _require_legacy(instance: Row) -> None:
    if instance["interface_generation"] == "linode":
        raise Refusal("A Linode that uses Linode Interfaces takes its firewalls on its interfaces.")


@routes.page("/networking/firewalls/{}/devices", "id created updated")
def list_devices(call: Call) -> list[Row]:
    firewall = firewalls.read(call)
    return [call.account.devices[user["type"], user["id"]][firewall["id"]] for user in firewall["entities"]]


@routes.on("POST /networking/firewalls/{}/devices", {"type": str, "id": int})
def add_device(call: Call) -> Row:
    account, kind, number = call.account, call.body.get("type", ""), call.body.get("id", 0)
    firewall = firewalls.read(call)
    if kind not in ("linode", "linode_interface"):
        raise Refusal("type is not valid", "type")
    machine = find(account.machines if kind == "linode" else account.interface_owners, number, "id")
    if kind == "linode":
        _require_legacy(account.instances[machine.key])
    firewalls.refuse_during_migration(account, firewall)
    if firewall["status"] == "enabled":
        account.refuse_second_firewall(kind, number)
    if firewall in account.firewalls_of(kind, number):
        raise Refusal("The firewall is already assigned to this device.")
    return guard(account, firewall["id"], machine, None if kind == "linode" else number)


@routes.on("GET /networking/firewalls/{}/devices/{}")
def read_device(call: Call) -> Row:
    return find({str(device["id"]): device for device in list_devices(call)}, call.ids[1])


@routes.on("DELETE /networking/firewalls/{}/devices/{}")
def remove_device(call: Call) -> Row:
    target = read_device(call)["entity"]
    firewalls.refuse_during_migration(call.account, firewalls.read(call))
    unlink(call.account, int(call.ids[0]), target["type"], target["id"])
    return {}


@routes.page("/linode/instances/{}/firewalls", firewalls.FILTERABLE)
def of_instance(call: Call) -> list[Row]:
    return call.account.firewalls_of("linode", find(call.account.machines, call.ids[0]).id)


@routes.on("PUT /linode/instances/{}/firewalls", {"firewall_ids": [int]}, filterable="")
def replace(call: Call) -> list[Row]:
    account, wanted = call.account, call.body.get("firewall_ids")
    machine = find(account.machines, call.ids[0])
    _require_legacy(account.instances[machine.key])
    rows = [find(account.firewalls, number, "firewall_ids") for number in dict.fromkeys(wanted or ())]
    if wanted is None or sum(row["status"] == "enabled" for row in rows) > 1:
        raise Refusal("Must list at most one active firewall", "firewall_ids")
    unlink_all(account, "linode", machine.id)
    for row in rows:
        guard(account, row["id"], machine)
    return of_instance(call)


@routes.page("/linode/instances/{}/interfaces/{}/firewalls")
def of_interface(call: Call) -> list[Row]:
    if find(call.account.interface_owners, call.ids[1]).key != call.ids[0]:
        raise not_found()
    return call.account.firewalls_of("linode_interface", int(call.ids[1]))


@routes.on("PUT /linode/instances/{}/interfaces/{}", {"firewall_id": int})
def switch(call: Call) -> Row:
    """Changes an interface's firewall in one step. No other change of an interface is simulated."""
    account, present = call.account, of_interface(call)
    machine, number = account.machines[call.ids[0]], int(call.ids[1])
    if "firewall_id" in call.body:
        wanted = find(account.firewalls, call.body["firewall_id"], "firewall_id")
        if any(row["status"] != "enabled" for row in (wanted, *present)):
            raise Refusal("A disabled firewall cannot be selected or replaced", "firewall_id")
        unlink_all(account, "linode_interface", number)
        guard(account, wanted["id"], machine, number)
    return next(row for row in machine.interfaces if row["id"] == number)
