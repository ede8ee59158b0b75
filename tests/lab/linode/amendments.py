"""Where the simulator departs from the spec in linode-cli."""

from __future__ import annotations

import re

from .schema import Schema

# The spec marks no field of this list as filterable. Version 4.189.0 marked `address` and `region`, and linodego's
# recordings filter by `reserved`.
FILTERS = {"/networking/ips": {"address", "region", "reserved"}}

# The spec requires these fields of a request, but linodego's recordings succeed without them.
OPTIONAL = {"POST /linode/instances/{}/rebuild": {"root_pass"}}

# Fields of requests that are newer than the spec. Linode's changelog of 2026-11-30 adds this one.
NEWER = {"PUT /linode/instances/{}/interfaces/{}": {"firewall_id": {"type": "integer", "nullable": True}}}

# Fields of replies that linode-cli leaves out, under a pattern of operations.
_REPLY_FIELDS = {
    r"\w+ /networking/(reserved/)?ips(/{})?|POST /linode/instances/{}/ips": (
        "gateway prefix subnet_mask tags vpc_nat_1_1"
    ),
    "GET /linode/instances/{}/ips": (
        "ipv4.public.tags ipv4.private.tags ipv4.private.reserved ipv4.private.interface_id ipv4.private.vpc_nat_1_1"
    ),
    "GET /linode/instances/{}/interfaces": "interfaces.public interfaces.vpc interfaces.vlan",
    "(GET|PUT) /linode/instances/{}/interfaces/{}": "public vpc vlan",
    r"(GET|POST|PUT) (/networking|/linode/instances/.*)/firewalls(/{})?": "rules.inbound rules.outbound",
    r"\w+ /networking/firewalls/{}/rules": "inbound outbound",
    r"(POST|PUT) /linode/instances(/{}(/rebuild)?)?": "locks",
}


def amend(operation: str, row: Schema) -> None:
    for pattern, names in _REPLY_FIELDS.items():
        for name in names.split() if re.fullmatch(pattern, operation) else ():
            *parents, last = name.split(".")
            owner = row
            for parent in parents:
                owner = owner["properties"][parent]
            owner["properties"].setdefault(last, {"nullable": True})
