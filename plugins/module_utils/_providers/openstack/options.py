# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The argument specs of the OpenStack modules. Names and aliases follow openstack.cloud."""

from __future__ import annotations

from ..._ansible.options import ACCESS, ArgumentSpec, data_volumes, info_spec, instance_spec

CONNECTION: ArgumentSpec = {
    "cloud": {"type": "raw"},
    "auth": {"type": "dict"},
    "auth_type": {"type": "str"},
    "region_name": {"type": "str"},
    "interface": {"type": "str", "choices": ["admin", "internal", "public"], "aliases": ["endpoint_type"]},
    "validate_certs": {"type": "bool", "aliases": ["verify"]},
    "ca_cert": {"type": "path", "aliases": ["cacert"]},
    "client_cert": {"type": "path", "aliases": ["cert"]},
    "client_key": {"type": "path", "aliases": ["key"], "no_log": False},  # A file's name, not its contents.
}

TEMPLATE_OPTIONS: ArgumentSpec = {
    "image": {"type": "str"},
    "flavor": {"type": "str"},
    "key_name": {"type": "str"},
    **ACCESS,
    "network": {"type": "str"},
    "nics": {"type": "list", "elements": "raw"},
    "security_groups": {"type": "raw"},
    "availability_zone": {"type": "raw"},
    "server_group": {"type": "str"},
    "scheduler_hints": {"type": "dict"},
    "config_drive": {"type": "bool"},
    "user_data": {"type": "str", "aliases": ["userdata"], "no_log": True},
    "metadata": {"type": "dict", "aliases": ["meta"]},
    "tags": {"type": "raw"},
    "description": {"type": "str"},
    "boot_from_volume": {"type": "bool"},
    "volume_size": {"type": "int"},
    "volume_type": {"type": "str"},
    "auto_ip": {"type": "bool", "aliases": ["auto_floating_ip", "public_ip"]},
    "floating_ip_pools": {"type": "raw"},
    "floating_ips": {"type": "raw"},
    "nat_destination": {"type": "str"},
    "reuse_ips": {"type": "bool"},
    "data_volumes": data_volumes(typed=True),
}

INSTANCE_SPEC = instance_spec(CONNECTION, TEMPLATE_OPTIONS)
INFO_SPEC = info_spec(CONNECTION, {})
