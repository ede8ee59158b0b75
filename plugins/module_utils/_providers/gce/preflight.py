# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""All that is known to fail, found before the first write."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..._engine.model.desired import Spec
from ..._engine.model.errors import CloudError, Code, Fault, Problem, Stage, invalid_option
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
from .template import USER_DATA_KEY, Shape

_PROJECT_WIDE_NAMES = ("GLOBAL_DEFAULT", "ZONAL_DEFAULT")
_WITHOUT_CLOUD_INIT = ("debian-cloud", "rhel-cloud", "rocky-linux-cloud", "centos-cloud")  # Image projects.


@dataclass
class Preflight:
    client: Client
    catalog: Catalog
    names: PartNames
    deployment: str

    def problems(self, plans: Sequence[Plan], predict: bool) -> Iterator[Problem]:
        parts = [(plan.spec, part) for plan in plans for kind in Kind for part in plan.parts_to_create(kind)]
        creating = [plan for plan in plans if plan.needs(Action.CREATE, Kind.INSTANCE)]
        shapes: dict[Shape, str] = {plan.spec.shape: plan.spec.location for plan in creating}
        links = [link for shape in shapes for link in shape.instance_links]
        links += [link for spec, part in parts if (link := spec.shape.volume_types.get(part.slot))]
        faults = [self.catalog.fault(link) for link in dict.fromkeys(links)]
        faults += [fault for shape, zone in shapes.items() for fault in self._misfits(shape, zone)]
        faults += first_volume_faults(
            dict.fromkeys(part for plan in creating for part in plan.parts_to_create(Kind.VOLUME))
        )
        yield from (Problem(None, Stage.PREFLIGHT, fault) for fault in faults if fault)
        self.names.choose(parts)
        for plan in plans:
            yield from self._taken_devices(plan)
        for shape in shapes:
            self._warn_of_unread_user_data(shape)
        specs = {plan.spec.name: plan.spec for plan in creating}
        namesakes: list[Row] = []
        project: Row = {}
        short: list[Problem] = []

        def read_quotas() -> None:
            if predict and (creating or parts):
                project.update(self._project("kind,quotas,vmDnsSetting"))
                short.extend(shortfalls(self.client, self.catalog, project, plans))

        self.client.wire.map(lambda read: read(), [read_quotas, lambda: namesakes.extend(self._namesakes(specs))])
        yield from short
        conflicts = list(_dns_conflicts(namesakes, specs)) if project.get("vmDnsSetting") in _PROJECT_WIDE_NAMES else []
        if conflicts and self._still_has_global_dns():
            yield from conflicts
        else:
            self._warn_of_second_instances(namesakes)

    def _misfits(self, shape: Shape, zone: str) -> Iterator[Fault]:
        """What a new instance lacks, and references that exist but do not go together."""
        if shape.machine_type is None:
            yield invalid_option("machine_type is needed to create an instance.")
        if shape.image is None:
            yield invalid_option("image or image_family is needed to create an instance.")
        image = self.catalog.row(shape.image)
        if is_retired(image):
            hint = f"Use image_family: {image['family']}, or another image." if "family" in image else None
            yield Fault(Code.NOT_FOUND, f"The image {image['name']!r} is obsolete, and boots no new instance.", hint)
        smallest = int(image.get("diskSizeGb", 0))
        if shape.options.get("disk_size", smallest) < smallest:
            yield invalid_option(f"disk_size must be at least {smallest} GB for the image {image['name']!r}.")
        network, subnetwork = self.catalog.row(shape.network), self.catalog.row(shape.subnetwork)
        if network and subnetwork and path_of(subnetwork["network"]) != path_of(network["selfLink"]):
            message = f"The subnetwork {subnetwork['name']!r} is in the network {last(subnetwork['network'])!r}"
            yield invalid_option(f"{message}, not in {network['name']!r}.")
        if network.get("autoCreateSubnetworks") is False and shape.subnetwork is None:
            region = region_of(zone)
            choices = sorted(last(each) for each in network.get("subnetworks", ()) if f"/regions/{region}/" in each)
            hint = f"In {region} it has {', '.join(choices[:8]) or 'none'}."
            yield invalid_option(f"The network {network['name']!r} is in custom mode, so subnetwork is needed.", hint)

    def _taken_devices(self, plan: Plan) -> Iterator[Problem]:
        if plan.instance is None:
            return
        devices = {each["deviceName"]: last(each["source"]) for each in data_devices_of(plan.instance.raw)}
        for step in plan.steps:
            if step.part and step.slot in devices and step.action in (Action.CREATE, Action.ATTACH):
                ours = step.target.name if step.target else self.names.of(plan.spec, step.part)
                if devices[step.slot] != ours:
                    message = f"The device name {step.slot!r} is taken by the disk {devices[step.slot]!r}."
                    hint = "That disk was not made for this data volume. Give the volume another name, or leave it out."
                    yield Problem(plan.spec.name, Stage.PREFLIGHT, Fault(Code.CONFLICT, message, hint))

    def _warn_of_unread_user_data(self, shape: Shape) -> None:
        if shape.first_metadata.get(USER_DATA_KEY) and shape.image and shape.image.project in _WITHOUT_CLOUD_INIT:
            self.client.wire.warnings.add(
                f"The images of {shape.image.project} have no cloud-init, so nothing will run user_data. "
                "Put a script in metadata, under the key startup-script, or use an image with cloud-init (Ubuntu)."
            )

    def _namesakes(self, specs: Mapping[str, Spec]) -> list[Row]:
        """The instances that have these names in other zones."""
        try:
            pages = self.client.pages("instances.aggregatedList", filter=one_of("name", specs)) if specs else []
            unread = [last(scope) for page in pages for scope in page.get("unreachables", ())]
        except CloudError:
            pages, unread = [], ["other zones"]
        scopes = [each for page in pages for each in page.get("items", {}).items()]
        unread += [last(name) for name, scope in scopes if incomplete("instances", scope)]
        if unread or any(incomplete("instances", page) for page in pages):
            self.client.wire.warnings.add(
                f"The instances in {some_of(sorted(set(unread))) or 'other zones'} could not be listed, "
                "so it is unknown whether these names are in use there."
            )
        rows = (row for _name, scope in scopes for row in scope.get("instances", ()))
        return [row for row in rows if row["name"] in specs and last(row["zone"]) != specs[row["name"]].location]

    def _warn_of_second_instances(self, namesakes: list[Row]) -> None:
        ours = [row for row in namesakes if (mark := of_instance(row)) and mark.deployment == self.deployment]
        if places := [f"{row['name']} in {last(row['zone'])}" for row in ours]:
            self.client.wire.warnings.add(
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
            self.client.wire.warnings.add(
                "The project could not be read, so its global quotas and its DNS setting were not checked first."
            )
        return project


def _dns_conflicts(namesakes: list[Row], specs: Mapping[str, Spec]) -> Iterator[Problem]:
    for row in namesakes:
        if not _asks_for_zonal_dns(specs[row["name"]].shape.first_metadata):
            zone = last(row["zone"])
            message = f"An instance of this name is in {zone}, and the project's global DNS allows no second one."
            hint = "Choose another name or that zone, or move the project to zonal DNS."
            yield Problem(row["name"], Stage.PREFLIGHT, Fault(Code.CONFLICT, message, hint))


def _asks_for_zonal_dns(metadata: Mapping[str, str | None]) -> bool:
    return any(key.lower() == "vmdnssetting" and "zonal" in (value or "").lower() for key, value in metadata.items())
