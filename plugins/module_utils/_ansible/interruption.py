# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Tells a module that Ansible has given up on it."""

from __future__ import annotations

import select
import signal
import sys


class Interruption:
    """Ansible does not wait for a module that it gives up on, which would go on writing and race the rerun."""

    def __init__(self) -> None:
        self._signalled = False
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, self._note)

    def _note(self, *signal_and_frame: object) -> None:
        self._signalled = True

    def __call__(self) -> bool:
        # A task's `timeout` sends no signal, but it leaves nobody reading our output.
        poller = select.poll()
        poller.register(sys.stdout, select.POLLERR | select.POLLHUP)
        return self._signalled or any(events & (select.POLLERR | select.POLLHUP) for _fd, events in poller.poll(0))
