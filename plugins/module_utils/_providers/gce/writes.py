# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Every write. Each sends one request, names its target by id, and leaves the operation to be polled."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..._engine.model.desired import DesiredAttachment, DesiredInstance
from ..._engine.model.errors import CloudError, Code, Effect, ErrorDetail
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Attachment, Instance, Kind, Resource
from ..._engine.model.plan import Difference
from ..._engine.provider.fields import merged
from ..._engine.provider.interface import WriteResult
from . import marks
from .bodies import access_config, data_device, metadata_items
from .client import Client
from .errors import with_hint
from .links import Row, path_of
from .operations import Job
from .reading import COLLECTIONS, Reader, place_of
from .resources import access_config_of, data_devices_of, interface_of

_STILL_RESERVED = (
    "This was the instance's own address before it was reserved, so it is not taken from it. "
    "The reservation goes when the instance is deleted with state: absent."
)


@dataclass
class Writer:
    client: Client
    reader: Reader

    def insert(self, kind: Kind, zone: str, body: Row, token: str) -> WriteResult:
        return self._send(kind, zone, "insert", token, body=body)

    def attach(
        self, desired_attachment: DesiredAttachment, attachment: Attachment, instance: Instance, token: str
    ) -> WriteResult:
        if attachment.kind is Kind.VOLUME:
            return self._act(instance, "attachDisk", token, body=data_device(desired_attachment, attachment))
        instance = self._afresh(instance)
        if instance.public_ip == attachment.raw["address"]:
            raise CloudError(ErrorDetail(Code.PROVIDER, "The address does not yet show as in use."), Effect.BUSY)
        if access_config_of(instance.raw):  # An interface has room for only one.
            return replace(self._remove_access(instance, token), again=True)
        return self._add_access(instance, attachment, token)

    def detach(self, attachment: Attachment, instance: Instance, token: str) -> WriteResult:
        if marks.note(attachment.raw, marks.PROMOTED):
            # Giving up the reservation leaves the instance its address, as an ephemeral one again.
            zone, target = attachment.location, attachment.id
            return self._send(Kind.ADDRESS, zone, "delete", token, _STILL_RESERVED, address=target)
        instance = self._afresh(instance)
        if attachment.kind is Kind.ADDRESS and instance.public_ip == attachment.raw["address"]:
            return self._remove_access(instance, token)
        for device in data_devices_of(instance.raw):
            if path_of(device["source"]) == path_of(attachment.raw["selfLink"]):
                return self._act(instance, "detachDisk", token, deviceName=device["deviceName"])
        raise CloudError(
            ErrorDetail(Code.PROVIDER, f"The {attachment.kind.value} does not yet show as free."), Effect.BUSY
        )

    def delete(self, resource: Resource, token: str) -> WriteResult:
        if first := self._clear_the_way(resource, token):
            return replace(first, again=True)
        return self._act(resource, "delete", token)

    def set_mark(self, resource: Resource, mark: Mark, token: str) -> WriteResult:
        if resource.kind is Kind.INSTANCE:
            return self._set_metadata(resource, {marks.KEY: mark.text()}, token)
        return self._set_labels(resource, marks.keep_label(mark), token)

    def set_power(self, instance: Instance, running: bool, token: str) -> WriteResult:
        if not running:
            # An instance with a local SSD does not stop unless it is told what becomes of the data.
            return self._act(instance, "stop", token, discardLocalSsd=False)
        return self._act(instance, "resume" if instance.raw["status"] == "SUSPENDED" else "start", token)

    def update(self, desired: DesiredInstance, instance: Instance, difference: Difference, token: str) -> WriteResult:
        match difference.option:
            case "public_ip":
                return self._add_access(instance, None, token)
            case "tags":
                body = {"items": difference.wanted, "fingerprint": instance.raw["tags"]["fingerprint"]}
                return self._act(instance, "setTags", token, body=body)
            case "labels":
                return self._set_labels(instance, difference.wanted, token)
            case "metadata":
                return self._set_metadata(instance, desired.template.options["metadata"], token)
            case _:
                return self._act(instance, "setDeletionProtection", token, deletionProtection=difference.wanted)

    def _clear_the_way(self, doomed: Resource, token: str) -> WriteResult | None:
        """The write, if any, without which a deletion would take more than it should."""
        if doomed.kind is Kind.INSTANCE:
            for device in data_devices_of(doomed.raw):
                if device.get("autoDelete"):
                    name = device["deviceName"]
                    return self._act(doomed, "setDiskAutoDelete", token, deviceName=name, autoDelete=False)
        elif displaced := marks.note(doomed.raw, marks.REPLACES):
            instance = self.reader.get(Kind.INSTANCE, doomed.location, displaced)
            if instance and not access_config_of(instance.raw):
                return self._add_access(instance, None, token)
        return None

    def _set_labels(self, resource: Resource, changes: Mapping[str, str | None], token: str) -> WriteResult:
        row = resource.raw
        body = {"labels": merged(row.get("labels", {}), changes), "labelFingerprint": row["labelFingerprint"]}
        return self._act(resource, "setLabels", token, body=body)

    def _set_metadata(self, instance: Resource, changes: Mapping[str, str | None], token: str) -> WriteResult:
        items = metadata_items(merged(marks.metadata_of(instance.raw), changes))
        body = {"items": items, "fingerprint": instance.raw["metadata"]["fingerprint"]}
        return self._act(instance, "setMetadata", token, body=body)

    def _add_access(self, instance: Resource, address: Attachment | None, token: str) -> WriteResult:
        nic = interface_of(instance.raw)["name"]
        return self._act(instance, "addAccessConfig", token, networkInterface=nic, body=access_config(address))

    def _remove_access(self, instance: Instance, token: str) -> WriteResult:
        nic, config = interface_of(instance.raw)["name"], access_config_of(instance.raw)["name"]
        return self._act(instance, "deleteAccessConfig", token, networkInterface=nic, accessConfig=config)

    def _afresh(self, instance: Instance) -> Instance:
        """Devices and access configs go by name, which in a list that lags may stand for something else."""
        fresh = self.reader.get(Kind.INSTANCE, instance.location, instance.id)
        if not isinstance(fresh, Instance):
            raise CloudError(ErrorDetail(Code.NOT_FOUND, "The instance is gone."))
        return fresh

    def _act(self, target: Resource, verb: str, token: str, **arguments: Any) -> WriteResult:
        is_generic = verb == "setDeletionProtection" or (verb == "setLabels" and target.kind is Kind.VOLUME)
        parameter = "resource" if is_generic else COLLECTIONS[target.kind][1]
        return self._send(target.kind, target.location, verb, token, None, **arguments, **{parameter: target.id})

    def _send(
        self, kind: Kind, zone: str, verb: str, token: str, conflict_hint: str | None = None, /, **arguments: Any
    ) -> WriteResult:
        [place] = place_of(kind, zone).items()
        try:
            operation = self.client.write(f"{COLLECTIONS[kind][0]}.{verb}", token, **dict([place]), **arguments)
        except CloudError as error:
            raise with_hint(error, conflict_hint) from None
        new_id = operation.get("targetId") if verb == "insert" else None
        return WriteResult(new_id, Job(place, operation["name"], conflict_hint))
