"""Paths (`projects/p/zones/z/disks/d`) and the links made of them."""

from __future__ import annotations

import re

from ..history import Row
from .errors import invalid

API_PATH = "/compute/v1/"
ROOT = f"http://gce.invalid{API_PATH}"  # Stored links start with this; each reply swaps in the client's base URL.

PROJECT = "lab-project"
PROJECT_NUMBER = "481516234200"
HOME = f"projects/{PROJECT}"

_REFERENCE = re.compile(
    r"(?:https?://[^/]+/compute/(?:v1|beta)/|/)?(projects/[^/]+/)?((?:global|(?:zones|regions)/[^/]+)/([^/]+)/.+)"
)


def path_of(resource: Row | str) -> str:
    return (resource if isinstance(resource, str) else resource["selfLink"]).removeprefix(ROOT)


def last(path: str) -> str:
    return path.rpartition("/")[2]


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def region_of(scope: str) -> str:
    """The name of the region that a zone's or a region's path or link lies in."""
    return last(scope).rpartition("-")[0] if "/zones/" in scope else last(scope)


def referenced(reference: str, collection: str, where: str) -> str:
    """The path that a full or partial URL in a request body names. A bare name is not one."""
    match = _REFERENCE.fullmatch(reference)
    if not match or match[3] != collection:
        raise invalid(where, reference, "The URL is malformed.")
    return (match[1] or f"{HOME}/").replace(PROJECT_NUMBER, PROJECT) + match[2]


def boot_entry(instance: Row) -> Row | None:
    """The entry of `disks` that links to the boot disk."""
    return next((entry for entry in instance.get("disks", ()) if entry["boot"]), None)
