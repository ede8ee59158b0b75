# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""An AnsibleModule that takes blank options as omitted, and masks the secrets inside open mappings."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ._options import misreading_warnings, without_blanks
from ._secrets import with_inner_secrets_marked


class TidyModule(AnsibleModule):
    params: Any
    argument_spec: Any

    def _load_params(self) -> None:
        """Runs before Ansible validates or logs the options: the one moment at which both can be put right."""
        super()._load_params()
        for warning in misreading_warnings(self.params, self.argument_spec):
            self.warn(warning)
        self.params = without_blanks(self.params, self.argument_spec)
        self.argument_spec = with_inner_secrets_marked(self.argument_spec, self.params)
