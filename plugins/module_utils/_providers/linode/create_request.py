# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The body of the request that creates an instance."""

from __future__ import annotations

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.marks import Mark
from .catalog import Catalog
from .client import Row, without_empty
from .interfaces import InterfaceConfig
from .marks import tags_of
from .template import Template


def create_body(
    catalog: Catalog,
    desired: DesiredInstance,
    mark: Mark,
    config: InterfaceConfig,
    firewall: int | None,
    address: str | None,
) -> Row:
    template: Template = desired.template
    subnet, placement_group = (catalog.require_id(template, option) for option in ("vpc_subnet", "placement_group"))
    body = {
        "label": desired.name,
        "tags": [*(template.tags or ()), *tags_of(mark)],
        "region": template.region,
        "type": catalog.id(template, "type"),
        "booted": True,
        "private_ip": template.private_ip,
        "backups_enabled": template.backups_enabled,
        **template.image_fields(catalog.id(template, "image")),
        "placement_group": placement_group and {"id": placement_group},
        **config.request_fields(firewall, subnet, address),
    }
    return without_empty(body)
