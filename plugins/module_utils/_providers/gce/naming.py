# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Names for disks and addresses.

Asked to create a disk whose name is taken, Compute Engine may attach the old disk instead. So no name is sent that is
not known to be free.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable

from ..._engine.model.desired import DesiredAttachment, DesiredInstance
from ..._engine.model.observed import Attachment, Kind
from ..._names.derive import GCE_RESOURCE, NAME_ATTEMPTS, derive_name
from . import marks
from .links import Row
from .reading import Reader

Need = tuple[DesiredInstance, DesiredAttachment]


def boot_disk_name(desired: DesiredInstance, token: str) -> str:
    """New with every attempt: the boot disk dies with its instance, so it must never be one that was there."""
    return derive_name(GCE_RESOURCE, desired.name, "boot", salt=token)


def is_copy(desired: DesiredInstance, disk: Attachment, deployment: str) -> bool:
    if any(source in disk.raw for source in ("sourceDisk", "sourceSnapshot", "sourceInstantSnapshot")):
        return True
    if disk.volume_name is None:  # A boot disk's name ends in a random part.
        return disk.name.rpartition("-")[0] != boot_disk_name(desired, "").rpartition("-")[0]
    return all(
        disk.name != _name(desired, disk.kind, disk.volume_name, deployment, attempt)
        for attempt in range(NAME_ATTEMPTS)
    )


def _name(desired: DesiredInstance, kind: Kind, volume_name: str | None, deployment: str, attempt: int) -> str:
    return derive_name(
        GCE_RESOURCE, desired.name, volume_name or "ip", salt=f"{deployment} {desired.location} {kind.value} {attempt}"
    )


class PartNames:
    """Every run derives the same name for a part, so the cloud itself refuses a twin."""

    def __init__(self, reader: Reader, deployment: str) -> None:
        self._reader = reader
        self._deployment = deployment
        self._chosen: dict[Need, str] = {}

    def of(self, desired: DesiredInstance, desired_attachment: DesiredAttachment) -> str:
        self.choose([(desired, desired_attachment)])
        return self._chosen[desired, desired_attachment]

    def choose(self, needs: Iterable[Need]) -> None:
        by_place = defaultdict(list)
        for desired, desired_attachment in needs:
            if (desired, desired_attachment) not in self._chosen:
                by_place[desired_attachment.kind, desired.location].append((desired, desired_attachment))
        for (kind, zone), waiting in by_place.items():
            self._choose_in(kind, zone, waiting)

    def _choose_in(self, kind: Kind, zone: str, needs: list[Need]) -> None:
        for attempt in itertools.count():
            names = {
                _name(desired, kind, desired_attachment.volume_name, self._deployment, attempt): (
                    desired,
                    desired_attachment,
                )
                for desired, desired_attachment in needs
            }
            rows = self._reader.having(kind, zone, "name", names)
            attached_elsewhere = {row["name"] for row in rows if not self._is_same_part(row, *names[row["name"]])}
            self._chosen.update({need: name for name, need in names.items() if name not in attached_elsewhere})
            needs = [names[name] for name in attached_elsewhere]
            if not needs:
                return

    def _is_same_part(self, row: Row, desired: DesiredInstance, desired_attachment: DesiredAttachment) -> bool:
        """Whether a rival run has just made it. Another name would then make a twin."""
        mark = marks.of_attachment(row)
        if mark is None or (mark.deployment, mark.owner, mark.volume_name) != (
            self._deployment,
            desired.owner,
            desired_attachment.volume_name,
        ):
            return False
        return all(
            user.endswith(f"/zones/{desired.location}/instances/{desired.name}") for user in row.get("users", ())
        )
