"""Pacing and retries."""

from __future__ import annotations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.capabilities import Rate
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.errors import (
    CloudError,
    Code,
    Effect,
    ErrorDetail,
)
from ansible_collections.hardened.cloud.plugins.module_utils._engine.requests.executor import RequestExecutor
from ansible_collections.hardened.cloud.plugins.module_utils._engine.requests.rate_limits import RateLimiter, backoff
from unit.engine.virtual_time import VirtualRuntime

seeded = settings(derandomize=True, deadline=None, database=None)


class Replies:
    """Fails in these ways, then answers."""

    def __init__(self, *effects, retry_after=None):
        self.runtime = VirtualRuntime()
        self.executor = RequestExecutor(self.runtime, concurrency=4, api_timeout=60)
        self.errors = [CloudError(ErrorDetail(Code.PROVIDER, "No."), effect, retry_after) for effect in effects]
        self.times = []

    def __call__(self, timeout):
        self.times.append(self.runtime.now())
        if self.errors:
            raise self.errors.pop(0)
        return "answer"


@seeded
@given(st.integers(1, 5), st.integers(1, 20), st.lists(st.integers(0, 6), max_size=40))
def test_a_gate_lets_through_all_that_the_rate_allows_and_no_more(requests, seconds, gaps):
    limiter, now, passed = RateLimiter(Rate(requests, seconds)), 0, []
    for gap in gaps:
        now += gap
        has_room = sum(now - each < seconds for each in passed) < requests
        assert limiter.enter(now) == has_room
        passed += [now] * has_room


@pytest.mark.parametrize(("retry_after", "pause"), [(7, 7), (0, 0.5), (86400, 120)])
def test_a_throttled_gate_waits_as_told_within_reason(retry_after, pause):
    limiter = RateLimiter()

    limiter.throttle(100, retry_after)

    assert (limiter.enter(100 + pause - 0.01), limiter.enter(100 + pause)) == (False, True)


def test_requests_that_were_throttled_together_count_once():
    limiter = RateLimiter()

    for _request in range(16):
        limiter.throttle(100, None)

    assert 100 < limiter.opens_at() <= 101


def test_backoff_grows_to_a_cap():
    assert 0 < backoff(1) < backoff(3) < backoff(5) <= 15
    assert 7.5 <= backoff(10_000) <= 15


@pytest.mark.parametrize("effect", Effect)
def test_a_write_is_sent_once(effect):
    replies = Replies(effect)

    with pytest.raises(CloudError):
        replies.executor.write(replies)

    assert len(replies.times) == 1


def test_a_read_is_retried_until_it_is_refused():
    replies = Replies(Effect.OUTCOME_UNKNOWN, Effect.BUSY, Effect.THROTTLED, Effect.REFUSED)

    with pytest.raises(CloudError):
        replies.executor.read(replies)

    assert len(set(replies.times)) == 4


def test_a_read_outlasts_a_limit_per_minute_but_not_one_for_ever():
    minute, for_ever = (Replies(*[Effect.THROTTLED] * count, retry_after=10) for count in (6, 1000))

    assert minute.executor.read(minute) == "answer"
    assert minute.times[-1] - minute.times[0] == pytest.approx(60)
    with pytest.raises(CloudError):
        for_ever.executor.read(for_ever)
    assert len(for_ever.times) < 15


@seeded
@given(st.integers(1, 600), st.lists(st.floats(0, 1), min_size=5, max_size=5))
def test_a_dead_cloud_fails_within_30_seconds(api_timeout, shares_of_the_timeout):
    runtime = VirtualRuntime()
    began = runtime.now()

    def dead(timeout):
        runtime.sleep(timeout * shares_of_the_timeout.pop())
        raise CloudError(ErrorDetail(Code.TIMEOUT, "No answer."), Effect.OUTCOME_UNKNOWN)

    with pytest.raises(CloudError):
        RequestExecutor(runtime, 1, api_timeout).read(dead)

    assert runtime.now() - began < 26  # The rest is for starting up.


@pytest.mark.parametrize(
    "stop", [RequestExecutor.close, lambda executor: setattr(executor.runtime, "is_interrupted", True)]
)
def test_nothing_leaves_once_it_is_closed_or_interrupted(stop):
    replies = Replies()
    stop(replies.executor)

    for send in (replies.executor.read, replies.executor.write):
        with pytest.raises(CloudError, match="interrupted"):
            send(replies)

    assert not replies.times


def test_map_keeps_the_order_and_raises_an_error():
    executor = Replies().executor

    assert executor.map(lambda number: number or None, range(9)) == [None, *range(1, 9)]
    with pytest.raises(ZeroDivisionError):
        executor.map(lambda number: 1 / number, [2, 1, 0, 3])
