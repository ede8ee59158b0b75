# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Sending the steps that were decided on, as fast as `concurrency` and the provider's rate limits allow."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import cast

from ..model.desired import DesiredAttachment
from ..model.errors import CloudError, Code, Effect, ErrorDetail
from ..model.marks import Mark
from ..model.observed import NOT_AN_INSTANCE, Attachment, Instance, Kind, Resource
from ..model.plan import Action, Difference, Step
from ..provider.interface import Provider, WriteResult
from ..requests.executor import RequestExecutor
from ..requests.rate_limits import RateLimiter
from .instance_run import InstanceRun
from .journal import Write

Sort = tuple[Action, Kind]
Post = Callable[[Callable[[], None]], None]  # Has the loop's own thread run a function.


class Dispatcher:
    def __init__(
        self, provider: Provider, executor: RequestExecutor, post: Post, on_answer: Callable[[Write], None]
    ) -> None:
        self._provider = provider
        self._executor = executor
        self._post = post
        self._on_answer = on_answer
        self._gates = {sort: RateLimiter(rate) for sort, rate in provider.capabilities.rates.items()}
        self._throttling: dict[Sort, ErrorDetail] = {}
        self._queues: dict[Sort, deque[tuple[InstanceRun, Step]]] = {}
        self.in_flight = 0

    def requeue(self, instance_runs: Iterable[InstanceRun]) -> None:
        queues: dict[Sort, deque[tuple[InstanceRun, Step]]] = defaultdict(deque)
        # Names that have begun come first, so that their time is not spent behind those that have not.
        for instance_run in sorted(instance_runs, key=lambda instance_run: not instance_run.journal):
            for step in instance_run.queued:
                queues[step.action, step.kind].append((instance_run, step))
        self._queues = dict(queues)

    def send_what_may_go(self) -> None:
        now = self._executor.runtime.now()
        for sort, waiting in self._queues.items():
            while waiting and self.in_flight < self._executor.concurrency and self._gate(sort).enter(now):
                instance_run, step = waiting.popleft()
                instance_run.queued.remove(step)
                instance_run.run_clock(now, running=not instance_run.queued)
                self.in_flight += 1
                self._executor.runtime.start(partial(self._send, instance_run.journal.begin(step)))

    def stalled(self, step: Step, seconds: float) -> ErrorDetail | None:
        """The cloud's words, if it has let no write of this sort through for so long."""
        sort = step.action, step.kind
        since = self._gate(sort).throttled_since
        return self._throttling[sort] if since is not None and self._executor.runtime.now() > since + seconds else None

    def _gate(self, sort: Sort) -> RateLimiter:
        return self._gates.setdefault(sort, RateLimiter())

    def _send(self, write: Write) -> None:
        outcome: WriteResult | CloudError
        try:
            outcome = perform(self._provider, write.step, write.token)
        except Exception as error:
            outcome = CloudError.of(error)
        self._post(partial(self._record, write, outcome, self._executor.runtime.now()))

    def _record(self, write: Write, outcome: WriteResult | CloudError, now: float) -> None:
        self.in_flight -= 1
        sort = write.step.action, write.step.kind
        if isinstance(outcome, WriteResult):
            write.accept(outcome, now)
            self._gate(sort).relax()
        else:
            write.reject(outcome, now)
            if outcome.effect is Effect.THROTTLED:
                self._gate(sort).throttle(now, outcome.retry_after)
                self._throttling[sort] = outcome.detail
        self._on_answer(write)


def _read_again(provider: Provider, listed: Resource) -> Resource:
    """A list can be seconds old. Someone may have renamed, marked or attached the resource since."""
    try:
        current = provider.get(listed.kind, listed.location, listed.id)
        has_changed = current is not None and _has_changed(provider, listed, current)
    except CloudError as error:
        raise CloudError(error.detail) from error  # The write was never sent, so its outcome is not in doubt.
    if current is None:
        raise CloudError(ErrorDetail(Code.NOT_FOUND, f"The {listed.kind.value} no longer exists."))
    if has_changed:
        raise CloudError(
            ErrorDetail(Code.CONFLICT, f"Someone changed the {listed.kind.value} after it was listed."), Effect.BUSY
        )
    return replace(listed, raw=current.raw)


def _has_changed(provider: Provider, listed: Resource, current: Resource) -> bool:
    if (current.name, current.mark) != (listed.name, listed.mark):
        return True
    if isinstance(listed, Attachment) and isinstance(current, Attachment):
        # A deleted instance can seem to hold an attachment for a while.
        new_holders = set(current.attached_to) - set(listed.attached_to)
        return any(
            each == NOT_AN_INSTANCE or provider.get(Kind.INSTANCE, listed.location, each) for each in new_holders
        )
    return isinstance(listed, Instance) and listed.never_booted and not cast(Instance, current).never_booted


def perform(provider: Provider, step: Step, token: str) -> WriteResult:
    # The planners fill in just the fields that an action needs.
    desired, instance, target = step.desired, cast(Instance, step.instance), cast(Resource, step.target)
    desired_attachment, mark = cast(DesiredAttachment, step.desired_attachment), cast(Mark, step.mark)
    match step.action:
        case Action.CREATE if step.kind is Kind.INSTANCE:
            return provider.create_instance(desired, mark, step.included, token)
        case Action.CREATE:
            return provider.create_attachment(desired, desired_attachment, mark, step.instance, token)
        case Action.ATTACH:
            return provider.attach(desired, desired_attachment, cast(Attachment, target), instance, token)
        case Action.DETACH:
            return provider.detach(cast(Attachment, _read_again(provider, target)), instance, token)
        case Action.DELETE:
            return provider.delete(_read_again(provider, target), token)
        case Action.MARK:
            return provider.set_mark(target, mark, token)
        case Action.UPDATE:
            return provider.update(desired, instance, cast(Difference, step.difference), token)
        case Action.START | Action.STOP:
            return provider.set_power(instance, step.action is Action.START, token)
