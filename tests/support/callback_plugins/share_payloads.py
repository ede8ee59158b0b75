"""Ansible packs each module once in every playbook run. This lets a test's run reuse what an earlier one packed."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.callback import CallbackBase

OURS = "ansible_collections.hardened.cloud.*"


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "share_payloads"
    CALLBACK_NEEDS_ENABLED = True

    def v2_playbook_on_start(self, playbook: Any) -> None:
        self._own = Path(constants.DEFAULT_LOCAL_TMP, "ansiballz_cache")
        self._shared = Path(os.environ["PLAYBOOK_CACHE"])
        self._own.mkdir(exist_ok=True)
        for payload in self._shared.glob(OURS):
            shutil.copy(payload, self._own)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        for payload in self._own.glob(OURS):
            shutil.copy(payload, self._shared)
