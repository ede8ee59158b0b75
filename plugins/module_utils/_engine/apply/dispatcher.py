# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Sending the steps that were decided on, as fast as `concurrency` and the provider's rate limits allow."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import cast

from ..model.desired import Part
from ..model.errors import CloudError, Code, Effect, Fault
from ..model.marks import Mark
from ..model.observed import NOT_AN_INSTANCE, Attachment, Instance, Kind, Resource
from ..model.plan import Action, Difference, Step
from ..provider.interface import Provider, Receipt
from ..requests.executor import Wire
from ..requests.rate_limits import Gate
from .instance_run import Lane
from .journal import Write

Sort = tuple[Action, Kind]
Post = Callable[[Callable[[], None]], None]  # Has the loop's own thread run a function.


class Dispatcher:
    def __init__(self, provider: Provider, wire: Wire, post: Post, on_answer: Callable[[Write], None]) -> None:
        self._provider = provider
        self._wire = wire
        self._post = post
        self._on_answer = on_answer
        self._gates = {sort: Gate(rate) for sort, rate in provider.traits.rates.items()}
        self._throttling: dict[Sort, Fault] = {}
        self._queues: dict[Sort, deque[tuple[Lane, Step]]] = {}
        self.in_flight = 0

    def requeue(self, lanes: Iterable[Lane]) -> None:
        queues: dict[Sort, deque[tuple[Lane, Step]]] = defaultdict(deque)
        # Names that have begun come first, so that their time is not spent behind those that have not.
        for lane in sorted(lanes, key=lambda lane: not lane.journal):
            for step in lane.queued:
                queues[step.action, step.kind].append((lane, step))
        self._queues = dict(queues)

    def send_what_may_go(self) -> None:
        now = self._wire.runtime.now()
        for sort, waiting in self._queues.items():
            while waiting and self.in_flight < self._wire.concurrency and self._gate(sort).enter(now):
                lane, step = waiting.popleft()
                lane.queued.remove(step)
                lane.run_clock(now, running=not lane.queued)
                self.in_flight += 1
                self._wire.runtime.start(partial(self._send, lane.journal.begin(step)))

    def stalled(self, step: Step, seconds: float) -> Fault | None:
        """The cloud's words, if it has let no write of this sort through for so long."""
        sort = step.action, step.kind
        since = self._gate(sort).throttled_since
        return self._throttling[sort] if since is not None and self._wire.runtime.now() > since + seconds else None

    def _gate(self, sort: Sort) -> Gate:
        return self._gates.setdefault(sort, Gate())

    def _send(self, write: Write) -> None:
        outcome: Receipt | CloudError
        try:
            outcome = perform(self._provider, write.step, write.token)
        except Exception as error:
            outcome = CloudError.of(error)
        self._post(partial(self._record, write, outcome, self._wire.runtime.now()))

    def _record(self, write: Write, outcome: Receipt | CloudError, now: float) -> None:
        self.in_flight -= 1
        sort = write.step.action, write.step.kind
        if isinstance(outcome, Receipt):
            write.accept(outcome, now)
            self._gate(sort).relax()
        else:
            write.reject(outcome, now)
            if outcome.effect is Effect.THROTTLED:
                self._gate(sort).throttle(now, outcome.retry_after)
                self._throttling[sort] = outcome.fault
        self._on_answer(write)


def _read_again(provider: Provider, listed: Resource) -> Resource:
    """A list can be seconds old. Someone may have renamed, marked or attached the resource since."""
    try:
        current = provider.get(listed.kind, listed.location, listed.id)
        has_changed = current is not None and _has_changed(provider, listed, current)
    except CloudError as error:
        raise CloudError(error.fault) from error  # The write was never sent, so its outcome is not in doubt.
    if current is None:
        raise CloudError(Fault(Code.NOT_FOUND, f"The {listed.kind.value} no longer exists."))
    if has_changed:
        raise CloudError(
            Fault(Code.CONFLICT, f"Someone changed the {listed.kind.value} after it was listed."), Effect.BUSY
        )
    return replace(listed, raw=current.raw)


def _has_changed(provider: Provider, listed: Resource, current: Resource) -> bool:
    if (current.name, current.mark) != (listed.name, listed.mark):
        return True
    if isinstance(listed, Attachment) and isinstance(current, Attachment):
        # A deleted instance can seem to hold an attachment for a while.
        new_holders = set(current.holders) - set(listed.holders)
        return any(
            each == NOT_AN_INSTANCE or provider.get(Kind.INSTANCE, listed.location, each) for each in new_holders
        )
    return isinstance(listed, Instance) and listed.never_booted and not cast(Instance, current).never_booted


def perform(provider: Provider, step: Step, token: str) -> Receipt:
    # The planners fill in just the fields that an action needs.
    spec, instance, target = step.spec, cast(Instance, step.instance), cast(Resource, step.target)
    part, mark = cast(Part, step.part), cast(Mark, step.mark)
    match step.action:
        case Action.CREATE if step.kind is Kind.INSTANCE:
            return provider.create_instance(spec, mark, step.fittings, token)
        case Action.CREATE:
            return provider.create_part(spec, part, mark, step.instance, token)
        case Action.ATTACH:
            return provider.attach(spec, part, cast(Attachment, target), instance, token)
        case Action.DETACH:
            return provider.detach(cast(Attachment, _read_again(provider, target)), instance, token)
        case Action.DELETE:
            return provider.delete(_read_again(provider, target), token)
        case Action.MARK:
            return provider.set_mark(target, mark, token)
        case Action.UPDATE:
            return provider.update(spec, instance, cast(Difference, step.difference), token)
        case Action.START | Action.STOP:
            return provider.set_power(instance, step.action is Action.START, token)
