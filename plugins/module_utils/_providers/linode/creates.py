# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The writes that make something. Each carries its mark, because Linode has no idempotency key."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Sequence

from ..._engine.model.desired import DesiredAttachment, DesiredInstance
from ..._engine.model.errors import CloudError, Code, Effect, ErrorDetail
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Instance, Kind
from ..._engine.model.plan import IncludedAttachment
from ..._engine.provider.interface import WriteResult
from ..._names.derive import LINODE_VOLUME, NAME_ATTEMPTS, derive_name
from .attachments import holders_of
from .catalog import Catalog
from .client import INSTANCES, RESERVED_IPS, TAGS, VOLUMES, Row
from .errors import before_writing
from .instances import Instances
from .listing import Lister
from .marks import mark_in, tags_of
from .networking import Layout, layouts, network_fields
from .template import Template


def volume_labels(desired: DesiredInstance, mark: Mark) -> Iterator[str]:
    for attempt in range(NAME_ATTEMPTS):
        yield derive_name(
            LINODE_VOLUME, desired.name, mark.volume_name or "", salt=f"{mark.deployment}/{desired.location}/{attempt}"
        )


class Creator:
    def __init__(self, lister: Lister, catalog: Catalog, instances: Instances) -> None:
        self._lister = lister
        self._client = lister.client
        self._catalog = catalog
        self._instances = instances
        self._ruled_out: set[tuple[Template, Layout]] = set()
        self._taken_labels: set[str] = set()

    def instance(self, desired: DesiredInstance, mark: Mark, included: Sequence[IncludedAttachment]) -> WriteResult:
        template: Template = desired.template
        layout, *others = (each for each in layouts(self._catalog, template) if (template, each) not in self._ruled_out)
        reserved = next(
            (each.existing.id for each in included if each.existing and each.desired_attachment.kind is Kind.ADDRESS),
            None,
        )
        firewall, subnet = (self._catalog.number(template, option) for option in ("firewall", "vpc_subnet"))
        body = {
            "label": desired.name,
            "tags": [*(template.tags or ()), *tags_of(mark)],
            **self._shape_fields(template),
            **network_fields(layout, firewall, subnet, reserved),
        }
        try:
            reply = self._client.write("post", INSTANCES, {key: value for key, value in body.items() if value})
        except CloudError as error:
            if error.effect is Effect.OUTCOME_UNKNOWN:
                self._instances.search_by_mark(desired)
            if others and error.effect is Effect.REFUSED and layout.is_ruled_out_by(error.detail):
                self._ruled_out.add((template, layout))
                raise CloudError(error.detail, Effect.BUSY) from error
            raise
        if reply["label"] != desired.name:
            self._instances.search_by_mark(desired)
        return WriteResult(str(reply["id"]))

    def address(self, desired: DesiredInstance, mark: Mark) -> WriteResult:
        reply = self._client.write("post", RESERVED_IPS, {"region": desired.location, "tags": tags_of(mark)})
        address = reply["address"]
        try:
            # Linode's reference says that an address takes only tags that exist. This request makes and applies one.
            for tag in set(tags_of(mark)) - set(map(str.lower, reply["tags"])):
                self._client.write("post", TAGS, {"label": tag, "reserved_ipv4_addresses": [address]})
        except CloudError as error:
            self._release_unmarked(address, error)
        return WriteResult(address)

    def _release_unmarked(self, address: str, cause: CloudError) -> None:
        """No later task would find the address. If it stays, the engine must still learn its id."""
        try:
            self._client.write("delete", f"{RESERVED_IPS}/{address}")
        except CloudError:
            self._client.executor.warnings.add(
                f"The reserved address {address} did not take its ownership mark, and could not be released. "
                "It is billed until you release it."
            )
            return
        message = f"A new reserved address did not take its ownership mark, and was released: {cause.detail.message}"
        detail = ErrorDetail(
            cause.detail.code, message, "To tag an address afterwards, the token needs account:read_write."
        )
        raise CloudError(
            detail, Effect.BUSY if cause.effect is Effect.OUTCOME_UNKNOWN else cause.effect, cause.retry_after
        )

    def volume(
        self, desired: DesiredInstance, desired_attachment: DesiredAttachment, mark: Mark, instance: Instance | None
    ) -> WriteResult:
        label = next(each for each in volume_labels(desired, mark) if each not in self._taken_labels)
        body = {"label": label, "region": desired.location, "size": desired_attachment.size, "tags": tags_of(mark)}
        try:
            reply = self._client.write("post", VOLUMES, body)
        except CloudError as error:
            if error.detail.code is Code.CONFLICT and self._is_anothers(label, mark, instance):
                self._taken_labels.add(label)
                raise CloudError(error.detail, Effect.BUSY) from error
            raise
        return WriteResult(str(reply["id"]))

    def _is_anothers(self, label: str, wanted: Mark, instance: Instance | None) -> bool:
        """Not so if the label's volume will serve: an earlier try, or a rival run, made it for this very purpose."""

        def serves(row: Row) -> bool:
            mark = mark_in(row["tags"])
            purpose = mark and (mark.deployment, mark.owner, mark.volume_name)
            is_free = set(holders_of(row)) <= {instance and instance.id}
            return is_free and purpose == (wanted.deployment, wanted.owner, wanted.volume_name)

        with before_writing():
            rows = self._lister.matching(VOLUMES, [{"label": label}])
        return any(row["label"].lower() == label and not serves(row) for row in rows)

    def _shape_fields(self, template: Template) -> Row:
        group = self._catalog.number(template, "placement_group")
        return {
            "region": template.region,
            "type": self._catalog.id(template, "type"),
            "image": self._catalog.id(template, "image"),
            "booted": True,
            "authorized_keys": template.authorized_keys,
            "authorized_users": template.authorized_users,
            "root_pass": template.root_pass,
            "private_ip": template.private_ip,
            "metadata": template.user_data and {"user_data": base64.b64encode(template.user_data.encode()).decode()},
            "stackscript_id": template.stackscript_id,
            "stackscript_data": template.stackscript_data,
            "backups_enabled": template.backups_enabled,
            "disk_encryption": template.disk_encryption,
            "placement_group": group and {"id": group},
        }
