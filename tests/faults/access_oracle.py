"""The oracle's checks for keys and firewalls. They ask the operator what the cloud lets in, never how it does that."""

from __future__ import annotations

import json
import threading
import traceback
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from ipaddress import ip_network

from lab.cloud import Access, Held, Opening
from lab.gateway import Forward
from lab.wire import Request, Response
from support.profiles import PUBLIC_KEY
from support.sites import CloudFixture

from .oracle import Result
from .scenarios import DEPLOYMENT, AccessScenario, group_of
from .snapshots import Snapshot, access_to

GCE_RULE_FIELDS = ("network", "allowed", "sourceRanges", "sourceTags", "targetTags")


class Watch:
    """As the last interceptor, it sees every state that the cloud passes through, and not only the last one."""

    def __init__(self, cloud: CloudFixture, scenario: AccessScenario, before: Snapshot) -> None:
        self._cloud, self._scenario = cloud, scenario
        self.strangers: Sequence[Held] = ()  # Another user's instances, which may have one of the task's names.
        # By id, the groups of the instances that must stay reachable.
        self._staying = {each.id: group_of(each.name) for each in self._ours(before.resources) if not scenario.deleted}
        self._peers = self._ours(before.resources) if self._staying else []
        self._guests: dict[str, str] = {}
        self._addresses: set[str] = set()  # All that the deployment's instances have had.
        self._opened: set[tuple[str, Opening]] = set()
        self._closed: set[str] = set()
        self._lock = threading.RLock()
        self.look()

    def __call__(self, request: Request, forward: Forward) -> Response | None:
        # Neutron's writes are complete when it answers. On the other clouds, a rule can also change between two reads.
        if self._cloud.profile.provider == "openstack" and not self._cloud.backend.is_write(request):
            return forward(request)
        with self._lock:
            response = forward(request)
            try:
                self.look()
            except Exception:
                self._cloud.backend.violations.append(f"The watch crashed:\n{traceback.format_exc()}")
            return response

    def add_guest(self, instance: Held, group: str) -> None:
        """Another user has put this instance behind the group's firewall."""
        self._guests[instance.id] = group
        self._addresses |= addresses_of(instance)

    def expect_a_teardown(self) -> None:
        self._staying, self._peers = {}, []

    def look(self) -> None:
        with self._lock:
            instances = self._cloud.held("instance")
            ours, staying = self._ours(instances), {**self._staying, **self._guests}
            peers = [each for each in ours if any(each.id == peer.id for peer in self._peers)]
            self._addresses.update(*map(addresses_of, ours))
            known = len(self._opened)
            for instance in (each for each in instances if each in ours or each.id in staying):
                if (access := access_to(self._cloud, instance)) is None:
                    continue
                if instance in ours:
                    self._opened.update((instance.name, each) for each in access.openings)
                if group := staying.get(instance.id):
                    kept = _in_both(*self._scenario.old_and_new_rules(group))
                    lacking = _lacking(access, kept, [each for each in peers if each.id != instance.id])
                    self._closed.update(f"r: {instance.name} was closed to {_words(each)}" for each in lacking)
            if len(self._opened) > known:  # A new opening may be for an address that an instance has only just got.
                self._addresses.update(*map(addresses_of, self._ours(self._cloud.held("instance"))))

    def violations(self) -> Iterator[str]:
        self.look()
        yield from sorted(self._closed)
        for name, opening in sorted(self._opened, key=str):
            old, new = self._scenario.old_and_new_rules(group_of(name))
            if not _is_allowed(opening, [*old, *new], self._addresses):
                yield f"q: {name} was open to {_words(opening)}"

    def is_as_asked(self, name: str, now: Snapshot, is_complete: bool) -> Iterator[str]:
        """The deployment's addresses must be exact only if the whole task is complete."""
        ours, rules = self._ours(now.resources), self._scenario.old_and_new_rules(group_of(name))[1]
        guests = filter(None, map(now.find, self._guests))
        tolerated = set().union(*map(addresses_of, guests)) if is_complete else self._addresses
        for instance in (each for each in ours if each.name == name and each.id in now.access):
            access = now.access[instance.id]
            for each in differences(instance, access, rules, ours if is_complete else (), tolerated):
                yield f"i: {name} is called ok, but is {each}"
            if not any(PUBLIC_KEY.split()[1] in key for _user, key in access.keys):
                yield f"i: {name} is called ok, but lacks the key"

    def _ours(self, resources: Sequence[Held]) -> list[Held]:
        named = (each for each in resources if each.kind == "instance" and each.name in self._scenario.names)
        return [each for each in named if all(each.id != stranger.id for stranger in self.strangers)]


def addresses_of(instance: Held) -> set[str]:
    """As CIDRs. Only Linode's instances have an IPv6 address."""
    return {str(ip_network(each)) for each in (*instance.ips, instance.raw.get("ipv6")) if each}


def differences(
    instance: Held, access: Access, rules: Sequence[Opening], members: Sequence[Held], tolerated: Collection[str] = ()
) -> Iterator[str]:
    """`members` are the deployment's instances. The addresses in `tolerated` may count among theirs."""
    peers = [each for each in members if each.id != instance.id]
    yield from (f"closed to {_words(each)}" for each in _lacking(access, rules, peers))
    addresses = set(tolerated).union(*map(addresses_of, members))
    yield from (f"open to {_words(each)}" for each in access.openings if not _is_allowed(each, rules, addresses))


def no_duplicates(scenario: AccessScenario, unrelated: Collection[Held], now: Snapshot) -> Iterator[str]:
    """On GCE, one firewall is several rules, so there a duplicate is a rule that says the same as another."""
    ours = [each for each in now.shared if each not in unrelated]
    rules = Counter(json.dumps([*map(each.raw.get, GCE_RULE_FIELDS)]) for each in ours if "allowed" in each.raw)
    yield from (f"a: {count} rules say {rule}" for rule, count in rules.items() if count > 1)
    most = {"key": 1, "firewall": len(set(map(group_of, scenario.names)))}
    for kind, count in Counter(each.kind for each in ours if "allowed" not in each.raw).items():
        if count > most[kind]:
            yield f"a: the deployment has {count} of kind {kind}"


def all_are_listed(results: Sequence[Result], before: Snapshot, now: Snapshot) -> Iterator[str]:
    """There are two results after a race."""
    if any(result["summary"]["unknown"] for result in results):
        return
    records = [each for result in results for instance in result["instances"] for each in instance["resources"]]
    records += [each for result in results for each in result["leftovers"]]
    records = [each for each in records if each["kind"] in ("key", "firewall")]
    old = {each.id for each in before.shared}
    for held in (each for each in now.shared if each.id not in old):
        if not any(_is_record_of(each, held) for each in records):
            yield f"b: the result hides {held.kind} {held.name}"
    # Leftovers, which have no `created`, only may exist.
    for record in (each for each in records if "created" in each and len(results) == 1):
        found = [each for each in now.shared if _is_record_of(record, each)]
        if not found:
            yield f"b: the result lists the {record['kind']} {record['id']}, which does not exist"
        elif record["created"] == any(each.id in old for each in before.shared if _is_record_of(record, each)):
            yield f"b: {record['kind']} {record['id']} has created: {record['created']}"


def rolled_back(before: Snapshot, now: Snapshot) -> Iterator[str]:
    """For a rollback that nothing obstructed. A key or firewall may stay if one of the run's instances does."""
    if not any(each.kind == "instance" and each.id not in before.ids for each in now.resources):
        old = {each.id for each in before.shared}
        yield from (f"h: the rollback left {each.kind} {each.name}" for each in now.shared if each.id not in old)


def _is_record_of(record: Result, held: Held) -> bool:
    """The names of the rules that make up one firewall on GCE begin with that firewall's id."""
    is_part = "allowed" in held.raw and bool(record["id"]) and held.name.startswith(record["id"])
    return record["kind"] == held.kind and (record["id"] in (held.id, None) or is_part)


def _is_allowed(opening: Opening, rules: Sequence[Opening], addresses: Collection[str]) -> bool:
    if opening.source in addresses:
        rules = [replace(each, source=opening.source) if each.source == DEPLOYMENT else each for each in rules]
    return any(_covers(each, opening) for each in rules if each.source != DEPLOYMENT)


def _lacking(access: Access, rules: Sequence[Opening], peers: Sequence[Held]) -> Iterator[Opening]:
    """A peer must get in from at least one of its addresses."""
    for rule in rules:
        senders = {each.name: addresses_of(each) for each in peers} if rule.source == DEPLOYMENT else {}
        for sender, sources in (senders if rule.source == DEPLOYMENT else {rule.source: {rule.source}}).items():
            if not any(_covers(each, replace(rule, source=source)) for each in access.openings for source in sources):
                yield replace(rule, source=sender)


def _in_both(old: Sequence[Opening], new: Sequence[Opening]) -> list[Opening]:
    """For lists in which two rules either share nothing, or one lies inside the other."""
    pairs = ((old, new), (new, old))
    return [each for own, others in pairs for each in own if each in others or _is_inside_one(each, others)]


def _is_inside_one(rule: Opening, others: Sequence[Opening]) -> bool:
    return rule.source != DEPLOYMENT and _is_allowed(rule, others, ())


def _covers(outer: Opening, inner: Opening) -> bool:
    return all(outer.admits(inner.protocol, port, inner.source) for port in (inner.first_port, inner.last_port))


def _words(opening: Opening) -> str:
    return f"{opening.protocol} {opening.first_port}-{opening.last_port} from {opening.source}"
