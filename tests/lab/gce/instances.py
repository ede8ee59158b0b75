"""An instance's life: creation, power, settings and deletion."""

from __future__ import annotations

from ..history import Row
from . import catalog, disks, errors, networking, rules
from .links import HOME, PROJECT_NUMBER, ROOT, boot_entry, last, path_of, referenced, region_of
from .quotas import GPUS
from .standalone import check_free
from .world import Call, Work, World, now

_SHIELDING = {"enableSecureBoot": False, "enableVtpm": True, "enableIntegrityMonitoring": True}


def _tags(world: World, given: Row) -> Row:
    rules.check_tags(given.get("items", []))
    return {"fingerprint": world.fingerprint(), **({"items": sorted(given["items"])} if given.get("items") else {})}


def _metadata(world: World, given: Row) -> Row:
    rules.check_metadata(given.get("items", []), world.quirks)
    items = {"items": given["items"]} if given.get("items") else {}
    return {"kind": "compute#metadata", "fingerprint": world.fingerprint(), **items}


def _service_accounts(given: list[Row]) -> list[Row]:
    rules.check_service_accounts(given)
    default = f"{PROJECT_NUMBER}-compute@developer.gserviceaccount.com"
    return [{**account, "email": default} if account["email"] == "default" else account for account in given]


def machine_type_link(world: World, zone: str, reference: str) -> str:
    path = referenced(reference, "machineTypes", "resource.machineType")
    if not path.startswith(f"{zone}/") or not catalog.machine_type(world, path):
        why = f"Machine type with name '{last(path)}' does not exist in zone '{last(zone)}'."
        raise errors.invalid("resource.machineType", reference, why)
    return ROOT + (path if world.quirks.keeps_custom_type_name else catalog.standard_equal(path))


def _accelerators(world: World, zone: str, given: list[Row], machine_type: str) -> list[Row]:
    """Only N1 takes GPUs of the user's choice. A type that comes with GPUs shows them, asked for or not."""
    where, cards = "resource.guestAccelerators", []
    for each in given:
        path = referenced(each.get("acceleratorType", ""), "acceleratorTypes", f"{where}[0].acceleratorType")
        row, count = world.get(path), each.get("acceleratorCount", 0)
        if not path.startswith(f"{zone}/"):
            raise errors.invalid(where, path, "The accelerator type must be in the instance's zone.")
        if count not in (1, 2, 4, 8) or count > row["maximumCardsPerInstance"]:
            raise errors.invalid(where, count, "The number of accelerator cards is not supported.")
        cards.append({"acceleratorType": row["selfLink"], "acceleratorCount": count})
    if len(cards) > 1:
        raise errors.invalid(where, "", "At most one accelerator type is allowed.")
    if machine_type in GPUS:
        own = [{"acceleratorType": f"{ROOT}{zone}/acceleratorTypes/{GPUS[machine_type]}", "acceleratorCount": 1}]
        if cards in ([], own):
            return own
    elif not cards or (machine_type.startswith(("n1-", "custom-")) and last(path) not in GPUS.values()):
        return cards
    raise errors.bad_request(f"[{machine_type}, {last(path)}] features are not compatible for creating instance.")


def configuration(world: World, call: Call) -> Row:
    """The checked fields, with their defaults, that an insert and an update read alike."""
    body = call.body
    rules.check_labels(body.get("labels", {}))
    rules.check_description(body)
    machine_type = machine_type_link(world, call.scope, body.get("machineType", ""))
    cards = _accelerators(world, call.scope, body.get("guestAccelerators", []), last(machine_type))
    return {
        "guestAccelerators": cards,
        "canIpForward": body.get("canIpForward", False),
        "deletionProtection": body.get("deletionProtection", False),
        "machineType": machine_type,
        "labels": body.get("labels") or None,
        "tags": _tags(world, body.get("tags", {})),
        "metadata": _metadata(world, body.get("metadata", {})),
        "serviceAccounts": _service_accounts(body.get("serviceAccounts", [])),
        "scheduling": rules.scheduling(body.get("scheduling", {}), last(machine_type), bool(cards)),
        "shieldedInstanceConfig": {**_SHIELDING, **body.get("shieldedInstanceConfig", {})},
    }


def _draft(world: World, call: Call) -> Row:
    body = call.body
    if "hostname" in body:
        rules.check_hostname(body["hostname"], world.quirks)
    if not body.get("networkInterfaces"):
        raise errors.invalid("resource.networkInterfaces", "", "At least one network interface is required.")
    if not body.get("disks") or not body["disks"][0].get("boot"):
        raise errors.invalid("resource.disks", "", "The first disk must be a boot disk.")
    region = region_of(call.scope)
    fields = {
        **body,
        **configuration(world, call),
        "zone": ROOT + call.scope,
        "status": "PROVISIONING",
        "cpuPlatform": "Intel Broadwell",
        "labelFingerprint": world.fingerprint(),
        "networkInterfaces": [],
    }
    # Before the references: a client that repeats its own insert must hear that the instance exists.
    _check_name_is_free(world, call)
    for index, nic in enumerate(body["networkInterfaces"]):
        fields["networkInterfaces"].append(networking.draft_interface(world, region, index, nic))
    return world.new("instance", call.target, **fields)


def _check_name_is_free(world: World, call: Call) -> None:
    check_free(world, call.target)
    if world.knobs.vm_dns_setting != "ZONAL_ONLY" and not world.knobs.zonal_dns_by_metadata:
        for zone in world.every("zones"):
            check_free(world, f"{HOME}/zones/{zone['name']}/instances/{call.body['name']}")


def insert(world: World, call: Call) -> Work:
    instance = _draft(world, call)
    wanted = [disks.for_new_instance(world, call.scope, instance, entry) for entry in call.body["disks"]]
    instance["disks"] = []
    for entry, disk in zip(call.body["disks"], wanted, strict=True):
        instance["disks"].append(disks.attachment(world, entry, disk, instance))
    made = [disk for disk in wanted if not world.by_id(disk["id"])]
    world.check_quota(instance, *made)
    failures = [failure_to_run(world, instance), *(disks.planted_failure(world, disk) for disk in made)]
    failure = next(filter(None, failures), None)
    seconds = world.settings.boot_seconds

    if failure:
        world.doomed.add(instance["id"])
    if not failure or world.quirks.failed_insert_shows_instance:
        nics = [networking.plug(world, instance, nic) for nic in instance["networkInterfaces"]]
        world.put({**instance, "networkInterfaces": nics})
        world.downtime[instance["id"]].boots_from(wanted[0])
        for disk in wanted:
            world.put({**disk, "users": [instance["selfLink"]]})
        world.timeline.after(seconds / 3, lambda: _stage(world, instance, made))

    def finish() -> None:
        if failure:
            _abandon(world, instance, made)
            raise failure
        _stage(world, instance, made)
        world.change(instance, status="RUNNING", lastStartTimestamp=now())

    return Work(instance, finish, seconds)


def failure_to_run(world: World, instance: Row) -> errors.ApiError | None:
    """The error in which an operation that boots the instance will end. A stock-out may be refused at once."""
    is_sold_out = last(instance["machineType"]) in world.knobs.sold_out_types or not world.has_room_for(instance)
    if is_sold_out and not world.at_console:
        stockout = errors.stockout(path_of(instance["zone"]), world.quirks.stockout_has_details)
        if not world.quirks.sold_out_type_fails_in_operation:
            raise stockout
        return stockout
    return world.planted(world.knobs.failing_instances, instance, "CPUS")


def _stage(world: World, instance: Row, made: list[Row]) -> None:
    for row in (instance, *made):
        status = (world.by_id(row["id"]) or {}).get("status")
        if following := {"PROVISIONING": "STAGING", "CREATING": "READY"}.get(status):
            world.change(row, status=following)


def _abandon(world: World, instance: Row, made: list[Row]) -> None:
    """Take back a failed insert. A disk that was attached with autoDelete dies too, whoever made it."""
    if world.by_id(instance["id"]):
        destroy(world, instance)
    lasting = {entry["source"] for entry in instance["disks"] if not entry["autoDelete"]}
    for disk in made:
        stays = world.quirks.failed_insert_leaves_disks and disk["selfLink"] in lasting
        if stays and not disks.planted_failure(world, disk):
            if not world.find(disk["selfLink"]):
                world.put({**disk, "status": "READY"})
        elif world.by_id(disk["id"]):
            disks.release(world, disk)
            world.remove(disk)
    if world.knobs.failed_insert_leaves_boot_disk:
        for disk in made:
            if disk["selfLink"] == instance["disks"][0]["source"]:
                world.put({**disk, "status": "READY"})


def destroy(world: World, instance: Row) -> None:
    instance = world.fresh(instance)
    for nic in instance["networkInterfaces"]:
        networking.unplug(world, nic)
    for entry in instance.get("disks", ()):
        disk = world.get(entry["source"])
        if entry["autoDelete"]:
            world.remove(disk)
        else:
            world.change(disk, users=None, status="READY")
    world.remove(instance)


def delete(world: World, call: Call) -> Work:
    instance = world.get(call.target)
    if instance["deletionProtection"]:
        message = "Invalid resource usage: 'Resource cannot be deleted if it's protected against deletion.'."
        raise errors.ApiError(400, "invalidResourceUsage", message)
    if world.busy.get(instance["id"], {}).get("operationType") != "insert":
        world.idle(instance)
    if instance["status"] not in ("TERMINATED", "SUSPENDED"):
        world.change(instance, status="STOPPING")
    return Work(instance, lambda: destroy(world, instance))


def _needless(world: World, instance: Row) -> Work:
    if not world.quirks.needless_power_change_succeeds:
        raise wrong_status(instance)
    return Work(instance, lambda: None)


def wrong_status(instance: Row) -> errors.ApiError:
    return errors.bad_request(f"The instance '{instance['name']}' cannot do this while it is {instance['status']}.")


def _power_on(world: World, call: Call, from_statuses: tuple[str, ...]) -> Work:
    instance = world.idle(world.get(call.target))
    if instance["status"] == "RUNNING":
        return _needless(world, instance)
    if instance["status"] not in from_statuses:
        raise wrong_status(instance)
    if not boot_entry(instance):
        raise errors.bad_request("The instance has no boot disk.")
    world.check_quota({**instance, "status": "STAGING"})
    failure = failure_to_run(world, instance)
    if failure:
        world.doomed.add(instance["id"])

    def finish() -> None:
        if failure:
            world.doomed.remove(instance["id"])
            world.change(instance, status=instance["status"])
            raise failure
        current = world.fresh(instance)
        nics = [networking.with_public_ips(world, current, nic) for nic in current["networkInterfaces"]]
        world.change(instance, status="RUNNING", networkInterfaces=nics, lastStartTimestamp=now())

    return Work(world.change(instance, status="STAGING"), finish, world.settings.boot_seconds)


def _power_off(world: World, instance: Row, during: str, after: str, stamp: str) -> Work:
    if instance["status"] == after:
        return _needless(world, instance)

    def finish() -> None:
        networking.release_ephemeral_ips(world, world.fresh(instance))
        world.change(instance, status=after, **{stamp: now()})

    return Work(world.change(instance, status=during), finish)


def start(world: World, call: Call) -> Work:
    return _power_on(world, call, ("TERMINATED", "SUSPENDED") if world.quirks.start_resumes else ("TERMINATED",))


def resume(world: World, call: Call) -> Work:
    return _power_on(world, call, ("SUSPENDED",))


def check_local_ssd(instance: Row, call: Call) -> None:
    if instance["machineType"].endswith("-lssd") and "discardLocalSsd" not in call.parameters:
        raise errors.bad_request("VM has a Local SSD attached but an undefined value for `discard-local-ssd`.")


def stop(world: World, call: Call) -> Work:
    instance = world.idle(world.get(call.target))
    check_local_ssd(instance, call)
    return _power_off(world, instance, "STOPPING", "TERMINATED", "lastStopTimestamp")


def suspend(world: World, call: Call) -> Work:
    instance = world.idle(world.get(call.target))
    if instance["status"] == "TERMINATED":
        raise wrong_status(instance)
    return _power_off(world, instance, "SUSPENDING", "SUSPENDED", "lastSuspendedTimestamp")


def set_tags(world: World, call: Call) -> Work:
    instance = world.idle(world.get(call.target))
    tags = _tags(world, call.body)
    rules.check_fingerprint(call.body.get("fingerprint"), instance["tags"]["fingerprint"], "Tags")
    return Work(instance, lambda: world.change(instance, tags=tags))


def set_metadata(world: World, call: Call) -> Work:
    instance = world.idle(world.get(call.target))
    metadata = _metadata(world, call.body)
    rules.check_fingerprint(call.body.get("fingerprint"), instance["metadata"]["fingerprint"], "Metadata")
    return Work(instance, lambda: world.change(instance, metadata=metadata))


def set_deletion_protection(world: World, call: Call) -> Work:
    instance = world.idle(world.get(call.target))
    wanted = call.parameters.get("deletionProtection", True)
    return Work(instance, lambda: world.change(instance, deletionProtection=wanted))
