# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Makes one connection attempt to a host, within concurrency limits that all hosts share."""

from __future__ import annotations

import asyncio
import os
import resource
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

from .._engine.model.errors import Code, Stage
from .client import Client, Route
from .diagnosis import PORT_HINT, diagnose_banner, diagnose_login, last_line
from .model import Problem, Ready, Target, TaskError, Verdict
from .process import Output, run

MAX_PROCESSES = 64
# By default, sshd starts to drop connections when 10 are unauthenticated (MaxStartups).
BASTION_STARTUPS = 8
# After this time, assume that the login to the bastion is done and that only the host behind it is slow.
_BASTION_LOGIN_SECONDS = 2
_FIRST_TRY_SECONDS = 5
_LONGEST_TRY_SECONDS = 60
_LINES_BEFORE_BANNER = 50


class Attempts:
    def __init__(self, *, inherit_host_key_checking: bool) -> None:
        self._client = Client()
        self._inherits_checking = inherit_host_key_checking
        self._processes = asyncio.Semaphore(MAX_PROCESSES)
        # A separate limit, so that hosts that hang cannot block the route lookups of the others.
        self._lookups = asyncio.Semaphore(8)
        self._sockets = asyncio.Semaphore(_spare_descriptors())
        self._bastions: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(BASTION_STARTUPS))
        self._timeouts: dict[Target, int] = defaultdict(lambda: _FIRST_TRY_SECONDS)

    async def route(self, target: Target) -> Route:
        async with self._lookups:
            output = await run(self._client.route_command(target), _LONGEST_TRY_SECONDS)
        if output.status != 0:
            cause = last_line(output.stderr.strip().partition("\n")[0]) or "it timed out while reading them"
            raise TaskError(f"ssh rejects its settings: {cause}", "Correct ssh_common_args or your ssh_config.")
        return Route.parse(output.stdout)

    async def banner(self, target: Target, route: Route) -> Verdict:
        if not route.direct:
            return diagnose_banner(await self._ssh(target, route, self._client.banner_command), route)
        async with self._slot(self._sockets, target) as seconds:
            try:
                if await asyncio.wait_for(_has_banner(route), seconds):
                    return Ready()
                cause = "no SSH banner"
            except asyncio.TimeoutError:
                cause = "no answer"
            except OSError as error:
                # For a refused connection, asyncio only says "Connect call failed".
                cause = os.strerror(error.errno) if error.errno and error.errno > 0 else str(error.strerror or error)
        return Problem(Stage.PORT, Code.TIMEOUT, f"Port {route.port} of {route.host}: {cause}.", PORT_HINT)

    async def login(self, target: Target, route: Route, *, ask_cloud_init: bool) -> Verdict:
        checking = (self._inherits_checking and route.host_key_checking) or "accept-new"
        command = partial(self._client.login_command, ask_cloud_init=ask_cloud_init, checking=checking)
        return diagnose_login(await self._ssh(target, route, command), route, ask_cloud_init=ask_cloud_init)

    async def _ssh(self, target: Target, route: Route, command: Callable[[Target, int], list[str]]) -> Output:
        loop = asyncio.get_running_loop()
        past_bastion = loop.create_future()  # The timer or the end of the attempt cancels it.
        if route.proxy:
            await self._bastions[route.proxy].acquire()
            past_bastion.add_done_callback(lambda future: self._bastions[route.proxy].release())
        try:
            async with self._slot(self._processes, target) as seconds:
                loop.call_later(_BASTION_LOGIN_SECONDS, past_bastion.cancel)
                return await run(command(target, seconds), seconds + 1)  # Lets ssh report its own ConnectTimeout.
        finally:
            past_bastion.cancel()

    @asynccontextmanager
    async def _slot(self, queue: asyncio.Semaphore, target: Target) -> AsyncIterator[int]:
        """Yields the attempt's timeout. It starts short, so that a hung host frees its slot, and doubles if reached."""
        async with queue:
            seconds, started = self._timeouts[target], time.monotonic()
            yield seconds
            if time.monotonic() - started > 0.9 * seconds:
                self._timeouts[target] = min(2 * seconds, _LONGEST_TRY_SECONDS)


async def _has_banner(route: Route) -> bool:
    reader, writer = await asyncio.open_connection(route.host, route.port)
    try:
        for _line in range(_LINES_BEFORE_BANNER):  # RFC 4253 lets a server send other lines first.
            if (await reader.readline()).startswith(b"SSH-"):
                return True
    except ValueError:  # The line exceeds the buffer.
        pass
    finally:
        writer.close()
    return False


def _spare_descriptors() -> int:
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return 1000 if limit == resource.RLIM_INFINITY else max(16, min(1000, limit - 3 * MAX_PROCESSES))
