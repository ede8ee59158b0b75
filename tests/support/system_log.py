"""Lets a test read what a module would have sent to syslog."""

from __future__ import annotations

import syslog
from pathlib import Path
from unittest import mock


def redirect_syslog(path: Path) -> None:
    """Call it in the module's own process, as the `prepare` of a ModuleProcess."""

    def write(priority: int, message: str) -> None:
        with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(message)

    mock.patch.object(syslog, "syslog", write).start()
