# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the handlers of disks and addresses share: reading them, and choosing their names.

If a new disk's name is taken, Compute Engine may attach the old disk instead. So we send only names that are free.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import CloudError, Code, ErrorDetail
from ..._engine.model.marks import TEXT_PREFIX, Mark, owner_key
from ..._engine.model.observed import NOT_AN_INSTANCE, Attachment, Instance, Kind, Resource, Status
from ..._engine.provider.interface import WriteResult
from ..._engine.provider.lookups import BadReferenceError
from ..._names.derive import GCE_RESOURCE, derive_name
from . import marks
from .errors import busy
from .filters import one_of
from .links import NAME_OR_ID, Link, Row
from .resources import InstanceApi, ResourceApi, creation_time

# The instance, and the volume's name or None for the address.
Purpose = tuple[DesiredInstance, str | None]  # pylint: disable=unsupported-binary-operation

_BEFORE_OWNER = re.sub(r"\W", ".", TEXT_PREFIX) + ".*owner="
_HEALTH_ERRORS: dict[str | None, ErrorDetail] = {
    "FAILED": ErrorDetail(Code.PROVIDER, "Compute Engine could not create the disk."),
    "UNAVAILABLE": ErrorDetail(Code.PROVIDER, "Compute Engine cannot reach the disk for now.", "Try again later."),
}


@dataclass
class Attachments(ResourceApi):
    kind: ClassVar[Kind]
    instances: InstanceApi
    deployment: str
    _names: dict[Purpose, str] = field(default_factory=dict, init=False)

    def get(self, location: str, resource_id: str) -> Attachment | None:
        row = self.find(location, resource_id)
        return next(iter(self._to_attachments(location, [row])), None) if row else None

    def find_source(self, desired: DesiredInstance, source: str) -> Attachment:
        zone = desired.location
        row = self._find_source(zone, source)
        if row is None:
            where = self._place(zone)[self.level]
            message = f"There is no {self.parameter} {source[:200]!r} in {where}."
            hint = f"It must be in the instance's project and {self.level}."
            raise BadReferenceError(ErrorDetail(Code.NOT_FOUND, message, hint))
        if found := self._to_attachments(zone, [row]):
            return found[0]
        raise BadReferenceError(ErrorDetail(Code.CONFLICT, f"{row['name']!r} is the boot disk of an instance."))

    def _find_source(self, zone: str, source: str) -> Row | None:
        """By its name, id, path or URL."""
        link = Link.parse(source, self.client.project)
        name = link.name if link else source
        row = self.find(zone, name) if NAME_OR_ID.fullmatch(name) else None
        own = row and Link.parse(row["selfLink"])
        if link and own and link.project not in (own.project, self.client.project):
            return None
        return None if link and own and (link.scope, link.collection) != (own.scope, own.collection) else row

    def set_mark(self, resource: Resource, mark: Mark, key: str) -> WriteResult:
        return self.set_labels(resource, marks.label_changes(mark), key)

    def name_for(self, desired: DesiredInstance, volume_name: str | None = None) -> str:
        self.choose_names([(desired, volume_name)])
        return self._names[desired, volume_name]

    def choose_names(self, purposes: Iterable[Purpose], attempt: int = 0) -> None:
        """Every run derives the same names, so Compute Engine itself refuses a duplicate."""
        unnamed = [each for each in purposes if each not in self._names]
        for zone in {desired.location for desired, _volume_name in unnamed}:
            names = {self._derive_name(*each, attempt): each for each in unnamed if each[0].location == zone}
            rows = self.matching(zone, "name", names)
            taken = {row["name"] for row in rows if not self._was_created_for(row, *names[row["name"]])}
            self._names.update({purpose: name for name, purpose in names.items() if name not in taken})
            self.choose_names((names[name] for name in taken), attempt + 1)

    def _derive_name(self, desired: DesiredInstance, volume_name: str | None, attempt: int) -> str:
        salt = f"{desired.deployment or self.deployment} {desired.location} {self.kind.value} {attempt}"
        return derive_name(GCE_RESOURCE, desired.name, volume_name or "ip", salt=salt)

    def _was_created_for(self, row: Row, desired: DesiredInstance, volume_name: str | None) -> bool:
        """Another run may have just created the resource. Choosing another name would then create a duplicate."""
        mark = marks.of_attachment(row)
        if not mark or (mark.deployment, mark.owner, mark.volume_name) != (self.deployment, desired.owner, volume_name):
            return False
        instance_path = f"/zones/{desired.location}/instances/{desired.name}"
        return all(user.endswith(instance_path) for user in row.get("users", ()))

    def _marked(self, zone: str, names: Iterable[str] | None) -> list[Row]:
        owners = {owner_key(zone, name) for name in names or ()}
        rows = self.filtered(zone, one_of("description", owners, _BEFORE_OWNER, ".*"))
        return [row for row in rows if (mark := marks.of_attachment(row)) and (not owners or mark.owner in owners)]

    def _to_attachments_by_zone(self, located: Iterable[tuple[str, Row]]) -> list[Attachment]:
        by_zone = defaultdict(list)
        for zone, row in located:
            by_zone[zone].append(row)
        return [each for zone, rows in by_zone.items() for each in self._to_attachments(zone, rows)]

    def _to_attachments(self, zone: str, rows: Sequence[Row]) -> list[Attachment]:
        """The API gives the names of the instances that use a resource, but the engine needs their ids."""
        ids = self.instances.ids
        unseen = {name for row in rows for name in _user_names(row, zone) if name and (zone, name) not in ids}
        ids.update({(zone, row["name"]): row["id"] for row in self.instances.find_all(zone, unseen)})
        return [self._to_attachment(zone, row) for row in rows]

    def _to_attachment(self, zone: str, row: Row) -> Attachment:
        # For a deleted instance the name serves as the id. The engine does not find it, and waits for the release.
        names, status = _user_names(row, zone), row.get("status")
        ids = (self.instances.ids.get((zone, name), name) if name else NOT_AN_INSTANCE for name in names)
        return Attachment(
            kind=self.kind,
            id=row["id"],
            name=row["name"],
            location=zone,
            mark=marks.of_attachment(row),
            created_at=creation_time(row),
            busy=status in ("CREATING", "RESTORING", "RESERVING"),
            deleting=status == "DELETING",
            health_error=_HEALTH_ERRORS.get(status),
            attached_to=tuple(ids),
            size=int(row.get("sizeGb", 0)),
            raw=row,
        )

    def _not_shown_yet(self, state: str) -> CloudError:
        return busy(f"Compute Engine does not yet show the {self.kind.value} as {state}.")


def built(instances: Iterable[Instance]) -> list[Instance]:
    return [each for each in instances if each.status is not Status.BUILDING and not each.deleting]


def _user_names(row: Row, zone: str) -> list[str | None]:
    """None stands for a user that is not an instance in this project and zone."""
    own = Link.parse(row["selfLink"])
    here = (own and own.project, f"zones/{zone}", "instances")
    links = map(Link.parse, row.get("users", ()))
    return [link.name if link and (link.project, link.scope, link.collection) == here else None for link in links]
