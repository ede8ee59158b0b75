# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Turns a step into a call of the handler for its kind of resource."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

from ..model.desired import DesiredAttachment
from ..model.errors import CloudError, Code, Effect, ErrorDetail
from ..model.marks import Mark
from ..model.observed import NOT_AN_INSTANCE, Attachment, Instance, Kind, Resource, Shared
from ..model.plan import Action, Difference, Step
from ..provider.interface import FirewallHandler, Session, WriteResult


def send_write(session: Session, step: Step, key: str) -> WriteResult:
    if step.desired_shared:
        return session.shared_handlers[step.kind].create(step.desired_shared, cast(Mark, step.mark), key)
    if isinstance(step.target, Shared) and step.difference:
        return cast(FirewallHandler, session.firewalls).set_rules(step.target, step.difference.payload, key)
    return _send(session, step, key)


def _send(session: Session, step: Step, key: str) -> WriteResult:
    # A step that is ready has every field that its action needs.
    instance, target = cast(Instance, step.instance), cast(Resource, step.target)
    wanted, mark = cast(DesiredAttachment, step.desired_attachment), cast(Mark, step.mark)
    match step.action:
        case Action.CREATE if step.kind is Kind.INSTANCE:
            return session.instances.create(step.desired, mark, step.included, step.shared, key)
        case Action.CREATE:
            return session.attachment_handler(step.kind).create(step.desired, wanted, mark, step.instance, key)
        case Action.ATTACH:
            attachment = cast(Attachment, target)
            return session.attachment_handler(step.kind).attach(step.desired, wanted, attachment, instance, key)
        case Action.DETACH:
            attachment = cast(Attachment, _read_again(session, target))
            return session.attachment_handler(step.kind).detach(attachment, instance, key)
        case Action.DELETE:
            return session.handler(step.kind).delete(_read_again(session, target), key)
        case Action.MARK:
            return session.marking_handler(step.kind).set_mark(target, mark, key)
        case Action.UPDATE | Action.RESIZE:
            return session.update(step.desired, instance, cast(Difference, step.difference), key)
        case Action.START | Action.STOP:
            return session.instances.set_power(instance, step.action is Action.START, key)
        case Action.RESTART:
            return session.instances.restart(instance, key)
        case Action.REPLACE:
            current = cast(Instance, _read_again(session, instance))
            return session.instances.replace(
                step.desired, replace(current, mark=step.mark or current.mark), step.shared, key
            )
        case Action.GROW:
            return session.volumes.grow(cast(Attachment, target), wanted.size, key)


def _read_again(session: Session, listed: Resource) -> Resource:
    """A list can be seconds old. Someone may have renamed, marked or attached the resource since."""
    try:
        current = session.handler(listed.kind).get(listed.location, listed.id)
        has_changed = current is not None and _has_changed(session, listed, current)
    except CloudError as error:
        raise CloudError(error.detail) from error  # The write was never sent, so it certainly had no effect.
    if current is None:
        raise CloudError(ErrorDetail(Code.NOT_FOUND, f"The {listed.kind.value} no longer exists."))
    if has_changed:
        message = f"Someone changed the {listed.kind.value} after it was listed."
        raise CloudError(ErrorDetail(Code.CONFLICT, message), Effect.BUSY)
    return replace(listed, raw=current.raw)


def _has_changed(session: Session, listed: Resource, current: Resource) -> bool:
    if (current.name, current.mark) != (listed.name, listed.mark):
        return True
    if isinstance(listed, Shared) and isinstance(current, Shared):
        return not current.users <= listed.users
    if isinstance(listed, Attachment) and isinstance(current, Attachment):
        # An attachment can name a deleted instance for a while, so check that each new one exists.
        new_users = set(current.attached_to) - set(listed.attached_to)
        return any(each == NOT_AN_INSTANCE or session.instances.get(listed.location, each) for each in new_users)
    return isinstance(listed, Instance) and listed.never_booted and not cast(Instance, current).never_booted
