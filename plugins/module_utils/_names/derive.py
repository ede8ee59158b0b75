# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Derives the names of an instance's disks, volumes and addresses."""

from __future__ import annotations

from dataclasses import dataclass

from .slug import digest, slug

# 50 bits. Among 10,000 names with the same prefix, the chance of any collision is 1 in 20 million.
_HASH_LENGTH = 10
# If a derived name is in use, another one is derived. This many attempts are recognised as our own names.
NAME_ATTEMPTS = 100


@dataclass(frozen=True)
class Style:
    max_length: int
    letter_first: bool


GCE_RESOURCE = Style(max_length=63, letter_first=True)
LINODE_FIREWALL = Style(max_length=32, letter_first=True)
LINODE_VOLUME = Style(max_length=32, letter_first=True)
OPENSTACK_VOLUME = Style(max_length=255, letter_first=False)


def derive_name(style: Style, instance: str, part: str, *, salt: str) -> str:
    """Returns a valid name such as `web1-data-<hash>`. The hash covers `instance`, `part` and `salt`.

    Never change this algorithm. A rerun must derive the same name as an earlier release did.
    """
    room = style.max_length - _HASH_LENGTH - 1
    whole_instance = slug(instance, room, letter_first=style.letter_first) or "instance"
    # `part` gets the characters that the instance's name does not need, and at least a third of them.
    short_part = slug(part, max(room // 3, room - len(whole_instance) - 1))
    short_instance = slug(whole_instance, room - len(short_part) - 1) if short_part else whole_instance
    return "-".join(filter(None, (short_instance, short_part, digest(_HASH_LENGTH, instance, part, salt))))
