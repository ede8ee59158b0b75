# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the engine asks of a cloud. docs/architecture.md explains how to add one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ..model.capabilities import Capabilities
from ..model.desired import DesiredAttachment, DesiredInstance
from ..model.errors import CloudError, ErrorDetail, InstanceError
from ..model.marks import Mark
from ..model.observed import Attachment, Instance, Kind, ObservedState, Resource
from ..model.plan import Difference, IncludedAttachment, Plan
from ..requests.executor import RequestExecutor

AddError = Callable[[ErrorDetail], None]


@dataclass(frozen=True)
class Group:
    """One entry of `groups`, merged over the task's options. Omitted options have no key."""

    name: str | None
    names: tuple[str, ...]
    location: str
    options: Mapping[str, Any]
    volumes: tuple[DesiredAttachment, ...]


class Template(Protocol):
    def address_for(self, name: str) -> DesiredAttachment | None:
        """The address that this name should have as a resource of its own."""

    def claims_of(self, name: str) -> Iterable[str]:
        """What only one instance can have, such as "port X". The engine refuses a claim that two names make."""


@dataclass(frozen=True)
class Scope:
    """What to list. A provider may return more: the engine confirms every match."""

    deployment: str
    location: str
    names: tuple[str, ...] | None  # None for everything in the location.
    run: str | None = None  # Set once this run has sent a create, whose instance may carry another name.


@dataclass(frozen=True)
class WriteResult:
    """The cloud accepted a write."""

    id: str | None = None  # Of the new resource. None if nothing was made, as when an address is reused.
    operation: Any = None  # For Provider.poll, where the outcome comes later. Must be hashable.
    again: bool = False  # The write only cleared the way: ask for the same step once more.


class Provider(Protocol):
    """Methods raise CloudError, and are called from many threads.

    Every request goes through the Wire. A method that takes a token sends at most one write, and does not wait for
    its outcome. The token is a UUID that stays the same when a write in doubt is sent again.
    """

    capabilities: Capabilities

    # Before any request, and before the SDK is imported.

    def read_location(self, options: Mapping[str, Any], add_error: AddError) -> str:
        """The zone or region that the options name, or "" where the connection decides."""

    def read_template(self, group: Group, add_error: AddError) -> Template:
        """Complain of all that is wrong in itself. What only a create needs may be missing: see `check`."""

    # Reads.

    def connect(self, executor: RequestExecutor) -> str:
        """Import the SDK (or raise ImportError) and log in. Returns what results show for a location of ""."""

    def list_instances(self, scope: Scope) -> list[Instance]:
        """Those of these names, marked or not, with any namesake elsewhere that would block a create."""

    def list_attachments(self, scope: Scope, kind: Kind, instances: Sequence[Instance]) -> list[Attachment]:
        """Those that are marked for these names, and those that these instances hold. No boot disks."""

    def get(self, kind: Kind, location: str, resource_id: str) -> Resource | None:
        """None only if the cloud says that there is no such thing."""

    def poll(self, operations: Sequence[Any]) -> Mapping[Any, CloudError | None]:
        """The jobs that have ended, each with its error if it failed."""

    def resolve(self, desired_instances: Sequence[DesiredInstance]) -> None:
        """Look up what the shapes refer to. A bad reference is kept, not raised: a rerun may not need it."""

    def check(self, plans: Sequence[Plan], listed: Sequence[Resource], predict: bool) -> Iterable[InstanceError]:
        """Every bad reference that these plans need; with `predict`, also whatever else is certain to fail."""

    def compare(self, desired: DesiredInstance, instance: Instance, observed: ObservedState) -> Iterable[Difference]:
        """How the instance differs from its shape, missing parts and marks aside. Sends no request."""

    def is_copy(self, desired: DesiredInstance, volume: Attachment) -> bool:
        """Whether a volume with this name's mark was made from another, or has a name that we never gave."""

    def details(self, instance: Instance) -> Mapping[str, Any]:
        """The provider's own object, for the `_info` modules, without secrets."""

    # Writes.

    def create_instance(
        self, desired: DesiredInstance, mark: Mark, included: Sequence[IncludedAttachment], token: str
    ) -> WriteResult:
        """Whichever existing fitting is left out of the request is attached later."""

    def create_attachment(
        self,
        desired: DesiredInstance,
        desired_attachment: DesiredAttachment,
        mark: Mark,
        instance: Instance | None,
        token: str,
    ) -> WriteResult:
        """The instance may still be booting, unless the part's timing is AFTER."""

    def attach(
        self,
        desired: DesiredInstance,
        desired_attachment: DesiredAttachment,
        attachment: Attachment,
        instance: Instance,
        token: str,
    ) -> WriteResult:
        """Never with the cloud's auto-delete flag."""

    def detach(self, attachment: Attachment, instance: Instance, token: str) -> WriteResult:
        """Used only on what this deployment made."""

    def delete(self, resource: Resource, token: str) -> WriteResult:
        """By id. The engine has just read the resource again."""

    def set_mark(self, resource: Resource, mark: Mark, token: str) -> WriteResult:
        """Replace the mark of an instance or a volume, and leave all else as it is."""

    def set_power(self, instance: Instance, running: bool, token: str) -> WriteResult:
        """Start or stop."""

    def update(self, desired: DesiredInstance, instance: Instance, difference: Difference, token: str) -> WriteResult:
        """Mend one difference that `compare` gave."""
