# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reading a deployment without changing it: for the `_info` modules and the inventory plugin."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .input.parser import Reader
from .model.desired import Spec
from .model.errors import CloudError, Problem, Record, Stage, error_record, invalid_option
from .model.formatting import causes
from .model.marks import owner_key
from .model.observed import Attachment, Instance, Resource, View
from .observe.observer import ATTACHMENT_KINDS, Observer, Watch
from .plan.teardown import is_kept
from .provider.connect import connect
from .provider.interface import Provider, Scope
from .requests.executor import Wire
from .requests.runtime import Runtime
from .result.records import exception_of, instance_facts, resource_record, stray_record
from .result.report import Report

CONCURRENCY = 16


def survey(params: Mapping[str, Any], provider: Provider, runtime: Runtime) -> Report:
    reader = Reader(provider)
    names = reader.names(params.get("names"))
    reader.check_names(list(names))
    reader.check_common(params)
    if params.get("all") and params.get("names") is not None:
        reader.complain(invalid_option("names and all cannot both be given."))
    result: Record = {"changed": False, "instances": [], "leftovers": [], "kept": []}
    problems = reader.problems
    wire = Wire(runtime, CONCURRENCY, params["api_timeout"])
    if names or params.get("all"):
        given = {option: value for option, value in params.items() if value is not None}
        scope = Scope(params["deployment"], provider.read_location(given, reader.complain), names or None)
        if not problems:
            try:
                result.update(_read(scope, provider, wire))
                reader.warnings += sorted(wire.warnings)
            except Exception as error:
                problems = [Problem(None, Stage.PREFLIGHT, CloudError.of(error).fault)]
    result["errors"] = [error_record(problem) for problem in problems]
    result.update(exception_of(problems))
    found = ", ".join(f"{key}: {len(result[key])}" for key in ("instances", "leftovers", "kept"))
    result["msg"] = "\n".join(["Nothing was read.", *causes(result["errors"])]) if problems else f"Found {found}."
    return Report(result, reader.warnings, requests=wire.log.entries)


def _read(scope: Scope, provider: Provider, wire: Wire) -> Record:
    home = connect(provider, wire)
    observer = Observer(provider, wire, scope.deployment)
    listed = observer.list_scope(scope, ATTACHMENT_KINDS)
    specs = [Spec(name, None, scope.location) for name in scope.names] if scope.names else _specs_in(scope, listed)
    found = {(each.kind, each.id): each for each in listed}
    views = observer.views(0, [Watch(spec, ATTACHMENT_KINDS) for spec in specs], found, set())
    observer.warn_of_ids(specs if scope.names else (), views)
    instances: list[Record] = []
    leftovers: list[Record] = []
    kept: list[Record] = []
    for spec in specs:
        view = views[spec.name]
        for instance in view.instances:
            if scope.names or _is_marked(scope, instance):
                record = _instance_record(instance, view, scope.location or home)
                instances.append({**record, "details": provider.details(instance)})
        # What another deployment's namesake cannot be using is as orphaned as if the name were free.
        orphaned = not any(each.mark is None or _is_marked(scope, each) for each in view.instances)
        for each in view.attachments if orphaned else ():
            if _is_marked(scope, each) and not each.holders and not each.is_copy:
                owner = spec.name if scope.names or (each.mark and each.mark.instance) else None
                (kept if is_kept(each) else leftovers).append(stray_record(each.kind, each.id, each.name, owner))
    return {"instances": instances, "leftovers": leftovers, "kept": kept}


def _is_marked(scope: Scope, resource: Resource) -> bool:
    return resource.mark is not None and resource.mark.deployment == scope.deployment


def _specs_in(scope: Scope, listed: Sequence[Resource]) -> list[Spec]:
    """A spec for every name that the deployment has left a mark of."""
    here = [each for each in listed if isinstance(each, Instance) and each.location == scope.location]
    known = {owner_key(scope.location, each.name): each.name for each in here}
    specs = {}
    for each in here:
        if _is_marked(scope, each):
            spec = Spec(each.name, None, scope.location)
            specs[spec.owner] = spec
    for resource in listed:
        mark = resource.mark
        if not (isinstance(resource, Attachment) and _is_marked(scope, resource) and mark and mark.owner):
            continue
        name = known.get(mark.owner) or mark.instance
        if name is None:
            specs.setdefault(mark.owner, _Nameless(mark.owner, None, scope.location))
        elif owner_key(scope.location, name) == mark.owner:  # Or it is a namesake's, in a neighbouring zone.
            specs.setdefault(mark.owner, Spec(name, None, scope.location))
    return sorted(specs.values(), key=lambda spec: spec.name)


class _Nameless(Spec):
    """Stands for an instance that is gone, and whose name was too long for the mark. Its owner key is its name."""

    @property
    def owner(self) -> str:
        return self.name


def _instance_record(instance: Instance, view: View, location: str) -> Record:
    attachments = [each for each in view.attachments if not each.holders or instance.id in each.holders]
    return {
        "name": instance.name,
        "group": instance.mark and instance.mark.group,
        "deployment": instance.mark and instance.mark.deployment,
        **instance_facts(instance, view),
        "location": location or None,
        "resources": [resource_record(each) for each in (instance, *attachments)],
    }
