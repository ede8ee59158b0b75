# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""How a server differs from its shape, and the writes that mend what can be mended in place."""

from __future__ import annotations

from collections.abc import Iterator

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.observed import Attachment, Instance, Kind, ObservedState, Status
from ..._engine.model.plan import Difference, Strategy
from ..._engine.provider.fields import merged
from ..._engine.provider.legacy import differs, differs_as_set, differs_when_merged
from .catalog import NETWORKS, UUID, Catalog, Key
from .client import COMPUTE, NETWORK, Client, Row
from .ports import PORTS, group_differences, interface_differences, require_port
from .reading import Reading
from .template import ServerTemplate

FLAVORS: Key = ("flavors",)


def compare(
    desired: DesiredInstance, instance: Instance, observed: ObservedState, catalog: Catalog, reading: Reading
) -> Iterator[Difference]:
    template: ServerTemplate = desired.template
    server = instance.raw
    if instance.status is Status.BUILDING:  # Its record is not whole yet.
        return
    if PORTS in server:
        yield from interface_differences(template, instance, instance.id not in reading.existing, catalog)
    if template.get("security_groups") is not None:
        yield from group_differences(template.get("security_groups"), instance, catalog)
    yield from differs_when_merged("metadata", template.get("metadata") or {}, server.get("metadata") or {})
    yield from differs_as_set("tags", template.get("tags"), server.get("tags") or ())
    yield from differs("description", template.get("description"), server.get("description"), Strategy.IN_PLACE)
    yield from _flavor(template.get("flavor"), server["flavor"], catalog)
    yield from _boot_disk(template, server, reading.boot_volumes.get(instance.id), catalog)
    yield from differs("key_name", template.get("key_name"), server.get("key_name"))
    if zone := server.get("OS-EXT-AZ:availability_zone"):
        yield from differs("availability_zone", (template.get("availability_zone") or "").split(":")[0] or None, zone)
    if template.get("config_drive") and not server.get("config_drive", True):  # A cloud may force one on.
        yield Difference("config_drive", True, False)
    if instance.id in reading.existing:  # The groups' members were read before any other server was made.
        yield from _server_group(template.get("server_group"), instance.id, catalog)
    held = [each for each in observed.attachments if instance.id in each.attached_to]
    if addresses := [each for each in held if each.kind is Kind.ADDRESS]:
        yield from _address(desired, addresses, catalog)
    types = {
        desired_attachment.volume_name.lower(): desired_attachment
        for desired_attachment in desired.attachments
        if desired_attachment.volume_name
    }
    for volume in held:
        if desired_attachment := types.get((volume.volume_name or "").lower()):
            yield from _volume_type(
                f"data_volumes.{desired_attachment.volume_name}.type", desired_attachment.type, volume.raw, catalog
            )


def update(client: Client, server_id: str, difference: Difference) -> None:
    path = f"/servers/{server_id}"
    if difference.option == "security_groups":
        # The revision keeps us from changing a port that has gone to another server since we looked.
        port = difference.payload
        body = {"port": {"security_groups": port["security_groups"]}}
        client.write(NETWORK, "PUT", f"/ports/{port['id']}", body, port.get("revision_number"))
    elif difference.option == "nics":
        require_port(client, str(difference.detail), server_id)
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


def _reference(option: str, key: Key, wanted: str | None, actual_id: str, catalog: Catalog) -> Iterator[Difference]:
    if not wanted or actual_id in catalog.ids(key, wanted) or catalog.warn_if_unread(key, f"{option} was not compared"):
        return
    if catalog.matches(key, wanted) or catalog.matches(key, actual_id):
        yield Difference(option, wanted, actual_id if option == "image" else catalog.label(key, actual_id))
    else:  # It may be mistyped, or it may be the name of what has been retired since.
        catalog.warn(f"{option} was not compared, because the cloud lists neither {wanted!r} nor {actual_id}.")


def _flavor(wanted: str | None, actual: Row, catalog: Catalog) -> Iterator[Difference]:
    if "id" in actual:
        yield from _reference("flavor", FLAVORS, wanted, actual["id"], catalog)
    if "id" in actual or not wanted:
        return
    # From 2.47 Nova shows a copy of the flavor, without its id. A flavor can be made anew under its old name.
    name = actual["original_name"]
    flavor = next(iter(catalog.matches(FLAVORS, wanted)), None)
    if catalog.warn_if_unread(FLAVORS, "flavor was not compared by id") and (wanted == name or UUID.fullmatch(wanted)):
        return
    if name != (flavor["name"] if flavor else wanted):
        yield Difference("flavor", wanted, name)
    elif flavor and any(flavor[size] != actual[size] for size in ("vcpus", "ram", "disk")):
        sizes = f"{actual['vcpus']} vCPUs, {actual['ram']} MB of RAM and {actual['disk']} GB of disk"
        yield Difference("flavor", wanted, f"an earlier {name}, with {sizes}")


def _boot_disk(template: ServerTemplate, server: Row, volume: Row | None, catalog: Catalog) -> Iterator[Difference]:
    source = (volume or {}).get("volume_image_metadata") or {}
    if image_id := server["image"]["id"] if server["image"] else source.get("image_id"):
        yield from _reference("image", ("images", template.get("image")), template.get("image"), image_id, catalog)
    from_volume = template.boots_from_volume or template.get("boot_from_volume")
    yield from differs("boot_from_volume", from_volume, not server["image"])
    if volume and template.boots_from_volume:
        yield from differs("volume_size", template.get("volume_size"), volume["size"])
        yield from _volume_type("volume_type", template.get("volume_type"), volume, catalog)


def _volume_type(option: str, wanted: str | None, volume: Row, catalog: Catalog) -> Iterator[Difference]:
    """Cinder shows a type by its name, which is unique, or to some users by its id."""
    key, actual = ("volume types",), volume.get("volume_type") or ""
    if not wanted or catalog.ids(key, wanted) & catalog.ids(key, actual):
        return
    if not catalog.warn_if_unread(key, f"{option} was not compared"):
        yield Difference(option, wanted, actual)


def _server_group(wanted: str | None, server_id: str, catalog: Catalog) -> Iterator[Difference]:
    key = ("server groups",)
    if wanted and not catalog.warn_if_unread(key, "server_group was not compared"):
        actual = next((row["id"] for row in catalog.rows(key) if server_id in row["members"]), None)
        if actual not in catalog.ids(key, wanted):
            yield Difference("server_group", wanted, actual and catalog.label(key, actual))


def _address(desired: DesiredInstance, addresses: list[Attachment], catalog: Catalog) -> Iterator[Difference]:
    own, pools = desired.template.floating_ips.get(desired.name), desired.template.get("floating_ip_pools")
    if own:
        if own not in (each.ip for each in addresses):
            yield Difference("floating_ips", own, addresses[0].ip)
    elif pools:
        wanted = {*pools, *(row["id"] for row in catalog.external_networks() if row["name"] in pools)}
        actual = [each.raw["floating_network_id"] for each in addresses]
        if wanted.isdisjoint(actual) and not catalog.warn_if_unread(NETWORKS, "floating_ip_pools was not compared"):
            yield Difference("floating_ip_pools", list(pools), [catalog.label(NETWORKS, each) for each in actual])
    else:
        yield from differs("auto_ip", desired.template.get("auto_ip"), True)
