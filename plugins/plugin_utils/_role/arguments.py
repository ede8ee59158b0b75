# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The role's part of a task's arguments. Only the task's own action sees them together with `module_defaults`."""

from __future__ import annotations

import os
from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager

from ansible.module_utils.common.validation import check_type_dict
from ansible.playbook.task import Task
from ansible.plugins.action import ActionBase

from ...module_utils._engine.model.errors import Record


def is_from_role(task: Task) -> bool:
    return "_role_options" in task.args


def merged_arguments(task: Task) -> Record:
    """The role passes mappings of options in a key of its own, because Ansible warns about templated `args`."""
    args = dict(task.args)
    layers = [check_type_dict(layer or {}) for layer in args.pop("_role_options")]
    merged = ChainMap(*reversed(layers), args)
    # Null is the default of launch_names and launch_groups, and `all` refuses even a null `names`.
    return {key: value for key, value in merged.items() if value is not None or key not in ("names", "groups")}


def partial_fleet_error(task: Task, task_vars: Record, *, is_for_play_hosts: bool) -> str | None:
    """Names that come from the play's hosts would make extras of all the hosts that the play leaves out."""
    on_extra = str(task.args.get("on_extra") or "ignore").strip()
    if on_extra != "ignore" and is_for_play_hosts:
        return "on_extra is refused with launch_play_hosts, because the play's hosts may be only a part of the fleet."
    causes = {"serial": any(task.play.serial or ()), "--limit": task_vars.get("ansible_limit")}
    cause = " or ".join(name for name, applies in causes.items() if applies)
    if cause and on_extra == "delete":
        return (
            f"on_extra: delete is refused under {cause}, because the names may be only a part of the fleet. "
            f"Run the role without {cause}, or set on_extra: warn."
        )
    return None


@contextmanager
def task_environment(action: ActionBase) -> Iterator[None]:
    """Applies the `environment` keyword, such as SSH_AUTH_SOCK, to the programs that an action starts itself."""
    variables: Record = {}
    action._compute_environment_string(variables)
    original = dict(os.environ)
    os.environ.update({str(name): str(value) for name, value in variables.items()})
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(original)
