"""Changes to what an instance is made of: `setMachineType` and `update`."""

from __future__ import annotations

from ..history import Row
from . import catalog, disks, errors, instances, networking, rules
from .links import boot_entry, last, path_of
from .quotas import GPUS
from .world import Call, Work, World, now

_ACTIONS = ("NO_EFFECT", "REFRESH", "RESTART")
_NEED_RESTART = (
    "machineType",
    "minCpuPlatform",
    "networkInterfaces",
    "scheduling",
    "serviceAccounts",
    "shieldedInstanceConfig",
    "guestAccelerators",
    "displayDevice",
    "advancedMachineFeatures",
)
_NEED_REFRESH = (
    "canIpForward",
    "deletionProtection",
    "description",
    "disks",
    "labels",
    "metadata",
    "tags",
    "resourcePolicies",
    "reservationAffinity",
)
_FIXED = ("name", "hostname", "confidentialInstanceConfig")
_EARLY_SERIES = ("n1", "n2", "e2")  # Of the first two generations, and free to change into each other.


def _series(machine_type: str) -> str:
    return last(machine_type).partition("-")[0].replace("custom", "n1")


def _check_machine_type(world: World, instance: Row, wanted: Row) -> None:
    old, new = last(instance["machineType"]), last(wanted["machineType"])
    if old == new:
        return
    crosses_series = _series(old) != _series(new)
    obstacles = {
        "an instance with a local SSD": old.endswith("-lssd") or new.endswith("-lssd"),
        "a bare metal instance": old.endswith("-metal") or new.endswith("-metal"),
        "another CPU architecture": catalog.architecture(old) != catalog.architecture(new),
        "other accelerators": GPUS.get(old) != GPUS.get(new) or (crosses_series and "guestAccelerators" in instance),
        "these machine series": crosses_series and not {_series(old), _series(new)} <= set(_EARLY_SERIES),
        "this minimum CPU platform": crosses_series and wanted.get("minCpuPlatform", "Automatic") != "Automatic",
    }
    for obstacle, applies in obstacles.items():
        if applies:
            raise errors.bad_request(f"Changing the machine type from {old} to {new} is not supported for {obstacle}.")
    rules.scheduling(wanted["scheduling"], new, "guestAccelerators" in wanted)
    for entry in wanted.get("disks") or ():
        disks.check_type(world.get(entry["source"]), wanted)


def set_machine_type(world: World, call: Call) -> Work:
    """Capacity and quota are not checked until the next start."""
    instance = world.idle(world.get(call.target))
    machine_type = instances.machine_type_link(world, call.scope, call.body.get("machineType", ""))
    if instance["status"] != "TERMINATED":
        if world.quirks.running_instance_is_not_ready:
            raise errors.not_ready(path_of(instance))
        raise instances.wrong_status(instance)
    _check_machine_type(world, instance, {**instance, "machineType": machine_type})
    return world.changing(instance, lambda: world.change(instance, machineType=machine_type))


def _kept_disks(instance: Row, given: list[Row]) -> list[Row]:
    """A data disk that is left out is detached."""
    attached = {entry["deviceName"]: entry for entry in instance.get("disks", ())}
    kept = []
    for entry in given:
        old = attached.get(entry.get("deviceName"))
        if old is None or last(entry.get("source", "")) != last(old["source"]) or "initializeParams" in entry:
            raise errors.breach("The lab's instances.update cannot attach or create a disk.")
        kept.append({**old, "autoDelete": entry.get("autoDelete", False)})
    if boot_entry(instance) and not boot_entry({"disks": kept}):
        raise errors.invalid("resource.disks", "", "The first disk must be a boot disk.")
    return kept


def _kept_interfaces(instance: Row, given: list[Row]) -> list[Row]:
    """An access config that is left out is deleted."""
    if len(given) != len(instance["networkInterfaces"]):
        raise errors.invalid("resource.networkInterfaces", "", "Network interfaces cannot be added or removed.")
    kept = []
    for old, new in zip(instance["networkInterfaces"], given, strict=True):
        ips, old_ips = ([each.get("natIP") for each in nic.get("accessConfigs", ())] for nic in (new, old))
        moved = any(last(new.get(name, "")) != last(old[name]) for name in ("subnetwork", "networkIP"))
        if moved or ips not in ([], old_ips):
            raise errors.breach("The lab's instances.update cannot give an interface another network or address.")
        kept.append(old if ips else networking.with_configs(old, []))
    return kept


def _changes(world: World, call: Call, instance: Row) -> Row:
    """The fields that differ from the instance's. The body is the whole instance, so None removes a field."""
    body = call.body
    for name in _FIXED:
        if body.get(name) != instance.get(name):
            raise errors.invalid(f"resource.{name}", body.get(name, ""), "The field cannot be updated.")
    wanted = {
        **body,
        **instances.configuration(world, call),
        "disks": _kept_disks(instance, body.get("disks", [])),
        "networkInterfaces": _kept_interfaces(instance, body.get("networkInterfaces", [])),
    }
    for name in ("tags", "metadata"):
        if wanted[name].get("items") == instance[name].get("items"):
            wanted[name] = instance[name]
    names = (*_NEED_RESTART, *_NEED_REFRESH)
    return {name: wanted.get(name) for name in names if (wanted.get(name) or None) != (instance.get(name) or None)}


def _apply(world: World, instance: Row, changes: Row) -> Row:
    instance = world.fresh(instance)
    if "disks" in changes:
        for source in {each["source"] for each in instance["disks"]} - {each["source"] for each in changes["disks"]}:
            world.change(world.get(source), users=None)
    if "networkInterfaces" in changes:
        pairs = zip(instance["networkInterfaces"], changes["networkInterfaces"], strict=True)
        nics = [old if "accessConfigs" in new else networking.without_configs(world, old) for old, new in pairs]
        changes = {**changes, "networkInterfaces": nics}
    if "labels" in changes:
        changes = {**changes, "labelFingerprint": world.fingerprint()}
    return world.change(instance, **changes)


def _restart(world: World, instance: Row, changes: Row) -> Work:
    def finish() -> None:
        current = _apply(world, instance, changes)
        if not world.quirks.update_keeps_ephemeral_ip:
            current = networking.release_ephemeral_ips(world, current)
        nics = [networking.with_public_ips(world, current, nic) for nic in current["networkInterfaces"]]
        world.change(instance, status="RUNNING", networkInterfaces=nics, lastStartTimestamp=now())

    stopping = world.change(instance, status="STOPPING", lastStopTimestamp=now())
    return world.changing(stopping, finish, world.settings.boot_seconds)


def update(world: World, call: Call) -> Work:
    """Everything is checked first, and a failure leaves the instance as it was."""
    instance = world.idle(world.get(call.target))
    allowed = call.parameters.get("mostDisruptiveAllowedAction", "REFRESH")
    least = call.parameters.get("minimalAction", "NO_EFFECT")
    if "INVALID" in (allowed, least):
        raise errors.breach("INVALID is not an action.")
    rules.check_fingerprint(call.body.get("fingerprint"), instance["fingerprint"], "Instance")
    changes = _changes(world, call, instance)
    wanted = {**instance, **{name: value for name, value in changes.items() if value is not None}}
    _check_machine_type(world, instance, wanted)

    is_stopped = instance["status"] == "TERMINATED"
    needs_restart = least == "RESTART" or not changes.keys().isdisjoint(_NEED_RESTART)
    needed = "RESTART" if needs_restart and not is_stopped else "REFRESH" if changes else least
    is_dry_run = allowed == "NO_EFFECT" and world.quirks.dry_run_succeeds
    if _ACTIONS.index(needed) > _ACTIONS.index(allowed) and not is_dry_run:
        raise errors.infeasible(needed, allowed)
    if needed == "RESTART" and instance["status"] != "RUNNING":
        raise instances.wrong_status(instance)
    if needed == "RESTART":
        instances.check_local_ssd(instance, call)
    world.check_quota(wanted)
    needs_capacity = needs_restart and (not is_stopped or world.quirks.update_of_stopped_instance_needs_capacity)
    if needs_capacity and (failure := instances.failure_to_run(world, wanted)):
        return Work(instance, errors.raiser(failure))

    if allowed == "NO_EFFECT":
        return Work(instance, lambda: None)
    if needed == "RESTART":
        return _restart(world, instance, changes)
    if "machineType" in changes:
        return world.changing(instance, lambda: _apply(world, instance, changes))
    return Work(instance, lambda: _apply(world, instance, changes))
