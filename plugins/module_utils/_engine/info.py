# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads a deployment without changing it, for the `_info` modules and the inventory plugin."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .input.parser import Parser
from .model.desired import DesiredInstance
from .model.errors import CloudError, InstanceError, Record, Stage, error_record, invalid_option
from .model.formatting import format_errors
from .model.observed import ATTACHMENT_KINDS, Instance, ObservedState
from .observe.discovery import discover
from .observe.observer import Observer, Query
from .provider.connect import connect
from .provider.interface import Provider, Scope
from .requests.executor import RequestExecutor
from .requests.runtime import Runtime
from .result.records import exception_of, instance_facts, leftover_record, resource_record
from .result.report import Report

CONCURRENCY = 16


def read_info(params: Mapping[str, Any], provider: Provider, runtime: Runtime) -> Report:
    parser = Parser(provider)
    names = parser.names(params.get("names"))
    parser.check_names(list(names))
    parser.check_common(params)
    selector = next((option for option in ("all", "all_deployments") if params.get(option)), None)
    if selector and params.get("names") is not None:
        parser.add_error(invalid_option(f"names and {selector} cannot both be given."))
    if params.get("all_deployments") and params.get("deployment_is_written"):
        parser.add_error(invalid_option("deployment and all_deployments cannot both be given."))
    result: Record = {"changed": False, "instances": [], "leftovers": [], "kept": []}
    errors = parser.errors
    executor = RequestExecutor(runtime, CONCURRENCY, params["api_timeout"])
    if names or selector:
        deployment = None if params.get("all_deployments") else params["deployment"]
        scope = Scope(deployment, parser.location(params, may_be_omitted=not names), names or None)
        try:
            result.update({} if errors else _read(scope, provider, executor))
        except Exception as error:
            errors = [InstanceError(None, Stage.PREFLIGHT, CloudError.of(error).detail)]
    result.update(errors=[error_record(each) for each in errors], **exception_of(errors))
    found = ", ".join(f"{key}: {len(result[key])}" for key in ("instances", "leftovers", "kept"))
    result["msg"] = "\n".join(["Nothing was read.", *format_errors(result["errors"])]) if errors else f"Found {found}."
    return Report(result, [*parser.warnings, *sorted(executor.warnings)], requests=executor.log.entries)


def _read(scope: Scope, provider: Provider, executor: RequestExecutor) -> Record:
    session = connect(provider, executor)
    observer = Observer(session, executor, scope.deployment or "")
    listed = observer.list_scope(scope, ATTACHMENT_KINDS, required=ATTACHMENT_KINDS)
    named = [DesiredInstance(name, None, scope.location or "") for name in scope.names or ()]
    wanted = named or [member.desired for member in discover(scope, listed)]
    queries = [Query(desired, ATTACHMENT_KINDS, ATTACHMENT_KINDS) for desired in wanted]
    states = observer.complete(0, queries, {each.ref: each for each in listed}).states
    observer.warn_of_ids(states, provider.capabilities.id_pattern)
    found: Record = {"instances": [], "leftovers": [], "kept": []}
    for desired, observed in states.items():
        deployment = desired.deployment or scope.deployment
        ours = [each for each in observed.resources if each.mark and each.mark.deployment == deployment]
        for instance in observed.instances:
            if named or instance in ours:
                record = _instance_record(instance, observed, desired.location or session.default_location)
                found["instances"].append({**record, "details": session.instances.details(instance)})
        # An instance of another deployment cannot be using our attachments, even if it has the same name.
        if any(each.mark is None or each in ours for each in observed.instances):
            continue
        for each in observed.attachments:
            if each in ours and not each.attached_to and not each.is_copy:
                owner = desired.name if named or (each.mark and each.mark.instance) else None
                record = leftover_record(each.kind, each.id, each.name, owner)
                found["kept" if each.is_marked_keep else "leftovers"].append(record)
    return found


def _instance_record(instance: Instance, observed: ObservedState, location: str) -> Record:
    attachments = [each for each in observed.attachments if not each.attached_to or instance.id in each.attached_to]
    return {
        "name": instance.name,
        "group": instance.mark and instance.mark.group,
        **instance_facts(instance, observed),
        "location": location or None,
        "resources": [resource_record(each) for each in (instance, *attachments)],
    }
