# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""SSH keys. They share the metadata value `ssh-keys` with the user's own lines.

Another metadata value holds a digest of each line that came from `authorized_keys`. So any later task can tell the two
kinds of line apart, whatever keys it gives.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..._names.slug import digest
from .marks import KEY

SSH_KEYS = "ssh-keys"
DEFAULT_USER = "ansible"
_DIGESTS = f"{KEY}-keys"


def authorizing(lines: Sequence[str], metadata: Mapping[str, str | None]) -> dict[str, str | None]:
    """The changes that put these lines in the place of our earlier ones."""
    if not lines:
        return {}
    old = _our_lines(metadata)
    theirs = "\n".join(line for line in (metadata.get(SSH_KEYS) or "").split("\n") if line.strip() not in old)
    added = [line for line in lines if line not in _lines(theirs)]
    return {SSH_KEYS: _joined(theirs, added), _DIGESTS: " ".join(map(_digest, added)) or None}


def keeping_ours(
    wanted: Mapping[str, str | None], actual: Mapping[str, str], has_keys: bool
) -> Mapping[str, str | None]:
    """`wanted` with our lines added to its `ssh-keys`. Only a null in a task that has no keys removes them."""
    ours = _our_lines(actual)
    if SSH_KEYS not in wanted or SSH_KEYS not in actual or not (has_keys or (ours and wanted[SSH_KEYS] is not None)):
        return wanted
    theirs = wanted[SSH_KEYS] or ""
    text = _joined(theirs, [line for line in ours if line not in _lines(theirs)])
    is_same = set(_lines(text)) == set(_lines(actual[SSH_KEYS]))
    return {**wanted, SSH_KEYS: actual[SSH_KEYS] if is_same else text or None}


def os_login(metadata: Mapping[str, str | None]) -> bool | None:
    """None if the metadata does not say. With OS Login on, an instance ignores `ssh-keys`."""
    value = metadata.get("enable-oslogin")
    return None if value is None else value.strip().lower() in ("true", "y", "yes", "1")


def _our_lines(metadata: Mapping[str, str | None]) -> list[str]:
    digests = (metadata.get(_DIGESTS) or "").split()
    return [line for line in _lines(metadata.get(SSH_KEYS) or "") if _digest(line) in digests]


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _joined(text: str, lines: Sequence[str]) -> str:
    return "\n".join(filter(None, (text.rstrip(), *lines))) if lines else text


def _digest(line: str) -> str:
    return digest(10, line)
