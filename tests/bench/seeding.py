"""Fills a simulator with a large fleet, far more cheaply than a launch."""

from __future__ import annotations

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.marks import owner_key
from support.sites import CloudFixture

LARGE_NETWORK = "large"  # On OpenStack. The lab's own networks have room for only 8,189 servers.


def seed(cloud: CloudFixture, names: Sequence[str], options: Mapping[str, Any]) -> None:
    """The module launches the first name, and the others are copies of it."""
    if cloud.profile.provider == "openstack":
        network = cloud.operator.make("network", "/networks", "network", {"name": LARGE_NETWORK})
        subnet = {"network_id": network["id"], "cidr": "127.123.0.0/18", "ip_version": 4}
        cloud.operator.make("network", "/subnets", "subnet", subnet)
    cloud.ok(names[:1], **options)
    _copy_last_create(cloud, names[0], names[1:])


def _copy_last_create(cloud: CloudFixture, original: str, names: Sequence[str]) -> None:
    """Hands the simulator the module's own create request once more for each name, with that name's mark."""
    request, location = cloud.gateway.writes[-1].request, next(iter(cloud.profile.location.values()), "")
    body, owner = request.body.decode(), owner_key(location, original)
    if owner not in body:
        raise RuntimeError(f"The last write did not create {original}: {body}")
    for name in names:
        copy = replace(request, body=body.replace(original, name).replace(owner, owner_key(location, name)).encode())
        for key in request.query.get("requestId", ()):
            copy = replace(copy, target=request.target.replace(key, str(uuid.uuid4())))
        response = cloud.backend.handle(copy)
        if response.status >= 300:
            raise RuntimeError(f"The cloud refused {name}: {response.body!r}")
