"""The record of when each instance was down, and of the boot disks that it has had."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

from ..cloud import Disruption
from ..history import Row, Timeline
from .links import boot_entry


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

    def follow(self, instance: Row, *, at_console: bool) -> None:
        """Note the instance's present state. What the operator does prepares a test, and begins no disruption."""
        was_running, self._is_running = self._is_running, instance["status"] == "RUNNING"
        is_unfinished = self.is_changing or not boot_entry(instance)
        if self._is_disrupted:
            if self._is_running or not (self.disruptions[-1].was_running or is_unfinished):
                self.disruptions[-1] = replace(self.disruptions[-1], ended=self.timeline.now())
        elif not self._is_running and not at_console and (was_running or is_unfinished):
            self.disruptions.append(Disruption(instance["name"], self.timeline.now(), math.inf, was_running, 0))

    def is_new(self, disk: Row) -> bool:
        return self.boot_disk is not None and self.boot_disk["id"] != disk["id"]

    def boots_from(self, disk: Row) -> None:
        if self.is_new(disk) and self._is_disrupted:
            self.disruptions[-1] = replace(self.disruptions[-1], wipes=self.disruptions[-1].wipes + 1)
        self.boot_disk = disk
