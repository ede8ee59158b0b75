# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What a machine type requires. The rules also go by its name, because its record says little and may be unreadable."""

from __future__ import annotations

import re

from .links import Row

_CUSTOM = re.compile(r"(?:([a-z0-9]+)-)?custom-([0-9]+)-([0-9]+)")
# Series with GPUs or TPUs, H4D, bare metal, and the Z3 types with more than 18 TiB of local SSD.
_CANNOT_MIGRATE = re.compile(r"(?:[ag][2-9]|ct[0-9]|tpu|h4d).*|.*-metal|z3-highmem-(?:88|88-highlssd|176.*)")
_NO_STANDARD_DISKS = re.compile(r"g2|[a-z]+[3-9]")  # G2, and every series from the third generation on.


def cannot_migrate(name: str, row: Row) -> bool:
    return bool(row.get("accelerators") or _CANNOT_MIGRATE.fullmatch(name))


def takes_standard_disks(name: str) -> bool:
    return not _NO_STANDARD_DISKS.match(name)


def is_custom(name: str) -> bool:
    return bool(_CUSTOM.fullmatch(name))


def size_of(name: str, row: Row) -> object:
    """Equal for a custom type and the standard type that the API may show in its place."""
    if custom := _CUSTOM.fullmatch(name):
        return custom[1] or "n1", int(custom[2]), int(custom[3])
    if row and not row.get("isSharedCpu"):
        return name.partition("-")[0], row["guestCpus"], row["memoryMb"]
    return name
