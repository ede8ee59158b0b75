"""Times a command, and accounts for every process that it starts. The caller's own work is left out."""

from __future__ import annotations

import contextlib
import ctypes
import os
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import psutil

from .model import Figures

_PR_SET_CHILD_SUBREAPER = 36
_LINGER_SECONDS = 6  # An async job's supervisor looks at it every 5 s.


def measure(
    command: Sequence[str], environment: Mapping[str, str], directory: Path, log: Path, limit: float
) -> tuple[int, float, Figures]:
    """The exit status, the monotonic time of the start, and the figures. Call it from one thread at a time."""
    # Async jobs detach themselves. This makes them our children, whose CPU time we collect.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    tree, figures = _Tree(), Figures()
    sampler = threading.Thread(target=tree.sample_memory, daemon=True)
    watchdog = threading.Timer(limit, tree.kill)
    machine_before, cpu_before = _machine_cpu(), _children_cpu()
    with log.open("w") as output:
        started = time.monotonic()
        try:
            process = subprocess.Popen(
                command, env=environment, cwd=directory, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
            sampler.start()
            watchdog.start()
            status = process.wait()
            figures.seconds = time.monotonic() - started
            machine = _machine_cpu() - machine_before
            psutil.wait_procs(tree.processes(), _LINGER_SECONDS)
        finally:
            watchdog.cancel()
            tree.ended.set()
            tree.kill()
    sampler.join()
    figures.cpu_seconds = _children_cpu() - cpu_before
    figures.other_cpu_seconds = max(0, machine - figures.cpu_seconds)
    figures.megabytes = tree.peak_bytes / 1e6
    return status, started, figures


class _Tree:
    """This process's descendants, less those that it had already, such as a real OpenStack."""

    def __init__(self) -> None:
        self._self = psutil.Process()
        self._earlier = set(self._self.children(recursive=True))
        self.ended = threading.Event()
        self.peak_bytes = 0

    def processes(self) -> list[psutil.Process]:
        return [process for process in self._self.children(recursive=True) if process not in self._earlier]

    def kill(self) -> None:
        for process in self.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()

    def sample_memory(self) -> None:
        started, pause = time.monotonic(), 0.05
        while not self.ended.wait(pause):
            before = time.thread_time()
            self.peak_bytes = max(self.peak_bytes, sum(map(_proportional_size, self.processes())))
            # Sampling takes at most a fortieth of a core, and a long trial is sampled twice a second.
            pause = max(40 * (time.thread_time() - before), min(0.5, (time.monotonic() - started) / 20), 0.05)


def _proportional_size(process: psutil.Process) -> int:
    """Counts a page once however many of Ansible's forks share it."""
    try:
        return int(process.memory_full_info().pss)
    except psutil.Error:
        return 0


def _children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _machine_cpu() -> float:
    times = psutil.cpu_times()
    return float(times.user + times.nice + times.system)
