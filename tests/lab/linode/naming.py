"""The rules for labels and tags."""

from __future__ import annotations

import re

from .account import Account
from .api import Refusal


def check_instance_label(account: Account, label: str, current: str | None = None) -> None:
    _check_spelling(account, label, 64)
    _check_unique(account, "linode", label, current)


def check_firewall_label(account: Account, label: str, current: str | None = None) -> None:
    _check_spelling(account, label, 32)
    _check_unique(account, "Cloud Firewall", label, current)


def _check_spelling(account: Account, label: str, longest: int) -> None:
    if not 3 <= len(label) <= longest:
        raise Refusal(f"Length must be 3-{longest} characters", "label")
    if not re.fullmatch(r"[A-Za-z0-9._-]+", label):
        raise Refusal("Label must include only ASCII letters, numbers, underscores, periods, and dashes", "label")
    if re.search(r"--|__|\.\.", label):
        raise Refusal("Label must not have two dashes, underscores or periods in a row", "label")
    if account.quirks.labels_follow_prose:
        if not (label[0].isalnum() and label[-1].isalnum()):
            raise Refusal("Label must begin and end with a letter or number", "label")
    elif not label[0].isalpha():
        raise Refusal("Must begin with a letter", "label")


def check_volume_label(account: Account, label: str, current: str | None = None) -> None:
    shortest = 1 if account.quirks.one_letter_volume_labels else 2
    if not shortest <= len(label) <= 32:
        raise Refusal(f"Length must be {shortest}-32 characters", "label")
    if not re.match(r"[A-Za-z]", label):
        raise Refusal("Must begin with a letter", "label")
    if not re.fullmatch(r"(?!.*(--|__))[A-Za-z0-9_-]+", label):
        raise Refusal("Label must include only ASCII letters, numbers, and single underscores or dashes", "label")
    if account.quirks.unique_volume_labels:
        _check_unique(account, "volume", label, current)


def _check_unique(account: Account, kind: str, label: str, current: str | None) -> None:
    others = [other for other in account.labels.get((kind, label.lower()), ()) if other != current]
    if label in others or (others and account.quirks.labels_clash_across_case):
        field = "label" if account.quirks.duplicate_label_names_field else None
        raise Refusal(f"Label must be unique among your {kind}s", field)


def move_label(account: Account, kind: str, old: str | None, new: str | None) -> None:
    if old:
        account.labels[kind, old.lower()].remove(old)
    if new:
        account.labels.setdefault((kind, new.lower()), []).append(new)


def checked_tags(account: Account, tags: list[str]) -> list[str]:
    """The tags as Linode stores them: once each whatever the case, and not in the order given."""
    if tags and not account.knobs.may_tag:
        raise Refusal("Unauthorized", status=403)
    shortest = 1 if account.quirks.short_tags else 3
    if not all(shortest <= len(tag) <= 50 for tag in tags):
        raise Refusal(f"Length must be {shortest}-50 characters", "tags")
    for tag in tags:
        account.tag_spellings.setdefault(tag.lower(), tag)
    spellings = account.tag_spellings if account.quirks.tags_keep_first_spelling else {}
    return sorted({spellings.setdefault(tag.lower(), tag) for tag in tags}, key=str.lower)
