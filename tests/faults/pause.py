"""Stops a simulator's clock between a kill and the rerun."""

from __future__ import annotations

import threading

from lab.gateway import Forward, Gateway
from lab.wire import Request, Response

REQUESTS_TO_PLAN = 30  # Enough for a rerun to log in, read the cloud and decide what to do.


class Pause:
    """Without it, the cloud would have finished the killed run's work before a new process has started.

    As an interceptor of the rerun, it lets the clock go on at the first write, or once the rerun only waits.
    """

    def __init__(self, gateway: Gateway) -> None:
        self._cloud, self._settings = gateway.cloud, gateway.cloud.settings
        self._requests = 0
        self._lock = threading.Lock()
        self._stopped_at = stopped_at = self._settings.now()
        self._running_clock = self._settings.now
        self._settings.now = lambda: stopped_at

    def __call__(self, request: Request, forward: Forward) -> Response | None:
        with self._lock:
            self._requests += 1
            if self._requests > REQUESTS_TO_PLAN or self._cloud.is_write(request):
                self.end()
        return forward(request)

    def end(self) -> None:
        if self._settings.now is not self._running_clock:
            self._settings.skipped -= self._running_clock() - self._stopped_at
            self._settings.now = self._running_clock
