# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The interface's rules for updating in place, for providers to use in `compare`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from ..model.plan import Difference, Strategy

HIDDEN = "(hidden)"
_SECRET_KEY = re.compile(r"script|user-?data|key|passw|secret|token|credential|-env$", re.IGNORECASE)


def is_secret_key(key: str) -> bool:
    """Whether a metadata key suggests that its value is a secret."""
    return bool(_SECRET_KEY.search(key))


def hide_secrets(metadata: Mapping[str, Any], mask: str = HIDDEN) -> dict[str, Any]:
    return {key: mask if value and is_secret_key(key) else value for key, value in metadata.items()}


def displayed(difference: Difference) -> tuple[Any, Any]:
    """The actual and the wanted value, as results and diffs may show them."""
    if difference.option == "metadata":
        return hide_secrets(difference.actual), hide_secrets(difference.wanted, "(new, hidden)")
    return difference.actual, difference.wanted


def differs(option: str, wanted: Any, actual: Any, strategy: Strategy = Strategy.REPORT) -> list[Difference]:
    """None is an omitted option, which leaves things alone."""
    return [] if wanted is None or wanted == actual else [Difference(option, wanted, actual, strategy)]


def differs_as_set(option: str, wanted: Iterable[str] | None, actual: Iterable[str]) -> list[Difference]:
    return differs(option, None if wanted is None else sorted(set(wanted)), sorted(set(actual)), Strategy.IN_PLACE)


def differs_when_merged(option: str, wanted: Mapping[str, str | None], actual: Mapping[str, str]) -> list[Difference]:
    """Shows only the keys that change, since the others may hold anything. None removes a key."""
    changes = {key: value for key, value in wanted.items() if actual.get(key) != value}
    return differs(option, changes or None, {key: actual.get(key) for key in changes}, Strategy.IN_PLACE)


def merged(actual: Mapping[str, str], changes: Mapping[str, str | None]) -> dict[str, str]:
    return {key: value for key, value in {**actual, **changes}.items() if value is not None}
