# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reading a deployment without changing it: for the `_info` modules and the inventory plugin."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .input.parser import Reader
from .model.desired import DesiredInstance
from .model.errors import CloudError, InstanceError, Record, Stage, error_record, invalid_option
from .model.formatting import format_errors
from .model.marks import owner_key
from .model.observed import Attachment, Instance, ObservedState, Resource
from .observe.observer import ATTACHMENT_KINDS, Observer, Query
from .plan.teardown import is_kept
from .provider.connect import connect
from .provider.interface import Provider, Scope
from .requests.executor import RequestExecutor
from .requests.runtime import Runtime
from .result.records import exception_of, instance_facts, resource_record, stray_record
from .result.report import Report

CONCURRENCY = 16


def read_info(params: Mapping[str, Any], provider: Provider, runtime: Runtime) -> Report:
    reader = Reader(provider)
    names = reader.names(params.get("names"))
    reader.check_names(list(names))
    reader.check_common(params)
    if params.get("all") and params.get("names") is not None:
        reader.add_error(invalid_option("names and all cannot both be given."))
    result: Record = {"changed": False, "instances": [], "leftovers": [], "kept": []}
    errors = reader.errors
    executor = RequestExecutor(runtime, CONCURRENCY, params["api_timeout"])
    if names or params.get("all"):
        given = {option: value for option, value in params.items() if value is not None}
        scope = Scope(params["deployment"], provider.read_location(given, reader.add_error), names or None)
        if not errors:
            try:
                result.update(_read(scope, provider, executor))
                reader.warnings += sorted(executor.warnings)
            except Exception as error:
                errors = [InstanceError(None, Stage.PREFLIGHT, CloudError.of(error).detail)]
    result["errors"] = [error_record(problem) for problem in errors]
    result.update(exception_of(errors))
    found = ", ".join(f"{key}: {len(result[key])}" for key in ("instances", "leftovers", "kept"))
    result["msg"] = "\n".join(["Nothing was read.", *format_errors(result["errors"])]) if errors else f"Found {found}."
    return Report(result, reader.warnings, requests=executor.log.entries)


def _read(scope: Scope, provider: Provider, executor: RequestExecutor) -> Record:
    home = connect(provider, executor)
    observer = Observer(provider, executor, scope.deployment)
    listed = observer.list_scope(scope, ATTACHMENT_KINDS)
    desired_instances = (
        [DesiredInstance(name, None, scope.location) for name in scope.names]
        if scope.names
        else _specs_in(scope, listed)
    )
    found = {(each.kind, each.id): each for each in listed}
    states = observer.states(0, [Query(desired, ATTACHMENT_KINDS) for desired in desired_instances], found, set())
    observer.warn_of_ids(desired_instances if scope.names else (), states)
    instances: list[Record] = []
    leftovers: list[Record] = []
    kept: list[Record] = []
    for desired in desired_instances:
        observed = states[desired.name]
        for instance in observed.instances:
            if scope.names or _is_marked(scope, instance):
                record = _instance_record(instance, observed, scope.location or home)
                instances.append({**record, "details": provider.details(instance)})
        # What another deployment's namesake cannot be using is as orphaned as if the name were free.
        orphaned = not any(each.mark is None or _is_marked(scope, each) for each in observed.instances)
        for each in observed.attachments if orphaned else ():
            if _is_marked(scope, each) and not each.attached_to and not each.is_copy:
                owner = desired.name if scope.names or (each.mark and each.mark.instance) else None
                (kept if is_kept(each) else leftovers).append(stray_record(each.kind, each.id, each.name, owner))
    return {"instances": instances, "leftovers": leftovers, "kept": kept}


def _is_marked(scope: Scope, resource: Resource) -> bool:
    return resource.mark is not None and resource.mark.deployment == scope.deployment


def _specs_in(scope: Scope, listed: Sequence[Resource]) -> list[DesiredInstance]:
    """A spec for every name that the deployment has left a mark of."""
    here = [each for each in listed if isinstance(each, Instance) and each.location == scope.location]
    known = {owner_key(scope.location, each.name): each.name for each in here}
    desired_instances = {}
    for each in here:
        if _is_marked(scope, each):
            desired = DesiredInstance(each.name, None, scope.location)
            desired_instances[desired.owner] = desired
    for resource in listed:
        mark = resource.mark
        if not (isinstance(resource, Attachment) and _is_marked(scope, resource) and mark and mark.owner):
            continue
        name = known.get(mark.owner) or mark.instance
        if name is None:
            desired_instances.setdefault(mark.owner, _Nameless(mark.owner, None, scope.location))
        elif owner_key(scope.location, name) == mark.owner:  # Or it is a namesake's, in a neighbouring zone.
            desired_instances.setdefault(mark.owner, DesiredInstance(name, None, scope.location))
    return sorted(desired_instances.values(), key=lambda desired: desired.name)


class _Nameless(DesiredInstance):
    """Stands for an instance that is gone, and whose name was too long for the mark. Its owner key is its name."""

    @property
    def owner(self) -> str:
        return self.name


def _instance_record(instance: Instance, observed: ObservedState, location: str) -> Record:
    attachments = [each for each in observed.attachments if not each.attached_to or instance.id in each.attached_to]
    return {
        "name": instance.name,
        "group": instance.mark and instance.mark.group,
        "deployment": instance.mark and instance.mark.deployment,
        **instance_facts(instance, observed),
        "location": location or None,
        "resources": [resource_record(each) for each in (instance, *attachments)],
    }
