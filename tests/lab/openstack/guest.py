"""What a server's guest lets in and prints, for the simulator and the real OpenStack alike."""

from __future__ import annotations

import ipaddress
import json
from collections.abc import Iterator, Sequence

from ..cloud import ALL_OPEN, Access, Opening
from ..history import Row
from ..wire import Request

CONSOLE_ACTION = "os-getConsoleOutput"
_PROTOCOLS = {"6": "tcp", "17": "udp", "1": "icmp", "58": "icmp", "ipv6-icmp": "icmp", "icmpv6": "icmp"}
_BOOT_LOG = """\
[    0.000000] Linux version 5.15.0-117-generic (buildd@lcy02-amd64-102)
[    1.204511] EXT4-fs (vda1): mounted filesystem with ordered data mode.
info: initramfs: up at 1.31
Starting network: dhcpcd-9.4.1 starting
checking the metadata service for the instance id
{ssh}
=== cirros: current=0.6.3 uptime=4.82 ===
{name} login: """
_SSH_STARTED = "Starting dropbear sshd: OK"
_SSH_FAILED = "sshd: no hostkeys available -- exiting.\nFailed to start the SSH server."


def boot_log(hostname: str, has_ssh: bool) -> str:
    return _BOOT_LOG.format(name=hostname, ssh=_SSH_STARTED if has_ssh else _SSH_FAILED) + "\n"


def reads_console(request: Request) -> bool:
    """Nova serves the console log to a POST."""
    try:
        return request.path.endswith("/action") and list(json.loads(request.body)) == [CONSOLE_ACTION]
    except (ValueError, TypeError):
        return False


def access_of(server_id: str, public_key: str | None, ports: Sequence[Row], rules: Sequence[Row]) -> Access:
    """The ports and rules are all that Neutron has, in its own form."""
    openings: set[Opening] = set()
    for port in (each for each in ports if each["device_id"] == server_id):
        if not port["port_security_enabled"]:
            openings |= ALL_OPEN
        for rule in rules:
            if rule["direction"] == "ingress" and rule["security_group_id"] in port["security_groups"]:
                openings.update(_openings(rule, ports))
    lines = (line.strip() for line in (public_key or "").splitlines())
    return Access(frozenset(openings), frozenset((None, line) for line in lines if line))


def _openings(rule: Row, ports: Sequence[Row]) -> Iterator[Opening]:
    if group := rule["remote_group_id"]:
        sources = [ip["ip_address"] for port in ports if group in port["security_groups"] for ip in port["fixed_ips"]]
    else:
        sources = [rule["remote_ip_prefix"] or ("0.0.0.0/0" if rule["ethertype"] == "IPv4" else "::/0")]
    named = _PROTOCOLS.get(rule["protocol"], rule["protocol"])
    for network in (ipaddress.ip_network(each, strict=False) for each in sources):
        for protocol in ("tcp", "udp", "icmp"):
            if named in (None, protocol) and f"IPv{network.version}" == rule["ethertype"]:
                span = (0, 0) if protocol == "icmp" else (rule["port_range_min"] or 1, rule["port_range_max"] or 65535)
                yield Opening(protocol, *span, str(network))
