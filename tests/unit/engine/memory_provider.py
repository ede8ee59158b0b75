"""The smallest whole Provider, with traits to choose and a fault for any request."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.capabilities import Capabilities, Timing
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.desired import (
    DesiredAttachment,
    DesiredInstance,
)
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.errors import (
    CloudError,
    Code,
    Effect,
    InstanceError,
)
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.marks import Mark
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.observed import (
    Attachment,
    Instance,
    Kind,
    ObservedState,
    Resource,
    Status,
)
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.plan import (
    Action,
    Difference,
    IncludedAttachment,
    Plan,
)
from ansible_collections.hardened.cloud.plugins.module_utils._engine.provider.fields import differs_as_set
from ansible_collections.hardened.cloud.plugins.module_utils._engine.provider.interface import (
    AddError,
    Group,
    Scope,
    WriteResult,
)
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
FAULTS = (*TRANSIENT, "refused", "garbled", "job fails", "gone", "interrupted")


@dataclass(frozen=True)
class Template:
    address: bool
    tags: tuple[str, ...] | None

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
    writes: list[Sent] = field(default_factory=list)
    reads: int = 0
    _gone: bool = False
    _replays: dict[str, WriteResult] = field(default_factory=dict)
    _jobs: dict[str, tuple[float, CloudError | None]] = field(default_factory=dict)

    def read_location(self, options: Mapping[str, Any], add_error: AddError) -> str:
        return ""

    def read_template(self, group: Group, add_error: AddError) -> Template:
        return Template(bool(group.options.get("address")), group.options.get("tags"))

    def connect(self, executor: RequestExecutor) -> str:
        self._executor = executor
        return self._read(lambda: "here")

    def list_instances(self, scope: Scope) -> list[Instance]:
        return self._read(lambda: self.cloud.listed(Kind.INSTANCE))

    def list_attachments(self, scope: Scope, kind: Kind, instances: Sequence[Instance]) -> list[Attachment]:
        return self._read(lambda: self.cloud.listed(kind))

    def get(self, kind: Kind, location: str, resource_id: str) -> Resource | None:
        return self._read(lambda: self.cloud.rows.get(resource_id))

    def poll(self, operations: Sequence[Any]) -> Mapping[Any, CloudError | None]:
        now = self.cloud.runtime.now
        return self._read(
            lambda: {
                operation: self._jobs[operation][1] for operation in operations if self._jobs[operation][0] <= now()
            }
        )

    def resolve(self, desired_instances: Sequence[DesiredInstance]) -> None:
        """There is nothing to refer to."""

    def check(self, plans: Sequence[Plan], listed: Sequence[Resource], predict: bool) -> Iterable[InstanceError]:
        return ()

    def compare(self, desired: DesiredInstance, instance: Any, observed: ObservedState) -> Iterable[Difference]:
        return differs_as_set("tags", desired.template.tags, instance.tags)

    def is_copy(self, desired: DesiredInstance, volume: Attachment) -> bool:
        return volume.name != volume.kind.value

    def details(self, instance: Instance) -> Mapping[str, Any]:
        return {}

    def create_instance(
        self, desired: DesiredInstance, mark: Mark, included: Sequence[IncludedAttachment], token: str
    ) -> WriteResult:
        def create() -> str:
            if Kind.INSTANCE in self.capabilities.duplicable:
                return self.cloud.boot(desired.name, mark, desired.template.tags or ())
            if any(each.name == desired.name for each in self.cloud.rows.values()):
                raise refusal(Code.CONFLICT, "The name is taken.")
            for existing in filter(None, (inclusion.existing for inclusion in included)):
                self.cloud.need_free(existing.id)
            made = self.cloud.boot(desired.name, mark, desired.template.tags or ())
            for inclusion in included:
                if inclusion.existing:
                    self.cloud.change(inclusion.existing.id, attached_to=(made,))
                elif self.capabilities.timing[inclusion.desired_attachment.kind] is Timing.WITH:
                    self.cloud.make_part(
                        inclusion.desired_attachment.kind, inclusion.desired_attachment.size, inclusion.mark, (made,)
                    )
            return made

        return self._write(Action.CREATE, Kind.INSTANCE, token, create)

    def create_attachment(
        self,
        desired: DesiredInstance,
        desired_attachment: DesiredAttachment,
        mark: Mark,
        instance: Instance | None,
        token: str,
    ) -> WriteResult:
        def create() -> str:
            bound = instance and self.capabilities.timing[desired_attachment.kind] is Timing.AFTER
            attached_to = (self.cloud.need_idle(instance.id).id,) if instance and bound else ()
            return self.cloud.make_part(desired_attachment.kind, desired_attachment.size, mark, attached_to)

        return self._write(Action.CREATE, desired_attachment.kind, token, create)

    def attach(
        self,
        desired: DesiredInstance,
        desired_attachment: DesiredAttachment,
        attachment: Attachment,
        instance: Instance,
        token: str,
    ) -> WriteResult:
        def attach() -> None:
            self.cloud.need_free(attachment.id)
            self.cloud.begin(attachment.id, attached_to=(self.cloud.need_idle(instance.id).id,))

        return self._write(Action.ATTACH, attachment.kind, token, attach)

    def detach(self, attachment: Attachment, instance: Instance, token: str) -> WriteResult:
        def detach() -> None:
            if instance.id not in self.cloud.need_idle(attachment.id).attached_to:
                raise refusal(Code.NOT_FOUND, "It is not attached.")
            self.cloud.begin(attachment.id, attached_to=())

        return self._write(Action.DETACH, attachment.kind, token, detach)

    def delete(self, resource: Resource, token: str) -> WriteResult:
        def delete() -> None:
            (self.cloud.need if resource.kind is Kind.INSTANCE else self.cloud.need_free)(resource.id)
            self.cloud.delete(resource.id)

        return self._write(Action.DELETE, resource.kind, token, delete)

    def set_mark(self, resource: Resource, mark: Mark, token: str) -> WriteResult:
        return self._write(Action.MARK, resource.kind, token, lambda: self._change(resource, mark=mark))

    def set_power(self, instance: Instance, running: bool, token: str) -> WriteResult:
        action, status = (Action.START, Status.RUNNING) if running else (Action.STOP, Status.STOPPED)
        cloud = self.cloud
        return self._write(
            action, Kind.INSTANCE, token, lambda: cloud.begin(cloud.need_idle(instance.id).id, status=status)
        )

    def update(self, desired: DesiredInstance, instance: Instance, difference: Difference, token: str) -> WriteResult:
        tags = tuple(difference.wanted)
        return self._write(Action.UPDATE, Kind.INSTANCE, token, lambda: self._change(instance, tags=tags))

    def _change(self, resource: Resource, **fields: Any) -> None:
        self.cloud.change(self.cloud.need(resource.id).id, **fields)

    def _read(self, answer: Callable[[], T]) -> T:
        def send(timeout: float) -> T:
            self.reads += 1
            return self._exchange(self.faults.get(("read", self.reads)), timeout, answer)

        return self._executor.read(send)

    def _write(self, action: Action, kind: Kind, token: str, work: Callable[[], str | None]) -> WriteResult:
        runtime = self.cloud.runtime

        def carry_out(fault: str | None) -> WriteResult:
            if token in self._replays:
                return self._replays[token]
            error = refusal(Code.CAPACITY, "The job failed.") if fault == "job fails" and self.has_operations else None
            write_result = WriteResult(self.cloud.new_id() if error else work(), token if self.has_operations else None)
            self._jobs[token] = runtime.now() + WORK_SECONDS, error
            if action is Action.CREATE and kind not in self.capabilities.duplicable:
                self._replays[token] = write_result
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
