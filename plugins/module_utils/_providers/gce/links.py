# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""References to resources: bare names, partial paths and URLs. A URL is only ever parsed, never fetched."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

Row = dict[str, Any]  # A resource, as the API gives or takes it.

PROJECT = re.compile(r"(?:(?:[-a-z0-9]{1,63}\.)*[a-z][-a-z0-9]{0,62}:)?[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?")
NAME_OR_ID = re.compile(r"[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?|[1-9][0-9]{0,19}")
_PATH = re.compile(
    r"(?:https?://[^/]+/compute/[^/]+/|//compute\.googleapis\.com/|/)?(?:projects/(?P<project>[^/]+)/)?"
    r"(?P<scope>global|(?:zones|regions)/[^/]+)/(?P<collection>[A-Za-z]+(?:/family)?)/(?P<name>[^/]+)/?"
)
FAMILIES = "images/family"


@dataclass(frozen=True)
class Link:
    project: str
    scope: str  # "global", "zones/ZONE" or "regions/REGION".
    collection: str
    name: str

    @classmethod
    def parse(cls, text: str, project: str = "") -> Link | None:
        match = _PATH.fullmatch(text)
        return cls(match["project"] or project, match["scope"], match["collection"], match["name"]) if match else None

    @property
    def path(self) -> str:
        return f"projects/{self.project}/{self.scope}/{self.collection}/{self.name}"

    @property
    def place(self) -> dict[str, str]:
        """The request parameters for the project, and for the zone or region if there is one."""
        kind, _slash, name = self.scope.partition("/")
        return {"project": self.project, **({kind.removesuffix("s"): name} if name else {})}


def last_segment(link: str) -> str:
    return link.rstrip("/").rpartition("/")[2]


def path_of(link: str) -> str:
    parsed = Link.parse(link)
    return parsed.path if parsed else link


def region_of(zone: str) -> str:
    return zone.rpartition("-")[0]
