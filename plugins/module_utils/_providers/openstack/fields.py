# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The table of options: how each is compared with a server, and how a difference is applied."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.observed import Instance, Kind, Status
from ..._engine.model.plan import Difference, Strategy
from ..._engine.provider.fields import Comparison, merged
from ..._engine.provider.interface import Field, WriteResult
from .actions import was_resized_in_roll
from .catalog import (
    EPHEMERAL_DISK,
    FLAVORS,
    IMAGES,
    NETWORKS,
    PORTS,
    SERVER_GROUPS,
    UUID,
    VOLUME_TYPES,
    Catalog,
    Listing,
)
from .client import COMPUTE, Client, Row
from .create_request import KEY_IN_REBUILD_SINCE
from .instances import Servers
from .nics import Nic
from .port_fields import PortFields
from .ports import PORTS_KEY, addresses_in_nova, addresses_of, check_port_is_attached, ports_by_nic, ports_of

Differences = Iterable[Difference]
CONFIRM = "confirm"  # The payload of a resize that has only to be confirmed.


@dataclass(frozen=True)
class Fields:
    client: Client
    catalog: Catalog
    servers: Servers
    ports: PortFields

    def table(self) -> list[Field]:
        rebuild_sets_key = self.client.microversion >= KEY_IN_REBUILD_SINCE
        rows = [
            Field("network", Strategy.REPORT, self._network),
            Field("nics", Strategy.REPORT, self._nics),
            Field("nics", Strategy.IN_PLACE, self._nics, self._check_lost_port),
            *self.ports.table(),
            Field("metadata", Strategy.IN_PLACE, _metadata, self._set_metadata),
            Field("tags", Strategy.IN_PLACE, _tags, self._set_tags),
            Field("description", Strategy.IN_PLACE, _same_key, self._set_description),
            Field("flavor", Strategy.NEEDS_STOP, self._flavor, self._resize),
            Field("flavor", Strategy.REPORT, self._flavor),
            Field("image", Strategy.REPLACE, self._image),
            Field("image", Strategy.REPORT, self._image),
            Field("boot_from_volume", Strategy.REPORT, _boot_from_volume),
            Field("volume_size", Strategy.REPORT, self._boot_volume_size),
            Field("volume_type", Strategy.REPORT, self._boot_volume_type),
            Field("key_name", Strategy.REPLACE if rebuild_sets_key else Strategy.REPORT, _same_key),
            Field("availability_zone", Strategy.REPORT, _zone),
            Field("config_drive", Strategy.REPORT, _config_drive),
            Field("server_group", Strategy.REPORT, self._server_group),
            Field("floating_ips", Strategy.REPORT, _floating_ips),
            Field("floating_ip_pools", Strategy.REPORT, self._pools),
            Field("nat_destination", Strategy.REPORT, self._nat_destination),
            Field("auto_ip", Strategy.REPORT, _auto_ip),
            Field("data_volumes", Strategy.REPORT, self._data_volume_types),
        ]
        return [replace(row, compare=partial(_once_built, row.compare)) for row in rows]

    def _unmatched_nics(self, c: Comparison) -> Iterator[Nic]:
        # Exactly one of `network` and `nics` has produced the template's interfaces.
        if PORTS_KEY in c.instance.raw and c.template.get(c.option):
            ports = ports_by_nic(c.template.nics, ports_of(c.instance), self.catalog)
            for nic, port in zip(c.template.nics, ports, strict=True):
                if not port and self._can_compare(c, PORTS if nic.port else NETWORKS, nic.port or ""):
                    yield nic

    def _network_labels(self, c: Comparison) -> list[str]:
        return [self.catalog.label(NETWORKS, port["network_id"]) for port in ports_of(c.instance)]

    def _network(self, c: Comparison) -> Differences:
        for nic in self._unmatched_nics(c):
            yield from c.difference(nic.label, ", ".join(self._network_labels(c)))

    def _nics(self, c: Comparison) -> Differences:
        """A port that the server was created with, and has lost, fails the task. Any other mismatch is drift."""
        is_new = c.instance.id not in self.servers.preexisting
        for nic in self._unmatched_nics(c):
            port, actual = self.catalog.find(PORTS, nic.port), self._network_labels(c)
            is_lost = bool(port and (is_new or not actual or {*addresses_of(port)} & {*addresses_in_nova(c.instance)}))
            if is_lost == c.strategy.is_applied:
                yield from c.difference([each.label for each in c.template.nics], actual, port["id"] if is_lost else "")

    def _flavor(self, c: Comparison) -> Differences:
        wanted, differences = c.template.get(c.option), self._other_flavor(c)
        if wanted and not differences and was_resized_in_roll(c.instance):
            differences = c.difference(wanted, f"{wanted}, but the resize is not confirmed", payload=CONFIRM)
        return differences if self._would_shrink_disk(c) == (c.strategy is Strategy.REPORT) else []

    def _would_shrink_disk(self, c: Comparison) -> bool:
        """Nova may accept such a resize, stop the server, and only then give up."""
        wanted, actual = self.catalog.find(FLAVORS, c.template.get(c.option)), self.catalog.flavor_of(c.instance.raw)
        disks = ("disk", EPHEMERAL_DISK) if c.instance.raw["image"] else (EPHEMERAL_DISK,)
        return any(wanted[disk] < actual[disk] for disk in disks if disk in wanted and disk in actual)

    def _other_flavor(self, c: Comparison) -> Differences:
        wanted, actual = c.template.get(c.option), c.instance.raw["flavor"]
        if "id" in actual or not wanted:
            return self._reference(c, FLAVORS, actual.get("id"))
        # From 2.47, Nova shows a copy of the flavor without its id. A flavor can be recreated under its old name.
        name, flavor = actual["original_name"], next(iter(self.catalog.matches(FLAVORS, wanted)), None)
        is_unknown = self.catalog.warn_if_failed(FLAVORS, "flavor was not compared by id")
        if is_unknown and (wanted == name or UUID.fullmatch(wanted)):
            return []
        if name != (flavor["name"] if flavor else wanted):
            return c.difference(wanted, name)
        if flavor and any(flavor[size] != actual[size] for size in ("vcpus", "ram", "disk")):
            sizes = f"{actual['vcpus']} vCPUs, {actual['ram']} MB of RAM and {actual['disk']} GB of disk"
            return c.difference(wanted, f"an earlier {name}, with {sizes}")
        return []

    def _image(self, c: Comparison) -> Differences:
        """An image that is gone may have been an older one of the same name, so it never causes a replacement."""
        wanted, (image_id, name) = c.template.get(c.option), self.servers.image_of(c.instance.raw)
        may_be_older = name is None and any(row["id"] != wanted for row in self.catalog.matches(IMAGES, wanted))
        if name == wanted or may_be_older != (c.strategy is Strategy.REPORT):
            return []
        if name and wanted and self.catalog.has_failed(IMAGES, wanted):
            return c.differs(wanted, image_id)  # The server's own image has another name, so no list is needed.
        return self._reference(c, IMAGES, image_id)

    def _reference(self, c: Comparison, listing: Listing, actual_id: str | None) -> Differences:
        catalog, wanted = self.catalog, c.template.get(c.option)
        if not (wanted and actual_id) or actual_id in catalog.ids(listing, wanted):
            return []
        if not self._can_compare(c, listing, wanted):
            return []
        if catalog.matches(listing, wanted) or any(row["id"] == actual_id for row in catalog.rows(listing, wanted)):
            return c.difference(wanted, actual_id if listing is IMAGES else catalog.label(listing, actual_id))
        # The name may be mistyped, or it may belong to something that has since been retired.
        self.client.warn(f"{c.option} was not compared, because the cloud lists neither {wanted!r} nor {actual_id}.")
        return []

    def _boot_volume_size(self, c: Comparison) -> Differences:
        volume = self.servers.boot_volumes.get(c.instance.id)
        return c.differs(c.template.get(c.option), volume["size"]) if volume and c.template.boots_from_volume else []

    def _boot_volume_type(self, c: Comparison) -> Differences:
        volume = self.servers.boot_volumes.get(c.instance.id)
        return self._volume_type(c, c.template.get(c.option), volume) if volume and c.template.boots_from_volume else []

    def _data_volume_types(self, c: Comparison) -> Differences:
        for volume in c.attached(Kind.VOLUME):
            for wanted in (each for each in c.desired.attachments if each.matches(volume)):
                option = f"data_volumes.{wanted.volume_name}.type"
                yield from self._volume_type(replace(c, option=option), wanted.type, volume.raw)

    def _volume_type(self, c: Comparison, wanted: str | None, volume: Row) -> Differences:
        """Cinder shows a type by its name, which is unique. To some users it shows the id instead."""
        actual = volume.get("volume_type") or ""
        is_same = not wanted or self.catalog.ids(VOLUME_TYPES, wanted) & self.catalog.ids(VOLUME_TYPES, actual)
        return c.difference(wanted, actual) if not is_same and self._can_compare(c, VOLUME_TYPES) else []

    def _server_group(self, c: Comparison) -> Differences:
        wanted, server_id = c.template.get(c.option), c.instance.id
        # The groups were listed when the task began, so they do not show newer servers.
        if wanted and server_id in self.servers.preexisting and self._can_compare(c, SERVER_GROUPS):
            actual = next((row["id"] for row in self.catalog.rows(SERVER_GROUPS) if server_id in row["members"]), None)
            if actual not in self.catalog.ids(SERVER_GROUPS, wanted):
                yield from c.difference(wanted, actual and self.catalog.label(SERVER_GROUPS, actual))

    def _pools(self, c: Comparison) -> Differences:
        pools, actual = c.template.get(c.option), [each.raw["floating_network_id"] for each in c.attached(Kind.ADDRESS)]
        if pools and actual and c.desired.name not in c.template.floating_ips:
            wanted = {*pools, *(row["id"] for row in self.catalog.external_networks() if row["name"] in pools)}
            if wanted.isdisjoint(actual) and self._can_compare(c, NETWORKS):
                yield from c.difference(list(pools), [self.catalog.label(NETWORKS, each) for each in actual])

    def _nat_destination(self, c: Comparison) -> Differences:
        wanted, bound = c.template.get(c.option), {each.raw["port_id"] for each in c.attached(Kind.ADDRESS)}
        actual = [port["network_id"] for port in ports_of(c.instance) if port["id"] in bound]
        is_other = wanted and actual and self.catalog.ids(NETWORKS, wanted).isdisjoint(actual)
        if is_other and self._can_compare(c, NETWORKS):
            yield from c.difference(wanted, self.catalog.label(NETWORKS, actual[0]))

    def _can_compare(self, c: Comparison, listing: Listing, wanted: str = "") -> bool:
        return not self.catalog.warn_if_failed(listing, f"{c.option} was not compared", wanted)

    def _check_lost_port(self, desired: DesiredInstance, server: Instance, change: Difference, key: str) -> WriteResult:
        check_port_is_attached(self.client, change.detail, server.id)
        return WriteResult()

    def _resize(self, desired: DesiredInstance, server: Instance, change: Difference, key: str) -> WriteResult:
        if change.payload == CONFIRM:
            return self.servers.actions.confirm_resize(server, key)
        return self.servers.actions.resize(server, self.catalog.require(FLAVORS, change.wanted)["id"], key)

    def _set_metadata(self, desired: DesiredInstance, server: Instance, change: Difference, key: str) -> WriteResult:
        if None not in change.wanted.values():
            return self.servers.write(server, "POST", "/metadata", {"metadata": change.wanted})
        # A request to remove one key would have the key in its URL, and ".." is a valid key.
        current = self.client.get(COMPUTE, f"/servers/{server.id}/metadata")["metadata"]
        return self.servers.write(server, "PUT", "/metadata", {"metadata": merged(current, change.wanted)})

    def _set_tags(self, desired: DesiredInstance, server: Instance, change: Difference, key: str) -> WriteResult:
        return self.servers.write(server, "PUT", "/tags", {"tags": change.wanted})

    def _set_description(self, desired: DesiredInstance, server: Instance, change: Difference, key: str) -> WriteResult:
        return self.servers.write(server, "PUT", body={"server": {"description": change.wanted}})


def _once_built(compare: Callable[[Comparison], Differences], c: Comparison) -> Differences:
    """Nova's record of a server is incomplete while the server builds."""
    return [] if c.instance.status is Status.BUILDING else compare(c)


def _same_key(c: Comparison) -> Differences:
    return c.differs(c.template.get(c.option), c.instance.raw.get(c.option))


def _metadata(c: Comparison) -> Differences:
    return c.differs_when_merged(c.template.get(c.option) or {}, c.instance.raw.get("metadata") or {})


def _tags(c: Comparison) -> Differences:
    return c.differs_as_set(c.template.get(c.option), c.instance.raw.get("tags") or ())


def _boot_from_volume(c: Comparison) -> Differences:
    return c.differs(c.template.boots_from_volume or c.template.get(c.option), not c.instance.raw["image"])


def _zone(c: Comparison) -> Differences:
    return c.differs(c.template.zone, c.instance.zone) if c.instance.zone else []


def _config_drive(c: Comparison) -> Differences:
    """Only a missing drive is drift, because a cloud may give every server one."""
    return c.differs(c.template.get(c.option) or None, bool(c.instance.raw.get("config_drive", True)))


def _floating_ips(c: Comparison) -> Differences:
    wanted, actual = c.template.floating_ips.get(c.desired.name), [each.ip for each in c.attached(Kind.ADDRESS)]
    return c.differs(wanted, actual[0]) if actual and wanted not in actual else []


def _auto_ip(c: Comparison) -> Differences:
    is_unwanted = c.attached(Kind.ADDRESS) and c.template.address_for(c.desired.name) is None
    return c.differs(c.template.get(c.option), True) if is_unwanted else []
