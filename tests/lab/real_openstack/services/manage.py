"""Runs a service's own management command."""

from __future__ import annotations

import multiprocessing
import os
import sys
import threading
from importlib.metadata import entry_points


def manage(*arguments: str) -> None:
    """Each command wants a process of its own. Forking after the imports spares it most of its time."""
    service, *config = sys.argv
    command = entry_points(group="console_scripts")[f"{service}-manage"].load()

    def run() -> None:
        threading.Thread(target=_end_with_parent, daemon=True).start()
        sys.argv = [f"{service}-manage", *config, *arguments]
        sys.exit(command())

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    child.join()
    if child.exitcode:
        raise RuntimeError(f"{service}-manage {' '.join(arguments)} ended with {child.exitcode}")


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
