"""Creates and reads OpenStack's own resources directly, without the collection."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from lab.cloud import Held
from lab.gateway import Forward
from lab.wire import Request, Response

from .results import Result
from .sites import CloudFixture


def network_id(cloud: CloudFixture, name: str) -> str:
    return str(cloud.operator.named("network", "/networks", name)["id"])


def make_port(cloud: CloudFixture, name: str, **fields: Any) -> Any:
    fields = {"name": name, "network_id": network_id(cloud, "private"), **fields}
    return cloud.operator.make("network", "/ports", "port", fields)


def make_network(
    cloud: CloudFixture, name: str, cidr: str, external: bool = False, routed: bool = False, **fields: Any
) -> str:
    admin = external or fields.get("shared", False)
    fields = {"name": name, **({"router:external": True} if external else {}), **fields}
    network = cloud.operator.make("network", "/networks", "network", fields, admin=admin)
    make_subnet(cloud, network["id"], cidr, routed, admin)
    return str(network["id"])


def make_subnet(cloud: CloudFixture, network: str, cidr: str, routed: bool = False, admin: bool = False) -> str:
    fields = {"network_id": network, "cidr": cidr, "ip_version": 6 if ":" in cidr else 4, "enable_dhcp": False}
    subnet = cloud.operator.make("network", "/subnets", "subnet", fields, admin=admin)["id"]
    if routed:
        router = cloud.operator.named("network", "/routers", "router")["id"]
        cloud.operator.must("network", "PUT", f"/routers/{router}/add_router_interface", {"subnet_id": subnet})
    return str(subnet)


def make_security_group(cloud: CloudFixture, name: str) -> str:
    return str(cloud.operator.make("network", "/security-groups", "security_group", {"name": name})["id"])


def ports_of(cloud: CloudFixture, name: str) -> list[Any]:
    """The ports as Neutron shows them. Nova's own record of a server's addresses and groups can be wrong."""
    return list(cloud.operator.listing("network", f"/ports?device_id={cloud.instances()[name].id}"))


def drift_of(result: Result, name: str) -> dict[str, tuple[Any, Any]]:
    return {each["option"]: (each["wanted"], each["actual"]) for each in result.of(name)["drift"]}


def configure_networks(cloud: CloudFixture, *networks: dict[str, Any]) -> None:
    """Set the `networks` of the cloud's entry in clouds.yaml."""
    path = Path(cloud.environment["OS_CLIENT_CONFIG_FILE"])
    document = json.loads(path.read_text(encoding="utf-8"))
    document["clouds"]["lab"]["networks"] = networks
    path.write_text(json.dumps(document), encoding="utf-8")


def refuse_reads(cloud: CloudFixture, path: str | tuple[str, ...], status: int = 403) -> None:
    def refuse(request: Any, forward: Any) -> Any:
        return Response(status) if request.method == "GET" and request.path.endswith(path) else forward(request)

    cloud.gateway.interceptors[:] = [refuse]


def bind(cloud: CloudFixture, address: Held, port_id: str) -> None:
    cloud.operator.must("network", "PUT", f"/floatingips/{address.id}", {"floatingip": {"port_id": port_id}})


def act(cloud: CloudFixture, server: Held, action: str, **arguments: Any) -> None:
    cloud.operator.must("compute", "POST", f"/servers/{server.id}/action", {action: arguments or None})


def address_owners(cloud: CloudFixture) -> dict[str, str | None]:
    """The name of the server that has each floating IP."""
    names = {each.id: name for name, each in cloud.instances().items()}
    return {each.name: names.get(each.attached_to or "") for each in cloud.held("address")}


def security_groups(server: Held) -> list[str]:
    return sorted(group["name"] for group in server.raw.get("security_groups", ()))


def create_request(result: Result) -> Any:
    """The body of the server's create request, for the options that Nova accepts but never shows."""
    (create,) = (each.request for each in result.writes if each.request.path.endswith("/servers"))
    return create.json()


def without_port_details(request: Request, forward: Forward) -> Response | None:
    """An interceptor: a Neutron without the fip-port-details extension."""
    response = forward(request)
    if response is None or response.status != 200 or "/floatingips" not in request.path:
        return response
    document = response.json()
    for row in document.get("floatingips", [document.get("floatingip")]):
        del row["port_details"]
    return Response.of(200, document)
