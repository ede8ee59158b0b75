"""Fills an empty deployment with the lab's holdings, through its APIs."""

from __future__ import annotations

import itertools
import json
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from ..wire import Request, Response
from .client import send
from .layout import ADMIN, NO_EXTERNAL_NETWORK, PASSWORD, PROJECTS, Layout

PUBLIC_RANGE = "127.100.0.0/22"
IMAGES = ("cirros", "cirros-next", "no-ssh")
FLAVORS = {"Medium": (2, 4096), "performance1-1": (1, 1024), "too-big": (1, 99999999)}  # CPUs, and MB of RAM.


class Session:
    """Calls as the user of one project."""

    def __init__(self, layout: Layout, project: str) -> None:
        self._layout = layout
        self._headers: dict[str, str] = {}
        named = {"name": project, "domain": {"id": "default"}}
        identity = {"methods": ["password"], "password": {"user": {**named, "password": PASSWORD}}}
        auth = {"identity": identity, "scope": {"project": named}}
        reply = self.call("keystone", "POST", "/v3/auth/tokens", {"auth": auth})
        self._headers["x-auth-token"] = reply.headers["X-Subject-Token"]
        self.token = reply.json()["token"]

    def call(self, service: str, method: str, target: str, content: Any = None) -> Response:
        if isinstance(content, bytes):
            kind, body = "application/octet-stream", content
        else:
            kind, body = "application/json", b"" if content is None else json.dumps(content).encode()
        reply = send(self._layout, service, Request(method, target, {**self._headers, "content-type": kind}, body))
        if reply.status >= 400:
            raise RuntimeError(f"{service} answered {reply.status} to {method} {target}: {reply.body!r}")
        return reply

    def create(self, service: str, target: str, kind: str, **fields: Any) -> str:
        """Returns the new thing's id, or the name of one that has none."""
        made = self.call(service, "POST", target, {kind: fields}).json()[kind]
        return str(made.get("id") or made["name"])

    def grant(self, role: str, project_id: str, user_id: str) -> None:
        role_id = self.call("keystone", "GET", f"/v3/roles?name={role}").json()["roles"][0]["id"]
        self.call("keystone", "PUT", f"/v3/projects/{project_id}/users/{user_id}/roles/{role_id}")

    def create_network(self, name: str, cidr: str, **fields: Any) -> tuple[str, str]:
        """Returns the ids of the network and of its subnet."""
        network = self.create("neutron", "/v2.0/networks", "network", name=name, **fields)
        subnet = {"name": f"{name}-subnet", "network_id": network, "cidr": cidr, "ip_version": 4, "enable_dhcp": False}
        return network, self.create("neutron", "/v2.0/subnets", "subnet", **subnet)


def seed(layout: Layout) -> None:
    admin = Session(layout, ADMIN)
    admin.grant("service", admin.token["project"]["id"], admin.token["user"]["id"])  # The services call as admin.
    for name, (vcpus, ram) in FLAVORS.items():
        admin.create("nova", "/v2.1/flavors", "flavor", name=name, vcpus=vcpus, ram=ram, disk=10)
    for name in IMAGES:
        image = {"name": name, "disk_format": "raw", "container_format": "bare", "visibility": "public"}
        image_id = admin.call("glance", "POST", "/v2/images", image).json()["id"]
        admin.call("glance", "PUT", f"/v2/images/{image_id}/file", bytes(4096))

    # One of Neutron's migrations stores the rules that a new group starts with, and the lab cannot run those.
    egress = {"direction": "egress", "used_in_non_default_sg": True}
    from_members = {"direction": "ingress", "remote_group_id": "PARENT", "used_in_non_default_sg": False}
    for rule, ethertype in itertools.product((egress, from_members), ("IPv4", "IPv6")):
        fields = {**rule, "ethertype": ethertype, "used_in_default_sg": True}
        admin.create("neutron", "/v2.0/default-security-group-rules", "default_security_group_rule", **fields)

    # `router:external` would show the network to every project. An RBAC entry makes it external for one.
    physical = {"provider:network_type": "flat", "provider:physical_network": "public"}
    public = admin.create_network("public", PUBLIC_RANGE, **physical)[0]
    access = {"object_type": "network", "object_id": public, "action": "access_as_external"}

    for index, project in enumerate(PROJECTS):
        project_id = admin.create("keystone", "/v3/projects", "project", name=project, domain_id="default")
        user_id = admin.create("keystone", "/v3/users", "user", name=project, password=PASSWORD, domain_id="default")
        admin.grant("member", project_id, user_id)
        member = Session(layout, project)
        _furnish(member, f"127.{102 + 2 * index}.0.0/22")
        if project != NO_EXTERNAL_NETWORK:
            admin.create("neutron", "/v2.0/rbac-policies", "rbac_policy", target_tenant=project_id, **access)
            _add_routed_network(member, f"127.{101 + 2 * index}.0.0/22", public)


def _furnish(member: Session, isolated_range: str) -> None:
    key = Ed25519PrivateKey.generate().public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
    member.create("nova", "/v2.1/os-keypairs", "keypair", name="my lab key", public_key=key.decode())
    for name in ("a", "b"):
        member.create("neutron", "/v2.0/security-groups", "security_group", name=name)
    member.create_network("isolated", isolated_range)


def _add_routed_network(member: Session, cidr: str, public: str) -> None:
    subnet = member.create_network("private", cidr)[1]
    router = member.create(
        "neutron", "/v2.0/routers", "router", name="router", external_gateway_info={"network_id": public}
    )
    member.call("neutron", "PUT", f"/v2.0/routers/{router}/add_router_interface", {"subnet_id": subnet})
