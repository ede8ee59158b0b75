# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Looks up what the templates refer to, and the account's settings."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import quote

from ..._engine.model.errors import CloudError, ErrorDetail
from ..._engine.provider.fields import Comparison
from ..._engine.provider.lookups import Lookups, not_found, pick
from .client import FIREWALLS, IMAGES, Client, Row
from .template import NO_FIREWALL, Template

_WORD = r"[A-Za-z0-9][\w.@-]*"
_NUMBER = r"[0-9]{1,18}"


class _Endpoint(NamedTuple):
    noun: str
    path: str
    id_pattern: str  # Only a value that matches this goes into a URL.
    id_key: str = "id"
    has_labels: bool = False


_ENDPOINTS = {
    "region": _Endpoint("region", "/regions", _WORD),
    "type": _Endpoint("type", "/linode/types", _WORD, has_labels=True),
    "image": _Endpoint("image", IMAGES, f"{_WORD}/{_WORD}", has_labels=True),
    "firewall": _Endpoint("firewall", FIREWALLS, _NUMBER, has_labels=True),
    "placement_group": _Endpoint("placement group", "/placement/groups", _NUMBER, has_labels=True),
    "vpc_subnet": _Endpoint("VPC subnet", "/vpcs", _NUMBER),
    "stackscript_id": _Endpoint("StackScript", "/linode/stackscripts", _NUMBER),
    "authorized_users": _Endpoint("user", "/account/users", _WORD, id_key="username"),
}
ALL_OPTIONS = tuple(_ENDPOINTS)
ACCOUNT_SETTINGS = "/account/settings"
DEFAULT_FIREWALLS = f"{FIREWALLS}/settings"


class Catalog:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._lookups = Lookups(client.executor)

    def load(self, templates: Iterable[Template], options: Iterable[str], paths: Iterable[str] = ()) -> None:
        reads: dict[Any, Callable[[], Any]] = {path: partial(self._client.get, path) for path in paths}
        for template in templates:
            reads.update({key: partial(self._look_up, *key) for option in options for key in _keys(template, option)})
        self._lookups.load(reads)

    def document(self, path: str) -> Any:
        """None if it could not be read."""
        return self._lookups[path].value

    def row(self, template: Template, option: str) -> Row | None:
        return next((self._lookups[key].value for key in _keys(template, option)), None)

    def id(self, template: Template, option: str) -> str | None:
        """None if the option is omitted. If the lookup found nothing, this is the value that the user gave."""
        row = self.row(template, option)
        return str(row["id"]) if row else getattr(template, option)

    def require_id(self, template: Template, option: str) -> int | None:
        """The numeric id for a write."""
        for error in self.errors(template, option):
            raise CloudError(error)
        text = self.id(template, option)
        return None if text is None else int(text)

    def comparable_id(self, field: Comparison) -> str | None:
        """Like `id`, but warns and returns None for a label whose lookup failed."""
        template, option, value = field.template, field.option, getattr(field.template, field.option)
        is_label = value is not None and not _is_id(option, value)
        is_unknown = is_label and self.warn_if_failed(template, option, f"{option} was not compared")
        return None if is_unknown else self.id(template, option)

    def errors(self, template: Template, option: str) -> Iterator[ErrorDetail]:
        """An id whose lookup failed is not an error, because Linode checks it in the write."""
        for key in _keys(template, option):
            lookup = self._lookups[key]
            if lookup.error and not lookup.is_unknown:
                yield lookup.error
            elif lookup.error and not _is_id(option, key[1]):
                message = f"The {_ENDPOINTS[option].noun} {key[1]!r} could not be looked up: {lookup.error.message}"
                yield ErrorDetail(lookup.error.code, message, "Give its id, which needs no lookup.")

    def warn_if_failed(self, template: Template, option: str, consequence: str) -> bool:
        noun, keys = _ENDPOINTS[option].noun, _keys(template, option)
        return any(self._lookups.warn_if_failed(key, f"The {noun} {key[1]!r}", consequence) for key in keys)

    def require_region(self, region: str) -> None:
        template = Template(region)
        self.load([template], ["region"])
        self.warn_if_failed(template, "region", "the task may have found nothing because the region is mistyped")
        for error in self.errors(template, "region"):
            raise CloudError(error)

    def _look_up(self, option: str, wanted: str, region: str) -> Any:
        if option == "vpc_subnet":
            return self._look_up_subnet(wanted, region)
        endpoint = _ENDPOINTS[option]
        # The id comes first, because a list omits what is retired but works, and what the user may use but not list.
        if _is_id(option, wanted) and (row := self._client.find(f"{endpoint.path}/{quote(wanted)}")):
            return row
        try:
            # There are thousands of public StackScripts, and a similar id is not a useful suggestion.
            rows = [] if option == "stackscript_id" else self._client.lists.every(endpoint.path)
        except CloudError:
            if not _is_id(option, wanted):
                raise
            rows = []
        if endpoint.has_labels and any(row["label"] == wanted for row in rows):
            return pick(endpoint.noun, wanted, rows, "label")
        name_key = "label" if endpoint.id_pattern == _NUMBER else endpoint.id_key
        raise not_found(endpoint.noun, wanted, (row[name_key] for row in rows))

    def _look_up_subnet(self, wanted: str, region: str) -> Any:
        vpcs = self._client.lists.every("/vpcs")
        if not vpcs and _is_id("vpc_subnet", wanted):
            return None  # Linode lists no VPCs for a restricted user, so this is not an error.
        subnets = [
            {"id": subnet["id"], "label": f"{vpc['label']}/{subnet['label']}" if "/" in wanted else subnet["label"]}
            for vpc in vpcs
            if vpc["region"] == region
            for subnet in vpc["subnets"]
        ]
        return pick(f"{region} VPC subnet", wanted, subnets, "label")


def _is_id(option: str, value: str) -> bool:
    return re.fullmatch(_ENDPOINTS[option].id_pattern, value) is not None


def _keys(template: Template, option: str) -> list[tuple[str, str, str]]:
    """One key for each of the option's values: the option, the value and, for a subnet, the region."""
    value = getattr(template, option)
    if value is None or (option, value) == ("firewall", NO_FIREWALL):
        return []
    region = template.region if option == "vpc_subnet" else ""
    return [(option, str(each), region) for each in (value if isinstance(value, tuple) else [value])]
