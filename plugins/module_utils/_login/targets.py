# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Validates hosts and users, so that ssh cannot read one as an option, a pattern or shell code."""

from __future__ import annotations

import ipaddress
import os
import re
from collections.abc import Mapping
from typing import Any

from .._engine.model.errors import Code, Stage
from .._names.errors import quote
from .._names.mistakes import is_masked
from .model import Login, Problem, Target, TaskError

_HOST_NAME = re.compile(r"(?=.{1,254}\Z)\w[\w-]{0,62}(\.\w[\w-]{0,62})*\.?", re.ASCII)
_NUMBERS = re.compile(r"0[xX][0-9a-fA-F]*|[0-9]+")
_IP_CHARACTERS = re.compile(r"[0-9a-fA-F:.]+(%[\w.-]+)?", re.ASCII)
_WORD = re.compile(r"\w[\w.:@/+=-]{0,254}")
_WORD_RULE = "Start with a letter or a digit. After that, these are allowed too: _ . : @ / + = -"


def read_target(host: Mapping[str, Any], task: Mapping[str, Any] | None = None) -> Target:
    """A setting that the host does not have comes from the task."""
    address = (host.get("address") or "").strip()
    if address.startswith("[") and address.endswith("]"):
        address = address[1:-1]
    if address == "None":  # A null that a template turned into text.
        address = ""
    return Target(host["name"], address, (host.get("host_key_alias") or "").strip(), _read_login(host, task or {}))


def _read_login(host: Mapping[str, Any], task: Mapping[str, Any]) -> Login:
    given = {key: value for layer in (task, host) for key, value in layer.items() if value not in (None, "")}
    key_file, known_hosts_file = (
        os.path.abspath(os.path.expanduser(os.path.expandvars(given[option]))) if option in given else ""
        for option in ("private_key_file", "known_hosts_file")
    )
    user, arguments = (str(given.get(option, "")).strip() for option in ("user", "ssh_common_args"))
    return Login(user, int(given["port"]) if "port" in given else None, key_file, known_hosts_file, arguments)


def target_problem(target: Target) -> Problem | None:
    if not target.address:
        return _invalid("The host has no address.", "Give it a public address, or use its private one.")
    if is_masked(f"{target.address} {target.alias}"):
        return _invalid(
            "Ansible has masked the host's address or alias, because a secret is part of it.",
            "Use a password or token that is not part of any address or id.",
        )
    if not _is_address(target.address):
        return _invalid(
            f"{quote(target.address)} is neither an IP address nor a host name.",
            "Give only the address. Use the options user and port for the rest.",
        )
    if target.alias and not _WORD.fullmatch(target.alias):
        return _invalid(f"{quote(target.alias)} is not a valid host_key_alias.", _WORD_RULE)
    return None


def check_user(user: str) -> None:
    if user and not _WORD.fullmatch(user):
        raise TaskError(f"{quote(user)} is not a valid user name.", _WORD_RULE)


def _is_address(text: str) -> bool:
    try:
        return not ipaddress.ip_address(text).is_unspecified and bool(_IP_CHARACTERS.fullmatch(text))
    except ValueError:
        # The resolver would read "10.1" or "010.0.0.1" as some other host's address.
        return bool(_HOST_NAME.fullmatch(text)) and not all(map(_NUMBERS.fullmatch, text.rstrip(".").split(".")))


def _invalid(message: str, hint: str) -> Problem:
    return Problem(Stage.VALIDATE, Code.INVALID_OPTION, message, hint, final=True)
