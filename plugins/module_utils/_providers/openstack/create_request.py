# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Builds the requests that create and rebuild a server."""

from __future__ import annotations

from collections.abc import Mapping

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Instance, Kind, Shared
from ..._engine.provider.fields import merged
from .catalog import FLAVORS, IMAGES, NETWORKS, PORTS, SECURITY_GROUPS, SERVER_GROUPS, Catalog
from .client import Row
from .marks import SERVER_KEY, server_mark
from .nics import Nic
from .template import ServerTemplate

# The compute microversion that each option needs.
MICROVERSIONS = {"description": 19, "tags": 26, "a tag in nics": 42, "volume_type": 67}
KEY_IN_REBUILD_SINCE = 54
USER_DATA_IN_REBUILD_SINCE = 57
VOLUME_REBUILD_SINCE = 93  # An earlier microversion accepts the same image, but leaves the boot volume as it was.
NETWORKS_REQUIRED_SINCE = 37
TAGS_IN_CREATE_SINCE = 52  # On an older cloud, the tags are set after the boot, like any tags that differ.


def create_request(
    desired: DesiredInstance,
    mark: Mark,
    shared: Mapping[Kind, Shared],
    default_group: str | None,
    catalog: Catalog,
    microversion: int,
) -> Row:
    template: ServerTemplate = desired.template
    image, flavor = catalog.require(IMAGES, template.get("image")), catalog.require(FLAVORS, template.get("flavor"))
    groups = _security_groups(template, shared.get(Kind.FIREWALL), default_group, catalog)
    networks = [_interface(nic, catalog) for nic in template.nics]
    networks = networks or [{"uuid": network["id"]} for network in catalog.default_networks()]
    server = {
        "name": desired.name,
        "flavorRef": flavor["id"],
        "metadata": {**merged({}, template.get("metadata") or {}), SERVER_KEY: mark.text()},
        "networks": networks or ("auto" if microversion >= NETWORKS_REQUIRED_SINCE else None),
        "security_groups": [{"name": each} for each in groups] or None,
        "key_name": _key_name(template, shared),
        "user_data": template.user_data,
        "tags": (template.get("tags") or None) if microversion >= TAGS_IN_CREATE_SINCE else None,
        **{option: template.get(option) for option in ("availability_zone", "config_drive", "description")},
    }
    if template.boots_from_volume:
        server["block_device_mapping_v2"] = [_without_none(_boot_volume(template, image, flavor))]
    else:
        server["imageRef"] = image["id"]
    hints = dict(template.get("scheduler_hints") or {})
    if template.get("server_group"):
        hints["group"] = catalog.require(SERVER_GROUPS, template.get("server_group"))["id"]
    return _without_none({"server": _without_none(server), "os:scheduler_hints": hints or None})


def rebuild_request(
    server: Instance, template: ServerTemplate, shared: Mapping[Kind, Shared], catalog: Catalog, microversion: int
) -> Row:
    """Nova keeps whatever the request leaves out."""
    fields = {
        "imageRef": catalog.require(IMAGES, template.get("image"))["id"],
        "key_name": _key_name(template, shared) if microversion >= KEY_IN_REBUILD_SINCE else None,
        "user_data": template.user_data,
    }
    if server.mark and server.mark != server_mark(server.raw):
        # This replaces all the metadata, but it is the only way to mark a server that has the status ERROR.
        fields["metadata"] = {**server.raw["metadata"], SERVER_KEY: server.mark.text()}
    return _without_none(fields)


def boot_volume_size(template: ServerTemplate, image: Row, flavor: Row) -> int:
    image_size = -(-(image.get("virtual_size") or image.get("size") or 0) // 2**30)
    return int(template.get("volume_size") or max(flavor.get("disk", 0), image.get("min_disk", 0), image_size, 1))


def _key_name(template: ServerTemplate, shared: Mapping[Kind, Shared]) -> str | None:
    return shared[Kind.KEY].name if Kind.KEY in shared else template.get("key_name")


def _security_groups(
    template: ServerTemplate, firewall: Shared | None, default_group: str | None, catalog: Catalog
) -> list[str]:
    ids = [catalog.require(SECURITY_GROUPS, each)["id"] for each in template.groups_at_creation]
    # Nova fails the build if it is given a group and any of the networks has no port security.
    is_possible = all(each.get("port_security_enabled") is not False for each in catalog.networks_of(template))
    if not (firewall and template.creates_port and is_possible):
        return ids
    # Neutron adds `default` only to a port that is given no group, and the firewall must only add access.
    defaults = [default_group or "default"] if template.get("security_groups") is None else []
    return list(dict.fromkeys([*ids, *defaults, firewall.id]))


def _boot_volume(template: ServerTemplate, image: Row, flavor: Row) -> Row:
    return {
        "boot_index": 0,
        "uuid": image["id"],
        "source_type": "image",
        "destination_type": "volume",
        "volume_size": boot_volume_size(template, image, flavor),
        "volume_type": template.get("volume_type"),
        "delete_on_termination": True,  # Nova gives the volume no name or mark, so no later run could find it.
    }


def _interface(nic: Nic, catalog: Catalog) -> Row:
    network = nic.network and catalog.require(NETWORKS, nic.network)["id"]
    port = nic.port and catalog.require(PORTS, nic.port)["id"]
    return _without_none({"uuid": network, "port": port, "fixed_ip": nic.fixed_ip, "tag": nic.tag})


def _without_none(fields: Row) -> Row:
    return {key: value for key, value in fields.items() if value is not None}
