# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Chooses instances by their marks, for `all`, `expired` and `on_extra`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from ..model.desired import DesiredInstance, Goal
from ..model.errors import Code, ErrorDetail
from ..model.formatting import some_of
from ..model.observed import Attachment, Instance, Resource
from ..model.request import Extras, OnExtra, Selection


@dataclass(frozen=True)
class Member:
    """One name of a deployment, with what was created for it."""

    desired: DesiredInstance
    instances: Sequence[Instance]  # Those that have the name, and whose mark was made for it.
    renamed: Sequence[Instance]  # Those that have the name, and whose mark was made for another.
    attachments: Sequence[Attachment]  # Those that nothing else uses.

    @property
    def group(self) -> str | None:
        marks = (each.mark for each in (*self.instances, *self.attachments) if each.mark)
        return next((mark.group for mark in marks), None)

    @property
    def exists(self) -> bool:
        return any(not each.deleting for each in self.instances)


def select(selection: Selection, members: Sequence[Member]) -> list[DesiredInstance]:
    chosen = []
    for member in members:
        if resources := _selected_resources(selection, member):
            desired = replace(
                member.desired,
                group=member.group,
                attachments=selection.volumes,
                goal=selection.goal,
                max_unavailable=selection.max_unavailable,
                selected=frozenset(each.ref for each in resources),
            )
            chosen.append(desired)
    return sorted(chosen, key=lambda desired: desired.group or "")


def select_extras(extras: Extras, covered: Sequence[Member], named: Collection[str]) -> list[DesiredInstance]:
    """A prune also finishes an earlier one, which may have left an address or a volume of a deleted instance."""
    chosen = []
    for member in covered:
        desired = replace(
            member.desired,
            group=member.group,
            attachments=extras.groups[member.group],
            goal=Goal.ABSENT,
            selected=frozenset(each.ref for each in (*member.instances, *member.attachments)),
            is_extra=True,
        )
        has_leftovers = extras.action is OnExtra.DELETE and not all(map(desired.keeps, member.attachments))
        if desired.name not in named and (member.exists or has_leftovers):
            chosen.append(desired)
    return chosen


def check_extras(extras: Extras, covered: Sequence[Member], named: Collection[str]) -> ErrorDetail | None:
    existing = [member.desired.name for member in covered for each in member.instances if not each.deleting]
    names = [name for name in existing if name not in named]
    if names and extras.action is OnExtra.FAIL:
        message = f"The deployment has instances that the task does not name, and on_extra is fail: {some_of(names)}."
        return ErrorDetail(Code.CONFLICT, message, "Add them to the task, or set on_extra: delete to delete them.")
    limit = extras.max_delete.rounded_up(len(existing))
    if len(names) > limit and extras.action is OnExtra.DELETE:
        message = (
            f"on_extra: delete would delete {len(names)} of {len(existing)} instances, "
            f"but max_delete allows {limit}: {some_of(names)}."
        )
        return ErrorDetail(Code.CONFLICT, message, f"If you mean to delete them all, set max_delete: {len(names)}.")
    return None


def renamed_warnings(instances: Sequence[Instance]) -> list[str]:
    names = some_of([each.name for each in instances])
    text = "These instances were renamed or cloned, so the task does not select them. To act on one, name it in names"
    return [f"{text}: {names}"] if instances else []


def _selected_resources(selection: Selection, member: Member) -> Sequence[Resource]:
    if selection.goal is not Goal.ABSENT:
        return [each for each in member.instances if not each.deleting]
    now = selection.expired_at
    if now is None:
        return [*member.instances, *member.attachments]
    if not member.instances:
        return [each for each in member.attachments if each.mark and each.mark.is_expired(now)]
    # Addresses and volumes follow the instance that uses them.
    instances = [each for each in member.instances if each.mark and each.mark.is_expired(now)]
    ids = {each.id for each in instances}

    def follows(each: Attachment) -> bool:
        if each.attached_to:
            return ids.issuperset(each.attached_to)
        return len(instances) == len(member.instances) and each.mark is not None and each.mark.is_expired(now)

    return [*instances, *filter(follows, member.attachments)]
