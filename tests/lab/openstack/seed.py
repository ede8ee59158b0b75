"""What a new simulator holds. It is made through the API, as on the real cloud."""

from __future__ import annotations

from .operator import OpenStackOperator
from .state import IMAGES
from .storage import DEFAULT_TYPE

_FLAVORS = (("Medium", 4096, 2), ("performance1-1", 1024, 1), ("too-big", 99_999_999, 1))
_NETWORKS = (("public", "127.120.0.0/19"), ("private", "127.121.0.0/19"), ("isolated", "127.122.0.0/19"))


def seed(operator: OpenStackOperator) -> None:
    make = operator.make
    for name in IMAGES:
        operator.create_image(name, public=True)
    for name, ram, vcpus in _FLAVORS:
        make("compute", "/flavors", "flavor", {"name": name, "ram": ram, "vcpus": vcpus, "disk": 10}, admin=True)
    make("volume", "/types", "volume_type", {"name": DEFAULT_TYPE, "description": "Default Volume Type"}, admin=True)
    make("network", "/security-groups", "security_group", {"name": "default"})
    operator.reset_access()
    for name, cidr in _NETWORKS:
        external = name == "public"
        network = make("network", "/networks", "network", {"name": name, "router:external": external}, admin=external)
        subnet = {"name": f"{name}-subnet", "network_id": network["id"], "cidr": cidr, "ip_version": 4}
        make("network", "/subnets", "subnet", subnet, admin=external)
        if external:
            gateway = {"network_id": network["id"], "enable_snat": True}
            make("network", "/routers", "router", {"name": "router", "external_gateway_info": gateway})
    operator.route("private")
