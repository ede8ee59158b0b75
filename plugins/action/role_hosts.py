# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ansible.plugins.action import ActionBase

from ..module_utils._engine.model.errors import Record
from ..plugin_utils._role.connection import Connection
from ..plugin_utils._role.hosts import ready_hosts
from ..plugin_utils._role.inventory import Inventory


class ActionModule(ActionBase):
    """Returns the options of add_host for each ready host."""

    def run(self, tmp: str | None = None, task_vars: Record | None = None) -> Record:
        super().run(tmp, task_vars)
        result, settings = self._task.args["result"], self._task.args["settings"]
        inventory = Inventory(self)
        return {
            "hosts": [
                _described(Connection(inventory, each, settings), settings) for each in ready_hosts(result, settings)
            ]
        }


def _described(connection: Connection, settings: Record) -> Record:
    host = connection.host
    variables = {
        "ansible_host": host["address"],
        **connection.host_variables(),
        "hardened_provider": settings["provider"],
        "hardened_location": host["location"],
    }
    groups = [group for group in dict.fromkeys([host["group"], *settings["common_groups"]]) if group]
    return {
        "name": host["name"],
        "groups": groups,
        **{key: value for key, value in variables.items() if value is not None},
    }
