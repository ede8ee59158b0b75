"""oslo.messaging's in-process transport stands in for RabbitMQ."""

from __future__ import annotations

import threading
from typing import Any

from futurist._thread import ThreadWorker
from oslo_messaging._drivers import base, impl_fake


def stop_polling() -> None:
    """Wake the listeners when a message comes. Looking every 50 ms costs idle CPU, and slows each call."""
    arrival = threading.Condition()
    deliver = impl_fake.FakeExchange.deliver_message

    def deliver_and_wake(*arguments: Any, **options: Any) -> None:
        with arrival:
            deliver(*arguments, **options)
            arrival.notify_all()

    def wait_for_message(listener: Any, timeout: float | None = None) -> Any:
        with arrival:
            return arrival.wait_for(lambda: _next_message(listener), timeout)

    impl_fake.FakeExchange.deliver_message = deliver_and_wake
    impl_fake.FakeListener.poll = base.batch_poll_helper(wait_for_message)
    ThreadWorker.MAX_IDLE_FOR = 3600  # Each of hundreds of idle workers would wake once a second.


def _next_message(listener: Any) -> Any:
    for target in listener._targets:
        exchange = listener._exchange_manager.get_exchange(target.exchange)
        context, message, replies, requeue = exchange.poll(target, listener._pool)
        if message is not None:
            return impl_fake.FakeIncomingMessage(context, message, replies, requeue)
    return None
