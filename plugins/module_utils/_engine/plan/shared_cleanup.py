# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which keys and firewalls a task may delete at its end, and which instances use them by then."""

from __future__ import annotations

from collections.abc import Sequence, Set

from ..model.observed import Kind, Ref, Shared
from ..model.plan import Action, Plan
from ..model.request import OnFailure, Request


def deletable_if_unused(
    request: Request, resources: Sequence[Shared], used_at_start: Set[Ref], *, has_failed: bool
) -> set[Ref]:
    """`used_at_start` has those that the task's instances used when it began."""
    if request.undo is not None:
        undone = {each.ref for each in resources if {each.ref, (each.kind, None)} & request.undo_shared}
        return {*undone, *used_at_start}
    # An earlier teardown may have been interrupted after its last instance. But what has no expiry never expires.
    is_expiry = request.selection is not None and request.selection.expired_at is not None
    covers_all = (request.is_teardown and not is_expiry) or request.prunes
    older = {each.ref for each in resources} if covers_all else set(used_at_start)
    created = {each.ref for each in resources if request.created(each)}
    return older - created if has_failed and request.on_failure is OnFailure.KEEP else older | created


def users_after(plan: Plan, resource: Shared, users: Set[str], is_assigned: bool) -> Set[str]:
    """For check mode. A resource `is_assigned` if it is the key or the firewall of the plan's instance."""
    if is_assigned and plan.needs(Action.CREATE, Kind.INSTANCE):
        return users | {plan.desired.name}  # The new instance has no id yet.
    return users - {plan.instance.id} if plan.instance and _leaves(plan, resource, is_assigned) else users


def _leaves(plan: Plan, resource: Shared, is_assigned: bool) -> bool:
    if plan.needs(Action.DELETE, Kind.INSTANCE) or (plan.instance and plan.instance.deleting):
        return True
    if resource.kind is Kind.KEY:
        return not is_assigned and plan.desired.key is not None and plan.takes_key
    changes = (step.difference for step in plan.steps if step.difference)
    return any(each.displaces_firewall or (each.option == "open_ports" and not is_assigned) for each in changes)
