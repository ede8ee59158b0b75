# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads and validates a group's options, without sending a request."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..._engine.model.desired import DesiredAttachment
from ..._engine.model.errors import ErrorDetail, invalid_option
from ..._engine.model.observed import Kind
from ..._engine.provider.interface import AddError, Group
from ..._engine.provider.words import read_words
from ..._names.rules import GCE
from .links import FAMILIES, PROJECT, Link, Row, last_segment, region_of
from .marks import is_our_key
from .options import SHIELDED_VM_FIELDS
from .scopes import scope_urls

USER_DATA_KEY = "user-data"
MAX_TAGS = MAX_LABELS = 64
MAX_METADATA_VALUE_BYTES = 256 * 1024
MAX_METADATA_BYTES = 512 * 1024
MIN_DISK_GB = 10  # For a disk that is created with its instance.
MAX_DISK_GB = 64 * 1024
BOOT_DEVICE = "persistent-disk-0"
_LETTERS = ("Ll", "Lo")  # The Unicode categories of lowercase letters, and of letters without case.
_METADATA_KEY = re.compile(r"[A-Za-z0-9_-]{1,128}")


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
    tags: tuple[str, ...] | None
    service_accounts: list[Row] | None
    shielded_vm: Mapping[str, bool]  # By suboption.
    initial_metadata: Mapping[str, str | None]  # For a new instance. It includes the user data.

    def address_for(self, name: str) -> DesiredAttachment | None:
        return DesiredAttachment(Kind.ADDRESS) if self.options.get("static_ip") else None

    def claims_of(self, name: str) -> Iterable[str]:
        return ()

    @property
    def is_public(self) -> bool:
        return bool(self.options.get("public_ip") or self.options.get("static_ip"))

    @property
    def is_preemptible(self) -> bool:
        return bool(self.options.get("spot") or self.options.get("preemptible"))

    @property
    def instance_links(self) -> list[Link]:
        """The references that a new instance needs, apart from those of its data volumes."""
        return [each for each in (self.machine_type, self.image, self.disk_type, self.network, self.subnetwork) if each]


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
        tags=_tags(options.get("tags"), add_error),
        service_accounts=_service_accounts(options.get("service_accounts"), add_error),
        shielded_vm={name: shielded_vm[name] for name in SHIELDED_VM_FIELDS if shielded_vm.get(name) is not None},
        initial_metadata=_initial_metadata(options, add_error),
    )
    for detail in (
        *_tag_errors(template.tags or ()),
        *_label_errors(options.get("labels", {})),
        *_metadata_errors(template.initial_metadata),
        *_disk_errors(options.get("disk_size"), group.volumes),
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


def _tag_errors(tags: Sequence[str]) -> Iterator[ErrorDetail]:
    if len(tags) > MAX_TAGS:
        yield invalid_option(f"An instance can have at most {MAX_TAGS} tags, not {len(tags)}.")
        return
    for tag in tags:
        if error := GCE.problem(tag):
            yield invalid_option(f"The tag {tag[:80]!r} {error}.", f"Try {GCE.nearest(tag)!r}.")


def _label_errors(labels: Mapping[str, str | None]) -> Iterator[ErrorDetail]:
    yield from _reserved("labels", labels)
    given = {key: value for key, value in labels.items() if value is not None}
    if len(given) > MAX_LABELS:
        yield invalid_option(f"An instance can have at most {MAX_LABELS} labels, not {len(given)}.")
        return
    hint = "Use at most 63 lowercase letters, digits, '_' and '-'. A key starts with a letter."
    for key, value in given.items():
        if not (key and unicodedata.category(key[0]) in _LETTERS and _is_label_text(key)):
            yield invalid_option(f"{key[:80]!r} is not a valid key in labels.", hint)
        if not _is_label_text(value):
            yield invalid_option(f"{value[:80]!r} is not a valid value for the label {key[:80]!r}.", hint)


def _metadata_errors(metadata: Mapping[str, str | None]) -> Iterator[ErrorDetail]:
    yield from _reserved("metadata", metadata)
    sizes = {key: len(value.encode(errors="replace")) for key, value in metadata.items() if value is not None}
    for key, size in sizes.items():
        if not _METADATA_KEY.fullmatch(key):
            hint = "Use at most 128 ASCII letters, digits, '_' and '-'."
            yield invalid_option(f"{key[:80]!r} is not a valid key in metadata.", hint)
        if size > MAX_METADATA_VALUE_BYTES:
            yield invalid_option(f"The metadata value {key[:80]!r} is {size:,} bytes long, and the limit is 256 KiB.")
    if sum(sizes.values()) + sum(map(len, sizes)) >= MAX_METADATA_BYTES:
        yield invalid_option("metadata and user_data together must stay under 512 KiB.")


def _disk_errors(boot_size: int | None, volumes: Sequence[DesiredAttachment]) -> Iterator[ErrorDetail]:
    if boot_size is not None and boot_size < MIN_DISK_GB:
        yield invalid_option(f"disk_size must be at least {MIN_DISK_GB} GB.")
    for volume in volumes:
        name = volume.volume_name or ""
        if name == BOOT_DEVICE or " " in name:
            error = "is reserved for the boot disk" if name == BOOT_DEVICE else "contains a space"
            message = f"A data volume's name is its device name, and {name[:80]!r} {error}."
            yield invalid_option(message, f"Try {GCE.suggest(name, [BOOT_DEVICE])!r}.")


def _reserved(option: str, mapping: Mapping[str, object]) -> Iterator[ErrorDetail]:
    for key in mapping:
        if is_our_key(key):
            yield invalid_option(f"The key {key[:80]!r} in {option} is reserved by hardened.cloud.", "Use another key.")


def _is_label_text(text: str) -> bool:
    allowed = (each in "_-" or unicodedata.category(each).startswith((*_LETTERS, "N")) for each in text)
    return len(text) <= 63 and all(allowed) and len(text.encode()) <= 128
