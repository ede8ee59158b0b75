# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the engine needs from a cloud. docs/architecture.md explains how to add one.

Every method that sends a request uses the RequestExecutor, raises CloudError, and may be called from any thread.
A method that takes a `key` sends one write and does not wait for its outcome. The key is an idempotency key: a UUID
that stays the same when the engine repeats a write whose outcome is unknown.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ..model.capabilities import Capabilities
from ..model.desired import DesiredAttachment, DesiredInstance, DesiredShared
from ..model.errors import CloudError, ErrorDetail, InstanceError
from ..model.marks import Mark
from ..model.observed import Attachment, Instance, Kind, ObservedState, Resource, Shared
from ..model.plan import Difference, IncludedAttachment, Plan, Strategy
from ..model.rules import Rule
from ..requests.executor import RequestExecutor
from ..requests.rate_limits import RateLimiter
from .fields import Comparison

# Providers import these from here. The other public names are defined below.
__all__ = ["RateLimiter", "RequestExecutor"]

AddError = Callable[[ErrorDetail], None]


@dataclass(frozen=True)
class Group:
    """One entry of `groups`, merged over the task's options. An omitted option has no key.

    If the entry names several places, there is one Group for each, and `options` has only that place.
    """

    name: str | None
    names: tuple[str, ...]
    location: str
    options: Mapping[str, Any]
    volumes: tuple[DesiredAttachment, ...]
    keys: tuple[str, ...] = ()  # From `authorized_keys`, one line each.


class Template(Protocol):
    """A group's options, in the provider's own form. It equals only itself, because it stands for one place."""

    def address_for(self, name: str) -> DesiredAttachment | None:
        """The address that this name needs as a separate resource."""

    def claims_of(self, name: str) -> Iterable[str]:
        """What only one instance can use, such as "port X". The engine refuses a task in which two names claim it."""


@dataclass(frozen=True)
class Scope:
    """What to list. A handler may return more, because the engine checks every match."""

    deployment: str | None  # None for every deployment.
    location: str | None  # None for every location. Each resource then has the location of its own instance.
    names: tuple[str, ...] | None  # None for everything in the location.
    run: str | None = None  # Set once this run has sent a create, because the cloud may change the instance's name.


@dataclass(frozen=True)
class WriteResult:
    """The cloud accepted a write."""

    id: str | None = None  # The new resource's id. None if nothing was created, as when an address is reused.
    operation: Any = None  # A hashable value for Session.poll, if the outcome comes later.
    again: bool = False  # The write only prepared the step, so the engine must ask for the step again.


class Handler(Protocol):
    """Reads and deletes one kind of resource."""

    def get(self, location: str, resource_id: str) -> Resource | None:
        """Returns None only if the cloud says that the resource does not exist."""

    def delete(self, resource: Resource, key: str) -> WriteResult:
        """Deletes by id. The engine has just read the resource again."""


class MarkingHandler(Handler, Protocol):
    def set_mark(self, resource: Resource, mark: Mark, key: str) -> WriteResult:
        """Replaces the mark, and changes nothing else."""


class InstanceHandler(MarkingHandler, Protocol):
    def list(self, scope: Scope) -> Sequence[Instance]:
        """The instances with these names, marked or not, and any in another location that would block a create."""

    def create(
        self,
        desired: DesiredInstance,
        mark: Mark,
        included: Sequence[IncludedAttachment],
        shared: Sequence[Shared],
        key: str,
    ) -> WriteResult:
        """If the request leaves out an existing attachment, the engine attaches it later.

        `shared` has the instance's key, and its group's firewall even if this task has no `open_ports`.
        """

    def set_power(self, instance: Instance, running: bool, key: str) -> WriteResult:
        """Starts or stops the instance."""

    def restart(self, instance: Instance, key: str) -> WriteResult:
        """Reboots cleanly. A cloud that cannot do so stops the instance, and the engine starts it again."""

    def replace(self, desired: DesiredInstance, instance: Instance, shared: Sequence[Shared], key: str) -> WriteResult:
        """Sends the next write that gives the instance a new boot disk, and keeps its id, mark and attachments.

        The instance's mark holds the old `boot_disk`. A stopped instance stays stopped. One that ran may end stopped.
        If the instance `refuses_mark`, the cloud does not hold that mark yet, and this write must store it.
        """

    def boot_disk(self, instance: Instance) -> str:
        """Short text that changes when the boot disk is replaced. It is empty while `replace` has to go on."""

    def details(self, instance: Instance) -> Mapping[str, Any]:
        """The cloud's own record without its secrets, for the `_info` modules."""

    def console(self, instance: Instance, lines: int) -> str | None:
        """At least the last `lines` lines of the console. None if the cloud has none for this instance."""


class AttachmentHandler(MarkingHandler, Protocol):
    def list(self, scope: Scope, instances: Sequence[Instance]) -> Sequence[Attachment]:
        """Those that are marked for these names, and those attached to these instances. No boot disks."""

    def find_source(self, desired: DesiredInstance, source: str) -> Attachment:
        """The user's own resource. Raises `not_found` if there is none that an instance in this place can use."""

    def create(
        self, desired: DesiredInstance, wanted: DesiredAttachment, mark: Mark, instance: Instance | None, key: str
    ) -> WriteResult:
        """The instance may still be booting, unless the timing is AFTER."""

    def attach(
        self, desired: DesiredInstance, wanted: DesiredAttachment, attachment: Attachment, instance: Instance, key: str
    ) -> WriteResult:
        """Never sets the cloud's auto-delete flag."""

    def detach(self, attachment: Attachment, instance: Instance, key: str) -> WriteResult:
        """The engine detaches only what this deployment created."""


class VolumeHandler(AttachmentHandler, Protocol):
    def is_copy(self, desired: DesiredInstance, volume: Attachment) -> bool:
        """Whether a volume with this name's mark was made from another volume, or has a name that we never gave."""

    def grow(self, volume: Attachment, size: int, key: str) -> WriteResult:
        """The volume is attached, and the size is in GB."""


class SharedHandler(Handler, Protocol):
    """Keys or firewalls. They have no location, and `delete` is called only for one that nothing uses."""

    def list(self, deployment: str | None) -> Sequence[Shared]:
        """Those that are marked for this deployment, or for any."""

    def uses(self, instance: Instance, resource: Shared) -> bool:
        """Whether the instance uses it, or is about to, although `users` may not say so. Sends no request."""

    def create(self, wanted: DesiredShared, mark: Mark, key: str) -> WriteResult:
        """A firewall's rules have only CIDRs here. If the request leaves any out, the engine sets them later."""

    def check(self, planned: PlannedShared, predict: bool) -> Iterable[ErrorDetail]:
        """As `Session.check`. It is called once in each task that asks for the resource, and may add warnings."""


class FirewallHandler(SharedHandler, Protocol):
    def set_rules(self, firewall: Shared, rules: frozenset[Rule], key: str) -> WriteResult:
        """Sends the next write towards these rules. What both the old and the new rules allow must stay open."""

    def addresses_of(self, instance: Instance) -> Iterable[str]:
        """The IP addresses from which the instance reaches the others, and that no stranger gets while it exists.

        It is called for a deployment with `from: deployment`, and may send a request.
        """


@dataclass(frozen=True)
class PlannedShared:
    """What a handler's `check` is given."""

    wanted: DesiredShared  # Its rules are those of the task, so a source can be DEPLOYMENT.
    existing: Shared | None
    instances: Sequence[Instance]  # The deployment's instances that exist, named in the task or not.
    plans: Sequence[Plan]  # Of every name in the task, whatever its group.


@dataclass(frozen=True)
class Field:
    """One row of a provider's table of options. An option whose strategy depends on its value has several rows."""

    option: str
    strategy: Strategy
    compare: Callable[[Comparison], Iterable[Difference]]  # Sends no request.
    apply: Callable[[DesiredInstance, Instance, Difference, str], WriteResult] | None = None  # The str is the key.

    def __post_init__(self) -> None:
        if self.strategy.is_applied and self.apply is None:
            raise TypeError(f"The field {self.option} has the strategy {self.strategy.name}, but no apply function.")


@dataclass(frozen=True, kw_only=True)
class Session:
    """A provider that has logged in."""

    instances: InstanceHandler
    addresses: AttachmentHandler
    volumes: VolumeHandler
    firewalls: FirewallHandler | None = None
    keys: SharedHandler | None = None  # None if the public keys go into the instance's own request.
    fields: Sequence[Field]  # Updates are sent in this order.
    # Returns every bad reference that the plans need. With True, it also returns what else is certain to fail.
    check: Callable[[Sequence[Plan], bool], Iterable[InstanceError]]
    # Returns the operations that have finished, each with its error if it failed.
    poll: Callable[[Sequence[Any]], Mapping[Any, CloudError | None]] = lambda operations: {}
    # Whether the network is certain to give a new instance a public address. See DesiredAttachment.any_public.
    gets_public_address: Callable[[DesiredInstance], bool] = lambda desired: False
    default_location: str = ""  # What results show if the connection decides the location.

    def handler(self, kind: Kind) -> Handler:
        return self.shared_handlers.get(kind) or self.marking_handler(kind)

    def marking_handler(self, kind: Kind) -> MarkingHandler:
        return self.instances if kind is Kind.INSTANCE else self.attachment_handler(kind)

    @property
    def shared_handlers(self) -> Mapping[Kind, SharedHandler]:
        handlers = {Kind.FIREWALL: self.firewalls, Kind.KEY: self.keys}
        return {kind: handler for kind, handler in handlers.items() if handler}

    def attachment_handler(self, kind: Kind) -> AttachmentHandler:
        return {Kind.ADDRESS: self.addresses, Kind.VOLUME: self.volumes}[kind]

    def compare(
        self, desired: DesiredInstance, instance: Instance, observed: ObservedState, firewall: Shared | None
    ) -> Iterable[Difference]:
        for field in self.fields:
            yield from field.compare(Comparison(field.option, field.strategy, desired, instance, observed, firewall))

    def update(self, desired: DesiredInstance, instance: Instance, difference: Difference, key: str) -> WriteResult:
        writes = {(field.option, field.strategy): field.apply for field in self.fields if field.apply}
        return writes[difference.option, difference.strategy](desired, instance, difference, key)


class Provider(Protocol):
    """A cloud, built from the module's options. Only `connect` imports the SDK or sends a request."""

    capabilities: Capabilities

    def read_location(self, options: Mapping[str, Any], add_error: AddError) -> str:
        """The zone or region that the options name, or "" if the connection decides it."""

    def read_template(self, group: Group, add_error: AddError) -> Template:
        """Adds an error for each invalid value. What only a create needs may be missing: `Session.check` finds it."""

    def connect(self, executor: RequestExecutor, to_launch: Sequence[DesiredInstance]) -> Session:
        """Imports the SDK, logs in, and looks up what the templates refer to. A teardown has nothing to launch.

        A name that has several places is in `to_launch` once for each.
        A bad reference is not raised here, because a rerun may not need it.
        """
