# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: role_launch
short_description: Launch and wait, for the launch role (private)
version_added: 1.0.0
author: hardened.cloud contributors (!UNKNOWN)
description:
  - Private to the C(hardened.cloud.launch) role, and free to change in any release. Use the role.
  - Runs the provider's module, the wait and the rollback, and keeps the inventory file. It takes the role's variables.
"""

EXAMPLES = r"""
- name: Use the role instead
  ansible.builtin.include_role:
    name: hardened.cloud.launch
  vars:
    launch_provider: openstack
    launch_names: []
"""
