# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The ownership mark. Users' clouds store it, so version 1 must stay readable for ever: see docs/ownership.md."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from urllib.parse import quote, unquote

VERSION = "1"
TEXT_PREFIX = "hardened.cloud/"
KNOWN_FIELDS = {"version", "deployment", "group", "run", "owner", "slot", "keep", "instance", "expires", "roll", "disk"}


class RollReason(str, Enum):
    DRIFT = "drift"
    RESTARTED = "restarted"  # The task's `state`.
    REPLACED = "replaced"


class RollStage(str, Enum):
    QUEUED = "queued"  # The instance waits for its turn.
    BEGUN = "begun"  # The instance may be down.
    UNCONFIRMED = "unconfirmed"  # The instance is up again, but no task has named it in `confirmed_ready`.
    DONE = "done"  # Stays in the mark, so that the rerun of an interrupted roll skips the instance.


@dataclass(frozen=True)
class Roll:
    """An instance's part in a roll. The mark holds it, so that any later run can finish the roll."""

    id: str  # The run that began the roll.
    reason: RollReason
    stage: RollStage
    was_running: bool = True
    boot_disk: str | None = None  # For a replacement: Instance.boot_disk as it was before.

    @property
    def is_active(self) -> bool:
        return self.stage in (RollStage.BEGUN, RollStage.UNCONFIRMED)

    def text(self) -> str:
        return ".".join((self.id, self.reason.value, self.stage.value, "on" if self.was_running else "off"))

    @classmethod
    def from_text(cls, text: str, boot_disk: str | None) -> Roll | None:
        try:
            roll_id, reason, stage, power = text.split(".")
            return cls(roll_id, RollReason(reason), RollStage(stage), power != "off", boot_disk)
        except ValueError:
            return None


@dataclass(frozen=True)
class Mark:
    deployment: str
    group: str | None = None
    run: str | None = None  # Identifies what this run created, even if the reply was lost.
    owner: str | None = None  # The owner_key of the instance that it was created for.
    volume_name: str | None = None  # A data volume's name in `data_volumes`.
    keep: bool = False
    instance: str | None = None  # The owner's name, for people. Nothing is ever selected by it.
    expires: int | None = None  # In seconds since 1970.
    roll: Roll | None = None
    unknown_fields: tuple[tuple[str, str], ...] = ()  # From a later release. They survive a change of the mark.

    def is_expired(self, now: float) -> bool:
        return self.expires is not None and self.expires <= now

    def fields(self) -> dict[str, str]:
        fields = {
            "version": VERSION,
            "deployment": self.deployment,
            "group": self.group,
            "run": self.run,
            "owner": self.owner,
            "slot": self.volume_name,
            "keep": ("yes" if self.keep else "no") if self.volume_name else None,
            "expires": str(self.expires) if self.expires else None,
            "roll": self.roll.text() if self.roll else None,
            "disk": self.roll.boot_disk if self.roll else None,
            **dict(self.unknown_fields),
            "instance": self.instance,
        }
        return {key: value for key, value in fields.items() if value}

    @classmethod
    def from_fields(cls, fields: Mapping[str, str]) -> Mark | None:
        version, deployment = fields.get("version"), fields.get("deployment")
        if version and version != VERSION:
            # No deployment can have this name, so we never touch what a later release created.
            return cls(f"(unknown: mark version {version})")
        if not version or not deployment:
            return None
        volume_name = fields.get("slot")
        keep = bool(volume_name) and fields.get("keep") != "no"  # If the mark is damaged, keep the data.
        group, run, owner, instance = map(fields.get, ("group", "run", "owner", "instance"))
        expires = read_expiry(fields.get("expires"))
        roll = Roll.from_text(fields.get("roll", ""), fields.get("disk"))
        unknown = tuple(sorted(item for item in fields.items() if item[0] not in KNOWN_FIELDS))
        return cls(deployment, group, run, owner, volume_name, keep, instance, expires, roll, unknown)

    def text(self, limit: int = 255) -> str:
        """The mark as one line. The owner's name is left out if it does not fit."""
        fields = self.fields()
        words = [TEXT_PREFIX + fields.pop("version"), *(f"{key}={quote(value)}" for key, value in fields.items())]
        if self.instance and len(" ".join(words)) > limit:
            words.pop()
        return " ".join(words)

    @classmethod
    def from_text(cls, text: str | None) -> Mark | None:
        if not text or not text.startswith(TEXT_PREFIX):
            return None
        words = ("version=" + text.removeprefix(TEXT_PREFIX)).split()
        pairs = (word.split("=", 1) for word in words if "=" in word)
        return cls.from_fields({key: unquote(value) for key, value in pairs})


def read_expiry(text: str | None) -> int | None:
    """A damaged time counts as none. One that lost a digit would otherwise lie in the past."""
    return int(text) if text and re.fullmatch(r"[1-9][0-9]{9}", text) else None


def owner_key(location: str, name: str) -> str:
    """Identifies an instance by its location and name, in characters that every cloud accepts."""
    return hashlib.sha256(f"{location}\n{name}".encode()).hexdigest()[:16]
