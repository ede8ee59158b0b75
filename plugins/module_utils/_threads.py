# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Starts threads that leave Ctrl-C, SIGTERM and the task's `timeout` to the main thread."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable

_STOPPING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM)


def start_daemon(work: Callable[[], None]) -> threading.Thread:
    """Only the main thread runs Python's handlers, and it sleeps on if another thread has taken the signal."""
    thread = threading.Thread(target=work, daemon=True)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOPPING_SIGNALS)  # The new thread inherits this.
    try:
        thread.start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return thread
