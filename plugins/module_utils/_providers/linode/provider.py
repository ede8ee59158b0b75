# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Linode, as the engine sees it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..._engine.model.capabilities import Rate, Timing, Traits
from ..._engine.model.desired import Part, Spec
from ..._engine.model.errors import CloudError, Problem
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Attachment, Instance, Kind, Resource, View
from ..._engine.model.plan import Action, Difference, Fitting, Plan
from ..._engine.provider.interface import Complain, Group, Receipt, Scope
from ..._engine.requests.executor import Wire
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
from .options import SHAPE
from .preflight import check
from .template import Shape, read_region, read_shape

_ID = re.compile(r"[0-9]+(?:\.[0-9]+)*")


class Linode:
    traits = Traits(
        rule=LINODE,
        id_pattern=r"[0-9]{1,18}",
        library="linode-api4",
        shape_options=frozenset(SHAPE),
        word_options=frozenset({"tags", "authorized_users"}),
        text_mappings=frozenset({"stackscript_data"}),
        timing={Kind.ADDRESS: Timing.BEFORE, Kind.VOLUME: Timing.BESIDE},
        # An address has no label, and nothing promises that a volume's is unique.
        twinnable=frozenset({Kind.ADDRESS, Kind.VOLUME}),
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

    def read_location(self, options: Mapping[str, Any], complain: Complain) -> str:
        return read_region(options, complain)

    def read_shape(self, group: Group, complain: Complain) -> Shape:
        return read_shape(group, complain)

    def connect(self, wire: Wire) -> str:
        client = Client(self._params, wire)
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

    def poll(self, jobs: Sequence[Any]) -> Mapping[Any, CloudError | None]:
        """No reply of Linode's names a job. Failures are read from the events, with the resource."""
        return {}

    def resolve(self, specs: Sequence[Spec]) -> None:
        self._is_launch = True
        shapes = {spec.shape for spec in specs}
        self._catalog.load(shapes, COMPARED)
        for shape in shapes:
            self._catalog.warn_if_unread(shape, "firewall", "it is not known whether it is enabled")
            if row := self._catalog.row(shape, "firewall"):
                self._guards.warn_if_disabled(row)
        self._attachments.wanted = {part.kind for spec in specs for part in spec.parts}
        self._instances.wanted_firewalls = {
            (spec.location, spec.name): firewall
            for spec in specs
            if (firewall := self._catalog.id(spec.shape, "firewall"))
        }

    def check(self, plans: Sequence[Plan], listed: Sequence[Resource], predict: bool) -> Iterable[Problem]:
        return check(self._catalog, self._instances, plans, predict)

    def compare(self, spec: Spec, instance: Instance, view: View) -> Iterable[Difference]:
        has_reserved_ip = any(each.kind is Kind.ADDRESS and instance.id in each.holders for each in view.attachments)
        return compare(self._catalog, spec.shape, instance.raw, has_reserved_ip)

    def is_copy(self, spec: Spec, volume: Attachment) -> bool:
        return volume.mark is not None and volume.name not in volume_labels(spec, volume.mark)

    def details(self, instance: Instance) -> Mapping[str, Any]:
        return dict(instance.raw.row)

    def create_instance(self, spec: Spec, mark: Mark, fittings: Sequence[Fitting], token: str) -> Receipt:
        return self._creator.instance(spec, mark, fittings)

    def create_part(self, spec: Spec, part: Part, mark: Mark, instance: Instance | None, token: str) -> Receipt:
        if part.kind is Kind.ADDRESS:
            return self._creator.address(spec, mark)
        return self._creator.volume(spec, part, mark, instance)

    def attach(self, spec: Spec, part: Part, attachment: Attachment, instance: Instance, token: str) -> Receipt:
        return self._changer.attach(attachment, instance)

    def detach(self, attachment: Attachment, instance: Instance, token: str) -> Receipt:
        return self._changer.detach(attachment, instance)

    def delete(self, resource: Resource, token: str) -> Receipt:
        return self._changer.delete(resource)

    def set_mark(self, resource: Resource, mark: Mark, token: str) -> Receipt:
        return self._changer.set_mark(resource, mark)

    def set_power(self, instance: Instance, running: bool, token: str) -> Receipt:
        return self._changer.set_power(instance, running)

    def update(self, spec: Spec, instance: Instance, difference: Difference, token: str) -> Receipt:
        return self._changer.update(spec.shape, instance, difference)
