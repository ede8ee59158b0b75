# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The handler for static external addresses."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from string import ascii_lowercase

from ..._engine.model.desired import DesiredAttachment, DesiredInstance
from ..._engine.model.errors import invalid_option
from ..._engine.model.marks import Mark, owner_key
from ..._engine.model.observed import Attachment, Instance, Kind, Resource
from ..._engine.provider.interface import Scope, WriteResult
from ..._engine.provider.lookups import BadReferenceError
from . import marks
from .attachments import Attachments, built
from .links import Row, last_segment
from .resources import access_config_of, interface_of, without_none

# As in us-central1-a, and in the AI zone us-central1-ai1a.
_ZONE_SUFFIXES = [prefix + letter for prefix in ("", "ai1", "ai2", "ai3") for letter in ascii_lowercase]
_STILL_RESERVED = (
    "The instance had this address before it was reserved, so the instance keeps it. "
    "The reservation is released when you delete the instance with state: absent."
)


class Addresses(Attachments):
    kind = Kind.ADDRESS
    collection = "addresses"
    parameter = "address"
    level = "region"

    def list(self, scope: Scope, instances: Sequence[Instance]) -> Sequence[Attachment]:
        zone = scope.location
        if zone is None:
            return self._to_attachments_by_zone(self._everywhere(instances))
        # The zones of a region share its addresses.
        rows = [row for row in self._marked(zone, scope.names) if _marked_zone(row) in (zone, None)]
        marked_ips = {row.get("address") for row in rows}
        other_ips = {each.public_ip for each in built(instances) if each.public_ip} - marked_ips
        return self._to_attachments(zone, rows + self.matching(zone, "address", other_ips))

    def _find_source(self, zone: str, source: str) -> Row | None:
        is_ip = re.fullmatch(r"[0-9]+(?:\.[0-9]+){3}", source)
        row = (
            next(iter(self.matching(zone, "address", {source})), None) if is_ip else super()._find_source(zone, source)
        )
        if row and (row.get("addressType", "EXTERNAL") != "EXTERNAL" or ":" in row.get("address", "")):
            raise BadReferenceError(invalid_option(f"external_ip {source!r} is not an external IPv4 address."))
        return row

    def create(
        self, desired: DesiredInstance, wanted: DesiredAttachment, mark: Mark, instance: Instance | None, key: str
    ) -> WriteResult:
        """If the instance has an ephemeral address, this reserves that same address."""
        config = access_config_of(instance.raw) if instance else {}
        notes = {}
        if instance and config:
            notes = {marks.PROMOTED: "yes"} if "natIP" in config else {marks.REPLACES: instance.id}
        body = without_none(
            name=self.name_for(desired),
            addressType="EXTERNAL",
            address=config.get("natIP"),
            networkTier=config.get("networkTier"),
            description=marks.description(mark, **notes),
        )
        return self.insert(desired.location, body, key)

    def attach(
        self, desired: DesiredInstance, wanted: DesiredAttachment, attachment: Attachment, instance: Instance, key: str
    ) -> WriteResult:
        instance = self.instances.read_again(instance)
        if instance.public_ip == attachment.raw["address"]:
            raise self._not_shown_yet("in use")
        if access_config_of(instance.raw):  # An interface can have only one.
            return replace(self._delete_access_config(instance, key), again=True)
        return self.add_access_config(instance, attachment, key)

    def detach(self, attachment: Attachment, instance: Instance, key: str) -> WriteResult:
        if marks.note(attachment.raw, marks.PROMOTED):
            # When the reservation is released, the instance keeps the address as an ephemeral one.
            return self.write(attachment, "delete", key, _STILL_RESERVED)
        instance = self.instances.read_again(instance)
        if instance.public_ip != attachment.raw["address"]:
            raise self._not_shown_yet("detached")
        return self._delete_access_config(instance, key)

    def delete(self, resource: Resource, key: str) -> WriteResult:
        """If the address replaced an instance's ephemeral access config, this first restores that."""
        instance_id = marks.note(resource.raw, marks.REPLACES)
        instance = self.instances.get(resource.location, instance_id) if instance_id else None
        if instance and not access_config_of(instance.raw):
            return replace(self.add_access_config(instance, None, key), again=True)
        return self.write(resource, "delete", key)

    def add_access_config(self, instance: Instance, address: Attachment | None, key: str) -> WriteResult:
        interface, body = interface_of(instance.raw)["name"], access_config(address)
        return self.instances.write(instance, "addAccessConfig", key, networkInterface=interface, body=body)

    def _everywhere(self, instances: Sequence[Instance]) -> Iterator[tuple[str, Row]]:
        """Each address that has a mark or is an instance's public address, with the zone of its instance."""
        zones_by_ip = {each.public_ip: each.location for each in instances if each.public_ip}
        for row in self.client.rows_everywhere(self.collection):
            if "region" in row and (zone := _marked_zone(row) or zones_by_ip.get(row.get("address", ""))):
                yield zone, row

    def _delete_access_config(self, instance: Instance, key: str) -> WriteResult:
        interface, name = interface_of(instance.raw)["name"], access_config_of(instance.raw)["name"]
        return self.instances.write(instance, "deleteAccessConfig", key, networkInterface=interface, accessConfig=name)


def _marked_zone(row: Row) -> str | None:
    """A mark holds the zone only as part of a hash, so this tries each zone that the region could have."""
    mark = marks.of_attachment(row)
    if mark is None or mark.instance is None:
        return None
    zones = (f"{last_segment(row['region'])}-{suffix}" for suffix in _ZONE_SUFFIXES)
    return next((zone for zone in zones if owner_key(zone, mark.instance) == mark.owner), None)


def access_config(address: Attachment | None) -> Row:
    """With None, Compute Engine assigns an ephemeral address."""
    row = address.raw if address else {}
    ip, tier = row.get("address"), row.get("networkTier")
    return without_none(type="ONE_TO_ONE_NAT", name="External NAT", natIP=ip, networkTier=tier)
