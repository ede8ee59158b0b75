"""Throwaway keys, and logins with them."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence
from pathlib import Path


def make_keys(directory: Path) -> list[Path]:
    """Two, because an image may install only the first key of several."""
    paths = [directory / name for name in ("first", "second")]
    for path in paths:
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", path.name, "-f", path], check=True)
    return paths


def public_keys(keys: Sequence[Path]) -> list[str]:
    return [key.with_suffix(".pub").read_text().strip() for key in keys]


def logs_in(key: Path, user: str, address: str, port: int) -> bool:
    """The host's key is not checked, because the login sends no secret and runs only `true`."""
    settings = (
        "BatchMode=yes",
        "ConnectTimeout=10",
        "IdentitiesOnly=yes",
        "IdentityAgent=none",
        "StrictHostKeyChecking=no",
        "UserKnownHostsFile=/dev/null",
    )
    command = ["ssh", "-F/dev/null", f"-i{key}", f"-l{user}", f"-p{port}", *(f"-o{each}" for each in settings)]
    try:
        done = subprocess.run(
            [*command, "--", address, "true"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30, check=False
        )
    except subprocess.TimeoutExpired:
        return False
    return done.returncode == 0
