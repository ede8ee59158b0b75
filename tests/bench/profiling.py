"""Where one trial's time goes: its requests over time, and py-spy's view of the processes."""

from __future__ import annotations

import contextlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from peers.install import tool

from .model import Figures
from .plan import Step
from .runner import patience
from .trials import Conditions, Ground

_SAMPLES_A_SECOND = 100
_LINE_NUMBER = re.compile(r":\d+\)$")
_OURS = re.compile(r"^(?!process ).*hardened/cloud/plugins")  # A process's command line names the module too.


def timeline(figures: Figures) -> str:
    times = defaultdict(list)
    for second, kind, status in figures.requests:
        times[kind, status].append(second)
    lines = [f"{min(at):7.2f} {max(at):7.2f} {len(at):6} {status} {kind}" for (kind, status), at in times.items()]
    end = f"{figures.seconds:7.2f} s to the end, with {figures.cpu_seconds:.2f} s of CPU"
    return "\n".join(["  first    last  count", *lines, end])


def profile(step: Step, conditions: Conditions) -> str:
    stacks = conditions.store.path(step.trial, "stacks")
    spy = [str(tool("bench", "py-spy")), "record", "--subprocesses", "--nonblocking", "--full-filenames"]
    spy += ["--format", "raw", "--rate", str(_SAMPLES_A_SECOND), "--output", str(stacks), "--"]
    with contextlib.ExitStack() as stack:
        ground = Ground(step.trial.work, conditions, stack)
        ground.prepare(step.trial.work)
        figures = ground.run(step.trial, patience(step), spy)
    parts = [step.trial.work.key, *filter(None, [figures.problem]), timeline(figures)]
    if stacks.exists():
        parts += [cpu_by_part(stacks.read_text()), _hot_spots(stacks.read_text())]
        parts += [f"All stacks, as a flame graph tool takes them: {stacks}"]
    return "\n\n".join(parts)


def cpu_by_part(stacks: str) -> str:
    parts: Counter[str] = Counter()
    for stack, count in _samples(stacks):
        if "_wait_on_pending_results" not in stack:  # Ansible's main process polls its worker, and delays nothing.
            parts[_part(stack)] += count
    return _ranking("Busy time under py-spy, in another run", parts)


def _part(stack: str) -> str:
    if "_ansiballz_main" in stack or "AnsiballZ" in stack:
        if "run_instance_module" not in stack:
            return "the module: Python's start, and imports"
        return "the module: loading the SDK" if "connect (" in stack else "the module: its work"
    if "plugins/module_utils/_engine" in stack:
        return "the module: its work"  # In a thread.
    return "Ansible: packing the module" if "modify_module" in stack else "Ansible: its start and the rest"


def _samples(stacks: str) -> Iterator[tuple[str, int]]:
    for line in stacks.splitlines():
        stack, count = line.rsplit(" ", 1)
        yield stack, int(count)


def _ranking(title: str, counts: Counter[str]) -> str:
    lines = (f"{count / _SAMPLES_A_SECOND:7.2f} s  {name}" for name, count in counts.most_common(15))
    return "\n".join([title, *lines])


def _hot_spots(stacks: str) -> str:
    ours: Counter[str] = Counter()
    innermost: Counter[str] = Counter()
    for stack, count in _samples(stacks):
        frames = [_LINE_NUMBER.sub(")", frame) for frame in stack.split(";")]
        ours.update({_short(frame): count for frame in frames if _OURS.search(frame)})
        innermost[_short(frames[-1])] += count
    return f"{_ranking('Our functions, with what they call', ours)}\n\n{_ranking('Innermost functions', innermost)}"


def _short(frame: str) -> str:
    return re.sub(r"\(.*/(?=[^/]+/[^/]+$)", "(", frame)
