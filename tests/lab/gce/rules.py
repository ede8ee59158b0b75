"""Limits that the discovery document gives in prose, or not at all."""

from __future__ import annotations

import re
import unicodedata

from ..history import Row
from .errors import ApiError, bad_request, invalid
from .switches import Quirks

NAME = r"[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?"


def check_name(name: str, where: str) -> None:
    if not re.fullmatch(NAME, name):
        raise invalid(where, name, f"Must be a match of regex '{NAME}'")


def check_device_name(name: str) -> None:
    """The discovery document gives the pattern only where setDiskAutoDelete takes such a name."""
    if not re.fullmatch(r"\w[\w.-]{0,254}", name, re.ASCII):
        raise invalid("resource.disks.deviceName", name, "Not a valid device name.")


def check_description(body: Row) -> None:
    if len(body.get("description", "")) > 2048:
        raise invalid("resource.description", "...", "Must be at most 2048 characters.")


def check_labels(labels: dict[str, str]) -> None:
    if len(labels) > 64:
        raise invalid("resource.labels", "", "At most 64 labels are allowed.")
    for key, value in labels.items():
        if not key or not _is_letter(key[0]) or not _is_label_text(key):
            raise invalid("resource.labels", "", f"Label key '{key}' violates format constraints.")
        if not _is_label_text(value):
            raise invalid("resource.labels", "", f"Label value '{value}' violates format constraints.")


def _is_letter(character: str) -> bool:
    return unicodedata.category(character) in ("Ll", "Lo")


def _is_label_text(text: str) -> bool:
    allowed = all(each in "_-" or _is_letter(each) or unicodedata.category(each)[0] == "N" for each in text)
    return allowed and len(text) <= 63 and len(text.encode()) <= 128


def check_tags(tags: list[str]) -> None:
    if len(tags) > 64 or len(set(tags)) < len(tags):
        raise invalid("resource.tags.items", tags, "At most 64 tags are allowed, and none twice.")


def check_metadata(items: list[Row], quirks: Quirks) -> None:
    keys = [item.get("key", "") for item in items]
    sizes = [len(item.get("value", "").encode()) for item in items]
    if len(set(keys)) < len(keys):
        raise invalid("resource.metadata", "", "Metadata has duplicate keys.")
    for key in keys:
        if not 0 < len(key) <= (128 if quirks.takes_128_byte_metadata_key else 127):
            raise invalid("resource.metadata", key, "A key must be less than 128 bytes.")
    if max(sizes, default=0) > 256 * 1024 or sum(sizes) + sum(map(len, keys)) >= 512 * 1024:
        raise ApiError(413, "fieldSizeTooLarge", "Value for field 'resource.metadata' is too large.")


def check_hostname(hostname: str, quirks: Quirks) -> None:
    repeat = "+" if quirks.hostname_needs_two_labels else "*"
    if len(hostname) > 253 or not re.fullmatch(rf"{NAME}(?:\.{NAME}){repeat}", hostname):
        raise invalid("resource.hostname", hostname, "Must be a fully qualified domain name.")


def check_service_accounts(accounts: list[Row]) -> None:
    if len(accounts) > 1:
        raise invalid("resource.serviceAccounts", "", "At most one service account is allowed.")
    for account in accounts:
        if account.get("email") != "default" and "@" not in account.get("email", ""):
            raise invalid("resource.serviceAccounts[0].email", account.get("email", ""), "Not a service account.")
        for scope in account.get("scopes", ()):
            if not scope.startswith("https://"):
                raise ApiError(400, "serviceAccountScopeInvalid", f"The service account scope is invalid: '{scope}'")


def check_fingerprint(given: str | None, current: str, noun: str) -> None:
    if given != current:
        raise ApiError(412, "conditionNotMet", f"{noun} fingerprint either invalid or resource has changed")


def scheduling(given: Row, machine_type: str, has_gpus: bool) -> Row:
    """The scheduling that an instance ends up with."""
    spot = given.get("provisioningModel") == "SPOT"
    if not (spot or given.get("preemptible")):
        if given.get("onHostMaintenance") == "TERMINATE" and machine_type.startswith("e2-"):
            raise bad_request("e2 instances do not support onHostMaintenance=TERMINATE unless they are preemptible.")
        if given.get("onHostMaintenance") != "TERMINATE" and has_gpus:
            raise bad_request("Instances with guest accelerators do not support live migration.")
        if given.get("onHostMaintenance") != "TERMINATE" and machine_type.endswith("-metal"):
            raise bad_request("Bare metal instances do not support live migration.")
        usual = {"automaticRestart": True, "onHostMaintenance": "MIGRATE", "preemptible": False}
        return {**usual, "provisioningModel": "STANDARD", **given}
    forced = {"automaticRestart": False, "onHostMaintenance": "TERMINATE", "preemptible": True}
    for name, value in forced.items():
        if given.get(name, value) != value:
            raise invalid(f"resource.scheduling.{name}", given[name], "A preemptible instance cannot have this.")
    model = {"instanceTerminationAction": "STOP"} if spot else {"provisioningModel": "STANDARD"}
    return {**model, **given, **forced}
