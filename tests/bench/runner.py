"""Carries out a schedule. Each cloud has a process of its own, so that one simulator never holds up another."""

from __future__ import annotations

import contextlib
import multiprocessing
import signal
import time
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection

from .model import Figures
from .plan import Step
from .trials import Conditions, Ground

_forks = multiprocessing.get_context("fork")


def run(steps: list[Step], conditions: Conditions, seconds: float) -> None:
    """Leaves out any step that is not expected to end within the given time."""
    began = time.monotonic()
    workers: dict[str, _Worker] = {}
    staggered: list[_Worker] = []
    dropped: set[str] = set()

    def announce(text: str) -> None:
        print(f"{clock(time.monotonic() - began)}  {text}", flush=True)

    try:
        for step in steps:
            while step.pace == "alone" and staggered:
                staggered.pop().wait()
            if step.ground in dropped or time.monotonic() - began + step.seconds > seconds:
                dropped.add(step.ground)  # What follows on that cloud would need this step done first.
                announce(f"{step.trial.key}: no time left")
                continue
            if step.ground not in workers:
                last = [each for each in steps if each.ground == step.ground][-1]
                workers[step.ground] = _Worker(last, conditions, announce)
            worker = workers[step.ground]
            worker.start(step)
            if step.pace == "alone":
                worker.wait()
            else:
                staggered += [worker] if step.pace == "staggered" else []
                time.sleep(step.gap)
        for worker in workers.values():
            worker.wait()
    finally:
        for worker in workers.values():
            worker.stop()


def clock(seconds: float) -> str:
    return "{:2}:{:02}".format(*divmod(round(seconds), 60))


def patience(step: Step) -> float:
    """Seconds after which a trial is given up."""
    return step.seconds + (300 if step.pace == "background" else max(120, 2 * step.seconds))


class _Worker:
    def __init__(self, last: Step, conditions: Conditions, announce: Callable[[str], None]) -> None:
        self._pipe, theirs = _forks.Pipe()
        self._process = _forks.Process(target=_serve, args=(theirs, last, conditions, announce))
        self._process.start()
        theirs.close()
        self._busy = False

    def start(self, step: Step) -> None:
        """Returns when the cloud is ready and the timed part begins."""
        with contextlib.suppress(EOFError, OSError):  # A worker that died leaves its trials to --resume.
            self._pipe.send(step)
            self._busy = self._pipe.recv()

    def wait(self) -> None:
        with contextlib.suppress(EOFError, OSError):
            if self._busy:
                self._busy = self._pipe.recv()

    def stop(self) -> None:
        self._process.terminate()
        self._process.join()


def _serve(pipe: Connection, last: Step, conditions: Conditions, announce: Callable[[str], None]) -> None:
    """Tells the pipe whether it is busy, at each change."""
    signal.signal(signal.SIGINT, lambda number, frame: None)  # The runner stops us, once.
    ground, step = None, None
    with contextlib.ExitStack() as stack:
        while step != last:
            step = pipe.recv()
            try:
                ground = ground or Ground(step.trial.work, conditions, stack)
                ground.prepare(step.trial.work)
                pipe.send(True)
                figures = ground.run(step.trial, patience(step))
            except Exception:  # One trial's trouble must not cost the others.
                figures = Figures(problem=traceback.format_exc())
            conditions.store.save(step.trial, figures)
            summary = f"{figures.seconds:.1f} s, {len(figures.requests)} requests, {figures.cpu_seconds:.1f} s of CPU"
            announce(f"{step.trial.key}: {f'FAILED: {figures.problem}' if figures.problem else summary}")
            if step == last:
                stack.close()
            pipe.send(False)
