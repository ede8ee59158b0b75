# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs a program so that it can neither prompt nor outlive its caller."""

from __future__ import annotations

import asyncio
import os
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO

_POLL_SECONDS = 0.02
_KEPT_BYTES = 64 * 1024


@dataclass(frozen=True)
class Output:
    status: int | None  # None if the program timed out.
    stdout: str
    stderr: str


async def run(command: Sequence[str], seconds: float, **variables: str) -> Output:
    # BatchMode does not apply to the ssh for a bastion. A new session and no askpass stop that one from prompting.
    environment = {**os.environ, "SSH_ASKPASS_REQUIRE": "never", "SSH_ASKPASS": "false", "LC_MESSAGES": "C"}
    environment.update(variables)
    deadline = time.monotonic() + seconds
    # Use files, because a bastion's ControlPersist master would hold a pipe open.
    with TemporaryFile() as stdout, TemporaryFile() as stderr:
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, env=environment, start_new_session=True
        )
        try:
            while (status := child.poll()) is None and time.monotonic() < deadline:
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)  # The whole group, to include a ProxyCommand.
            child.wait()
        return Output(status, _tail(stdout), _tail(stderr))


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _KEPT_BYTES))
    return file.read(_KEPT_BYTES).decode(errors="replace")
