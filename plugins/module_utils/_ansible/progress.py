# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Live progress, the module's half: short lines appended to a file that the action plugin tails."""

from __future__ import annotations

import os
from contextlib import suppress

FILE_VARIABLE = "HARDENED_CLOUD_PROGRESS_FILE"


class Progress:
    """Tells the counts when they change. It does nothing if nobody listens, and never fails a module."""

    def __init__(self, verb: str = "ready") -> None:
        self._verb = verb
        self._path = os.environ.get(FILE_VARIABLE)
        self._told: tuple[int, int, int] | None = None

    def update(self, *, done: int, failed: int, total: int) -> None:
        if not self._path or self._told == (done, failed, total):
            return
        self._told = (done, failed, total)
        line = f"{done} of {total} {self._verb}" + (f", {failed} failed" if failed else "")
        # Never created here: on another machine, or once the task has ended, nobody would read or remove it.
        with suppress(OSError), open(os.open(self._path, os.O_WRONLY | os.O_APPEND), "w", encoding="utf-8") as file:
            file.write(line + "\n")
