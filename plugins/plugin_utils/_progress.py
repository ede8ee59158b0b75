# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Live progress, the controller's half: runs the module as usual, and shows the lines that it appends to a file."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import NamedTemporaryFile
from typing import IO, Any

from ansible import constants, context
from ansible.plugins.action.normal import ActionModule as NormalAction
from ansible.utils.display import Display

from ..module_utils._progress import FILE_VARIABLE

# Any other stdout callback may be feeding a program, which a stray line would break.
_CALLBACKS_FOR_PEOPLE = frozenset({"default", "minimal", "debug", "yaml", "unixy", "counter_enabled", "awx_display"})
_POLL_SECONDS = 0.2
_FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 20.0


class ProgressAction(NormalAction):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Any:
        if not self._shows_progress():
            return super().run(tmp, task_vars)

        host = (task_vars or {}).get("inventory_hostname")
        environment = self._task.environment
        # Ansible removes its local temporary folder even when Ctrl-C kills this worker.
        with (
            NamedTemporaryFile(prefix="progress-", dir=constants.DEFAULT_LOCAL_TMP) as file,
            following(file, lambda line: Display().display(f"progress: [{host}] {line}")),
        ):
            layers = environment if isinstance(environment, list) else [environment]
            self._task.environment = [*layers, {FILE_VARIABLE: file.name}]
            try:
                return super().run(tmp, task_vars)
            finally:
                self._task.environment = environment

    def _shows_progress(self) -> bool:
        callback = constants.DEFAULT_STDOUT_CALLBACK
        return (
            self._connection.transport == "local"  # Elsewhere the module could not reach the file.
            and not self._task.async_val  # The module would outlive this call.
            and not self._task.no_log
            and not context.CLIARGS.get("one_line")
            and callback.rpartition(".")[2] in _CALLBACKS_FOR_PEOPLE
        )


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

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        show_newest()
