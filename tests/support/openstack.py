"""What only an OpenStack has, made and read behind the collection's back."""

from __future__ import annotations

from typing import Any

from lab.cloud import Held
from lab.gateway import Forward
from lab.wire import Request, Response

from .results import Result
from .sites import Site


def network_id(site: Site, name: str) -> str:
    return str(site.operator.named("network", "/networks", name)["id"])


def make_port(site: Site, name: str) -> Any:
    return site.operator.make("network", "/ports", "port", {"name": name, "network_id": network_id(site, "private")})


def make_network(site: Site, name: str, cidr: str, external: bool = False) -> str:
    make = site.operator.make
    network = make("network", "/networks", "network", {"name": name, "router:external": external}, admin=external)
    make("network", "/subnets", "subnet", {"network_id": network["id"], "cidr": cidr, "ip_version": 4}, admin=external)
    return str(network["id"])


def bind(site: Site, address: Held, port_id: str) -> None:
    site.operator.must("network", "PUT", f"/floatingips/{address.id}", {"floatingip": {"port_id": port_id}})


def act(site: Site, server: Held, action: str) -> None:
    site.operator.must("compute", "POST", f"/servers/{server.id}/action", {action: None})


def holders(site: Site) -> dict[str, str | None]:
    """The name of the server that has each floating IP."""
    names = {each.id: name for name, each in site.instances().items()}
    return {each.name: names.get(each.attached_to or "") for each in site.held("address")}


def security_groups(server: Held) -> list[str]:
    return sorted(group["name"] for group in server.raw.get("security_groups", ()))


def create_request(result: Result) -> Any:
    """For what Nova takes but never shows again."""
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
