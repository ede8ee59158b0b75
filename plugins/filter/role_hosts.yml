---
DOCUMENTATION:
  name: role_hosts
  short_description: List the hosts that the launch role adds to the inventory (private)
  version_added: 1.0.0
  author: hardened.cloud contributors (!UNKNOWN)
  description:
    - This filter is private to the C(hardened.cloud.launch) role, and may change in any release.
  options:
    _input:
      description: The role's C(launch_result).
      type: dict
      required: true

RETURN:
  _value:
    description: The options of M(ansible.builtin.add_host) for each ready host.
    type: list
