# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""OpenStack, as the engine's Provider."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..._engine.model.capabilities import Timing, Traits
from ..._engine.model.desired import Part, Spec
from ..._engine.model.errors import CloudError, Problem
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Attachment, Instance, Kind, Resource, View
from ..._engine.model.plan import Difference, Fitting, Plan
from ..._engine.provider.interface import Complain, Group, Receipt, Scope
from ..._engine.requests.executor import Wire
from ..._names.derive import OPENSTACK_VOLUME, derive_name
from ..._names.rules import OPENSTACK
from . import updates
from .catalog import Catalog
from .client import COMPUTE, NETWORK, VOLUME, Client
from .create import create_request, data_volume_zone
from .floating import FloatingIps
from .marks import SERVER_KEY, volume_metadata
from .options import SHAPE
from .preflight import Preflight
from .reading import Reading, without_secrets
from .template import ServerShape, read_shape, without_declined_pools

WAKE_ACTIONS = {"PAUSED": "unpause", "SUSPENDED": "resume", "SHELVED": "unshelve", "SHELVED_OFFLOADED": "unshelve"}
PLACES = {
    Kind.INSTANCE: (COMPUTE, "/servers"),
    Kind.ADDRESS: (NETWORK, "/floatingips"),
    Kind.VOLUME: (VOLUME, "/volumes"),
}


def _volume_name(spec: Spec, mark: Mark) -> str:
    return derive_name(OPENSTACK_VOLUME, spec.name, mark.slot or "", salt=mark.deployment)


class OpenStack:
    traits = Traits(
        rule=OPENSTACK,
        id_pattern=r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
        library="openstacksdk",
        shape_options=frozenset(SHAPE),
        word_options=frozenset({"security_groups", "tags", "floating_ip_pools"}),
        text_mappings=frozenset({"metadata"}),
        rivals=(frozenset({"network", "nics"}),),
        timing={Kind.ADDRESS: Timing.AFTER, Kind.VOLUME: Timing.BESIDE},
        # Not addresses: each is bound as it is made, and Neutron gives a port only one.
        twinnable=frozenset({Kind.INSTANCE, Kind.VOLUME}),
    )

    def __init__(self, params: Mapping[str, Any]) -> None:
        self._params = params

    def read_location(self, options: Mapping[str, Any], complain: Complain) -> str:
        return ""

    def read_shape(self, group: Group, complain: Complain) -> ServerShape:
        return read_shape(without_declined_pools(group, self._params), complain)

    def connect(self, wire: Wire) -> str:
        self._client = Client(self._params, wire)
        self._catalog = Catalog(self._client)
        self._reading = Reading(self._client, self._catalog)
        self._floating = FloatingIps(self._client, self._catalog, self._reading)
        return self._client.region

    def list_instances(self, scope: Scope) -> list[Instance]:
        self._catalog.load(())  # A teardown resolves nothing, yet tells public addresses from private ones.
        return self._reading.instances(scope)

    def list_attachments(self, scope: Scope, kind: Kind, instances: Sequence[Instance]) -> list[Attachment]:
        read = self._reading.addresses if kind is Kind.ADDRESS else self._reading.volumes
        return read(scope, instances)

    def get(self, kind: Kind, location: str, resource_id: str) -> Resource | None:
        return self._reading.get(kind, resource_id)

    def poll(self, jobs: Sequence[Any]) -> Mapping[Any, CloudError | None]:
        return {}  # OpenStack has no jobs: an outcome shows on the resource itself.

    def resolve(self, specs: Sequence[Spec]) -> None:
        self._reading.expect(specs)
        self._floating.expect(specs)
        self._catalog.load(specs)

    def check(self, plans: Sequence[Plan], listed: Sequence[Resource], predict: bool) -> Iterable[Problem]:
        return Preflight(self._client, self._catalog, self._reading, self._floating, predict).problems(plans)

    def compare(self, spec: Spec, instance: Instance, view: View) -> Iterable[Difference]:
        return updates.compare(spec, instance, view, self._catalog, self._reading)

    def is_copy(self, spec: Spec, volume: Attachment) -> bool:
        has_source = any(volume.raw.get(source) for source in ("source_volid", "snapshot_id", "backup_id"))
        return has_source or (volume.mark is not None and volume.name != _volume_name(spec, volume.mark))

    def details(self, instance: Instance) -> Mapping[str, Any]:
        return without_secrets(instance.raw)

    def create_instance(self, spec: Spec, mark: Mark, fittings: Sequence[Fitting], token: str) -> Receipt:
        # Volumes are attached afterwards: Nova cannot mark one that it makes, and a twin must not get a kept one.
        request = create_request(spec.name, spec.shape, mark, self._catalog, self._client.microversion)
        return Receipt(self._client.write(COMPUTE, "POST", "/servers", request)["server"]["id"])

    def create_part(self, spec: Spec, part: Part, mark: Mark, instance: Instance | None, token: str) -> Receipt:
        if part.kind is Kind.ADDRESS and instance:
            return self._floating.provide(spec, mark, instance)
        volume = {
            "name": _volume_name(spec, mark),
            "size": part.size,
            "metadata": volume_metadata(mark),
        }
        if part.type:
            volume["volume_type"] = self._catalog.volume_type(part.type)["id"]
        if zone := data_volume_zone(spec.shape, instance, self._catalog):
            volume["availability_zone"] = zone
        return Receipt(self._client.write(VOLUME, "POST", "/volumes", {"volume": volume})["volume"]["id"])

    def attach(self, spec: Spec, part: Part, attachment: Attachment, instance: Instance, token: str) -> Receipt:
        if attachment.kind is Kind.ADDRESS:
            return self._floating.bind(spec, attachment.raw, instance, attachment.mark)
        body = {"volumeAttachment": {"volumeId": attachment.id}}
        self._client.write(COMPUTE, "POST", f"/servers/{instance.id}/os-volume_attachments", body)
        return Receipt()

    def detach(self, attachment: Attachment, instance: Instance, token: str) -> Receipt:
        if attachment.kind is Kind.ADDRESS:
            return self._floating.unbind(attachment.raw)
        self._client.write(COMPUTE, "DELETE", f"/servers/{instance.id}/os-volume_attachments/{attachment.id}")
        return Receipt()

    def delete(self, resource: Resource, token: str) -> Receipt:
        if resource.fault and resource.raw["status"] == "in-use":  # A soft-deleted server has it.
            raise CloudError(resource.fault)
        service, path = PLACES[resource.kind]
        # Neutron deletes an address even while it is bound: the revision says that it is still as free as we saw it.
        self._client.write(service, "DELETE", f"{path}/{resource.id}", revision=resource.raw.get("revision_number"))
        self._reading.lost_marks.remove(resource.id)
        return Receipt()

    def set_mark(self, resource: Resource, mark: Mark, token: str) -> Receipt:
        service, path = PLACES[resource.kind]
        metadata = {SERVER_KEY: mark.text()} if resource.kind is Kind.INSTANCE else volume_metadata(mark)
        self._client.write(service, "POST", f"{path}/{resource.id}/metadata", {"metadata": metadata})
        return Receipt()

    def set_power(self, instance: Instance, running: bool, token: str) -> Receipt:
        action = WAKE_ACTIONS.get(instance.raw["status"], "os-start") if running else "os-stop"
        self._client.write(COMPUTE, "POST", f"/servers/{instance.id}/action", {action: None})
        return Receipt()

    def update(self, spec: Spec, instance: Instance, difference: Difference, token: str) -> Receipt:
        if difference.option == "security_groups":
            self._reading.watch_ports(instance.id)
        updates.update(self._client, instance.id, difference)
        return Receipt()
