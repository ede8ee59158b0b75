# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Joins the engine to AnsibleModule, and is the only exit of the cloud modules."""

from __future__ import annotations

import gc
import json
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from .._engine.info import read_info
from .._engine.provider.interface import Provider
from .._engine.requests.runtime import Runtime
from .._engine.result.report import Report
from .._engine.run import run_task
from .interruption import Interruption
from .module import TidyModule
from .options import ArgumentSpec
from .progress import Progress
from .secrets import masked, secrets_in, without_secrets
from .time_limit import TimeLimit

MakeProvider = Callable[[Mapping[str, Any]], Provider]

_FREE_TEXT = ("msg", "exception", "message", "hint")  # The keys whose text may quote a cloud or an SDK.
_IDENTITY = ("name", "id", "location", "public_ip", "private_ip", "ipv6")


def run_instance_module(spec: ArgumentSpec, make_provider: MakeProvider) -> NoReturn:
    module = TidyModule(argument_spec=spec, supports_check_mode=True)
    params = module.engine_params()
    interruption, time_limit = Interruption(), TimeLimit()
    progress = Progress("deleted" if params["state"] == "absent" else "ready")
    report = run_task(
        params,
        make_provider(params),
        Runtime(lambda: time_limit() or interruption()),
        check_mode=module.check_mode,
        secrets=secrets_in(module.params, module.argument_spec),
        on_progress=lambda done, failed, total: progress.update(done=done, failed=failed, total=total),
    )
    _exit(module, report)


def run_info_module(spec: ArgumentSpec, make_provider: MakeProvider) -> NoReturn:
    module = TidyModule(argument_spec=spec, supports_check_mode=True)
    params = module.engine_params()
    _exit(module, read_info(params, make_provider(params), Runtime()))


def _exit(module: TidyModule, report: Report) -> NoReturn:
    secrets = _secrets_of(module, report)
    for warning in report.warnings:
        module.warn(masked(warning, secrets))  # Some releases of Ansible print warnings unmasked.
    instances = [*report.result["instances"], *report.result.get("extra", ())]
    errors = [*report.result["errors"], *report.result.get("shortfall", ()), *(i.get("error") or {} for i in instances)]
    for record in (each for each in (*errors, *instances) if each.get("console")):
        record["console"] = without_secrets(record["console"], module.engine_params(), secrets)
    for record in (report.result, *errors):
        record.update({key: masked(record[key], secrets) for key in _FREE_TEXT if record.get(key)})
    result = {**report.result, "diff": report.diff} if module._diff and report.diff else report.result
    if module._verbosity >= 3:
        result["requests"] = [dict(each) for each in report.requests]
    gc.freeze()  # Python would spend up to 0.2 s of its exit on collecting an SDK's objects.
    if report.failed:
        module.fail_json(**result)
    module.exit_json(**result)


def _secrets_of(module: TidyModule, report: Report) -> set[str]:
    identities = [each.get(key) for each in report.result["instances"] for key in _IDENTITY]
    public_text = json.dumps([module.params, identities], ensure_ascii=False, default=str)
    return secrets_in(module.params, module.argument_spec) | module.hidden.secrets(public_text)
