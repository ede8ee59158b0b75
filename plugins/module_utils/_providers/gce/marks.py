# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Stores the ownership mark. Labels cannot hold it, because they allow neither capitals nor dots.

An instance has the mark in its metadata. A firewall rule, a disk or an address has it in its description. On the
last two, that cannot be changed after the create. `keep` and `expires` can change, so they are labels. An address
cannot be created with labels, so its description holds its first expiry, and a label overrides that.
"""

from __future__ import annotations

import re
from dataclasses import replace

from ..._engine.model.marks import Mark, read_expiry
from ..._engine.model.observed import Instance
from .links import Row

KEY = "hardened-cloud"  # The metadata key. It is also the prefix of our other keys.
KEEP_LABEL = f"{KEY}-keep"
EXPIRES_LABEL = f"{KEY}-expires"
MAX_DESCRIPTION_LENGTH = 1024

# Notes that follow an address's mark, so that a rollback or an undo can restore the instance.
PROMOTED = "promoted"  # The address was the instance's ephemeral address.
REPLACES = "replaces"  # The id of a stopped instance whose ephemeral access config the address replaces.
OPTIONS = "options"  # Follows the mark of a replacement boot disk: a digest of the options that it was created with.
SOURCES = "sources"  # Follows the mark of a firewall rule whose sources stand for `from: deployment`.


def is_our_key(key: str) -> bool:
    return key == KEY or key.startswith(f"{KEY}-")


def metadata_of(instance: Row) -> dict[str, str]:
    return {item["key"]: item.get("value", "") for item in instance.get("metadata", {}).get("items", ())}


def of_instance(instance: Row) -> Mark | None:
    return Mark.from_text(metadata_of(instance).get(KEY))


def of_attachment(row: Row) -> Mark | None:
    mark, labels = Mark.from_text(row.get("description")), row.get("labels", {})
    if mark is None:
        return None
    if EXPIRES_LABEL in labels:
        mark = replace(mark, expires=read_expiry(labels[EXPIRES_LABEL]))
    if mark.volume_name is None:
        return None if labels.get(KEEP_LABEL) == "yes" else mark  # An old boot disk that is kept is now the user's.
    return replace(mark, keep=not is_labelled_disposable(row))


def of_rule(row: Row) -> Mark | None:
    return Mark.from_text(re.sub(rf" {SOURCES}=\S+", "", row.get("description", "")))


def is_labelled_disposable(disk: Row) -> bool:
    """Without the label, keep the data."""
    return bool(disk.get("labels", {}).get(KEEP_LABEL) == "no")


def is_from_run(instance: Instance, run: str | None) -> bool:
    return run is not None and instance.mark is not None and instance.mark.run == run


def description(mark: Mark, **notes: str) -> str:
    """A data disk's expiry is only in its label, so a disk that loses its labels never expires."""
    fixed = replace(mark, expires=None) if mark.volume_name else mark
    text = re.sub(r" keep=\w+", "", fixed.text(MAX_DESCRIPTION_LENGTH))
    return " ".join([text, *(f"{key}={value}" for key, value in notes.items())])


def note(row: Row, key: str) -> str | None:
    match = re.search(rf" {key}=(\S+)", row.get("description", ""))
    return match[1] if match else None


def keep_label(keep: bool) -> dict[str, str]:
    return {KEEP_LABEL: "yes" if keep else "no"}


def label_changes(mark: Mark) -> dict[str, str | None]:
    """The labels that give a data disk or an address this mark. None removes a label."""
    expires = str(mark.expires) if mark.expires else None
    if mark.volume_name is None:
        return {EXPIRES_LABEL: expires or "never"}
    return {**keep_label(mark.keep), EXPIRES_LABEL: expires}
