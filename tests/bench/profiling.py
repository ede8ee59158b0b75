"""Where one trial's time goes: its requests over time, and py-spy's view of the processes."""

from __future__ import annotations

import contextlib
import re
from collections import Counter, defaultdict

from peers.install import tool

from .model import Figures
from .plan import Step
from .runner import patience
from .trials import Conditions, Ground

_SAMPLES_A_SECOND = 100
_LINE_NUMBER = re.compile(r":\d+\)$")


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
        parts += [_hot_spots(stacks.read_text()), f"All stacks, as a flame graph tool takes them: {stacks}"]
    return "\n\n".join(parts)


def _hot_spots(stacks: str) -> str:
    processes: Counter[str] = Counter()
    ours: Counter[str] = Counter()
    innermost: Counter[str] = Counter()
    for line in stacks.splitlines():
        stack, count = line.rsplit(" ", 1)
        frames = [_LINE_NUMBER.sub(")", frame) for frame in stack.split(";")]
        part = "module" if "AnsiballZ" in stack or "_ansiballz_main" in stack else "Ansible"
        processes[f"{part}, importing" if "_find_and_load" in stack else part] += int(count)
        ours.update({_short(frame): int(count) for frame in frames if "hardened/cloud/plugins" in frame})
        innermost[_short(frames[-1])] += int(count)
    views = {"By part": processes, "Our functions, with what they call": ours, "Innermost functions": innermost}
    return "\n\n".join(
        "\n".join([title, *(f"{count / _SAMPLES_A_SECOND:7.2f} s  {name}" for name, count in counts.most_common(15))])
        for title, counts in views.items()
    )


def _short(frame: str) -> str:
    return re.sub(r"\(.*/(?=[^/]+/[^/]+$)", "(", frame)
