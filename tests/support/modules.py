"""Runs a module as Ansible would, in a process of its own, but without paying for its imports each time."""

from __future__ import annotations

import importlib
import json
import multiprocessing
import os
import queue
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

PLUGINS = "ansible_collections.hardened.cloud.plugins"

_forks = multiprocessing.get_context("forkserver")
# By its name in the collection, because the server does not inherit pytest's path.
_forks.set_forkserver_preload(["ansible_collections.hardened.cloud.tests.support.preload"])


class ModuleProcess:
    """With a speed above 1, the engine's clock runs as fast as that of a simulator with the same `Settings.speed`.

    `prepare` runs in the child before the module, and must be picklable.
    """

    def __init__(
        self,
        module: str,
        arguments: Mapping[str, Any],
        environment: Mapping[str, str],
        speed: float = 1,
        prepare: Callable[[], None] | None = None,
    ) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="module-")
        self._directory = Path(self._scratch.name)
        (self._directory / "arguments").write_text(json.dumps({"ANSIBLE_MODULE_ARGS": arguments}))
        self.process = _forks.Process(target=_main, args=(module, self._directory, dict(environment), speed, prepare))
        self.process.start()

    def finish(self, seconds: float = 600) -> tuple[str, str]:
        """Standard output and standard error."""
        self.process.join(seconds)
        with self._scratch:
            if self.process.is_alive():
                self.process.kill()
                raise TimeoutError(f"The module still ran after {seconds} s")
            return (self._directory / "out").read_text(), (self._directory / "err").read_text()


def heed_ctrl_c() -> None:
    """For a child that is to get one: a test run in the background has inherited an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _main(
    module: str, directory: Path, environment: dict[str, str], speed: float, prepare: Callable[[], None] | None
) -> None:
    os.chdir(directory)
    for descriptor, name in ((1, "out"), (2, "err")):
        os.dup2(os.open(name, os.O_WRONLY | os.O_CREAT), descriptor)
    os.environ.clear()
    os.environ.update(environment)
    if speed != 1:
        _quicken(speed)
    if prepare:
        prepare()
    sys.argv = [module, "arguments"]
    importlib.import_module(f"{PLUGINS}.modules.{module}").main()


def _quicken(speed: float) -> None:
    runtime = importlib.import_module(f"{PLUGINS}.module_utils._engine.requests.runtime").Runtime
    receive = runtime.receive

    def receive_sooner(self: object, inbox: queue.SimpleQueue[Any], seconds: float) -> Any:
        return receive(self, inbox, seconds / speed)

    runtime.now = lambda self: time.monotonic() * speed
    runtime.sleep = lambda self, seconds: time.sleep(seconds / speed)
    runtime.receive = receive_sooner
