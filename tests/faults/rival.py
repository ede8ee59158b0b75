"""A second controller, which runs the same task at the same time."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from lab.gateway import Forward
from lab.wire import Request, Response
from support.modules import ModuleProcess
from support.results import Result
from support.sites import CloudFixture

# With `raced`, the rival has made its plan and waits at its first write. With `followed`, it has read nothing.
RACES = ("raced", "followed")


@dataclass
class Rival:
    """As an interceptor of the task, it lets the rival go on `offset` seconds after the request that `is_due` picks."""

    event: str
    cloud: CloudFixture  # With a gateway of its own.
    is_due: Callable[[Request], bool]
    offset: float  # On the cloud's clock.
    hit: Request | None = None
    _is_waiting: threading.Event = field(default_factory=threading.Event)
    _may_go: threading.Event = field(default_factory=threading.Event)
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _process: ModuleProcess = field(init=False)

    def __call__(self, request: Request, forward: Forward) -> Response | None:
        with self._lock:
            if self.hit is None and self.is_due(request):
                self.hit = request
                threading.Timer(self.offset / self.cloud.speed, self._may_go.set).start()
        return forward(request)

    def start(self, start_module: Callable[[], ModuleProcess]) -> None:
        self.cloud.gateway.interceptors.insert(0, self._hold)
        self._process = start_module()
        assert self._is_waiting.wait(60), "The rival did not reach its starting point."

    def finish(self) -> Result:
        self._may_go.set()
        return self.cloud.finish(self._process)

    def _hold(self, request: Request, forward: Forward) -> Response | None:
        if self.event == "followed" or self.cloud.backend.is_write(request):
            self._is_waiting.set()
            self._may_go.wait()
        return forward(request)
