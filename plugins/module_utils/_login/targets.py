# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Admits only text that ssh cannot take for an option, a pattern or, in a ProxyCommand, shell code."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Mapping
from typing import Any

from .._engine.errors import Code, Stage
from .._names.doubts import refuse_masked
from .._names.errors import NamesError, quote
from .model import Problem, Target, TaskError

_HOST_NAME = re.compile(r"(?=.{1,254}\Z)\w[\w-]{0,62}(\.\w[\w-]{0,62})*\.?", re.ASCII)
_NUMBERS = re.compile(r"0[xX][0-9a-fA-F]*|[0-9]+")
_IP_CHARACTERS = re.compile(r"[0-9a-fA-F:.]+(%[\w.-]+)?", re.ASCII)
_WORD = re.compile(r"\w[\w.:@/+=-]{0,254}")
_WORD_RULE = "Start with a letter or digit, and go on with those and _ . : @ / + = -"


def read_target(host: Mapping[str, Any]) -> Target:
    address = (host.get("address") or "").strip()
    if address.startswith("[") and address.endswith("]"):
        address = address[1:-1]
    if address == "None":  # A null that a template turned into text.
        address = ""
    return Target(host["name"], address, (host.get("host_key_alias") or "").strip())


def target_problem(target: Target) -> Problem | None:
    if not target.address:
        return _refusal("The host has no address.", "Give it a public address, or use its private one.")
    try:
        refuse_masked(f"{target.address} {target.alias}")
    except NamesError:
        return _refusal(
            "Ansible has masked the host's address or alias, because a secret occurs in it.",
            "Use a password or token that is no part of any address or id.",
        )
    if not _is_address(target.address):
        return _refusal(
            f"{quote(target.address)} is neither an IP address nor a host name.",
            "Give the bare address; the user and the port have options of their own.",
        )
    if target.alias and not _WORD.fullmatch(target.alias):
        return _refusal(f"{quote(target.alias)} cannot be a host_key_alias.", _WORD_RULE)
    return None


def check_user(user: str) -> None:
    if user and not _WORD.fullmatch(user):
        raise TaskError(f"{quote(user)} cannot be a user name.", _WORD_RULE)


def _is_address(text: str) -> bool:
    try:
        return not ipaddress.ip_address(text).is_unspecified and bool(_IP_CHARACTERS.fullmatch(text))
    except ValueError:
        # The resolver would read "10.1" or "010.0.0.1" as some other host's address.
        return bool(_HOST_NAME.fullmatch(text)) and not all(map(_NUMBERS.fullmatch, text.rstrip(".").split(".")))


def _refusal(message: str, hint: str) -> Problem:
    return Problem(Stage.VALIDATE, Code.INVALID_OPTION, message, hint, final=True)
