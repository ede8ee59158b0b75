"""Bugs to plant in a module's process, to show that the oracle can fail. Only this file reaches into `plugins/`."""

from __future__ import annotations

import dataclasses
import importlib
from typing import Any

from support.modules import PLUGINS


def _engine(name: str) -> Any:
    return importlib.import_module(f"{PLUGINS}.module_utils._engine.{name}")


def resend_blindly() -> None:
    dispatch, steering = _engine("dispatch"), _engine("steering")
    perform, plan_launch = dispatch.perform, steering.plan_launch

    def twice(provider: Any, step: Any, token: str) -> Any:
        try:
            return perform(provider, step, token)
        except _engine("errors").CloudError:
            return perform(provider, step, token)

    def unaware_of_twins(task: Any, traits: Any, compare: Any, spec: Any, view: Any, memory: Any) -> Any:
        # Or the engine would find the twin, and remove it.
        return plan_launch(task, traits, compare, spec, dataclasses.replace(view, instances=view.instances[:1]), memory)

    dispatch.perform, steering.plan_launch = twice, unaware_of_twins


def skip_addresses_in_a_rollback() -> None:
    steering = _engine("steering")
    plan_rollback = steering.plan_rollback

    def forgetful(task: Any, spec: Any, view: Any) -> Any:
        volumes = tuple(each for each in view.attachments if each.kind != "address")
        return plan_rollback(task, spec, dataclasses.replace(view, attachments=volumes))

    steering.plan_rollback = forgetful


def deny_any_change() -> None:
    _engine("report")._Entry.changed = False
