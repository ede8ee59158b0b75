# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds the volumes and addresses of the user's own that a task names."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from ..model.desired import DesiredAttachment, DesiredInstance
from ..model.errors import CloudError, Code, ErrorDetail, InstanceError, Stage
from ..model.request import Request
from ..provider.interface import Session
from ..provider.lookups import BadReferenceError
from ..requests.executor import RequestExecutor


def find_sources(request: Request, session: Session, executor: RequestExecutor) -> tuple[Request, list[InstanceError]]:
    """Gives each source its id, and leaves a name only the places in which it can use all its sources."""

    def find(desired: DesiredInstance, wanted: DesiredAttachment) -> DesiredAttachment:
        if not wanted.source:
            return wanted
        found = session.attachment_handler(wanted.kind).find_source(desired, wanted.source)
        if request.owns(found) and not found.is_copy:
            message = (
                f"The {wanted.kind.value} {wanted.source!r} belongs to this deployment, whose teardown deletes it."
            )
            raise BadReferenceError(ErrorDetail(Code.CONFLICT, message, "Name only what you created yourself."))
        return replace(wanted, source_id=found.id)

    def find_all(desired: DesiredInstance) -> DesiredInstance | CloudError:
        try:
            return replace(desired, attachments=tuple(find(desired, each) for each in desired.attachments))
        except BadReferenceError as error:
            return error

    with_source = [each for each in request.instances if each.template and any(a.source for a in each.attachments)]
    if not with_source:
        return request, []
    places = [place for desired in with_source for place in request.places_of(desired)]
    usable = defaultdict(list)
    reasons: dict[str, ErrorDetail] = {}
    for place, found in zip(places, executor.map(find_all, places), strict=True):
        if isinstance(found, CloudError):
            reasons.setdefault(place.name, found.detail)
        else:
            usable[place.name].append(found)
    errors = [InstanceError(name, Stage.PREFLIGHT, reason) for name, reason in reasons.items() if name not in usable]
    found_request = replace(
        request,
        instances=tuple(usable[each.name][0] if each.name in usable else each for each in request.instances),
        places={name: tuple(usable.get(name, each)) for name, each in request.places.items()},
    )
    return found_request, [*errors, *_claimed_twice(found_request)]


def _claimed_twice(request: Request) -> list[InstanceError]:
    """One name may give a resource by its name, and another by its id."""
    first: dict[object, DesiredAttachment] = {}
    errors = []
    for desired in request.instances:
        for wanted in (each for each in desired.attachments if each.source_id):
            if first.setdefault((wanted.kind, wanted.source_id), wanted) is not wanted:
                detail = ErrorDetail(Code.CONFLICT, f"The task names the {wanted.kind.value} {wanted.source!r} twice.")
                errors.append(InstanceError(desired.name, Stage.PREFLIGHT, detail))
    return errors
