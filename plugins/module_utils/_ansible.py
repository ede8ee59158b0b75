# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Joins the engine to AnsibleModule, and is the only exit of the cloud modules."""

from __future__ import annotations

import gc
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from ansible.module_utils.common.parameters import remove_values

from ._engine.launch import launch
from ._engine.provider import Provider
from ._engine.report import Report
from ._engine.runtime import Runtime
from ._engine.survey import survey
from ._interruption import Interruption
from ._module import TidyModule
from ._options import ArgumentSpec
from ._progress import Progress
from ._secrets import secrets_in
from ._time_limit import TimeLimit

MakeProvider = Callable[[Mapping[str, Any]], Provider]


def run_instance_module(spec: ArgumentSpec, make_provider: MakeProvider) -> NoReturn:
    module = TidyModule(argument_spec=spec, supports_check_mode=True)
    interruption, time_limit = Interruption(), TimeLimit()
    progress = Progress("deleted" if module.params["state"] == "absent" else "ready")
    report = launch(
        module.params,
        make_provider(module.params),
        Runtime(lambda: time_limit() or interruption()),
        check_mode=module.check_mode,
        secrets=secrets_in(module.params, module.argument_spec),
        on_progress=lambda done, failed, total: progress.update(done=done, failed=failed, total=total),
    )
    _exit(module, report)


def run_info_module(spec: ArgumentSpec, make_provider: MakeProvider) -> NoReturn:
    module = TidyModule(argument_spec=spec, supports_check_mode=True)
    _exit(module, survey(module.params, make_provider(module.params), Runtime()))


def _exit(module: TidyModule, report: Report) -> NoReturn:
    secrets = secrets_in(module.params, module.argument_spec)
    for warning in report.warnings:
        module.warn(remove_values(warning, secrets))  # Some releases of Ansible print warnings unmasked.
    result = {**report.result, "diff": report.diff} if module._diff and report.diff else report.result
    gc.freeze()  # Python would spend up to 0.2 s of its exit on collecting an SDK's objects.
    if report.failed:
        module.fail_json(**result)
    module.exit_json(**result)
