# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The instance modules' action: it refuses bad names itself, before a module is packed and a Python started for it."""

from __future__ import annotations

import json
from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.common.parameters import remove_values

from ..module_utils._names.parse import NamesError, parse_names
from ..module_utils._names.rules import NameRule
from ..module_utils._options import ArgumentSpec, without_blanks
from ..module_utils._secrets import secrets_in, with_inner_secrets_marked
from ._progress import ProgressAction
from ._terminal import with_story_shown

Cloud = tuple[ArgumentSpec, Callable[[Mapping[str, Any]], Any]]  # Its options, and what makes its Provider.


class InstanceAction(ProgressAction):
    """A shortcut only. It runs the module's own validation, and leaves to the module whatever is not a plain case."""

    rule: NameRule

    @abstractmethod
    def load_cloud(self) -> Cloud:
        """Imports late, because a task with good names must not pay for it."""

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Any:
        options = self._options_as_the_module_would_see_them()
        result = self._refusal(options) if self._has_bad_name(options) else None
        return with_story_shown(self._task, result) if result else super().run(tmp, task_vars)

    def _options_as_the_module_would_see_them(self) -> dict[str, Any]:
        """Empty if that cannot be known here: options fall back on the variables of the module's environment."""
        task, connection = self._task, self._connection
        if connection.transport != "local" or connection.become or task.async_val or any(task.environment or ()):
            return {}
        try:
            return dict(json.loads(json.dumps(task.args)))
        except TypeError:  # A date or a vaulted value, which only Ansible can convert.
            return {}

    def _has_bad_name(self, options: Mapping[str, Any]) -> bool:
        try:
            return any(map(self.rule.problem, parse_names(options.get("names", options.get("name"))).names))
        except NamesError:
            return True

    def _refusal(self, options: Mapping[str, Any]) -> dict[str, Any] | None:
        from ..module_utils._engine.report import refusal
        from ..module_utils._engine.validate import Reader

        spec, make_provider = self.load_cloud()
        options = without_blanks(options, spec)
        spec = with_inner_secrets_marked(spec, options)
        checked = ArgumentSpecValidator(spec).validate(options)
        if checked.error_messages:
            return None
        params = checked.validated_parameters
        secrets = secrets_in(params, spec)
        reader = Reader(make_provider(params))
        report = refusal(reader.task(params, secrets), reader.problems, reader.warnings)
        needs_masking = remove_values(report.result, secrets) != report.result  # Each release has its own way.
        return None if needs_masking or report.warnings or not report.failed else {**report.result, "failed": True}
