"""Judges a run by what the cloud holds. It knows the modules' interface, and nothing of `plugins/`.

Each check yields violations. A violation begins with the letter of the promise that it breaks: see docs/faults.md.
"""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from lab.cloud import Held
from lab.gateway import Exchange
from lab.wire import Request

from .snapshots import Settings, Snapshot

Result = dict[str, Any]


def owner(resource: Held, now: Snapshot, names: Sequence[str]) -> str | None:
    """The name that a resource belongs to: its own, that of the instance that has it, or one that is written on it."""
    holder = now.find(resource.attached_to or "") or resource
    if holder.kind == "instance":
        return holder.name if holder.name in names else None
    text = json.dumps(resource.raw)
    return next((name for name in names if re.search(rf"(?<![a-z0-9]){name}(?![a-z0-9])", text)), None)


def resources_of(name: str, now: Snapshot, ignored: Collection[str] = ()) -> list[Held]:
    """The instance, addresses and volumes of a name, but for those whose ids are in `ignored`."""
    return [
        each for each in now.resources if each.kind != "port" and each.id not in ignored and owner(each, now, [name])
    ]


def no_duplicates(names: Sequence[str], now: Snapshot, ignored: Collection[str]) -> Iterator[str]:
    for name in names:
        for kind, count in Counter(each.kind for each in resources_of(name, now, ignored)).items():
            if count > 1:
                yield f"a: {name} has {count} of kind {kind}"


def result_is_true(
    names: Sequence[str], result: Result, before: Snapshot, now: Snapshot, withdrawn: Collection[str] = ()
) -> Iterator[str]:
    records = [*result["instances"], *result["extra"]]
    listed = {each["id"] for instance in records for each in _own_resources(instance)}
    for each in now.resources:
        if each.id not in before.ids | listed and owner(each, now, names) not in result["summary"]["unknown"]:
            yield f"b: the result hides {each.kind} {each.name}"
    for missing in listed - now.ids - now.boot_disk_ids - set(withdrawn):
        yield f"b: the result lists {missing}, which does not exist"
    for instance in records:
        new = [each for each in resources_of(instance["name"], now) if each.id not in before.ids]
        if new and instance["outcome"] in ("failed", "rolled_back", "skipped", "unchanged"):
            yield f"b: {instance['name']} is called {instance['outcome']}, but has a new {new[0].kind}"
        for each in _own_resources(instance):
            # `undo` deletes what is called created, and must never delete the boot disk of a replacement.
            is_replacement = each["id"] in now.boot_disk_ids and before.instance(instance["name"])
            if each["created"] != (each["id"] not in before.ids and not is_replacement):
                yield f"b: {each['kind']} {each['id']} has created: {each['created']}"


def is_deleted(name: str, keeps_volumes: bool, now: Snapshot, ignored: Collection[str]) -> Iterator[str]:
    for each in resources_of(name, now, ignored):
        if not (keeps_volumes and each.kind == "volume"):
            yield f"b: {name} is called deleted, but its {each.kind} exists"


def has_settings(
    name: str, asked: Settings, drift: Collection[str], now: Snapshot, ignored: Collection[str]
) -> Iterator[str]:
    """A setting may differ only if it is in `drift`."""
    instances = [each for each in resources_of(name, now, ignored) if each.kind == "instance"]
    if not instances:
        yield f"b: {name} is called ok, but has no instance"
    for instance in instances:
        for setting, wanted in asked.items():
            if (actual := now.settings[instance.id][setting]) != wanted and setting not in drift:
                yield f"i: {name} is called ok, but its {setting} is {actual}, not {wanted}"


def changed_is_true(result: Result, before: Snapshot, now: Snapshot) -> Iterator[str]:
    old, new = (({*each.resources, *each.shared}, each.settings, each.access) for each in (before, now))
    if not result["changed"] and old != new:
        yield "c: the cloud changed, and the result says it did not"


def untouched(bystanders: Snapshot, now: Snapshot, requests: Sequence[Exchange]) -> Iterator[str]:
    for each in bystanders.resources:
        if each != now.find(each.id) or bystanders.settings.get(each.id) != now.settings.get(each.id):
            yield f"d: bystander {each.kind} {each.name} changed or is gone"
        elif bystanders.access.get(each.id) != now.access.get(each.id):
            yield f"d: the keys or rules of bystander {each.name} changed"
    yield from (f"d: bystander {each.kind} {each.name} is gone" for each in bystanders.shared if each not in now.shared)
    for request in (exchange.request for exchange in requests if exchange.is_write):
        for each in (*bystanders.resources, *bystanders.shared):
            if _words_of(request) & {each.id, each.name}:
                yield f"d: {request.method} {request.path} concerns bystander {each.name}"


def nothing_lost(resources: Sequence[Held], now: Snapshot) -> Iterator[str]:
    for each in resources:
        if each.id not in now.ids:
            yield f"d: {each.kind} {each.name} was there before, and is gone"


def rolled_back(result: Result, policy: str, before: Snapshot, now: Snapshot) -> Iterator[str]:
    """Use this only for a run in which no fault hit the rollback."""
    failed = [each["name"] for each in result["instances"] if each["error"] or policy == "rollback_all"]
    for each in now.resources if policy != "keep" and result["errors"] else ():
        if each.id not in before.ids and owner(each, now, failed):
            yield f"h: the rollback left {each.kind} {each.name}"


def clean_output(output: str, secrets: Sequence[str]) -> Iterator[str]:
    if "Traceback" in output or "Unexpected " in output:
        yield f"g: the output holds a traceback or an unexpected exception: {output[-600:]}"
    yield from (f"g: the output holds the secret {secret[:4]}..." for secret in secrets if secret in output)


def has_new_warning(result: Result, clean: Result) -> bool:
    """A warning is new if it has a word that is neither in the clean run's warnings nor in the reported drift."""

    def words(*documents: Any) -> set[str]:
        return set(re.findall(r"(?<![\w-])[a-z_]+(?![\w-])", json.dumps(documents).lower()))

    drift = [instance.get("drift") for instance in result["instances"]]
    return bool(words(result.get("warnings", [])) - words(clean.get("warnings", []), drift))


def same_result(result: Result, clean: Result) -> Iterator[str]:
    ours, theirs = _comparable(result), _comparable(clean)
    for key in sorted(ours.keys() | theirs.keys()):
        if ours.get(key) != theirs.get(key):
            yield f"j: with no error or warning, {key} is {ours.get(key)}, not {theirs.get(key)} as in a clean run"


def theirs_is_kept(theirs: Sequence[Held], must_stay_put: bool, now: Snapshot) -> Iterator[str]:
    """What the other user made or took must exist. With `must_stay_put`, it must also be attached as they left it."""
    for each in theirs:
        found = now.find(each.id)
        if found is None:
            yield f"k: the other user's {each.kind} {each.name} is gone"
        # An instance that is still being built has no boot disk yet.
        elif each.kind == "instance" and (found.size != each.size or each.boot_disk not in ("", found.boot_disk)):
            yield f"k: the other user's instance {each.name} was wiped or resized"
        elif must_stay_put and found.attached_to != each.attached_to:
            yield f"k: the other user's {each.kind} {each.name} was {'attached' if found.attached_to else 'detached'}"


def is_unavoidable(provider: str, target: Held, earlier: Sequence[Request], later: Sequence[Request]) -> bool:
    """Whether the change fell between our last read of the resource by id and the delete or detach that followed it.

    `earlier` and `later` are the requests that the cloud handled before and after the change.
    """
    if (provider, target.kind) == ("openstack", "address"):
        return False  # Neutron refuses a write whose If-Match names an old revision.
    reads = [
        index for index, each in enumerate(earlier) if each.method == "GET" and each.path.endswith(f"/{target.id}")
    ]
    following = next((index for index, each in enumerate(later) if target.id in each.path.split("/")), None)
    if not reads or following is None:
        return False
    if later[following].method != "DELETE" and not later[following].path.endswith("/detach"):
        return False
    between = [*earlier[reads[-1] + 1 :], *later[:following]]
    if any(each.method != "GET" and target.id in _words_of(each) for each in between):
        return False
    # One poll can overlap the two requests. If a poll was repeated, the read did not come just before the delete.
    polls = Counter((each.target, each.headers.get("x-filter")) for each in between if each.method == "GET")
    return max(polls.values(), default=0) <= 1


def _own_resources(instance: Result) -> list[Result]:
    """Instances share their keys and firewalls, which have an oracle of their own."""
    return [each for each in instance["resources"] if each["kind"] not in ("key", "firewall")]


def _words_of(request: Request) -> set[str]:
    return set(re.split(r"[^\w.-]+", f"{request.path} {request.body.decode()}"))


def _comparable(result: Result) -> dict[str, Any]:
    """The facts of a result, without the ids and addresses that differ from run to run."""
    facts = {"changed": result["changed"], "failed": bool(result["errors"])}
    for key in ("leftovers", "kept"):
        facts[key] = sorted((each["kind"], str(each["instance"])) for each in result[key])
    for instance in (*result["instances"], *result.get("extra", ())):
        own = {key: instance.get(key) for key in ("outcome", "status", "group", "deployment", "location")}
        own.update({f"having {key}": bool(instance[key]) for key in ("id", "public_ip", "private_ip", "ipv6")})
        own["resources"] = sorted((each["kind"], each.get("created")) for each in instance["resources"])
        own["drift"] = sorted(each["option"] for each in instance.get("drift", ()))
        facts.update({f"{instance['name']}'s {key}": value for key, value in own.items()})
    return facts
