"""The smallest whole Provider, with traits to choose and a fault for any request."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.capabilities import Timing, Traits
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.desired import Part, Spec
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.errors import (
    CloudError,
    Code,
    Effect,
    Problem,
)
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.marks import Mark
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.observed import (
    Attachment,
    Instance,
    Kind,
    Resource,
    Status,
    View,
)
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.plan import Action, Difference, Fitting, Plan
from ansible_collections.hardened.cloud.plugins.module_utils._engine.provider.fields import differs_as_set
from ansible_collections.hardened.cloud.plugins.module_utils._engine.provider.interface import (
    Complain,
    Group,
    Receipt,
    Scope,
)
from ansible_collections.hardened.cloud.plugins.module_utils._engine.requests.executor import Wire

from .memory_cloud import WORK_SECONDS, MemoryCloud, refusal

T = TypeVar("T")

BEFORE_EFFECT = {
    "refused": (Code.QUOTA, Effect.REFUSED),
    "busy": (Code.CONFLICT, Effect.BUSY),
    "throttled": (Code.PROVIDER, Effect.THROTTLED),
    "unavailable": (Code.PROVIDER, Effect.DOUBTFUL),
    "hang": (Code.TIMEOUT, Effect.DOUBTFUL),
}
TRANSIENT = ("busy", "throttled", "unavailable", "hang", "reply lost")
# "gone" and "interrupted" begin just after their request took effect.
FAULTS = (*TRANSIENT, "refused", "garbled", "job fails", "gone", "interrupted")


@dataclass(frozen=True)
class Shape:
    address: bool
    tags: tuple[str, ...] | None

    def address_for(self, name: str) -> Part | None:
        return Part(Kind.ADDRESS) if self.address else None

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
    traits: Traits
    has_jobs: bool = False
    latency: float = 0.05
    faults: Mapping[tuple[str, int], str] = field(default_factory=dict)  # By "read" or "write", and its number.
    writes: list[Sent] = field(default_factory=list)
    reads: int = 0
    _gone: bool = False
    _replays: dict[str, Receipt] = field(default_factory=dict)
    _jobs: dict[str, tuple[float, CloudError | None]] = field(default_factory=dict)

    def read_location(self, options: Mapping[str, Any], complain: Complain) -> str:
        return ""

    def read_shape(self, group: Group, complain: Complain) -> Shape:
        return Shape(bool(group.options.get("address")), group.options.get("tags"))

    def connect(self, wire: Wire) -> str:
        self._wire = wire
        return self._read(lambda: "here")

    def list_instances(self, scope: Scope) -> list[Instance]:
        return self._read(lambda: self.cloud.listed(Kind.INSTANCE))

    def list_attachments(self, scope: Scope, kind: Kind, instances: Sequence[Instance]) -> list[Attachment]:
        return self._read(lambda: self.cloud.listed(kind))

    def get(self, kind: Kind, location: str, resource_id: str) -> Resource | None:
        return self._read(lambda: self.cloud.rows.get(resource_id))

    def poll(self, jobs: Sequence[Any]) -> Mapping[Any, CloudError | None]:
        now = self.cloud.runtime.now
        return self._read(lambda: {job: self._jobs[job][1] for job in jobs if self._jobs[job][0] <= now()})

    def resolve(self, specs: Sequence[Spec]) -> None:
        """There is nothing to refer to."""

    def check(self, plans: Sequence[Plan], listed: Sequence[Resource], predict: bool) -> Iterable[Problem]:
        return ()

    def compare(self, spec: Spec, instance: Any, view: View) -> Iterable[Difference]:
        return differs_as_set("tags", spec.shape.tags, instance.tags)

    def is_copy(self, spec: Spec, volume: Attachment) -> bool:
        return volume.name != volume.kind.value

    def details(self, instance: Instance) -> Mapping[str, Any]:
        return {}

    def create_instance(self, spec: Spec, mark: Mark, fittings: Sequence[Fitting], token: str) -> Receipt:
        def create() -> str:
            if Kind.INSTANCE in self.traits.twinnable:
                return self.cloud.boot(spec.name, mark, spec.shape.tags or ())
            if any(each.name == spec.name for each in self.cloud.rows.values()):
                raise refusal(Code.CONFLICT, "The name is taken.")
            for existing in filter(None, (fitting.existing for fitting in fittings)):
                self.cloud.need_free(existing.id)
            made = self.cloud.boot(spec.name, mark, spec.shape.tags or ())
            for fitting in fittings:
                if fitting.existing:
                    self.cloud.change(fitting.existing.id, holders=(made,))
                elif self.traits.timing[fitting.part.kind] is Timing.WITH:
                    self.cloud.make_part(fitting.part.kind, fitting.part.size, fitting.mark, (made,))
            return made

        return self._write(Action.CREATE, Kind.INSTANCE, token, create)

    def create_part(self, spec: Spec, part: Part, mark: Mark, instance: Instance | None, token: str) -> Receipt:
        def create() -> str:
            bound = instance and self.traits.timing[part.kind] is Timing.AFTER
            holders = (self.cloud.need_idle(instance.id).id,) if instance and bound else ()
            return self.cloud.make_part(part.kind, part.size, mark, holders)

        return self._write(Action.CREATE, part.kind, token, create)

    def attach(self, spec: Spec, part: Part, attachment: Attachment, instance: Instance, token: str) -> Receipt:
        def attach() -> None:
            self.cloud.need_free(attachment.id)
            self.cloud.begin(attachment.id, holders=(self.cloud.need_idle(instance.id).id,))

        return self._write(Action.ATTACH, attachment.kind, token, attach)

    def detach(self, attachment: Attachment, instance: Instance, token: str) -> Receipt:
        def detach() -> None:
            if instance.id not in self.cloud.need_idle(attachment.id).holders:
                raise refusal(Code.NOT_FOUND, "It is not attached.")
            self.cloud.begin(attachment.id, holders=())

        return self._write(Action.DETACH, attachment.kind, token, detach)

    def delete(self, resource: Resource, token: str) -> Receipt:
        def delete() -> None:
            (self.cloud.need if resource.kind is Kind.INSTANCE else self.cloud.need_free)(resource.id)
            self.cloud.delete(resource.id)

        return self._write(Action.DELETE, resource.kind, token, delete)

    def set_mark(self, resource: Resource, mark: Mark, token: str) -> Receipt:
        return self._write(Action.MARK, resource.kind, token, lambda: self._change(resource, mark=mark))

    def set_power(self, instance: Instance, running: bool, token: str) -> Receipt:
        action, status = (Action.START, Status.RUNNING) if running else (Action.STOP, Status.STOPPED)
        cloud = self.cloud
        return self._write(
            action, Kind.INSTANCE, token, lambda: cloud.begin(cloud.need_idle(instance.id).id, status=status)
        )

    def update(self, spec: Spec, instance: Instance, difference: Difference, token: str) -> Receipt:
        tags = tuple(difference.wanted)
        return self._write(Action.UPDATE, Kind.INSTANCE, token, lambda: self._change(instance, tags=tags))

    def _change(self, resource: Resource, **fields: Any) -> None:
        self.cloud.change(self.cloud.need(resource.id).id, **fields)

    def _read(self, answer: Callable[[], T]) -> T:
        def send(timeout: float) -> T:
            self.reads += 1
            return self._exchange(self.faults.get(("read", self.reads)), timeout, answer)

        return self._wire.read(send)

    def _write(self, action: Action, kind: Kind, token: str, work: Callable[[], str | None]) -> Receipt:
        runtime = self.cloud.runtime

        def carry_out(fault: str | None) -> Receipt:
            if token in self._replays:
                return self._replays[token]
            error = refusal(Code.CAPACITY, "The job failed.") if fault == "job fails" and self.has_jobs else None
            receipt = Receipt(self.cloud.new_id() if error else work(), token if self.has_jobs else None)
            self._jobs[token] = runtime.now() + WORK_SECONDS, error
            if action is Action.CREATE and kind not in self.traits.twinnable:
                self._replays[token] = receipt
            return receipt

        def send(timeout: float) -> Receipt:
            self.writes.append(Sent(runtime.now(), action, kind, runtime.is_interrupted))
            fault = self.faults.get(("write", len(self.writes)))
            return self._exchange(fault, timeout, lambda: carry_out(fault))

        return self._wire.write(send)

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
            raise refusal(Code.PROVIDER, f"Injected: {fault}.", Effect.DOUBTFUL)
        if fault == "garbled":
            raise KeyError("id")
        return answer
