"""What the lab's projects hold from the start."""

from __future__ import annotations

import re

from ..history import Row
from . import errors, firewalls
from .links import HOME, ROOT, last, parent, path_of
from .quotas import ACCELERATOR_TYPES, GPUS, MACHINE_TYPES
from .world import World

HOST_PROJECT = "lab-host"
IMAGE_PROJECT = "debian-cloud"
ZONES = {"us-central1": ("us-central1-a", "us-central1-b", "us-central1-c"), "europe-west1": ("europe-west1-b",)}
DISK_TYPES = ("pd-standard", "pd-balanced", "pd-ssd", "pd-extreme", "hyperdisk-balanced")

# Project, network, and its subnetworks as name, region and range. Only `default` is in auto mode.
NETWORKS = (
    (HOME, "default", (("default", "us-central1", "127.140.0.0/16"), ("default", "europe-west1", "127.141.0.0/16"))),
    (
        HOME,
        "custom",
        (
            ("custom-a", "us-central1", "127.142.0.0/16"),
            ("custom-b", "us-central1", "127.143.0.0/16"),
            ("custom-eu", "europe-west1", "127.144.0.0/16"),
        ),
    ),
    (f"projects/{HOST_PROJECT}", "shared", (("shared-a", "us-central1", "127.145.0.0/16"),)),
)

# Project, name, family, gigabytes and deprecation, oldest first.
IMAGES = (
    (f"projects/{IMAGE_PROJECT}", "debian-10-buster-v20240618", "debian-10", 10, "OBSOLETE"),
    (f"projects/{IMAGE_PROJECT}", "debian-12-bookworm-v20260101", "debian-12", 10, "DEPRECATED"),
    (f"projects/{IMAGE_PROJECT}", "debian-12-bookworm-v20261201", "debian-12", 10, None),
    (f"projects/{IMAGE_PROJECT}", "debian-13-trixie-v20261201", "debian-13", 10, None),
    (f"projects/{IMAGE_PROJECT}", "debian-13-trixie-arm64-v20261201", "debian-13-arm64", 10, None),
    (f"projects/{IMAGE_PROJECT}", "no-ssh-v20261201", "no-ssh", 10, None),
    (HOME, "golden-v1", "golden", 20, None),
    (HOME, "bios-only-v1", "bios-only", 10, None),
)


def seed(world: World) -> None:
    for region, zones in ZONES.items():
        paths = [f"{HOME}/zones/{zone}" for zone in zones]
        row = world.put(world.new("region", f"{HOME}/regions/{region}", status="UP", zones=[ROOT + p for p in paths]))
        for path in paths:
            _seed_zone(world, path, row)
    for project, name, subnetworks in NETWORKS:
        network = world.new("network", f"{project}/global/networks/{name}", autoCreateSubnetworks=name == "default")
        links = []
        for subnetwork, region, cidr in subnetworks:
            scope = f"{project}/regions/{region}"
            fields = {"network": network["selfLink"], "region": ROOT + scope, "ipCidrRange": cidr}
            row = world.new("subnetwork", f"{scope}/subnetworks/{subnetwork}", purpose="PRIVATE", **fields)
            links.append(world.put(row)["selfLink"])
        world.put({**network, "subnetworks": links})
    for project, name, family, size, state in IMAGES:
        fields = {"family": family, "diskSizeGb": str(size), "deprecated": state and {"state": state}}
        fields["guestOsFeatures"] = [] if family == "bios-only" else [{"type": "UEFI_COMPATIBLE"}]
        fields["architecture"] = "ARM64" if family.endswith("-arm64") else "X86_64"
        world.put(world.new("image", f"{project}/global/images/{name}", status="READY", **fields))
    if not world.settings.bare:
        firewalls.seed(world)
    world.settle()


def _seed_zone(world: World, path: str, region: Row) -> None:
    world.put(world.new("zone", path, status="UP", region=region["selfLink"]))
    for name, (cpus, memory) in MACHINE_TYPES.items():
        fields: Row = {
            "guestCpus": cpus,
            "memoryMb": memory,
            "isSharedCpu": name in ("e2-micro", "e2-small", "e2-medium"),
        }
        fields["architecture"] = architecture(name)
        if name in GPUS:
            fields["accelerators"] = [{"guestAcceleratorType": GPUS[name], "guestAcceleratorCount": 1}]
        world.put(world.new("machineType", f"{path}/machineTypes/{name}", zone=last(path), **fields))
    for name, (most, _metric) in ACCELERATOR_TYPES.items() if "/us-" in path else ():
        fields = {"zone": ROOT + path, "maximumCardsPerInstance": most}
        world.put(world.new("acceleratorType", f"{path}/acceleratorTypes/{name}", **fields))
    for name in DISK_TYPES:
        world.put(world.new("diskType", f"{path}/diskTypes/{name}", zone=ROOT + path, validDiskSize="10GB-65536GB"))


def architecture(machine_type: str) -> str:
    return "ARM64" if last(machine_type).startswith("t2a-") else "X86_64"


def family_of(world: World, disk: Row | None) -> str:
    """The family of the image that a disk was made from."""
    return world.get(disk["sourceImage"])["family"] if disk and "sourceImage" in disk else ""


def machine_type(world: World, path: str) -> Row | None:
    """Custom types can be read and used, but are in no list."""
    if custom := re.fullmatch(r"(?:e2-|n2-)?custom-([1-9][0-9]?)-([1-9][0-9]{2,5})", last(path)):
        zone = last(parent(parent(path)))
        return world.new("machineType", path, zone=zone, guestCpus=int(custom[1]), memoryMb=int(custom[2]))
    return world.find(path)


def standard_equal(path: str) -> str:
    """The path of the standard type that has a custom type's series, CPUs and memory, or else the same path."""
    if custom := re.fullmatch(r"(?:(e2|n2)-)?custom-([0-9]+)-([0-9]+)", last(path)):
        for name, size in MACHINE_TYPES.items():
            if name.startswith(f"{custom[1] or 'n1'}-standard-") and size == (int(custom[2]), int(custom[3])):
                return f"{parent(path)}/{name}"
    return path


def image(world: World, path: str) -> Row:
    """An image, or the newest one of a family that is not deprecated."""
    collection, is_family, family = path.partition("/family/")
    if not is_family:
        return world.get(path)
    for row in reversed(list(world.every("images"))):
        if parent(path_of(row)) == collection and row.get("family") == family and "deprecated" not in row:
            return row
    raise errors.not_found(path)
