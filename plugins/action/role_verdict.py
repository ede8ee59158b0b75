# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase

from ..plugin_utils._terminal import with_story_shown


class ActionModule(ActionBase):
    """Fails if the launch role's result has errors."""

    _requires_connection = False
    _VALID_ARGS = frozenset({"result"})

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        result = dict(self._task.args["result"])
        if not result["errors"]:
            return {"changed": False, "msg": result["msg"]}
        result["not_reachable"] = result.pop("unreachable")  # In a task's result, that key is Ansible's.
        variables = task_vars or {}
        if variables["inventory_hostname"] != variables["ansible_play_batch"][0]:
            # Once is enough for the whole story.
            return {"failed": True, "changed": result["changed"], "msg": result["msg"].partition("\n")[0]}
        return with_story_shown(self._task, result)
