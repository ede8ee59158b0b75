"""What the account holds from the start. Each simulator has its own copy, which a test may edit."""

from __future__ import annotations

from ..history import Row

USERNAME = "lab"
WEB_FIREWALL, DB_FIREWALL = 101, 102
VPC, SUBNET = 201, 301
PLACEMENT_GROUP = 401
STACKSCRIPT = 501
NO_SSH_IMAGE = "linode/no-ssh"
SOLD_OUT_REGION = "us-west"
SUBNET_RANGE = "127.170.0.0/19"

_DATES = {"created": "2024-01-01T00:00:00", "updated": "2024-01-01T00:00:00"}
_CAPABILITIES = (
    "Linodes",
    "Backups",
    "Block Storage",
    "Block Storage Encryption",
    "Cloud Firewall",
    "Disk Encryption",
    "Linode Interfaces",
    "Metadata",
    "Placement Group",
    "Vlans",
    "VPCs",
)


def _by(key: str, *rows: Row) -> dict[str, Row]:
    return {str(row[key]): row for row in rows}


class Catalog:
    def __init__(self, bare: bool) -> None:
        self.regions = _by(
            "id",
            _region("us-east", "Newark, NJ", "us"),
            _region("eu-central", "Frankfurt, DE", "de"),
            _region(SOLD_OUT_REGION, "Fremont, CA", "us"),
        )
        self.types = _by(
            "id",
            _type("g6-nanode-1", "Nanode 1GB", "nanode", memory=1024, monthly=5),
            _type("g6-standard-1", "Linode 2GB", "standard", memory=2048, monthly=12),
        )
        self.images = _by(
            "id",
            _image("linode/debian12", "Debian 12", ["cloud-init"]),
            _image("linode/debian13", "Debian 13", ["cloud-init"]),
            _image(NO_SSH_IMAGE, "Debian without SSH", ["cloud-init"]),
            _image("linode/debian10", "Debian 10", ["cloud-init"], deprecated=True),
            _image("linode/slackware15.0", "Slackware 15.0", []),
        )
        subnet = {"id": SUBNET, "label": "backend", "ipv4": SUBNET_RANGE, "linodes": [], **_DATES}
        self.vpcs = _by(
            "id", {"id": VPC, "label": "lab", "description": "", "region": "us-east", "subnets": [subnet], **_DATES}
        )
        self.placement_groups = _by("id", _placement_group())
        self.stackscripts = _by("id", _stackscript())
        key = {"id": 601, "label": "laptop", "ssh_key": "ssh-ed25519 AAAA lab", "created": _DATES["created"]}
        self.ssh_keys = [] if bare else [key]
        self.users = _by("username", _user(USERNAME, [row["label"] for row in self.ssh_keys]), _user("keyless", []))


def _region(name: str, label: str, country: str) -> Row:
    return {
        "id": name,
        "label": label,
        "country": country,
        "capabilities": list(_CAPABILITIES),
        "status": "ok",
        "site_type": "core",
        "resolvers": {"ipv4": "127.179.0.53", "ipv6": "2001:db8::53"},
        "placement_group_limits": {
            "maximum_linodes_per_pg": 5,
            "maximum_linodes_per_flexible_pg": 250,
            "maximum_pgs_per_customer": None,
        },
    }


def _type(name: str, label: str, family: str, memory: int, monthly: int) -> Row:
    return {
        "id": name,
        "label": label,
        "class": family,
        "memory": memory,
        "disk": memory * 25,
        "vcpus": 1,
        "gpus": 0,
        "transfer": memory // 1024 * 1000,
        "network_out": 1000,
        "price": {"hourly": monthly * 0.0015, "monthly": monthly},
        "region_prices": [],
        "addons": {"backups": {"price": {"hourly": 0.003, "monthly": 2}, "region_prices": []}},
        "successor": None,
    }


def _image(name: str, label: str, capabilities: list[str], deprecated: bool = False) -> Row:
    return {
        "id": name,
        "label": label,
        "description": None,
        "vendor": label.split()[0],
        "capabilities": capabilities,
        "deprecated": deprecated,
        "eol": "2024-07-01T04:00:00" if deprecated else None,
        "expiry": None,
        "created_by": "linode",
        "is_public": True,
        "regions": [],
        "size": 1300,
        "total_size": 1300,
        "status": "available",
        "type": "manual",
        "tags": [],
        **_DATES,
    }


def seeded_firewalls() -> list[Row]:
    rules = {"inbound": [], "inbound_policy": "ACCEPT", "outbound": [], "outbound_policy": "ACCEPT"}
    shared = {"status": "enabled", "rules": {**rules, "version": 1}, "tags": [], "entities": [], **_DATES}
    return [{"id": WEB_FIREWALL, "label": "web", **shared}, {"id": DB_FIREWALL, "label": "database", **shared}]


def _placement_group() -> Row:
    return {
        "id": PLACEMENT_GROUP,
        "label": "spread",
        "region": "us-east",
        "placement_group_type": "anti_affinity:local",
        "placement_group_policy": "strict",
        "is_compliant": True,
        "members": [],
    }


def _stackscript() -> Row:
    return {
        "id": STACKSCRIPT,
        "label": "greet",
        "username": USERNAME,
        "description": "",
        "images": ["linode/debian12"],
        "is_public": False,
        "mine": True,
        "script": '#!/bin/sh\necho "$GREETING"\n',
        # A field with no default is required.
        "user_defined_fields": [{"name": "greeting", "label": "What to say", "default": "hello"}],
        **_DATES,
    }


def _user(name: str, key_labels: list[str]) -> Row:
    return {"username": name, "email": f"{name}@example.com", "restricted": False, "ssh_keys": key_labels}
