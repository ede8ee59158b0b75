"""Network interfaces and their access configs."""

from __future__ import annotations

import ipaddress

from ..history import Row
from . import addresses, errors
from .links import HOME, last, path_of, referenced, region_of
from .world import Call, Work, World


def draft_interface(world: World, region: str, index: int, given: Row) -> Row:
    """A checked interface that holds no address yet."""
    where = f"resource.networkInterfaces[{index}]"
    subnetwork = _subnetwork(world, region, given, where)
    if "networkIP" in given:
        _check_private_ip(world, subnetwork, given["networkIP"], f"{where}.networkIP")
    if len(given.get("accessConfigs", ())) > 1:
        raise errors.invalid(f"{where}.accessConfigs", "", "At most one access config is allowed.")
    nic = {
        "stackType": "IPV4_ONLY",
        **given,
        "kind": "compute#networkInterface",
        "name": f"nic{index}",
        "network": subnetwork["network"],
        "subnetwork": subnetwork["selfLink"],
        "fingerprint": world.fingerprint(),
    }
    return with_configs(nic, [_draft_config(world, region, each) for each in given.get("accessConfigs", ())])


def with_configs(nic: Row, configs: list[Row]) -> Row:
    return {name: value for name, value in {**nic, "accessConfigs": configs}.items() if value != []}


def _referenced_row(world: World, reference: str, noun: str, where: str) -> Row:
    row = world.find(referenced(reference, f"{noun}s", f"{where}.{noun}"))
    if row is None:
        raise errors.invalid(f"{where}.{noun}", reference, f"The referenced {noun} resource cannot be found.")
    return row


def _subnetwork(world: World, region: str, given: Row, where: str) -> Row:
    if "subnetwork" not in given:
        network = _referenced_row(world, given.get("network", "global/networks/default"), "network", where)
        if not network["autoCreateSubnetworks"]:
            raise errors.invalid(where, "", "Subnetwork should be specified for custom subnetmode network")
        return world.get(f"{HOME}/regions/{region}/subnetworks/{network['name']}")
    subnetwork = _referenced_row(world, given["subnetwork"], "subnetwork", where)
    if last(subnetwork["region"]) != region:
        raise errors.invalid(f"{where}.subnetwork", given["subnetwork"], "Must be in the instance's region.")
    if "network" in given:
        network = _referenced_row(world, given["network"], "network", where)
        if network["selfLink"] != subnetwork["network"]:
            raise errors.invalid(f"{where}.subnetwork", given["subnetwork"], "Does not belong to the network.")
    return subnetwork


def _check_private_ip(world: World, subnetwork: Row, ip: str, where: str) -> None:
    """Google keeps the first two and the last two addresses of a range for itself."""
    pool = world.pool(subnetwork["ipCidrRange"])
    try:
        is_inside = pool.network[1] < ipaddress.IPv4Address(ip) < pool.network[-2]
    except ValueError:
        is_inside = False
    if not is_inside:
        raise errors.invalid(where, ip, "Requested internal IP address is outside the subnetwork CIDR range.")
    reservation = addresses.holding(world, ip)
    if ip in pool.taken and (reservation is None or "users" in reservation):
        message = f"IP '{ip}' is already being used by another resource."
        raise errors.ApiError(400, "invalid", message, "IP_IN_USE_BY_ANOTHER_RESOURCE")


def _draft_config(world: World, region: str, given: Row) -> Row:
    if world.knobs.forbids_external_ips:
        raise errors.against_policy("compute.vmExternalIpAccess")
    usual = {"kind": "compute#accessConfig", "type": "ONE_TO_ONE_NAT", "name": "external-nat", "networkTier": "PREMIUM"}
    config = {**usual, **given}
    if ip := config.get("natIP"):
        where = "resource.networkInterfaces[0].accessConfigs[0].natIP"
        address = addresses.holding(world, ip)
        if address is None or (last(address["region"]), address["addressType"]) != (region, "EXTERNAL"):
            raise errors.invalid(
                where, ip, f"The specified external IP address '{ip}' was not found in region '{region}'."
            )
        if "users" in address:
            raise errors.invalid(where, ip, "The specified external IP address is already in use.")
        if address["networkTier"] != config["networkTier"]:
            raise errors.invalid(where, ip, "The address and the access config are of different network tiers.")
        world.idle(address)
    return config


def _private_range(world: World, nic: Row) -> str:
    return world.get(nic["subnetwork"])["ipCidrRange"]


def plug(world: World, instance: Row, nic: Row) -> Row:
    """Give a new interface its addresses."""
    if reservation := addresses.holding(world, nic.get("networkIP")):
        ip = world.change(reservation, status="IN_USE", users=[instance["selfLink"]])["address"]
    else:
        ip = world.pool(_private_range(world, nic)).take(nic.get("networkIP"))
    return with_public_ips(world, instance, {**nic, "networkIP": ip})


def with_public_ips(world: World, instance: Row, nic: Row) -> Row:
    former = world.former_ips.get(instance["id"], ())
    configs = [
        {**each, "natIP": each.get("natIP") or world.pool().take(avoid=former)} for each in nic.get("accessConfigs", ())
    ]
    for config in configs:
        if address := addresses.holding(world, config["natIP"]):
            world.change(address, status="IN_USE", users=[instance["selfLink"]])
    return with_configs(nic, configs)


def without_ephemeral_ips(world: World, nic: Row) -> Row:
    configs = [dict(each) for each in nic.get("accessConfigs", ())]
    for config in configs:
        if "natIP" in config and config["natIP"] not in world.reserved:
            world.pool().release(config.pop("natIP"))
    return with_configs(nic, configs)


def release_ephemeral_ips(world: World, instance: Row) -> Row:
    """As at a stop. The next start gives the instance other ones."""
    world.former_ips[instance["id"]] = ips_of(instance)
    nics = [without_ephemeral_ips(world, nic) for nic in instance["networkInterfaces"]]
    return world.change(instance, networkInterfaces=nics)


def without_configs(world: World, nic: Row) -> Row:
    for config in without_ephemeral_ips(world, nic).get("accessConfigs", ()):
        if address := addresses.holding(world, config.get("natIP")):
            world.change(address, status="RESERVED", users=None)
    return with_configs(nic, [])


def unplug(world: World, nic: Row) -> None:
    ip = without_configs(world, nic)["networkIP"]
    if reservation := addresses.holding(world, ip):
        world.change(reservation, status="RESERVED", users=None)
    else:
        world.pool(_private_range(world, nic)).release(ip)


def ips_of(instance: Row) -> tuple[str, ...]:
    nics = instance["networkInterfaces"]
    public = [config["natIP"] for nic in nics for config in nic.get("accessConfigs", ()) if "natIP" in config]
    return (*(nic["networkIP"] for nic in nics), *public)


def _interface(instance: Row, call: Call) -> Row:
    name = call.parameters["networkInterface"]
    for nic in instance["networkInterfaces"]:
        if nic["name"] == name:
            return nic
    raise errors.invalid("networkInterface", name, f"'{path_of(instance)}' has no such interface.")


def _replace(world: World, instance: Row, nic: Row) -> Row:
    instance = world.fresh(instance)
    nics = [nic if each["name"] == nic["name"] else each for each in instance["networkInterfaces"]]
    return {**instance, "networkInterfaces": nics}


def add_access_config(world: World, call: Call) -> Work:
    instance = world.idle(world.get(call.target))
    nic = _interface(instance, call)
    if "accessConfigs" in nic:
        raise errors.bad_request("At most one access config is currently supported.")
    config = _draft_config(world, region_of(call.scope), call.body)
    nic = with_configs(nic, [config])
    world.check_quota(_replace(world, instance, nic))
    address = addresses.holding(world, config.get("natIP"))

    def finish() -> None:
        current = world.fresh(instance)
        needs_ip = (address and world.fresh(address)) or current["status"] == "RUNNING"
        world.put(_replace(world, current, with_public_ips(world, current, nic) if needs_ip else nic))

    return Work(instance, finish, also_holds=[address] if address else [])


def delete_access_config(world: World, call: Call) -> Work:
    instance = world.idle(world.get(call.target))
    name = call.parameters["accessConfig"]
    if all(config["name"] != name for config in _interface(instance, call).get("accessConfigs", ())):
        raise errors.invalid("accessConfig", name, "The interface has no access config of this name.")

    def finish() -> None:
        nic = _interface(world.fresh(instance), call)
        world.put(_replace(world, instance, without_configs(world, nic)))

    return Work(instance, finish)
