# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads an option that takes a list or a comma-separated string, such as `tags`."""

from __future__ import annotations

from ..._names.parse import NamesError, parse_words
from ..model.errors import invalid_option
from .interface import AddError


def read_words(option: str, value: object, add_error: AddError) -> tuple[str, ...] | None:
    try:
        words = parse_words(value)
    except NamesError as error:
        add_error(invalid_option(f"{option}: {error.cause}", error.hint))
        return None
    # Only an empty list clears the option. "," or [""] more likely comes from variables that were empty.
    return words if words or str(value).strip() == "[]" else None
