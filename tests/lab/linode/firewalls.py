"""Firewalls. One guards a whole instance with legacy interfaces, and a single interface otherwise."""

from __future__ import annotations

from ..history import Row
from .account import Account, Machine, entity
from .api import Call, Refusal, Routes, find, not_found

routes = Routes()
NO_FIREWALL = -1
_FILTERABLE = "id label tags created updated"


def choose(account: Account, asked: int | None, default: str) -> int | None:
    """The firewall for a new instance or interface. Only an instance may go without one by saying nothing."""
    firewall = account.knobs.default_firewalls.get(default) if asked is None else asked
    if firewall is None and default != "linode":
        raise Refusal("A firewall_id is required when there is no default firewall; use -1 for none", "firewall_id")
    if firewall in (None, NO_FIREWALL):
        return None
    find(account.catalog.firewalls, firewall, "firewall_id")
    return firewall


def guard(account: Account, firewall: int, machine: Machine, interface: int | None = None) -> Row:
    target = entity("linode", account.instances[machine.key])
    if interface:
        target.update(id=interface, type="linode_interface", url=f"{target['url']}/interfaces/{interface}")
    now = account.timestamp()
    device = {"id": account.new_id(), "entity": target, "created": now, "updated": now}
    account.devices[target["type"], target["id"]] = (firewall, device)
    return device


def _guarding(account: Account, kind: str, number: int) -> list[Row]:
    link = account.devices.get((kind, number))
    return [account.catalog.firewalls[str(link[0])]] if link else []


def _require_legacy(instance: Row) -> None:
    if instance["interface_generation"] == "linode":
        raise Refusal("A Linode that uses Linode Interfaces takes its firewalls on its interfaces.")


@routes.page("/networking/firewalls", _FILTERABLE)
def list_firewalls(call: Call) -> list[Row]:
    devices = call.account.devices.values()
    return [
        {**row, "entities": [device["entity"] for firewall, device in devices if firewall == row["id"]]}
        for row in call.account.catalog.firewalls.values()
    ]


@routes.on("GET /networking/firewalls/settings")
def defaults(call: Call) -> Row:
    unset = dict.fromkeys(("linode", "nodebalancer", "public_interface", "vpc_interface"))
    return {"default_firewall_ids": {**unset, **call.account.knobs.default_firewalls}}


@routes.on("GET /networking/firewalls/{}")
def read(call: Call) -> Row:
    return find(call.account.catalog.firewalls, call.ids[0])


@routes.page("/networking/firewalls/{}/devices", "id created updated")
def list_devices(call: Call) -> list[Row]:
    wanted = read(call)["id"]
    return [device for firewall, device in call.account.devices.values() if firewall == wanted]


@routes.on("POST /networking/firewalls/{}/devices", {"type": str, "id": int})
def add_device(call: Call) -> Row:
    account, kind, number = call.account, call.body.get("type"), call.body.get("id")
    firewall = read(call)["id"]
    if kind not in ("linode", "linode_interface"):
        raise Refusal("type is not valid", "type")
    machine = find(account.machines if kind == "linode" else account.interface_owners, number, "id")
    if kind == "linode":
        _require_legacy(account.instances[machine.key])
    if (kind, number) in account.devices:
        raise Refusal("Too many active firewalls on this device.")
    return guard(account, firewall, machine, None if kind == "linode" else number)


@routes.on("GET /networking/firewalls/{}/devices/{}")
def read_device(call: Call) -> Row:
    return find({str(device["id"]): device for device in list_devices(call)}, call.ids[1])


@routes.on("DELETE /networking/firewalls/{}/devices/{}")
def remove_device(call: Call) -> Row:
    target = read_device(call)["entity"]
    del call.account.devices[target["type"], target["id"]]
    return {}


@routes.page("/linode/instances/{}/firewalls", _FILTERABLE)
def of_instance(call: Call) -> list[Row]:
    return _guarding(call.account, "linode", find(call.account.machines, call.ids[0]).id)


@routes.on("PUT /linode/instances/{}/firewalls", {"firewall_ids": [int]}, filterable="")
def replace(call: Call) -> list[Row]:
    account, wanted = call.account, call.body.get("firewall_ids")
    machine = find(account.machines, call.ids[0])
    _require_legacy(account.instances[machine.key])
    if wanted is None or len(wanted) > 1:
        raise Refusal("Must list at most one active firewall", "firewall_ids")
    firewalls = [find(account.catalog.firewalls, number, "firewall_ids") for number in wanted]
    account.devices.pop(("linode", machine.id), None)
    for firewall in firewalls:
        guard(account, firewall["id"], machine)
    return firewalls


@routes.page("/linode/instances/{}/interfaces/{}/firewalls")
def of_interface(call: Call) -> list[Row]:
    if find(call.account.interface_owners, call.ids[1]).key != call.ids[0]:
        raise not_found()
    return _guarding(call.account, "linode_interface", int(call.ids[1]))
