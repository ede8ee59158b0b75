# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Prints a failed task's `msg` as text. Before 2.19, ansible-core prints it only inside one long line of JSON."""

from __future__ import annotations

from typing import Any

from ansible import context
from ansible.constants import config
from ansible.playbook.task import Task
from ansible.release import __version__ as core_version
from ansible.utils.display import Display

# Any other stdout callback may be feeding a program, which a stray line would break.
_CALLBACKS_FOR_PEOPLE = frozenset({"default", "minimal", "debug", "yaml", "unixy", "counter_enabled", "awx_display"})
_CORE_SHOWS_MESSAGES = tuple(map(int, core_version.split(".")[:2])) >= (2, 19)


def is_watched(task: Task) -> bool:
    """Whether a person reads this task's output, so that extra lines may be printed."""
    return (
        not task.async_val  # The module would outlive the action.
        and not task.no_log
        and not context.CLIARGS.get("one_line")
        and config.get_config_value("DEFAULT_STDOUT_CALLBACK").rpartition(".")[2] in _CALLBACKS_FOR_PEOPLE
    )


def with_message_shown(task: Task, result: dict[str, Any]) -> dict[str, Any]:
    may_yet_succeed = task.failed_when or task.until
    has_failed = result.get("failed") and result.get("errors") and not may_yet_succeed
    if has_failed and is_watched(task) and not _CORE_SHOWS_MESSAGES:
        Display().display(_printable(result["msg"]), color=config.get_config_value("COLOR_ERROR"))
    return result


def _printable(text: str) -> str:
    """Escapes control characters, because parts of the text come from a host or a cloud."""
    return "".join(each if each.isprintable() or each == "\n" else repr(each)[1:-1] for each in text)
