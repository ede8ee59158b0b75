# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The network interfaces in a create request. An account allows legacy interfaces, Linode interfaces, or both."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import combinations

from ..._engine.model.errors import ErrorDetail
from .catalog import ACCOUNT_SETTINGS, DEFAULT_FIREWALLS, Catalog
from .client import Row
from .template import NO_FIREWALL, Template


@dataclass(frozen=True)
class InterfaceConfig:
    legacy: bool
    # A Linode interface must say that it has no firewall, unless the account has a default firewall for its kind.
    without_firewall: tuple[str, ...] = ()

    def is_cause_of(self, refusal: ErrorDetail) -> bool:
        wording = r"interface_generation|legacy" if self.legacy else r"firewall"
        return re.search(wording, refusal.message, re.IGNORECASE) is not None

    def request_fields(self, firewall: int | None, subnet: int | None, address: str | None) -> Row:
        """Asks for a public interface with the default route, and for a VPC interface if there is a subnet."""
        if self.legacy:
            both = [{"purpose": "public", "primary": True}, {"purpose": "vpc", "subnet_id": subnet}]
            fields = {"firewall_id": firewall, "ipv4": address and [address], "interfaces": subnet and both}
            return {"interface_generation": "legacy_config", **fields}

        def interface(kind: str, details: Row) -> Row:
            firewall_id = int(NO_FIREWALL) if kind in self.without_firewall else firewall
            return {kind: details} if firewall_id is None else {kind: details, "firewall_id": firewall_id}

        public = {"ipv4": {"addresses": [{"address": address, "primary": True}]}} if address else {}
        interfaces = [{**interface("public", public), "default_route": {"ipv4": True, "ipv6": True}}]
        if subnet:
            interfaces.append(interface("vpc", {"subnet_id": subnet}))
        return {"interface_generation": "linode", "interfaces": interfaces}


def interface_configs(catalog: Catalog, template: Template, has_firewall: bool) -> list[InterfaceConfig]:
    """Returns one if the account's settings can be read, and otherwise all that may work, in the order to try them."""
    setting = (catalog.document(ACCOUNT_SETTINGS) or {}).get("interfaces_for_new_linodes")
    if setting is None:
        return [InterfaceConfig(legacy=True), *_linode_interface_configs(catalog, template, has_firewall)]
    region = catalog.row(template, "region")
    needs_legacy = template.private_ip or (region is not None and "Linode Interfaces" not in region["capabilities"])
    if setting == "linode_only" or (setting.startswith("linode_default") and not needs_legacy):
        return _linode_interface_configs(catalog, template, has_firewall)
    return [InterfaceConfig(legacy=True)]


def _linode_interface_configs(catalog: Catalog, template: Template, has_firewall: bool) -> list[InterfaceConfig]:
    if has_firewall:
        return [InterfaceConfig(legacy=False)]
    kinds = ("vpc", "public") if template.vpc_subnet else ("public",)
    if settings := catalog.document(DEFAULT_FIREWALLS):
        defaults = settings["default_firewall_ids"]
        return [InterfaceConfig(False, tuple(kind for kind in kinds if not defaults.get(f"{kind}_interface")))]
    # Those with the most firewalls come first, so that a default firewall is never skipped.
    return [InterfaceConfig(False, each) for count in range(len(kinds) + 1) for each in combinations(kinds, count)]


def has_linode_interfaces(row: Row) -> bool:
    return row.get("interface_generation") == "linode"
