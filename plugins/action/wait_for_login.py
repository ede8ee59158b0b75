# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ..plugin_utils._progress import ProgressAction
from ..plugin_utils._role.arguments import is_from_role, merged_arguments
from ..plugin_utils._role.host_keys import forget_host_keys


class ActionModule(ProgressAction):
    """Runs wait_for_login with live progress.

    For the launch role, it first forgets the keys of replaced hosts. Only this task has all the SSH settings.
    """

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Any:
        task = self._task
        if not is_from_role(task):
            return super().run(tmp, task_vars)
        task.args = merged_arguments(task)
        replaced = task.args.pop("_role_forget_host_keys")
        warnings = [] if task.check_mode else forget_host_keys(replaced, task.args, self._loader.get_basedir())
        result = super().run(tmp, task_vars) if task.args["hosts"] else {"reachable": [], "errors": []}
        return {**result, "warnings": [*warnings, *result.get("warnings", ())]} if warnings else result
