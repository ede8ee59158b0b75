"""The request bodies that Nova takes at each microversion."""

from __future__ import annotations

import base64
import functools
import ipaddress
import unicodedata
import uuid
from collections.abc import Callable

from jsonschema import Draft4Validator, FormatChecker
from jsonschema.protocols import Validator

from ..history import Row
from .api import Version, closed

_FORMATS = FormatChecker(())


def _format(name: str, parse: Callable[[str], object]) -> Row:
    def check(value: object) -> bool:
        if isinstance(value, str):
            parse(value)
        return True

    _FORMATS.checks(name, raises=ValueError)(check)
    return {"type": "string", "format": name}


def _printable(text: str) -> str:
    """Nova's patterns end in `$`, and so let one trailing newline through."""
    text = text.removesuffix("\n")
    for character in text:
        category = unicodedata.category(character)
        if category[0] == "C" or category in {"Zl", "Zp"} or ord(character) >= 0xFFFF:
            raise ValueError("An invalid value was provided. It must be: printable characters.")
    return text


def _name(text: str) -> None:
    try:
        valid = _printable(text) == text.strip()
    except ValueError:
        valid = False
    if not valid:
        raise ValueError(
            "An invalid 'name' value was provided. The name must be: printable characters. "
            "Can not start or end with whitespace."
        )


_NAME = {**_format("name", _name), "minLength": 1, "maxLength": 255}
_DESCRIPTION = {**_format("printable", _printable), "type": ["string", "null"], "maxLength": 255}
_UUID = _format("uuid", uuid.UUID)
_IP = _format("ip", ipaddress.ip_address)
_USER_DATA = {**_format("base64", base64.b64decode), "maxLength": 65535}
_TEXT = {"type": "string", "maxLength": 255}
_BOOLEAN = {"enum": [True, False, "True", "False", "true", "false", "1", "0"]}
_POSITIVE = {"type": ["integer", "string"], "pattern": "^[0-9]+$", "minimum": 1}
_TAG = {"type": "string", "minLength": 1, "maxLength": 60, "pattern": "^[^,/]*$"}
_TAGS = {"type": "array", "items": _TAG, "maxItems": 50}
_METADATA = {
    "type": "object",
    "patternProperties": {"^[a-zA-Z0-9-_:. ]{1,255}$": _TEXT},
    "additionalProperties": False,
}


def _validator(schema: Row) -> Validator:
    return Draft4Validator(schema, format_checker=_FORMATS)


def _since(version: Version, minor: int, **properties: Row) -> Row:
    return properties if version >= (2, minor) else {}


def _array(item: Row) -> Row:
    return {"type": "array", "items": item}


def _editable(version: Version) -> Row:
    label = "[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?"
    return {
        "name": _NAME,
        "accessIPv4": _IP,
        "accessIPv6": _IP,
        "OS-DCF:diskConfig": {"enum": ["AUTO", "MANUAL"]},
        **_since(version, 19, description=_DESCRIPTION),
        **_since(version, 90, hostname={"type": "string", "maxLength": 63, "pattern": f"^{label}$"}),
        **_since(version, 94, hostname={**_TEXT, "pattern": "^[a-zA-Z0-9-._]+$"}),
    }


@functools.cache
def create_server(version: Version) -> Validator:
    nic = {"uuid": _UUID, "port": {**_UUID, "type": ["string", "null"]}, "fixed_ip": _IP}
    networks = _array(closed(nic | _since(version, 42, tag=_TAG)))
    mapping = {
        **dict.fromkeys(("uuid", "device_name", "device_type", "disk_bus", "guest_format"), _TEXT),
        "source_type": {"enum": ["volume", "image", "snapshot", "blank"]},
        "destination_type": {"enum": ["local", "volume"]},
        "boot_index": {"type": ["integer", "string", "null"], "pattern": "^-?[0-9]+$"},
        "volume_size": _POSITIVE,
        "delete_on_termination": _BOOLEAN,
        **_since(version, 42, tag=_TAG),
        **_since(version, 67, volume_type={**_TEXT, "type": ["string", "null"]}),
    }
    server = {
        **_editable(version),
        "imageRef": {"anyOf": [_UUID, {"enum": [""]}]},
        "flavorRef": {"type": ["string", "integer"], "minLength": 1},
        "adminPass": {"type": "string"},
        "metadata": _METADATA,
        "networks": networks,
        "availability_zone": _NAME,
        "block_device_mapping_v2": _array(closed(mapping)),
        "config_drive": _BOOLEAN,
        "key_name": _NAME,
        "min_count": {"enum": [1, "1"]},
        "max_count": {"enum": [1, "1"]},
        "security_groups": _array(closed({"name": _NAME})),
        "user_data": _USER_DATA,
        **_since(version, 37, networks={"oneOf": [networks, {"enum": ["none", "auto"]}]}),
        **_since(version, 52, tags=_TAGS),
    }
    required = ["name", "flavorRef", *(["networks"] if version >= (2, 37) else [])]
    hints = {"type": "object", "properties": {"group": _UUID}}
    body = {"server": closed(server, *required), "os:scheduler_hints": hints, "OS-SCH-HNT:scheduler_hints": hints}
    return _validator(closed(body, "server"))


@functools.cache
def update_server(version: Version) -> Validator:
    return _validator(closed({"server": closed(_editable(version))}, "server"))


@functools.cache
def rebuild_server(version: Version) -> Validator:
    rebuild = {
        **_editable(version),
        "imageRef": _UUID,
        "adminPass": {"type": "string"},
        "metadata": _METADATA,
        "preserve_ephemeral": _BOOLEAN,
        **_since(version, 54, key_name={**_NAME, "type": ["string", "null"]}),
        **_since(version, 57, user_data={**_USER_DATA, "type": ["string", "null"]}),
    }
    return _validator(closed({"rebuild": closed(rebuild, "imageRef")}, "rebuild"))


@functools.cache
def attach_volume(version: Version) -> Validator:
    attachment = {
        "volumeId": _UUID,
        "device": {"type": ["string", "null"], "pattern": "^/dev/x?[a-z]?d?[a-z]+[0-9]*$"},
        **_since(version, 49, tag=_TAG),
        **_since(version, 79, delete_on_termination=_BOOLEAN),
    }
    return _validator(closed({"volumeAttachment": closed(attachment, "volumeId")}, "volumeAttachment"))


@functools.cache
def create_keypair(version: Version) -> Validator:
    name = {**_NAME, "pattern": "^[a-zA-Z0-9_ .@-]+$" if version >= (2, 92) else "^[a-zA-Z0-9_ -]+$"}
    keypair = {"name": name, "public_key": {"type": "string"}, **_since(version, 2, type={"enum": ["ssh"]})}
    return _validator(closed({"keypair": closed(keypair, "name", "public_key")}, "keypair"))


_LENGTH = {"type": ["integer", "string", "null"], "pattern": "^-?[0-9]+$", "minimum": -1}
CONSOLE = _validator(closed({"os-getConsoleOutput": closed({"length": _LENGTH})}, "os-getConsoleOutput"))
_RESIZE = {
    "flavorRef": {"type": ["string", "integer"], "minLength": 1},
    "OS-DCF:diskConfig": {"enum": ["AUTO", "MANUAL"]},
}
RESIZE = _validator(closed({"resize": closed(_RESIZE, "flavorRef")}, "resize"))
_REBOOT = {"type": {"enum": ["HARD", "Hard", "hard", "SOFT", "Soft", "soft"]}}
REBOOT = _validator(closed({"reboot": closed(_REBOOT, "type")}, "reboot"))
SET_METADATA = _validator(closed({"metadata": _METADATA}, "metadata"))
SET_METADATA_ITEM = _validator(closed({"meta": {**_METADATA, "minProperties": 1, "maxProperties": 1}}, "meta"))
SET_TAGS = _validator(closed({"tags": _TAGS}, "tags"))
