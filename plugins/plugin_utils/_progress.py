# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Live progress, the controller's half: runs the module as usual, and shows the lines that it appends to a file."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import NamedTemporaryFile
from typing import IO, Any

from ansible import constants
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._ansible.progress import FILE_VARIABLE
from ..module_utils._threads import start_daemon
from ._in_place import InPlaceAction, added_environment
from ._orphaning import ending_with_ansible
from ._terminal import is_watched, with_message_shown

_POLL_SECONDS = 0.2
_FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 20.0


class ProgressAction(InPlaceAction):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Any:
        with ending_with_ansible(), showing_progress(self, task_vars or {}):
            result = super().run(tmp, task_vars)
        return with_message_shown(self._task, result)


@contextmanager
def showing_progress(action: ActionBase, task_vars: dict[str, Any]) -> Iterator[None]:
    """For the modules that the action runs in this block."""
    task = action._task
    if action._connection.transport != "local" or not is_watched(task):  # Elsewhere the file is out of reach.
        yield
        return

    host = task_vars.get("inventory_hostname")
    # Ansible removes its local temporary folder even when Ctrl-C kills this worker.
    with (
        NamedTemporaryFile(prefix="progress-", dir=constants.DEFAULT_LOCAL_TMP) as file,
        following(file, lambda line: Display().display(f"progress: [{host}] {line}")),
        added_environment(task, {FILE_VARIABLE: file.name}),
    ):
        yield


@contextmanager
def following(file: IO[bytes], show: Callable[[str], None]) -> Iterator[None]:
    """Show the file's newest line, ever more seldom so that a big launch does not flood, and always its last."""
    ended = threading.Event()
    unfinished = b""

    def show_newest() -> bool:
        nonlocal unfinished
        *lines, unfinished = (unfinished + file.read()).split(b"\n")
        if lines:
            show(lines[-1].decode(errors="replace"))
        return bool(lines)

    def follow() -> None:
        pause = _FIRST_PAUSE_SECONDS
        while not ended.wait(_POLL_SECONDS):
            if show_newest():
                ended.wait(pause)
                pause = min(1.3 * pause, _LONGEST_PAUSE_SECONDS)

    thread = start_daemon(follow)
    try:
        yield
    finally:
        ended.set()
        thread.join()
        show_newest()
