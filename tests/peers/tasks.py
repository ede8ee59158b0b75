"""How to ask each peer for the lab's smallest instance, with a public address."""

from __future__ import annotations

from typing import Any

from support.profiles import PROFILES

from .install import MODULES

_GCE = PROFILES["gce"].shape
_BOOT_IMAGE = f"projects/{_GCE['image_project']}/global/images/family/{_GCE['image_family']}"
_OPTIONS: dict[tuple[str, str], dict[str, Any]] = {
    ("gce", "present"): {
        **PROFILES["gce"].location,
        "machine_type": _GCE["machine_type"],
        "disks": [{"boot": True, "auto_delete": True, "initialize_params": {"source_image": _BOOT_IMAGE}}],
        "network_interfaces": [{"access_configs": [{"name": "External NAT", "type": "ONE_TO_ONE_NAT"}]}],
    },
    ("gce", "absent"): PROFILES["gce"].location,
    ("linode", "present"): {**PROFILES["linode"].location, **PROFILES["linode"].shape},
    ("linode", "absent"): {},
    # With reuse_ips, tasks that run together would take the same free address.
    ("openstack", "present"): {**PROFILES["openstack"].shape, "auto_ip": True, "reuse_ips": False},
    ("openstack", "absent"): {"delete_ips": True},
}


def peer_task(provider: str, name: str, state: str = "present") -> dict[str, Any]:
    naming = "label" if provider == "linode" else "name"
    return {MODULES[provider]: {naming: name, "state": state, **_OPTIONS[provider, state]}}
