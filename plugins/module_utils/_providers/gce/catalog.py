# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Looking up what shapes refer to: machine types, images, disk types and networks."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ..._engine.model.errors import CloudError, ErrorDetail
from ..._engine.provider.legacy import References
from ..._engine.provider.lookups import not_found
from .client import Client
from .errors import is_forbidden
from .links import FAMILIES, NAME_OR_ID, Link, Row, path_of

# By collection: what people call one, the method that reads one, and that method's parameter.
_LOOKUPS = {
    "machineTypes": ("machine type", "machineTypes.get", "machineType"),
    "diskTypes": ("disk type", "diskTypes.get", "diskType"),
    "images": ("image", "images.get", "image"),
    FAMILIES: ("image family", "images.getFromFamily", "family"),
    "networks": ("network", "networks.get", "network"),
    "subnetworks": ("subnetwork", "subnetworks.get", "subnetwork"),
}
_PUBLIC_IMAGES = "A public image needs image_project, such as debian-cloud or ubuntu-os-cloud."


class Catalog:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._references = References()

    def load(self, links: Iterable[Link]) -> None:
        self._references.load(self._client.executor, {link: partial(self._look_up, link) for link in links})

    def row(self, link: Link | None) -> Row:
        """Empty where there is none, or where the user may not read it."""
        return self._references.get(link) or {}

    def is_missing(self, link: Link) -> bool:
        """Whether Compute Engine has said that there is no such thing. The link must have been loaded."""
        return self._references.get(link) is None and self._references.detail(link) is None

    def path(self, link: Link) -> str:
        """For a family, that of one image: all the instances of a run get the same."""
        row = self.row(link)
        return path_of(row["selfLink"]) if "selfLink" in row else link.path

    def detail(self, link: Link) -> ErrorDetail | None:
        """Why the reference is bad. Only now are the choices listed, since a rerun does not ask."""
        if self._references.get(link) == {}:
            what = _LOOKUPS[link.collection][0]
            self._client.executor.warnings.add(
                f"The {what} {link.name!r} could not be read, so it was not checked first."
            )
        if self._references.get(link) is not None:
            return None
        return self._references.detail(link) or self._not_found(link)

    def _look_up(self, link: Link) -> Row | None:
        if not NAME_OR_ID.fullmatch(link.name):
            return None
        _what, method, parameter = _LOOKUPS[link.collection]
        try:
            return self._client.find(method, **link.place, **{parameter: link.name})
        except CloudError as error:
            if is_forbidden(error):
                return {}  # Using a thing and reading it are two permissions.
            raise

    def _not_found(self, link: Link) -> ErrorDetail:
        what, method, _parameter = _LOOKUPS[link.collection]
        key = "family" if link.collection == FAMILIES else "name"
        rows: list[Row] = []
        with suppress(CloudError):
            fields = f"kind,nextPageToken,warning,items({key}{',deprecated' if method.startswith('images') else ''})"
            rows = self._client.rows(method.partition(".")[0], **link.place, fields=fields)
        detail = not_found(
            what, link.name[:80], (row[key] for row in rows if key in row and not is_retired(row))
        ).detail
        hint = detail.hint
        if method.startswith("images") and link.project == self._client.project:
            hint = f"{hint or ''} {_PUBLIC_IMAGES}".strip()
        where = link.project if link.scope == "global" else link.scope.partition("/")[2]
        return replace(detail, message=f"{detail.message.removesuffix('.')} in {where}.", hint=hint)


def is_retired(image: Row) -> bool:
    """A deprecated image still boots."""
    return image.get("deprecated", {}).get("state") in ("OBSOLETE", "DELETED")
