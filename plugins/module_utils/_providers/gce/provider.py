# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Compute Engine, as the engine drives it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..._engine.model.capabilities import Timing, Traits
from ..._engine.model.desired import Part, Spec
from ..._engine.model.errors import CloudError, Problem
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Attachment, Instance, Kind, Resource, Status, View
from ..._engine.model.plan import Difference, Fitting, Plan
from ..._engine.provider.interface import Complain, Group, Receipt, Scope
from ..._engine.requests.executor import Wire
from ..._names.rules import GCE
from . import machines, marks
from .bodies import Bodies, attachable_type
from .catalog import Catalog
from .client import Client
from .compare import Comparison
from .credentials import connection_faults
from .errors import is_forbidden
from .links import FAMILIES, Link
from .naming import PartNames, is_copy
from .operations import Operations
from .options import SHAPE
from .preflight import Preflight
from .reading import COLLECTIONS, Reader
from .resources import without_secrets
from .template import Shape, read_shape, read_zone
from .writes import Writer


class Gce:
    traits = Traits(
        rule=GCE,
        id_pattern=r"[0-9]{1,20}",
        library="google-api-python-client",
        shape_options=frozenset(SHAPE),
        text_mappings=frozenset({"labels", "metadata"}),
        rivals=(frozenset({"image", "image_family"}),),
        timing={Kind.ADDRESS: Timing.BEFORE, Kind.VOLUME: Timing.WITH},
    )

    def __init__(self, params: Mapping[str, Any]) -> None:
        self._params = params
        self._unasked_kinds: set[Kind] = set()
        self._compares_families = self._compares_custom_types = False
        self._run: str | None = None  # Known once this run has sent a create.

    def read_location(self, options: Mapping[str, Any], complain: Complain) -> str:
        for fault in connection_faults(self._params):
            complain(fault)
        return read_zone(options, complain)

    def read_shape(self, group: Group, complain: Complain) -> Shape:
        return read_shape(group, (self._params.get("project") or "").strip(), complain)

    def connect(self, wire: Wire) -> str:
        client = self._client = Client(self._params, wire)
        self._catalog = Catalog(client)
        self._operations = Operations(client)
        self._reader = Reader(client, self._operations)
        self._writer = Writer(client, self._reader)
        names = PartNames(self._reader, self._params["deployment"])
        self._bodies = Bodies(self._catalog, names)
        self._preflight = Preflight(client, self._catalog, names, self._params["deployment"])
        return ""

    def list_instances(self, scope: Scope) -> list[Instance]:
        self._run = scope.run or self._run
        instances = self._reader.instances(scope)
        if self._compares_custom_types:
            self._catalog.load(filter(None, {Link.parse(each.raw["machineType"]) for each in instances}))
        return instances

    def list_attachments(self, scope: Scope, kind: Kind, instances: Sequence[Instance]) -> list[Attachment]:
        try:
            attachments = self._reader.attachments(scope, kind, instances)
        except CloudError as error:
            if kind in self._unasked_kinds and is_forbidden(error):
                # A launch needs no permission for what it does not ask for.
                self._client.wire.warnings.add(
                    f"The {COLLECTIONS[kind][0]} could not be listed, so resources and drift leave them out."
                )
                return []
            raise
        if kind is Kind.VOLUME and self._compares_families:
            sources = {self._reader.boot_disk(each).get("sourceImage", "") for each in instances}
            self._catalog.load(filter(None, map(Link.parse, sources)))
        return attachments

    def get(self, kind: Kind, location: str, resource_id: str) -> Resource | None:
        return self._reader.get(kind, location, resource_id)

    def poll(self, jobs: Sequence[Any]) -> Mapping[Any, CloudError | None]:
        return self._operations.poll(jobs)

    def resolve(self, specs: Sequence[Spec]) -> None:
        shapes: set[Shape] = {spec.shape for spec in specs}
        self._unasked_kinds = set(self.traits.timing) - {part.kind for spec in specs for part in spec.parts}
        self._compares_families = any(shape.image and shape.image.collection == FAMILIES for shape in shapes)
        types = (shape.machine_type.name for shape in shapes if shape.machine_type)
        self._compares_custom_types = any(map(machines.is_custom, types))
        self._catalog.load(link for shape in shapes for link in (*shape.instance_links, *shape.volume_types.values()))

    def check(self, plans: Sequence[Plan], listed: Sequence[Resource], predict: bool) -> Iterable[Problem]:
        return self._preflight.problems(plans, predict)

    def compare(self, spec: Spec, instance: Instance, view: View) -> Iterable[Difference]:
        boot_disk = self._reader.boot_disk(instance)
        comparison = Comparison(self._catalog, spec.shape, instance, boot_disk, view, self._client.project)
        differences = comparison.differences()
        # One that is still being built has no boot disk to read yet, and one that this run made is as it was asked for.
        if instance.status is not Status.BUILDING and not marks.is_of_run(instance, self._run):
            self._client.wire.warnings.update(
                f"{option} could not be compared, because the resource that it refers to could not be read."
                for option in comparison.unknown
            )
        return differences

    def is_copy(self, spec: Spec, volume: Attachment) -> bool:
        return is_copy(spec, volume, self._params["deployment"])

    def details(self, instance: Instance) -> Mapping[str, Any]:
        return without_secrets(instance.raw)

    def create_instance(self, spec: Spec, mark: Mark, fittings: Sequence[Fitting], token: str) -> Receipt:
        body = self._bodies.instance(spec, mark, fittings, token)
        return self._writer.insert(Kind.INSTANCE, spec.location, body, token)

    def create_part(self, spec: Spec, part: Part, mark: Mark, instance: Instance | None, token: str) -> Receipt:
        if part.kind is Kind.ADDRESS:
            body = self._bodies.address(spec, part, mark, instance)
        else:
            usual_type = attachable_type(instance, self._reader.boot_disk(instance)) if instance else None
            body = self._bodies.disk(spec, part, mark, usual_type)
        return self._writer.insert(part.kind, spec.location, body, token)

    def attach(self, spec: Spec, part: Part, attachment: Attachment, instance: Instance, token: str) -> Receipt:
        return self._writer.attach(part, attachment, instance, token)

    def detach(self, attachment: Attachment, instance: Instance, token: str) -> Receipt:
        return self._writer.detach(attachment, instance, token)

    def delete(self, resource: Resource, token: str) -> Receipt:
        return self._writer.delete(resource, token)

    def set_mark(self, resource: Resource, mark: Mark, token: str) -> Receipt:
        return self._writer.set_mark(resource, mark, token)

    def set_power(self, instance: Instance, running: bool, token: str) -> Receipt:
        return self._writer.set_power(instance, running, token)

    def update(self, spec: Spec, instance: Instance, difference: Difference, token: str) -> Receipt:
        return self._writer.update(spec, instance, difference, token)
