# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""An AnsibleModule that tidies its options, and hides their secrets, before Ansible validates and logs them."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.parameters import set_fallbacks

from .options import how_options_were_given, misreading_warnings, without_blanks
from .secrets import HiddenValues, with_inner_secrets_marked
from .values import parse_mappings, remove_unusable, serialize_user_data


class TidyModule(AnsibleModule):
    params: Any
    argument_spec: Any

    ansible_version: str  # AnsibleModule sets it from the task's arguments.

    def _load_params(self) -> None:
        """Overrides a private method, because Ansible has no public hook between reading and logging the options."""
        super()._load_params()
        spec = self.argument_spec
        parse_mappings(self.params, spec)
        warnings = list(misreading_warnings(self.params, spec))
        self._as_given = how_options_were_given(self.params, spec)
        self.params = without_blanks(self.params, spec)
        set_fallbacks(spec, self.params)  # An environment variable can hold a misplaced key too.
        warnings += serialize_user_data(self.params, spec)
        self._refused = remove_unusable(self.params, spec)
        self.hidden = HiddenValues(self.params, spec)
        self.argument_spec = with_inner_secrets_marked(spec, self.params)
        for warning in dict.fromkeys(warnings):
            self.warn(warning)

    def engine_params(self) -> dict[str, Any]:
        """The validated options with their true values, where `params` has placeholders."""
        return {**self.hidden.restored(self.params), **self._as_given, "refused": self._refused}
