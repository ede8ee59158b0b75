# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads the variables that a host will have once the role has added it.

Ansible has no public way to do that for a host that is not in the inventory yet, so this uses its variable manager.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ansible.inventory.group import Group
from ansible.inventory.host import Host
from ansible.plugins.action import ActionBase

from ...module_utils._engine.model.errors import Record


class Inventory:
    def __init__(self, action: ActionBase) -> None:
        self._manager = action._task.get_variable_manager()
        self._inventory = self._manager._inventory
        self._templar = action._templar
        self._play = action._task.play
        self.keywords = {"user": action._task.remote_user, "port": action._task.port}

    def entry(self, name: str) -> Record:
        """The variables that an inventory source or add_host gave the host itself, without host_vars/."""
        host = self._inventory.hosts.get(name)
        return dict(host.vars) if host else {}

    def variables(self, name: str, groups: Iterable[str], entry: Record, *, in_play: bool) -> Record:
        """Not evaluated yet. This works on a copy of the host, so the inventory stays as it is."""
        host, known = Host(name), self._inventory.hosts.get(name)
        host.vars = entry
        for group in known.get_groups() if known else ():
            host.add_group(group)
        for group in ("all", *groups):
            host.add_group(self._inventory.groups.get(group) or Group(group))
        return dict(self._manager.get_vars(play=self._play if in_play else None, host=host))

    def evaluate(self, value: Any, variables: Record) -> Any:
        return self._templar.copy_with_new_env(available_variables=variables).template(value)
