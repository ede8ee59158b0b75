# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Builds the result of wait_for_login."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from .._engine.model import errors as engine
from .._engine.model.errors import Record, error_record
from .._engine.model.formatting import format_errors, some_of
from .model import Problem, Ready, Target, Verdict

_GOALS = {"port": "answered on the SSH port", "login": "accepted a login", "cloud_init": "finished cloud-init"}


def build_result(
    verdicts: Mapping[Target, Verdict], task_problem: Problem | None, *, until: str, check_mode: bool
) -> Record:
    problems = {target: verdict for target, verdict in verdicts.items() if isinstance(verdict, Problem)}
    reachable = [target.name for target in verdicts if target not in problems]
    count = f"{len(reachable)} of {len(verdicts)} hosts"
    headline = f"Check mode: the task would wait for {count}." if check_mode else f"{count} {_GOALS[until]}."
    errors = [_error(None, task_problem)] if task_problem else []
    # If the task itself failed, a host that was still being retried gets no error of its own.
    errors += [
        _error(target.name, problem) for target, problem in problems.items() if problem.final or not task_problem
    ]
    return {
        "changed": False,
        "msg": "\n".join([headline, *format_errors(errors)]),
        "reachable": reachable,
        # Not "unreachable": under failed_when, Ansible would drop the host that ran the task.
        "not_reachable": [target.name for target in problems],
        "errors": errors,
    }


def build_warnings(verdicts: Mapping[Target, Verdict]) -> list[str]:
    names = defaultdict(list)
    for target, verdict in verdicts.items():
        if isinstance(verdict, Ready) and verdict.warning:
            names[verdict.warning].append(target.name)
    return [f"{some_of(hosts)}: {warning}." for warning, hosts in names.items()]


def _error(name: str | None, problem: Problem) -> Record:
    return error_record(engine.InstanceError(name, problem.stage, problem.fault))
