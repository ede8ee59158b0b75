"""Takes out of a recording whatever differs between two runs of the same code, and all free wording."""

from __future__ import annotations

import collections
import itertools
import json
import re
from collections.abc import Collection, Iterator
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

WORDING = frozenset({"msg", "message", "hint"})
COUNTED = frozenset({"warnings", "deprecations"})
ADDED = frozenset({"actions"})
# Ansible's echo of the options, and the values that a cloud or a run makes up afresh each time.
_IGNORED = frozenset({"invocation", "exception", "fingerprint", "labelFingerprint", "hardened.cloud:run"})
_IGNORED |= {"ansible_job_id", "results_file", "requests"}
# These lists are in the order in which concurrent requests happened to finish.
_UNORDERED = frozenset({"resources", "ips", "security_groups"})

# OpenStack's, GCE's and Linode's.
_ID = re.compile(r"\b(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{18,20}|7\d{7})\b")
_PLACEHOLDERS = [
    (re.compile(pattern), placeholder)
    for pattern, placeholder in (
        (r"127\.0\.0\.1:\d+", "<gateway>"),
        (r"\b(127\.1\d\d)\.\d+\.\d+\b", r"\1.x.x"),  # The first half still tells public from private.
        (r"\b(2001:db8|2600|fe80|fd[0-9a-f]{2}):[0-9a-f:]+", r"\1::x"),
        (r"\b(?:[0-9a-f]{2}:){5}[0-9a-f]{2}\b", "<mac>"),
        (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?", "<time>"),
        (r"operation-\d+-[0-9a-f-]+", "<operation>"),
        (r"\b(run=|address-)[0-9a-f]{12}\b", r"\1<random>"),
        (r"-boot-[a-z2-7]{10}\b", "-boot-<random>"),
        (r"\b[0-9a-f]{32}\b", "<random>"),
    )
]


def normalise(recording: dict[str, Any], added: Collection[str] = ADDED) -> dict[str, Any]:
    """One run for each result, with the requests since the result before it, and then the final holdings."""
    scrubber = _Scrubber(recording)
    requests, start, runs = recording["requests"], 0, []
    for end, result in [*recording["results"], (len(requests), None)]:
        runs.append(
            {
                "reads": _reads(requests[start:end], scrubber),
                "writes": _sorted(scrubber.write(each) for each in requests[start:end] if each["is_write"]),
                "result": scrubber.value(_without_wording(result, added)),
            }
        )
        start = end
    return {"runs": runs, "holdings": _sorted(map(scrubber.value, recording["holdings"]))}


def outline(cloud: dict[str, Any]) -> dict[str, Any]:
    """The part of a normalised recording that is the same whoever wins a race."""
    errors = [(run["result"] or {}).get("errors", ()) for run in cloud["runs"]]
    return {
        "error codes": [sorted({error["code"] for error in each}) for each in errors],
        "holdings": dict(collections.Counter(each["kind"] for each in cloud["holdings"])),
    }


def _reads(requests: list[dict[str, Any]], scrubber: _Scrubber) -> list[str]:
    """Once a run writes, timing decides which polls it needs, and whether a read by id comes before another write."""
    reads = list(itertools.takewhile(lambda request: not request["is_write"], requests))
    endpoints = sorted(set(map(scrubber.endpoint, reads)))
    return endpoints if reads == requests else [each for each in endpoints if not each.endswith("<id>")]


class _Scrubber:
    """An id gives way to its resource's name, so that a write to the wrong resource still shows."""

    def __init__(self, recording: dict[str, Any]) -> None:
        self._directory = recording["directory"]
        self._names: dict[str, str] = {}
        documents = [*map(_parsed, recording["replies"]), recording["holdings"]]
        for row in _rows(documents):
            name = row.get("name") or row.get("label")
            if isinstance(name, str) and _ID.fullmatch(str(row.get("id"))):
                name = self._without_random_parts(_ID.sub("<id>", name))
                # A renamed resource has had two names, and the replies come in no order.
                self._names[str(row["id"])] = min(name, self._names.get(str(row["id"]), name))

    def endpoint(self, request: dict[str, Any]) -> str:
        path = unquote(urlsplit(request["target"]).path)
        return f"{request['method']} {self._without_random_parts(_ID.sub('<id>', path))}"

    def write(self, request: dict[str, Any]) -> dict[str, Any]:
        target, body = urlsplit(request["target"]), _parsed(request["body"])
        if target.path.startswith("/volume/") and target.path.endswith("/volumes"):
            # A volume names its server's zone only if Nova has placed the server by then. Cinder's default is the same.
            body["volume"].setdefault("availability_zone", "nova")
        return {
            "to": self.value(f"{request['method']} {unquote(target.path)}"),
            "query": self.value(parse_qs(target.query)),
            "body": self.value(body),
        }

    def value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.value(key): self._entry(key, each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.value(each) for each in value]
        if isinstance(value, str):
            return self._without_random_parts(_ID.sub(lambda match: self._placeholder(match[0]), value))
        if isinstance(value, int) and _ID.fullmatch(str(value)):
            return f"{self._placeholder(str(value))} as a number"
        return value

    def _entry(self, key: str, value: Any) -> Any:
        if key in _IGNORED:
            return "<any>"
        if key in _UNORDERED and isinstance(value, list):
            return _sorted(map(self.value, value))
        return self.value(value)

    def _placeholder(self, identifier: str) -> str:
        return f"<id of {self._names[identifier]}>" if identifier in self._names else "<id>"

    def _without_random_parts(self, text: str) -> str:
        text = text.replace(self._directory, "<directory>")
        for pattern, placeholder in _PLACEHOLDERS:
            text = pattern.sub(placeholder, text)
        return text


def _without_wording(value: Any, added: Collection[str]) -> Any:
    if isinstance(value, list):
        return [_without_wording(each, added) for each in value]
    if not isinstance(value, dict):
        return value
    kept = {key: _without_wording(each, added) for key, each in value.items() if key not in added}
    for key, each in kept.items():
        if key in WORDING and isinstance(each, str):
            kept[key] = "<wording>"
        elif key in COUNTED and isinstance(each, list):
            kept[key] = len(each)
    return kept


def _rows(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from _rows(each)


def _parsed(body: str) -> Any:
    try:
        return json.loads(body)
    except ValueError:
        return body


def _sorted(values: Iterator[Any]) -> list[Any]:
    return sorted(values, key=lambda value: json.dumps(value, sort_keys=True))
