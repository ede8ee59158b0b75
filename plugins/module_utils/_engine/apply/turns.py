# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which instances of a roll may go down next."""

from __future__ import annotations

from collections.abc import Sequence

from ..model.marks import RollStage
from ..model.plan import TURN, RollTask
from ..plan.roll import active_roll, allows_roll
from .instance_run import InstanceRun, Phase


def is_unconfirmed(run: InstanceRun) -> bool:
    """A task that allows no roll never changes a roll's mark, so it must not wait for a confirmation of one."""
    roll = active_roll(run.instance)
    confirms = run.request.confirmed_ready is not None and allows_roll(run.request, run.desired)
    return confirms and roll is not None and roll.stage is RollStage.UNCONFIRMED


def is_down(run: InstanceRun) -> bool:
    """Whether the run is in the middle of its instance's restart, resize or replacement."""
    return _rolls(run) and (run.has_turn or active_roll(run.instance) is not None)


def is_next_to_roll(run: InstanceRun) -> bool:
    """Whether the run has done all that comes before its roll, and has not begun the roll."""
    steps = run.plan.steps if run.plan else ()
    is_next = bool(steps) and (steps[0].roll_task is RollTask.QUEUE or TURN in steps[0].after)
    return is_next and _rolls(run) and not is_down(run) and run.journal.is_idle


def next_turns(runs: Sequence[InstanceRun], in_batches: bool) -> list[InstanceRun]:
    """Groups take their turn in order. Without `in_batches`, the next instance begins as soon as one is up again."""
    rolling = [run for run in runs if _rolls(run)]
    down = [run for run in rolling if is_down(run)]
    # A rerun must find every instance queued, and what an earlier run left down is repaired first.
    is_queueing = any(step.roll_task is RollTask.QUEUE for run in rolling if run.plan for step in run.plan.steps)
    if not rolling or is_queueing or any(in_batches or not run.has_turn for run in down):
        return []
    groups = list(dict.fromkeys(run.desired.group for run in runs))
    group = min((run.desired.group for run in rolling), key=groups.index)
    members = [run for run in runs if run.desired.group == group]
    limit = max(1, min(run.desired.max_unavailable.rounded_down(len(members)) for run in members))
    return [run for run in members if run.waits_for_turn][: max(0, limit - len(down))]


def _rolls(run: InstanceRun) -> bool:
    return run.phase is Phase.APPLYING and run.plan is not None and run.plan.rolls
