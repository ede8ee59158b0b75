# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""launch_play_hosts: groups the play's hosts into module calls, and merges the results of those calls."""

from __future__ import annotations

from collections.abc import Sequence

from ansible.module_utils.common.validation import check_type_dict

from ...module_utils._ansible.options import by_name_and_alias
from ...module_utils._engine.model.desired import DesiredInstance
from ...module_utils._engine.model.errors import Record
from ...module_utils._engine.model.formatting import format_errors, some_of
from ...module_utils._engine.result.report import skipped_result
from ...module_utils._providers.gce import options as gce
from ...module_utils._providers.linode import options as linode
from ...module_utils._providers.openstack import options as openstack
from .authorized_keys import NAME_OPTIONS, names_of
from .calls import errors_of, summary_of
from .hosts import error

# What may differ between the entries of one call's `groups`. An entry's min_count would count only the hosts that have
# exactly the same options, so that option stays with the call.
GROUP_OPTIONS = {
    provider: by_name_and_alias(module.INSTANCE_SPEC["groups"]["options"]).keys()
    - {*NAME_OPTIONS, "group", "min_count"}
    for provider, module in {"gce": gce, "linode": linode, "openstack": openstack}.items()
}
# A check of each entry would only repeat these.
ERRORS_OF_ALL = ("auth", "missing_library", "interrupted")


def plan_calls(wishes: Sequence[Record]) -> list[Record]:
    """Hosts share a call unless they differ in what a call has only once, such as the cloud or the credentials."""
    calls: list[tuple[Record, list[Record]]] = []
    for wish in wishes:
        options = check_type_dict(wish["options"] or {})
        own = {key: value for key, value in options.items() if key in GROUP_OPTIONS[wish["variables"]["provider"]]}
        shared = {**wish["variables"], "options": {key: value for key, value in options.items() if key not in own}}
        _members(calls, shared).append({**wish, "options": own})
    return [_call(shared, hosts) for shared, hosts in calls]


def _call(shared: Record, hosts: list[Record]) -> Record:
    common = {
        key: value
        for key, value in hosts[0]["options"].items()
        if all(key in host["options"] and host["options"][key] == value for host in hosts)
    }
    entries: list[tuple[Record, list[Record]]] = []
    for host in hosts:
        entry = {key: value for key, value in host["options"].items() if key not in common}
        entry.update({"group": host["group"]} if host["group"] not in (None, "") else {})
        _members(entries, entry).append({"literal": host["name"]})
    return {
        **shared,
        "options": {**shared["options"], **common},
        "groups": [{**entry, "names": names} for entry, names in entries],
        "logins": {host["name"]: host["login"] for host in hosts},
    }


def _members(sets: list[tuple[Record, list[Record]]], key: Record) -> list[Record]:
    if all(key != other for other, _hosts in sets):
        sets.append((key, []))
    return next((hosts for other, hosts in sets if other == key), [])


def without_hosts(groups: Sequence[Record], errors: Sequence[Record]) -> list[Record]:
    failed = {each["name"] for each in errors}
    entries = ({**each, "names": [name for name in each["names"] if name["literal"] not in failed]} for each in groups)
    return [entry for entry in entries if entry["names"]]


def mistakes_of_hosts(mistakes: Sequence[Record]) -> list[Record]:
    return [error(**each) for each in mistakes if each.get("name")]


def refusals(task: Record, entry: Record | None = None) -> list[Record]:
    """The errors of a call that wrote nothing, and held back hosts that may have nothing wrong with them.

    For the check of one entry, any error counts, and one without a name is about all the entry's names.
    """
    errors = errors_of(task, "create")
    if entry:
        names = names_of(entry)
        return [{**each, "name": name} for each in errors for name in ([each["name"]] if each["name"] else names)]
    is_refused = all(each["step"] in ("validate", "preflight") and each["code"] not in ERRORS_OF_ALL for each in errors)
    is_held_back = "instances" not in task or any(not each["error"] for each in task["instances"])
    return errors if is_refused and is_held_back and not task.get("changed") else []


def merge_results(results: Sequence[Record], set_aside: Sequence[Record], wishes: Sequence[Record]) -> Record:
    """One launch_result for all calls, with `failed_hosts`. Each result has the `hosts` of its call."""
    merged = skipped_result(tuple(DesiredInstance(wish["name"], wish["group"] or None, "") for wish in wishes))
    records = {each["name"]: each for result in (merged, *results) for each in result["instances"]}
    records.update({each["name"]: {**records[each["name"]], "error": each} for each in reversed(set_aside)})
    for key in ("errors", "shortfall", "leftovers", "kept", "unconfirmed", "reachable", "unreachable"):
        merged[key] = [each for result in results for each in result[key]]
    merged["errors"] = [*(each for each in set_aside if each not in merged["errors"]), *merged["errors"]]
    merged["instances"] = list(records.values())

    # Later reasons replace earlier ones, so a host's own errors come last.
    reasons = {name: result["msg"] for result in results for name in _held_back(result)}
    for name in dict.fromkeys(each["name"] for each in merged["errors"] if each["name"]):
        reasons[name] = "\n".join(format_errors([each for each in merged["errors"] if each["name"] == name]))
    left_out = list(dict.fromkeys(each["name"] for each in set_aside))
    lines = [f"Left out, with nothing changed: {some_of(left_out)}.", *format_errors(set_aside)] if left_out else []
    return {
        **merged,
        "changed": any(result["changed"] for result in results),
        "failed": bool(merged["errors"]),
        "summary": summary_of(merged),
        "failed_hosts": reasons,
        "msg": "\n".join([*lines, *(result["msg"] for result in results)]),
    }


def _held_back(result: Record) -> list[str]:
    """The names that failed with their call, though they may have no error of their own."""
    unnamed = [each for each in result["errors"] if not each["name"]]
    if any(each["step"] == "inventory" for each in unnamed):
        return list(result["hosts"])
    fine = {*result["reachable"], *(each["name"] for each in result["shortfall"])}
    undone = ("skipped", "rolled_back", "partial", "failed", "unknown")
    not_done = [each["name"] for each in result["instances"] if result["errors"] and each["outcome"] in undone]
    return [name for name in (result["hosts"] if unnamed else not_done) if name not in fine]
