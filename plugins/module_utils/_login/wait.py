# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Waits for all hosts at once, under one deadline."""

from __future__ import annotations

import asyncio
import os
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from .._ansible.progress import Progress
from .._engine.model.errors import Code, Stage
from .attempts import Attempts
from .diagnosis import PORT_HINT
from .files import prepare_known_hosts
from .keys import public_half
from .model import Login, Problem, Ready, Target, TaskError, Verdict
from .targets import target_problem

_INTERRUPTION_POLL_SECONDS = 0.2
_LONGEST_PROBE_PAUSE = 1
# Since 9.8, sshd adds a 5 s penalty for each refused login, and blocks a client with too many (PerSourcePenalties).
_LONGEST_LOGIN_PAUSE = 6
_STAGES = (Stage.VALIDATE, Stage.PORT, Stage.LOGIN, Stage.CLOUD_INIT)
_NO_ANSWER = Problem(Stage.PORT, Code.TIMEOUT, "The host did not answer in time.", PORT_HINT, vague=True)
_NO_LOGIN = Problem(
    Stage.LOGIN, Code.TIMEOUT, "The port is open, but the login did not finish.", "Increase the timeout.", vague=True
)


@dataclass(frozen=True)
class Settings:
    until: str
    timeout: int
    inherit_host_key_checking: bool = False
    chdir: str = ""
    check_mode: bool = False


class Wait:
    def __init__(self, targets: list[Target], settings: Settings, interrupted: Callable[[], bool]) -> None:
        self.verdicts: dict[Target, Verdict] = {target: target_problem(target) or _NO_ANSWER for target in targets}
        self.task_problem: Problem | None = None
        self._settings = settings
        self._interrupted = interrupted
        self._waiting = [target for target, verdict in self.verdicts.items() if verdict is _NO_ANSWER]
        self._ready = 0
        self._failed = len(self.verdicts) - len(self._waiting)
        self._progress = Progress("reachable")

    def run(self) -> None:
        if self._settings.check_mode:
            # An instance that check mode did not create has no address yet.
            self.verdicts.update((target, Ready()) for target in self.verdicts if not target.address)
        try:
            if self._settings.timeout < 1:
                raise TaskError(f"timeout is {self._settings.timeout}.", "Set it to at least 1 second.")
            if self._settings.chdir:
                _enter(self._settings.chdir)
            if self._waiting:
                asyncio.run(self._until_deadline())
        except TaskError as error:
            self.task_problem = error.problem
        except OSError as error:
            message = f"ssh could not be run: {error}"
            self.task_problem = Problem(
                Stage.VALIDATE, Code.PROVIDER, message, "Check this machine's limits and TMPDIR."
            )

    async def _until_deadline(self) -> None:
        loop = asyncio.get_running_loop()
        work = asyncio.create_task(self._all_hosts())
        loop.call_later(self._settings.timeout, work.cancel)
        while not work.done() and not self._interrupted():
            await asyncio.wait([work], timeout=_INTERRUPTION_POLL_SECONDS)
        if work.cancel():
            self.task_problem = Problem(
                Stage.LOGIN, Code.INTERRUPTED, "The wait was interrupted.", "Run the task again."
            )
            await asyncio.wait([work])
        if work.cancelled():
            self._failed = len(self.verdicts) - self._ready
            self._report_progress()
        else:
            work.result()

    async def _all_hosts(self) -> None:
        attempts = Attempts(inherit_host_key_checking=self._settings.inherit_host_key_checking)
        await self._check_settings(attempts)
        if self._settings.check_mode:
            self.verdicts.update((target, Ready()) for target in self._waiting)
            return
        self._report_progress()
        # On any exit, asyncio.run cancels the remaining hosts and waits until their processes have ended.
        await asyncio.gather(*(self._one_host(attempts, target) for target in self._waiting))

    async def _check_settings(self, attempts: Attempts) -> None:
        """Settings that cannot work fail the hosts that have them, or the task if all hosts do."""
        examples = {target.login: target for target in reversed(self._waiting)}
        refused: dict[Login, Problem] = {}
        for login, target in examples.items():
            try:
                await self._prepare(attempts, target)
            except TaskError as error:
                if len(examples) == 1:
                    raise
                refused[login] = error.problem
        failed = {target: refused[target.login] for target in self._waiting if target.login in refused}
        self.verdicts.update(failed)
        self._failed += len(failed)
        self._waiting = [target for target in self._waiting if target not in failed]

    async def _prepare(self, attempts: Attempts, target: Target) -> None:
        route, login = await attempts.route(target), target.login
        if self._settings.until != "port":
            if login.private_key_file:
                await public_half(login.private_key_file, route)
            if login.known_hosts_file and not self._settings.check_mode:
                prepare_known_hosts(login.known_hosts_file)

    async def _one_host(self, attempts: Attempts, target: Target) -> None:
        until = self._settings.until
        route = await attempts.route(target)
        verdict: Verdict = Ready()
        if until == "port" or route.direct:  # A socket is far cheaper than a process.
            pause = _LONGEST_PROBE_PAUSE if route.direct else _LONGEST_LOGIN_PAUSE
            verdict = await self._repeat(target, partial(attempts.banner, target, route), pause)
            self.verdicts[target] = _NO_LOGIN
        if until != "port" and isinstance(verdict, Ready):
            login = partial(attempts.login, target, route, ask_cloud_init=until == "cloud_init")
            verdict = await self._repeat(target, login, _LONGEST_LOGIN_PAUSE)
            if verdict == Ready() and not route.keeps_keys:
                verdict = Ready("Your ssh settings discard host keys. Set known_hosts_file to have them checked")

        self.verdicts[target] = verdict
        if isinstance(verdict, Ready):
            self._ready += 1
        else:
            self._failed += 1
        self._report_progress()

    async def _repeat(self, target: Target, attempt: Callable[[], Awaitable[Verdict]], longest: float) -> Verdict:
        """Retries until the result is final. Records each error, in case the deadline comes first."""
        pause = 0.5
        while True:
            verdict = await attempt()
            if isinstance(verdict, Ready) or verdict.final:
                return verdict
            if _is_more_informative(verdict, self.verdicts[target]):
                self.verdicts[target] = verdict
            await asyncio.sleep(pause * random.uniform(0.8, 1))
            pause = min(2 * pause, longest)

    def _report_progress(self) -> None:
        self._progress.update(done=self._ready, failed=self._failed, total=len(self.verdicts))


def _enter(folder: str) -> None:
    try:
        os.chdir(folder)
    except OSError as error:
        raise TaskError(f"chdir {folder} cannot be entered: {error.strerror}.", "Give a folder that exists.") from error


def _is_more_informative(new: Problem, old: Verdict) -> bool:
    if isinstance(old, Ready) or old.vague or not new.vague:
        return True
    return _STAGES.index(new.stage) > _STAGES.index(old.stage)
