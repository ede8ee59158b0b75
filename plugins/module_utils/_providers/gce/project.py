# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The project's own record: its global quotas, and the settings that its instances inherit."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from .client import Client
from .links import Row
from .marks import metadata_of

_GLOBAL_DNS_SETTINGS = ("GLOBAL_DEFAULT", "ZONAL_DEFAULT")  # With these, a name must be unique in the project.


@dataclass
class Project:
    client: Client

    def row(self) -> Row:
        """Empty if it could not be read."""
        return self._read("kind,quotas,vmDnsSetting", "check its global quotas or DNS setting in advance")

    def metadata(self, purpose: str) -> dict[str, str] | None:
        """It is read only when needed, because it can be large and hold secrets."""
        row = self._read("kind,commonInstanceMetadata", purpose)
        return metadata_of({"metadata": row.get("commonInstanceMetadata", {})}) if row else None

    def has_global_dns(self) -> bool:
        if self.row().get("vmDnsSetting") not in _GLOBAL_DNS_SETTINGS:
            return False
        # A project moves to zonal DNS through its metadata, and its vmDnsSetting may not show that.
        metadata = self.metadata("check its global quotas or DNS setting in advance")
        return metadata is not None and not sets_zonal_dns(metadata)

    def _read(self, fields: str, purpose: str) -> Row:
        row: Row = self.client.look_up(fields, lambda: self.client.read("projects.get", fields=fields)).value or {}
        if not row:
            self.client.executor.warnings.add(f"The project could not be read, so the task did not {purpose}.")
        return row


def sets_zonal_dns(metadata: Mapping[str, str | None]) -> bool:
    return any(key.lower() == "vmdnssetting" and "zonal" in (value or "").lower() for key, value in metadata.items())
