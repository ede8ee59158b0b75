"""Bugs to plant in a module's process, to show that the oracle can fail. Only this file reaches into `plugins/`."""

from __future__ import annotations

import dataclasses
import importlib
from typing import Any

from support.modules import PLUGINS


def _engine(name: str) -> Any:
    return importlib.import_module(f"{PLUGINS}.module_utils._engine.{name}")


def resend_blindly() -> None:
    dispatch = _engine("dispatch")
    perform = dispatch.perform

    def twice(provider: Any, step: Any, token: str) -> Any:
        try:
            return perform(provider, step, token)
        except _engine("errors").CloudError:
            # As a new attempt, which this run would not know for its own twin and tidy away.
            mark = dataclasses.replace(step.mark, run="0" * 12)
            return perform(provider, dataclasses.replace(step, mark=mark), token)

    dispatch.perform = twice


def skip_addresses_in_a_rollback() -> None:
    steering = _engine("steering")
    plan_rollback = steering.plan_rollback

    def forgetful(task: Any, spec: Any, view: Any) -> Any:
        volumes = tuple(each for each in view.attachments if each.kind != "address")
        return plan_rollback(task, spec, dataclasses.replace(view, attachments=volumes))

    steering.plan_rollback = forgetful


def deny_any_change() -> None:
    _engine("report")._Entry.changed = False
