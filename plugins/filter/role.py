# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The launch role's private filters. This file merges the results of the role's tasks into `launch_result`."""

from __future__ import annotations

from ..module_utils._engine.model.errors import Record
from ..module_utils._engine.model.formatting import some_of
from ..module_utils._engine.result.instances import Mode
from ..module_utils._engine.result.message import describe
from ..module_utils._names.mistakes import is_masked
from ..plugin_utils._role.hosts import MASKED, address_error, error, inventory_hosts, login_hosts


class FilterModule:
    def filters(self) -> Record:
        return {"role_hosts": inventory_hosts, "role_logins": login_hosts, "role_result": merge, "role_undo": undo}


def undo(instances: list[Record]) -> Record:
    """Leaves out instances with a masked id, which would make the module reject the whole rollback."""
    return {"instances": [each for each in instances if _created(each) and not is_masked(str(each["resources"]))]}


def merge(tasks: Record, settings: Record, file: Record) -> Record:
    result = _provisioned(tasks["provision"], settings["untouched"])
    result["errors"] = [*(error(**mistake) for mistake in tasks["mistakes"]), *_errors(tasks["provision"], "create")]
    _add_wait(result, tasks["wait"], settings)
    _add_rollback(result, tasks["to_undo"], tasks["rollbacks"])
    result["errors"] += [error(**mistake, step="inventory") for mistake in file.get("mistakes", ())]
    result["changed"] |= file.get("changed", False)

    instances, first_errors = result["instances"], {each["name"]: each for each in reversed(result["errors"])}
    result["instances"] = [{**each, "error": each["error"] or first_errors.get(each["name"])} for each in instances]
    result["summary"] = {key: [i["name"] for i in instances if i["outcome"] == key] for key in result["summary"]}
    return {**result, "failed": bool(result["errors"]), "msg": _message(result, tasks, settings)}


def _created(instance: Record) -> list[Record]:
    return [resource for resource in instance["resources"] if resource["created"]]


def _provisioned(task: Record, untouched: Record) -> Record:
    if _has_crashed(task):
        instances = [{**each, "outcome": "unknown"} for each in untouched["instances"]]
        return {**untouched, "changed": True, "instances": instances}
    return {key: (task if "instances" in task else untouched)[key] for key in untouched}


def _add_wait(result: Record, task: Record, settings: Record) -> None:
    running = [host["name"] for host in login_hosts(result, settings)]
    unusable = [found for each in result["instances"] if (found := address_error(each, settings))]
    result["errors"] += [*unusable, *_errors(task, "login")]
    result["reachable"] = running if task.get("skipped") else task.get("reachable", [])
    failed = {*running, *(each["name"] for each in unusable)} - set(result["reachable"])
    result["unreachable"] = [name for name in result["names"] if name in failed]


def _add_rollback(result: Record, chosen: list[Record], tasks: list[Record]) -> None:
    undone = {each["name"]: _rolled_back(each, tasks) for each in undo(chosen)["instances"]}
    masked = [each["name"] for each in chosen if _created(each) and each["name"] not in undone]
    result["errors"] += [error(*MASKED, name, "rollback") for name in masked]
    result["errors"] += [{**each, "step": "rollback"} for task in tasks for each in _errors(task, "rollback")]
    result["instances"] = [undone.get(each["name"], each) for each in result["instances"]]
    result["reachable"] = [name for name in result["reachable"] if name not in undone]
    result["leftovers"] = [each for each in result["leftovers"] if each["instance"] not in undone]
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
    created = {(each["kind"], each["id"]) for each in _created(instance)}
    resources = [{**each, "created": (each["kind"], each["id"]) in created} for each in after["resources"]]
    remains = after["error"] or after["id"] or any(each["created"] for each in resources)
    facts = {key: after[key] for key in ("id", "status", "public_ip", "private_ip", "ipv6")}
    facts["actions"] = [*instance["actions"], *after["actions"]]
    return {**instance, **facts, "resources": resources, "outcome": "partial" if remains else "rolled_back"}


def _errors(task: Record, step: str) -> list[Record]:
    """A module returns no `errors` if it crashed, or if Ansible rejected its options."""
    if _has_crashed(task):
        return [error(f"The module crashed: {task.get('msg')}", "Run with -vvv to see why.", None, step, "interrupted")]
    return [] if task.get("skipped") else task.get("errors", [error(str(task.get("msg")))])


def _has_crashed(task: Record) -> bool:
    return "errors" not in task and any(key in task for key in ("rc", "module_stderr", "unreachable"))


def _message(result: Record, tasks: Record, settings: Record) -> str:
    lines = [result["msg"]]
    if result["errors"] != tasks["provision"].get("errors"):  # The module's message does not cover everything.
        mode = Mode.PLANNED if settings["check_mode"] else Mode.APPLIED
        details = describe(result, mode, is_teardown=settings["state"] == "absent")
        lines = ["The launch role failed.", *details, tasks["note"] or "Fix the error and run the role again."]
    if result["reachable"] and not settings["check_mode"]:
        lines.append(f"Ready, and in the inventory: {some_of(result['reachable'])}.")
    return "\n".join(lines)
