"""What the user asked for: the account, and the file of options."""

from __future__ import annotations

import ipaddress
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

Options = dict[str, Any]

NOBODY = "192.0.2.1/32"  # Reserved for documentation, so no traffic comes from it.
OWN_OPTIONS = ("resize_to", "replace_with", "login_from", "login_user", "login_port")


class RefusalError(Exception):
    """The run cannot start. Nothing has been created."""


@dataclass(frozen=True)
class Cloud:
    module: str
    account_option: str | None
    size_option: str
    image_option: str
    address_option: str  # Asks for an address that is a resource of its own.
    place_options: tuple[str, ...]  # Every task gets these.
    # No option that holds a credential, selects instances or could open a port is listed.
    other_options: tuple[str, ...]
    defaults: Options


CLOUDS = {
    "gce": Cloud(
        module="gce_instance",
        account_option="project",
        size_option="machine_type",
        image_option="image_family",
        address_option="static_ip",
        place_options=("zone",),
        other_options=("image_project", "network", "subnetwork", "disk_type", "public_ip"),
        defaults={
            "zone": "us-central1-a",
            "machine_type": "e2-micro",
            "resize_to": "e2-small",
            "image_project": "debian-cloud",
            "image_family": "debian-12",
            "replace_with": "debian-13",
            "login_user": "ansible",
        },
    ),
    "linode": Cloud(
        module="linode_instance",
        account_option=None,
        size_option="type",
        image_option="image",
        address_option="reserved_ip",
        place_options=("region",),
        other_options=("private_ip", "vpc_subnet", "placement_group"),
        defaults={
            "region": "us-east",
            "type": "g6-nanode-1",
            "resize_to": "g6-standard-1",
            "image": "linode/debian12",
            "replace_with": "linode/debian13",
            "login_user": "root",
        },
    ),
    "openstack": Cloud(
        module="openstack_server",
        account_option="cloud",
        size_option="flavor",
        image_option="image",
        address_option="auto_ip",
        place_options=("region_name",),
        other_options=("network", "availability_zone", "floating_ip_pools", "boot_from_volume", "volume_size"),
        defaults={"security_groups": []},
    ),
}


@dataclass(frozen=True)
class Settings:
    provider: str
    account: str
    options: Options  # With the defaults.
    deployment: str = field(default_factory=lambda: f"live-{secrets.token_hex(4)}")

    @property
    def cloud(self) -> Cloud:
        return CLOUDS[self.provider]

    @property
    def scope(self) -> Options:
        """The options that say where the deployment is."""
        account = {self.cloud.account_option: self.account} if self.cloud.account_option else {}
        place = {key: self.options[key] for key in self.cloud.place_options if key in self.options}
        return {**account, **place, "deployment": self.deployment}

    @property
    def template(self) -> Options:
        return {key: value for key, value in self.options.items() if key not in OWN_OPTIONS}

    @property
    def logs_in(self) -> bool:
        return "login_from" in self.options

    def bill(self) -> str:
        cloud, options = self.cloud, self.options
        extras = ", and a public address for each" if self.provider == "linode" or self._asks_for_address else ""
        boot_disks = ", and more boot disks during the replacement" if self.provider == "gce" else ""
        return (
            f"You may be billed for: two {options[cloud.size_option]} instances with their boot disks{boot_disks}; "
            f"one of them as {options['resize_to']}; a volume of up to 11 GB{extras}."
        )

    @property
    def _asks_for_address(self) -> bool:
        return any(self.options.get(key) for key in (self.cloud.address_option, "public_ip", "floating_ip_pools"))


def read_settings(provider: str, account: str, options_file: str) -> Settings:
    cloud, given = CLOUDS[provider], _read_file(options_file) if options_file else {}
    sizes = (cloud.size_option, cloud.image_option)
    allowed = (*cloud.place_options, *sizes, cloud.address_option, *cloud.other_options, *OWN_OPTIONS)
    if unknown := sorted(map(str, given.keys() - allowed)):
        raise RefusalError(f"OPTIONS cannot set {', '.join(unknown)}. It can set {', '.join(allowed)}.")
    options = {**cloud.defaults, **{key: value for key, value in given.items() if value is not None}}
    needed = [*sizes, "resize_to"]
    if "login_from" in options:
        needed.append("login_user")
        options["login_from"] = _narrow_network(options["login_from"])
        if provider != "linode" and cloud.address_option not in options:
            options.setdefault("public_ip" if provider == "gce" else "auto_ip", True)
    if missing := [key for key in needed if not options.get(key)]:
        raise RefusalError(f"OPTIONS must set {', '.join(missing)}.")
    if options["resize_to"] == options[cloud.size_option] or options.get("replace_with") == options[cloud.image_option]:
        raise RefusalError(f"resize_to and replace_with must differ from {' and '.join(sizes)}.")
    return Settings(provider, account, options)


def _read_file(path: str) -> Options:
    try:
        given = yaml.safe_load(Path(path).read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise RefusalError(f"OPTIONS cannot be read: {error}") from error
    if not isinstance(given, dict):
        raise RefusalError("OPTIONS must hold a mapping of options.")
    return given


def _narrow_network(text: object) -> str:
    try:
        network = ipaddress.IPv4Network(str(text).strip(), strict=False)
    except ValueError:
        network = None
    if network is None or (network.prefixlen < 24 and not network.is_loopback):
        raise RefusalError("login_from must be your own IPv4 address, or a network no wider than a /24.")
    return str(network)
