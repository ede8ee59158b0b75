# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Compute Engine, as the engine drives it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..._engine.model.capabilities import Capabilities, Timing
from ..._engine.model.desired import DesiredAttachment, DesiredInstance
from ..._engine.model.errors import CloudError, InstanceError
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Attachment, Instance, Kind, ObservedState, Resource, Status
from ..._engine.model.plan import Difference, IncludedAttachment, Plan
from ..._engine.provider.interface import AddError, Group, RequestExecutor, Scope, Session, WriteResult
from ..._engine.provider.legacy import legacy_session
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
from .options import TEMPLATE_OPTIONS
from .preflight import Preflight
from .reading import COLLECTIONS, Reader
from .resources import without_secrets
from .template import Template, read_template, read_zone
from .writes import Writer


class Gce:
    capabilities = Capabilities(
        rule=GCE,
        id_pattern=r"[0-9]{1,20}",
        library="google-api-python-client",
        template_options=frozenset(TEMPLATE_OPTIONS),
        text_mappings=frozenset({"labels", "metadata"}),
        exclusive_options=(frozenset({"image", "image_family"}),),
        timing={Kind.ADDRESS: Timing.BEFORE, Kind.VOLUME: Timing.WITH},
    )

    def __init__(self, params: Mapping[str, Any]) -> None:
        self._params = params
        self._unasked_kinds: set[Kind] = set()
        self._compares_families = self._compares_custom_types = False
        self._run: str | None = None  # Known once this run has sent a create.

    def read_location(self, options: Mapping[str, Any], add_error: AddError) -> str:
        for detail in connection_faults(self._params):
            add_error(detail)
        return read_zone(options, add_error)

    def read_template(self, group: Group, add_error: AddError) -> Template:
        return read_template(group, (self._params.get("project") or "").strip(), add_error)

    def connect(self, executor: RequestExecutor, to_launch: Sequence[DesiredInstance]) -> Session:
        return legacy_session(self, executor, to_launch)

    def log_in(self, executor: RequestExecutor) -> str:
        client = self._client = Client(self._params, executor)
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
                self._client.executor.warnings.add(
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

    def poll(self, operations: Sequence[Any]) -> Mapping[Any, CloudError | None]:
        return self._operations.poll(operations)

    def resolve(self, desired_instances: Sequence[DesiredInstance]) -> None:
        templates: set[Template] = {desired.template for desired in desired_instances}
        self._unasked_kinds = set(self.capabilities.timing) - {
            desired_attachment.kind for desired in desired_instances for desired_attachment in desired.attachments
        }
        self._compares_families = any(
            template.image and template.image.collection == FAMILIES for template in templates
        )
        types = (template.machine_type.name for template in templates if template.machine_type)
        self._compares_custom_types = any(map(machines.is_custom, types))
        self._catalog.load(
            link for template in templates for link in (*template.instance_links, *template.volume_types.values())
        )

    def check(self, plans: Sequence[Plan], listed: Sequence[Resource], predict: bool) -> Iterable[InstanceError]:
        return self._preflight.errors(plans, predict)

    def compare(self, desired: DesiredInstance, instance: Instance, observed: ObservedState) -> Iterable[Difference]:
        boot_disk = self._reader.boot_disk(instance)
        comparison = Comparison(self._catalog, desired.template, instance, boot_disk, observed, self._client.project)
        differences = comparison.differences()
        # One that is still being built has no boot disk to read yet, and one that this run made is as it was asked for.
        if instance.status is not Status.BUILDING and not marks.is_of_run(instance, self._run):
            self._client.executor.warnings.update(
                f"{option} could not be compared, because the resource that it refers to could not be read."
                for option in comparison.unknown
            )
        return differences

    def is_copy(self, desired: DesiredInstance, volume: Attachment) -> bool:
        return is_copy(desired, volume, self._params["deployment"])

    def details(self, instance: Instance) -> Mapping[str, Any]:
        return without_secrets(instance.raw)

    def create_instance(
        self, desired: DesiredInstance, mark: Mark, included: Sequence[IncludedAttachment], token: str
    ) -> WriteResult:
        body = self._bodies.instance(desired, mark, included, token)
        return self._writer.insert(Kind.INSTANCE, desired.location, body, token)

    def create_attachment(
        self,
        desired: DesiredInstance,
        desired_attachment: DesiredAttachment,
        mark: Mark,
        instance: Instance | None,
        token: str,
    ) -> WriteResult:
        if desired_attachment.kind is Kind.ADDRESS:
            body = self._bodies.address(desired, desired_attachment, mark, instance)
        else:
            usual_type = attachable_type(instance, self._reader.boot_disk(instance)) if instance else None
            body = self._bodies.disk(desired, desired_attachment, mark, usual_type)
        return self._writer.insert(desired_attachment.kind, desired.location, body, token)

    def attach(
        self,
        desired: DesiredInstance,
        desired_attachment: DesiredAttachment,
        attachment: Attachment,
        instance: Instance,
        token: str,
    ) -> WriteResult:
        return self._writer.attach(desired_attachment, attachment, instance, token)

    def detach(self, attachment: Attachment, instance: Instance, token: str) -> WriteResult:
        return self._writer.detach(attachment, instance, token)

    def delete(self, resource: Resource, token: str) -> WriteResult:
        return self._writer.delete(resource, token)

    def set_mark(self, resource: Resource, mark: Mark, token: str) -> WriteResult:
        return self._writer.set_mark(resource, mark, token)

    def set_power(self, instance: Instance, running: bool, token: str) -> WriteResult:
        return self._writer.set_power(instance, running, token)

    def update(self, desired: DesiredInstance, instance: Instance, difference: Difference, token: str) -> WriteResult:
        return self._writer.update(desired, instance, difference, token)
