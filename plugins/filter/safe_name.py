# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: safe_name
short_description: Turn any text into a valid instance name
version_added: 1.0.0
author: hardened.cloud contributors (!UNKNOWN)
description:
  - Returns a valid name unchanged. Any other text becomes a valid name that ends in a hash of the text,
    so that C(Web_1) and C(web.1) do not end up as one instance.
  - The algorithm never changes, so a later release finds the instances that an earlier one named.
notes:
  - OpenStack allows commas and brackets in a name, so they are left alone. Give such a name to a module as C(literal).
positional: provider
options:
  _input:
    description: The text, such as the name of a branch.
    type: str
    required: true
  provider:
    description: The provider whose naming rules apply.
    type: str
    choices: [gce, openstack, linode]
    required: true
seealso:
  - plugin: hardened.cloud.valid_name
    plugin_type: test
"""

EXAMPLES = r"""
- name: Name an instance after a branch
  ansible.builtin.assert:
    that:
      - ('feature/Login' | hardened.cloud.safe_name('gce')) == 'feature-login-26kbi2km'
      - ('main' | hardened.cloud.safe_name('gce')) == 'main'
"""

RETURN = r"""
_value:
  description: A name that the provider accepts.
  type: str
"""

from collections.abc import Callable

from ansible.errors import AnsibleFilterError

from ..module_utils._names.errors import describe
from ..plugin_utils._names import inert, rule_of, unwrap


def safe_name(text: object, provider: object = None) -> str:
    text = unwrap(text)
    rule = rule_of(provider, "safe_name")
    if not isinstance(text, str):
        raise AnsibleFilterError(
            f"safe_name takes text, not {describe(text)}. Put a number in quotes, and use the map filter for a list."
        )
    return inert(rule.safe(text))


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"safe_name": safe_name}
