# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What Compute Engine takes as tags, labels, metadata and disks."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..._engine.model.desired import DesiredAttachment
from ..._engine.model.errors import ErrorDetail, invalid_option
from ..._names.rules import GCE
from .marks import KEY

MOST_TAGS = MOST_LABELS = 64
LONGEST_METADATA_VALUE = 256 * 1024
MOST_METADATA = 512 * 1024
SMALLEST_DISK = 10  # Of those that are made with their instance.
BOOT_DEVICE = "persistent-disk-0"
_METADATA_KEY = re.compile(r"[A-Za-z0-9_-]{1,128}")


def tag_faults(tags: Sequence[str]) -> Iterator[ErrorDetail]:
    if len(tags) > MOST_TAGS:
        yield invalid_option(f"An instance can have {MOST_TAGS} tags, not {len(tags)}.")
        return
    for tag in tags:
        if error := GCE.problem(tag):
            yield invalid_option(f"The tag {tag[:80]!r} {error}.", f"Try {GCE.nearest(tag)!r}.")


def label_faults(labels: Mapping[str, str | None]) -> Iterator[ErrorDetail]:
    yield from _reserved("labels", labels)
    given = {key: value for key, value in labels.items() if value is not None}
    if len(given) > MOST_LABELS:
        yield invalid_option(f"An instance can have {MOST_LABELS} labels, not {len(given)}.")
        return
    hint = "Use at most 63 lowercase letters, digits, '_' and '-'. A key starts with a letter."
    for key, value in given.items():
        if not (key and _is_letter(key[0]) and _is_label_text(key)):
            yield invalid_option(f"{key[:80]!r} is not a valid key in labels.", hint)
        if not _is_label_text(value):
            yield invalid_option(f"{value[:80]!r} is not a valid value for the label {key[:80]!r}.", hint)


def metadata_faults(metadata: Mapping[str, str | None]) -> Iterator[ErrorDetail]:
    yield from _reserved("metadata", metadata)
    sizes = {key: len(value.encode(errors="replace")) for key, value in metadata.items() if value is not None}
    for key, size in sizes.items():
        if not _METADATA_KEY.fullmatch(key):
            hint = "Use at most 128 ASCII letters, digits, '_' and '-'."
            yield invalid_option(f"{key[:80]!r} is not a valid key in metadata.", hint)
        if size > LONGEST_METADATA_VALUE:
            yield invalid_option(f"The metadata value {key[:80]!r} is {size:,} bytes long, and the limit is 256 KiB.")
    if sum(sizes.values()) + sum(map(len, sizes)) >= MOST_METADATA:
        yield invalid_option("metadata and user_data together must stay under 512 KiB.")


def disk_faults(boot_size: int | None, volumes: Sequence[DesiredAttachment]) -> Iterator[ErrorDetail]:
    if boot_size is not None and boot_size < SMALLEST_DISK:
        yield invalid_option(f"disk_size must be at least {SMALLEST_DISK} GB.")
    for volume in volumes:
        name = volume.volume_name or ""
        if name == BOOT_DEVICE or " " in name:
            error = "is the boot disk's" if name == BOOT_DEVICE else "has a blank"
            message = f"A data volume's name is its device name, and {name[:80]!r} {error}."
            yield invalid_option(message, f"Try {GCE.suggest(name, [BOOT_DEVICE])!r}.")


def first_volume_faults(volumes: Iterable[DesiredAttachment]) -> Iterator[ErrorDetail]:
    for volume in volumes:
        if volume.size < SMALLEST_DISK:
            message = (
                f"The size of data volume {volume.volume_name!r} must be at least {SMALLEST_DISK} GB on a new instance."
            )
            yield invalid_option(message, "A smaller one can be added to an instance that exists.")


def _reserved(option: str, mapping: Mapping[str, object]) -> Iterator[ErrorDetail]:
    for key in mapping:
        if key == KEY or key.startswith(f"{KEY}-"):
            yield invalid_option(f"The key {key[:80]!r} in {option} is kept for the ownership mark.", "Use another.")


def _is_letter(character: str) -> bool:
    return unicodedata.category(character) in ("Ll", "Lo")


def _is_label_text(text: str) -> bool:
    allowed = (each in "_-" or _is_letter(each) or unicodedata.category(each).startswith("N") for each in text)
    return len(text) <= 63 and all(allowed) and len(text.encode()) <= 128
