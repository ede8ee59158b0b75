# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A group's options, checked as far as they can be without a request."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..._engine.model.desired import DesiredAttachment
from ..._engine.model.errors import invalid_option
from ..._engine.model.observed import Kind
from ..._engine.provider.interface import AddError, Group
from .marks import LONGEST_TAG, SHORTEST_TAG, is_mark_tag

NO_FIREWALL = "-1"
SMALLEST_VOLUME, LARGEST_VOLUME = 10, 16384
SHORTEST_PASSWORD, LONGEST_PASSWORD = 11, 128  # The OpenAPI file says 7, but the API's own refusal 11.
MOST_USER_DATA = 65535
_PUBLIC_KEY = re.compile(r"(?:^|\s)(?:ssh|ecdsa|sk)-\S+\s+\S")
_REFERENCES = ("type", "image", "firewall", "vpc_subnet", "placement_group")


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
    firewall: str | None = None
    vpc_subnet: str | None = None
    user_data: str | None = field(default=None, repr=False)
    stackscript_id: int | None = None
    stackscript_data: Mapping[str, str] = field(default_factory=dict, repr=False)
    backups_enabled: bool | None = None
    disk_encryption: str | None = None
    placement_group: str | None = None
    data_volumes: tuple[DesiredAttachment, ...] = ()

    def address_for(self, name: str) -> DesiredAttachment | None:
        return DesiredAttachment(Kind.ADDRESS) if self.reserved_ip else None

    def claims_of(self, name: str) -> Iterable[str]:
        return ()


def read_region(options: Mapping[str, Any], add_error: AddError) -> str:
    region: str = options.get("region", "").strip().lower()
    if not region:
        add_error(invalid_option("region is needed in every state.", "Give a region's id, such as us-east."))
    return region


def read_template(group: Group, add_error: AddError) -> Template:
    options = group.options
    tidied = {
        **{option: options[option].strip() for option in _REFERENCES if option in options},
        "region": group.location,
        "authorized_keys": _keys(options.get("authorized_keys", []), add_error),
        "stackscript_data": {
            key: text for key, text in options.get("stackscript_data", {}).items() if text is not None
        },
        "data_volumes": group.volumes,
    }
    template = Template(**{**options, **tidied})
    _check_tags(template.tags or (), add_error)
    _check_limits(template, add_error)
    return template


def _keys(value: object, add_error: AddError) -> tuple[str, ...]:
    """One key a line, as in an authorized_keys file. A bad one is never quoted: it may be a private key."""
    items = value if isinstance(value, list) else [value]
    lines = (line.strip() for item in items if item is not None for line in str(item).lstrip("\ufeff").splitlines())
    keys = tuple(dict.fromkeys(line for line in lines if line and not line.startswith("#")))
    if not all(_PUBLIC_KEY.search(key) for key in keys):
        message = "authorized_keys holds something that is not a public SSH key."
        add_error(invalid_option(message, "Give each key's text, not its path: lookup('file', 'id_ed25519.pub')."))
    return keys


def _check_tags(tags: Iterable[str], add_error: AddError) -> None:
    for tag in tags:
        if not SHORTEST_TAG <= len(tag) <= LONGEST_TAG:
            add_error(invalid_option(f"The tag {tag[:80]!r} must be {SHORTEST_TAG} to {LONGEST_TAG} characters long."))
        elif is_mark_tag(tag):
            add_error(invalid_option(f"The tag {tag!r} is spelt like the ownership mark.", "Leave it out of tags."))


def _check_limits(template: Template, add_error: AddError) -> None:
    if template.root_pass and not SHORTEST_PASSWORD <= len(template.root_pass) <= LONGEST_PASSWORD:
        add_error(invalid_option(f"root_pass must be {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters long."))
    if template.user_data and len(template.user_data.encode()) > MOST_USER_DATA:
        add_error(invalid_option(f"user_data must be at most {MOST_USER_DATA} bytes long."))
    if template.stackscript_data and template.stackscript_id is None:
        add_error(invalid_option("stackscript_data is given, but no stackscript_id."))
    for volume in template.data_volumes:
        if not SMALLEST_VOLUME <= volume.size <= LARGEST_VOLUME:
            limits = f"{SMALLEST_VOLUME} to {LARGEST_VOLUME} GB"
            add_error(invalid_option(f"The size of data volume {volume.volume_name!r} must be {limits} on Linode."))
