"""The smallest whole Provider, with capabilities to choose and a fault for any request."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.capabilities import Capabilities, Timing
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.desired import (
    DesiredAttachment,
    DesiredInstance,
    DesiredShared,
)
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.errors import (
    CloudError,
    Code,
    Effect,
    ErrorDetail,
)
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.marks import Mark
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.observed import (
    Attachment,
    Instance,
    Kind,
    Resource,
    Shared,
    Status,
)
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.plan import (
    Action,
    Difference,
    IncludedAttachment,
    Strategy,
)
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.rules import Rule
from ansible_collections.hardened.cloud.plugins.module_utils._engine.provider.interface import (
    AddError,
    Field,
    Group,
    Scope,
    Session,
    WriteResult,
)
from ansible_collections.hardened.cloud.plugins.module_utils._engine.provider.lookups import BadReferenceError
from ansible_collections.hardened.cloud.plugins.module_utils._engine.requests.executor import RequestExecutor

from .memory_cloud import WORK_SECONDS, MemoryCloud, refusal

T = TypeVar("T")

BEFORE_EFFECT = {
    "refused": (Code.QUOTA, Effect.REFUSED),
    "busy": (Code.CONFLICT, Effect.BUSY),
    "throttled": (Code.PROVIDER, Effect.THROTTLED),
    "unavailable": (Code.PROVIDER, Effect.OUTCOME_UNKNOWN),
    "hang": (Code.TIMEOUT, Effect.OUTCOME_UNKNOWN),
}
TRANSIENT = ("busy", "throttled", "unavailable", "hang", "reply lost")
# "gone" and "interrupted" begin just after their request took effect.
FAULTS = (*TRANSIENT, "refused", "garbled", "operation fails", "gone", "interrupted")


@dataclass(frozen=True, eq=False)
class Template:
    address: bool
    tags: tuple[str, ...] | None
    size: str | None
    image: str | None

    def address_for(self, name: str) -> DesiredAttachment | None:
        return DesiredAttachment(Kind.ADDRESS) if self.address else None

    def claims_of(self, name: str) -> Iterable[str]:
        return ()


@dataclass(frozen=True)
class Sent:
    at: float
    action: Action
    kind: Kind
    after_interruption: bool


@dataclass
class MemoryProvider:
    cloud: MemoryCloud
    capabilities: Capabilities
    has_operations: bool = False
    latency: float = 0.05
    faults: Mapping[tuple[str, int], str] = field(default_factory=dict)  # By "read" or "write", and its number.
    leaves_stopped: bool = False  # A restart or a replacement ends with the instance stopped.
    has_shared: bool = False
    writes: list[Sent] = field(default_factory=list)
    reads: int = 0
    _gone: bool = False
    _replays: dict[str, WriteResult] = field(default_factory=dict)
    _operations: dict[str, tuple[float, CloudError | None]] = field(default_factory=dict)

    def read_location(self, options: Mapping[str, Any], add_error: AddError) -> str:
        return str(options.get("location", ""))

    def read_template(self, group: Group, add_error: AddError) -> Template:
        return Template(bool(group.options.get("address")), *map(group.options.get, ("tags", "size", "image")))

    def connect(self, executor: RequestExecutor, to_launch: Sequence[DesiredInstance]) -> Session:
        self._executor = executor
        return Session(
            instances=Instances(self, Kind.INSTANCE),
            addresses=Attachments(self, Kind.ADDRESS),
            volumes=Attachments(self, Kind.VOLUME),
            firewalls=SharedResources(self, Kind.FIREWALL) if self.has_shared else None,
            keys=SharedResources(self, Kind.KEY) if self.has_shared else None,
            fields=[
                Field("open_ports", Strategy.IN_PLACE, _compare_firewall, self._set_firewall),
                Field("tags", Strategy.IN_PLACE, _compare_tags, self._set_tags),
                Field("size", Strategy.NEEDS_STOP, _compare_text, self._resize),
                Field("image", Strategy.REPLACE, _compare_text),
            ],
            check=lambda plans, predict: (),
            poll=self._poll,
            default_location=self.read(lambda: "here"),
        )

    def _poll(self, operations: Sequence[Any]) -> Mapping[Any, CloudError | None]:
        now, known = self.cloud.runtime.now, self._operations
        return self.read(lambda: {each: known[each][1] for each in operations if known[each][0] <= now()})

    def _set_tags(self, desired: DesiredInstance, instance: Instance, difference: Difference, key: str) -> WriteResult:
        tags = tuple(difference.wanted)
        return self.write(Action.UPDATE, Kind.INSTANCE, key, lambda: self.change(instance, tags=tags))

    def _set_firewall(self, desired: DesiredInstance, instance: Any, difference: Difference, key: str) -> WriteResult:
        def set_firewall() -> None:
            keys = {
                each for each in instance.shared if each in self.cloud.rows and self.cloud.rows[each].kind is Kind.KEY
            }
            self.change(instance, shared=frozenset({*keys, self.cloud.need(difference.payload).id}))

        return self.write(Action.UPDATE, Kind.INSTANCE, key, set_firewall)

    def _resize(self, desired: DesiredInstance, instance: Instance, difference: Difference, key: str) -> WriteResult:
        size = difference.wanted
        outcome = {"status": Status.STOPPED} if size in self.cloud.sold_out else {"size": size}
        return self.write(Action.RESIZE, Kind.INSTANCE, key, lambda: self.cloud.take_down(instance.id, {}, **outcome))

    def change(self, resource: Resource, **fields: Any) -> None:
        self.cloud.change(self.cloud.need(resource.id).id, **fields)

    def read(self, answer: Callable[[], T]) -> T:
        def send(timeout: float) -> T:
            self.reads += 1
            return self._exchange(self.faults.get(("read", self.reads)), timeout, answer)

        return self._executor.read(send)

    def write(self, action: Action, kind: Kind, key: str, work: Callable[[], str | None]) -> WriteResult:
        runtime = self.cloud.runtime

        def carry_out(fault: str | None) -> WriteResult:
            if key in self._replays:
                return self._replays[key]
            error = (
                refusal(Code.CAPACITY, "The operation failed.")
                if fault == "operation fails" and self.has_operations
                else None
            )
            write_result = WriteResult(self.cloud.new_id() if error else work(), key if self.has_operations else None)
            self._operations[key] = runtime.now() + WORK_SECONDS, error
            if action is Action.CREATE and kind not in self.capabilities.duplicable:
                self._replays[key] = write_result
            return write_result

        def send(timeout: float) -> WriteResult:
            self.writes.append(Sent(runtime.now(), action, kind, runtime.is_interrupted))
            fault = self.faults.get(("write", len(self.writes)))
            return self._exchange(fault, timeout, lambda: carry_out(fault))

        return self._executor.write(send)

    def _exchange(self, fault: str | None, timeout: float, work: Callable[[], T]) -> T:
        self.cloud.runtime.sleep(timeout if fault == "hang" else self.latency)
        fault = "unavailable" if self._gone else fault
        if fault in BEFORE_EFFECT:
            code, effect = BEFORE_EFFECT[fault]
            raise refusal(code, f"Injected: {fault}.", effect)
        answer = work()
        self._gone = fault == "gone"
        self.cloud.runtime.is_interrupted |= fault == "interrupted"
        if fault in ("reply lost", "gone"):
            raise refusal(Code.PROVIDER, f"Injected: {fault}.", Effect.OUTCOME_UNKNOWN)
        if fault == "garbled":
            raise KeyError("id")
        return answer


def _compare_tags(comparison: Any) -> list[Difference]:
    return comparison.differs_as_set(comparison.template.tags, comparison.instance.tags)


def _compare_firewall(comparison: Any) -> list[Difference]:
    firewall = comparison.firewall
    is_missing = firewall and firewall.id not in comparison.instance.shared
    return comparison.lacks_firewall(payload=firewall.id) if is_missing else []


def _compare_text(comparison: Any) -> list[Difference]:
    return comparison.differs(
        *(getattr(each, comparison.option) for each in (comparison.template, comparison.instance))
    )


class _Handler:
    def __init__(self, provider: MemoryProvider, kind: Kind) -> None:
        self.provider, self.cloud, self.kind = provider, provider.cloud, kind

    def list(self, scope: Scope, instances: Sequence[Instance] = ()) -> Sequence[Any]:
        return self.provider.read(lambda: self.cloud.listed(self.kind))

    def get(self, location: str, resource_id: str) -> Resource | None:
        return self.provider.read(lambda: self.cloud.rows.get(resource_id))

    def delete(self, resource: Resource, key: str) -> WriteResult:
        def delete() -> None:
            (self.cloud.need if self.kind is Kind.INSTANCE else self.cloud.need_free)(resource.id)
            self.cloud.delete(resource.id)

        return self.provider.write(Action.DELETE, self.kind, key, delete)

    def set_mark(self, resource: Resource, mark: Mark, key: str) -> WriteResult:
        def set_mark() -> None:
            if getattr(self.cloud.need(resource.id), "refuses_mark", False):
                raise refusal(Code.CONFLICT, "The instance is broken.")
            self.provider.change(resource, mark=mark)

        return self.provider.write(Action.MARK, self.kind, key, set_mark)


class Instances(_Handler):
    def create(
        self,
        desired: DesiredInstance,
        mark: Mark,
        included: Sequence[IncludedAttachment],
        shared: Sequence[Shared],
        key: str,
    ) -> WriteResult:
        def create() -> str:
            is_name_taken = any(
                each.name == desired.name and each.location == desired.location for each in self.cloud.rows.values()
            )
            if is_name_taken and Kind.INSTANCE not in self.provider.capabilities.duplicable:
                raise refusal(Code.CONFLICT, "The name is taken.")
            if desired.location in self.cloud.full:
                raise refusal(Code.CAPACITY, "The location is sold out.")
            for existing in filter(None, (each.existing for each in included)):
                self.cloud.need_free(existing.id)
            fields = {key: value for key in ("tags", "size", "image") if (value := getattr(desired.template, key))}
            fields.update(
                location=desired.location, zone=desired.zone, private_ip=f"10.0.0.{len(self.cloud.history) % 250}"
            )
            new_id = self.cloud.boot(
                desired.name, mark, shared=frozenset(self.cloud.need(each.id).id for each in shared), **fields
            )
            for each in included:
                if each.existing:
                    self.cloud.change(each.existing.id, attached_to=(new_id,))
                else:
                    wanted = each.desired_attachment
                    self.cloud.add_attachment(wanted.kind, wanted.size, each.mark, (new_id,), desired.location)
            return new_id

        return self.provider.write(Action.CREATE, self.kind, key, create)

    def set_power(self, instance: Instance, running: bool, key: str) -> WriteResult:
        action, status = (Action.START, Status.RUNNING) if running else (Action.STOP, Status.STOPPED)
        cloud = self.cloud
        return self.provider.write(
            action, self.kind, key, lambda: cloud.begin(cloud.need_idle(instance.id).id, status=status)
        )

    def restart(self, instance: Instance, key: str) -> WriteResult:
        def restart() -> None:
            status = Status.STOPPED if self.provider.leaves_stopped else Status.RUNNING
            self.cloud.take_down(instance.id, {}, status=status, restarts=self.cloud.need(instance.id).restarts + 1)

        return self.provider.write(Action.RESTART, self.kind, key, restart)

    def replace(self, desired: DesiredInstance, instance: Instance, shared: Sequence[Shared], key: str) -> WriteResult:
        def rebuild() -> None:
            server, image = self.cloud.need(instance.id), desired.template.image
            is_stopped = self.provider.leaves_stopped or server.status is Status.STOPPED
            status = Status.ERROR if image == "broken" else Status.STOPPED if is_stopped else Status.RUNNING
            at_once = {"image": image or server.image}
            if server.refuses_mark:
                at_once.update(mark=instance.mark, refuses_mark=False)
            self.cloud.take_down(server.id, at_once, status=status, wipes=server.wipes + 1)

        return self.provider.write(Action.REPLACE, self.kind, key, rebuild)

    def boot_disk(self, instance: Any) -> str:
        return f"disk{instance.wipes}"

    def console(self, instance: Instance, lines: int) -> str:
        return self.provider.read(lambda: f"Booting\n{self.cloud.need(instance.id).name} is stuck\n")

    def details(self, instance: Instance) -> Mapping[str, Any]:
        return {}


class Attachments(_Handler):
    def create(
        self, desired: DesiredInstance, wanted: DesiredAttachment, mark: Mark, instance: Instance | None, key: str
    ) -> WriteResult:
        def create() -> str:
            attaches = self.provider.capabilities.timing[self.kind] is Timing.AFTER
            attached_to = (self.cloud.need_idle(instance.id).id,) if instance and attaches else ()
            return self.cloud.add_attachment(self.kind, wanted.size, mark, attached_to, desired.location)

        return self.provider.write(Action.CREATE, self.kind, key, create)

    def attach(
        self, desired: DesiredInstance, wanted: DesiredAttachment, attachment: Attachment, instance: Instance, key: str
    ) -> WriteResult:
        def attach() -> None:
            self.cloud.need_free(attachment.id)
            self.cloud.begin(attachment.id, attached_to=(self.cloud.need_idle(instance.id).id,))

        return self.provider.write(Action.ATTACH, self.kind, key, attach)

    def detach(self, attachment: Attachment, instance: Instance, key: str) -> WriteResult:
        def detach() -> None:
            if instance.id not in self.cloud.need_idle(attachment.id).attached_to:
                raise refusal(Code.NOT_FOUND, "It is not attached.")
            self.cloud.begin(attachment.id, attached_to=())

        return self.provider.write(Action.DETACH, self.kind, key, detach)

    def grow(self, volume: Attachment, size: int, key: str) -> WriteResult:
        cloud = self.cloud
        return self.provider.write(
            Action.GROW, self.kind, key, lambda: cloud.begin(cloud.need_idle(volume.id).id, size=size)
        )

    def find_source(self, desired: DesiredInstance, source: str) -> Attachment:
        found = self.get(desired.location, source)
        if not isinstance(found, Attachment) or found.location != desired.location:
            raise BadReferenceError(ErrorDetail(Code.NOT_FOUND, f"There is no {source} here."))
        return found

    def is_copy(self, desired: DesiredInstance, volume: Attachment) -> bool:
        return volume.name != volume.kind.value


class SharedResources(_Handler):
    """As on GCE, only the instances say what uses a key or a firewall, and nothing stops its deletion."""

    def uses(self, instance: Any, resource: Shared) -> bool:
        return resource.id in instance.shared

    def create(self, wanted: DesiredShared, mark: Mark, key: str) -> WriteResult:
        def create() -> str:
            is_taken = any(each.name == wanted.owner for each in self.cloud.rows.values())
            if is_taken and self.kind not in self.provider.capabilities.duplicable:
                raise refusal(Code.CONFLICT, "The name is taken.")
            return str(
                self.cloud.add(
                    Shared(kind=self.kind, id=self.cloud.new_id(), name=wanted.owner, mark=mark, rules=wanted.rules)
                ).id
            )

        return self.provider.write(Action.CREATE, self.kind, key, create)

    def delete(self, resource: Resource, key: str) -> WriteResult:
        return self.provider.write(
            Action.DELETE, self.kind, key, lambda: self.cloud.delete(self.cloud.need(resource.id).id)
        )

    def set_rules(self, firewall: Shared, rules: frozenset[Rule], key: str) -> WriteResult:
        return self.provider.write(Action.UPDATE, self.kind, key, lambda: self.provider.change(firewall, rules=rules))

    def addresses_of(self, instance: Instance) -> Iterable[str]:
        return filter(None, [instance.private_ip])

    def check(self, planned: object, predict: bool) -> Iterable[Any]:
        return ()
