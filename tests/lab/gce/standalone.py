"""What disks, addresses and instances do alike."""

from __future__ import annotations

from ..history import Row
from . import errors, rules
from .links import path_of
from .world import Call, Work, World


def check_free(world: World, path: str) -> None:
    if world.find(path):
        raise errors.already_exists(path)


def check_unused(row: Row, noun: str) -> None:
    if row.get("users"):
        raise errors.in_use(noun, path_of(row), path_of(row["users"][0]))


def set_labels(world: World, call: Call) -> Work:
    row = world.idle(world.get(call.target))
    labels = call.body.get("labels", {})
    rules.check_labels(labels)
    rules.check_fingerprint(call.body.get("labelFingerprint"), row["labelFingerprint"], "Labels")
    return Work(row, lambda: world.change(row, labels=labels or None, labelFingerprint=world.fingerprint()))
