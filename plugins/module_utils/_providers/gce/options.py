# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The argument specs of gce_instance and gce_instance_info."""

from __future__ import annotations

from typing import Any

from ..._ansible.options import ACCESS, ArgumentSpec, data_volumes, filled_env_fallback, info_spec, instance_spec


def _or_environment(variable: str, **option: Any) -> dict[str, Any]:
    return {"type": "str", **option, "fallback": (filled_env_fallback, [variable])}


AUTH_KINDS = ["application", "serviceaccount", "machineaccount", "accesstoken"]

CONNECTION: ArgumentSpec = {
    "project": _or_environment("GCP_PROJECT", aliases=["project_id"]),
    # These five fall back to the environment together: see credentials.choose_credential.
    "auth_kind": {"type": "str", "choices": AUTH_KINDS},
    "service_account_file": {"type": "path"},
    "service_account_contents": {"type": "raw", "no_log": True},
    "service_account_email": {"type": "str"},
    "access_token": {"type": "str", "no_log": True},
    "scopes": _or_environment("GCP_SCOPES", type="list", elements="str"),
    "api_url": _or_environment("CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE"),
}

LOCATION: ArgumentSpec = {"zone": {"type": "str"}}

# Each suboption of shielded_instance_config, with its name in the API.
SHIELDED_VM_FIELDS = {
    "enable_secure_boot": "enableSecureBoot",
    "enable_vtpm": "enableVtpm",
    "enable_integrity_monitoring": "enableIntegrityMonitoring",
}

TEMPLATE_OPTIONS: ArgumentSpec = {
    **ACCESS,
    "zone": {"type": "raw"},
    "ssh_user": {"type": "str"},
    "machine_type": {"type": "str"},
    "image": {"type": "str"},
    "image_family": {"type": "str"},
    "image_project": {"type": "str"},
    "disk_size": {"type": "int"},
    "disk_type": {"type": "str"},
    "data_volumes": data_volumes(typed=True),
    "network": {"type": "str"},
    "subnetwork": {"type": "str"},
    "public_ip": {"type": "bool"},
    "static_ip": {"type": "bool"},
    "external_ip": {"type": "raw"},
    "internal_ip": {"type": "str", "aliases": ["network_ip"]},
    "hostname": {"type": "str"},
    "tags": {"type": "raw"},
    "labels": {"type": "dict"},
    "metadata": {"type": "dict"},
    "user_data": {"type": "str", "no_log": True},
    "service_accounts": {
        "type": "list",
        "elements": "dict",
        "options": {"email": {"type": "str"}, "scopes": {"type": "list", "elements": "str"}},
    },
    "spot": {"type": "bool"},
    "preemptible": {"type": "bool"},
    "guest_accelerators": {
        "type": "list",
        "elements": "dict",
        "options": {
            "accelerator_type": {"type": "str", "required": True, "aliases": ["type"]},
            "accelerator_count": {"type": "int", "default": 1, "aliases": ["count"]},
        },
    },
    "on_host_maintenance": {"type": "str"},
    "can_ip_forward": {"type": "bool", "aliases": ["ip_forward"]},
    "shielded_instance_config": {"type": "dict", "options": {name: {"type": "bool"} for name in SHIELDED_VM_FIELDS}},
    "deletion_protection": {"type": "bool"},
}

INSTANCE_SPEC = instance_spec(CONNECTION, TEMPLATE_OPTIONS, ("instance_names",))
INFO_SPEC = info_spec(CONNECTION, LOCATION, ("instance_names",))
