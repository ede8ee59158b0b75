# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Checks the key and the known hosts file first, because ssh only warns about them and then continues."""

from __future__ import annotations

import os
from pathlib import Path

from .client import find_program
from .diagnosis import last_line
from .model import TaskError
from .process import run


def read_key_start(path: str) -> bytes:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return file.read(16) or b""
    except OSError as error:
        raise TaskError(
            f"private_key_file {path} cannot be read: {error.strerror}.",
            "Give the key's path on the machine that runs this task.",
        ) from error


async def check_key(path: str, *, has_agent: bool, seconds: float) -> None:
    if read_key_start(path).startswith((b"ssh-", b"ecdsa-", b"sk-")):
        if has_agent:  # A public key selects one of the agent's keys.
            return
        raise TaskError(f"private_key_file {path} is a public key.", "Give the private key, usually without '.pub'.")

    output = await run([find_program("ssh-keygen"), "-y", "-P", "", "-f", path], seconds)
    if "incorrect passphrase" in output.stderr:
        if not has_agent:
            raise TaskError(f"private_key_file {path} needs a passphrase.", "Add the key to a running ssh-agent.")
    elif output.status:
        raise TaskError(
            f"private_key_file cannot be used: {last_line(output.stderr)}",
            "It must be a complete private key that only its owner can read (chmod 600).",
        )


def prepare_known_hosts(path: str) -> None:
    """Creates the file and ends it with a newline, so that parallel ssh processes can safely append to it."""
    try:
        Path(path).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(path, "a+b") as file:
            if file.tell():
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":
                    file.write(b"\n")
    except OSError as error:
        raise TaskError(
            f"known_hosts_file {path} cannot be written: {error.strerror}.",
            "Give a file that this user may write, so that host keys can be stored.",
        ) from error
