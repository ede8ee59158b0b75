# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which instances of a roll may go down next."""

from __future__ import annotations

from collections.abc import Sequence

from ..model.marks import RollStage
from ..model.observed import Status
from ..model.plan import TURN, RollTask, Step
from ..plan.roll import active_roll, allows_roll
from .instance_run import InstanceRun, Phase


def is_unconfirmed(run: InstanceRun) -> bool:
    """A task that allows no roll never changes a roll's mark, so it must not wait for a confirmation of one."""
    roll = active_roll(run.instance)
    confirms = run.request.confirmed_ready is not None and allows_roll(run.request, run.desired)
    return confirms and roll is not None and roll.stage is RollStage.UNCONFIRMED


def is_down(run: InstanceRun) -> bool:
    """Whether the run is in the middle of a restart, resize or replacement, or repairs an instance that is down."""
    has_begun = active_roll(run.instance) is not None or bool(run.instance and run.instance.refuses_mark)
    return _rolls(run) and (run.has_turn or (has_begun and not _needs_turn(run)))


def is_back_up(run: InstanceRun) -> bool:
    """Whether an unfinished roll took the instance down, and it runs again but must go down once more."""
    return _rolls(run) and active_roll(run.instance) is not None and not is_down(run)


def has_roll_ahead(run: InstanceRun) -> bool:
    """Whether the run has yet to begin its roll, so that another name's failure stops it."""
    return run.plan is not None and any(map(_opens_roll, run.plan.steps)) and _rolls(run) and not is_down(run)


def is_next_to_roll(run: InstanceRun) -> bool:
    """Whether the run has done all that comes before its roll, and has not begun the roll."""
    steps = run.plan.steps if run.plan else ()
    return has_roll_ahead(run) and _opens_roll(steps[0]) and run.journal.is_idle


def next_turns(runs: Sequence[InstanceRun], in_batches: bool) -> list[InstanceRun]:
    """Groups take their turn in order. Without `in_batches`, the next instance begins as soon as one is up again."""
    rolling = [run for run in runs if _rolls(run)]
    down = [run for run in rolling if is_down(run)]
    # A rerun must find every instance queued, and what an earlier run left down is repaired first.
    is_queueing = any(step.roll_task is RollTask.QUEUE for run in rolling if run.plan for step in run.plan.steps)
    # These may be unusable although they run, so they come next, and wait for no confirmation.
    back_up = [run for run in rolling if is_back_up(run)]
    if not rolling or is_queueing or any((in_batches and not back_up) or not run.has_turn for run in down):
        return []
    groups = {run.desired.group for run in down or back_up or rolling}
    group = next(run.desired.group for run in runs if run.desired.group in groups)
    members = [run for run in runs if run.desired.group == group]
    limit = max(1, min(run.desired.max_unavailable.rounded_down(len(members)) for run in members))
    waiting = [run for run in back_up or rolling if run.desired.group == group and run.waits_for_turn]
    waiting.sort(key=lambda run: not (run.instance and run.instance.status is Status.ERROR))  # Broken ones first.
    return waiting[: max(0, limit - len(down))]


def _opens_roll(step: Step) -> bool:
    return step.roll_task is RollTask.QUEUE or TURN in step.after


def _needs_turn(run: InstanceRun) -> bool:
    return run.plan is not None and any(TURN in step.after for step in run.plan.steps)


def _rolls(run: InstanceRun) -> bool:
    return run.phase is Phase.APPLYING and run.plan is not None and run.plan.rolls
