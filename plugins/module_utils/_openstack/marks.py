# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Where OpenStack can carry a mark in the create request. Tags cannot: Neutron and Cinder refuse or drop them."""

from __future__ import annotations

from collections.abc import Mapping

from .._engine.marks import Mark

# A server has one metadata item, because its items count against a quota. An address has it as its description.
SERVER_KEY = "hardened.cloud"
# A volume has an item for each field, because Cinder can filter on those.
VOLUME_PREFIX = "hardened.cloud:"


def volume_metadata(mark: Mark) -> dict[str, str]:
    return {VOLUME_PREFIX + key: value for key, value in mark.fields().items()}


def volume_mark(metadata: Mapping[str, str]) -> Mark | None:
    return Mark.from_fields(
        {key.removeprefix(VOLUME_PREFIX): value for key, value in metadata.items() if key.startswith(VOLUME_PREFIX)}
    )
