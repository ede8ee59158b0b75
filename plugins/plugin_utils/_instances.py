# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The action of the instance modules. It tells the module when Ansible will give up on the task."""

from __future__ import annotations

from typing import Any

from ..module_utils._ansible.time_limit import limit_environment
from ..module_utils._engine.model.errors import Record
from ._in_place import added_environment
from ._progress import ProgressAction
from ._role.arguments import is_from_role, merged_arguments, partial_fleet_error
from ._role.authorized_keys import with_keys


class InstanceAction(ProgressAction):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Any:
        task = self._task
        if is_from_role(task):
            role = task.args.pop("_role")
            task.args = merged_arguments(task)
            if instances := task.args.pop("_role_consoles", None):
                return self._read_consoles(instances, role["provider"], task_vars)
            if message := partial_fleet_error(task, task_vars or {}, is_for_play_hosts=role["play_hosts"]):
                return {"failed": True, "changed": False, "msg": message}
            if role["authorized"]:
                task.args = with_keys(task.args, role["authorized"], sets_user=role["provider"] == "gce")
        # With async, the timeout keyword limits only the start of the job.
        keyword, seconds = ("async", task.async_val) if task.async_val else ("timeout", task.timeout)
        is_local = self._connection.transport == "local"
        with added_environment(task, limit_environment(keyword, seconds, same_clock=is_local) if seconds else {}):
            return super().run(tmp, task_vars)

    def _read_consoles(self, instances: list[Record], provider: str, task_vars: Record | None) -> Record:
        from ._role.console import read_consoles  # It imports every provider, which only a failure is worth.

        def run_info(options: Record) -> Record:
            name = f"{self._task.action}_info"
            return dict(self._execute_module(module_name=name, module_args=options, task_vars=task_vars))

        try:
            return read_consoles(instances, provider, self._task.args, run_info)
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
