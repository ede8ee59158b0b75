"""One running instance, as seen over SSH."""

from __future__ import annotations

import math
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import asyncssh

from ..cloud import Host

USER = "lab"
NEVER = math.inf
# Not the caller's PATH, whose version managers would mislead Ansible's search for a Python.
PATH = f"{Path(__file__).with_name('bin')}:/usr/bin:/bin:{Path(sys.executable).parent}"


@dataclass
class Quirks:
    """How the instances of one name misbehave. Times are seconds since the instance began to run, or NEVER."""

    port_after: float = 0  # Until then, connections are refused.
    key_after: float = 0  # Until then, the user's key is denied.
    booting_until: float = 0  # Until then, pam_nologin ends every login.
    forced_reply: str | None = None  # Printed, with status 0, in place of any command.
    cloud_init_after: float = 0
    cloud_init: Literal["done", "degraded", "error", "disabled", "missing"] = "done"
    behind_bastion: bool = False  # Only a connection that another instance forwards gets a banner.
    max_startups: int | None = None  # As in sshd: with this many not yet logged in, further connections are dropped.


class Machine:
    def __init__(self, host: Host, quirks: dict[str, Quirks], homes: Path) -> None:
        self.host = host
        self.connections: set[asyncssh.SSHServerConnection] = set()
        self.startups = 0
        self._quirks = quirks
        self._homes = homes
        self._started = time.monotonic()

    @property
    def quirks(self) -> Quirks:
        return self._quirks.get(self.host.name) or Quirks()

    @property
    def uptime(self) -> float:
        return time.monotonic() - self._started

    @cached_property
    def home(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="", dir=self._homes))

    def is_open(self, port: int, *sources: str) -> bool:
        access = self.host.access
        return access is None or any(access.admits(port, source) for source in sources)

    def authorizes(self, user: str, key: asyncssh.SSHKey, lab_key: asyncssh.SSHKey) -> bool:
        if self.host.access is None:
            return user == USER and key.public_data == lab_key.public_data
        for owner, line in self.host.access.keys:
            with suppress(ValueError):  # As sshd does, skip a line that holds no key.
                if user == (owner or USER) and asyncssh.import_authorized_keys(line).validate(key, "", "") is not None:
                    return True
        return False

    def environment(self, user: str) -> dict[str, str]:
        cloud_init_left = min(max(self.quirks.cloud_init_after - self.uptime, 0), 86400)
        return {
            "HOME": str(self.home),
            "USER": user,
            "LOGNAME": user,
            "SHELL": "/bin/sh",
            "LANG": "C.UTF-8",
            "PATH": PATH,
            "LAB_INSTANCE_NAME": self.host.name,
            "LAB_INSTANCE_ID": self.host.id,
            "LAB_CLOUD_INIT_OUTCOME": self.quirks.cloud_init,
            "LAB_CLOUD_INIT_SECONDS_LEFT": str(math.ceil(cloud_init_left)),
        }

    def power_off(self) -> None:
        for connection in list(self.connections):
            connection.abort()
