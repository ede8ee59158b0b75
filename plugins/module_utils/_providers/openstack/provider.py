# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""OpenStack, as the engine's Provider."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..._engine.model.capabilities import Capabilities, Timing
from ..._engine.model.desired import DesiredAttachment, DesiredInstance
from ..._engine.model.errors import CloudError, InstanceError
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Attachment, Instance, Kind, ObservedState, Resource
from ..._engine.model.plan import Difference, IncludedAttachment, Plan
from ..._engine.provider.interface import AddError, Group, RequestExecutor, Scope, Session, WriteResult
from ..._engine.provider.legacy import legacy_session
from ..._names.derive import OPENSTACK_VOLUME, derive_name
from ..._names.rules import OPENSTACK
from . import updates
from .catalog import Catalog
from .client import COMPUTE, NETWORK, VOLUME, Client
from .create import create_request, data_volume_zone
from .floating import FloatingIps
from .marks import SERVER_KEY, volume_metadata
from .options import TEMPLATE_OPTIONS
from .preflight import Preflight
from .reading import Reading, without_secrets
from .template import ServerTemplate, read_template, without_declined_pools

WAKE_ACTIONS = {"PAUSED": "unpause", "SUSPENDED": "resume", "SHELVED": "unshelve", "SHELVED_OFFLOADED": "unshelve"}
PLACES = {
    Kind.INSTANCE: (COMPUTE, "/servers"),
    Kind.ADDRESS: (NETWORK, "/floatingips"),
    Kind.VOLUME: (VOLUME, "/volumes"),
}


def _volume_name(desired: DesiredInstance, mark: Mark) -> str:
    return derive_name(OPENSTACK_VOLUME, desired.name, mark.volume_name or "", salt=mark.deployment)


class OpenStack:
    capabilities = Capabilities(
        rule=OPENSTACK,
        id_pattern=r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
        library="openstacksdk",
        template_options=frozenset(TEMPLATE_OPTIONS),
        word_options=frozenset({"security_groups", "tags", "floating_ip_pools"}),
        text_mappings=frozenset({"metadata"}),
        exclusive_options=(frozenset({"network", "nics"}),),
        timing={Kind.ADDRESS: Timing.AFTER, Kind.VOLUME: Timing.BESIDE},
        # Not addresses: each is bound as it is made, and Neutron gives a port only one.
        duplicable=frozenset({Kind.INSTANCE, Kind.VOLUME}),
    )

    def __init__(self, params: Mapping[str, Any]) -> None:
        self._params = params

    def read_location(self, options: Mapping[str, Any], add_error: AddError) -> str:
        return ""

    def read_template(self, group: Group, add_error: AddError) -> ServerTemplate:
        return read_template(without_declined_pools(group, self._params), add_error)

    def connect(self, executor: RequestExecutor, to_launch: Sequence[DesiredInstance]) -> Session:
        return legacy_session(self, executor, to_launch)

    def log_in(self, executor: RequestExecutor) -> str:
        self._client = Client(self._params, executor)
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

    def poll(self, operations: Sequence[Any]) -> Mapping[Any, CloudError | None]:
        return {}  # OpenStack has no jobs: an outcome shows on the resource itself.

    def resolve(self, desired_instances: Sequence[DesiredInstance]) -> None:
        self._reading.expect(desired_instances)
        self._floating.expect(desired_instances)
        self._catalog.load(desired_instances)

    def check(self, plans: Sequence[Plan], listed: Sequence[Resource], predict: bool) -> Iterable[InstanceError]:
        return Preflight(self._client, self._catalog, self._reading, self._floating, predict).errors(plans)

    def compare(self, desired: DesiredInstance, instance: Instance, observed: ObservedState) -> Iterable[Difference]:
        return updates.compare(desired, instance, observed, self._catalog, self._reading)

    def is_copy(self, desired: DesiredInstance, volume: Attachment) -> bool:
        has_source = any(volume.raw.get(source) for source in ("source_volid", "snapshot_id", "backup_id"))
        return has_source or (volume.mark is not None and volume.name != _volume_name(desired, volume.mark))

    def details(self, instance: Instance) -> Mapping[str, Any]:
        return without_secrets(instance.raw)

    def create_instance(
        self, desired: DesiredInstance, mark: Mark, included: Sequence[IncludedAttachment], token: str
    ) -> WriteResult:
        # Volumes are attached afterwards: Nova cannot mark one that it makes, and a twin must not get a kept one.
        request = create_request(desired.name, desired.template, mark, self._catalog, self._client.microversion)
        return WriteResult(self._client.write(COMPUTE, "POST", "/servers", request)["server"]["id"])

    def create_attachment(
        self,
        desired: DesiredInstance,
        desired_attachment: DesiredAttachment,
        mark: Mark,
        instance: Instance | None,
        token: str,
    ) -> WriteResult:
        if desired_attachment.kind is Kind.ADDRESS and instance:
            return self._floating.provide(desired, mark, instance)
        volume = {
            "name": _volume_name(desired, mark),
            "size": desired_attachment.size,
            "metadata": volume_metadata(mark),
        }
        if desired_attachment.type:
            volume["volume_type"] = self._catalog.volume_type(desired_attachment.type)["id"]
        if zone := data_volume_zone(desired.template, instance, self._catalog):
            volume["availability_zone"] = zone
        return WriteResult(self._client.write(VOLUME, "POST", "/volumes", {"volume": volume})["volume"]["id"])

    def attach(
        self,
        desired: DesiredInstance,
        desired_attachment: DesiredAttachment,
        attachment: Attachment,
        instance: Instance,
        token: str,
    ) -> WriteResult:
        if attachment.kind is Kind.ADDRESS:
            return self._floating.bind(desired, attachment.raw, instance, attachment.mark)
        body = {"volumeAttachment": {"volumeId": attachment.id}}
        self._client.write(COMPUTE, "POST", f"/servers/{instance.id}/os-volume_attachments", body)
        return WriteResult()

    def detach(self, attachment: Attachment, instance: Instance, token: str) -> WriteResult:
        if attachment.kind is Kind.ADDRESS:
            return self._floating.unbind(attachment.raw)
        self._client.write(COMPUTE, "DELETE", f"/servers/{instance.id}/os-volume_attachments/{attachment.id}")
        return WriteResult()

    def delete(self, resource: Resource, token: str) -> WriteResult:
        if resource.health_error and resource.raw["status"] == "in-use":  # A soft-deleted server has it.
            raise CloudError(resource.health_error)
        service, path = PLACES[resource.kind]
        # Neutron deletes an address even while it is bound: the revision says that it is still as free as we saw it.
        self._client.write(service, "DELETE", f"{path}/{resource.id}", revision=resource.raw.get("revision_number"))
        self._reading.lost_marks.remove(resource.id)
        return WriteResult()

    def set_mark(self, resource: Resource, mark: Mark, token: str) -> WriteResult:
        service, path = PLACES[resource.kind]
        metadata = {SERVER_KEY: mark.text()} if resource.kind is Kind.INSTANCE else volume_metadata(mark)
        self._client.write(service, "POST", f"{path}/{resource.id}/metadata", {"metadata": metadata})
        return WriteResult()

    def set_power(self, instance: Instance, running: bool, token: str) -> WriteResult:
        action = WAKE_ACTIONS.get(instance.raw["status"], "os-start") if running else "os-stop"
        self._client.write(COMPUTE, "POST", f"/servers/{instance.id}/action", {action: None})
        return WriteResult()

    def update(self, desired: DesiredInstance, instance: Instance, difference: Difference, token: str) -> WriteResult:
        if difference.option == "security_groups":
            self._reading.watch_ports(instance.id)
        updates.update(self._client, instance.id, difference)
        return WriteResult()
