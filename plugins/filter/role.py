# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The launch role's private filters. This file merges the results of the role's tasks into `launch_result`."""

from __future__ import annotations

from ..module_utils._engine.model.errors import Record
from ..module_utils._engine.model.formatting import some_of
from ..module_utils._engine.model.observed import SHARED_KINDS, Kind
from ..module_utils._engine.result.instances import Mode
from ..module_utils._engine.result.message import describe
from ..module_utils._names.mistakes import is_masked
from ..plugin_utils._role import play_hosts
from ..plugin_utils._role.calls import (
    end_roll,
    errors_of,
    has_crashed,
    merge_calls,
    merge_waits,
    summary_of,
    with_consoles,
)
from ..plugin_utils._role.hosts import MASKED, error, host_errors, login_hosts, replaced_hosts


class FilterModule:
    def filters(self) -> Record:
        return {
            "role_end_roll": end_roll,
            "role_host_mistakes": play_hosts.mistakes_of_hosts,
            "role_literal_names": literal_names,
            "role_logins": login_hosts,
            "role_merge_calls": merge_calls,
            "role_merge_results": play_hosts.merge_results,
            "role_merge_waits": merge_waits,
            "role_plan_calls": play_hosts.plan_calls,
            "role_refusals": play_hosts.refusals,
            "role_replaced": replaced_hosts,
            "role_result": merge,
            "role_undo": undo,
            "role_with_consoles": with_consoles,
            "role_without_hosts": play_hosts.without_hosts,
        }


def literal_names(names: list[str]) -> list[Record]:
    """The module would read a comma or a bracket in a plain name as a list or a range."""
    return [{"literal": name} for name in names]


def undo(instances: list[Record]) -> Record:
    """Leaves out instances with a masked id, which would make the module reject the whole rollback."""
    return {"instances": [each for each in instances if _created(each) and not is_masked(str(each["resources"]))]}


def merge(tasks: Record, settings: Record, file: Record) -> Record:
    result = _provisioned(tasks["provision"], settings["untouched"])
    result["errors"] = [*(error(**mistake) for mistake in tasks["mistakes"]), *errors_of(tasks["provision"], "create")]
    _add_wait(result, tasks["provision"], tasks["wait"], settings)
    if result["unconfirmed"] and not result["errors"]:
        message = f"The module still waits for these instances to be confirmed: {some_of(result['unconfirmed'])}."
        result["errors"] = [error(message, "Check that nothing else is changing them.", None, "update", "conflict")]
    _add_rollback(result, tasks["to_undo"], tasks["rollbacks"])
    result["errors"] += [error(**mistake, step="inventory") for mistake in file.get("mistakes", ())]
    result["changed"] |= file.get("changed", False) or tasks["key"].get("changed", False)

    instances, first_errors = result["instances"], {each["name"]: each for each in reversed(result["errors"])}
    result["instances"] = [{**each, "error": each["error"] or first_errors.get(each["name"])} for each in instances]
    result["summary"] = summary_of(result)
    return {**result, "failed": bool(result["errors"]), "msg": _message(result, tasks, settings)}


def _created(instance: Record) -> list[Record]:
    """Without keys and firewalls, which belong to no single instance. The module undoes those once they are unused."""
    return [each for each in instance["resources"] if each["created"] and Kind(each["kind"]) not in SHARED_KINDS]


def _provisioned(task: Record, untouched: Record) -> Record:
    if has_crashed(task):
        instances = [{**each, "outcome": "unknown"} for each in untouched["instances"]]
        return {**untouched, "changed": True, "instances": instances}
    return {key: (task if "instances" in task else untouched)[key] for key in untouched}


def _add_wait(result: Record, provision: Record, task: Record, settings: Record) -> None:
    running = [host["name"] for host in login_hosts(provision, settings)]
    unusable = host_errors(provision, settings)
    result["errors"] += [*unusable, *errors_of(task, "login")]
    passed = {*(running if settings["wait_for"] == "none" else task.get("reachable", ()))}
    result["reachable"] = [name for name in running if name in passed]
    failed = {*running, *(each["name"] for each in unusable)} - set(result["reachable"])
    result["unreachable"] = [name for name in result["names"] if name in failed]


def _add_rollback(result: Record, chosen: list[Record], tasks: list[Record]) -> None:
    undone = {each["name"]: _rolled_back(each, tasks) for each in undo(chosen)["instances"]}
    masked = [each["name"] for each in chosen if _created(each) and each["name"] not in undone]
    result["errors"] += [error(*MASKED, name, "rollback") for name in masked]
    result["errors"] += [{**each, "step": "rollback"} for task in tasks for each in errors_of(task, "rollback")]
    result["instances"] = [undone.get(each["name"], each) for each in result["instances"]]
    result["reachable"] = [name for name in result["reachable"] if name not in undone]
    result["leftovers"] = [each for each in result["leftovers"] if each["instance"] not in undone]
    for task in tasks[-1:]:
        shared = (each for each in task.get("leftovers", ()) if Kind(each["kind"]) in SHARED_KINDS)
        result["leftovers"] += [each for each in shared if each not in result["leftovers"]]
    for name, instance in undone.items():
        for each in _created(instance):
            result["leftovers"].append({"kind": each["kind"], "id": each["id"], "name": each["name"], "instance": name})


def _rolled_back(instance: Record, tasks: list[Record]) -> Record:
    if not all("instances" in task for task in tasks):
        return {**instance, "outcome": "unknown"}
    records = [each for task in tasks for each in task["instances"] if each["name"] == instance["name"]]
    after = next((each for each in records if each["error"]), records[-1])
    if after["status"] == "unknown" or after["outcome"] == "skipped":  # The rollback has nothing newer to tell.
        return {**instance, "outcome": "unknown" if after["outcome"] == "unknown" else "partial"}
    created = {(each["kind"], each["id"]) for each in instance["resources"] if each["created"]}
    resources = [{**each, "created": (each["kind"], each["id"]) in created} for each in after["resources"]]
    remains = after["error"] or after["id"] or _created({"resources": resources})
    facts = {key: after[key] for key in ("id", "status", "public_ip", "private_ip", "ipv6")}
    facts["actions"] = [*instance["actions"], *after["actions"]]
    return {**instance, **facts, "resources": resources, "outcome": "partial" if remains else "rolled_back"}


def _message(result: Record, tasks: Record, settings: Record) -> str:
    lines = [result["msg"]]
    if not result["msg"] or result["errors"] != tasks["provision"].get("errors"):  # The module's message omits some.
        mode = Mode.PLANNED if settings["check_mode"] else Mode.APPLIED
        lines = describe(result, mode, is_teardown=settings["state"] == "absent")
        if result["errors"]:
            lines = ["The launch role failed.", *lines, tasks["note"] or "Fix the error and run the role again."]
    if result["reachable"] and not settings["check_mode"]:
        lines.append(f"Ready, and in the inventory: {some_of(result['reachable'])}.")
    return "\n".join(lines)
