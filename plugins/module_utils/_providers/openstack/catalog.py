# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Looks up the images, flavors, networks and other resources that the options refer to, once for all names."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import CloudError, Code, ErrorDetail
from ..._engine.model.observed import Kind
from ..._engine.provider.lookups import Lookup, Lookups, LookupStatus, failed_read_warning, not_found, pick
from .client import COMPUTE, IMAGE, NETWORK, VOLUME, Client, Row
from .nics import Nic
from .template import ServerTemplate

UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
EPHEMERAL_DISK = "OS-FLV-EXT-DATA:ephemeral"
# Glance lists hidden and community images only on request. Anyone can publish a community image, so they come last.
HIDDEN, COMMUNITY = {"os_hidden": "true"}, {"visibility": "community"}
IMAGE_FILTERS: tuple[Row, ...] = ({}, HIDDEN, COMMUNITY, COMMUNITY | HIDDEN)


class Listing(NamedTuple):
    """One type of resource, and how to list it."""

    noun: str
    read: Callable[..., list[Row]]  # Takes the client.
    filtered: bool = False  # The full list is long, so `read` also takes the reference to look for.
    accepts_name: bool = False  # A write can refer to it by name, so the user need not be allowed to list it.


def _images(client: Client, wanted: str) -> list[Row]:
    """Returns the images that match. If none does, it returns all images, for suggestions."""
    if UUID.fullmatch(wanted) and (image := client.find(IMAGE, "images", wanted)):
        return [image]
    # Glance would read the text before a colon as an operator.
    query: Row = {"limit": 1000} if ":" in wanted else {"name": wanted}
    for each in IMAGE_FILTERS:
        if rows := [row for row in client.rows(IMAGE, "/images", "images", **query, **each) if row["name"] == wanted]:
            break
    rows = rows or client.rows(IMAGE, "/images", "images", limit=1000)
    return [row for row in rows if row["status"] == "active"] or rows


def _image_by_id(client: Client, image_id: str) -> list[Row]:
    return list(filter(None, [client.find(IMAGE, "images", image_id)]))


def _ports(client: Client, wanted: str) -> list[Row]:
    return client.neutron_rows("ports", **{"id" if UUID.fullmatch(wanted) else "name": wanted})


def own_security_groups(client: Client) -> list[Row]:
    """With their rules. Without the filter, an administrator would get every project's."""
    query: Row = {"project_id": client.project} if client.project else {}
    return client.neutron_rows("security-groups", **query)


def _security_groups(client: Client, *wanted: str) -> list[Row]:
    """Other projects' groups are read only if the project's own lack one that the task names."""
    rows = {row["id"]: row for row in own_security_groups(client)}
    if set(wanted) - {*rows, *(row["name"] for row in rows.values())}:
        visible = client.neutron_rows("security-groups", "id name project_id tenant_id")
        rows = {row["id"]: row for row in visible} | rows
    return list(rows.values())


def _volumes(client: Client, wanted: str) -> list[Row]:
    if UUID.fullmatch(wanted) and (volume := client.find(VOLUME, "volumes", wanted.lower())):
        return [volume]
    return [row for row in client.rows(VOLUME, "/volumes/detail", "volumes", name=wanted) if row["name"] == wanted]


def _key_pairs(client: Client) -> list[Row]:
    return [{"name": row["keypair"]["name"]} for row in client.get(COMPUTE, "/os-keypairs", 1)["keypairs"]]


def _zones(service: str, client: Client) -> list[Row]:
    rows = client.get(service, "/os-availability-zone")["availabilityZoneInfo"]
    return [
        {"id": row["zoneName"], "name": row["zoneName"], "available": row["zoneState"]["available"]} for row in rows
    ]


IMAGES = Listing("image", _images, filtered=True)
IMAGES_BY_ID = Listing("image", _image_by_id, filtered=True)
FLAVORS = Listing("flavor", lambda client: client.rows(COMPUTE, "/flavors/detail", "flavors"))
KEY_PAIRS = Listing("key pair", _key_pairs, accepts_name=True)
SERVER_GROUPS = Listing("server group", lambda client: client.get(COMPUTE, "/os-server-groups")["server_groups"])
ZONES = Listing("availability zone", partial(_zones, COMPUTE), accepts_name=True)
VOLUME_ZONES = Listing("volume zone", partial(_zones, VOLUME))
VOLUMES = Listing("volume", _volumes, filtered=True)
VOLUME_TYPES = Listing("volume type", lambda client: client.rows(VOLUME, "/types", "volume_types"), accepts_name=True)
NETWORKS = Listing("network", lambda client: client.neutron_rows("networks"))
SUBNETS = Listing("subnet", lambda client: client.neutron_rows("subnets", "id network_id cidr", ip_version=4))
PORTS = Listing("port", _ports, filtered=True)
SECURITY_GROUPS = Listing("security group", _security_groups, accepts_name=True)
FLOATING_IPS = Listing(
    "floating IP", lambda client, ip: client.neutron_rows("floatingips", floating_ip_address=ip), filtered=True
)
EXTENSIONS = Listing("extension", lambda client: client.get(NETWORK, "/extensions")["extensions"])


class Catalog:
    def __init__(self, client: Client, to_launch: Sequence[DesiredInstance]) -> None:
        self._client = client
        self._lookups = Lookups(client.executor)
        groups = {each for desired in to_launch for each in desired.template.get("security_groups") or ()}
        self._arguments = {SECURITY_GROUPS: tuple(groups)}
        # Even a teardown needs the networks, to tell public addresses from private ones.
        self.load((NETWORKS,), *(key for desired in to_launch for key in _references(desired)))

    def load(self, *keys: tuple[Listing] | tuple[Listing, str]) -> None:
        arguments = {key: self._arguments.get(key[0], key[1:]) for key in keys}
        self._lookups.load({key: partial(key[0].read, self._client, *arguments[key]) for key in keys})

    def rows(self, listing: Listing, wanted: str = "") -> list[Row]:
        """Empty if the read failed. A caller whose result depends on that must also call `warn_if_failed`."""
        return self._lookup(listing, wanted).value or []

    def has_failed(self, listing: Listing, wanted: str = "") -> bool:
        return self._lookup(listing, wanted).error is not None

    def warn_if_failed(self, listing: Listing, consequence: str, wanted: str = "") -> bool:
        if error := self._lookup(listing, wanted).error:
            self._client.warn(failed_read_warning(f"The {listing.noun}s", consequence, error))
        return error is not None

    def matches(self, listing: Listing, wanted: str) -> list[Row]:
        """Every row that this name or id could mean. For a name, the project's own rows take precedence."""
        rows = self.rows(listing, wanted)
        named = [row for row in rows if row.get("name") == wanted]
        return [row for row in rows if row.get("id") == wanted] or list(filter(self._client.owns, named)) or named

    def ids(self, listing: Listing, wanted: str) -> set[str]:
        """The ids that a reference could mean. It may itself be the id of something that no list shows."""
        return {wanted, *(row["id"] for row in self.matches(listing, wanted))}

    def label(self, listing: Listing, row_id: str) -> str:
        """The name if it is unique, or else the id."""
        name = next((row["name"] for row in self.rows(listing) if row["id"] == row_id), None)
        return name if name and sum(row["name"] == name for row in self.rows(listing)) == 1 else row_id

    def require(self, listing: Listing, wanted: str) -> Row:
        """The one row with this name or id. Raises CloudError for a bad reference."""
        lookup = self._lookup(listing, wanted)
        if lookup.status is LookupStatus.FORBIDDEN and (listing.accepts_name or UUID.fullmatch(wanted)):
            return {"id": wanted, "name": wanted}  # The write may still be allowed.
        return dict(pick(listing.noun, wanted, self.matches(listing, wanted) or lookup.require()))

    def find(self, listing: Listing, wanted: str | None) -> Row:
        """Empty for an omitted or bad reference. The preflight reports the bad ones."""
        return (Lookup.of(partial(self.require, listing, wanted)).value if wanted else None) or {}

    def flavor_of(self, server: Row) -> Row:
        """In the form of the flavor list. Empty if Nova shows only an id, and the list lacks that id."""
        flavor = server["flavor"]
        if "id" in flavor:
            return next((row for row in self.rows(FLAVORS) if row["id"] == flavor["id"]), {})
        return {**flavor, EPHEMERAL_DISK: flavor["ephemeral"]}

    def floating_ip(self, address: str) -> Row:
        rows: list[Row] = self._lookup(FLOATING_IPS, address).require()
        if not rows:
            raise not_found("floating IP in this project with the address", address)
        return rows[0]

    def has_extension(self, alias: str) -> bool:
        self.load((EXTENSIONS,))
        return any(row["alias"] == alias for row in self._lookup(EXTENSIONS).require())

    def external_networks(self) -> list[Row]:
        return [row for row in self.rows(NETWORKS) if row.get("router:external")]

    def pools(self, template: ServerTemplate) -> list[Row]:
        """The external networks to allocate a floating IP from, in order of preference."""
        wanted = template.get("floating_ip_pools") or tuple(filter(None, [self._client.config.get_nat_source()]))
        if wanted and self._lookup(NETWORKS).status is LookupStatus.FORBIDDEN:
            return [self.require(NETWORKS, each) for each in wanted]
        self._lookup(NETWORKS).require()
        pools = self.external_networks()
        if not wanted and not pools:
            message = "The project sees no external network, so there is no pool to take a floating IP from."
            hint = "Ask the cloud's operator for an external network, or launch without auto_ip."
            raise CloudError(ErrorDetail(Code.UNREACHABLE_NETWORK, message, hint))
        return [dict(pick("external network", name, pools)) for name in wanted] or pools

    def default_networks(self) -> list[Row]:
        """The one network to use if the task names none. If this is empty, Nova creates a network."""
        if default := self._client.config.get_default_network():
            return [self.require(NETWORKS, default)]
        if self._lookup(NETWORKS).status is LookupStatus.FORBIDDEN:
            return []
        usable = [row for row in self._lookup(NETWORKS).require() if row.get("shared") or self._client.owns(row)]
        if len(usable) > 1:
            names = ", ".join(sorted(row["name"] or row["id"] for row in usable)[:10])
            message = f"network was omitted, but the project has {len(usable)} networks to choose from: {names}."
            raise CloudError(ErrorDetail(Code.AMBIGUOUS, message, "Set network to one of them."))
        return usable

    def networks_of(self, template: ServerTemplate) -> list[Row]:
        """The network of each interface of a new server. Empty if any of them is not known."""
        references = [nic.network or self.find(PORTS, nic.port).get("network_id") for nic in template.nics]
        networks = [self.find(NETWORKS, each) for each in references] or Lookup.of(self.default_networks).value or []
        return networks if all(networks) else []

    def interfaces_of(self, template: ServerTemplate) -> list[Row]:
        """For each interface of a new server, the user's port or else the network. Either tells its port security."""
        given = [self.find(PORTS, nic.port) or self.find(NETWORKS, nic.network) for nic in template.nics]
        return given or self.networks_of(template)

    def is_public(self, network: Row, addresses: Iterable[str] = ()) -> bool:
        """Whether any of these fixed IPv4 addresses or ranges on the network is reachable without a floating IP."""
        config, references = self._client.config, {network.get("id"), network.get("name")}
        if references.intersection(config.get_external_ipv4_networks()):
            return True
        # The SDK reads an omitted routes_externally as false, even in an entry that only makes another setting.
        internal = set(config.get_internal_ipv4_networks()) - {config.get_default_network(), config.get_nat_source()}
        is_global = any(ipaddress.ip_network(each, strict=False).is_global for each in addresses)
        return (is_global or bool(network.get("router:external"))) and not references & internal

    def may_give_public_address(self, network: Row) -> bool:
        is_unknown = bool(self._lookup(SUBNETS).error and network.get("shared"))
        return is_unknown or self.is_public(network, self._ipv4_ranges(network))

    def gets_public_address(self, desired: DesiredInstance) -> bool:
        """Whether an interface of a new server will have a public address, whichever subnet Neutron chooses."""
        self.load((SUBNETS,))  # Only now, because a rerun that creates no server does not need the subnets.
        for nic, network in zip(desired.template.nics or [Nic()], self.networks_of(desired.template), strict=False):
            given = [nic.fixed_ip, *(each["ip_address"] for each in self.find(PORTS, nic.port).get("fixed_ips", ()))]
            ranges = [] if nic.port else self._ipv4_ranges(network)
            possible = [each for each in given if each and ":" not in each] or ranges
            if possible and all(self.is_public(network, [each]) for each in possible):
                return True
            if not possible and self._lookup(SUBNETS).error and self.is_public(network):
                return True
        return False

    def _ipv4_ranges(self, network: Row) -> list[str]:
        return [row["cidr"] for row in self.rows(SUBNETS) if row["network_id"] == network["id"]]

    def _lookup(self, listing: Listing, wanted: str = "") -> Lookup:
        return self._lookups[(listing, wanted) if listing.filtered else (listing,)]


def _references(desired: DesiredInstance) -> Iterator[tuple[Listing] | tuple[Listing, str]]:
    template: ServerTemplate = desired.template
    kinds = {each.kind for each in desired.attachments}
    needs = {
        FLAVORS: template.get("flavor"),
        SECURITY_GROUPS: template.get("security_groups"),
        SERVER_GROUPS: template.get("server_group"),
        KEY_PAIRS: template.get("key_name"),
        ZONES: template.get("availability_zone"),
        VOLUME_ZONES: Kind.VOLUME in kinds,
        VOLUME_TYPES: template.get("volume_type") or any(each.type for each in desired.attachments),
        EXTENSIONS: template.get("reuse_ips") and Kind.ADDRESS in kinds,
    }
    yield from ((listing,) for listing, is_needed in needs.items() if is_needed)
    yield from ((PORTS, nic.port) for nic in template.nics if nic.port)
    yield from ((VOLUMES, each.source) for each in desired.attachments if each.source)
    if template.get("image"):
        yield IMAGES, template.get("image")
    if desired.name in template.floating_ips:
        yield FLOATING_IPS, template.floating_ips[desired.name]
