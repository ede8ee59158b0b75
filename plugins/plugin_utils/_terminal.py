# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Shows a failure's `msg` to a person. Ansible would print it inside one JSON line, with all else in the result."""

from __future__ import annotations

import json
import os
from typing import Any

from ansible import context
from ansible.constants import config
from ansible.playbook.task import Task
from ansible.release import __version__ as core_version
from ansible.utils.display import Display

# Any other stdout callback may be feeding a program, which a stray line would break.
_CALLBACKS_FOR_PEOPLE = frozenset({"default", "minimal", "debug", "yaml", "unixy", "counter_enabled", "awx_display"})
# Asked on import, which happens in Ansible's main process: since 2.19 its workers have no terminal.
_AT_TERMINAL = os.isatty(1)
_CORE_SHOWS_MESSAGES = tuple(map(int, core_version.split(".")[:2])) >= (2, 19)
_LONGEST_RESULT = 800  # Ten lines of a small terminal.


def is_watched(task: Task) -> bool:
    """Whether lines of our own may go to the output."""
    return (
        not task.async_val  # The module would outlive the action.
        and not task.no_log
        and not context.CLIARGS.get("one_line")
        and config.get_config_value("DEFAULT_STDOUT_CALLBACK").rpartition(".")[2] in _CALLBACKS_FOR_PEOPLE
    )


def with_story_shown(task: Task, result: dict[str, Any]) -> dict[str, Any]:
    if not (result.get("failed") and result.get("errors") and is_watched(task)) or task.failed_when or task.until:
        return result  # With failed_when or until, the task may yet succeed.
    display = Display()
    # A callback prints the result after anything that we can print, so only hiding it keeps the story in view.
    hides = _AT_TERMINAL and not display.verbosity and len(json.dumps(result, default=str)) > _LONGEST_RESULT
    if not _CORE_SHOWS_MESSAGES:
        display.display(_printable(result["msg"]), color=config.get_config_value("COLOR_ERROR"))
    if not hides:
        return result
    display.display("(The full result is long, and so is hidden below. Run with -v to see it.)")
    return {**result, "_ansible_no_log": True}  # Neither register nor rescue is affected.


def _printable(text: str) -> str:
    """A host or a cloud wrote some of it, and must not steer the terminal."""
    return "".join(each if each.isprintable() or each == "\n" else repr(each)[1:-1] for each in text)
