# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads and validates a group's options, without sending a request."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..._engine.model.desired import DesiredAttachment
from ..._engine.model.errors import invalid_option
from ..._engine.model.observed import Kind
from ..._engine.provider.interface import AddError, Group
from ..._engine.provider.words import read_words
from ..._names.rules import GCE
from . import keys, limits
from .links import FAMILIES, PROJECT, Link, Row, last_segment, region_of
from .options import SHIELDED_VM_FIELDS
from .scopes import scope_urls

USER_DATA_KEY = "user-data"
_HOSTNAME = re.compile(r"(?=.{1,253}\Z)(?:[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?(?:\.(?!\Z)|\Z)){2,}")
_USER = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,31}")
_MAINTENANCE_POLICIES = ("MIGRATE", "TERMINATE")


@dataclass(frozen=True, kw_only=True, eq=False)
class Template:
    """None stands for an omitted option."""

    options: Mapping[str, Any]  # For the options that need no parsing.
    machine_type: Link | None
    image: Link | None  # An image, or a family of them.
    disk_type: Link | None
    volume_types: Mapping[str | None, Link]  # By volume name.
    network: Link | None  # None only if the subnetwork decides it.
    subnetwork: Link | None
    external_ip: str | None  # An IP address, or a name, an id or a path.
    internal_ip: str | None
    hostname: str | None
    accelerators: Mapping[Link, int] | None  # The number of cards, by their type.
    on_host_maintenance: str | None
    tags: tuple[str, ...] | None
    service_accounts: list[Row] | None
    shielded_vm: Mapping[str, bool]  # By suboption.
    initial_metadata: Mapping[str, str | None]  # For a new instance. It includes the user data, but not `keys`.
    keys: tuple[str, ...]  # Lines for the metadata value `ssh-keys`.

    def address_for(self, name: str) -> DesiredAttachment | None:
        return DesiredAttachment(Kind.ADDRESS, source=self.external_ip) if self.has_static_ip else None

    def claims_of(self, name: str) -> Iterable[str]:
        if self.internal_ip and (place := self.subnetwork or self.network):
            yield f"internal_ip {self.internal_ip} of {place.name}"

    @property
    def has_static_ip(self) -> bool:
        return bool(self.external_ip or self.options.get("static_ip"))

    @property
    def is_public(self) -> bool:
        return bool(self.options.get("public_ip") or self.has_static_ip)

    @property
    def metadata_with_keys(self) -> Mapping[str, str | None]:
        return {**self.initial_metadata, **keys.authorizing(self.keys, self.initial_metadata)}

    @property
    def is_preemptible(self) -> bool:
        return bool(self.options.get("spot") or self.options.get("preemptible"))

    @property
    def instance_links(self) -> list[Link]:
        """The references that a new instance needs, apart from those of its data volumes."""
        links = (self.machine_type, self.image, self.disk_type, self.network, self.subnetwork)
        return [*filter(None, links), *(self.accelerators or ())]


def read_zone(options: Mapping[str, Any], add_error: AddError) -> str:
    zone = last_segment(options.get("zone", "").strip()).lower()
    if not zone:
        add_error(invalid_option("zone is needed, even for state: absent.", "Set it for the task, or for each group."))
    elif GCE.problem(zone) or "-" not in zone:
        add_error(invalid_option(f"{zone[:80]!r} is not a zone.", "A zone is written like us-central1-a."))
    return zone


def read_template(group: Group, project: str, add_error: AddError) -> Template:
    options = group.options
    links = _LinkReader(project, group.location, add_error)
    network, subnetwork = links.network(options)
    types = {each.volume_name: links.zonal("data_volumes.type", each.type, "diskTypes") for each in group.volumes}
    shielded_vm = options.get("shielded_instance_config", {})
    template = Template(
        options=options,
        machine_type=links.zonal("machine_type", options.get("machine_type"), "machineTypes"),
        image=links.image(options),
        disk_type=links.zonal("disk_type", options.get("disk_type"), "diskTypes"),
        volume_types={volume_name: link for volume_name, link in types.items() if link},
        network=network,
        subnetwork=subnetwork,
        external_ip=_external_ip(options.get("external_ip"), add_error),
        internal_ip=_internal_ip(options.get("internal_ip"), add_error),
        hostname=_hostname(options.get("hostname"), add_error),
        accelerators=_accelerators(options.get("guest_accelerators"), links),
        on_host_maintenance=_maintenance_policy(options.get("on_host_maintenance"), add_error),
        tags=_tags(options.get("tags"), add_error),
        service_accounts=_service_accounts(options.get("service_accounts"), add_error),
        shielded_vm={name: shielded_vm[name] for name in SHIELDED_VM_FIELDS if shielded_vm.get(name) is not None},
        initial_metadata=_initial_metadata(options, add_error),
        keys=_key_lines(group, add_error),
    )
    for detail in (
        *limits.tag_errors(template.tags or ()),
        *limits.label_errors(options.get("labels", {})),
        *limits.reserved_keys("metadata", template.initial_metadata),
        *limits.metadata_errors(template.metadata_with_keys),
        *limits.disk_errors(options.get("disk_size"), group.volumes),
    ):
        add_error(detail)
    return template


@dataclass
class _LinkReader:
    project: str
    zone: str
    add_error: AddError

    def zonal(self, option: str, text: str | None, collection: str) -> Link | None:
        """Every zone has the same types under the same names, so a group in another zone can inherit a URL."""
        scope = f"zones/{self.zone}"
        link = self._read(option, text, Link(self.project, scope, collection, ""))
        return link and replace(link, project=self.project, scope=scope)

    def image(self, options: Mapping[str, Any]) -> Link | None:
        given = [option for option in ("image", "image_family") if option in options]
        if len(given) > 1:
            self.add_error(invalid_option("image and image_family cannot both be given."))
        if len(given) != 1:
            return None
        project = options.get("image_project", self.project).strip()
        collection = "images" if given == ["image"] else FAMILIES
        return self._read(given[0], options[given[0]], Link(project, "global", collection, ""))

    def network(self, options: Mapping[str, Any]) -> tuple[Link | None, Link | None]:
        name = options.get("network", None if "subnetwork" in options else "default")
        network = self._read("network", name, Link(self.project, "global", "networks", ""))
        base = Link(network.project if network else self.project, f"regions/{region_of(self.zone)}", "subnetworks", "")
        subnetwork = self._read("subnetwork", options.get("subnetwork"), base)
        if subnetwork and self.zone and subnetwork.scope != base.scope:
            self.add_error(invalid_option(f"The subnetwork {subnetwork.path} is not in the region of {self.zone}."))
        return network, subnetwork

    def _read(self, option: str, text: str | None, base: Link) -> Link | None:
        if text is None:
            return None
        text = text.strip()
        link = Link.parse(text, base.project) if "/" in text else replace(base, name=text)
        if link is None or _resource_type(link) != _resource_type(base) or len(text) > 512:
            hint = f"Give a name, an id, a URL or a path such as {replace(base, name='NAME').path}."
            self.add_error(invalid_option(f"{text[:200]!r} is not a valid {option}.", hint))
            return None
        if link.project != self.project and not PROJECT.fullmatch(link.project):
            self.add_error(invalid_option(f"{link.project[:80]!r}, the project of {option}, is not a project id."))
        return link


def _resource_type(link: Link) -> tuple[str, str]:
    return link.scope.partition("/")[0], link.collection.partition("/")[0]


def _key_lines(group: Group, add_error: AddError) -> tuple[str, ...]:
    user = group.options.get("ssh_user", keys.DEFAULT_USER)
    if not _USER.fullmatch(user):
        hint = "Use at most 32 ASCII letters, digits, '_', '-' and '.'."
        add_error(invalid_option(f"{user[:80]!r} is not a valid ssh_user.", hint))
    return tuple(f"{user}:{key}" for key in group.keys)


def _external_ip(value: object, add_error: AddError) -> str | None:
    # google.cloud takes the registered result of gcp_compute_address, and the old gce module takes a list.
    given = value.get("address") if isinstance(value, Mapping) else value
    words = read_words("external_ip", given, lambda detail: None)  # The error below says more.
    if value is not None and len(words or ()) != 1:
        hint = "For a new address, use public_ip or static_ip. For several names, put each in its own group."
        add_error(invalid_option("external_ip must name one address that you have reserved.", hint))
    return words[0] if words else None


def _internal_ip(text: str | None, add_error: AddError) -> str | None:
    try:
        return None if text is None else str(ipaddress.IPv4Address(text.strip()))
    except ValueError:
        add_error(invalid_option(f"internal_ip must be one IPv4 address, not {str(text)[:80]!r}."))
        return None


def _hostname(text: str | None, add_error: AddError) -> str | None:
    hostname = text and text.strip().lower().removesuffix(".")
    if hostname is not None and not _HOSTNAME.fullmatch(hostname):
        hint = "Give at least two labels, as in web1.example.com. Each follows the rule for an instance's name."
        add_error(invalid_option(f"{hostname[:80]!r} is not a valid hostname.", hint))
    return hostname


def _accelerators(given: list[Mapping[str, Any]] | None, links: _LinkReader) -> dict[Link, int] | None:
    if given is None:
        return None
    if any(each["accelerator_count"] < 0 for each in given):
        links.add_error(invalid_option("accelerator_count cannot be negative."))
    cards = [each for each in given if each["accelerator_count"] > 0]
    if len(cards) > 1:
        links.add_error(invalid_option("guest_accelerators can have only one entry."))
    types = (links.zonal("accelerator_type", each["accelerator_type"], "acceleratorTypes") for each in cards)
    return {link: each["accelerator_count"] for link, each in zip(types, cards, strict=True) if link}


def _maintenance_policy(text: str | None, add_error: AddError) -> str | None:
    policy = text and text.strip().upper()
    if policy not in (None, *_MAINTENANCE_POLICIES):
        add_error(invalid_option(f"on_host_maintenance must be MIGRATE or TERMINATE, not {str(text)[:80]!r}."))
    return policy


def _tags(value: object, add_error: AddError) -> tuple[str, ...] | None:
    # google.cloud takes tags as a mapping. The last key counts, because after a merge it is the group's.
    if isinstance(value, Mapping) and (keys := [key for key in value if key in ("tag_values", "items")]):
        value = value[keys[-1]]
    return None if value is None else read_words("tags", value, add_error)


def _service_accounts(given: list[Mapping[str, Any]] | None, add_error: AddError) -> list[Row] | None:
    if given is None:
        return None
    if len(given) > 1:
        add_error(invalid_option("service_accounts can have only one entry."))
    accounts = []
    for each in given:
        email = (each.get("email") or "default").strip()
        if email != "default" and "@" not in email:
            add_error(invalid_option(f"{email[:80]!r} is not a service account.", "Give its email, or default."))
        accounts.append({"email": email, "scopes": scope_urls(each.get("scopes"))})
    return accounts


def _initial_metadata(options: Mapping[str, Any], add_error: AddError) -> dict[str, str | None]:
    metadata = dict(options.get("metadata", {}))
    if "user_data" in options:
        if USER_DATA_KEY in metadata:
            add_error(invalid_option(f"user_data and the key {USER_DATA_KEY!r} in metadata cannot both be given."))
        metadata[USER_DATA_KEY] = options["user_data"]
    return metadata
