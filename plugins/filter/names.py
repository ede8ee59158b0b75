# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: names
short_description: Read instance names as the modules do
version_added: 1.0.0
author: hardened.cloud contributors (!UNKNOWN)
description:
  - Parses names in any form that the instance modules accept. The result is a flat list without duplicates.
  - It accepts lists, text with commas or line ends, the text of a list or tuple, Salt's C(L@a,b), ranges
    such as C(web[01:03]), and a mapping with the one key C(literal) for a name that must not be parsed.
  - It fails on numbers, booleans and text that looks like a mistake. It also fails on more than 10,000 names, 1 MB of
    text or 20 levels of nesting.
notes:
  - The names are not checked against any provider's rules. Use P(hardened.cloud.valid_name#test) for that.
  - The result is plain text, so a name that needed C(literal) needs it again. Give a module the original value.
options:
  _input:
    description: The names.
    type: raw
    required: true
seealso:
  - plugin: hardened.cloud.safe_name
    plugin_type: filter
"""

EXAMPLES = r"""
- name: Lists, commas and ranges mean the same
  ansible.builtin.assert:
    that:
      - ('web01, web02' | hardened.cloud.names) == ['web01', 'web02']
      - ([['web01'], 'web02,web01'] | hardened.cloud.names) == ['web01', 'web02']
      - ('web[01:02]' | hardened.cloud.names) == ['web01', 'web02']

- name: Visit each instance
  ansible.builtin.debug:
    msg: "{{ item }}.example.com"
  loop: "{{ 'db, web[1:2]' | hardened.cloud.names }}"
"""

RETURN = r"""
_value:
  description: The names in their original order, without duplicates.
  type: list
  elements: str
"""

from collections.abc import Callable

from ansible.errors import AnsibleFilterError

from ..module_utils._names.parse import NamesError, parse_names
from ..plugin_utils._names import inert, unwrap


def names(value: object) -> list[str]:
    try:
        return [inert(name) for name in parse_names(value, unwrap=unwrap).names]
    except NamesError as error:
        message = str(error)
    # Raised outside the handler, or Ansible would print the message a second time as its cause.
    raise AnsibleFilterError(message)


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"names": names}
