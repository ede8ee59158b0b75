# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Joins the engine to AnsibleModule, and is the only exit of the cloud modules."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.parameters import remove_values

from ._engine.launch import launch
from ._engine.provider import Provider
from ._engine.report import Report
from ._engine.runtime import Runtime
from ._engine.survey import survey
from ._interruption import Interruption
from ._options import ArgumentSpec, without_blanks
from ._progress import Progress
from ._secrets import secrets_in, with_inner_secrets_marked

MakeProvider = Callable[[Mapping[str, Any]], Provider]


class _Module(AnsibleModule):
    params: Any
    argument_spec: Any

    def _load_params(self) -> None:
        """Runs before Ansible validates or logs the options: the one moment at which both can be put right."""
        super()._load_params()
        self.params = without_blanks(self.params, self.argument_spec)
        self.argument_spec = with_inner_secrets_marked(self.argument_spec, self.params)


def run_instance_module(spec: ArgumentSpec, make_provider: MakeProvider) -> NoReturn:
    module = _Module(argument_spec=spec, supports_check_mode=True)
    progress = Progress("deleted" if module.params["state"] == "absent" else "ready")
    report = launch(
        module.params,
        make_provider(module.params),
        Runtime(Interruption()),
        check_mode=module.check_mode,
        secrets=secrets_in(module.params, module.argument_spec),
        on_progress=lambda done, failed, total: progress.update(done=done, failed=failed, total=total),
    )
    _exit(module, report)


def run_info_module(spec: ArgumentSpec, make_provider: MakeProvider) -> NoReturn:
    module = _Module(argument_spec=spec, supports_check_mode=True)
    _exit(module, survey(module.params, make_provider(module.params), Runtime()))


def _exit(module: _Module, report: Report) -> NoReturn:
    secrets = secrets_in(module.params, module.argument_spec)
    for warning in report.warnings:
        module.warn(remove_values(warning, secrets))  # Some releases of Ansible print warnings unmasked.
    result = {**report.result, "diff": report.diff} if module._diff and report.diff else report.result
    if report.failed:
        module.fail_json(**result)
    module.exit_json(**result)
