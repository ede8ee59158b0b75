# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Planning for one address or data volume: which existing resource can serve, and the steps that concern it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ..model.desired import DesiredAttachment, DesiredInstance
from ..model.errors import Code, ErrorDetail, InstanceError, Stage
from ..model.marks import Mark
from ..model.observed import Attachment, Instance, Kind, ObservedState
from ..model.plan import Action, Difference, Step, Wait
from ..model.request import Request
from .duplicates import age
from .teardown import removal

STAGES = {Kind.ADDRESS: Stage.ADDRESS, Kind.VOLUME: Stage.VOLUME}


@dataclass(frozen=True)
class AttachmentPlanner:
    request: Request
    desired: DesiredInstance
    observed: ObservedState
    wanted: DesiredAttachment
    instance: Instance | None  # None if the instance is still to be created.
    expires: int | None  # The instance's expiry, which its attachments follow.
    may_have_duplicate: bool

    @property
    def existing(self) -> Attachment | None:
        return next(iter(self._candidates), None)

    @property
    def is_attached(self) -> bool:
        return self.existing is not None and self._is_attached(self.existing)

    @property
    def stage(self) -> Stage:
        return STAGES[self.wanted.kind]

    @property
    def new_mark(self) -> Mark:
        return replace(self.request.mark_for(self.desired, self.wanted), expires=self.expires)

    def error(self) -> InstanceError | None:
        if self.wanted.source:
            detail = self._check_source()
        else:
            detail = self._check_existing(self.existing) if self.existing else self._check_not_in_other_use()
        return InstanceError(self.desired.name, self.stage, detail) if detail else None

    def waits(self) -> list[Wait]:
        existing = self.existing
        if existing and (existing.busy or existing.deleting or (existing.attached_to and not self.is_attached)):
            return [Wait(self.stage, f"the {self.wanted.label} to be ready")]
        if existing and self.instance and not self.is_attached and self.may_have_duplicate:
            return [Wait(self.stage, "any duplicate to show in the cloud's lists", timed=False)]
        return []

    def create(self, after: Sequence[Step | Wait]) -> Step:
        return self._step(Action.CREATE, after, mark=self.new_mark)

    def attach(self, after: Sequence[Step | Wait]) -> Step:
        return self._step(Action.ATTACH, after)

    def postpone_expiry(self) -> list[Step]:
        """Comes before the instance takes the resource, because the task may end before any later step."""
        old = self.existing.mark.expires if self.existing and self.existing.mark else None
        is_too_early = old is not None and (self.expires is None or self.expires > old)
        return self._update_mark(self.waits()) if is_too_early and not self.is_attached else []

    def updates(self, after: Sequence[Step | Wait] = ()) -> list[Step]:
        existing = self.existing
        steps = [] if self.postpone_expiry() else self._update_mark(after)
        if existing and self._grows():
            steps.append(self._step(Action.GROW, (*after, *self.waits()), difference=self._size_difference(existing)))
        return steps

    def delete_duplicates(self) -> list[Step]:
        ours = filter(self.request.created, self._candidates[1:])
        return [step for each in ours for step in removal(self.desired, each, self.stage, self.instance)]

    def drift(self) -> Iterator[Difference]:
        existing, wanted = self.existing, self.wanted
        if existing is None or wanted.kind is not Kind.VOLUME or wanted.source:
            return
        if existing.size and existing.size != wanted.size and not self._grows():
            yield self._size_difference(existing)
        if not self.request.update_existing and self._has_other_keep():
            yield Difference(f"data_volumes.{wanted.volume_name}.keep", wanted.keep, not wanted.keep)

    @cached_property
    def _candidates(self) -> list[Attachment]:
        """The resources that could serve, with the best one first."""

        def is_usable(each: Attachment) -> bool:
            is_ours = not self.wanted.user_supplied and self.request.is_marked_for(self.desired, each)
            return self.wanted.matches(each) and (is_ours or self._is_attached(each) or bool(self.wanted.source))

        def rank(each: Attachment) -> tuple[object, ...]:
            # Without timestamps, assume that this run's is the newer one. The other may be from a killed run.
            is_newer = not each.created_at and not self._is_attached(each) and self.request.created(each)
            return not self._is_attached(each), each.deleting, is_newer, age(each)

        usable = sorted(filter(is_usable, self.observed.attachments), key=rank)
        originals = [each for each in usable if self._is_attached(each) or not each.is_copy]
        if originals or self._in_other_use():
            return originals
        # If only a copy of a kept volume is left, it was renamed or restored, and it holds the data.
        return [each for each in usable if each.is_marked_keep]

    def _in_other_use(self) -> Attachment | None:
        """The kept volume, if it is attached elsewhere. An instance that was renamed keeps its volumes for good."""
        renamed = {each.id for each in self.observed.other_instances if self.request.is_marked_for(self.desired, each)}
        kept = (each for each in self.observed.attached_elsewhere if each.is_marked_keep and not each.is_copy)
        return next((each for each in kept if self.wanted.matches(each) and renamed.isdisjoint(each.attached_to)), None)

    def _check_not_in_other_use(self) -> ErrorDetail | None:
        volume = self._in_other_use()
        if volume is None:
            return None
        message = f"The data volume {self.wanted.volume_name!r} (id {volume.id}) is attached to {self._users(volume)}."
        hint = "Detach the volume there. The task never creates a blank volume in its place."
        return ErrorDetail(Code.CONFLICT, message, hint)

    def _check_source(self) -> ErrorDetail | None:
        kind = self.wanted.kind
        subject = f"The {kind.value} {self.wanted.source!r}"
        if used := next(filter(self.wanted.matches, self.observed.attached_elsewhere), None):
            return ErrorDetail(
                Code.CONFLICT, f"{subject} is attached to {self._users(used)}.", "Detach it there first."
            )
        if self.existing is None:
            return ErrorDetail(Code.NOT_FOUND, f"{subject} no longer exists.")
        attached = [each for each in self.observed.attachments if each.kind is kind and self._is_attached(each)]
        if kind is Kind.ADDRESS and attached and not self.is_attached:
            other = attached[0].ip or attached[0].name
            message = f"{subject} cannot be attached, because the instance has the address {other}."
            return ErrorDetail(Code.CONFLICT, message, "Detach that address first.")
        return self.existing.health_error

    def _users(self, attachment: Attachment) -> str:
        users = (each for each in self.observed.other_instances if each.id in attachment.attached_to)
        return " and ".join(f"the instance {each.name!r} (id {each.id})" for each in users) or "something else"

    def _check_existing(self, existing: Attachment) -> ErrorDetail | None:
        older = [each.id for each in self._candidates if not self.request.created(each) and not each.deleting]
        if existing.kind is Kind.VOLUME and not existing.attached_to and len(older) > 1:
            message = (
                f"More than one volume is marked as this instance's {self.wanted.volume_name!r}: {', '.join(older)}."
            )
            return ErrorDetail(Code.AMBIGUOUS, message, "Attach the right one by hand.")
        if existing.health_error and not existing.deleting:
            hint = (
                f"If the {existing.kind.value} {existing.id} still exists, delete it. The next run creates a new one."
            )
            return replace(existing.health_error, hint=existing.health_error.hint or hint)
        return None

    def _update_mark(self, after: Sequence[Step | Wait]) -> list[Step]:
        existing = self.existing
        if not (existing and existing.mark and self.request.owns_for(self.desired, existing)):
            return []
        keep = self.wanted.keep if self.request.update_existing else existing.mark.keep
        mark = replace(existing.mark, keep=keep, expires=self.expires)
        return [] if mark == existing.mark else [self._step(Action.MARK, after, mark=mark)]

    def _is_attached(self, attachment: Attachment) -> bool:
        return self.instance is not None and self.instance.id in attachment.attached_to

    def _grows(self) -> bool:
        """Volumes never shrink, and one that the user brought is never changed."""
        volume = self.existing
        if volume is None or not (self.request.applies_drift and self.request.owns_for(self.desired, volume)):
            return False
        return 0 < volume.size < self.wanted.size

    def _size_difference(self, volume: Attachment) -> Difference:
        return Difference(f"data_volumes.{self.wanted.volume_name}.size", self.wanted.size, volume.size)

    def _has_other_keep(self) -> bool:
        volume = self.existing
        if volume is None or not self.request.owns_for(self.desired, volume):
            return False
        return volume.is_marked_keep != self.wanted.keep

    def _step(self, action: Action, after: Sequence[Step | Wait], **fields: Any) -> Step:
        return Step(
            action=action,
            kind=self.wanted.kind,
            stage=self.stage,
            desired=self.desired,
            after=tuple(after),
            instance=self.instance,
            target=self.existing,
            desired_attachment=self.wanted,
            **fields,
        )
