"""Judges a run by what the cloud holds. It knows the interface, and nothing of `plugins/`.

Each check yields violations, which begin with the letter of the promise that they break: see docs/failures.md.
"""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from lab.cloud import Held
from lab.gateway import Exchange
from support.profiles import Profile

from .scenarios import Scenario

Holdings = Sequence[Held]
Result = dict[str, Any]


def owner(held: Held, holdings: Holdings, names: Sequence[str]) -> str | None:
    """Which of the names a thing belongs to: by its own name, by its holder's, or by what is written on it."""
    holder = next((each for each in holdings if each.kind == "instance" and each.id == held.attached_to), held)
    if holder.kind == "instance":
        return holder.name if holder.name in names else None
    text = json.dumps(held.raw)
    return next((name for name in names if re.search(rf"(?<![a-z0-9]){name}(?![a-z0-9])", text)), None)


def belongings(name: str, holdings: Holdings, bystanders: Holdings = ()) -> list[Held]:
    others = {each.id for each in bystanders}
    return [each for each in holdings if each.id not in others and owner(each, holdings, [name])]


def no_doubles(scenario: Scenario, now: Holdings, bystanders: Holdings) -> Iterator[str]:
    for name in scenario.names:
        for kind, count in Counter(each.kind for each in belongings(name, now, bystanders)).items():
            if count > 1:
                yield f"a: {name} has {count} of kind {kind}"


def result_is_true(scenario: Scenario, result: Result, before: Holdings, now: Holdings) -> Iterator[str]:
    said = {each["id"] for instance in result["instances"] for each in instance["resources"]}
    existing, old = {each.id for each in now}, {each.id for each in before}
    for each in now:
        if each.id not in old | said and owner(each, now, scenario.names) not in result["summary"]["unknown"]:
            yield f"b: the result hides {each.kind} {each.name}"
    for missing in said - existing:
        yield f"b: the result lists {missing}, which does not exist"
    for instance in result["instances"]:
        new = [each for each in belongings(instance["name"], now) if each.id not in old]
        if new and instance["outcome"] in ("failed", "rolled_back", "skipped", "unchanged"):
            yield f"b: {instance['name']} is called {instance['outcome']}, but has a new {new[0].kind}"
        for each in instance["resources"]:
            if each["created"] != (each["id"] not in old):
                yield f"b: {each['kind']} {each['id']} has created: {each['created']}"


def as_asked(scenario: Scenario, name: str, profile: Profile, now: Holdings, bystanders: Holdings) -> bool:
    held = sorted(belongings(name, now, bystanders), key=lambda each: each.kind)
    if scenario.state == "absent":
        return not held
    if [each.kind for each in held] != ["address", "instance", "volume"]:
        return False
    address, instance, volume = held
    return (
        address.attached_to == volume.attached_to == instance.id
        and instance.status == ("stopped" if scenario.state == "stopped" else "running")
        and profile.tags_of(instance) == scenario.options.get("tags", [])
    )


def changed_is_true(result: Result, profile: Profile, before: Holdings, now: Holdings) -> Iterator[str]:
    if not result["changed"] and _state(before, profile) != _state(now, profile):
        yield "c: the cloud changed, and the result says it did not"


def untouched(bystanders: Holdings, profile: Profile, now: Holdings, requests: Sequence[Exchange]) -> Iterator[str]:
    for each, _tags in _state(bystanders, profile) - _state(now, profile):
        yield f"d: bystander {each.kind} {each.name} changed or is gone"
    for exchange in requests:
        request = exchange.request
        words = set(re.split(r"[^\w.-]+", f"{request.path} {request.body.decode()}")) if exchange.is_write else set()
        for each in bystanders:
            if words & {each.id, each.name}:
                yield f"d: {request.method} {request.path} concerns bystander {each.name}"


def nothing_lost(before: Holdings, now: Holdings) -> Iterator[str]:
    existing = {each.id for each in now}
    yield from (
        f"d: {each.kind} {each.name} was there before, and is gone" for each in before if each.id not in existing
    )


def rolled_back(result: Result, policy: str, before: Holdings, now: Holdings) -> Iterator[str]:
    """For a run in which nothing stood in the rollback's way."""
    old = {each.id for each in before}
    failed = [each["name"] for each in result["instances"] if each["error"] or policy == "rollback_all"]
    for each in now if policy != "keep" and result["errors"] else ():
        if each.id not in old and owner(each, now, failed):
            yield f"h: the rollback left {each.kind} {each.name}"


def clean_output(output: str, secrets: Sequence[str]) -> Iterator[str]:
    if "Traceback" in output or "Unexpected " in output:
        yield f"g: a traceback, or an exception that nobody foresaw: {output[-600:]}"
    yield from (f"g: the output holds the secret {secret[:4]}..." for secret in secrets if secret in output)


def _state(holdings: Holdings, profile: Profile) -> set[tuple[Held, tuple[str, ...]]]:
    return {(each, tuple(profile.tags_of(each)) if each.kind == "instance" else ()) for each in holdings}
