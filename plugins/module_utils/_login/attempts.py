# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Single tries at a host, within the limits that all hosts share. Every queue is first come, first served."""

from __future__ import annotations

import asyncio
import os
import resource
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

from .._engine.errors import Code, Stage
from .client import Client, Route
from .diagnosis import PORT_HINT, judge_banner, judge_login, last_line
from .model import Problem, Ready, Target, TaskError, Verdict
from .process import Output, run

MAX_PROCESSES = 64
# By default sshd starts to drop connections when 10 have not yet logged in (MaxStartups).
BASTION_STARTUPS = 8
# By then the bastion has let us in, and only the host behind it is slow.
_BASTION_LOGIN_SECONDS = 2
_FIRST_TRY_SECONDS = 5
_LONGEST_TRY_SECONDS = 60
_LINES_BEFORE_BANNER = 50


class Attempts:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._processes = asyncio.Semaphore(MAX_PROCESSES)
        # A lane of their own, or hosts that hang would keep the others from even learning their route.
        self._lookups = asyncio.Semaphore(8)
        self._sockets = asyncio.Semaphore(_spare_descriptors())
        self._bastions: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(BASTION_STARTUPS))
        self._patience: dict[Target, int] = defaultdict(lambda: _FIRST_TRY_SECONDS)

    async def route(self, target: Target) -> Route:
        async with self._lookups:
            output = await run(self._client.route_command(target), _LONGEST_TRY_SECONDS)
        if output.status != 0:
            cause = last_line(output.stderr.strip().partition("\n")[0]) or "it did not finish reading them"
            raise TaskError(f"ssh refuses its settings: {cause}", "Mend ssh_common_args or your ssh_config.")
        return Route.parse(output.stdout)

    async def banner(self, target: Target, route: Route) -> Verdict:
        if not route.direct:
            return judge_banner(await self._ssh(target, route, self._client.banner_command), route)
        async with self._turn(self._sockets, target) as seconds:
            try:
                if await asyncio.wait_for(_has_banner(route), seconds):
                    return Ready()
                cause = "no SSH banner"
            except asyncio.TimeoutError:
                cause = "no answer"
            except OSError as error:
                # For a refusal, asyncio's own words are only "Connect call failed".
                cause = os.strerror(error.errno) if error.errno and error.errno > 0 else str(error.strerror or error)
        return Problem(Stage.PORT, Code.TIMEOUT, f"Port {route.port} of {route.host}: {cause}.", PORT_HINT)

    async def login(self, target: Target, route: Route, *, ask_cloud_init: bool) -> Verdict:
        command = partial(self._client.login_command, ask_cloud_init=ask_cloud_init)
        return judge_login(await self._ssh(target, route, command), route, ask_cloud_init=ask_cloud_init)

    async def _ssh(self, target: Target, route: Route, command: Callable[[Target, int], list[str]]) -> Output:
        loop = asyncio.get_running_loop()
        past_bastion = loop.create_future()  # Cancelled by whichever comes first, the timer or the end of the try.
        if route.proxy:
            await self._bastions[route.proxy].acquire()
            past_bastion.add_done_callback(lambda future: self._bastions[route.proxy].release())
        try:
            async with self._turn(self._processes, target) as seconds:
                loop.call_later(_BASTION_LOGIN_SECONDS, past_bastion.cancel)
                return await run(command(target, seconds), seconds + 1)  # Lets ssh report its own ConnectTimeout.
        finally:
            past_bastion.cancel()

    @asynccontextmanager
    async def _turn(self, queue: asyncio.Semaphore, target: Target) -> AsyncIterator[int]:
        """Gives the seconds for a try: few, so that hosts that hang soon make way, and more once they were used up."""
        async with queue:
            seconds, started = self._patience[target], time.monotonic()
            yield seconds
            if time.monotonic() - started > 0.9 * seconds:
                self._patience[target] = min(2 * seconds, _LONGEST_TRY_SECONDS)


async def _has_banner(route: Route) -> bool:
    reader, writer = await asyncio.open_connection(route.host, route.port)
    try:
        for _line in range(_LINES_BEFORE_BANNER):  # RFC 4253 lets a server say other things first.
            if (await reader.readline()).startswith(b"SSH-"):
                return True
    except ValueError:  # An endless line.
        pass
    finally:
        writer.close()
    return False


def _spare_descriptors() -> int:
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return 1000 if limit == resource.RLIM_INFINITY else max(16, min(1000, limit - 3 * MAX_PROCESSES))
