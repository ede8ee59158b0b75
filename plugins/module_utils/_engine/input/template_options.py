# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Merges a group's options over the task's, and normalises the kinds of value that all clouds share."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ..model.capabilities import Capabilities
from ..model.desired import DesiredAttachment
from ..model.errors import invalid_option
from ..model.observed import Kind
from ..provider.interface import AddError
from ..provider.words import read_words

VERBATIM_OPTIONS = ("user_data", "root_pass", "description")
MAX_PLACES = 20
VOLUME_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_. -]{0,62}(?<! )")


def read_options(
    capabilities: Capabilities, task: Mapping[str, Any], group: Mapping[str, Any], add_error: AddError
) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for layer in (task, group):
        for exclusive in capabilities.exclusive_options:
            if any(layer.get(option) is not None for option in exclusive):
                options = {option: value for option, value in options.items() if option not in exclusive}
        for option in sorted(capabilities.template_options):
            value = layer.get(option)
            if value is not None and option in capabilities.word_options:
                value = read_words(option, value, add_error)
            elif isinstance(value, str) and option not in VERBATIM_OPTIONS:
                value = value.strip()
            elif value is not None and option in capabilities.text_mappings:
                value = _text_mapping(option, value, add_error)
            if isinstance(value, Mapping) and isinstance(options.get(option), Mapping):
                # Ansible fills in every suboption that was left out, as None.
                keeps_none = option in capabilities.text_mappings
                given = {key: item for key, item in value.items() if item is not None or keeps_none}
                options[option] = {**options[option], **given}
            elif value is not None:
                options[option] = value
    return options


def for_each_place(option: str | None, options: Mapping[str, Any], add_error: AddError) -> list[Mapping[str, Any]]:
    """Copies of the options, each with one of the zones or regions that `option` names."""
    if option is None or options.get(option) is None:
        return [options]
    places = read_words(option, options[option], add_error) or ()
    if len(places) > MAX_PLACES:
        add_error(invalid_option(f"{option} may name at most {MAX_PLACES} places, not {len(places)}."))
    others = {key: value for key, value in options.items() if key != option}
    return [{**others, option: place} for place in places[:MAX_PLACES]] or [others]


def read_volumes(entries: Iterable[Mapping[str, Any]], add_error: AddError) -> tuple[DesiredAttachment, ...]:
    volumes: dict[str, DesiredAttachment] = {}
    for entry in entries:
        name = entry["name"]
        if not VOLUME_NAME.fullmatch(name):
            hint = "Use at most 63 ASCII letters, digits, spaces, '_', '-' and '.'. Start with a letter or digit."
            add_error(invalid_option(f"{name[:80]!r} is not a valid name for a data volume.", hint))
        if name.lower() in volumes:
            add_error(invalid_option(f"Two data_volumes are called {name!r}.", "Give each volume its own name."))
        size, source = entry.get("size"), (entry.get("source") or "").strip() or None
        if source and (size is not None or entry.get("type") or not entry["keep"]):
            message = f"The data volume {name!r} has a source, so it cannot have a size, a type or keep: false."
            add_error(invalid_option(message, "The task never changes or deletes a volume of your own."))
        elif not source and size is None:
            add_error(invalid_option(f"The data volume {name!r} needs a size or a source."))
        elif size is not None and size < 1:
            add_error(invalid_option(f"The size of data volume {name!r} must be at least 1 GB."))
        volumes[name.lower()] = DesiredAttachment(
            Kind.VOLUME, name, size or 0, entry.get("type"), entry["keep"], source=source
        )
    return tuple(volumes.values())


def _text_mapping(option: str, value: Mapping[Any, Any], add_error: AddError) -> dict[str, str | None]:
    texts: dict[str, str | None] = {}
    for key, item in value.items():
        if isinstance(item, (Mapping, list)):
            add_error(invalid_option(f"The value of {key!r} in {option} must be text.", "Pass it through to_json."))
        else:
            texts[str(key)] = item if item is None or isinstance(item, str) else json.dumps(item)
    return texts
