# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Stores the ownership mark. Labels cannot hold it, because they allow neither capitals nor dots.

An instance has the mark in its metadata. A disk or an address has it in its description, which cannot be changed
after the create. A disk's `keep` can change, so it is a label.
"""

from __future__ import annotations

import re
from dataclasses import replace

from ..._engine.model.marks import Mark
from ..._engine.model.observed import Instance
from .links import Row

KEY = "hardened-cloud"  # The metadata key. It is also the prefix of our other keys.
KEEP_LABEL = f"{KEY}-keep"
MAX_DESCRIPTION_LENGTH = 1024

# Notes that follow an address's mark, so that a rollback or an undo can restore the instance.
PROMOTED = "promoted"  # The address was the instance's ephemeral address.
REPLACES = "replaces"  # The id of a stopped instance whose ephemeral access config the address replaces.


def metadata_of(instance: Row) -> dict[str, str]:
    return {item["key"]: item.get("value", "") for item in instance.get("metadata", {}).get("items", ())}


def of_instance(instance: Row) -> Mark | None:
    return Mark.from_text(metadata_of(instance).get(KEY))


def of_attachment(row: Row) -> Mark | None:
    mark = Mark.from_text(row.get("description"))
    if mark is None or mark.volume_name is None:
        return mark
    return replace(mark, keep=row.get("labels", {}).get(KEEP_LABEL) != "no")  # Without the label, keep the data.


def is_from_run(instance: Instance, run: str | None) -> bool:
    return run is not None and instance.mark is not None and instance.mark.run == run


def description(mark: Mark, **notes: str) -> str:
    text = re.sub(r" keep=\w+", "", mark.text(MAX_DESCRIPTION_LENGTH))
    return " ".join([text, *(f"{key}={value}" for key, value in notes.items())])


def note(row: Row, key: str) -> str | None:
    match = re.search(rf" {key}=(\S+)", row.get("description", ""))
    return match[1] if match else None


def keep_label(mark: Mark) -> dict[str, str]:
    return {KEEP_LABEL: "yes" if mark.keep else "no"}
