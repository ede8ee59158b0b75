"""The record of when each instance was down, and of the boot disks that it has had."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

from ..cloud import Disruption
from ..history import Row, Timeline


@dataclass
class Downtime:
    """One instance's record."""

    timeline: Timeline
    boot_disk: Row | None = None  # The last one that was attached. It may be gone by now.
    disruptions: list[Disruption] = field(default_factory=list)
    is_changing: bool = False  # An operation is changing its machine type or its boot disk.
    _is_running: bool = False

    @property
    def _is_disrupted(self) -> bool:
        return bool(self.disruptions) and self.disruptions[-1].ended == math.inf

    def follow(self, instance: Row) -> None:
        """Note the instance's status. Every instance runs at first, so one that is stopped is already disrupted."""
        was_running, self._is_running = self._is_running, instance["status"] == "RUNNING"
        if self._is_running and self._is_disrupted:
            self.disruptions[-1] = replace(self.disruptions[-1], ended=self.timeline.now())
        elif was_running and not self._is_running:
            self.disruptions.append(Disruption(instance["name"], self.timeline.now(), math.inf, was_running, 0))

    def is_new(self, disk: Row) -> bool:
        return self.boot_disk is not None and self.boot_disk["id"] != disk["id"]

    def boots_from(self, disk: Row) -> None:
        if self.is_new(disk) and self._is_disrupted:
            self.disruptions[-1] = replace(self.disruptions[-1], wipes=self.disruptions[-1].wipes + 1)
        self.boot_disk = disk
