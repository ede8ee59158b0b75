# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What a machine type requires. The rules also go by its name, because its record says little and may be unreadable."""

from __future__ import annotations

import re

from .links import Row, last_segment

_CUSTOM = re.compile(r"(?:([a-z0-9]+)-)?custom-([0-9]+)-([0-9]+)")
# Series with GPUs or TPUs, H4D, bare metal, and the Z3 types with more than 18 TiB of local SSD.
_CANNOT_MIGRATE = re.compile(r"(?:[ag][2-9]|ct[0-9]|tpu|h4d).*|.*-metal|z3-highmem-(?:88|88-highlssd|176.*)")
_NO_STANDARD_DISKS = re.compile(r"g2|[a-z]+[3-9]")  # G2, and every series from the third generation on.
_ONLY_HYPERDISKS = re.compile(r"[cmnx][4-9]")
_DATA_ONLY_DISK_TYPES = ("hyperdisk-extreme", "hyperdisk-ml", "hyperdisk-throughput")
# An instance can move between these series: the first two generations, without Arm and GPUs.
_INTERCHANGEABLE_SERIES = frozenset({"c2", "c2d", "e2", "f1", "g1", "m1", "m2", "n1", "n2", "n2d", "t2d"})


def cannot_migrate(name: str, row: Row) -> bool:
    return bool(row.get("accelerators") or _CANNOT_MIGRATE.fullmatch(name))


def must_migrate(name: str) -> bool:
    """Unless the instance is preemptible."""
    return series_of(name) == "e2"


def takes_accelerators(name: str, row: Row) -> bool:
    """A type that comes with GPUs may state them again."""
    return series_of(name) == "n1" or bool(row.get("accelerators"))


def takes_standard_disks(name: str) -> bool:
    return not _NO_STANDARD_DISKS.match(name)


def can_boot_from(name: str, disk_type: str) -> bool:
    """False only where that is certain."""
    if disk_type == "pd-standard":
        return takes_standard_disks(name)
    return disk_type not in _DATA_ONLY_DISK_TYPES and not (disk_type.startswith("pd-") and _ONLY_HYPERDISKS.match(name))


def series_of(name: str) -> str:
    return "n1" if name.startswith("custom-") else name.partition("-")[0]


def can_change(instance: Row, name: str, row: Row) -> bool:
    """Whether Compute Engine can give the instance this machine type."""
    current = last_segment(instance["machineType"])
    has_local_ssd = any(each.get("type") == "SCRATCH" for each in instance.get("disks", ()))
    if has_local_ssd or name.endswith("lssd") or cannot_migrate(name, row) or cannot_migrate(current, {}):
        return False
    scheduling = instance.get("scheduling", {})
    stops_by_choice = scheduling.get("onHostMaintenance") == "TERMINATE" and not scheduling.get("preemptible")
    if stops_by_choice and must_migrate(name) and not must_migrate(current):
        return False
    series = {series_of(current), series_of(name)}
    is_tied_to_series = instance.get("guestAccelerators") or instance.get("minCpuPlatform", "Automatic") != "Automatic"
    return len(series) == 1 or (series <= _INTERCHANGEABLE_SERIES and not is_tied_to_series)


def is_custom(name: str) -> bool:
    return bool(_CUSTOM.fullmatch(name))


def size_of(name: str, row: Row) -> object:
    """Equal for a custom type and the standard type that the API may show in its place."""
    if custom := _CUSTOM.fullmatch(name):
        return custom[1] or "n1", int(custom[2]), int(custom[3])
    if row and not row.get("isSharedCpu"):
        return name.partition("-")[0], row["guestCpus"], row["memoryMb"]
    return name
