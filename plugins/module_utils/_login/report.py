# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The module's result."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from .model import Problem, Ready, Target, Verdict

_MAX_CAUSES = 6
_MAX_NAMES = 8
_GOALS = {"port": "answered on the SSH port", "login": "let us log in", "cloud_init": "finished cloud-init"}


def build_result(
    verdicts: Mapping[Target, Verdict], task_problem: Problem | None, *, until: str, check_mode: bool
) -> dict[str, Any]:
    problems = {target: verdict for target, verdict in verdicts.items() if isinstance(verdict, Problem)}
    reachable = [target.name for target in verdicts if target not in problems]
    count = f"{len(reachable)} of {len(verdicts)} hosts"
    lines = [f"Check mode: {count} would be waited for." if check_mode else f"{count} {_GOALS[until]}."]
    errors = []
    # Hosts that were cut short, or never tried, are not to blame for the task's own fault.
    told = {target: problem for target, problem in problems.items() if problem.final or not task_problem}
    if task_problem:
        lines = [task_problem.message, f"  {task_problem.hint}", *(lines if reachable else [])]
        errors.append(_error(None, task_problem))
    errors += [_error(target.name, problem) for target, problem in told.items()]
    return {
        "changed": False,
        "msg": "\n".join(lines + _causes(told)),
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
    return [f"{_some(hosts)}: {warning}." for warning, hosts in names.items()]


def _error(name: str | None, problem: Problem) -> dict[str, str | None]:
    return {
        "name": name,
        "step": problem.step,
        "code": problem.code,
        "message": problem.message,
        "hint": problem.hint,
        "request_id": None,
    }


def _causes(problems: Mapping[Target, Problem]) -> list[str]:
    groups: dict[tuple[str, str], list[Target]] = defaultdict(list)
    for target, problem in problems.items():
        groups[_impersonal(problem.message, target), problem.hint].append(target)
    ranked = sorted(groups.items(), key=lambda group: -len(group[1]))

    lines = []
    for (message, hint), targets in ranked[:_MAX_CAUSES]:
        told = problems[targets[0]].message if len(targets) == 1 else message
        lines += [f"- {_some([target.name for target in targets])}", f"  {told}", f"  {hint}"]
    if others := [target.name for _cause, targets in ranked[_MAX_CAUSES:] for target in targets]:
        lines.append(f"- For other causes, see errors: {_some(others)}")
    return lines


def _impersonal(message: str, target: Target) -> str:
    for own, stand_in in ((target.alias, "<alias>"), (target.address, "<address>")):
        if own:
            message = re.sub(rf"(?<![\w.-]){re.escape(own)}(?![\w-])", stand_in, message, flags=re.IGNORECASE)
    return message


def _some(names: list[str]) -> str:
    shown = ", ".join(name if name.isprintable() else repr(name) for name in names[:_MAX_NAMES])
    return shown + (f" and {len(names) - _MAX_NAMES} more" if len(names) > _MAX_NAMES else "")
