# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The argument specs of the Linode modules."""

from __future__ import annotations

from ..._ansible.options import ACCESS, ArgumentSpec, data_volumes, filled_env_fallback, info_spec, instance_spec

DEFAULT_URL = "https://api.linode.com/"
CONNECTION: ArgumentSpec = {
    "api_token": {
        "type": "str",
        "aliases": ["access_token"],
        "no_log": True,
        "fallback": (filled_env_fallback, ["LINODE_API_TOKEN", "LINODE_TOKEN", "LINODE_ACCESS_TOKEN"]),
    },
    "api_url": {"type": "str", "default": DEFAULT_URL, "fallback": (filled_env_fallback, ["LINODE_API_URL"])},
    "api_version": {"type": "str", "default": "v4", "fallback": (filled_env_fallback, ["LINODE_API_VERSION"])},
    "ca_path": {"type": "path", "fallback": (filled_env_fallback, ["LINODE_CA"])},
}

LOCATION: ArgumentSpec = {"region": {"type": "raw"}}

TEMPLATE_OPTIONS: ArgumentSpec = {
    **LOCATION,
    "type": {"type": "str"},
    "image": {"type": "str"},
    **ACCESS,
    "authorized_users": {"type": "raw"},
    "root_pass": {"type": "str", "no_log": True},
    "tags": {"type": "raw"},
    "private_ip": {"type": "bool"},
    "reserved_ip": {"type": "bool"},
    "external_ip": {"type": "str"},
    "firewall": {"type": "str", "aliases": ["firewall_id"]},
    "vpc_subnet": {"type": "str"},
    "user_data": {"type": "str", "no_log": True},
    "stackscript_id": {"type": "int"},
    "stackscript_data": {"type": "dict", "no_log": True},
    "backups_enabled": {"type": "bool"},
    "disk_encryption": {"type": "str", "choices": ["enabled", "disabled"]},
    "placement_group": {"type": "str"},
    "data_volumes": data_volumes(typed=False),
}

INSTANCE_SPEC = instance_spec(CONNECTION, TEMPLATE_OPTIONS, ("label",))
INFO_SPEC = info_spec(CONNECTION, LOCATION, ("label",))
