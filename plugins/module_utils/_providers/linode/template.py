# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A group's options, validated as far as is possible without a request."""

from __future__ import annotations

import base64
import ipaddress
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..._engine.model.desired import DesiredAttachment
from ..._engine.model.errors import ErrorDetail, invalid_option
from ..._engine.model.observed import Kind
from ..._engine.provider.interface import AddError, Group
from .client import Row, without_empty
from .marks import MAX_TAG_LENGTH, MIN_TAG_LENGTH, is_mark_tag

NO_FIREWALL = "-1"
MIN_VOLUME_GB, MAX_VOLUME_GB = 10, 16384
MIN_PASSWORD_LENGTH, MAX_PASSWORD_LENGTH = 11, 128  # The OpenAPI file says 7, but the API's error message says 11.
MAX_USER_DATA_BYTES = 65535
REFERENCE_OPTIONS = ("type", "image", "firewall", "vpc_subnet", "placement_group")


@dataclass(frozen=True, eq=False)
class Template:
    region: str
    type: str | None = None
    image: str | None = None
    authorized_keys: tuple[str, ...] = ()
    authorized_users: tuple[str, ...] = ()
    root_pass: str | None = field(default=None, repr=False)
    tags: tuple[str, ...] | None = None
    private_ip: bool | None = None
    reserved_ip: bool | None = None
    external_ip: str | None = None
    firewall: str | None = None
    open_ports: bool = False  # Whether the option is given. The engine reads its rules.
    vpc_subnet: str | None = None
    user_data: str | None = field(default=None, repr=False)
    stackscript_id: int | None = None
    stackscript_data: Mapping[str, str] = field(default_factory=dict, repr=False)
    backups_enabled: bool | None = None
    disk_encryption: str | None = None
    placement_group: str | None = None
    data_volumes: tuple[DesiredAttachment, ...] = ()

    @property
    def has_login(self) -> bool:
        return bool(self.authorized_keys or self.authorized_users or self.root_pass)

    def address_for(self, name: str) -> DesiredAttachment | None:
        if self.external_ip:
            return DesiredAttachment(Kind.ADDRESS, source=self.external_ip)
        return DesiredAttachment(Kind.ADDRESS) if self.reserved_ip else None

    def claims_of(self, name: str) -> Iterable[str]:
        return ()

    def image_fields(self, image_id: str | None) -> Row:
        """The fields that a create and a rebuild have in common."""
        fields = {
            "image": image_id,
            "authorized_keys": self.authorized_keys,
            "authorized_users": self.authorized_users,
            "root_pass": self.root_pass,
            "metadata": self.user_data and {"user_data": base64.b64encode(self.user_data.encode()).decode()},
            "stackscript_id": self.stackscript_id,
            "stackscript_data": self.stackscript_data,
            "disk_encryption": self.disk_encryption,
        }
        return without_empty(fields)


def read_region(options: Mapping[str, Any], add_error: AddError) -> str:
    region: str = options.get("region", "").strip().lower()
    if not region:
        add_error(invalid_option("region is needed.", "Give a region's id, such as us-east."))
    return region


def read_template(group: Group, add_error: AddError) -> Template:
    options, script_data = group.options, group.options.get("stackscript_data", {})
    cleaned = {
        **{option: options[option].strip() for option in REFERENCE_OPTIONS if option in options},
        "region": group.location,
        "authorized_keys": group.keys,
        "open_ports": "open_ports" in options,
        "stackscript_data": {key: text for key, text in script_data.items() if text is not None},
        "data_volumes": group.volumes,
    }
    template = Template(**{**options, **cleaned})
    for error in _invalid_values(template):
        add_error(error)
    return template


def _invalid_values(template: Template) -> Iterator[ErrorDetail]:
    for tag in template.tags or ():
        if not MIN_TAG_LENGTH <= len(tag) <= MAX_TAG_LENGTH:
            yield invalid_option(f"The tag {tag[:80]!r} must have {MIN_TAG_LENGTH} to {MAX_TAG_LENGTH} characters.")
        elif is_mark_tag(tag):
            yield invalid_option(f"The tag {tag!r} has a prefix that this module reserves.", "Remove it from tags.")
    if template.root_pass and not MIN_PASSWORD_LENGTH <= len(template.root_pass) <= MAX_PASSWORD_LENGTH:
        yield invalid_option(f"root_pass must have {MIN_PASSWORD_LENGTH} to {MAX_PASSWORD_LENGTH} characters.")
    if template.user_data and len(template.user_data.encode()) > MAX_USER_DATA_BYTES:
        yield invalid_option(f"user_data must be at most {MAX_USER_DATA_BYTES} bytes long.")
    if template.stackscript_data and template.stackscript_id is None:
        yield invalid_option("stackscript_data needs a stackscript_id.")
    if template.open_ports and template.firewall is not None:
        message = "open_ports and firewall cannot be used together, because an instance has only one firewall."
        yield invalid_option(message, "Leave out one of them. If the groups differ, give each its own option.")
    if template.external_ip and template.reserved_ip:
        yield invalid_option("external_ip and reserved_ip: true cannot be used together.", "Leave out one of them.")
    if template.external_ip and not _is_ipv4(template.external_ip):
        message = f"external_ip must be one IPv4 address, not {template.external_ip[:80]!r}."
        yield invalid_option(message, "Give an address that you have reserved, such as 192.0.2.7.")
    for volume in template.data_volumes:
        if volume.size and not MIN_VOLUME_GB <= volume.size <= MAX_VOLUME_GB:
            yield invalid_option(f"The volume {volume.volume_name!r} must have {MIN_VOLUME_GB} to {MAX_VOLUME_GB} GB.")


def _is_ipv4(text: str) -> bool:
    try:
        ipaddress.IPv4Address(text)
    except ValueError:
        return False
    return True
