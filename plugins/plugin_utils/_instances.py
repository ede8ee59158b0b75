# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The action of the instance modules. It tells the module when Ansible will give up on the task."""

from __future__ import annotations

from typing import Any

from ..module_utils._ansible.time_limit import limit_environment
from ._in_place import added_environment
from ._progress import ProgressAction
from ._role.arguments import is_from_role, merged_arguments, partial_fleet_error


class InstanceAction(ProgressAction):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Any:
        task = self._task
        if is_from_role(task):
            task.args = merged_arguments(task)
            if message := partial_fleet_error(task, task_vars or {}):
                return {"failed": True, "changed": False, "msg": message}
        # With async, the timeout keyword limits only the start of the job.
        keyword, seconds = ("async", task.async_val) if task.async_val else ("timeout", task.timeout)
        is_local = self._connection.transport == "local"
        with added_environment(task, limit_environment(keyword, seconds, same_clock=is_local) if seconds else {}):
            return super().run(tmp, task_vars)
