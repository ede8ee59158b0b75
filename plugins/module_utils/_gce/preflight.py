# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""All that is known to fail, found before the first write."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from .._engine.errors import CloudError, Code, Fault, Problem, Stage, invalid_option
from .._engine.model import Kind
from .._engine.steps import Action, Plan
from .catalog import Catalog, is_retired
from .client import Client
from .filters import one_of
from .links import last, path_of, region_of
from .marks import metadata_of
from .naming import PartNames
from .quotas import read_if_possible, shortfalls
from .resources import data_devices_of
from .rules import first_volume_faults
from .shape import Shape

_PROJECT_WIDE_NAMES = ("GLOBAL_DEFAULT", "ZONAL_DEFAULT")


@dataclass
class Preflight:
    client: Client
    catalog: Catalog
    names: PartNames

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
        if predict and (creating or parts):
            project = read_if_possible(self.client, "projects.get", fields="kind,quotas,vmDnsSetting")
            yield from shortfalls(self.client, self.catalog, project, plans)
            namesakes = list(self._namesakes(creating)) if project.get("vmDnsSetting") in _PROJECT_WIDE_NAMES else []
            if namesakes and not self._has_left_global_dns():
                yield from namesakes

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

    def _namesakes(self, plans: Sequence[Plan]) -> Iterator[Problem]:
        specs = (plan.spec for plan in plans)
        zones = {spec.name: spec.location for spec in specs if not _asks_for_zonal_dns(spec.shape.first_metadata)}
        try:
            pages = self.client.pages("instances.aggregatedList", filter=one_of("name", zones)) if zones else []
        except CloudError:
            return
        scopes = (scope for page in pages for scope in page.get("items", {}).values())
        for row in (row for scope in scopes for row in scope.get("instances", ())):
            zone = last(row["zone"])
            if zones.get(row["name"], zone) != zone:
                message = f"An instance of this name is in {zone}, and the project's global DNS allows no second one."
                hint = "Choose another name or that zone, or move the project to zonal DNS."
                yield Problem(row["name"], Stage.PREFLIGHT, Fault(Code.CONFLICT, message, hint))

    def _has_left_global_dns(self) -> bool:
        """A project moves to zonal DNS through its metadata, and its vmDnsSetting may not show that."""
        project = read_if_possible(self.client, "projects.get", fields="kind,commonInstanceMetadata")
        return _asks_for_zonal_dns(metadata_of({"metadata": project.get("commonInstanceMetadata", {})}))


def _asks_for_zonal_dns(metadata: Mapping[str, str | None]) -> bool:
    return any(key.lower() == "vmdnssetting" and "zonal" in (value or "").lower() for key, value in metadata.items())
