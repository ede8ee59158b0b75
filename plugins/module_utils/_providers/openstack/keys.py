# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads and writes the key pairs that `authorized_keys` makes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._engine.model.desired import DesiredShared
from ..._engine.model.errors import ErrorDetail
from ..._engine.model.marks import Mark
from ..._engine.model.observed import Instance, Kind, Resource, Shared
from ..._engine.provider.interface import PlannedShared, WriteResult
from ..._names.derive import OPENSTACK_VOLUME, derive_name
from .client import COMPUTE, Client, Row
from .marks import key_pair_mark, key_pair_text
from .quotas import Quotas


def key_pair_name(project: str | None, deployment: str, owner: str | None) -> str:
    """A key pair belongs to its user, in all projects. Its name is unique, so two runs cannot both create it."""
    return derive_name(OPENSTACK_VOLUME, deployment, "key", salt=f"{project} {owner}")


class KeyPairs:
    def __init__(self, client: Client, quotas: Quotas) -> None:
        self._client = client
        self._quotas = quotas
        self._count = 0  # Of all the user's key pairs.
        self._planned: set[str] = set()

    def list(self, deployment: str | None) -> Sequence[Shared]:
        # Compute 2.1 returns the list whole, where later microversions return pages.
        rows = self._client.get(COMPUTE, "/os-keypairs", 1)["keypairs"]
        self._count = len(rows)
        keys = (self._key(row["keypair"]) for row in rows)
        return [each for each in keys if each.mark and deployment in (None, each.mark.deployment)]

    def get(self, location: str, resource_id: str) -> Shared | None:
        row = self._client.find(COMPUTE, "os-keypairs", resource_id)
        return self._key(row) if row else None

    def uses(self, instance: Instance, resource: Shared) -> bool:
        """Nova would delete a key pair that is in use."""
        return bool(instance.raw.get("key_name") == resource.name)

    def create(self, wanted: DesiredShared, mark: Mark, key: str) -> WriteResult:
        name = key_pair_name(self._client.project, mark.deployment, mark.owner)
        body = {"keypair": {"name": name, "public_key": key_pair_text(wanted.public_keys, mark)}}
        self._client.write(COMPUTE, "POST", "/os-keypairs", body)
        return WriteResult(name)

    def delete(self, resource: Resource, key: str) -> WriteResult:
        self._client.write(COMPUTE, "DELETE", f"/os-keypairs/{resource.id}")
        return WriteResult()

    def check(self, planned: PlannedShared, predict: bool) -> Iterator[ErrorDetail]:
        if predict and planned.existing is None:
            self._planned.add(planned.wanted.owner)
            yield from (error.detail for error in self._quotas.key_pair_errors(len(self._planned), self._count))

    def _key(self, row: Row) -> Shared:
        """Under any other name, it is someone's copy, or it serves the same deployment in another project."""
        mark = key_pair_mark(row.get("public_key") or "")
        is_ours = mark and row["name"] == key_pair_name(self._client.project, mark.deployment, mark.owner)
        return Shared(kind=Kind.KEY, id=row["name"], name=row["name"], mark=mark if is_ours else None, raw=row)
