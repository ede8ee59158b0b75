# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Names for what belongs to an instance: its disks, volumes and addresses."""

from __future__ import annotations

from dataclasses import dataclass

from .slug import digest, slug

# 50 bits: among 10,000 names that read alike, the odds of any clash are 1 in 20 million.
_HASH_LENGTH = 10
NAME_ATTEMPTS = 100  # When a derived name is taken, the next attempt derives another. So many are recognised as ours.


@dataclass(frozen=True)
class Style:
    max_length: int
    letter_first: bool


GCE_RESOURCE = Style(max_length=63, letter_first=True)
LINODE_VOLUME = Style(max_length=32, letter_first=True)
OPENSTACK_VOLUME = Style(max_length=255, letter_first=False)


def derive_name(style: Style, instance: str, part: str, *, salt: str) -> str:
    """A name such as `web1-data-<hash>`, valid whatever the texts, and distinct through a hash of all three.

    The method never changes, since a rerun must arrive at the name that an earlier release gave.
    """
    room = style.max_length - _HASH_LENGTH - 1
    whole_instance = slug(instance, room, letter_first=style.letter_first) or "instance"
    # The part gets what the instance leaves, and at least a third.
    short_part = slug(part, max(room // 3, room - len(whole_instance) - 1))
    short_instance = slug(whole_instance, room - len(short_part) - 1) if short_part else whole_instance
    return "-".join(filter(None, (short_instance, short_part, digest(_HASH_LENGTH, instance, part, salt))))
