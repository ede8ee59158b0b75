"""Pairs the tests of two recordings, and says how each pair differs."""

from __future__ import annotations

import collections
import gzip
import json
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from .normalise import normalise

Tests = dict[str, list[Any]]  # By pytest's id for the test: what happened on each cloud that it opened.


def load(directory: Path, added: Collection[str]) -> Tests:
    clouds = collections.defaultdict(dict)
    for file in directory.glob("*.json.gz"):
        recording = json.loads(gzip.decompress(file.read_bytes()))
        clouds[recording["test"]][recording["position"]] = normalise(recording, added)
    return {test: [each[position] for position in sorted(each)] for test, each in sorted(clouds.items())}


def pair(before: Tests, after: Tests) -> dict[str, str]:
    """By id, then by name for a test that has moved, then by content for one that was renamed."""
    pairs: dict[str, str] = {}
    for key_of in (
        lambda test, clouds: test,
        lambda test, clouds: test.partition("::")[2],
        lambda test, clouds: json.dumps(clouds, sort_keys=True),
    ):
        old, new = _grouped(before, pairs.keys(), key_of), _grouped(after, set(pairs.values()), key_of)
        pairs |= {tests[0]: new[key][0] for key, tests in old.items() if len(tests) == len(new[key]) == 1}
    return pairs


def _grouped(tests: Tests, paired: Collection[str], key_of: Callable[[str, Any], str]) -> dict[str, list[str]]:
    groups = collections.defaultdict(list)
    for test, clouds in tests.items():
        if test not in paired:
            groups[key_of(test, clouds)].append(test)
    return groups


def differences(before: Any, after: Any, path: str = "clouds") -> Iterator[str]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in {**before, **after}:
            yield from differences(before.get(key, "<absent>"), after.get(key, "<absent>"), f"{path}.{key}")
    elif isinstance(before, list) and isinstance(after, list):
        if len(before) == len(after):
            for index, (old, new) in enumerate(zip(before, after, strict=True)):
                yield from differences(old, new, f"{path}[{index}]")
        else:
            old, new = (collections.Counter(map(_text, each)) for each in (before, after))
            yield from (f"{path} lost {item}" for item in (old - new).elements())
            yield from (f"{path} gained {item}" for item in (new - old).elements())
    elif _text(before) != _text(after):
        yield f"{path} was {_text(before)} and is {_text(after)}"


def _text(value: Any) -> str:
    return json.dumps(value, sort_keys=True)
