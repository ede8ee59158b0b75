# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase

from ..plugin_utils._terminal import with_story_shown


class ActionModule(ActionBase):
    """Fails if the launch role's result has errors."""

    _requires_connection = False
    _VALID_ARGS = frozenset({"result", "told_by"})

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        result = dict(self._task.args["result"])
        if not result["errors"]:
            return {"changed": False, "msg": result["msg"]}
        result["not_reachable"] = result.pop("unreachable")  # In a task's result, that key is Ansible's.
        if (task_vars or {})["inventory_hostname"] != self._task.args["told_by"]:  # Once is enough.
            return {"failed": True, "changed": result["changed"], "msg": result["msg"].partition("\n")[0]}
        return with_story_shown(self._task, result)
