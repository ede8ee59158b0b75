# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""How an instance differs from its shape."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .._engine.differences import differs, differs_as_set, differs_when_merged
from .._engine.model import Difference, Fix, Instance, View
from .catalog import Catalog
from .links import FAMILIES, Link, Row, last, path_of
from .marks import metadata_of
from .options import SHIELDING
from .resources import access_config_of, boot_device_of, interface_of
from .shape import Shape

_DEFAULT_ACCOUNT = re.compile(r"[0-9]+-compute@developer\.gserviceaccount\.com")


@dataclass
class Comparison:
    catalog: Catalog
    shape: Shape
    instance: Instance
    boot_disk: Row
    view: View

    def differences(self) -> list[Difference]:
        return [*self._mendable(), *self._machine(), *self._disks(), *self._network()]

    def _mendable(self) -> Iterator[Difference]:
        options, row = self.shape.options, self.instance.raw
        if options.get("public_ip") and not options.get("static_ip") and not access_config_of(row):
            yield Difference("public_ip", True, False, Fix.ADDRESS)
        yield from differs_as_set("tags", self.shape.tags, row.get("tags", {}).get("items", ()))
        yield from differs_when_merged("labels", options.get("labels", {}), row.get("labels", {}))
        yield from differs_when_merged("metadata", options.get("metadata", {}), metadata_of(row))
        protect = options.get("deletion_protection")
        yield from differs(
            "deletion_protection", protect, self.instance.protected, Fix.LAST if protect else Fix.IN_PLACE
        )

    def _machine(self) -> Iterator[Difference]:
        shape, row = self.shape, self.instance.raw
        yield from self._named("machine_type", shape.machine_type, row.get("machineType"))
        scheduling = row.get("scheduling", {})
        is_spot = scheduling.get("provisioningModel") == "SPOT"
        yield from differs("spot", shape.options.get("spot"), is_spot)
        if not (is_spot and shape.options.get("spot")):  # A Spot instance reads as preemptible too.
            yield from differs("preemptible", shape.options.get("preemptible"), scheduling.get("preemptible", False))
        yield from differs("can_ip_forward", shape.options.get("can_ip_forward"), row.get("canIpForward", False))
        for option, wanted in shape.shielding.items():
            actual = row.get("shieldedInstanceConfig", {}).get(SHIELDING[option], False)
            yield from differs(f"shielded_instance_config.{option}", wanted, actual)
        by_alias = any(each["email"] == "default" for each in shape.service_accounts or ())
        accounts = [
            {
                "email": "default" if by_alias and _DEFAULT_ACCOUNT.fullmatch(each["email"]) else each["email"],
                "scopes": sorted(each.get("scopes", ())),
            }
            for each in row.get("serviceAccounts", ())
        ]
        yield from differs("service_accounts", shape.service_accounts, accounts)

    def _disks(self) -> Iterator[Difference]:
        shape = self.shape
        if size := boot_device_of(self.instance.raw).get("diskSizeGb"):
            yield from differs("disk_size", shape.options.get("disk_size"), int(size))
        yield from self._named("disk_type", shape.disk_type, self.boot_disk.get("type"))
        source = self.boot_disk.get("sourceImage")
        if shape.image and shape.image.collection == FAMILIES:
            # A family moves on to newer images, and that is no drift.
            if image := self.catalog.row(Link.parse(source or "")):
                yield from differs("image_family", shape.image.name, image.get("family"))
        else:
            yield from self._named("image", shape.image, source)
        for each in self.view.attachments:
            if each.slot and self.instance.id in each.holders:
                wanted = shape.volume_types.get(each.slot)
                yield from self._named(f"data_volumes.{each.slot}.type", wanted, each.raw.get("type"))

    def _network(self) -> Iterator[Difference]:
        nic = interface_of(self.instance.raw)
        if "network" in self.shape.options:
            yield from self._named("network", self.shape.network, nic.get("network"))
        yield from self._named("subnetwork", self.shape.subnetwork, nic.get("subnetwork"))

    def _named(self, option: str, wanted: Link | None, actual: str | None) -> list[Difference]:
        if wanted is None or actual is None:
            return []
        path = self.catalog.path(wanted)
        if last(path).isdecimal():
            return []  # An id that could not be looked up tells nothing.
        if last(path) == last(actual) and self.catalog.row(wanted):
            return differs(option, path, path_of(actual))  # The same name, perhaps in another project.
        return differs(option, last(path), last(actual))
