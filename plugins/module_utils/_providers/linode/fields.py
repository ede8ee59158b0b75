# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The table of options that are compared with an existing instance, and how each is changed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.observed import Instance, Kind, Status
from ..._engine.model.plan import Difference, Strategy
from ..._engine.provider.fields import Comparison
from ..._engine.provider.interface import Field, WriteResult
from .catalog import Catalog
from .client import INSTANCES, Client, Row
from .firewall_devices import Devices
from .jobs import Jobs
from .marks import is_mark_tag, mark_in, user_tags
from .own_firewall import OwnFirewalls
from .placement import lost_placement_group, rejoin
from .template import NO_FIREWALL

Compare = Callable[[Comparison], list[Difference]]

_FLAGS: dict[str, Callable[[Comparison], object]] = {
    "private_ip": lambda field: field.instance.raw.ips.private,
    "backups_enabled": lambda field: field.instance.raw.row["backups"]["enabled"],
    "reserved_ip": lambda field: not field.template.external_ip and field.attached(Kind.ADDRESS),
}


class Fields:
    def __init__(self, client: Client, catalog: Catalog, firewalls: OwnFirewalls, devices: Devices, jobs: Jobs) -> None:
        self._client, self._catalog, self._firewalls, self._jobs = client, catalog, firewalls, jobs
        self._devices = devices

    def table(self) -> list[Field]:
        """An option has a second row for the differences that are only reported, such as switching a flag off."""
        return [
            Field("open_ports", Strategy.IN_PLACE, self._devices.compare, self._devices.move),
            Field("firewall", Strategy.IN_PLACE, _compare_firewall, self._firewalls.replace),
            Field("firewall", Strategy.REPORT, _compare_firewall),
            Field("tags", Strategy.IN_PLACE, _compare_tags, self._set_tags),
            Field("private_ip", Strategy.ADDRESS, _compare_flag, self._post("ips", {"type": "ipv4", "public": False})),
            Field("private_ip", Strategy.REPORT, _compare_flag),
            Field("backups_enabled", Strategy.IN_PLACE, _compare_flag, self._post("backups/enable")),
            Field("backups_enabled", Strategy.REPORT, _compare_flag),
            Field("reserved_ip", Strategy.REPORT, _compare_flag),  # The engine adds one.
            Field("type", Strategy.NEEDS_STOP, self._compare_id, self._resize),
            Field("image", Strategy.REPLACE, _if_known(self._compare_image)),
            Field("image", Strategy.REPORT, _if_unknown(self._compare_image)),
            Field("disk_encryption", Strategy.REPLACE, _if_known(_compare_encryption)),
            Field("disk_encryption", Strategy.REPORT, _if_unknown(_compare_encryption)),
            Field("placement_group", Strategy.IN_PLACE, _compare_lost_placement_group, partial(rejoin, self._client)),
            Field("placement_group", Strategy.REPORT, self._compare_placement_group),
            Field("vpc_subnet", Strategy.REPORT, self._compare_subnet),
        ]

    def _compare_id(self, field: Comparison) -> list[Difference]:
        return field.differs(self._catalog.comparable_id(field), field.instance.raw.row[field.option])

    def _compare_image(self, field: Comparison) -> list[Difference]:
        if field.instance.raw.row["image"] or self._catalog.row(field.template, "image"):
            return self._compare_id(field)
        if field.template.image:  # An instance forgets its image when that is deleted, so the two may be the same.
            cause = f"The image {field.template.image!r} does not exist or cannot be read"
            self._client.warnings.add(f"{cause}, and an instance no longer names its image, so image was not compared.")
        return []

    def _compare_placement_group(self, field: Comparison) -> list[Difference]:
        wanted, group = field.template.placement_group, field.instance.raw.row.get("placement_group") or {}
        if self._catalog.comparable_id(field) in (None, str(group.get("id")), lost_placement_group(field.instance)):
            return []
        return field.difference(wanted, str(group["id"]) if group and wanted.isdecimal() else group.get("label"))

    def _compare_subnet(self, field: Comparison) -> list[Difference]:
        subnet_id, status = field.instance.raw.ips.subnet_id, field.instance.raw.row["status"]
        if status == "provisioning" or self._catalog.comparable_id(field) in (None, str(subnet_id)):
            return []
        return field.difference(field.template.vpc_subnet, subnet_id and str(subnet_id))

    def _resize(self, desired: DesiredInstance, instance: Instance, change: Difference, key: str) -> WriteResult:
        # A disk that has grown to fill the larger plan would no longer fit the smaller one.
        body = {"type": change.wanted, "migration_type": "cold", "allow_auto_disk_resize": False}
        final_status = "offline" if instance.status is Status.STOPPED else "running"
        return WriteResult(operation=self._jobs.start(int(instance.id), "resize", body, final_status))

    def _set_tags(self, desired: DesiredInstance, instance: Instance, change: Difference, key: str) -> WriteResult:
        path = f"{INSTANCES}/{instance.id}"
        mark_tags = filter(is_mark_tag, self._client.read_again(path)["tags"])
        return self._client.write("put", path, {"tags": [*change.wanted, *mark_tags]})

    def _post(self, subpath: str, body: Row | None = None) -> Callable[..., WriteResult]:
        return lambda desired, instance, *_: self._client.write("post", f"{INSTANCES}/{instance.id}/{subpath}", body)


def _if_known(compare: Compare) -> Compare:
    """An instance is never wiped because of a value that Linode does not give."""
    return lambda field: compare(field) if field.instance.raw.row.get(field.option) else []


def _if_unknown(compare: Compare) -> Compare:
    return lambda field: [] if field.instance.raw.row.get(field.option) else compare(field)


def _compare_lost_placement_group(field: Comparison) -> list[Difference]:
    return field.differs(lost_placement_group(field.instance), None)


def _compare_firewall(field: Comparison) -> list[Difference]:
    mismatch, is_wanted = field.instance.raw.firewall_mismatch, field.template.firewall != NO_FIREWALL
    if not mismatch or is_wanted != field.strategy.is_applied:
        return []
    mark, own_mark = mismatch.firewall and mark_in(mismatch.firewall["tags"]), field.instance.mark
    if not is_wanted and mark and own_mark and mark.deployment == own_mark.deployment:
        return []  # It is the firewall of `open_ports`.
    actual = mismatch.firewall and mismatch.firewall["label"]
    differences = field.difference(field.template.firewall, actual, str(mismatch.interface_id), mismatch)
    return [replace(each, displaces_firewall=True) for each in differences]


def _compare_tags(field: Comparison) -> list[Difference]:
    wanted, actual = field.template.tags, user_tags(field.instance.raw.row["tags"])
    is_same = wanted is None or set(map(str.lower, wanted)) == set(map(str.lower, actual))
    return [] if is_same else field.difference(sorted(wanted), sorted(actual))


def _compare_encryption(field: Comparison) -> list[Difference]:
    return field.differs(field.template.disk_encryption, field.instance.raw.row.get("disk_encryption"))


def _compare_flag(field: Comparison) -> list[Difference]:
    wanted, actual = getattr(field.template, field.option), bool(_FLAGS[field.option](field))
    return field.differs(wanted, actual) if wanted is field.strategy.is_applied else []
