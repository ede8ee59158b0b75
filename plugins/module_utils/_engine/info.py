# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads a deployment without changing it, for the `_info` modules and the inventory plugin."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from .input.parser import Parser
from .model.desired import DesiredInstance
from .model.errors import CloudError, InstanceError, Record, Stage, error_record, invalid_option
from .model.formatting import format_errors
from .model.observed import ATTACHMENT_KINDS, SHARED_KINDS, Instance, ObservedState, Shared
from .observe.discovery import discover
from .observe.observer import Observer, Query
from .observe.shared import SharedObserver
from .provider.connect import connect
from .provider.interface import Provider, Scope
from .requests.executor import RequestExecutor
from .requests.runtime import Runtime
from .result.records import exception_of, instance_facts, leftover_record, resource_record
from .result.report import Report

CONCURRENCY = 16
MAX_CONSOLE_LINES = 1000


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
    if not 0 <= (params.get("console") or 0) <= MAX_CONSOLE_LINES:
        parser.add_error(invalid_option(f"console must be a number of lines from 0 to {MAX_CONSOLE_LINES}."))
    result: Record = {"changed": False, "instances": [], "leftovers": [], "kept": []}
    errors = parser.errors
    executor = RequestExecutor(runtime, CONCURRENCY, params["api_timeout"])
    if names or selector:
        deployment = None if params.get("all_deployments") else params["deployment"]
        scopes = [Scope(deployment, each, names or None) for each in parser.locations(params, may_be_omitted=not names)]
        try:
            result.update({} if errors else _read(scopes, params.get("console"), provider, executor))
        except Exception as error:
            errors = [InstanceError(None, Stage.PREFLIGHT, CloudError.of(error).detail)]
    result.update(errors=[error_record(each) for each in errors], **exception_of(errors))
    found = ", ".join(f"{key}: {len(result[key])}" for key in ("instances", "leftovers", "kept"))
    result["msg"] = "\n".join(["Nothing was read.", *format_errors(result["errors"])]) if errors else f"Found {found}."
    return Report(result, [*parser.warnings, *sorted(executor.warnings)], requests=executor.log.entries)


def _read(scopes: Sequence[Scope], console_lines: int | None, provider: Provider, executor: RequestExecutor) -> Record:
    session, (deployment, names) = connect(provider, executor), (scopes[0].deployment, scopes[0].names)
    observer, shared = Observer(session, executor, deployment or ""), SharedObserver(session, executor)
    reads: list[Callable[[], Any]] = [partial(shared.list_readable, deployment, SHARED_KINDS, frozenset(), None)]
    by_kind, *by_scope = executor.map(
        lambda read: read(), reads + [partial(_states, each, observer) for each in scopes]
    )
    states: dict[DesiredInstance, ObservedState] = {key: each for found in by_scope for key, each in found.items()}
    observer.warn_of_ids(states, provider.capabilities.id_pattern)
    order = {name: position for position, name in enumerate(names or sorted(each.name for each in states))}
    found: Record = {"instances": [], "leftovers": [], "kept": []}
    instances = []
    for desired, observed in sorted(states.items(), key=lambda item: order[item[0].name]):
        owner = desired.deployment or deployment
        ours = [each for each in observed.resources if each.mark and each.mark.deployment == owner]
        instances += [(each, desired, observed) for each in observed.instances if names or each in ours]
        # An instance of another deployment cannot be using our attachments, even if it has the same name.
        if any(each.mark is None or each in ours for each in observed.instances):
            continue
        for each in observed.attachments:
            if each in ours and not each.attached_to and not each.is_copy:
                name = desired.name if names or (each.mark and each.mark.instance) else None
                record = leftover_record(each.kind, each.id, each.name, name)
                found["kept" if each.is_marked_keep else "leftovers"].append(record)
    consoles = observer.consoles([each[0] for each in instances], console_lines) if console_lines else {}
    for instance, desired, observed in instances:
        listed = (each for resources in by_kind.values() for each in resources)
        used = [each for each in listed if instance.id in shared.users_of(each, {instance.id: instance})]
        record = _instance_record(instance, observed, used, desired.location or session.default_location)
        details, console = session.instances.details(instance), consoles.get(instance.id)
        found["instances"].append({**record, "details": details, "console": console})
    return found


def _states(scope: Scope, observer: Observer) -> Mapping[DesiredInstance, ObservedState]:
    listed = observer.list_scope(scope, ATTACHMENT_KINDS, required=ATTACHMENT_KINDS)
    named = [DesiredInstance(name, None, scope.location or "") for name in scope.names or ()]
    wanted = named or [member.desired for member in discover(scope, listed)]
    queries = [Query(desired, ATTACHMENT_KINDS, ATTACHMENT_KINDS) for desired in wanted]
    return observer.complete(0, queries, {each.ref: each for each in listed}).states


def _instance_record(instance: Instance, observed: ObservedState, shared: Sequence[Shared], location: str) -> Record:
    attachments = [each for each in observed.attachments if not each.attached_to or instance.id in each.attached_to]
    return {
        "name": instance.name,
        "group": instance.group,
        **instance_facts(instance, observed),
        "location": location or None,
        "availability_zone": instance.zone or None,
        "resources": [resource_record(each) for each in (instance, *attachments, *shared)],
    }
