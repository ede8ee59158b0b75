# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""How an instance differs from its shape."""

from __future__ import annotations

from collections.abc import Iterator

from ..._engine.model.plan import Difference, Strategy
from ..._engine.provider.legacy import differs
from .catalog import Catalog
from .instances import Facts
from .marks import user_tags
from .template import NO_FIREWALL, Template


def compare(catalog: Catalog, template: Template, facts: Facts, has_reserved_ip: bool) -> Iterator[Difference]:
    row, subnet_id = facts.row, facts.addresses.subnet_id
    if gap := facts.firewall_gap:
        strategy = Strategy.REPORT if template.firewall == NO_FIREWALL else Strategy.IN_PLACE
        actual = gap.firewall and gap.firewall["label"]
        yield Difference("firewall", template.firewall, actual, strategy, str(gap.interface_id), gap)
    tags = user_tags(row["tags"])
    if template.tags is not None and set(map(str.lower, template.tags)) != set(map(str.lower, tags)):
        yield Difference("tags", sorted(template.tags), sorted(tags), Strategy.IN_PLACE)
    # These three are added in place, and never taken away. The engine adds a reserved address.
    strategy = Strategy.ADDRESS if template.private_ip else Strategy.REPORT
    yield from differs("private_ip", template.private_ip, bool(facts.addresses.private), strategy)
    strategy = Strategy.IN_PLACE if template.backups_enabled else Strategy.REPORT
    yield from differs("backups_enabled", template.backups_enabled, row["backups"]["enabled"], strategy)
    if has_reserved_ip:
        yield from differs("reserved_ip", template.reserved_ip, True)
    yield from differs("type", catalog.comparable_id(template, "type"), row["type"])
    if row["image"] or catalog.row(template, "image"):
        yield from differs("image", catalog.comparable_id(template, "image"), row["image"])
    elif template.image:  # An instance forgets an image that is deleted, so this may be the right one.
        catalog.warn(
            f"The image {template.image!r} does not exist or cannot be read, and at least one instance no longer "
            "names its image. So image was not compared."
        )
    yield from differs("disk_encryption", template.disk_encryption, row.get("disk_encryption"))
    group = row.get("placement_group") or {}
    if catalog.comparable_id(template, "placement_group") not in (None, str(group.get("id"))):
        actual = str(group["id"]) if group and str(template.placement_group).isdecimal() else group.get("label")
        yield Difference("placement_group", template.placement_group, actual)
    if row["status"] != "provisioning" and catalog.comparable_id(template, "vpc_subnet") not in (None, str(subnet_id)):
        yield Difference("vpc_subnet", template.vpc_subnet, subnet_id and str(subnet_id))
