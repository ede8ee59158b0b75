# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads `authorized_keys` and `open_ports`."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..._names.errors import quote
from ..model.errors import invalid_option
from ..model.rules import DEPLOYMENT, Rule
from ..provider.interface import AddError
from ..provider.words import read_words

MAX_RULES = 1000
MAX_PORT = 65535
PROTOCOLS = ("tcp", "udp", "icmp")
SOURCE_HINT = "Give addresses or CIDRs, or deployment. For the whole internet, write 0.0.0.0/0."
_PUBLIC_KEY = re.compile(r"(?:^|\s)(?:ssh|ecdsa|sk)-\S+\s+\S")
_KEY_TYPE_AND_DATA = r"(?:ssh|ecdsa|sk)-\S{1,60}\s+AAAA"
_COMMA_BEFORE_KEY = re.compile(rf"[,;]\s*(?={_KEY_TYPE_AND_DATA})")
_PORTS = re.compile(r"([0-9]{1,5})(?:\s*[-:\u2013]\s*([0-9]{1,5}))?")


def read_keys(value: object, add_error: AddError) -> tuple[str, ...]:
    """Line breaks or commas separate the keys. An invalid key is never quoted, because it may be a private key."""
    items = value if isinstance(value, list) else [value]
    lines = (line.strip() for item in items if item is not None for line in str(item).lstrip("\ufeff").splitlines())
    parts = (part for line in lines if not line.startswith("#") for part in _COMMA_BEFORE_KEY.split(line))
    keys = tuple(dict.fromkeys(filter(None, map(str.strip, parts))))
    if not all(_PUBLIC_KEY.search(key) for key in keys):
        message = "authorized_keys contains something that is not a public SSH key."
        add_error(invalid_option(message, "Give each key's text, not its path: lookup('file', 'id_ed25519.pub')."))
    elif any(len(re.findall(_KEY_TYPE_AND_DATA, key)) > 1 for key in keys):
        # The words between two keys could be the first one's comment, or options that restrict the second.
        add_error(invalid_option("authorized_keys has several keys in one line.", "Put each key on its own line."))
    return keys


def read_rules(entries: Sequence[Mapping[str, Any]], add_error: AddError) -> frozenset[Rule]:
    rules: set[Rule] = set()
    for entry in entries:
        protocol = (entry.get("protocol") or "tcp").strip().lower()
        if protocol not in PROTOCOLS:
            add_error(invalid_option(f"open_ports: {quote(protocol)} is not a protocol.", "Use tcp, udp or icmp."))
            continue
        ranges, sources = set(_ranges(protocol, entry.get("port"), add_error)), set(_sources(entry, add_error))
        if len(rules) + len(ranges) * len(sources) > MAX_RULES:
            message = f"open_ports has more than {MAX_RULES:,} pairs of a port and a source."
            add_error(invalid_option(message, "Use ranges of ports, and wider CIDRs."))
            break
        rules.update(Rule(protocol, first, last, source) for first, last in ranges for source in sources)
    return frozenset(rules)


def _ranges(protocol: str, value: object, add_error: AddError) -> Iterator[tuple[int, int]]:
    words = read_words("open_ports.port", value, add_error) or ()
    if protocol == "icmp" and words:
        add_error(invalid_option("open_ports: icmp has no ports.", "Leave port out of that entry."))
    elif protocol == "icmp":
        yield 0, 0
    elif not words:
        add_error(invalid_option(f"open_ports: an entry for {protocol} has no port.", "For all ports, write 1-65535."))
    for word in words if protocol != "icmp" else ():
        match = _PORTS.fullmatch(word)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if 1 <= first <= last <= MAX_PORT:
            yield first, last
        else:
            hint = f"Give a number from 1 to {MAX_PORT}, or a range such as 8000-8100."
            add_error(invalid_option(f"open_ports: {quote(word)} is not a port.", hint))


def _sources(entry: Mapping[str, Any], add_error: AddError) -> Iterator[str]:
    words = [
        each for word in read_words("open_ports.from", entry.get("from"), add_error) or () for each in word.split()
    ]
    if not words:
        add_error(invalid_option("open_ports: from is missing or blank in an entry.", SOURCE_HINT))
    for word in words:
        try:
            yield DEPLOYMENT if word.lower() == DEPLOYMENT else _cidr(word)
        except ValueError as error:
            add_error(invalid_option(f"open_ports: {quote(word)} {error}.", SOURCE_HINT))


def _cidr(word: str) -> str:
    try:
        interface = ipaddress.ip_interface(word.replace("%", "?"))  # No cloud takes an IPv6 scope.
    except ValueError:
        raise ValueError("is not an address or a CIDR") from None
    if interface.ip != interface.network.network_address:
        raise ValueError(f"could mean the address {interface.ip} or the network {interface.network}")
    if interface.ip.is_unspecified and "/" not in word:
        raise ValueError("is no host's address")
    return str(interface.network)
