# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""How a server differs from its shape, and the writes that mend what can be mended in place."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from .._engine.differences import differs, differs_as_set, differs_when_merged, merged
from .._engine.model import Attachment, Difference, Fix, Instance, Kind, Spec, Status, View
from .catalog import Catalog, known
from .client import COMPUTE, Client, Row
from .shape import ServerShape


def compare(spec: Spec, instance: Instance, view: View, catalog: Catalog) -> Iterator[Difference]:
    shape: ServerShape = spec.shape
    server = instance.raw
    if instance.status is Status.BUILDING:  # Its record is not whole yet.
        return
    yield from _security_groups(shape, server, catalog)
    yield from differs_when_merged("metadata", shape.get("metadata") or {}, server.get("metadata") or {})
    yield from differs_as_set("tags", shape.get("tags"), server.get("tags") or ())
    yield from differs("description", shape.get("description"), server.get("description"), Fix.IN_PLACE)
    yield from _flavor(shape, server["flavor"], catalog)
    if server["image"] and (image := known(catalog.image, shape.get("image"))) and image["id"] != server["image"]["id"]:
        yield Difference("image", shape.get("image"), server["image"]["id"])
    yield from differs("boot_from_volume", shape.get("boot_from_volume"), not server["image"])
    yield from differs("key_name", shape.get("key_name"), server.get("key_name"))
    if zone := server.get("OS-EXT-AZ:availability_zone"):
        yield from differs("availability_zone", (shape.get("availability_zone") or "").split(":")[0] or None, zone)
    if shape.get("config_drive") and not server.get("config_drive", True):  # A cloud may force one on.
        yield Difference("config_drive", True, False)
    yield from _networks(shape, server, catalog)
    addresses = [each for each in view.attachments if each.kind is Kind.ADDRESS and instance.id in each.holders]
    yield from _address(spec, addresses, catalog) if addresses else ()


def update(client: Client, server_id: str, difference: Difference) -> None:
    path = f"/servers/{server_id}"
    if difference.option == "security_groups":
        client.write(COMPUTE, "POST", f"{path}/action", difference.payload)
    elif difference.option == "tags":
        client.write(COMPUTE, "PUT", f"{path}/tags", {"tags": difference.wanted})
    elif difference.option == "description":
        client.write(COMPUTE, "PUT", path, {"server": {"description": difference.wanted}})
    elif None not in difference.wanted.values():
        client.write(COMPUTE, "POST", f"{path}/metadata", {"metadata": difference.wanted})
    else:
        # Removing one key would put it in the URL, and ".." is a valid key.
        metadata = merged(client.get(COMPUTE, f"{path}/metadata")["metadata"], difference.wanted)
        client.write(COMPUTE, "PUT", f"{path}/metadata", {"metadata": metadata})


def _security_groups(shape: ServerShape, server: Row, catalog: Catalog) -> Iterator[Difference]:
    if shape.get("security_groups") is None:
        return
    groups = [
        known(catalog.security_group, each) or {"id": each, "name": each} for each in shape.get("security_groups")
    ]
    wanted = {group["name"]: group["id"] for group in groups}
    actual = {group["name"] for group in server.get("security_groups") or ()}
    for whole in differs_as_set("security_groups", wanted, actual):
        # Adding first, so that the server is never cut off on the way.
        for name in sorted(wanted.keys() - actual):
            yield replace(whole, detail=f"+{name}", payload={"addSecurityGroup": {"name": wanted[name]}})
        for name in sorted(actual - wanted.keys()):
            yield replace(whole, detail=f"-{name}", payload={"removeSecurityGroup": {"name": name}})


def _flavor(shape: ServerShape, actual: Row, catalog: Catalog) -> Iterator[Difference]:
    wanted = shape.get("flavor")
    flavor = known(catalog.flavor, wanted)
    if "original_name" in actual:
        if wanted and actual["original_name"] not in (wanted, flavor and flavor["name"]):
            yield Difference("flavor", wanted, actual["original_name"])
    elif flavor and flavor["id"] != actual["id"]:
        yield Difference("flavor", wanted, (known(catalog.flavor, actual["id"]) or {}).get("name", actual["id"]))


def _networks(shape: ServerShape, server: Row, catalog: Catalog) -> Iterator[Difference]:
    networks = [known(catalog.network, nic.network) for nic in shape.nics]
    wanted = sorted({network["name"] for network in networks if network and not network.get("unchecked")})
    actual = sorted(server.get("addresses") or ())
    if actual and not set(wanted) <= set(actual):
        single = "network" in shape.options
        yield Difference("network", wanted[0], ", ".join(actual)) if single else Difference("nics", wanted, actual)


def _address(spec: Spec, addresses: list[Attachment], catalog: Catalog) -> Iterator[Difference]:
    own = spec.shape.floating_ips.get(spec.name)
    if own and own not in (each.ip for each in addresses):
        yield Difference("floating_ips", own, addresses[0].ip)
    elif not own and (pools := spec.shape.get("floating_ip_pools")):
        names = {network["id"]: network["name"] for network in catalog.external_networks()}
        actual = [each.raw["floating_network_id"] for each in addresses]
        if not any(pool in pools or names.get(pool) in pools for pool in actual):
            yield Difference("floating_ip_pools", list(pools), [names.get(pool, pool) for pool in actual])
