# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A group's options, validated as far as that is possible without a request."""

from __future__ import annotations

import base64
import ipaddress
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..._engine.model.desired import DesiredAttachment
from ..._engine.model.errors import ErrorDetail, invalid_option
from ..._engine.model.observed import Kind
from ..._engine.provider.interface import AddError, Group
from ..._engine.provider.words import read_words
from ..._names.parse import NamesError, parse_words
from .marks import PLAIN_KEY, SERVER_KEY
from .nics import Nic, read_nics

METADATA_KEY = re.compile(r"[a-zA-Z0-9_:. -]{1,255}")
MAX_TAGS = 50
MAX_TAG_LENGTH = 60
MAX_TEXT_LENGTH = 255
MAX_USER_DATA_LENGTH = 65535  # In base64.


@dataclass(frozen=True, eq=False)
class ServerTemplate:
    options: Mapping[str, Any]
    nics: tuple[Nic, ...]  # Empty if the task names no network.
    floating_ips: Mapping[str, str]
    user_data: str | None  # In base64.

    def get(self, option: str) -> Any:
        return self.options.get(option)

    @property
    def zone(self) -> str | None:
        """Nova also accepts ZONE:HOST and :HOST."""
        return self.options.get("availability_zone", "").split(":")[0] or None

    @property
    def boots_from_volume(self) -> bool:
        implied = "volume_size" in self.options or "volume_type" in self.options
        return bool(self.options.get("boot_from_volume", implied))

    @property
    def creates_port(self) -> bool:
        return not self.nics or any(nic.network for nic in self.nics)

    @property
    def groups_at_creation(self) -> tuple[str, ...]:
        """Nova applies security groups only to the ports that it creates. A user's port gets them after the boot."""
        return self.options.get("security_groups", ()) if self.creates_port else ()

    def address_for(self, name: str) -> DesiredAttachment | None:
        if name in self.floating_ips:
            return DesiredAttachment(Kind.ADDRESS, user_supplied=True)
        if self.get("floating_ip_pools"):
            return DesiredAttachment(Kind.ADDRESS)
        return DesiredAttachment(Kind.ADDRESS, any_public=True) if self.get("auto_ip") else None

    def claims_of(self, name: str) -> Iterator[str]:
        if name in self.floating_ips:
            yield f"floating IP {self.floating_ips[name]}"
        for nic in self.nics:
            if nic.port:
                yield f"port {nic.port!r}"
            if nic.fixed_ip:
                yield f"fixed address {nic.fixed_ip} on {nic.network!r}"


def without_inherited_pools(group: Group, task: Mapping[str, Any]) -> Group:
    """A group that turns auto_ip off wants no address, so it does not inherit the task's floating_ip_pools."""
    options = dict(group.options)
    turns_off = options.get("auto_ip") is False and task.get("auto_ip") is not False
    inherited = read_words("floating_ip_pools", task.get("floating_ip_pools"), lambda detail: None)
    if turns_off and options.get("floating_ip_pools") == inherited:
        options.pop("floating_ip_pools", None)
    return replace(group, options=options)


def read_template(group: Group, add_error: AddError) -> ServerTemplate:
    options = group.options
    user_data = base64.b64encode(options["user_data"].encode()).decode() if "user_data" in options else None
    for detail in (*_errors(options, user_data), *_key_errors(group)):
        add_error(detail)
    try:
        nics = tuple(read_nics(options))
    except ValueError as error:
        add_error(invalid_option(f"nics: {error}", "Give each entry a net-name, net-id, port-name or port-id."))
        nics = ()
    try:
        floating_ips = _floating_ips(options.get("floating_ips"), group.names)
    except (ValueError, NamesError) as error:
        add_error(invalid_option(f"floating_ips: {error}", "Give a mapping of name to address."))
        floating_ips = {}
    return ServerTemplate(options, nics, floating_ips, user_data)


def _errors(options: Mapping[str, Any], user_data: str | None) -> Iterator[ErrorDetail]:
    tags = options.get("tags", ())
    if len(tags) > MAX_TAGS:
        yield invalid_option(f"A server takes at most {MAX_TAGS} tags.")
    for tag in tags:
        if len(tag) > MAX_TAG_LENGTH or "/" in tag or "," in tag:
            hint = f"Use at most {MAX_TAG_LENGTH} characters, and no slash or comma."
            yield invalid_option(f"{tag[:80]!r} is not a valid tag.", hint)
    for key, value in options.get("metadata", {}).items():
        if not METADATA_KEY.fullmatch(key):
            hint = "Use 1 to 255 ASCII letters, digits, spaces, '-', '_', ':' and '.'."
            yield invalid_option(f"{key[:80]!r} is not a valid metadata key.", hint)
        elif key.lower() == SERVER_KEY:
            yield invalid_option(f"The metadata key {SERVER_KEY!r} holds the ownership mark.", "Use another key.")
        if len(value or "") > MAX_TEXT_LENGTH:
            yield invalid_option(f"The metadata value of {key[:80]!r} is longer than {MAX_TEXT_LENGTH} characters.")
    if not _is_description(options.get("description", "")):
        yield invalid_option(f"description must be one line of at most {MAX_TEXT_LENGTH} printable characters.")
    if len(user_data or "") > MAX_USER_DATA_LENGTH:
        yield invalid_option(f"user_data is longer than the {MAX_USER_DATA_LENGTH // 4 * 3:,} bytes that Nova allows.")
    if options.get("volume_size", 1) < 1:
        yield invalid_option("volume_size must be at least 1 GB.")
    if options.get("nics") and "network" in options:
        yield invalid_option("network and nics cannot both be given.", "Make the network one more entry of nics.")


def _key_errors(group: Group) -> Iterator[ErrorDetail]:
    if group.keys and group.options.get("key_name"):
        message = "key_name and authorized_keys cannot both be given, because a server has one key pair."
        yield invalid_option(message, "Leave out key_name, and add its public key to authorized_keys.")
    if group.keys and not any(map(PLAIN_KEY.match, group.keys)):
        message = "authorized_keys needs one key with no options before it, because Nova checks the first key."
        yield invalid_option(message, "Add a key that begins with its type, such as ssh-ed25519.")


def _is_description(text: str) -> bool:
    # Nova allows one final newline, such as a YAML block adds.
    characters = text.removesuffix("\n")
    return len(text) <= MAX_TEXT_LENGTH and all(c.isprintable() or unicodedata.category(c) == "Zs" for c in characters)


def _floating_ips(value: Any, names: tuple[str, ...]) -> dict[str, str]:
    if isinstance(value, Mapping):
        return {name: _address(value[name]) for name in names if value.get(name)}
    addresses = parse_words(value)
    if len(addresses) > 1:
        raise ValueError("a list does not say which name gets which address.")
    return {name: _address(address) for name in names for address in addresses}


def _address(text: object) -> str:
    return str(ipaddress.ip_address(str(text).strip()))
