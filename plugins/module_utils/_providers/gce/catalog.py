# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Looks up what the options refer to: zones, machine types, images, disk types and networks."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial

from ..._engine.model.errors import CloudError, ErrorDetail
from ..._engine.provider.lookups import Lookup, Lookups, LookupStatus, not_found
from .client import Client
from .links import FAMILIES, NAME_OR_ID, Link, Row, last_segment, path_of
from .machine_types import is_custom
from .template import Template

# By collection: its name in messages, the method that reads one, and that method's parameter.
_READS = {
    "machineTypes": ("machine type", "machineTypes.get", "machineType"),
    "diskTypes": ("disk type", "diskTypes.get", "diskType"),
    "acceleratorTypes": ("accelerator type", "acceleratorTypes.get", "acceleratorType"),
    "images": ("image", "images.get", "image"),
    FAMILIES: ("image family", "images.getFromFamily", "family"),
    "networks": ("network", "networks.get", "network"),
    "subnetworks": ("subnetwork", "subnetworks.get", "subnetwork"),
}
_PUBLIC_IMAGES = "A public image needs image_project, such as debian-cloud or ubuntu-os-cloud."


class Catalog:
    def __init__(self, client: Client, templates: Collection[Template]) -> None:
        self._client = client
        self._lookups = Lookups(client.executor)
        links = [link for each in templates for link in (*each.instance_links, *each.volume_types.values())]
        # To compare an instance with one of these, its own image or machine type must be looked up too.
        self.has_image_family = any(link.collection == FAMILIES for link in links)
        self.has_custom_machine_type = any(link.collection == "machineTypes" and is_custom(link.name) for link in links)
        self.has_boot_disk_options = any(each.image or each.disk_type for each in templates)
        self.load(links)

    def load(self, links: Iterable[Link | None]) -> None:
        self._lookups.load({link: partial(self._find, link) for link in links if link})

    def row(self, link: Link | None) -> Row:
        """Empty if the resource does not exist or could not be read."""
        return self._lookups[link].value or {}

    def is_missing(self, link: Link) -> bool:
        return self._lookups[link].status is LookupStatus.NOT_FOUND

    def path(self, link: Link | None) -> str | None:
        """For a family this is the path of one image, so that all the instances of a run get the same image."""
        url = self.row(link).get("selfLink")
        return path_of(url) if url else link.path if link else None

    def name(self, link: Link | None) -> str:
        """The resource's name, even if the task gives its id."""
        return last_segment(self.path(link) or "")

    def error(self, link: Link) -> ErrorDetail | None:
        """Why the reference is bad. The choices are listed only now, because a rerun does not need them."""
        lookup = self._lookups[link]
        if lookup.status is LookupStatus.FORBIDDEN:
            subject = f"The {_READS[link.collection][0]} {link.name!r}"
            self._lookups.warn_if_failed(link, subject, "the task did not check it in advance")
            return None
        return self._not_found(link) if self.is_missing(link) else lookup.error

    def zone_error(self, zone: str) -> CloudError | None:
        zones = self._list("zones", "name")
        names = [row["name"] for row in zones.value or ()]
        return None if zones.error or zone in names else not_found("zone", zone, names)

    def _find(self, link: Link) -> Row | None:
        _what, method, parameter = _READS[link.collection]
        is_valid = NAME_OR_ID.fullmatch(link.name)
        return self._client.find(method, **link.place, **{parameter: link.name}) if is_valid else None

    def _list(self, collection: str, attributes: str, **place: str) -> Lookup:
        fields = f"kind,nextPageToken,warning,items({attributes})"
        return Lookup.of(lambda: self._client.rows(collection, **place, fields=fields))

    def _not_found(self, link: Link) -> ErrorDetail:
        collection, key = link.collection.partition("/")[0], "family" if link.collection == FAMILIES else "name"
        rows = self._list(collection, f"{key},deprecated" if collection == "images" else key, **link.place).value or ()
        choices = (row[key] for row in rows if key in row and not is_obsolete(row))
        detail = not_found(_READS[link.collection][0], link.name[:80], choices).detail
        if collection == "images" and link.project == self._client.project:
            detail = replace(detail, hint=f"{detail.hint or ''} {_PUBLIC_IMAGES}".strip())
        where = link.project if link.scope == "global" else last_segment(link.scope)
        return replace(detail, message=f"{detail.message.removesuffix('.')} in {where}.")


def is_obsolete(image: Row) -> bool:
    """An image that is only DEPRECATED still boots."""
    return image.get("deprecated", {}).get("state") in ("OBSOLETE", "DELETED")
