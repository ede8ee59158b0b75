# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Looking up what the shapes refer to."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import quote

from ..._engine.model.errors import CloudError, Code, ErrorDetail
from ..._engine.provider.legacy import References
from ..._engine.provider.lookups import not_found, pick
from .client import FIREWALLS, IMAGES, Row
from .listing import Lister
from .template import NO_FIREWALL, Template

_WORD = r"[A-Za-z0-9][\w.@-]*"
_NUMBER = r"[0-9]{1,18}"


@dataclass(frozen=True)
class _Shelf:
    noun: str
    path: str
    id_pattern: str  # Nothing else goes into a URL.
    id_key: str = "id"
    has_labels: bool = False


_SHELVES = {
    "region": _Shelf("region", "/regions", _WORD),
    "type": _Shelf("type", "/linode/types", _WORD, has_labels=True),
    "image": _Shelf("image", IMAGES, f"{_WORD}/{_WORD}", has_labels=True),
    "firewall": _Shelf("firewall", FIREWALLS, _NUMBER, has_labels=True),
    "placement_group": _Shelf("placement group", "/placement/groups", _NUMBER, has_labels=True),
    "vpc_subnet": _Shelf("VPC subnet", "/vpcs", _NUMBER),
    "stackscript_id": _Shelf("StackScript", "/linode/stackscripts", _NUMBER),
    "authorized_users": _Shelf("user", "/account/users", _WORD, id_key="username"),
}
COMPARED = ("type", "image", "firewall", "placement_group", "vpc_subnet")
ALL_OPTIONS = tuple(_SHELVES)
ACCOUNT_SETTINGS = "/account/settings"
DEFAULT_FIREWALLS = f"{FIREWALLS}/settings"

Key = tuple[str, str, str]  # Option, value and, for a subnet, the region.


class Catalog:
    def __init__(self, lister: Lister) -> None:
        self._lister = lister
        self._client = lister.client
        self._references = References()

    def load(self, templates: Iterable[Template], options: Iterable[str], documents: Iterable[str] = ()) -> None:
        lookups: dict[Any, Callable[[], Any]] = {path: partial(self._client.get, path) for path in documents}
        for template in templates:
            lookups.update({key: partial(self._look_up, *key) for option in options for key in _keys(template, option)})
        self._references.load(self._client.executor, lookups)

    def document(self, path: str) -> Any:
        """None if it could not be read."""
        return self._references.get(path)

    def row(self, template: Template, option: str) -> Row | None:
        return next((self._references.get(key) for key in _keys(template, option)), None)

    def id(self, template: Template, option: str) -> str | None:
        """None if the option is omitted. What could not be looked up stays as it was given."""
        row = self.row(template, option)
        return str(row["id"]) if row else getattr(template, option)

    def number(self, template: Template, option: str) -> int | None:
        """The id that a write needs."""
        for detail in self.faults(template, option):
            raise CloudError(detail)
        text = self.id(template, option)
        return None if text is None else int(text)

    def faults(self, template: Template, option: str) -> Iterable[ErrorDetail]:
        """An id that could not be looked up is left for Linode to judge."""
        shelf = _SHELVES[option]
        for key in _keys(template, option):
            detail = self._references.detail(key)
            if detail and detail.code in (Code.NOT_FOUND, Code.AMBIGUOUS):
                yield detail
            elif detail and not re.fullmatch(shelf.id_pattern, key[1]):
                message = f"The {shelf.noun} {key[1]!r} could not be looked up: {detail.message}"
                yield ErrorDetail(detail.code, message, "Give its id, which needs no lookup.")

    def comparable_id(self, template: Template, option: str) -> str | None:
        """As `id`, but None, with a warning, for a label that could not be looked up."""
        value = getattr(template, option)
        is_label = value is not None and not re.fullmatch(_SHELVES[option].id_pattern, value)
        if is_label and self.warn_if_unread(template, option, f"{option} was not compared"):
            return None
        return self.id(template, option)

    def warn_if_unread(self, template: Template, option: str, consequence: str) -> bool:
        """Returns whether the lookup failed, which is not the same as finding nothing."""
        for key in _keys(template, option):
            detail = self._references.detail(key)
            if detail and detail.code not in (Code.NOT_FOUND, Code.AMBIGUOUS):
                subject = f"The {_SHELVES[option].noun} {key[1]!r}"
                self.warn(f"{subject} could not be looked up, so {consequence}. Linode said: {detail.message}")
                return True
        return False

    def warn(self, warning: str) -> None:
        self._client.executor.warnings.add(warning)

    def require_region(self, region: str) -> None:
        template = Template(region)
        self.load([template], ["region"])
        self.warn_if_unread(template, "region", "it may be empty only because it is mistyped")
        for detail in self.faults(template, "region"):
            raise CloudError(detail)

    def _look_up(self, option: str, wanted: str, region: str) -> Any:
        if option == "vpc_subnet":
            return self._subnet(wanted, region)
        shelf = _SHELVES[option]
        is_id = re.fullmatch(shelf.id_pattern, wanted)
        # By id first: a list leaves out what is retired but still works, and what the user may use but not read.
        if is_id and (row := self._client.find(f"{shelf.path}/{quote(wanted)}")):
            return row
        try:
            # There are thousands of public StackScripts, and nobody mistypes one into another.
            rows = [] if option == "stackscript_id" else self._lister.every(shelf.path)
        except CloudError:
            if not is_id:
                raise
            rows = []
        if shelf.has_labels and any(row["label"] == wanted for row in rows):
            return pick(shelf.noun, wanted, rows, "label")
        known_by = "label" if shelf.id_pattern == _NUMBER else shelf.id_key
        raise not_found(shelf.noun, wanted, (row[known_by] for row in rows))

    def _subnet(self, wanted: str, region: str) -> Any:
        vpcs = self._lister.every("/vpcs")
        if not vpcs and re.fullmatch(_NUMBER, wanted):
            return None  # A restricted user is shown no VPC.
        subnets = [
            {"id": subnet["id"], "label": f"{vpc['label']}/{subnet['label']}" if "/" in wanted else subnet["label"]}
            for vpc in vpcs
            if vpc["region"] == region
            for subnet in vpc["subnets"]
        ]
        return pick(f"{region} VPC subnet", wanted, subnets, "label")


def _keys(template: Template, option: str) -> list[Key]:
    value = getattr(template, option)
    if value is None or (option, value) == ("firewall", NO_FIREWALL):
        return []
    region = template.region if option == "vpc_subnet" else ""
    return [(option, str(each), region) for each in (value if isinstance(value, tuple) else [value])]
