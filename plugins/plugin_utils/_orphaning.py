# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Ends a worker whose Ansible has died, which is how the module that it runs learns to stop."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ..module_utils._threads import start_daemon

_POLL_SECONDS = 0.05


@contextmanager
def ending_with_ansible() -> Iterator[None]:
    """A worker outlives `kill -9` of its Ansible, and on older releases SIGTERM too."""
    parent, ended = os.getppid(), threading.Event()

    def watch() -> None:
        while not ended.wait(_POLL_SECONDS):
            if os.getppid() != parent:
                os._exit(1)

    start_daemon(watch)
    try:
        yield
    finally:
        ended.set()
