# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Removes the stored keys of replaced hosts. A replacement has a new key, but may keep the id in its key alias."""

from __future__ import annotations

import base64
import fcntl
import hmac
import os
import subprocess
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from ...module_utils._engine.model.errors import Record
from ...module_utils._login.model import TaskError
from ...module_utils._login.targets import read_target
from .connection import ssh_settings


def forget_host_keys(hosts: Sequence[Record], playbook_dir: str) -> list[str]:
    """Takes hosts in the form of wait_for_login, and returns a warning for each key that may remain."""
    warnings = []
    for host in hosts:
        alias = host["host_key_alias"]
        try:
            for file in _known_hosts_files({**host, "address": host["address"] or alias}):
                if (path := Path(playbook_dir, os.path.expanduser(file))).is_file():
                    remove_key(path, alias)
        except (OSError, ValueError, subprocess.SubprocessError, TaskError) as error:
            cause = error.problem.message if isinstance(error, TaskError) else str(error)
            warnings.append(f"The old host key of {host['name']} (alias {alias}) could not be removed: {cause}")
    return warnings


def remove_key(path: Path, alias: str) -> None:
    """Not `ssh-keygen -R`, which replaces a symbolic link, leaves a backup, and gives up at one invalid line."""
    name = alias.lower().encode()
    if not any(_is_key_of(line, name) for line in path.read_bytes().splitlines()):
        return
    with path.open("r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        kept = [line for line in file if not _is_key_of(line, name)]
        file.seek(0)
        file.write(b"".join(kept))
        file.truncate()


def _is_key_of(line: bytes, name: bytes) -> bool:
    hosts = next(iter(line.split()), b"")
    if not hosts.startswith(b"|1|"):
        return name in hosts.split(b",")
    try:  # HashKnownHosts stores a salt, and the name's HMAC.
        salt, digest = map(base64.b64decode, hosts[3:].split(b"|"))
    except ValueError:
        return False
    return hmac.digest(salt, name, "sha1") == digest


def _known_hosts_files(host: Record) -> list[str]:
    if file := host.get("known_hosts_file"):
        return [os.path.expandvars(str(file))]
    settings = (line.split(" ") for line in ssh_settings(read_target(host)).splitlines())
    words = next((values for key, *values in settings if key == "userknownhostsfile"), [])
    # ssh prints the paths without quotes, so any run of words may be one of them.
    return [" ".join(words[start:end]) for start, end in combinations(range(len(words) + 1), 2)]
