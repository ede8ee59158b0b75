# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Compute Engine's limits on tags, labels, metadata and disks."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence

from ..._engine.model.desired import DesiredAttachment
from ..._engine.model.errors import ErrorDetail, invalid_option
from ..._names.rules import GCE
from .marks import is_our_key

MAX_TAGS = MAX_LABELS = 64
MAX_METADATA_VALUE_BYTES = 256 * 1024
MAX_METADATA_BYTES = 512 * 1024
MIN_DISK_GB = 10  # For a disk that is created with its instance.
MAX_DISK_GB = 64 * 1024
BOOT_DEVICE = "persistent-disk-0"
_LETTERS = ("Ll", "Lo")  # The Unicode categories of lowercase letters, and of letters without case.
_METADATA_KEY = re.compile(r"[A-Za-z0-9_-]{1,128}")


def tag_errors(tags: Sequence[str]) -> Iterator[ErrorDetail]:
    if len(tags) > MAX_TAGS:
        yield invalid_option(f"An instance can have at most {MAX_TAGS} tags, not {len(tags)}.")
        return
    for tag in tags:
        if error := GCE.problem(tag):
            yield invalid_option(f"The tag {tag[:80]!r} {error}.", f"Try {GCE.nearest(tag)!r}.")


def label_errors(labels: Mapping[str, str | None]) -> Iterator[ErrorDetail]:
    yield from reserved_keys("labels", labels)
    given = {key: value for key, value in labels.items() if value is not None}
    if len(given) > MAX_LABELS:
        yield invalid_option(f"An instance can have at most {MAX_LABELS} labels, not {len(given)}.")
        return
    hint = "Use at most 63 lowercase letters, digits, '_' and '-'. A key starts with a letter."
    for key, value in given.items():
        if not (key and unicodedata.category(key[0]) in _LETTERS and _is_label_text(key)):
            yield invalid_option(f"{key[:80]!r} is not a valid key in labels.", hint)
        if not _is_label_text(value):
            yield invalid_option(f"{value[:80]!r} is not a valid value for the label {key[:80]!r}.", hint)


def metadata_errors(metadata: Mapping[str, str | None]) -> Iterator[ErrorDetail]:
    sizes = {key: len(value.encode(errors="replace")) for key, value in metadata.items() if value is not None}
    for key, size in sizes.items():
        if not _METADATA_KEY.fullmatch(key):
            hint = "Use at most 128 ASCII letters, digits, '_' and '-'."
            yield invalid_option(f"{key[:80]!r} is not a valid key in metadata.", hint)
        if size > MAX_METADATA_VALUE_BYTES:
            yield invalid_option(f"The metadata value {key[:80]!r} is {size:,} bytes long, and the limit is 256 KiB.")
    if sum(sizes.values()) + sum(map(len, sizes)) >= MAX_METADATA_BYTES:
        yield invalid_option("metadata and user_data together must stay under 512 KiB.")


def disk_errors(boot_size: int | None, volumes: Sequence[DesiredAttachment]) -> Iterator[ErrorDetail]:
    if boot_size is not None and boot_size < MIN_DISK_GB:
        yield invalid_option(f"disk_size must be at least {MIN_DISK_GB} GB.")
    for volume in volumes:
        name = volume.volume_name or ""
        if name == BOOT_DEVICE or " " in name:
            error = "is reserved for the boot disk" if name == BOOT_DEVICE else "contains a space"
            message = f"A data volume's name is its device name, and {name[:80]!r} {error}."
            yield invalid_option(message, f"Try {GCE.suggest(name, [BOOT_DEVICE])!r}.")


def reserved_keys(option: str, mapping: Mapping[str, object]) -> Iterator[ErrorDetail]:
    for key in mapping:
        if is_our_key(key):
            yield invalid_option(f"The key {key[:80]!r} in {option} is reserved by hardened.cloud.", "Use another key.")


def _is_label_text(text: str) -> bool:
    allowed = (each in "_-" or unicodedata.category(each).startswith((*_LETTERS, "N")) for each in text)
    return len(text) <= 63 and all(allowed) and len(text.encode()) <= 128
