"""How to say the same thing to each provider, so that one scenario can run on all of them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lab.cloud import Held

PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl tests"


@dataclass(frozen=True)
class Profile:
    provider: str
    module: str
    location: dict[str, Any]
    shape: dict[str, Any]  # The lab's smallest instance.
    address: dict[str, Any]  # Asks for an address that is a resource of its own.
    size_option: str
    other_size: str
    image_option: str
    other_image: str
    tags_of: Callable[[Held], list[str]]  # The user's own, without any that hold a mark.
    placement_option: str
    places: tuple[str, str]  # Two that have room. The first is the usual one.
    sold_out: str  # Not on the real OpenStack, which has only the first place.
    place_of: Callable[[Held], str]  # For an instance.
    own_address_option: str


PROFILES = {
    "gce": Profile(
        provider="gce",
        module="gce_instance",
        location={"zone": "us-central1-a"},
        shape={"machine_type": "e2-small", "image_family": "debian-12", "image_project": "debian-cloud"},
        address={"static_ip": True},
        size_option="machine_type",
        other_size="e2-medium",
        image_option="image_family",
        other_image="debian-13",
        tags_of=lambda held: sorted(held.raw.get("tags", {}).get("items", ())),
        placement_option="zone",
        places=("us-central1-a", "us-central1-b"),
        sold_out="us-central1-c",
        place_of=lambda held: held.location,
        own_address_option="external_ip",
    ),
    "linode": Profile(
        provider="linode",
        module="linode_instance",
        location={"region": "us-east"},
        shape={"type": "g6-nanode-1", "image": "linode/debian12", "authorized_keys": [PUBLIC_KEY]},
        address={"reserved_ip": True},
        size_option="type",
        other_size="g6-standard-1",
        image_option="image",
        other_image="linode/debian13",
        tags_of=lambda held: sorted(tag for tag in held.raw["tags"] if ":" not in tag),
        placement_option="region",
        places=("us-east", "eu-central"),
        sold_out="us-west",
        place_of=lambda held: held.location,
        own_address_option="external_ip",
    ),
    "openstack": Profile(
        provider="openstack",
        module="openstack_server",
        location={},
        shape={"flavor": "performance1-1", "image": "cirros", "network": "private"},
        address={"auto_ip": True},
        size_option="flavor",
        other_size="Medium",
        image_option="image",
        other_image="cirros-next",
        tags_of=lambda held: sorted(held.raw["tags"]),
        placement_option="availability_zone",
        places=("nova", "nova-b"),
        sold_out="full",
        place_of=lambda held: held.raw["OS-EXT-AZ:availability_zone"],
        own_address_option="floating_ips",
    ),
}
