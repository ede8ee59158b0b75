# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The network part of a create request, which means different things on different accounts."""

from __future__ import annotations

import itertools
import re
from dataclasses import dataclass

from ..._engine.model.errors import ErrorDetail
from .catalog import ACCOUNT_SETTINGS, DEFAULT_FIREWALLS, Catalog
from .client import Row
from .template import NO_FIREWALL, Template


@dataclass(frozen=True)
class Layout:
    """One way to ask for the interfaces."""

    legacy: bool
    # A Linode interface must say that it has no firewall, unless the account has a default one for its kind.
    unguarded: frozenset[str] = frozenset()

    def is_ruled_out_by(self, refusal: ErrorDetail) -> bool:
        wording = r"interface_generation|legacy" if self.legacy else r"firewall"
        return re.search(wording, refusal.message, re.IGNORECASE) is not None


def layouts(catalog: Catalog, template: Template) -> list[Layout]:
    """Just one if the account's settings can be read. Otherwise all that may suit it, in the order to try them."""
    setting = (catalog.document(ACCOUNT_SETTINGS) or {}).get("interfaces_for_new_linodes")
    if setting is None:
        return [Layout(legacy=True), *_with_own_interfaces(catalog, template)]
    region = catalog.row(template, "region")
    needs_legacy = template.private_ip or (region is not None and "Linode Interfaces" not in region["capabilities"])
    if setting == "linode_only" or (setting.startswith("linode_default") and not needs_legacy):
        return _with_own_interfaces(catalog, template)
    return [Layout(legacy=True)]


def _with_own_interfaces(catalog: Catalog, template: Template) -> list[Layout]:
    if template.firewall:
        return [Layout(legacy=False)]
    kinds = ("vpc", "public") if template.vpc_subnet else ("public",)
    if settings := catalog.document(DEFAULT_FIREWALLS):
        defaults = settings["default_firewall_ids"]
        return [Layout(False, frozenset(kind for kind in kinds if not defaults.get(f"{kind}_interface")))]
    # The best guarded first, so that a default firewall is never passed over.
    choices = (itertools.combinations(kinds, count) for count in range(len(kinds) + 1))
    return [Layout(False, frozenset(unguarded)) for unguarded in itertools.chain(*choices)]


def network_fields(layout: Layout, firewall: int | None, subnet: int | None, reserved: str | None) -> Row:
    """A public interface, which has the default route, and one in the VPC if there is a subnet."""
    if layout.legacy:
        return {
            "interface_generation": "legacy_config",
            "firewall_id": firewall,
            "ipv4": reserved and [reserved],
            "interfaces": subnet and [{"purpose": "public", "primary": True}, {"purpose": "vpc", "subnet_id": subnet}],
        }

    def interface(kind: str, details: Row) -> Row:
        guard = int(NO_FIREWALL) if kind in layout.unguarded else firewall
        return {kind: details} if guard is None else {kind: details, "firewall_id": guard}

    public = interface("public", {"ipv4": {"addresses": [{"address": reserved, "primary": True}]}} if reserved else {})
    interfaces = [{**public, "default_route": {"ipv4": True, "ipv6": True}}]
    if subnet:
        interfaces.append(interface("vpc", {"subnet_id": subnet}))
    return {"interface_generation": "linode", "interfaces": interfaces}
