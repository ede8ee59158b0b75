# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Parses the option `nics`."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

PAIRS = "allowed_address_pairs"
NIC_FIELDS = {
    **dict.fromkeys(("net-id", "net-name", "uuid"), "network"),
    **dict.fromkeys(("port-id", "port-name", "port"), "port"),
    **dict.fromkeys(("fixed-ip", "v4-fixed-ip", "v6-fixed-ip"), "fixed_ip"),
    "tag": "tag",
    "allowed-address-pairs": PAIRS,
}
UNICAST_MAC = re.compile(r"[0-9a-f][02468ace](:[0-9a-f]{2}){5}")


class AddressPair(NamedTuple):
    ip_address: str  # An address or a CIDR.
    mac_address: str | None = None  # None stands for the port's own.


@dataclass(frozen=True)
class Nic:
    network: str | None = None
    port: str | None = None
    fixed_ip: str | None = None
    tag: str | None = None
    allowed_address_pairs: tuple[AddressPair, ...] | None = None

    @property
    def label(self) -> str:
        network = f"{self.network} at {self.fixed_ip}" if self.fixed_ip else str(self.network)
        return f"port {self.port}" if self.port else network


def read_nics(options: Mapping[str, Any]) -> Iterator[Nic]:
    """Raises ValueError."""
    entries = options.get("nics")
    if not entries and "network" in options:
        yield Nic(network=options["network"])
    for fields in _entries(entries or ()):
        nic = Nic(**fields)
        if bool(nic.network) == bool(nic.port):
            raise ValueError("an entry must name either a network or a port.")
        if nic.port and nic.fixed_ip:
            raise ValueError("a port has its own address, so it cannot have a fixed_ip.")
        yield replace(nic, fixed_ip=str(ipaddress.ip_address(nic.fixed_ip))) if nic.fixed_ip else nic


def canonical_range(text: str) -> str:
    """Neutron stores a pair's address as it was written. This is one spelling for all that mean the same."""
    network = ipaddress.ip_network(text, strict=False)
    return str(network.network_address if network.num_addresses == 1 else network)


def _entries(entries: Iterable[Any]) -> list[dict[str, Any]]:
    nics: list[dict[str, Any]] = []
    field = ""
    for entry in entries:
        if isinstance(entry, Mapping):
            nics.append({})
            for key, value in entry.items():
                _add_field(nics[-1], _field(key), value)
            field = ""
            continue
        # In "net-name=a,v4-fixed-ip=10.0.0.5,net-name=b", each network or port begins an interface.
        for item in filter(str.strip, str(entry).split(",")):
            key, equals, value = item.partition("=")
            if field == PAIRS and not equals:  # As in "allowed-address-pairs=10.0.0.5,10.0.0.6".
                value = item
            else:
                field = _field(key)
            if field in ("network", "port") or not nics:
                nics.append({})
            _add_field(nics[-1], field, value)
    return nics


def _add_field(nic: dict[str, Any], field: str, value: object) -> None:
    text = "" if value is None else str(value).strip()
    if text and field == PAIRS:
        nic[field] = tuple(dict.fromkeys((*nic.get(field, ()), *_pairs(value))))
    elif text and nic.setdefault(field, text) != text:
        raise ValueError(f"an entry takes one {field}, but has both {nic[field][:80]!r} and {text[:80]!r}.")


def _field(key: str) -> str:
    field = NIC_FIELDS.get(str(key).strip().lower().replace("_", "-"))
    if field is None:
        raise ValueError(f"{str(key)[:80]!r} is not a valid key. The keys are {', '.join(NIC_FIELDS)}.")
    return field


def _pairs(value: object) -> Iterator[AddressPair]:
    for item in value if isinstance(value, (list, tuple)) else [value]:
        if isinstance(item, Mapping):
            fields = {str(key).strip().lower().replace("-", "_"): each for key, each in item.items() if each}
            if "ip_address" not in fields or fields.keys() - set(AddressPair._fields):
                raise ValueError(f"an item of {PAIRS} needs ip_address, and may have only mac_address beside it.")
            yield _pair(**fields)
        else:
            yield from map(_pair, re.findall(r"[^\s,;]+", str(item)))


def _pair(ip_address: object, mac_address: object = None) -> AddressPair:
    address = canonical_range(str(ip_address).strip())
    if ipaddress.ip_network(address).is_multicast:
        raise ValueError(f"{PAIRS} cannot have the multicast address {address}.")
    mac = str(mac_address).strip().lower().replace("-", ":") if mac_address else None
    if mac is not None and not UNICAST_MAC.fullmatch(mac):
        raise ValueError(f"{mac[:80]!r} in {PAIRS} is not a unicast MAC address, such as 'fa:16:3e:00:00:01'.")
    return AddressPair(address, mac)
