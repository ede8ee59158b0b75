# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds what is certain to fail, before the first write."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import Code, ErrorDetail, InstanceError, Stage, invalid_option
from ..._engine.model.formatting import some_of
from ..._engine.model.observed import Kind
from ..._engine.model.plan import Action, Plan
from ..._engine.provider.lookups import Lookup
from . import keys, machine_types
from .addresses import Addresses
from .catalog import Catalog, is_obsolete
from .client import Client
from .errors import of_incomplete_list, unread_locations
from .filters import one_of
from .internal_ips import InternalIps
from .limits import MAX_DISK_GB, MIN_DISK_GB
from .links import Row, last_segment, path_of, region_of
from .marks import metadata_of, of_instance
from .project import Project, sets_zonal_dns
from .quotas import Quotas, uses_quota
from .replacement import Replacement
from .resources import data_devices_of
from .template import USER_DATA_KEY, Template
from .volumes import Volumes

_WITHOUT_CLOUD_INIT = ("debian-cloud", "rhel-cloud", "rocky-linux-cloud", "centos-cloud")  # Image projects.


@dataclass
class Preflight:
    client: Client
    catalog: Catalog
    addresses: Addresses
    volumes: Volumes
    replacement: Replacement
    project: Project
    deployment: str
    places: Set[tuple[str, str]]  # Each name with each of its zones. The engine itself looks for the name in those.

    def check(self, plans: Sequence[Plan], predict: bool) -> Iterator[InstanceError]:
        new = [plan for plan in plans if plan.needs(Action.CREATE, Kind.INSTANCE)]
        yield from (InstanceError(None, Stage.PREFLIGHT, each) for each in self._option_errors(plans, new) if each)
        yield from self._change_errors(plans)
        yield from InternalIps(self.client, self.catalog).errors([plan.desired for plan in new])
        for handler in (self.addresses, self.volumes):  # One list for all the names, instead of one for each create.
            creates = (step for plan in plans for step in plan.steps if step.does(Action.CREATE, handler.kind))
            handler.choose_names((step.desired, step.volume_name) for step in creates)
        for plan in plans:
            yield from self._device_name_conflicts(plan)
            yield from self._unusable_sources(plan)
            self._warn_of_ignored_keys(plan)
        by_name = {plan.desired.name: plan.desired for plan in new}
        reads: list[Callable[[], Any]] = [lambda: self._check_quotas(plans, predict), lambda: self._elsewhere(by_name)]
        over_quota, elsewhere = self.client.executor.map(lambda read: read(), reads)
        yield from over_quota
        conflicts = list(_dns_conflicts(elsewhere, by_name))
        if conflicts and predict and self.project.has_global_dns():
            yield from conflicts
        else:
            self._warn_of_second_instances(elsewhere)

    def _option_errors(self, plans: Sequence[Plan], new: Sequence[Plan]) -> Iterator[ErrorDetail | None]:
        zones: dict[Template, str] = {plan.desired.template: plan.desired.location for plan in new}
        links = [link for template in zones for link in template.instance_links]
        for plan in plans:
            types = plan.desired.template.volume_types
            links += filter(None, (types.get(each.volume_name) for each in plan.attachments_to_create(Kind.VOLUME)))
        yield from map(self.catalog.error, dict.fromkeys(links))
        for template, zone in zones.items():
            yield from self._template_errors(template, zone)
            self._warn_of_ignored_user_data(template)
        for volume in dict.fromkeys(each for plan in new for each in plan.attachments_to_create(Kind.VOLUME)):
            if volume.size < MIN_DISK_GB:
                message = f"The data volume {volume.volume_name!r} must be at least {MIN_DISK_GB} GB on a new instance."
                yield invalid_option(message, "You can add a smaller volume after the instance is created.")

    def _change_errors(self, plans: Sequence[Plan]) -> Iterator[InstanceError]:
        """The errors of the steps that resize, replace or grow what exists."""
        steps = [step for plan in plans for step in plan.steps]
        replaced = dict.fromkeys(step.desired.template for step in steps if step.action is Action.REPLACE)
        links = [step.desired.template.machine_type for step in steps if step.action is Action.RESIZE]
        links += (link for template in replaced for link in (template.image, template.disk_type) if link)
        details = list(filter(None, map(self.catalog.error, dict.fromkeys(links))))
        for template in replaced:
            details += self._image_errors(template)
            self._warn_of_ignored_user_data(template)
        for step in steps:
            if step.action is Action.GROW and step.desired_attachment and step.desired_attachment.size > MAX_DISK_GB:
                details.append(invalid_option(f"The data volume {step.volume_name!r} cannot exceed {MAX_DISK_GB} GB."))
            if step.action is Action.REPLACE and step.instance:
                errors = self.replacement.errors(step.desired.template, step.instance)
                yield from (InstanceError(step.desired.name, Stage.PREFLIGHT, each) for each in errors)
        yield from (InstanceError(None, Stage.PREFLIGHT, each) for each in dict.fromkeys(details))

    def _image_errors(self, template: Template) -> Iterator[ErrorDetail]:
        image = self.catalog.row(template.image)
        if is_obsolete(image):
            message = f"The image {image['name']!r} is obsolete, so it cannot be used for a new instance."
            hint = f"Use image_family: {image['family']}, or another image." if "family" in image else None
            yield ErrorDetail(Code.NOT_FOUND, message, hint)
        min_size = int(image.get("diskSizeGb", 0))
        if template.options.get("disk_size", min_size) < min_size:
            yield invalid_option(f"disk_size must be at least {min_size} GB for the image {image['name']!r}.")

    def _template_errors(self, template: Template, zone: str) -> Iterator[ErrorDetail]:
        """The options that a new instance lacks, and references that exist but cannot be used together."""
        if template.machine_type is None:
            yield invalid_option("machine_type is needed to create an instance.")
        if template.image is None:
            yield invalid_option("image or image_family is needed to create an instance.")
        yield from self._image_errors(template)
        yield from self._hardware_errors(template)
        network, subnetwork = self.catalog.row(template.network), self.catalog.row(template.subnetwork)
        if network and subnetwork and path_of(subnetwork["network"]) != path_of(network["selfLink"]):
            message = f"The subnetwork {subnetwork['name']!r} is in the network {last_segment(subnetwork['network'])!r}"
            yield invalid_option(f"{message}, not in {network['name']!r}.")
        if network.get("autoCreateSubnetworks") is False and template.subnetwork is None:
            region = region_of(zone)
            names = sorted(last_segment(url) for url in network.get("subnetworks", ()) if f"/regions/{region}/" in url)
            hint = f"Its subnetworks in {region} are: {', '.join(names[:8]) or 'none'}."
            yield invalid_option(f"The network {network['name']!r} is in custom mode, so subnetwork is needed.", hint)

    def _hardware_errors(self, template: Template) -> Iterator[ErrorDetail]:
        name, row = self.catalog.name(template.machine_type), self.catalog.row(template.machine_type)
        for link, count in (template.accelerators or {}).items():
            if row and not machine_types.takes_accelerators(name, row):
                hint = "Use an N1 type, or leave the option out and use a type that comes with GPUs, such as G2."
                yield invalid_option(f"The machine type {name} cannot have guest_accelerators.", hint)
            if count > (most := self.catalog.row(link).get("maximumCardsPerInstance", count)):
                yield invalid_option(f"An instance can have at most {most} accelerators of the type {link.name}.")
        must_stop = template.is_preemptible or template.accelerators or machine_types.cannot_migrate(name, row)
        if template.on_host_maintenance == "MIGRATE" and must_stop:
            message = "on_host_maintenance cannot be MIGRATE for a Spot, preemptible, GPU or bare metal instance."
            yield invalid_option(message, "Leave the option out, or give TERMINATE.")
        if template.on_host_maintenance == "TERMINATE" and not must_stop and machine_types.must_migrate(name):
            yield invalid_option(f"on_host_maintenance cannot be TERMINATE for {name}, unless it is a Spot instance.")

    def _device_name_conflicts(self, plan: Plan) -> Iterator[InstanceError]:
        devices = data_devices_of(plan.instance.raw) if plan.instance else []
        disks = {each["deviceName"]: last_segment(each["source"]) for each in devices}
        for step in plan.steps:
            if not (step.does(Action.ATTACH, Kind.VOLUME) and (disk := disks.get(step.volume_name))):
                continue
            if disk != (step.target.name if step.target else self.volumes.name_for(plan.desired, step.volume_name)):
                message = f"The disk {disk!r} already uses the device name {step.volume_name!r}."
                hint = "That disk was not created for this data volume. Give the volume another name, or leave it out."
                yield InstanceError(plan.desired.name, Stage.PREFLIGHT, ErrorDetail(Code.CONFLICT, message, hint))

    def _unusable_sources(self, plan: Plan) -> Iterator[InstanceError]:
        template: Template = plan.desired.template
        name = (
            last_segment(plan.instance.raw["machineType"])
            if plan.instance
            else self.catalog.name(template.machine_type)
        )
        disks = [each.existing for step in plan.steps for each in step.included]
        targets = [step.target for step in plan.steps if step.action is Action.ATTACH]
        for disk in (each for each in (*disks, *targets) if each and each.ref in plan.desired.sources):
            if last_segment(disk.raw.get("type", "")) == "pd-standard" and not machine_types.takes_standard_disks(name):
                detail = invalid_option(f"The machine type {name} cannot attach {disk.name!r}, a pd-standard disk.")
                yield InstanceError(plan.desired.name, Stage.PREFLIGHT, detail)

    def _warn_of_ignored_keys(self, plan: Plan) -> None:
        template: Template = plan.desired.template
        if not (template.keys and any(plan.needs(each, Kind.INSTANCE) for each in (Action.CREATE, Action.REPLACE))):
            return
        is_on = keys.os_login(
            {**(metadata_of(plan.instance.raw) if plan.instance else {}), **template.initial_metadata}
        )
        if is_on is None:
            is_on = keys.os_login(self.project.metadata("check whether OS Login makes authorized_keys void") or {})
        if is_on:
            self.client.executor.warnings.add(
                "OS Login is on, so the instances ignore authorized_keys. To turn it off for them, set "
                "enable-oslogin to FALSE in metadata. An organization policy may forbid that."
            )

    def _warn_of_ignored_user_data(self, template: Template) -> None:
        project = template.image and template.image.project
        if template.initial_metadata.get(USER_DATA_KEY) and project in _WITHOUT_CLOUD_INIT:
            self.client.executor.warnings.add(
                f"The images of {project} have no cloud-init, so nothing will run user_data. "
                "Put a script in metadata, under the key startup-script, or use an image with cloud-init (Ubuntu)."
            )

    def _check_quotas(self, plans: Sequence[Plan], predict: bool) -> list[InstanceError]:
        if not (predict and any(map(uses_quota, plans))):
            return []
        return list(Quotas(self.client, self.catalog, self.volumes, self.replacement).errors(self.project.row(), plans))

    def _elsewhere(self, by_name: Mapping[str, DesiredInstance]) -> list[Row]:
        """The instances that have these names in other zones."""
        if not by_name:
            return []
        lookup = Lookup.of(lambda: self.client.pages("instances.aggregatedList", filter=one_of("name", by_name)))
        pages = lookup.value or []
        scopes = [each for page in pages for each in page.get("items", {}).items()]
        unread = {name for page in pages for name in unread_locations(page)}
        if lookup.error or unread or any(of_incomplete_list("instances", page) for page in pages):
            self.client.executor.warnings.add(
                f"The instances in {some_of(sorted(unread)) or 'other zones'} could not be listed, "
                "so it is not known whether these names are in use there."
            )
        rows = (row for _name, scope in scopes for row in scope.get("instances", ()) if row["name"] in by_name)
        return [row for row in rows if (row["name"], last_segment(row["zone"])) not in self.places]

    def _warn_of_second_instances(self, elsewhere: list[Row]) -> None:
        ours = [row for row in elsewhere if (mark := of_instance(row)) and mark.deployment == self.deployment]
        if places := [f"{row['name']} in {last_segment(row['zone'])}" for row in ours]:
            self.client.executor.warnings.add(
                f"This deployment already has instances with these names in other zones: {some_of(places)}. "
                "The task creates a second instance for each name. If you did not intend that, check the zone option."
            )


def _dns_conflicts(elsewhere: list[Row], by_name: Mapping[str, DesiredInstance]) -> Iterator[InstanceError]:
    for row in elsewhere:
        if not sets_zonal_dns(by_name[row["name"]].template.initial_metadata):
            zone = last_segment(row["zone"])
            message = f"An instance in {zone} has this name. The project uses global DNS, so names must be unique."
            hint = "Choose another name, use that zone, or move the project to zonal DNS."
            yield InstanceError(row["name"], Stage.PREFLIGHT, ErrorDetail(Code.CONFLICT, message, hint))
