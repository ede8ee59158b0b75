"""The services' configuration files."""

from __future__ import annotations

import configparser
import shutil
from pathlib import Path
from typing import Any

from .layout import ADMIN, REGION, Layout, credentials

Sections = dict[str, dict[str, Any]]

PATIENCE = 600  # Seconds. On a busy machine a call is slow, not lost.
DAY = 86400
# Heartbeats cost CPU, and a service cannot fail alone here: it lives in the process of its API.
NO_HEARTBEATS = {"report_interval": 0, "service_down_time": 3650 * DAY}


def database_url(name: str) -> str:
    # Relative to the deployment's directory, because Nova keeps these URLs in a database that is copied.
    return f"sqlite:///state/{name}.db?timeout={PATIENCE}"


def write_configs(layout: Layout, venv: Path) -> None:
    auth = {
        "auth_type": "password",
        "auth_url": f"{layout.url('keystone')}/v3",
        "user_domain_id": "default",
        "project_domain_id": "default",
        "region_name": REGION,
        **credentials(ADMIN),
    }
    etc = venv / "etc"
    particular = {
        "keystone": _keystone(layout),
        "placement": _placement(),
        "glance": _glance(layout, etc),
        "neutron": _neutron(etc, auth),
        "cinder": _cinder(layout, etc, auth),
        "nova": _nova(auth),
    }
    for service, sections in particular.items():
        # To oslo.config, DEFAULT is a section like any other.
        parser = configparser.ConfigParser(interpolation=None, default_section="")
        parser.read_dict(_common(layout, service, auth))
        parser.read_dict(sections)
        with layout.config(service).open("w") as file:
            parser.write(file)
    # Glance and Nova look for these by name.
    shutil.copy(layout.config("glance"), layout.config("glance-api"))
    shutil.copy(etc / "nova/api-paste.ini", layout.root)


def _database(name: str) -> dict[str, Any]:
    return {"connection": database_url(name), "sqlite_synchronous": False}


def _common(layout: Layout, service: str, auth: dict[str, str]) -> Sections:
    return {
        "DEFAULT": {
            "host": "lab",
            "my_ip": "127.0.0.1",
            "transport_url": "fake:/",
            "rpc_response_timeout": PATIENCE,
            "state_path": layout.state,
        },
        "database": _database(service),
        "oslo_concurrency": {"lock_path": layout.root / "locks"},
        "oslo_messaging_notifications": {"driver": "noop"},
        "keystone_authtoken": {
            "www_authenticate_uri": auth["auth_url"],
            "interface": "public",
            "service_token_roles": "admin",
            "service_token_roles_required": True,
            "token_cache_time": DAY,
            **auth,
        },
    }


def _keystone(layout: Layout) -> Sections:
    keys = {"key_repository": layout.state / "fernet"}
    return {
        "fernet_tokens": keys,
        "fernet_receipts": keys,
        "credential": keys,
        "identity": {"password_hash_rounds": 4},
        "token": {"expiration": DAY},
        "cache": {"enabled": True, "backend": "oslo_cache.dict"},
    }


def _placement() -> Sections:
    return {
        "placement_database": _database("placement"),
        "api": {"auth_strategy": "keystone"},
        # Every claim is on the one host, so they collide far more often than in a real cloud.
        "placement": {"allocation_conflict_retry_count": 1000},
    }


def _glance(layout: Layout, etc: Path) -> Sections:
    return {
        "DEFAULT": {"enabled_backends": "files:file"},
        "paste_deploy": {"flavor": "keystone", "config_file": etc / "glance/glance-api-paste.ini"},
        "glance_store": {"default_backend": "files"},
        "files": {"filesystem_store_datadir": layout.state / "images"},
        "os_glance_staging_store": {"filesystem_store_datadir": layout.root / "staging"},
        "os_glance_tasks_store": {"filesystem_store_datadir": layout.root / "tasks"},
    }


def _neutron(etc: Path, auth: dict[str, str]) -> Sections:
    return {
        "DEFAULT": {
            "core_plugin": "ml2",
            "service_plugins": "router",
            "api_paste_config": etc / "neutron/api-paste.ini",
            "dhcp_agent_notification": False,
            "router_auto_schedule": False,
            "network_auto_schedule": False,
            "rpc_workers": 0,
        },
        "ml2": {
            "type_drivers": "flat,vxlan",
            "project_network_types": "vxlan",
            "mechanism_drivers": "lab",
            "extension_drivers": "port_security",
        },
        "ml2_type_vxlan": {"vni_ranges": "1:500"},
        "quotas": {"quota_floatingip": 500, "quota_port": 1000, "quota_security_group": 100},
        "nova": auth,
        "placement": auth,
    }


def _cinder(layout: Layout, etc: Path, auth: dict[str, str]) -> Sections:
    return {
        "DEFAULT": {
            "api_paste_config": etc / "cinder/api-paste.ini",
            "resource_query_filters_file": etc / "cinder/resource_filters.json",
            "enabled_backends": "lab",
            "glance_api_servers": layout.url("glance"),
            "periodic_interval": 0,
            "quota_volumes": 500,
            "quota_gigabytes": 50000,
            **NO_HEARTBEATS,
        },
        "lab": {"volume_driver": f"{__package__}.services.cinder.EmptyVolumes"},
        "nova": auth,
    }


def _nova(auth: dict[str, str]) -> Sections:
    return {
        "DEFAULT": {
            # The plain FakeDriver gives its node a new id at each start, which the cached database would not know.
            "compute_driver": "fake.FakeDriverWithoutFakeNodes",
            "allow_resize_to_same_host": True,  # There is no other.
            "vif_plugging_is_fatal": False,
            "vif_plugging_timeout": 0,
            # A booting server holds one of these places. Nova wants the two limits equal.
            "max_concurrent_builds": 200,
            "max_concurrent_snapshots": 200,
            "block_device_allocate_retries": PATIENCE,
            "block_device_allocate_retries_interval": 1,
            "periodic_enable": False,
            **NO_HEARTBEATS,
        },
        "api_database": _database("nova_api"),
        "quota": {"instances": 200, "cores": 400, "ram": -1},  # With a limit on RAM, `too-big` would never be tried.
        "vnc": {"enabled": False},
        "placement": auth,
        "neutron": auth,
        "cinder": {"catalog_info": "block-storage::publicURL", **auth},
        "service_user": {"send_service_user_token": True, **auth},
    }
