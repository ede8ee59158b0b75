# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the options refer to: images, flavors, networks and the rest, looked up once for all names."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import CloudError, Code, ErrorDetail
from ..._engine.model.observed import Kind
from ..._engine.provider.legacy import References
from ..._engine.provider.lookups import not_found, pick
from .client import COMPUTE, IMAGE, NETWORK, VOLUME, Client, Row
from .template import ServerTemplate

UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
Key = tuple[str, ...]
NETWORKS: Key = ("networks",)
# Glance lists hidden and community images only on request. Anyone can publish a community image, so they come last.
IMAGE_LISTS: tuple[Row, ...] = (
    {},
    {"os_hidden": "true"},
    {"visibility": "community"},
    {"visibility": "community", "os_hidden": "true"},
)


class Catalog:
    """Each accessor raises CloudError for a bad reference, and sends no request."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._found = References()
        self.warn = client.executor.warnings.add
        # An administrator's lists hold every project's resources.
        self.own = {"project_id": client.project} if client.project else {}

    def load(self, desired_instances: Sequence[DesiredInstance]) -> None:
        self._load({NETWORKS, *(key for desired in desired_instances for key in _keys(desired))})

    def load_subnets(self) -> None:
        self._load([("subnets",)])

    def lacks_router_plugin(self) -> bool:
        """Unlike the accessors, this may send a request."""
        self._load([("extensions",)])
        return not self.has_extension("router")

    def rows(self, key: Key) -> list[Row]:
        """Empty if the read failed. A caller whose result depends on that must also call `warn_if_unread`."""
        return self._found.get(key) or []

    def warn_if_unread(self, key: Key, consequence: str) -> bool:
        if detail := self._found.detail(key):
            self.warn(unread_warning(key[0], consequence, detail))
        return detail is not None

    def matches(self, key: Key, wanted: str) -> list[Row]:
        """Every row that this name or id could mean. The project's own hide others of their name."""
        named = [row for row in self.rows(key) if row.get("name") == wanted]
        by_id = [row for row in self.rows(key) if row.get("id") == wanted]
        return by_id or list(filter(self.is_own, named)) or named

    def ids(self, key: Key, wanted: str) -> set[str]:
        """The ids that a reference could mean. It may itself be the id of something that no list shows."""
        return {wanted, *(row["id"] for row in self.matches(key, wanted))}

    def label(self, key: Key, row_id: str) -> str:
        """The name if it is unique, or else the id."""
        name = next((row["name"] for row in self.rows(key) if row["id"] == row_id), None)
        return name if name and sum(row["name"] == name for row in self.rows(key)) == 1 else row_id

    def external_networks(self) -> list[Row]:
        return [row for row in self.rows(NETWORKS) if row.get("router:external")]

    def is_public(self, network: Row, addresses: Iterable[str] = ()) -> bool:
        """Whether the outside reaches these fixed IPv4 addresses or ranges of a network without a floating IP."""
        config, references = self._client.config, {network.get("id"), network.get("name")}
        if references.intersection(config.get_external_ipv4_networks()):
            return True
        # The SDK reads an omitted routes_externally as false, also in an entry that is there for another setting.
        internal = set(config.get_internal_ipv4_networks()) - {config.get_default_network(), config.get_nat_source()}
        is_global = any(ipaddress.ip_network(each, strict=False).is_global for each in addresses)
        return (is_global or bool(network.get("router:external"))) and not references & internal

    def may_give_public_address(self, network: Row) -> bool:
        if self._found.detail(("subnets",)) and network.get("shared"):
            return True
        ranges = [row["cidr"] for row in self.rows(("subnets",)) if row["network_id"] == network["id"]]
        return self.is_public(network, ranges)

    def image(self, wanted: str) -> Row:
        return self._pick("image", wanted, ("images", wanted))

    def flavor(self, wanted: str) -> Row:
        return self._pick("flavor", wanted, ("flavors",))

    def network(self, wanted: str) -> Row:
        return self._pick("network", wanted, NETWORKS)

    def port(self, wanted: str) -> Row:
        return self._pick("port", wanted, ("ports", wanted))

    def server_group(self, wanted: str) -> Row:
        return self._pick("server group", wanted, ("server groups",))

    def security_group(self, wanted: str) -> Row:
        return self._pick("security group", wanted, ("security groups",), takes_name=True)

    def key_pair(self, wanted: str) -> Row:
        return self._pick("key pair", wanted, ("key pairs",), takes_name=True)

    def volume_type(self, wanted: str) -> Row:
        return self._pick("volume type", wanted, ("volume types",), takes_name=True)

    def zone(self, wanted: str) -> Row:
        return self._pick("availability zone", wanted, ("zones",), takes_name=True)

    def volume_zones(self) -> list[str]:
        self.warn_if_unread(("volume zones",), "new data volumes go to Cinder's default zone")
        return [row["name"] for row in self.rows(("volume zones",)) if row["available"]]

    def floating_ip(self, address: str) -> Row:
        rows: list[Row] = self._found.require(("floating IPs", address))
        if not rows:
            raise not_found("floating IP in this project with the address", address)
        return rows[0]

    def has_extension(self, alias: str) -> bool:
        return any(row["alias"] == alias for row in self._found.require(("extensions",)))

    def pools(self, template: ServerTemplate) -> list[Row]:
        """The external networks to allocate from, in order of preference."""
        wanted = template.get("floating_ip_pools") or tuple(filter(None, [self._client.config.get_nat_source()]))
        if wanted and self._is_forbidden(NETWORKS):
            return [self.network(each) for each in wanted]
        self._found.require(NETWORKS)
        pools = self.external_networks()
        if wanted:
            return [dict(pick("external network", name, pools)) for name in wanted]
        if not pools:
            message = "The project sees no external network, so there is no pool to take a floating IP from."
            hint = "Ask the cloud's operator for one, or launch without auto_ip."
            raise CloudError(ErrorDetail(Code.UNREACHABLE_NETWORK, message, hint))
        return pools

    def only_network(self) -> Row | None:
        """What an omitted network means. None leaves it to Nova to make one."""
        if default := self._client.config.get_default_network():
            return self.network(default)
        if self._is_forbidden(NETWORKS):
            return None
        usable = [row for row in self._found.require(NETWORKS) if row.get("shared") or self.is_own(row)]
        if len(usable) > 1:
            names = ", ".join(sorted(row["name"] or row["id"] for row in usable)[:10])
            message = f"network was omitted, but the project has {len(usable)} networks to choose from: {names}."
            raise CloudError(ErrorDetail(Code.AMBIGUOUS, message, "Set network to one of them."))
        return usable[0] if usable else None

    def is_own(self, row: Row) -> bool:
        return self._client.project is not None and row.get("project_id", row.get("tenant_id")) == self._client.project

    def _load(self, keys: Iterable[Key]) -> None:
        self._found.load(self._client.executor, {key: partial(self._look_up, *key) for key in keys})

    def _pick(self, what: str, wanted: str, key: Key, takes_name: bool = False) -> Row:
        if self._is_forbidden(key) and (takes_name or UUID.fullmatch(wanted)):
            return {"id": wanted, "name": wanted, "unchecked": True}  # The write may still be allowed.
        return dict(pick(what, wanted, self.matches(key, wanted) or self._found.require(key)))

    def _is_forbidden(self, key: Key) -> bool:
        detail = self._found.detail(key)
        return detail is not None and detail.code is Code.AUTH

    def _look_up(self, what: str, wanted: str = "") -> Any:
        rows, get = self._client.rows, self._client.get
        lookups: dict[str, Callable[[], Any]] = {
            "networks": lambda: rows(NETWORK, "/networks", "networks"),
            "subnets": lambda: rows(NETWORK, "/subnets", "subnets", ip_version=4, fields=("id", "network_id", "cidr")),
            "images": lambda: self._images(wanted),
            "flavors": lambda: rows(COMPUTE, "/flavors/detail", "flavors"),
            "ports": lambda: rows(NETWORK, "/ports", "ports", **{"id" if UUID.fullmatch(wanted) else "name": wanted}),
            "security groups": lambda: rows(
                NETWORK, "/security-groups", "security_groups", fields=("id", "name", "project_id", "tenant_id")
            ),
            "server groups": lambda: get(COMPUTE, "/os-server-groups")["server_groups"],
            "key pairs": lambda: [{"name": row["keypair"]["name"]} for row in get(COMPUTE, "/os-keypairs")["keypairs"]],
            "volume types": lambda: rows(VOLUME, "/types", "volume_types"),
            "zones": lambda: self._zones(COMPUTE),
            "volume zones": lambda: self._zones(VOLUME),
            "floating IPs": lambda: rows(NETWORK, "/floatingips", "floatingips", floating_ip_address=wanted),
            "extensions": lambda: get(NETWORK, "/extensions")["extensions"],
        }
        return lookups[what]()

    def _images(self, wanted: str) -> list[Row]:
        """The images that could be meant or, if there is none, all of them to suggest from."""
        if UUID.fullmatch(wanted) and (image := self._client.find(IMAGE, f"/images/{wanted}")):
            return [image]
        # Glance would read what is before a colon as an operator.
        query: Row = {"limit": 1000} if ":" in wanted else {"name": wanted}
        for which in IMAGE_LISTS:
            listed = self._client.rows(IMAGE, "/images", "images", **query, **which)
            if rows := [row for row in listed if row["name"] == wanted]:
                break
        rows = rows or self._client.rows(IMAGE, "/images", "images", limit=1000)
        return [row for row in rows if row["status"] == "active"] or rows

    def _zones(self, service: str) -> list[Row]:
        return [
            {"name": row["zoneName"], "available": row["zoneState"]["available"]}
            for row in self._client.get(service, "/os-availability-zone")["availabilityZoneInfo"]
        ]


def unread_warning(what: str, consequence: str, detail: ErrorDetail) -> str:
    return f"The {what} could not be read, so {consequence}. The cloud said: {detail.message}"


def known(look_up: Callable[[str], Row], wanted: str | None) -> Row | None:
    """None for a bad reference, which a check of its own refuses."""
    try:
        return look_up(wanted) if wanted else None
    except CloudError:
        return None


def _keys(desired: DesiredInstance) -> Iterator[Key]:
    template: ServerTemplate = desired.template
    kinds = {desired_attachment.kind for desired_attachment in desired.attachments}
    needs = {
        "flavors": template.get("flavor"),
        "security groups": template.get("security_groups"),
        "server groups": template.get("server_group"),
        "key pairs": template.get("key_name"),
        "zones": template.get("availability_zone"),
        "volume zones": Kind.VOLUME in kinds,
        "volume types": template.get("volume_type")
        or any(desired_attachment.type for desired_attachment in desired.attachments),
        "extensions": template.get("reuse_ips") and Kind.ADDRESS in kinds,
    }
    yield from ((what,) for what, needed in needs.items() if needed)
    yield from (("ports", nic.port) for nic in template.nics if nic.port)
    if template.get("image"):
        yield "images", template.get("image")
    if desired.name in template.floating_ips:
        yield "floating IPs", template.floating_ips[desired.name]
