# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The writes to something that exists.

Linode has no conditional requests, and a list may be behind. So where acting on old news would do harm, the resource
is read by id first. Before a delete or a detach, the engine has done that.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ..._engine.model.errors import CloudError, Code, Effect, ErrorDetail
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Attachment, Instance, Kind, Resource
from ..._engine.model.plan import Difference
from ..._engine.provider.interface import WriteResult
from .attachments import PATHS, holders_of
from .catalog import Catalog
from .client import FIREWALLS, IPS, RESERVED_IPS, Client, Row
from .errors import before_writing
from .firewalls import Gap, Guards, exposure_warning, has_own_interfaces
from .marks import is_mark_tag, mark_in, tags_of, user_tags
from .template import Template

_OVERTAKEN = ErrorDetail(Code.CONFLICT, "Someone else changed the resource after it was listed.")


class Changer:
    def __init__(self, client: Client, catalog: Catalog, guards: Guards) -> None:
        self._client = client
        self._catalog = catalog
        self._guards = guards
        self._removed_firewalls: dict[int, Row] = {}  # By interface.

    def attach(self, attachment: Attachment, instance: Instance) -> WriteResult:
        if attachment.kind is Kind.VOLUME:
            return self._send("post", f"{_path(attachment)}/attach", {"linode_id": int(instance.id)})
        if not has_own_interfaces(instance.raw.row):
            body = {"type": "ipv4", "public": True, "address": attachment.id}
            return self._send("post", f"{_path(instance)}/ips", body)
        # Only this request is documented for Linode interfaces. It would take the address from whichever has it.
        self._confirm(attachment, lambda row: set(holders_of(row)) <= {instance.id})
        assignment = {"address": attachment.id, "linode_id": int(instance.id)}
        return self._send("post", f"{IPS}/assign", {"region": instance.location, "assignments": [assignment]})

    def detach(self, attachment: Attachment, instance: Instance) -> WriteResult:
        if attachment.kind is Kind.ADDRESS:
            return self._send("delete", f"{_path(instance)}/ips/{attachment.id}")
        return self._send("post", f"{_path(attachment)}/detach")

    def delete(self, resource: Resource) -> WriteResult:
        if resource.kind is Kind.ADDRESS:
            return self._send("delete", f"{RESERVED_IPS}/{resource.id}")
        return self._send("delete", _path(resource))

    def set_mark(self, resource: Resource, mark: Mark) -> WriteResult:
        row = self._confirm(resource, lambda row: mark_in(row["tags"]) in (resource.mark, mark))
        return self._send("put", _path(resource), {"tags": [*user_tags(row["tags"]), *tags_of(mark)]})

    def set_power(self, instance: Instance, running: bool) -> WriteResult:
        return self._send("post", f"{_path(instance)}/{'boot' if running else 'shutdown'}")

    def update(self, template: Template, instance: Instance, difference: Difference) -> WriteResult:
        path = _path(instance)
        match difference.option:
            case "tags":
                mark_tags = filter(is_mark_tag, self._confirm(instance, lambda row: True)["tags"])
                return self._send("put", path, {"tags": [*difference.wanted, *mark_tags]})
            case "private_ip":
                return self._send("post", f"{path}/ips", {"type": "ipv4", "public": False})
            case "backups_enabled":
                return self._send("post", f"{path}/backups/enable")
            case _:
                return self._guard(instance, difference.payload, self._catalog.number(template, "firewall"))

    def _guard(self, instance: Instance, gap: Gap, firewall: int | None) -> WriteResult:
        self._guards.expect_change(int(instance.id))
        if gap.interface_id is None:
            return self._send("put", f"{_path(instance)}/firewalls", {"firewall_ids": [firewall]})
        # An interface has room for one firewall. Both halves are sent at once, to keep it unprotected only briefly.
        if gap.firewall:
            self._remove_firewall(instance, gap.interface_id, gap.firewall)
        device = {"type": "linode_interface", "id": gap.interface_id}
        try:
            return self._add_firewall(instance, device, firewall)
        except CloudError as error:
            if old := self._removed_firewalls.get(gap.interface_id):
                raise self._put_back(instance, device, old, error) from error
            raise

    def _remove_firewall(self, instance: Instance, interface_id: int, firewall: Row) -> None:
        with before_writing():
            path = self._guards.device_path(firewall["id"], interface_id)
        if path is None:
            raise CloudError(_OVERTAKEN, Effect.BUSY)
        self._removed_firewalls[interface_id] = firewall
        self._client.executor.warnings.add(exposure_warning(instance.name))
        try:
            self._send("delete", path)
        except CloudError as error:
            if error.effect is not Effect.OUTCOME_UNKNOWN:
                self._client.executor.warnings.discard(exposure_warning(instance.name))
            raise

    def _add_firewall(self, instance: Instance, device: Row, firewall: int | None) -> WriteResult:
        write_result = self._send("post", f"{FIREWALLS}/{firewall}/devices", device)
        self._client.executor.warnings.discard(exposure_warning(instance.name))
        return write_result

    def _put_back(self, instance: Instance, device: Row, old: Row, cause: CloudError) -> CloudError:
        """Returns the error to report for the new firewall."""
        effect, outcome = cause.effect, f"The firewall {old['label']!r} was put back."
        try:
            self._add_firewall(instance, device, old["id"])
        except CloudError:
            outcome = f"The firewall {old['label']!r} was removed and could not be put back: the instance is exposed."
            if effect is Effect.REFUSED:  # Something did change, and another try may still protect the instance.
                effect = Effect.OUTCOME_UNKNOWN
        message = f"{outcome} Adding the new firewall failed: {cause.detail.message}"
        return CloudError(replace(cause.detail, message=message), effect, cause.retry_after)

    def _confirm(self, resource: Resource, is_as_listed: Callable[[Row], bool]) -> Row:
        with before_writing():
            row: Row = self._client.get(_path(resource))
        if not is_as_listed(row):
            raise CloudError(_OVERTAKEN, Effect.BUSY)
        return row

    def _send(self, method: str, path: str, body: Row | None = None) -> WriteResult:
        self._client.write(method, path, body)
        return WriteResult()


def _path(resource: Resource) -> str:
    return f"{PATHS[resource.kind]}/{resource.id}"
