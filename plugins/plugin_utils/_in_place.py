# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs a module from the installed collection if its task runs on the controller. See modules/run_in_place.py."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ansible.playbook.task import Task
from ansible.plugins.action.normal import ActionModule as NormalAction

from ..modules.run_in_place import NOT_FOUND, VARIABLE

MODULES = Path(__file__).parents[1] / "modules"


class InPlaceAction(NormalAction):
    def _execute_module(self, *arguments: Any, **options: Any) -> Any:
        # An async job would report too late that it cannot read the collection.
        if self._connection.transport == "local" and not (self._connection.become or self._task.async_val):
            name = options.get("module_name") or type(self).__module__
            path = MODULES / f"{name.rpartition('.')[2]}.py"
            with added_environment(self._task, {VARIABLE: str(path)}):
                result = super()._execute_module(**{**options, "module_name": "hardened.cloud.run_in_place"})
            if NOT_FOUND not in result:
                return result
        return super()._execute_module(*arguments, **options)

    def _update_module_args(self, module_name: str, *arguments: Any, **options: Any) -> None:
        """Errors and the system log must name the module that the task names."""
        super()._update_module_args(self._task.action, *arguments, **options)


@contextmanager
def added_environment(task: Task, variables: dict[str, str]) -> Iterator[None]:
    """Gives these environment variables to the modules that the task runs in this block."""
    original = task.environment
    task.environment = [*(original if isinstance(original, list) else [original]), variables]
    try:
        yield
    finally:
        task.environment = original
