"""What Neutron accepts as a security group's rule, and as a port's allowed address pairs."""

from __future__ import annotations

import ipaddress
import re

from ..history import Row
from .api import ApiError

RULE_FIELDS = "direction ethertype protocol port_range_min port_range_max remote_ip_prefix remote_group_id"
_ETHERTYPES = ("IPv4", "IPv6")
# What every group starts with, and what the group `default` has as well. PARENT stands for the group itself.
EGRESS_RULES = tuple({"direction": "egress", "ethertype": each} for each in _ETHERTYPES)
DEFAULT_GROUP_RULES = tuple(
    {"direction": "ingress", "ethertype": each, "remote_group_id": "PARENT"} for each in _ETHERTYPES
)
_NUMBERS = {"tcp": "6", "udp": "17", "icmp": "1", "ipv6-icmp": "58", "icmpv6": "58"}
_MAX_ADDRESS_PAIRS = 10
_MAC = re.compile(r"[0-9a-f]{2}(:[0-9a-f]{2}){5}", re.IGNORECASE)


def checked_rule(given: Row) -> Row:
    """The rule as Neutron stores it."""
    rule = {**dict.fromkeys(RULE_FIELDS.split()), "ethertype": "IPv4", "remote_address_group_id": None, **given}
    if rule["direction"] not in ("ingress", "egress") or rule["ethertype"] not in _ETHERTYPES:
        raise ApiError(400, "Invalid input for direction or ethertype.", "HTTPBadRequest")
    if rule["remote_ip_prefix"] and rule["remote_group_id"]:
        message = "Only one of remote_ip_prefix or remote_group_id or remote_address_group_id may be provided."
        raise ApiError(400, message, "SecurityGroupMultipleRemoteEntites")
    return {**rule, **_protocol_and_ports(rule), **_prefix(rule)}


def rule_key(rule: Row) -> tuple[object, ...]:
    """Rules with equal keys are duplicates. Neutron compares the prefix as it was given, not its network."""
    prefix = None if rule["remote_ip_prefix"] in ("0.0.0.0/0", "::/0") else rule["remote_ip_prefix"]
    same = {**rule, "remote_ip_prefix": prefix, "protocol": _NUMBERS.get(rule["protocol"], rule["protocol"])}
    return tuple(same[name] for name in RULE_FIELDS.split())


def checked_address_pairs(port: Row) -> list[Row]:
    pairs = port["allowed_address_pairs"] or []
    if len(pairs) > _MAX_ADDRESS_PAIRS:
        message = f"The number of allowed address pair exceeds the maximum {_MAX_ADDRESS_PAIRS}."
        raise ApiError(400, message, "AllowedAddressPairExhausted")
    for index, pair in enumerate(pairs):
        if "ip_address" not in pair:
            raise ApiError(400, "AllowedAddressPair must contain ip_address", "AllowedAddressPairsMissingIP")
        if pair in pairs[:index]:
            message = f"mac_address {pair.get('mac_address')} ip_address {pair['ip_address']}."
            raise ApiError(400, f"Request contains duplicate address pair: {message}", "DuplicateAddressPairInRequest")
        if not _is_address_pair(pair):
            raise ApiError(400, f"'{pair}' is not a valid address pair", "HTTPBadRequest")
    if pairs and not port["port_security_enabled"]:
        message = "Port Security must be enabled in order to have allowed address pairs on a port."
        raise ApiError(409, message, "AddressPairAndPortSecurityRequired")
    return [{"mac_address": port["mac_address"], **pair} for pair in pairs]


def _is_address_pair(pair: Row) -> bool:
    try:
        is_unicast = not ipaddress.ip_network(pair["ip_address"], strict=False).is_multicast
    except ValueError:
        return False
    has_valid_mac = "mac_address" not in pair or bool(_MAC.fullmatch(str(pair["mac_address"])))
    return is_unicast and has_valid_mac and pair.keys() <= {"ip_address", "mac_address"}


def _protocol_and_ports(rule: Row) -> Row:
    protocol = None if rule["protocol"] is None else str(rule["protocol"]).lower()
    number, first, last = _NUMBERS.get(protocol or "", protocol), rule["port_range_min"], rule["port_range_max"]
    if number is not None and not number.isdecimal():
        raise ApiError(
            400, f"Security group rule protocol {protocol} not supported.", "SecurityGroupRuleInvalidProtocol"
        )
    if number == "58" and rule["ethertype"] == "IPv4":
        message = f"Invalid ethertype IPv4 for protocol {protocol}."
        raise ApiError(400, message, "SecurityGroupEthertypeConflictWithProtocol")
    if number in ("1", "58") and rule["ethertype"] == "IPv6":
        protocol = "58" if protocol == "58" else "ipv6-icmp"
    if (first, last) != (None, None):
        if not protocol:
            message = "Must also specify protocol if port range is given."
            raise ApiError(400, message, "SecurityGroupProtocolRequiredWithPorts")
        for port in (first, last) if number in ("6", "17") else ():
            if port is not None and not 0 < port <= 65535:
                raise ApiError(400, f"Invalid value for port {port}", "SecurityGroupInvalidPortValue")
        if number in ("6", "17") and (None in (first, last) or first > last):
            message = "For TCP/UDP protocols, port_range_min must be <= port_range_max"
            raise ApiError(400, message, "SecurityGroupInvalidPortRange")
    if (first, last) == (1, 65535):
        first = last = None
    return {"protocol": protocol, "port_range_min": first, "port_range_max": last}


def _prefix(rule: Row) -> Row:
    if not (prefix := rule["remote_ip_prefix"]):
        return {"remote_ip_prefix": None, "normalized_cidr": None}
    try:
        interface = ipaddress.ip_interface(prefix)
    except ValueError:
        raise ApiError(400, f"Invalid CIDR {prefix} given as IP prefix.", "InvalidCIDR") from None
    if f"IPv{interface.version}" != rule["ethertype"]:
        message = f"Conflicting value ethertype {rule['ethertype']} for CIDR {prefix}"
        raise ApiError(400, message, "SecurityGroupRuleParameterConflict")
    return {"remote_ip_prefix": str(interface), "normalized_cidr": str(interface.network)}
