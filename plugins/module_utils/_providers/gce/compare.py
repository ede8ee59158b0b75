# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""How an instance differs from its shape."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ..._engine.model.observed import Instance, Kind, ObservedState
from ..._engine.model.plan import Difference, Strategy
from ..._engine.provider.legacy import differs, differs_as_set, differs_when_merged
from . import machines
from .catalog import Catalog
from .links import FAMILIES, Link, Row, last, path_of
from .marks import metadata_of
from .options import SHIELDING
from .resources import access_config_of, boot_device_of, interface_of
from .template import Template

_DEFAULT_ACCOUNT = re.compile(r"[0-9]+-compute@developer\.gserviceaccount\.com")


@dataclass
class Comparison:
    catalog: Catalog
    template: Template
    instance: Instance
    boot_disk: Row
    observed: ObservedState
    project: str  # As the task gives it, which may be by number.
    unknown: list[str] = field(default_factory=list)  # The options that could not be compared.

    def differences(self) -> list[Difference]:
        return [*self._mendable(), *self._machine(), *self._disks(), *self._network()]

    def _mendable(self) -> Iterator[Difference]:
        options, row = self.template.options, self.instance.raw
        if options.get("public_ip") and not options.get("static_ip") and not access_config_of(row):
            yield Difference("public_ip", True, False, Strategy.ADDRESS)
        yield from differs_as_set("tags", self.template.tags, row.get("tags", {}).get("items", ()))
        yield from differs_when_merged("labels", options.get("labels", {}), row.get("labels", {}))
        yield from differs_when_merged("metadata", options.get("metadata", {}), metadata_of(row))
        protect = options.get("deletion_protection")
        yield from differs(
            "deletion_protection", protect, self.instance.protected, Strategy.LAST if protect else Strategy.IN_PLACE
        )

    def _machine(self) -> Iterator[Difference]:
        template, row = self.template, self.instance.raw
        if not self._is_same_size(template.machine_type, Link.parse(row["machineType"])):
            yield from self._named("machine_type", template.machine_type, row["machineType"])
        scheduling = row.get("scheduling", {})
        is_spot = scheduling.get("provisioningModel") == "SPOT"
        yield from differs("spot", template.options.get("spot"), is_spot)
        if not (is_spot and template.options.get("spot")):  # A Spot instance reads as preemptible too.
            yield from differs("preemptible", template.options.get("preemptible"), scheduling.get("preemptible", False))
        yield from differs("can_ip_forward", template.options.get("can_ip_forward"), row.get("canIpForward", False))
        for option, wanted in template.shielding.items():
            actual = row.get("shieldedInstanceConfig", {}).get(SHIELDING[option], False)
            yield from differs(f"shielded_instance_config.{option}", wanted, actual)
        by_alias = any(each["email"] == "default" for each in template.service_accounts or ())
        accounts = [
            {
                "email": "default" if by_alias and _DEFAULT_ACCOUNT.fullmatch(each["email"]) else each["email"],
                "scopes": sorted(each.get("scopes", ())),
            }
            for each in row.get("serviceAccounts", ())
        ]
        yield from differs("service_accounts", template.service_accounts, accounts)

    def _disks(self) -> Iterator[Difference]:
        template = self.template
        if size := boot_device_of(self.instance.raw).get("diskSizeGb"):
            yield from differs("disk_size", template.options.get("disk_size"), int(size))
        yield from self._named("disk_type", template.disk_type, self.boot_disk.get("type"))
        if template.image:
            yield from (
                self._family(template.image) if template.image.collection == FAMILIES else self._image(template.image)
            )
        for each in self.observed.attachments:
            if each.volume_name and self.instance.id in each.attached_to:
                wanted = template.volume_types.get(each.volume_name)
                yield from self._named(f"data_volumes.{each.volume_name}.type", wanted, each.raw.get("type"))

    def _image(self, wanted: Link) -> list[Difference]:
        source, source_id = self.boot_disk.get("sourceImage"), self.boot_disk.get("sourceImageId")
        if self.boot_disk and not source:  # It was made from a snapshot or another disk.
            return [Difference("image", wanted.name, None)]
        if wanted.name == source_id:
            return []
        # An image can be deleted, and another made under its name.
        by_id = differs("image", self.catalog.row(wanted).get("id"), source_id) if source_id else []
        return self._named("image", wanted, source) or by_id

    def _family(self, wanted: Link) -> list[Difference]:
        """A family moves on to newer images, and that is no drift."""
        source = Link.parse(self.boot_disk.get("sourceImage", ""))
        if source and source.path == self.catalog.path(wanted):
            return []
        if source and (image := self.catalog.row(source)) and image.get("family") != wanted.name:
            return [Difference("image_family", wanted.name, image.get("family"))]
        if source is None:
            return [Difference("image_family", wanted.name, None)] if self.boot_disk else self._unknown("image_family")
        project = self._resolved(wanted).project
        if project != source.project and not project.isdecimal():
            return [Difference("image_family", wanted.path, source.path)]
        if not image and self.catalog.is_missing(wanted):
            return [Difference("image_family", wanted.path, source.path)]
        return [] if image and project == source.project else self._unknown("image_family")

    def _network(self) -> Iterator[Difference]:
        options, nic = self.template.options, interface_of(self.instance.raw)
        if "network" in options:
            yield from self._named("network", self.template.network, nic.get("network"))
        yield from self._named("subnetwork", self.template.subnetwork, nic.get("subnetwork"))
        if options.get("public_ip") is False and not self.template.is_public:
            is_public = any(each.get("accessConfigs") for each in self.instance.raw.get("networkInterfaces", ()))
            yield from differs("public_ip", False, is_public)
        if options.get("static_ip") is False:
            addresses = (each for each in self.observed.attachments if each.kind is Kind.ADDRESS)
            yield from differs("static_ip", False, any(self.instance.id in each.attached_to for each in addresses))

    def _is_same_size(self, *types: Link | None) -> bool:
        links = [each for each in types if each]
        sizes = {machines.size_of(each.name, self.catalog.row(each)) for each in links}
        return len(sizes) == 1 and any(machines.is_custom(each.name) for each in links)

    def _named(self, option: str, wanted: Link | None, actual: str | None) -> list[Difference]:
        if wanted is None:
            return []
        link = self._resolved(wanted)
        if actual is None or (link.name.isdecimal() and not self.catalog.is_missing(wanted)):
            return self._unknown(option)
        if link.name != last(actual):
            return differs(option, link.name, last(actual))
        if link.project.isdecimal() and link.path != path_of(actual) and not self.catalog.is_missing(wanted):
            return self._unknown(option)
        return differs(option, link.path, path_of(actual))  # The same name, perhaps in another project.

    def _resolved(self, wanted: Link) -> Link:
        """As the API would write it: with names in place of ids and project numbers, as far as they are known."""
        link = Link.parse(self.catalog.path(wanted)) or wanted
        own = Link.parse(self.instance.raw["selfLink"])
        return replace(link, project=own.project) if own and link.project == self.project else link

    def _unknown(self, option: str) -> list[Difference]:
        self.unknown.append(option)
        return []
