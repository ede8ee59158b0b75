# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ansible import context
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._engine.records import Record
from ..module_utils._engine.story import some_of
from ..plugin_utils._orphaning import ending_with_ansible
from ..plugin_utils._progress import showing_progress
from ..plugin_utils._role.launch import Launch
from ..plugin_utils._role.request import CLOUDS, Request
from ..plugin_utils._role.vaulted import vaulted_again, with_plain_text

COLLECTION = "hardened.cloud"
INTERPRETER = "ansible_python_interpreter"


class ActionModule(ActionBase):
    """Runs the launch role's modules. As tasks, each would print its whole result, and most would be skipped."""

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Record:
        super().run(tmp, task_vars)
        self._variables = task_vars or {}
        self._passed_on: Record = {"warnings": []}
        self._request = self._read_request()
        chosen = self._delegate_variables().get(INTERPRETER)
        chosen = self._templar.template(chosen) if chosen else None
        self._python = chosen if chosen and not chosen.startswith("auto") else self._own_python
        try:
            result, hosts = Launch(self._request, self._run_module, self._task.check_mode, self._rivals()).run()
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        if hosts and result["changed"]:
            self._warn_of_plain_text()
        return {
            **self._passed_on,
            "changed": result["changed"],
            "result": result,
            "acting_host": self._variables["inventory_hostname"],
            # Without launch_host_vars, which may hold a secret.
            "hosts": [{"name": host.name, "groups": host.groups, **host.own_variables} for host in hosts],
        }

    def _read_request(self) -> Request:
        defaults = self._defaults(CLOUDS[self._task.args["provider"]].module)
        request = Request.of({**self._task.args, "module_defaults": defaults}, self._loader.get_basedir())
        if request.inventory_file:
            return replace(request, host_vars=vaulted_again(request.host_vars, self._variables))
        return request

    def _warn_of_plain_text(self) -> None:
        """Text from a vaulted file, or made from a vaulted value, cannot be told from any other."""
        request = self._request
        if request.inventory_file and self._loader._vault.secrets and (names := with_plain_text(request.host_vars)):
            self._passed_on["warnings"].append(
                f"launch_inventory_file gets these launch_host_vars as plain text: {some_of(names)}. Only a whole "
                "!vault value stays vaulted there, so keep any other secret in group_vars."
            )

    @property
    def _own_python(self) -> str:
        return str(self._variables["ansible_playbook_python"])

    def _rivals(self) -> list[str]:
        """The hosts of the play that ask for other instances than this one, which acts for them all."""
        hostvars = self._variables["hostvars"]
        own = hostvars[self._variables["inventory_hostname"]].get("__launch_asked")
        return [
            host
            for host in self._variables["ansible_play_batch"]
            if (hostvars[host].get("__launch_asked") or own) != own
        ]

    def _run_module(self, module: str, arguments: Record) -> Record:
        answer = self._execute(module, arguments)
        lacks_sdk = module != "wait_for_login" and any(e["code"] == "missing_library" for e in answer.get("errors", ()))
        if lacks_sdk and self._python != self._own_python:
            # An inventory often names a Python for all hosts, with no thought of localhost. Nothing was sent yet.
            Display().warning(f"{self._python} lacks the cloud's SDK, so the launch role tries {self._own_python}.")
            self._python = self._own_python
            answer = self._execute(module, arguments)
        self._passed_on["warnings"] += answer.get("warnings") or []
        if "diff" in answer:
            self._passed_on.setdefault("diff", []).append(answer["diff"])
        return answer

    def _execute(self, module: str, arguments: Record) -> Record:
        delegate = {**self._delegate_variables(), INTERPRETER: self._python}
        variables = {**self._variables, "ansible_delegated_vars": {self._task.delegate_to: delegate}}
        arguments = {**self._defaults(module), **arguments}
        with ending_with_ansible(), showing_progress(self, variables):
            answer = self._execute_module(f"{COLLECTION}.{module}", arguments, task_vars=variables)
        return dict(answer)

    def _delegate_variables(self) -> Record:
        return dict(self._variables["ansible_delegated_vars"][self._task.delegate_to])

    def _defaults(self, module: str) -> Record:
        """What the module would get from `module_defaults` or the command line, as a task of its own."""
        keys = [f"{COLLECTION}.{module}"]
        if module == "wait_for_login":  # As Ansible's own connections will.
            defaults = {"user": context.CLIARGS.get("remote_user")}
            defaults["private_key_file"] = context.CLIARGS.get("private_key_file")
        else:
            defaults = {}
            keys.insert(0, f"group/{COLLECTION}.{self._task.args['provider']}")
        layers = {key: value for layer in self._task.module_defaults or () for key, value in layer.items()}
        for key in keys:
            defaults.update(self._templar.template(layers.get(key) or {}))
        return defaults
