# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The ownership mark. Users' clouds store it, so version 1 must stay readable for ever: see docs/ownership.md."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote, unquote

VERSION = "1"
TEXT_PREFIX = "hardened.cloud/"


@dataclass(frozen=True)
class Mark:
    deployment: str
    group: str | None = None
    run: str | None = None  # Identifies what this run created, even if the reply was lost.
    owner: str | None = None  # The owner_key of the instance that it was created for.
    volume_name: str | None = None  # A data volume's name in `data_volumes`.
    keep: bool = False
    instance: str | None = None  # The owner's name, for people. Nothing is ever selected by it.

    def fields(self) -> dict[str, str]:
        fields = {
            "version": VERSION,
            "deployment": self.deployment,
            "group": self.group,
            "run": self.run,
            "owner": self.owner,
            "slot": self.volume_name,
            "keep": ("yes" if self.keep else "no") if self.volume_name else None,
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
        return cls(deployment, group, run, owner, volume_name, keep, instance)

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


def owner_key(location: str, name: str) -> str:
    """Identifies an instance by its location and name, in characters that every cloud accepts."""
    return hashlib.sha256(f"{location}\n{name}".encode()).hexdigest()[:16]
