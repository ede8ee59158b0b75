"""Appends each task's result to the file that RECORD_FILE names, beside whatever the user would see."""

from __future__ import annotations

import json
import os
from typing import Any

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "record"

    def v2_runner_on_ok(self, result: Any) -> None:
        self._record(result, failed=False)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._record(result, failed=True)

    def _record(self, result: Any, failed: bool) -> None:
        # Releases before 2.19 have only the private names.
        task, host, values = (getattr(result, name, None) or getattr(result, f"_{name}") for name in _FIELDS)
        entry = {"task": task.name, "host": host.name, "result": {**values, "failed": failed}}
        with open(os.environ["RECORD_FILE"], "a", encoding="utf-8") as file:
            file.write(json.dumps(entry, default=str) + "\n")


_FIELDS = ("task", "host", "result")
