# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import os
from typing import Any

from ..module_utils._engine.model.errors import Record
from ..module_utils._engine.model.formatting import some_of
from ..module_utils._login.report import build_result
from ..module_utils._login.targets import read_target
from ..module_utils._login.wait import Settings, Wait
from ..plugin_utils._progress import ProgressAction
from ..plugin_utils._role.arguments import task_environment
from ..plugin_utils._role.connection import Connection
from ..plugin_utils._role.host_keys import forget_host_keys
from ..plugin_utils._role.hosts import of_host, planned_hosts
from ..plugin_utils._role.inventory import Inventory

SSH_OPTIONS = ("user", "port", "private_key_file", "known_hosts_file", "ssh_common_args")


class ActionModule(ProgressAction):
    """Runs wait_for_login with live progress.

    For the launch role, it gives each host its SSH settings, and first forgets the keys of replaced hosts. It also
    checks those settings before a launch. Only this task has them all, because it alone sees its module_defaults.
    """

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Any:
        args = self._task.args
        if "_role_settings" not in args:
            return super().run(tmp, task_vars)
        self._settings = settings = args.pop("_role_settings")
        self._defaults = {option: args.pop(option, None) for option in SSH_OPTIONS}
        self._undefined: dict[str, list[str]] = {}
        # Ansible runs its own ssh in the working folder. The role's variables start at the playbook's folder.
        is_given = any("ssh_common_args" in each["ssh"] for each in (settings, *settings["of_hosts"].values()))
        folder = self._loader.get_basedir() if is_given or self._defaults["ssh_common_args"] else os.getcwd()
        if args.pop("_role_checks_settings", False):
            return self._check_settings(folder)

        replaced = self._with_logins(args.pop("_role_forget_host_keys"))
        warnings = [] if self._task.check_mode else forget_host_keys(replaced, self._loader.get_basedir())
        args.update(hosts=self._with_logins(args["hosts"]), chdir=folder, inherit_host_key_checking=True)
        warnings += [
            f"The login wait ignores {variable} of {some_of(names)}, because its value is undefined or invalid."
            for variable, names in self._undefined.items()
        ]
        result = super().run(tmp, task_vars) if args["hosts"] else {"reachable": [], "errors": []}
        return {**result, "warnings": [*warnings, *result.get("warnings", ())]} if warnings else result

    def _with_logins(self, hosts: list[Record], *, before_launch: bool = False) -> list[Record]:
        inventory, described = Inventory(self), []
        for host in hosts:
            connection = Connection(inventory, host, self._settings)
            login = connection.login(self._defaults)
            for option in ("private_key_file", "known_hosts_file"):
                if login[option]:
                    path = os.path.expanduser(os.path.expandvars(login[option]))
                    login[option] = os.path.join(self._loader.get_basedir(), path)
            may_lack_key = of_host(self._settings, host["name"])["authorize_key"] and (
                before_launch or self._task.check_mode
            )
            if may_lack_key and not os.path.lexists(login["private_key_file"] or ""):
                login["private_key_file"] = None
            for variable in connection.undefined:
                self._undefined.setdefault(variable, []).append(host["name"])
            described.append({**{key: host.get(key) for key in ("name", "address", "host_key_alias")}, **login})
        return described

    def _check_settings(self, folder: str) -> Record:
        """The module's check mode, without the time that it takes to start a module."""
        hosts = self._with_logins(planned_hosts(self._settings), before_launch=True)
        until, working_folder = self._settings["wait_for"], os.getcwd()
        settings = Settings(until, self._task.args["timeout"], chdir=folder, check_mode=True)
        wait = Wait([read_target(host) for host in hosts], settings, lambda: False)
        with task_environment(self):
            wait.run()
        os.chdir(working_folder)
        errors = build_result(wait.verdicts, wait.task_problem, until=until, check_mode=True)["errors"]
        return {"mistakes": [{key: each[key] for key in ("name", "code", "message", "hint")} for each in errors]}
