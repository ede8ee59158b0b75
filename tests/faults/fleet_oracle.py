"""The oracle's checks for a task that changes a fleet which exists. Like the rest, they know nothing of `plugins/`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from lab.cloud import Disruption, Held

from .snapshots import Snapshot


def keeps_its_owner(attachments: Sequence[Held], before: Snapshot, now: Snapshot) -> Iterator[str]:
    """An address or a volume may be attached to nothing, because that is a step of a replacement or a delete."""
    for each in attachments:
        found = now.find(each.id)
        if found is None:
            yield f"l: {each.kind} {each.name} is lost"
        elif (holder := _holder(found, now)) not in (None, _holder(each, before)):
            yield f"l: {each.kind} {each.name} now belongs to {holder}"


def has_what_it_had(name: str, before: Snapshot, now: Snapshot) -> Iterator[str]:
    old, new = before.instance(name), now.instance(name)
    if old and new and set(old.ips) != set(new.ips):
        yield f"l: {name} has the addresses {new.ips}, and had {old.ips}"
    for each in before.resources:
        found = now.find(each.id)
        if _holder(each, before) == name and not (found and _holder(found, now) == name):
            yield f"l: {name} no longer has its {each.kind} {each.name}"


def few_are_down(disruptions: Sequence[Disruption], running: Collection[str], limit: int) -> Iterator[str]:
    """`running` names the instances that ran before the task. Most are down at a moment when one goes down."""
    outages = [each for each in disruptions if each.name in running]
    for outage in outages:
        down = {outage.name, *(each.name for each in outages if each.began <= outage.began < each.ended)}
        if len(down) > limit:
            yield f"m: {sorted(down)} were down at once, and the task allows {limit}"


def count_wipes(disruptions: Sequence[Disruption]) -> Counter[str]:
    return Counter(each.name for each in disruptions for _wipe in range(each.wipes))


def not_wiped_again(wipes: Counter[str], limit: int) -> Iterator[str]:
    for name, count in wipes.items():
        if count > limit:
            yield f"n: {name} was wiped {count} times, and the task allows {limit}"


def has_boot_disk(name: str, image: str, wipes: int, expected_wipes: int, now: Snapshot) -> Iterator[str]:
    instance = now.instance(name)
    if instance and instance.image != image:
        yield f"n: {name} is called ok, but its image is {instance.image}, not {image}"
    if wipes != expected_wipes:
        yield f"n: {name} is called ok, but was wiped {wipes} times, not {expected_wipes}"


def _holder(attachment: Held, snapshot: Snapshot) -> str | None:
    holder = snapshot.find(attachment.attached_to or "")
    return holder.name if holder else None
