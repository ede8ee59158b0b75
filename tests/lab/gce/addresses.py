"""Reserved addresses."""

from __future__ import annotations

from ..history import Row
from . import errors, rules
from .links import ROOT, last, referenced, region_of
from .standalone import check_free, check_unused
from .world import Call, IpPool, Work, World


def insert(world: World, call: Call) -> Work:
    body = call.body
    is_internal = body.get("addressType") == "INTERNAL"
    if is_internal and ("address" in body or "subnetwork" not in body):
        raise errors.breach("The lab reserves an internal address only as any free one of a subnetwork.")
    rules.check_labels(body.get("labels", {}))
    rules.check_description(body)
    check_free(world, call.target)
    fields = {"addressType": "EXTERNAL", "networkTier": "PREMIUM", "description": "", **body}
    fields.update(region=ROOT + call.scope, status="RESERVING", labelFingerprint=world.fingerprint())
    fields["labels"] = (world.quirks.labels_address_at_insert and body.get("labels")) or None
    if is_internal:
        subnetwork = world.get(referenced(body["subnetwork"], "subnetworks", "resource.subnetwork"))
        fields.update(subnetwork=subnetwork["selfLink"], purpose="GCE_ENDPOINT")
    address = world.new("address", call.target, **fields)
    if "address" in body:
        _ephemeral_user(world, address)
        del address["address"]
    world.check_quota(address)
    failure = world.planted(world.knobs.failing_addresses, address, "STATIC_ADDRESSES")

    def finish() -> None:
        if failure:
            world.remove(address)
            raise failure
        if "address" in body:
            world.remove(address)  # It stays gone if the instance has lost the IP meanwhile.
            promoted = {**address, "address": body["address"]}
            reserved = world.put({**promoted, "status": "IN_USE", "users": [_ephemeral_user(world, promoted)]})
        else:
            reserved = world.change(world.fresh(address), status="RESERVED", address=_pool(world, address).take())
        world.reserved[reserved["address"]] = address["id"]

    return Work(world.put(address), finish)


def _pool(world: World, address: Row) -> IpPool:
    return world.pool(world.get(address["subnetwork"])["ipCidrRange"]) if "subnetwork" in address else world.pool()


def _ephemeral_user(world: World, address: Row) -> str:
    """A given IP can be reserved only while an instance of the region has it as an ephemeral one, in the same tier."""
    wanted = (address["address"], address["networkTier"], last(address["region"]))
    for instance in world.every("instances") if address["address"] not in world.reserved else ():
        for config in (each for nic in instance["networkInterfaces"] for each in nic.get("accessConfigs", ())):
            if (config.get("natIP"), config["networkTier"], region_of(instance["zone"])) == wanted:
                return instance["selfLink"]
    why = "Specified IP address is not allocated to the project or does not belong to the specified scope."
    raise errors.invalid("resource.address", address["address"], why)


def delete(world: World, call: Call) -> Work:
    address = world.idle(world.get(call.target))
    if not world.quirks.deletes_address_in_use:
        check_unused(address, "address")
    return Work(address, lambda: destroy(world, address))


def destroy(world: World, address: Row) -> None:
    """An instance that is using the IP keeps it as an ephemeral one."""
    address = world.fresh(address)
    world.remove(address)
    if "address" in address:
        del world.reserved[address["address"]]
        if "users" not in address:
            _pool(world, address).release(address["address"])


def holding(world: World, ip: str | None) -> Row | None:
    return world.by_id(world.reserved[ip]) if ip in world.reserved else None
