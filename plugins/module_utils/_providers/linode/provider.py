# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Linode, as the engine sees it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..._engine.model.capabilities import Capabilities, Rate, Timing
from ..._engine.model.desired import DesiredAttachment, DesiredInstance
from ..._engine.model.errors import CloudError, InstanceError
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Attachment, Instance, Kind, ObservedState, Resource
from ..._engine.model.plan import Action, Difference, IncludedAttachment, Plan
from ..._engine.provider.interface import AddError, Group, RequestExecutor, Scope, Session, WriteResult
from ..._engine.provider.legacy import legacy_session
from ..._names.rules import LINODE
from .attachments import Attachments
from .catalog import COMPARED, Catalog
from .changes import Changer
from .client import Client
from .compare import compare
from .creates import Creator, volume_labels
from .firewalls import Guards
from .instances import Instances
from .listing import Lister
from .options import TEMPLATE_OPTIONS
from .preflight import check
from .template import Template, read_region, read_template

_ID = re.compile(r"[0-9]+(?:\.[0-9]+)*")


class Linode:
    capabilities = Capabilities(
        rule=LINODE,
        id_pattern=r"[0-9]{1,18}",
        library="linode-api4",
        template_options=frozenset(TEMPLATE_OPTIONS),
        word_options=frozenset({"tags", "authorized_users"}),
        text_mappings=frozenset({"stackscript_data"}),
        timing={Kind.ADDRESS: Timing.BEFORE, Kind.VOLUME: Timing.BESIDE},
        # An address has no label, and nothing promises that a volume's is unique.
        duplicable=frozenset({Kind.ADDRESS, Kind.VOLUME}),
        # Linode's windows are 15, 60 and 30 seconds. The rest allows for requests that travel at different speeds.
        rates={
            (Action.CREATE, Kind.INSTANCE): Rate(20, 15.5),
            (Action.CREATE, Kind.VOLUME): Rate(100, 61),
            (Action.DELETE, Kind.ADDRESS): Rate(5, 31),
        },
    )

    def __init__(self, params: Mapping[str, Any]) -> None:
        self._params = params
        self._is_launch = False
        self._real_regions: set[str] = set()

    def read_location(self, options: Mapping[str, Any], add_error: AddError) -> str:
        return read_region(options, add_error)

    def read_template(self, group: Group, add_error: AddError) -> Template:
        return read_template(group, add_error)

    def connect(self, executor: RequestExecutor, to_launch: Sequence[DesiredInstance]) -> Session:
        return legacy_session(self, executor, to_launch)

    def log_in(self, executor: RequestExecutor) -> str:
        client = Client(self._params, executor)
        lister = Lister(client)
        self._guards = Guards(lister)
        self._catalog = Catalog(lister)
        self._instances = Instances(lister, self._guards)
        self._attachments = Attachments(lister)
        self._creator = Creator(lister, self._catalog, self._instances)
        self._changer = Changer(client, self._catalog, self._guards)
        return ""

    def list_instances(self, scope: Scope) -> list[Instance]:
        instances = self._instances.listed(scope)
        if not (instances or self._is_launch or scope.location in self._real_regions):
            # A mistyped region looks like one where all is gone. A launch learns of it from `check`.
            self._catalog.require_region(scope.location)
        self._real_regions.add(scope.location)
        return instances

    def list_attachments(self, scope: Scope, kind: Kind, instances: Sequence[Instance]) -> list[Attachment]:
        return self._attachments.listed(scope, kind, instances)

    def get(self, kind: Kind, location: str, resource_id: str) -> Resource | None:
        if not _ID.fullmatch(resource_id):  # `undo` can hold any text.
            return None
        found = self._instances.get(resource_id) if kind is Kind.INSTANCE else self._attachments.get(kind, resource_id)
        return found if found and found.location == location else None

    def poll(self, operations: Sequence[Any]) -> Mapping[Any, CloudError | None]:
        """No reply of Linode's names a job. Failures are read from the events, with the resource."""
        return {}

    def resolve(self, desired_instances: Sequence[DesiredInstance]) -> None:
        self._is_launch = True
        templates = {desired.template for desired in desired_instances}
        self._catalog.load(templates, COMPARED)
        for template in templates:
            self._catalog.warn_if_unread(template, "firewall", "it is not known whether it is enabled")
            if row := self._catalog.row(template, "firewall"):
                self._guards.warn_if_disabled(row)
        self._attachments.wanted = {
            desired_attachment.kind for desired in desired_instances for desired_attachment in desired.attachments
        }
        self._instances.wanted_firewalls = {
            (desired.location, desired.name): firewall
            for desired in desired_instances
            if (firewall := self._catalog.id(desired.template, "firewall"))
        }

    def check(self, plans: Sequence[Plan], listed: Sequence[Resource], predict: bool) -> Iterable[InstanceError]:
        return check(self._catalog, self._instances, plans, predict)

    def compare(self, desired: DesiredInstance, instance: Instance, observed: ObservedState) -> Iterable[Difference]:
        has_reserved_ip = any(
            each.kind is Kind.ADDRESS and instance.id in each.attached_to for each in observed.attachments
        )
        return compare(self._catalog, desired.template, instance.raw, has_reserved_ip)

    def is_copy(self, desired: DesiredInstance, volume: Attachment) -> bool:
        return volume.mark is not None and volume.name not in volume_labels(desired, volume.mark)

    def details(self, instance: Instance) -> Mapping[str, Any]:
        return dict(instance.raw.row)

    def create_instance(
        self, desired: DesiredInstance, mark: Mark, included: Sequence[IncludedAttachment], token: str
    ) -> WriteResult:
        return self._creator.instance(desired, mark, included)

    def create_attachment(
        self,
        desired: DesiredInstance,
        desired_attachment: DesiredAttachment,
        mark: Mark,
        instance: Instance | None,
        token: str,
    ) -> WriteResult:
        if desired_attachment.kind is Kind.ADDRESS:
            return self._creator.address(desired, mark)
        return self._creator.volume(desired, desired_attachment, mark, instance)

    def attach(
        self,
        desired: DesiredInstance,
        desired_attachment: DesiredAttachment,
        attachment: Attachment,
        instance: Instance,
        token: str,
    ) -> WriteResult:
        return self._changer.attach(attachment, instance)

    def detach(self, attachment: Attachment, instance: Instance, token: str) -> WriteResult:
        return self._changer.detach(attachment, instance)

    def delete(self, resource: Resource, token: str) -> WriteResult:
        return self._changer.delete(resource)

    def set_mark(self, resource: Resource, mark: Mark, token: str) -> WriteResult:
        return self._changer.set_mark(resource, mark)

    def set_power(self, instance: Instance, running: bool, token: str) -> WriteResult:
        return self._changer.set_power(instance, running)

    def update(self, desired: DesiredInstance, instance: Instance, difference: Difference, token: str) -> WriteResult:
        return self._changer.update(desired.template, instance, difference)
