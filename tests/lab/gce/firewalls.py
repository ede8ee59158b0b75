"""VPC firewall rules, and the inbound traffic that they let through."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterator

from ..cloud import Opening
from ..history import Row
from . import errors, rules
from .links import HOME, ROOT, parent, referenced
from .standalone import check_free
from .world import Call, Work, World

_PROTOCOLS = ("tcp", "udp", "icmp", "esp", "ah", "ipip", "sctp", "all")
_BY_NUMBER = {"1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6"}
_MOST = {"sourceTags": 30, "targetTags": 70, "sourceRanges": 5000}
_SOURCES = ("sourceRanges", "sourceTags", "sourceServiceAccounts")
# What Google puts into a new project's default network. The internal range is the lab's own.
_DEFAULT_RULES = {
    "icmp": ("0.0.0.0/0", [{"IPProtocol": "icmp"}]),
    "rdp": ("0.0.0.0/0", [{"IPProtocol": "tcp", "ports": ["3389"]}]),
    "ssh": ("0.0.0.0/0", [{"IPProtocol": "tcp", "ports": ["22"]}]),
    "internal": (
        "127.140.0.0/15",
        [*({"IPProtocol": each, "ports": ["0-65535"]} for each in ("tcp", "udp")), {"IPProtocol": "icmp"}],
    ),
}


def seed(world: World) -> None:
    for name, (source, allowed) in _DEFAULT_RULES.items():
        fields = _checked(world, HOME, {"sourceRanges": [source], "allowed": allowed, "priority": 65534})
        world.put(world.new("firewall", f"{HOME}/global/firewalls/default-allow-{name}", **fields))


def insert(world: World, call: Call) -> Work:
    rule = world.new("firewall", call.target, **_checked(world, parent(call.scope), call.body))
    check_free(world, call.target)
    world.check_quota(rule)
    failure = world.planted(world.knobs.failing_firewalls, rule, "FIREWALLS")

    def finish() -> None:
        world.unenforced.discard(rule["id"])
        if failure:
            world.remove(rule)
            raise failure

    world.unenforced.add(rule["id"])
    return Work(world.put(rule), finish)


def patch(world: World, call: Call) -> Work:
    """A JSON merge patch: a list replaces the whole list, and an empty one removes it."""
    return _change(world, call, {**world.get(call.target), **call.body})


def update(world: World, call: Call) -> Work:
    """A field that is left out gets its default."""
    rule = world.get(call.target)
    identity = {name: rule[name] for name in ("id", "name", "kind", "selfLink", "creationTimestamp")}
    return _change(world, call, {**identity, **call.body})


def _change(world: World, call: Call, body: Row) -> Work:
    rule = world.idle(world.get(call.target))
    changed = _checked(world, parent(call.scope), body)
    for name in ("name", "network", "direction"):
        if changed[name] != rule[name]:
            raise errors.invalid(f"resource.{name}", changed[name], "The field cannot be changed.")
    if ("allowed" in changed) != ("allowed" in rule):
        raise errors.invalid("resource.allowed", "", "The action of a rule cannot be changed.")
    return Work(rule, lambda: world.fresh(rule) and world.put(changed))


def delete(world: World, call: Call) -> Work:
    """Nothing protects a rule that instances depend on."""
    rule = world.idle(world.get(call.target))
    return Work(rule, lambda: world.remove(rule))


def _checked(world: World, project: str, body: Row) -> Row:
    """The rule's fields, with their defaults."""
    rule = {"description": "", "direction": "INGRESS", "priority": 1000, "disabled": False}
    rule |= {"logConfig": {"enable": False}, **{name: value for name, value in body.items() if value != []}}
    rules.check_description(rule)
    given = rule.get("network", "global/networks/default")
    network = referenced(given.removeprefix(ROOT), "networks", "resource.network")
    if not network.startswith(f"{project}/"):
        raise errors.invalid("resource.network", given, "Cross project referencing is not allowed for this resource.")
    rule["network"] = world.get(network)["selfLink"]
    if ("allowed" in rule) == ("denied" in rule):
        raise errors.invalid("resource.allowed", "", "Exactly one of allowed and denied must be given.")
    if not 0 <= rule["priority"] <= 65535:
        raise errors.invalid("resource.priority", rule["priority"], "Must be from 0 to 65535.")
    for entry in rule.get("allowed") or rule["denied"]:
        _check_entry(entry)
    if rule["direction"] == "INGRESS" and rule.keys().isdisjoint(_SOURCES):
        rule["sourceRanges"] = ["0.0.0.0/0"]
    _check_ends(rule)
    return rule


def _check_entry(entry: Row) -> None:
    protocol, where = entry.get("IPProtocol", ""), "resource.allowed[0]"
    if protocol not in _PROTOCOLS and not (protocol.isdecimal() and int(protocol) < 256):
        raise errors.invalid(f"{where}.IPProtocol", protocol, "Must be a known protocol or a protocol number.")
    if entry.get("ports") and _BY_NUMBER.get(protocol, protocol) not in ("tcp", "udp", "sctp"):
        raise errors.invalid(f"{where}.ports", entry["ports"], "Ports are only for TCP, UDP and SCTP.")
    for text in entry.get("ports", ()):
        if not re.fullmatch(r"[0-9]{1,5}(-[0-9]{1,5})?", text) or not _span(text)[0] <= _span(text)[1] <= 65535:
            raise errors.invalid(f"{where}.ports", text, "Must be a port or a range of ports.")


def _check_ends(rule: Row) -> None:
    for name, most in _MOST.items():
        if len(rule.get(name, ())) > most:
            raise errors.invalid(f"resource.{name}", "...", f"At most {most} are allowed.")
    tags = [*rule.get("sourceTags", ()), *rule.get("targetTags", ())]
    for tag in tags:
        rules.check_name(tag, "resource.targetTags")
    if tags and ("sourceServiceAccounts" in rule or "targetServiceAccounts" in rule):
        raise errors.invalid("resource.targetTags", tags, "Tags and service accounts cannot be used together.")
    try:
        ranges = (*rule.get("sourceRanges", ()), *rule.get("destinationRanges", ()))
        versions = {ipaddress.ip_network(each, strict=False).version for each in ranges}
    except ValueError:
        raise errors.invalid("resource.sourceRanges", rule["sourceRanges"], "Must be a CIDR address range.") from None
    if len(versions) > 1:
        raise errors.invalid("resource.sourceRanges", rule["sourceRanges"], "IPv4 and IPv6 cannot be in one rule.")
    if versions == {6} and any(each["IPProtocol"] in ("icmp", "1") for each in rule.get("allowed", ())):
        raise errors.invalid("resource.allowed", "icmp", "An IPv6 rule needs the protocol number 58 for ICMP.")


def _span(text: str) -> tuple[int, int]:
    first, _dash, last = text.partition("-")
    return int(first), int(last or first)


def openings(world: World, instance: Row) -> frozenset[Opening]:
    """An opening that a rule of higher priority denies, even in part, is left out."""
    applying = [rule for rule in world.every("firewalls") if _applies(world, rule, instance)]
    denials = [
        (rule["priority"], each) for rule in applying if "denied" in rule for each in _traffic(world, rule, "denied")
    ]
    return frozenset(
        each
        for rule in applying
        for each in _traffic(world, rule, "allowed")
        if not any(priority <= rule["priority"] and _overlap(each, denied) for priority, denied in denials)
    )


def _applies(world: World, rule: Row, instance: Row) -> bool:
    if rule["disabled"] or rule["direction"] != "INGRESS" or rule["id"] in world.unenforced:
        return False
    is_for_all = "targetTags" not in rule and "targetServiceAccounts" not in rule
    return _is_in_network(instance, rule) and (is_for_all or _is_named(instance, rule, "target"))


def _is_in_network(instance: Row, rule: Row) -> bool:
    return instance["networkInterfaces"][0]["network"] == rule["network"]


def _is_named(instance: Row, rule: Row, end: str) -> bool:
    names = {*instance["tags"].get("items", ()), *(each["email"] for each in instance.get("serviceAccounts", ()))}
    return not names.isdisjoint((*rule.get(f"{end}Tags", ()), *rule.get(f"{end}ServiceAccounts", ())))


def _traffic(world: World, rule: Row, action: str) -> Iterator[Opening]:
    """A source tag stands for the internal addresses of the instances that have it, in the rule's own network."""
    peers = (
        each for each in world.every("instances") if _is_in_network(each, rule) and _is_named(each, rule, "source")
    )
    sources = [*rule.get("sourceRanges", ()), *(each["networkInterfaces"][0]["networkIP"] for each in peers)]
    for entry in rule.get(action, ()):
        named = _BY_NUMBER.get(entry["IPProtocol"], entry["IPProtocol"])
        for source in (ipaddress.ip_network(each, strict=False) for each in sources):
            if named in ("all", "icmp" if source.version == 4 else "icmpv6"):
                yield Opening("icmp", 0, 0, str(source))
            for protocol in {"tcp", "udp"} if named == "all" else {"tcp", "udp"} & {named}:
                yield from (Opening(protocol, *_span(each), str(source)) for each in entry.get("ports") or ["0-65535"])


def _overlap(one: Opening, other: Opening) -> bool:
    shares_ports = one.first_port <= other.last_port and other.first_port <= one.last_port
    shares_sources = ipaddress.ip_network(one.source).overlaps(ipaddress.ip_network(other.source))
    return one.protocol == other.protocol and shares_ports and shares_sources
