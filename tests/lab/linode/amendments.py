"""Where today's API differs from version 4.189.0 of its OpenAPI file. Nothing else is let through."""

from __future__ import annotations

import re
from typing import Any

from .schema import Schema, schema_of

_TEXT, _NUMBER, _FLAG, _TEXTS = (schema_of(shape) for shape in (str, int, bool, [str]))
_NULLABLE = {"nullable": True}
_FILTERABLE = {"filterable": True}
# The file's pattern, widened by a first digit, which its prose allows.
_LABEL = {"pattern": r"^[a-zA-Z0-9]((?!--|__|\.\.)[a-zA-Z0-9._-])+$"}
_VOLUME_LABEL = {"pattern": r"^[a-zA-Z]((?!--|__)[a-zA-Z0-9_-])*$"}
_VOLUME_SIZE = {"maximum": 16384}

_ADDRESSES = {"addresses": [{"address": str, "primary": bool}]}
LINODE_INTERFACE: dict[str, Any] = {
    "firewall_id": int,
    "default_route": {"ipv4": bool, "ipv6": bool},
    "public": {"ipv4": _ADDRESSES},
    "vpc": {"subnet_id": int, "ipv4": {"addresses": [{"address": str, "primary": bool, "nat_1_1_address": str}]}},
    "vlan": {"vlan_label": str, "ipam_address": str},
}

_IP = {
    "gateway": _NULLABLE,
    "rdns": _NULLABLE,
    "linode_id": _NULLABLE,
    "vpc_nat_1_1": _NULLABLE,
    "interface_id": _NUMBER,
    "reserved": _FLAG,
    "tags": _TEXTS,
}

# Changes to a field's schema by its dotted name, under a pattern of operations. Lists are stepped through.
_REQUESTS: dict[str, dict[str, Schema]] = {
    "POST /linode/instances": {
        "label": _LABEL,
        "firewall_id": _NULLABLE,
        "ipv4": {**_TEXTS, "maxItems": 1},
        "interface_generation": {**_TEXT, "enum": ["legacy_config", "linode"]},
        "disk_encryption": {**_TEXT, "enum": ["enabled", "disabled"]},
        "boot_size": {**_NUMBER, "minimum": 8192},
        "kernel": _TEXT,
        "maintenance_policy": _TEXT,
        "network_helper": _FLAG,
        "interfaces": {"minItems": 0},
        "interfaces.": {"required": []},
        **{f"interfaces.{name}": schema_of(shape) for name, shape in LINODE_INTERFACE.items()},
    },
    "PUT /linode/instances/{}": {"label": _LABEL},
    "POST /linode/instances/{}/ips": {"address": _TEXT},
    "POST /volumes": {"label": _VOLUME_LABEL, "size": _VOLUME_SIZE},
    "PUT /volumes/{}": {"label": _VOLUME_LABEL},
    "POST /networking/firewalls/{}/devices": {
        "type": {"enum": ["linode_interface"], "readOnly": False},
        "id": {"readOnly": False},
    },
}
_REPLIES: dict[str, dict[str, Schema]] = {
    r"\w+ /linode/instances(/{})?": {
        "label": _LABEL,
        "status": {"enum": ["resizing"]},
        "backups.last_successful": _NULLABLE,
        "disk_encryption": _TEXT,
        "interface_generation": {**_TEXT, **_FILTERABLE},
        "placement_group.id": _FILTERABLE,
        "placement_group.label": _FILTERABLE,
        "image": _FILTERABLE,
        "locks": _TEXTS,
    },
    "GET /linode/instances/{}/ips": {
        **{f"ipv4.{kind}.{name}": change for kind in ("public", "private") for name, change in _IP.items()},
        "ipv4.vpc.config_id": _NULLABLE,
        "ipv4.vpc.nat_1_1": _NULLABLE,
        "ipv6.slaac.rdns": _NULLABLE,
    },
    r"POST /linode/instances/{}/ips|\w+ (/networking|/linode/instances/{})/ips/{}|GET /networking/ips": _IP,
    "GET /linode/instances/{}/configs(/{})?": {
        **{f"devices.sd{slot}{part}": _NULLABLE for slot in "abcdefgh" for part in ("", ".disk_id", ".volume_id")},
        "interfaces": {"minItems": 0},
        "root_device": {"pattern": "^[a-zA-Z0-9/_-]+$"},  # The file gives this pattern in words.
    },
    "GET /account/events(/{})?": {
        "status": {"enum": ["canceled", "in_progress", "completed"]},
        **dict.fromkeys(("secondary_entity", "duration", "rate", "percent_complete"), _NULLABLE),
    },
    r"\w+ (/linode/instances/{})?/volumes(/{}(/attach)?)?": {
        "label": _VOLUME_LABEL,
        "size": _VOLUME_SIZE,
        "io_ready": _FLAG,
    },
    r"\w+ /networking/firewalls/{}/devices(/{})?": {"entity.type": {"enum": ["linode_interface"]}},
    "GET /account/settings": {"interfaces_for_new_linodes": _TEXT, "longview_subscription": _NULLABLE},
    "GET /regions(/{})?": {
        "site_type": {**_TEXT, **_FILTERABLE},
        "placement_group_limits.maximum_linodes_per_flexible_pg": _NUMBER,
    },
}


def amend(method: str, template: str, request: Schema, row: Schema, error: Schema) -> None:
    for schema, table in ((request, _REQUESTS), (row, _REPLIES)):
        for operations, changes in table.items():
            if re.fullmatch(operations, f"{method} {template}"):
                for name, change in changes.items():
                    _change(schema, name, change)
    if error:
        _change(error, "errors.field", _NULLABLE)


def _change(schema: Schema, name: str, change: Schema) -> None:
    for part in name.split("."):
        schema = schema.get("items", schema)
        if part:
            schema = schema.setdefault("properties", {}).setdefault(part, {})
    listed = schema.get("enum", [])
    schema.update(change)
    if "enum" in change:
        schema["enum"] = [*listed, *change["enum"]]
