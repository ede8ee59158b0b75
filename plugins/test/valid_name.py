# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: valid_name
short_description: Test whether a provider accepts an instance name
version_added: 1.0.0
author: hardened.cloud contributors (!UNKNOWN)
description:
  - Checks one name against the provider's rules, as the instance modules do. It sends no request.
  - The name is not split or trimmed. A number, a boolean or null is never a valid name.
positional: provider
options:
  _input:
    description: One name.
    type: str
    required: true
  provider:
    description: The provider whose naming rules apply.
    type: str
    choices: [gce, openstack, linode]
    required: true
seealso:
  - plugin: hardened.cloud.safe_name
    plugin_type: filter
"""

EXAMPLES = r"""
- name: Providers differ in what they accept
  ansible.builtin.assert:
    that:
      - "'Web_1' is hardened.cloud.valid_name('linode')"
      - "'Web_1' is not hardened.cloud.valid_name('gce')"

- name: Pick out the names that Compute Engine would refuse
  ansible.builtin.assert:
    that: bad_names == ['Web_2']
  vars:
    bad_names: "{{ 'web-1, Web_2' | hardened.cloud.names | reject('hardened.cloud.valid_name', 'gce') }}"
"""

RETURN = r"""
_value:
  description: Whether the provider accepts the name.
  type: bool
"""

from collections.abc import Callable, Mapping

from ansible.errors import AnsibleFilterError

from ..module_utils._names.errors import describe
from ..plugin_utils._names import rule_of, unwrap


def valid_name(name: object, provider: object = None) -> bool:
    name = unwrap(name)
    rule = rule_of(provider, "valid_name")
    if isinstance(name, (list, tuple, Mapping)):
        raise AnsibleFilterError(
            f"valid_name takes one name, not {describe(name)}. Use the names filter, and then select or reject."
        )
    return isinstance(name, str) and rule.problem(name) is None


class TestModule:
    def tests(self) -> dict[str, Callable[..., bool]]:
        return {"valid_name": valid_name}
