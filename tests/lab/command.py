"""Runs the user's command so that the lab in between makes no difference to its signals or its exit status."""

from __future__ import annotations

import contextlib
import os
import resource
import signal
import subprocess
import sys
from types import FrameType
from typing import NoReturn

_FROM_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
_PASSED_ON = (*_FROM_KEYBOARD, signal.SIGHUP, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2)


class Interrupted(BaseException):
    """A signal came before there was a command to pass it to."""

    def __init__(self, number: int) -> None:
        self.status = -number


class Command:
    """Handles this process's signals from its creation on. A status is as in subprocess: -N for death by signal N."""

    def __init__(self, arguments: list[str]) -> None:
        self._arguments = arguments
        self._child: subprocess.Popen[bytes] | None = None
        self._setting_up = True
        self._missed: list[int] = []
        for number in _PASSED_ON:
            if signal.getsignal(number) != signal.SIG_IGN:  # Under nohup, say, the command inherits that.
                signal.signal(number, self._on_signal)

    def run(self, environment: dict[str, str]) -> int:
        self._setting_up = False
        try:
            # The caller's descriptors stay open, for `<(...)` and make's jobserver. Ours are not inheritable.
            self._child = subprocess.Popen(self._arguments, env=environment, close_fds=False)
        except OSError as error:
            print(f"lab: cannot run {self._arguments[0]}: {error.strerror}", file=sys.stderr)
            return 127 if isinstance(error, FileNotFoundError) else 126
        for number in self._missed:
            self._child.send_signal(number)
        return self._child.wait()

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if self._setting_up:
            self._setting_up = False  # A second signal must not break off the tidying.
            raise Interrupted(number)
        if self._child is None:
            self._missed.append(number)
        elif not (number in _FROM_KEYBOARD and _in_foreground()):  # The terminal has told the command already.
            self._child.send_signal(number)


def exit_with(status: int) -> NoReturn:
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    sys.exit(status)


def _in_foreground() -> bool:
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
