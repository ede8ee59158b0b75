"""IP addresses: an instance's own, and reserved ones."""

from __future__ import annotations

from ..history import Row
from .account import Account, Machine
from .api import Call, Refusal, Routes, find, not_found
from .naming import checked_tags

routes = Routes()
_JUSTIFY = "IPv4 addresses require technical justification. Please open a Support Ticket describing your requirement"


def allocate(account: Account, region: str, *, public: bool = True) -> str:
    address = (account.public_pool if public else account.private_pool).take()
    row = {
        "address": address,
        "type": "ipv4",
        "public": public,
        "region": region,
        "gateway": address.rpartition(".")[0] + ".1" if public else None,
        "prefix": 24 if public else 17,
        "subnet_mask": "255.255.255.0" if public else "255.255.128.0",
        "reserved": False,
        "tags": [],
        **dict.fromkeys(("rdns", "linode_id", "interface_id", "vpc_nat_1_1")),
    }
    account.ips.put(address, row)
    return address


def assign(account: Account, address: str, machine: Machine) -> Row:
    held = [*account.instances[machine.key]["ipv4"], address]
    account.instances.change(machine.key, ipv4=sorted(held, key=lambda one: not account.ips[one]["public"]))
    return account.ips.change(address, linode_id=machine.id)


def unassign(account: Account, address: str) -> None:
    """Take the address from its instance. Only a reserved one stays with the account."""
    row = account.ips[address]
    if row["linode_id"]:
        key = str(row["linode_id"])
        account.instances.change(key, ipv4=[one for one in account.instances[key]["ipv4"] if one != address])
    if row["reserved"]:
        account.ips.change(address, linode_id=None, interface_id=None, vpc_nat_1_1=None)
    else:
        account.ips.remove(address)
        (account.public_pool if row["public"] else account.private_pool).release(address)


def check_assignable(account: Account, address: str, region: str, field: str) -> None:
    if address not in account.reserved:
        raise Refusal("Must provide a single valid reserved ipv4 address", field)
    if account.ips[address]["linode_id"]:
        raise Refusal("Address must be currently unassigned.", field)
    if account.ips[address]["region"] != region:
        raise Refusal("Address must belong to same region as linode.", field)


def _reserved(call: Call) -> Row:
    if call.ids[0] not in call.account.reserved:
        raise not_found()
    return call.account.ips[call.ids[0]]


def _check_reserved_quota(account: Account) -> None:
    account.check_quota("address", f"Additional Reserved {_JUSTIFY}")


def _address_tags(account: Account, tags: list[str]) -> list[str]:
    takes_any = account.knobs.addresses_take_new_tags
    return checked_tags(account, [tag for tag in tags if takes_any or tag.lower() in account.tag_spellings])


@routes.on("POST /tags", {"label": str, "reserved_ipv4_addresses": [str]})
def create_tag(call: Call) -> Row:
    account, addresses = call.account, call.body.get("reserved_ipv4_addresses", [])
    if not account.reserved.issuperset(addresses):
        raise Refusal("Must be reserved addresses of this account", "reserved_ipv4_addresses")
    (tag,) = checked_tags(account, [call.body.get("label", "")])
    for address in addresses:
        account.ips.change(address, tags=checked_tags(account, [*account.ips[address]["tags"], tag]))
    return {"label": tag}


@routes.on("POST /networking/reserved/ips", {"region": str, "tags": [str]})
def reserve(call: Call) -> Row:
    account = call.account
    region = find(account.catalog.regions, call.body.get("region"), "region")["id"]
    tags = _address_tags(account, call.body.get("tags", []))
    _check_reserved_quota(account)
    address = allocate(account, region)
    account.reserved.add(address)
    return account.ips.change(address, reserved=True, tags=tags)


@routes.page("/networking/reserved/ips", bucket="reserved_ip")
def list_reserved(call: Call) -> list[Row]:
    return [row for row in call.account.ips.lagged() if row["reserved"]]


routes.on("GET /networking/reserved/ips/{}", bucket="reserved_ip")(_reserved)


@routes.on("PUT /networking/reserved/ips/{}", {"tags": [str]}, bucket="reserved_ip")
def retag(call: Call) -> Row:
    row = _reserved(call)
    return call.account.ips.change(row["address"], tags=_address_tags(call.account, call.body.get("tags", row["tags"])))


@routes.on("DELETE /networking/reserved/ips/{}", bucket="reserved_ip")
def unreserve(call: Call) -> Row:
    """An address in use stays with its instance, as an ordinary one."""
    address = _reserved(call)["address"]
    call.account.reserved.remove(address)
    if not call.account.ips.change(address, reserved=False, tags=[])["linode_id"]:
        unassign(call.account, address)
    return {}


@routes.page("/networking/ips", "address region reserved")
def list_all(call: Call) -> list[Row]:
    """With the private ones, as recorded replies have it, though the operation's description excludes them."""
    return call.account.ips.lagged()


@routes.on("POST /networking/ips/assign", {"region": str, "assignments": [{"address": str, "linode_id": int}]})
def reassign(call: Call) -> Row:
    """Takes an address from whichever instance has it. Only reserved ones are simulated."""
    account = call.account
    for wanted in call.body.get("assignments", ()):
        address, machine = wanted.get("address"), find(account.machines, wanted.get("linode_id"), "linode_id")
        if address not in account.reserved:
            raise Refusal("IP Address not found.")
        if {account.ips[address]["region"], machine.asked["region"]} != {call.body.get("region")}:
            raise Refusal("Address must belong to same region as linode.")
        unassign(account, address)
        assign(account, address, machine)
    return {}


@routes.on("GET /networking/ips/{}")
def read(call: Call) -> Row:
    return find(call.account.ips, call.ids[0])


@routes.on("GET /linode/instances/{}/ips")
def of_instance(call: Call) -> Row:
    account = call.account
    instance = find(account.instances, call.ids[0])
    rows = [account.ips[address] for address in instance["ipv4"]]
    ipv4 = {
        "public": [row for row in rows if row["public"]],
        "private": [row for row in rows if not row["public"]],
        "vpc": account.machines[call.ids[0]].vpc_ips,
        "shared": [],
        "reserved": [],  # An older meaning of the word: reserved addresses are under `public`.
    }
    ipv6: Row = {"global": []}
    if instance["ipv6"]:
        ipv6["slaac"] = {
            "address": instance["ipv6"].removesuffix("/128"),
            "type": "ipv6",
            "public": True,
            "gateway": "fe80::1",
            "prefix": 64,
            "subnet_mask": "ffff:ffff:ffff:ffff::",
            "rdns": None,
            "linode_id": instance["id"],
            "region": instance["region"],
        }
    return {"ipv4": ipv4, "ipv6": ipv6}


@routes.on("POST /linode/instances/{}/ips", {"type": str, "public": bool, "address": str})
def add(call: Call) -> Row:
    account, body = call.account, call.body
    instance = find(account.instances, call.ids[0])
    if body.get("type") != "ipv4" or "public" not in body:
        raise Refusal("type must be ipv4, and public is required", "type")
    is_legacy = instance["interface_generation"] == "legacy_config"
    if body["public"] and not is_legacy and account.quirks.added_public_ip_needs_legacy_interfaces:
        raise Refusal("This operation is not supported with Linode Interfaces")
    has_one = any(account.ips[address]["public"] == body["public"] for address in instance["ipv4"])
    if "address" in body:
        check_assignable(account, body["address"], instance["region"], "address")
    elif has_one:
        raise Refusal(f"Additional {_JUSTIFY}" if body["public"] else "Linode already has a private IP address.")
    if not body["public"]:
        check_private_allowed(account, instance["interface_generation"])
    address = body.get("address") or allocate(account, instance["region"], public=body["public"])
    return assign(account, address, account.machines[call.ids[0]])


def check_private_allowed(account: Account, generation: str) -> None:
    if generation == "linode" and account.quirks.private_ip_needs_legacy_interfaces:
        raise Refusal("Private IP addresses are not supported with Linode Interfaces", "private_ip")


@routes.on("DELETE /linode/instances/{}/ips/{}")
def remove(call: Call) -> Row:
    account, address = call.account, call.ids[1]
    held = find(account.instances, call.ids[0])["ipv4"]
    if address not in held:
        raise not_found()
    if [one for one in held if account.ips[one]["public"]] == [address]:
        raise Refusal("Linode must have at least one public IP address.")
    unassign(account, address)
    return {}


def of_row(account: Account, instance: Row) -> tuple[str, ...]:
    """Every IPv4 address of an instance, those in a VPC included."""
    return (*instance["ipv4"], *(row["address"] for row in account.machines[str(instance["id"])].vpc_ips))
