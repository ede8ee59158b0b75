# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Copies a YAML file's comments into its rewritten text, because PyYAML drops them."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

import yaml

Path = tuple[str, ...]


def with_comments_of(old: str, new: str) -> str:
    """Each comment stays with its key. If that key was removed, the comment moves to the next key."""
    places = {path: (key, value) for path, key, value in _entries(yaml.compose(new, yaml.SafeLoader))}
    survivors = [(key.start_mark.line, path) for path, key, _value in _entries(yaml.compose(old, yaml.SafeLoader))]
    survivors = sorted(each for each in survivors if each[1] in places)
    lines = [*new.splitlines(), ""]
    above: dict[int, list[str]] = defaultdict(list)
    for line, comment in _comments(old):
        index = bisect_left(survivors, (line, ()))
        if index == len(survivors):
            above[len(lines) - 1].append(comment)
            continue
        key, value = places[survivors[index][1]]
        is_folded = isinstance(value, yaml.ScalarNode) and value.end_mark.line > key.start_mark.line
        if survivors[index][0] == line and not is_folded and not getattr(value, "flow_style", False):
            lines[key.start_mark.line] += f"  {comment}"
        else:
            above[key.start_mark.line].append(" " * key.start_mark.column + comment)
    return "\n".join(each for number, line in enumerate(lines) for each in (*above[number], line))


def _comments(text: str) -> Iterator[tuple[int, str]]:
    """Finds comments in the gaps between tokens, which can hold only whitespace and comments."""
    index = line = 0
    for token in yaml.scan(text, yaml.SafeLoader):
        for offset, gap in enumerate(text[index : token.start_mark.index].splitlines()):
            if "#" in gap:
                yield line + offset, gap[gap.index("#") :].rstrip()
        if token.end_mark.index > index:
            index, line = token.end_mark.index, token.end_mark.line


def _entries(node: yaml.Node | None, path: Path = ()) -> Iterator[tuple[Path, yaml.Node, yaml.Node]]:
    """The keys that begin a line."""
    if isinstance(node, yaml.MappingNode) and not node.flow_style:
        for key, value in node.value:
            yield (*path, str(key.value)), key, value
            if value.start_mark.index > key.start_mark.index:  # Otherwise the value is an alias.
                yield from _entries(value, (*path, str(key.value)))
