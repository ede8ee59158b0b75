# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Checks a private key first, because ssh only warns about one that it cannot use, and then continues."""

from __future__ import annotations

import os
from tempfile import NamedTemporaryFile

from .client import Route, find_program
from .diagnosis import last_line
from .model import TaskError
from .process import Output, run

_SECONDS = 60
_RSA_SIGNATURES = {"ssh-rsa", "rsa-sha2-256", "rsa-sha2-512"}


async def public_half(path: str, route: Route) -> str | None:
    """Raises TaskError if ssh would not use the key. None if the key is locked, and may be any of the agent's."""
    if _read_start(path).startswith((b"ssh-", b"ecdsa-", b"sk-")):  # A public key selects one of the agent's keys.
        refusal = TaskError(
            f"private_key_file {path} is a public key.", "Give the private key, usually without '.pub'."
        )
        return await _from_agent(path, route, refusal)

    output = await _keygen("-y", "-P", "", "-f", path)
    if "incorrect passphrase" in output.stderr:
        refusal = TaskError(f"private_key_file {path} needs a passphrase.", "Add the key to a running ssh-agent.")
        return await _from_agent(path, route, refusal)
    if output.status != 0:
        raise TaskError(
            f"private_key_file cannot be used: {last_line(output.stderr)}",
            "It must be a complete private key that only its owner can read (chmod 600).",
        )
    key = output.stdout.strip()
    kind = key.partition(" ")[0]
    if route.key_types and not (_RSA_SIGNATURES if kind == "ssh-rsa" else {kind}).intersection(route.key_types):
        hint = "Use an ed25519 key, or allow this type with PubkeyAcceptedAlgorithms."
        raise TaskError(f"private_key_file {path} is a {kind} key, which your ssh settings do not allow.", hint)
    # ssh offers the public key that lies beside the private one, and cannot sign for it if that is another key.
    beside = await _fingerprint(f"{path}.pub") if os.path.isfile(f"{path}.pub") else None
    if beside and beside != await _fingerprint_of_text(key):
        raise TaskError(f"{path}.pub is not the public half of private_key_file.", "Delete or correct that file.")
    return key


async def _from_agent(path: str, route: Route, refusal: TaskError) -> str | None:
    if not route.agent:
        raise refusal
    listed = await run([find_program("ssh-add"), "-L"], _SECONDS, SSH_AUTH_SOCK=route.agent)
    if listed.status != 0:
        raise refusal
    wanted = await _fingerprint(path)
    if wanted is None:  # The old PEM format encrypts the public half too.
        return None
    for key in listed.stdout.splitlines():
        if await _fingerprint_of_text(key) == wanted:
            return key
    raise refusal


async def _fingerprint(path: str) -> str | None:
    output = await _keygen("-l", "-f", path)
    return output.stdout.split()[1] if output.status == 0 else None


async def _fingerprint_of_text(key: str) -> str | None:
    with NamedTemporaryFile("w", encoding="utf-8") as file:
        file.write(f"{key}\n")
        file.flush()
        return await _fingerprint(file.name)


async def _keygen(*arguments: str) -> Output:
    return await run([find_program("ssh-keygen"), *arguments], _SECONDS)


def _read_start(path: str) -> bytes:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return file.read(16) or b""
    except OSError as error:
        raise TaskError(
            f"private_key_file {path} cannot be read: {error.strerror}.",
            "Give the key's path on the machine that runs this task.",
        ) from error
