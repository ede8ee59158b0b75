# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The table of options: how each is compared with an instance, and how it is changed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.observed import Instance, Kind, Status
from ..._engine.model.plan import Difference, Strategy
from ..._engine.provider.fields import Comparison
from ..._engine.provider.interface import Field, WriteResult
from . import keys, machine_types, marks
from .addresses import Addresses
from .catalog import Catalog
from .client import Client
from .instances import Instances
from .links import FAMILIES, Link, Row, last_segment, path_of
from .options import SHIELDED_VM_FIELDS
from .resources import access_config_of, boot_device_of, interface_of
from .tag_fields import TagFields
from .template import Template
from .volumes import Volumes

_DEFAULT_ACCOUNT = re.compile(r"[0-9]+-compute@developer\.gserviceaccount\.com")


@dataclass
class Fields:
    client: Client
    catalog: Catalog
    instances: Instances
    addresses: Addresses
    volumes: Volumes
    deployment: str

    def table(self) -> list[Field]:
        return [
            Field("public_ip", Strategy.ADDRESS, _missing_public_ip, self._add_public_ip),
            *TagFields(self.instances.api, self.deployment).table(),
            Field("labels", Strategy.IN_PLACE, _labels, self._set_labels),
            Field("metadata", Strategy.IN_PLACE, _metadata, self._set_metadata),
            Field("deletion_protection", Strategy.IN_PLACE, partial(_protection, False), self._set_protected),
            Field("deletion_protection", Strategy.LAST, partial(_protection, True), self._set_protected),
            Field("machine_type", Strategy.NEEDS_STOP, self._machine_type, self._resize),
            Field("spot", Strategy.REPORT, partial(_value, _is_spot)),
            Field("preemptible", Strategy.REPORT, _preemptible),
            Field("can_ip_forward", Strategy.REPORT, partial(_value, lambda row: row.get("canIpForward", False))),
            Field("shielded_instance_config", Strategy.REPORT, _shielded_vm),
            Field("service_accounts", Strategy.REPORT, _service_accounts),
            Field("guest_accelerators", Strategy.REPORT, self._accelerators),
            Field("on_host_maintenance", Strategy.REPORT, _maintenance_policy),
            Field("hostname", Strategy.REPORT, _hostname),
            Field("internal_ip", Strategy.REPORT, lambda c: c.differs(c.template.internal_ip, c.instance.private_ip)),
            Field("disk_size", Strategy.REPLACE, _disk_size),
            Field("disk_type", Strategy.REPLACE, self._disk_type),
            Field("image", Strategy.REPLACE, self._image),
            Field("image_family", Strategy.REPLACE, self._image_family),
            Field("data_volumes", Strategy.REPORT, self._volume_types),
            Field("network", Strategy.REPORT, self._network),
            Field("subnetwork", Strategy.REPORT, self._subnetwork),
            Field("public_ip", Strategy.REPORT, _unwanted_public_ip),
            Field("static_ip", Strategy.REPORT, _unwanted_static_ip),
        ]

    def _add_public_ip(self, desired: DesiredInstance, instance: Instance, change: Difference, key: str) -> WriteResult:
        return self.addresses.add_access_config(instance, None, key)

    def _set_labels(self, desired: DesiredInstance, instance: Instance, change: Difference, key: str) -> WriteResult:
        return self.instances.api.set_labels(instance, change.wanted, key)

    def _set_metadata(self, desired: DesiredInstance, instance: Instance, change: Difference, key: str) -> WriteResult:
        return self.instances.api.set_metadata(instance, _wanted_metadata(desired.template, instance), key)

    def _set_protected(self, desired: DesiredInstance, instance: Instance, change: Difference, key: str) -> WriteResult:
        return self.instances.api.write(instance, "setDeletionProtection", key, deletionProtection=change.wanted)

    def _resize(self, desired: DesiredInstance, instance: Instance, change: Difference, key: str) -> WriteResult:
        return self.instances.resize(instance, desired.template.machine_type, key)

    def _machine_type(self, c: Comparison) -> list[Difference]:
        wanted, actual = c.template.machine_type, c.instance.raw["machineType"]
        links = [each for each in (wanted, Link.parse(actual)) if each]
        sizes = {machine_types.size_of(each.name, self.catalog.row(each)) for each in links}
        is_same_size = len(sizes) == 1 and any(machine_types.is_custom(each.name) for each in links)
        if wanted is None or is_same_size:
            return []
        may_resize = self.catalog.is_missing(wanted) or self._can_resize(c.instance, wanted, links)
        return self._reference(c if may_resize else replace(c, strategy=Strategy.REPORT), wanted, actual)

    def _can_resize(self, instance: Instance, wanted: Link, both_types: list[Link]) -> bool:
        standard = [each for each in both_types if not machine_types.is_custom(each.name)]
        is_same_series = len({machine_types.series_of(each.name) for each in both_types}) == 1
        if is_same_series and len(standard) == 1 and not self.catalog.row(standard[0]):
            return False  # The custom type may equal the standard type that could not be read.
        return machine_types.can_change(instance.raw, self.catalog.name(wanted), self.catalog.row(wanted))

    def _accelerators(self, c: Comparison) -> list[Difference]:
        cards = c.instance.raw.get("guestAccelerators", ())
        actual = {last_segment(each["acceleratorType"]): each["acceleratorCount"] for each in cards}
        wanted = {self.catalog.name(link): count for link, count in (c.template.accelerators or {}).items()}
        comes_with_gpus = machine_types.cannot_migrate(last_segment(c.instance.raw["machineType"]), {})
        if c.template.accelerators is None or (comes_with_gpus and not wanted):
            return []
        return self._warn_not_compared(c) if any(map(str.isdecimal, wanted)) else c.differs(wanted, actual)

    def _disk_type(self, c: Comparison) -> list[Difference]:
        return self._reference(c, c.template.disk_type, self.volumes.boot_disk(c.instance).get("type"))

    def _image(self, c: Comparison) -> list[Difference]:
        wanted, disk = c.template.image, self.volumes.boot_disk(c.instance)
        if wanted is None or wanted.collection == FAMILIES:
            return []
        source, source_id = disk.get("sourceImage"), disk.get("sourceImageId")
        if disk and not source:  # The disk was made from a snapshot or from another disk.
            return c.difference(wanted.name, None)
        if wanted.name == source_id:
            return []
        # An image can be deleted, and another one created with the same name.
        by_id = c.differs(self.catalog.row(wanted).get("id"), source_id) if source_id else []
        return self._reference(c, wanted, source) or by_id

    def _image_family(self, c: Comparison) -> list[Difference]:
        """A newer image in the family is not drift."""
        wanted, disk = c.template.image, self.volumes.boot_disk(c.instance)
        if wanted is None or wanted.collection != FAMILIES:
            return []
        source = Link.parse(disk.get("sourceImage", ""))
        if source is None:
            return c.difference(wanted.name, None) if disk else self._warn_not_compared(c)
        if source.path == self.catalog.path(wanted):
            return []
        image, project = self.catalog.row(source), self._resolved(c, wanted).project
        if image and image.get("family") != wanted.name:
            return c.difference(wanted.name, image.get("family"))
        if (project != source.project and not project.isdecimal()) or (not image and self.catalog.is_missing(wanted)):
            return c.difference(wanted.path, source.path)
        return [] if image and project == source.project else self._warn_not_compared(c)

    def _volume_types(self, c: Comparison) -> Iterator[Difference]:
        for disk in c.attached(Kind.VOLUME):
            of_disk = replace(c, option=f"{c.option}.{disk.volume_name}.type")
            yield from self._reference(of_disk, c.template.volume_types.get(disk.volume_name), disk.raw.get("type"))

    def _network(self, c: Comparison) -> list[Difference]:
        wanted = c.template.network if "network" in c.template.options else None  # The default is not compared.
        return self._reference(c, wanted, interface_of(c.instance.raw).get("network"))

    def _subnetwork(self, c: Comparison) -> list[Difference]:
        return self._reference(c, c.template.subnetwork, interface_of(c.instance.raw).get("subnetwork"))

    def _reference(self, c: Comparison, wanted: Link | None, actual_url: str | None) -> list[Difference]:
        if wanted is None:
            return []
        link, may_exist = self._resolved(c, wanted), not self.catalog.is_missing(wanted)
        if actual_url is None or (link.name.isdecimal() and may_exist):
            return self._warn_not_compared(c)
        if link.name != last_segment(actual_url):
            return c.difference(link.name, last_segment(actual_url))
        if link.project.isdecimal() and link.path != path_of(actual_url) and may_exist:
            return self._warn_not_compared(c)
        return c.differs(link.path, path_of(actual_url))  # The name is the same, but the project may differ.

    def _resolved(self, c: Comparison, wanted: Link) -> Link:
        """The link in the API's own form: names replace ids and project numbers, where they are known."""
        link = Link.parse(self.catalog.path(wanted) or "") or wanted
        own = Link.parse(c.instance.raw["selfLink"])
        return replace(link, project=own.project) if own and link.project == self.client.project else link

    def _warn_not_compared(self, c: Comparison) -> list[Difference]:
        # There is no boot disk to read during a build or a replacement. An instance that this run created has no drift.
        has_boot_disk = c.instance.status is not Status.BUILDING and boot_device_of(c.instance.raw)
        if has_boot_disk and not marks.is_from_run(c.instance, self.instances.run):
            self.client.executor.warnings.add(
                f"{c.option} could not be compared, because the resource that it refers to could not be read."
            )
        return []


def _wanted(c: Comparison) -> object:
    return c.template.options.get(c.option)


def _missing_public_ip(c: Comparison) -> list[Difference]:
    needs_ephemeral = _wanted(c) and not c.template.has_static_ip
    return c.differs(True, bool(access_config_of(c.instance.raw))) if needs_ephemeral else []


def _unwanted_public_ip(c: Comparison) -> list[Difference]:
    is_public = any(each.get("accessConfigs") for each in c.instance.raw.get("networkInterfaces", ()))
    return [] if c.template.is_public else c.differs(_wanted(c), is_public)


def _unwanted_static_ip(c: Comparison) -> list[Difference]:
    return [] if c.template.has_static_ip else c.differs(_wanted(c), bool(c.attached(Kind.ADDRESS)))


def _value(read: Callable[[Row], object], c: Comparison) -> list[Difference]:
    return c.differs(_wanted(c), read(c.instance.raw))


def _labels(c: Comparison) -> list[Difference]:
    return c.differs_when_merged(c.template.options.get("labels", {}), c.instance.raw.get("labels", {}))


def _metadata(c: Comparison) -> list[Difference]:
    return c.differs_when_merged(_wanted_metadata(c.template, c.instance), marks.metadata_of(c.instance.raw))


def _wanted_metadata(template: Template, instance: Instance) -> Mapping[str, str | None]:
    return keys.keeping_ours(template.options.get("metadata", {}), marks.metadata_of(instance.raw), bool(template.keys))


def _protection(value: bool, c: Comparison) -> list[Difference]:
    return c.differs(value, c.instance.protected) if _wanted(c) == value else []


def _is_spot(instance: Row) -> bool:
    return bool(instance.get("scheduling", {}).get("provisioningModel") == "SPOT")


def _preemptible(c: Comparison) -> list[Difference]:
    if _is_spot(c.instance.raw) and c.template.options.get("spot"):  # The API shows a Spot instance as preemptible too.
        return []
    return c.differs(_wanted(c), c.instance.raw.get("scheduling", {}).get("preemptible", False))


def _maintenance_policy(c: Comparison) -> list[Difference]:
    return c.differs(c.template.on_host_maintenance, c.instance.raw.get("scheduling", {}).get("onHostMaintenance"))


def _hostname(c: Comparison) -> list[Difference]:
    return c.differs(c.template.hostname, c.instance.raw.get("hostname"))


def _shielded_vm(c: Comparison) -> Iterator[Difference]:
    for name, wanted in c.template.shielded_vm.items():
        actual = c.instance.raw.get("shieldedInstanceConfig", {}).get(SHIELDED_VM_FIELDS[name], False)
        yield from replace(c, option=f"{c.option}.{name}").differs(wanted, actual)


def _service_accounts(c: Comparison) -> list[Difference]:
    uses_alias = any(each["email"] == "default" for each in c.template.service_accounts or ())
    accounts = []
    for each in c.instance.raw.get("serviceAccounts", ()):
        email = "default" if uses_alias and _DEFAULT_ACCOUNT.fullmatch(each["email"]) else each["email"]
        accounts.append({"email": email, "scopes": sorted(each.get("scopes", ()))})
    return c.differs(c.template.service_accounts, accounts)


def _disk_size(c: Comparison) -> list[Difference]:
    size = boot_device_of(c.instance.raw).get("diskSizeGb")
    return c.differs(_wanted(c), int(size)) if size else []
