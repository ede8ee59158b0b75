# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""How an instance differs from its shape."""

from __future__ import annotations

from collections.abc import Iterator

from .._engine.differences import differs
from .._engine.model import Difference, Fix
from .catalog import Catalog
from .instances import Facts
from .marks import user_tags
from .shape import Shape


def compare(catalog: Catalog, shape: Shape, facts: Facts) -> Iterator[Difference]:
    yield from _mendable(shape, facts)
    row, subnet_id = facts.row, facts.addresses.subnet_id
    yield from differs("type", catalog.id(shape, "type"), row["type"])
    if row["image"]:  # An instance forgets an image that is deleted.
        yield from differs("image", catalog.id(shape, "image"), row["image"])
    yield from differs("disk_encryption", shape.disk_encryption, row.get("disk_encryption"))
    group = row.get("placement_group") or {}
    if shape.placement_group != str(group.get("id")):
        yield from differs("placement_group", shape.placement_group, group.get("label"))
    if row["status"] != "provisioning" and catalog.id(shape, "vpc_subnet") != str(subnet_id):
        yield from differs("vpc_subnet", shape.vpc_subnet, subnet_id and str(subnet_id))


def _mendable(shape: Shape, facts: Facts) -> Iterator[Difference]:
    if gap := facts.firewall_gap:
        actual = gap.firewall and gap.firewall["label"]
        yield Difference("firewall", shape.firewall, actual, Fix.IN_PLACE, f"{gap.interface_id} {actual}", gap)
    tags = user_tags(facts.row["tags"])
    if shape.tags is not None and set(map(str.lower, shape.tags)) != set(map(str.lower, tags)):
        yield Difference("tags", sorted(shape.tags), sorted(tags), Fix.IN_PLACE)
    if shape.private_ip and not facts.addresses.private:
        yield Difference("private_ip", True, False, Fix.ADDRESS)
    if shape.backups_enabled and not facts.row["backups"]["enabled"]:
        yield Difference("backups_enabled", True, False, Fix.IN_PLACE)
