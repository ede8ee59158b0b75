# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Checks the known hosts file first, because ssh only warns about it and then continues."""

from __future__ import annotations

import os
from pathlib import Path

from .model import TaskError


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
