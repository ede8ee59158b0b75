# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""All that is known to fail, found before the first write."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import CloudError, Code, ErrorDetail, InstanceError, Stage, invalid_option
from ..._engine.model.formatting import some_of
from ..._engine.model.observed import Kind
from ..._engine.model.plan import Action, Plan
from .catalog import Catalog, is_retired
from .client import Client
from .errors import incomplete
from .filters import one_of
from .links import Row, last, path_of, region_of
from .marks import metadata_of, of_instance
from .naming import PartNames
from .quotas import read_if_possible, shortfalls
from .resources import data_devices_of
from .rules import first_volume_faults
from .template import USER_DATA_KEY, Template

_PROJECT_WIDE_NAMES = ("GLOBAL_DEFAULT", "ZONAL_DEFAULT")
_WITHOUT_CLOUD_INIT = ("debian-cloud", "rhel-cloud", "rocky-linux-cloud", "centos-cloud")  # Image projects.


@dataclass
class Preflight:
    client: Client
    catalog: Catalog
    names: PartNames
    deployment: str

    def errors(self, plans: Sequence[Plan], predict: bool) -> Iterator[InstanceError]:
        parts = [
            (plan.desired, desired_attachment)
            for plan in plans
            for kind in Kind
            for desired_attachment in plan.attachments_to_create(kind)
        ]
        creating = [plan for plan in plans if plan.needs(Action.CREATE, Kind.INSTANCE)]
        templates: dict[Template, str] = {plan.desired.template: plan.desired.location for plan in creating}
        links = [link for template in templates for link in template.instance_links]
        links += [
            link
            for desired, desired_attachment in parts
            if (link := desired.template.volume_types.get(desired_attachment.volume_name))
        ]
        faults = [self.catalog.detail(link) for link in dict.fromkeys(links)]
        faults += [detail for template, zone in templates.items() for detail in self._misfits(template, zone)]
        faults += first_volume_faults(
            dict.fromkeys(
                desired_attachment
                for plan in creating
                for desired_attachment in plan.attachments_to_create(Kind.VOLUME)
            )
        )
        yield from (InstanceError(None, Stage.PREFLIGHT, detail) for detail in faults if detail)
        self.names.choose(parts)
        for plan in plans:
            yield from self._taken_devices(plan)
        for template in templates:
            self._warn_of_unread_user_data(template)
        desired_instances = {plan.desired.name: plan.desired for plan in creating}
        namesakes: list[Row] = []
        project: Row = {}
        short: list[InstanceError] = []

        def read_quotas() -> None:
            if predict and (creating or parts):
                project.update(self._project("kind,quotas,vmDnsSetting"))
                short.extend(shortfalls(self.client, self.catalog, project, plans))

        self.client.executor.map(
            lambda read: read(), [read_quotas, lambda: namesakes.extend(self._namesakes(desired_instances))]
        )
        yield from short
        conflicts = (
            list(_dns_conflicts(namesakes, desired_instances))
            if project.get("vmDnsSetting") in _PROJECT_WIDE_NAMES
            else []
        )
        if conflicts and self._still_has_global_dns():
            yield from conflicts
        else:
            self._warn_of_second_instances(namesakes)

    def _misfits(self, template: Template, zone: str) -> Iterator[ErrorDetail]:
        """What a new instance lacks, and references that exist but do not go together."""
        if template.machine_type is None:
            yield invalid_option("machine_type is needed to create an instance.")
        if template.image is None:
            yield invalid_option("image or image_family is needed to create an instance.")
        image = self.catalog.row(template.image)
        if is_retired(image):
            hint = f"Use image_family: {image['family']}, or another image." if "family" in image else None
            yield ErrorDetail(
                Code.NOT_FOUND, f"The image {image['name']!r} is obsolete, and boots no new instance.", hint
            )
        smallest = int(image.get("diskSizeGb", 0))
        if template.options.get("disk_size", smallest) < smallest:
            yield invalid_option(f"disk_size must be at least {smallest} GB for the image {image['name']!r}.")
        network, subnetwork = self.catalog.row(template.network), self.catalog.row(template.subnetwork)
        if network and subnetwork and path_of(subnetwork["network"]) != path_of(network["selfLink"]):
            message = f"The subnetwork {subnetwork['name']!r} is in the network {last(subnetwork['network'])!r}"
            yield invalid_option(f"{message}, not in {network['name']!r}.")
        if network.get("autoCreateSubnetworks") is False and template.subnetwork is None:
            region = region_of(zone)
            choices = sorted(last(each) for each in network.get("subnetworks", ()) if f"/regions/{region}/" in each)
            hint = f"In {region} it has {', '.join(choices[:8]) or 'none'}."
            yield invalid_option(f"The network {network['name']!r} is in custom mode, so subnetwork is needed.", hint)

    def _taken_devices(self, plan: Plan) -> Iterator[InstanceError]:
        if plan.instance is None:
            return
        devices = {each["deviceName"]: last(each["source"]) for each in data_devices_of(plan.instance.raw)}
        for step in plan.steps:
            if (
                step.desired_attachment
                and step.volume_name in devices
                and step.action in (Action.CREATE, Action.ATTACH)
            ):
                ours = step.target.name if step.target else self.names.of(plan.desired, step.desired_attachment)
                if devices[step.volume_name] != ours:
                    message = (
                        f"The device name {step.volume_name!r} is taken by the disk {devices[step.volume_name]!r}."
                    )
                    hint = "That disk was not made for this data volume. Give the volume another name, or leave it out."
                    yield InstanceError(plan.desired.name, Stage.PREFLIGHT, ErrorDetail(Code.CONFLICT, message, hint))

    def _warn_of_unread_user_data(self, template: Template) -> None:
        if (
            template.first_metadata.get(USER_DATA_KEY)
            and template.image
            and template.image.project in _WITHOUT_CLOUD_INIT
        ):
            self.client.executor.warnings.add(
                f"The images of {template.image.project} have no cloud-init, so nothing will run user_data. "
                "Put a script in metadata, under the key startup-script, or use an image with cloud-init (Ubuntu)."
            )

    def _namesakes(self, desired_instances: Mapping[str, DesiredInstance]) -> list[Row]:
        """The instances that have these names in other zones."""
        try:
            pages = (
                self.client.pages("instances.aggregatedList", filter=one_of("name", desired_instances))
                if desired_instances
                else []
            )
            unread = [last(scope) for page in pages for scope in page.get("unreachables", ())]
        except CloudError:
            pages, unread = [], ["other zones"]
        scopes = [each for page in pages for each in page.get("items", {}).items()]
        unread += [last(name) for name, scope in scopes if incomplete("instances", scope)]
        if unread or any(incomplete("instances", page) for page in pages):
            self.client.executor.warnings.add(
                f"The instances in {some_of(sorted(set(unread))) or 'other zones'} could not be listed, "
                "so it is unknown whether these names are in use there."
            )
        rows = (row for _name, scope in scopes for row in scope.get("instances", ()))
        return [
            row
            for row in rows
            if row["name"] in desired_instances and last(row["zone"]) != desired_instances[row["name"]].location
        ]

    def _warn_of_second_instances(self, namesakes: list[Row]) -> None:
        ours = [row for row in namesakes if (mark := of_instance(row)) and mark.deployment == self.deployment]
        if places := [f"{row['name']} in {last(row['zone'])}" for row in ours]:
            self.client.executor.warnings.add(
                f"This deployment already has instances of these names in other zones: {some_of(places)}. "
                "The task creates a second one of each. If that is a mistake, correct zone."
            )

    def _still_has_global_dns(self) -> bool:
        """A project moves to zonal DNS through its metadata, and its vmDnsSetting may not show that."""
        project = self._project("kind,commonInstanceMetadata")
        metadata = metadata_of({"metadata": project.get("commonInstanceMetadata", {})})
        return bool(project) and not _asks_for_zonal_dns(metadata)

    def _project(self, fields: str) -> Row:
        project = read_if_possible(self.client, "projects.get", fields=fields)
        if not project:
            self.client.executor.warnings.add(
                "The project could not be read, so its global quotas and its DNS setting were not checked first."
            )
        return project


def _dns_conflicts(namesakes: list[Row], desired_instances: Mapping[str, DesiredInstance]) -> Iterator[InstanceError]:
    for row in namesakes:
        if not _asks_for_zonal_dns(desired_instances[row["name"]].template.first_metadata):
            zone = last(row["zone"])
            message = f"An instance of this name is in {zone}, and the project's global DNS allows no second one."
            hint = "Choose another name or that zone, or move the project to zonal DNS."
            yield InstanceError(row["name"], Stage.PREFLIGHT, ErrorDetail(Code.CONFLICT, message, hint))


def _asks_for_zonal_dns(metadata: Mapping[str, str | None]) -> bool:
    return any(key.lower() == "vmdnssetting" and "zonal" in (value or "").lower() for key, value in metadata.items())
