"""What each resource counts against."""

from __future__ import annotations

from ..history import Row
from .links import last, region_of
from .switches import Knobs

REGIONAL = (
    "INSTANCES",
    "CPUS",
    "N2_CPUS",
    "PREEMPTIBLE_CPUS",
    "IN_USE_ADDRESSES",
    "STATIC_ADDRESSES",
    "DISKS_TOTAL_GB",
    "SSD_TOTAL_GB",
    "NVIDIA_T4_GPUS",
    "NVIDIA_L4_GPUS",
)
GLOBAL = ("CPUS_ALL_REGIONS", "GPUS_ALL_REGIONS", "FIREWALLS")
BLANK_DISKS = "BLANK_DISKS"

# Guest CPUs and megabytes of memory.
MACHINE_TYPES = {
    "e2-micro": (2, 1024),
    "e2-small": (2, 2048),
    "e2-medium": (2, 4096),
    "e2-standard-4": (4, 16384),
    "n1-standard-1": (1, 3840),
    "n2-standard-2": (2, 8192),
    "t2a-standard-1": (1, 4096),  # Arm.
    "c3-standard-8": (8, 32768),
    "c3-standard-4-lssd": (4, 16384),  # It takes no pd-standard, and has a local SSD, which the lab does not show.
    "c3-standard-192-metal": (192, 786432),
    "g2-standard-4": (4, 16384),  # It takes no pd-standard either.
}
GPUS = {"g2-standard-4": "nvidia-l4"}
# The most cards for one instance, and their quota's metric.
ACCELERATOR_TYPES = {"nvidia-tesla-t4": (4, "NVIDIA_T4_GPUS"), "nvidia-l4": (8, "NVIDIA_L4_GPUS")}


def limit(knobs: Knobs, metric: str) -> float:
    if metric == BLANK_DISKS:
        return float("inf") if knobs.blank_disk_limit is None else knobs.blank_disk_limit
    generous = 10_000_000 if metric.endswith("_GB") else 100_000
    return float(knobs.quotas.get(metric, 0 if metric == "PREEMPTIBLE_CPUS" else generous))


def cpus_of(machine_type: str) -> int:
    name = last(machine_type)
    return MACHINE_TYPES[name][0] if name in MACHINE_TYPES else int(name.split("-")[-2])


def used_by(row: Row) -> dict[tuple[str | None, str], int]:
    kind = row.get("kind")
    if kind == "compute#firewall":
        return {(None, "FIREWALLS"): 1}
    if kind == "compute#address":
        return {(last(row["region"]), "STATIC_ADDRESSES"): int(row["addressType"] == "EXTERNAL")}
    if kind == "compute#disk":
        region = region_of(row["zone"])
        metric = "DISKS_TOTAL_GB" if last(row["type"]) == "pd-standard" else "SSD_TOTAL_GB"
        return {(region, metric): int(row["sizeGb"]), (region, BLANK_DISKS): int("sourceImage" not in row)}
    if kind != "compute#instance":
        return {}
    region = region_of(row["zone"])
    if row["status"] in ("TERMINATED", "SUSPENDED"):
        return {(region, "INSTANCES"): 1}
    # With no preemptible quota granted, which is how projects begin, Spot instances draw on the ordinary one.
    cpus = cpus_of(row["machineType"])
    gpus = {last(each["acceleratorType"]): each["acceleratorCount"] for each in row.get("guestAccelerators") or ()}
    return {
        **{(region, ACCELERATOR_TYPES[name][1]): count for name, count in gpus.items()},
        (None, "GPUS_ALL_REGIONS"): sum(gpus.values()),
        (region, "INSTANCES"): 1,
        (region, "N2_CPUS" if last(row["machineType"]).startswith("n2-") else "CPUS"): cpus,
        (None, "CPUS_ALL_REGIONS"): cpus,
        (region, "IN_USE_ADDRESSES"): sum(len(nic.get("accessConfigs", ())) for nic in row["networkInterfaces"]),
    }
