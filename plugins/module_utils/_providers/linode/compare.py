# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""How an instance differs from its shape."""

from __future__ import annotations

from collections.abc import Iterator

from ..._engine.model.plan import Difference, Fix
from ..._engine.provider.fields import differs
from .catalog import Catalog
from .instances import Facts
from .marks import user_tags
from .template import NO_FIREWALL, Shape


def compare(catalog: Catalog, shape: Shape, facts: Facts, has_reserved_ip: bool) -> Iterator[Difference]:
    row, subnet_id = facts.row, facts.addresses.subnet_id
    if gap := facts.firewall_gap:
        fix = Fix.NEVER if shape.firewall == NO_FIREWALL else Fix.IN_PLACE
        actual = gap.firewall and gap.firewall["label"]
        yield Difference("firewall", shape.firewall, actual, fix, str(gap.interface_id), gap)
    tags = user_tags(row["tags"])
    if shape.tags is not None and set(map(str.lower, shape.tags)) != set(map(str.lower, tags)):
        yield Difference("tags", sorted(shape.tags), sorted(tags), Fix.IN_PLACE)
    # These three are added in place, and never taken away. The engine adds a reserved address.
    fix = Fix.ADDRESS if shape.private_ip else Fix.NEVER
    yield from differs("private_ip", shape.private_ip, bool(facts.addresses.private), fix)
    fix = Fix.IN_PLACE if shape.backups_enabled else Fix.NEVER
    yield from differs("backups_enabled", shape.backups_enabled, row["backups"]["enabled"], fix)
    if has_reserved_ip:
        yield from differs("reserved_ip", shape.reserved_ip, True)
    yield from differs("type", catalog.comparable_id(shape, "type"), row["type"])
    if row["image"] or catalog.row(shape, "image"):
        yield from differs("image", catalog.comparable_id(shape, "image"), row["image"])
    elif shape.image:  # An instance forgets an image that is deleted, so this may be the right one.
        catalog.warn(
            f"The image {shape.image!r} does not exist or cannot be read, and at least one instance no longer "
            "names its image. So image was not compared."
        )
    yield from differs("disk_encryption", shape.disk_encryption, row.get("disk_encryption"))
    group = row.get("placement_group") or {}
    if catalog.comparable_id(shape, "placement_group") not in (None, str(group.get("id"))):
        actual = str(group["id"]) if group and str(shape.placement_group).isdecimal() else group.get("label")
        yield Difference("placement_group", shape.placement_group, actual)
    if row["status"] != "provisioning" and catalog.comparable_id(shape, "vpc_subnet") not in (None, str(subnet_id)):
        yield Difference("vpc_subnet", shape.vpc_subnet, subnet_id and str(subnet_id))
