# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The request that creates a server."""

from __future__ import annotations

from typing import Any

from ..._engine.model.errors import CloudError, Code, Effect, ErrorDetail
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Instance, Status
from ..._engine.provider.fields import merged
from .catalog import Catalog
from .client import Row
from .marks import SERVER_KEY
from .template import Nic, ServerTemplate

# The compute microversion that brought each of these.
SINCE = {
    "description": 19,
    "tags": 26,
    "networks required": 37,
    "a tag in nics": 42,
    "tags at creation": 52,
    "volume_type": 67,
}


def create_request(name: str, template: ServerTemplate, mark: Mark, catalog: Catalog, microversion: int) -> Row:
    image, flavor = catalog.image(template.get("image")), catalog.flavor(template.get("flavor"))
    groups = [{"name": catalog.security_group(each)["id"]} for each in template.groups_at_creation]
    server: dict[str, Any] = {
        "name": name,
        "flavorRef": flavor["id"],
        "metadata": {**merged({}, template.get("metadata") or {}), SERVER_KEY: mark.text()},
        "networks": _networks(template, catalog) or ("auto" if microversion >= SINCE["networks required"] else None),
        "security_groups": groups or None,
        "user_data": template.user_data,
        # On an older cloud they are set afterwards, like any tag that differs.
        "tags": (template.get("tags") or None) if microversion >= SINCE["tags at creation"] else None,
        **{option: template.get(option) for option in ("key_name", "availability_zone", "config_drive", "description")},
    }
    if template.boots_from_volume:
        server["block_device_mapping_v2"] = [_boot_volume(template, image, flavor)]
    else:
        server["imageRef"] = image["id"]
    hints = dict(template.get("scheduler_hints") or {})
    if template.get("server_group"):
        hints["group"] = catalog.server_group(template.get("server_group"))["id"]
    return _given({"server": _given(server), "os:scheduler_hints": hints or None})


def boot_volume_size(template: ServerTemplate, image: Row, flavor: Row) -> int:
    image_size = -(-(image.get("virtual_size") or image.get("size") or 0) // 2**30)
    return int(template.get("volume_size") or max(flavor.get("disk", 0), image.get("min_disk", 0), image_size, 1))


def data_volume_zone(template: ServerTemplate, instance: Instance | None, catalog: Catalog) -> str | None:
    """The server's, if Cinder has one of that name: many clouds attach no volume across zones."""
    zones = catalog.volume_zones()
    actual = instance.raw.get("OS-EXT-AZ:availability_zone") if instance else None
    zone = actual or (template.get("availability_zone") or "").split(":")[0]
    if not zone and len(zones) > 1 and instance and instance.status is Status.BUILDING:
        raise CloudError(ErrorDetail(Code.CONFLICT, "Nova has not chosen the server's zone yet."), Effect.BUSY)
    return zone if zone in zones else None


def _boot_volume(template: ServerTemplate, image: Row, flavor: Row) -> Row:
    return _given(
        {
            "boot_index": 0,
            "uuid": image["id"],
            "source_type": "image",
            "destination_type": "volume",
            "volume_size": boot_volume_size(template, image, flavor),
            "volume_type": template.get("volume_type"),
            "delete_on_termination": True,  # Nova gives it no name or mark, so it must die with its server.
        }
    )


def _networks(template: ServerTemplate, catalog: Catalog) -> list[Row]:
    if not template.nics:
        return [{"uuid": network["id"]} for network in filter(None, [catalog.only_network()])]
    return [_interface(nic, catalog) for nic in template.nics]


def _interface(nic: Nic, catalog: Catalog) -> Row:
    return _given(
        {
            "uuid": nic.network and catalog.network(nic.network)["id"],
            "port": nic.port and catalog.port(nic.port)["id"],
            "fixed_ip": nic.fixed_ip,
            "tag": nic.tag,
        }
    )


def _given(fields: Row) -> Row:
    return {key: value for key, value in fields.items() if value is not None}
