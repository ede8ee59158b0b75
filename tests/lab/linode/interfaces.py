"""Network interfaces of both generations. The same create body means different things on different accounts."""

from __future__ import annotations

import ipaddress
import re
from dataclasses import dataclass

from ..history import Row
from . import addresses, devices, jobs
from .account import Account, Machine
from .api import Call, Refusal, Routes, find
from .catalog import SUBNET_RANGE

routes = Routes()

LEGACY_INTERFACE = {
    "purpose": str,
    "primary": bool,
    "subnet_id": int,
    "ipv4": {"vpc": str, "nat_1_1": str},
    "ip_ranges": [str],
    "label": str,
    "ipam_address": str,
}
LINODE_INTERFACE = {
    "firewall_id": int,
    "default_route": {"ipv4": bool, "ipv6": bool},
    "public": {"ipv4": {"addresses": [{"address": str, "primary": bool}]}},
    "vpc": {"subnet_id": int, "ipv4": {"addresses": [{"address": str, "primary": bool, "nat_1_1_address": str}]}},
    "vlan": {"vlan_label": str, "ipam_address": str},
}
# By the account's setting; the first is the default.
_GENERATIONS = {
    "legacy_config_only": ("legacy_config",),
    "legacy_config_default_but_linode_allowed": ("legacy_config", "linode"),
    "linode_default_but_legacy_config_allowed": ("linode", "legacy_config"),
    "linode_only": ("linode",),
}
_PURPOSES = ("public", "vpc", "vlan")


@dataclass
class Nic:
    purpose: str
    subnet: int | None = None
    vpc: int | None = None
    vlan: str | None = None
    nat: bool = False
    reserved: str | None = None
    firewall: int | None = None
    # The rest is for legacy interfaces alone.
    address: str | None = None  # In the VPC.
    ipam_address: str | None = None
    primary: bool = False


@dataclass
class Plan:
    """A create's networking, checked in full before anything is made."""

    generation: str
    nics: list[Nic]
    reserved: str | None = None  # These two are for legacy interfaces alone.
    firewall: int | None = None


def plan(call: Call) -> Plan:
    account, body = call.account, call.body
    allowed = _GENERATIONS[account.knobs.interfaces_for_new_linodes]
    generation = body.get("interface_generation", allowed[0])
    if generation not in allowed:
        raise Refusal(f"This account's settings do not allow {generation} interfaces", "interface_generation")
    if body.get("private_ip"):
        addresses.check_private_allowed(account, generation)
    result = _plan_legacy(call) if generation == "legacy_config" else _plan_linode(call)
    _check_nics(account, result.nics, body["region"])
    return result


def _check_nics(account: Account, nics: list[Nic], region: str) -> None:
    purposes = [nic.purpose for nic in nics]
    if len(purposes) > 3 or purposes.count("public") > 1 or purposes.count("vpc") > 1:
        raise Refusal("At most three interfaces, with one public and one VPC among them", "interfaces")
    for nic in nics:
        _resolve(account, nic, region)


def _legacy_nic(call: Call, asked: Row, own_addresses: list[str]) -> Nic:
    if asked.get("purpose") not in _PURPOSES:
        raise Refusal("purpose must be one of public, vlan, vpc", "interfaces")
    if asked.keys() - LEGACY_INTERFACE.keys():
        call.flag("a legacy interface has fields of a Linode interface")
    nat, address = (asked.get("ipv4", {}).get(name) for name in ("nat_1_1", "vpc"))
    if nat not in (None, "", "any") and not (nat in own_addresses and call.account.ips[nat]["public"]):
        raise Refusal("nat_1_1 must be any, or a public address that the Linode already has", "interfaces")
    if address and not _is_in_subnet(address):
        raise Refusal("The address is not a usable one of the subnet", "interfaces")
    if address in call.account.vpc_addresses and address not in own_addresses:
        raise Refusal("The address is already in use in the subnet", "interfaces")
    nic = Nic(asked["purpose"], asked.get("subnet_id"), vlan=asked.get("label"), nat=bool(nat), address=address)
    nic.ipam_address, nic.primary = asked.get("ipam_address"), asked.get("primary", False)
    return nic


def _is_in_subnet(address: str) -> bool:
    subnet = ipaddress.IPv4Network(SUBNET_RANGE)
    try:
        return subnet[2] <= ipaddress.IPv4Address(address) <= subnet[-3]
    except ValueError:
        return False


def _plan_legacy(call: Call) -> Plan:
    nics = [_legacy_nic(call, asked, []) for asked in call.body.get("interfaces") or [{"purpose": "public"}]]
    reserved = call.body.get("ipv4")
    if reserved is not None:
        addresses.check_assignable(call.account, ",".join(reserved), call.body["region"], "ipv4")
    firewall = devices.choose(call.account, call.body.get("firewall_id"), "linode")
    return Plan("legacy_config", nics, reserved[0] if reserved else None, firewall)


def _plan_linode(call: Call) -> Plan:
    call.account.require_capability(call.body["region"], "Linode Interfaces", "interface_generation")
    for name in sorted(call.body.keys() & {"firewall_id", "ipv4"}):
        call.flag(f"{name} has no effect with Linode interfaces")
    nics = []
    for asked in call.body.get("interfaces", []):
        purposes = [purpose for purpose in _PURPOSES if purpose in asked]
        if len(purposes) != 1 or asked.keys() & LEGACY_INTERFACE.keys():
            raise Refusal("A Linode interface must have exactly one of public, vpc, vlan", "interfaces")
        details = asked[purposes[0]]
        first = (details.get("ipv4", {}).get("addresses") or [{}])[0]
        public = first.get("address" if purposes == ["public"] else "nat_1_1_address")
        nic = Nic(purposes[0], details.get("subnet_id"), vlan=details.get("vlan_label"), nat=bool(public))
        nic.reserved = None if public == "auto" else public
        if nic.purpose != "vlan":
            nic.firewall = devices.choose(call.account, asked.get("firewall_id"), f"{nic.purpose}_interface")
        nics.append(nic)
    return Plan("linode", nics)


def _resolve(account: Account, nic: Nic, region: str) -> None:
    if nic.reserved:
        addresses.check_assignable(account, nic.reserved, region, "interfaces")
    if nic.purpose == "vlan" and not re.fullmatch(r"(?!.*--)[A-Za-z0-9-]{1,64}", nic.vlan or ""):
        raise Refusal("The VLAN's label is not valid", "interfaces")
    if nic.purpose == "vpc":
        account.require_capability(region, "VPCs", "interfaces")
        vpcs = {str(subnet["id"]): vpc for vpc in account.catalog.vpcs.values() for subnet in vpc["subnets"]}
        vpc = find(vpcs, nic.subnet, "subnet_id")
        if vpc["region"] != region:
            raise Refusal("The VPC must be in the same region as the Linode", "subnet_id")
        nic.vpc = vpc["id"]


def connect(account: Account, machine: Machine, wanted: Plan) -> None:
    region = machine.asked["region"]
    legacy = wanted.generation == "legacy_config"

    def public_address(reserved: str | None) -> str:
        address = reserved or addresses.allocate(account, region)
        addresses.assign(account, address, machine)
        return address

    # With legacy interfaces an instance has a public address even if no interface carries it.
    shared = public_address(wanted.reserved) if legacy else None
    for nic in wanted.nics:
        number = account.new_id()
        public = (shared or public_address(nic.reserved)) if nic.purpose == "public" or nic.nat else None
        inner = _join_vpc(account, machine, nic, number, public) if nic.vpc else None
        machine.interfaces.append((_legacy_row if legacy else _linode_row)(nic, number, public, inner))
        if not legacy:
            account.interface_owners[str(number)] = machine
            if public:
                account.ips.change(public, interface_id=number)
        if nic.firewall:
            devices.guard(account, nic.firewall, machine, number)
    # A create that listed no interface leaves none in the config, though the instance has its public one.
    machine.config_lists_interfaces = legacy and bool(machine.asked.get("interfaces"))
    if wanted.firewall:
        devices.guard(account, wanted.firewall, machine)
    if machine.asked.get("private_ip"):
        addresses.assign(account, addresses.allocate(account, region, public=False), machine)


def disconnect(account: Account, machine: Machine) -> None:
    for address in account.instances[machine.key]["ipv4"]:
        addresses.unassign(account, address)
    for row in machine.vpc_ips:
        account.vpc_addresses.remove(row["address"])
        account.vpc_pool.release(row["address"])
    devices.unlink_all(account, "linode", machine.id)
    for interface in machine.interfaces:
        devices.unlink_all(account, "linode_interface", interface["id"])
        account.interface_owners.pop(str(interface["id"]), None)


def drop_legacy(account: Account, machine: Machine) -> None:
    """The VPC address stays out of the pool, so that a client gets it back only by asking for it."""
    for row in machine.vpc_ips:
        account.vpc_addresses.remove(row["address"])
        if row["nat_1_1"] in account.instances[machine.key]["ipv4"]:
            account.ips.change(row["nat_1_1"], vpc_nat_1_1=None)
    machine.interfaces, machine.vpc_ips = [], []


def _join_vpc(account: Account, machine: Machine, nic: Nic, number: int, public: str | None) -> str:
    address = nic.address
    while not address or address in account.vpc_addresses:
        address = account.vpc_pool.take()
    account.vpc_addresses.add(address)
    place = {"address": address, "vpc_id": nic.vpc, "subnet_id": nic.subnet}
    machine.vpc_ips.append(
        {
            **place,
            "active": True,
            "address_range": None,
            "config_id": None,
            "gateway": "127.170.0.1",
            "prefix": 19,
            "subnet_mask": "255.255.224.0",
            "interface_id": number,
            "linode_id": machine.id,
            "nat_1_1": public,
            "region": machine.asked["region"],
        }
    )
    if public:
        account.ips.change(public, vpc_nat_1_1=place)
    return address


def _legacy_row(nic: Nic, number: int, public: str | None, inner: str | None) -> Row:
    row = {"id": number, "purpose": nic.purpose, "active": True, "primary": nic.primary, "label": nic.vlan}
    row.update(vpc_id=nic.vpc, subnet_id=nic.subnet, ipam_address=nic.ipam_address, ip_ranges=None)
    return {**row, "ipv4": {"vpc": inner, "nat_1_1": public}} if inner else row


def _linode_row(nic: Nic, number: int, public: str | None, inner: str | None) -> Row:
    details = {
        "public": {"ipv4": {"addresses": [{"address": public, "primary": True}], "shared": []}},
        "vpc": {
            "vpc_id": nic.vpc,
            "subnet_id": nic.subnet,
            "ipv4": {"addresses": [{"address": inner, "primary": True, "nat_1_1_address": public}], "ranges": []},
        },
        "vlan": {"vlan_label": nic.vlan, "ipam_address": None},
    }
    return {"id": number, "version": 1, **dict.fromkeys(_PURPOSES), nic.purpose: details[nic.purpose]}


def _is_legacy(call: Call) -> bool:
    return bool(find(call.account.instances, call.ids[0])["interface_generation"] == "legacy_config")


@routes.on("GET /linode/instances/{}/interfaces")
def list_interfaces(call: Call) -> Row:
    if _is_legacy(call):
        raise Refusal("This Linode uses configuration profile interfaces.")
    return {"interfaces": call.account.machines[call.ids[0]].interfaces}


@routes.on("GET /linode/instances/{}/interfaces/{}")
def read_interface(call: Call) -> Row:
    return find({str(row["id"]): row for row in list_interfaces(call)["interfaces"]}, call.ids[1])


@routes.page("/linode/instances/{}/configs", "label")
def list_configs(call: Call) -> list[Row]:
    machine = find(call.account.machines, call.ids[0])
    if machine.config_id is None:
        return []
    slots: list[Row] = [{"disk_id": disk["id"], "volume_id": None} for disk in machine.disks]
    slots += [{"disk_id": None, "volume_id": int(key)} for key in sorted(machine.volumes)]
    devices = {f"sd{letter}": slots[index] if index < len(slots) else None for index, letter in enumerate("abcdefgh")}
    config = {"id": machine.config_id, "label": "My Disk Profile", "kernel": "linode/grub2", "root_device": "/dev/sda"}
    return [{**config, "devices": devices, "interfaces": machine.interfaces if machine.config_lists_interfaces else []}]


@routes.on("GET /linode/instances/{}/configs/{}")
def read_config(call: Call) -> Row:
    return find({str(row["id"]): row for row in list_configs(call)}, call.ids[1])


@routes.on("PUT /linode/instances/{}/configs/{}", {"interfaces": [LEGACY_INTERFACE]})
def update_config(call: Call) -> Row:
    """Replaces all interfaces. A VPC address that the instance does not have yet works from the next boot."""
    account, config = call.account, read_config(call)
    machine, instance = account.machines[call.ids[0]], account.instances[call.ids[0]]
    jobs.refuse_if_busy(machine)
    if "interfaces" not in call.body:
        return config
    if not _is_legacy(call):
        raise Refusal("This Linode uses Linode interfaces.", "interfaces")
    own = list(addresses.of_row(account, instance))
    nics = [_legacy_nic(call, asked, own) for asked in call.body["interfaces"]]
    _check_nics(account, nics, instance["region"])

    active = {row["address"] for row in machine.vpc_ips if row["active"]}
    drop_legacy(account, machine)
    for nic, asked in zip(nics, call.body["interfaces"], strict=True):
        number, nat = account.new_id(), asked.get("ipv4", {}).get("nat_1_1") or None
        public = instance["ipv4"][0] if nat == "any" else nat
        inner = _join_vpc(account, machine, nic, number, public) if nic.vpc else None
        machine.interfaces.append({**_legacy_row(nic, number, public, inner), "active": inner in active})
    machine.vpc_ips = [{**row, "active": row["address"] in active} for row in machine.vpc_ips]
    machine.config_lists_interfaces = True
    return read_config(call)


@routes.on("GET /linode/instances/{}/configs/{}/interfaces")
def list_config_interfaces(call: Call) -> list[Row]:
    return list(read_config(call)["interfaces"])
