"""Stops a simulator's clock between a kill and the rerun."""

from __future__ import annotations

import threading

from lab.gateway import Forward, Gateway
from lab.wire import Request, Response

REQUESTS_TO_PLAN = 30  # Enough for a rerun to log in, read the cloud and decide what to do.
START_SECONDS = 1  # No module starts sooner than this after another has ended.
# The rerun's own clock never stops. With more, it would see lists lag longer than the 10 s that the modules allow for.
MAX_STILL_SECONDS = 3


class Pause:
    """Without it, the cloud would have finished the killed run's work before a new process has started.

    As an interceptor of the rerun, it lets the clock go on at the first write, or once the rerun only waits.
    A rerun that is told to wait for a rate limit counts as waiting, because no real window stays open for ever.
    """

    def __init__(self, gateway: Gateway) -> None:
        self._cloud, self._settings = gateway.cloud, gateway.cloud.settings
        self._requests = 0
        self._lock = threading.Lock()
        self._killed_at = self._stopped_at = self._settings.now()
        self._rerun_began: float | None = None
        self._running_clock = self._settings.now
        self._settings.now = lambda: self._stopped_at

    def __call__(self, request: Request, forward: Forward) -> Response | None:
        with self._lock:
            self._requests += 1
            if self._settings.now is not self._running_clock:
                self._pass_time()
            if self._requests > REQUESTS_TO_PLAN or self._cloud.is_write(request):
                self.end()
        response = forward(request)
        if response and _asks_to_wait(response):
            with self._lock:
                self.end()
        return response

    def end(self) -> None:
        if self._settings.now is not self._running_clock:
            self._settings.skipped -= self._running_clock() - self._stopped_at
            self._settings.now = self._running_clock

    def _pass_time(self) -> None:
        """Only from the rerun's first request on, because the killed run's last requests may still be arriving."""
        self._rerun_began = self._rerun_began or self._running_clock()
        overtime = max(0, self._running_clock() - self._rerun_began - MAX_STILL_SECONDS)
        now = self._killed_at + START_SECONDS + overtime
        # A simulator works ten times as fast as a cloud, so it must get nothing done in that time.
        self._settings.postponed += now - self._stopped_at
        self._stopped_at = now


def _asks_to_wait(response: Response) -> bool:
    """Linode also says when a limit is nearly used up, so that a client can wait before it is refused."""
    limit, remaining = (int(response.headers.get(f"X-RateLimit-{name}", 0)) for name in ("Limit", "Remaining"))
    return response.status == 429 or remaining < limit / 10
