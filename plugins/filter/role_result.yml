---
DOCUMENTATION:
  name: role_result
  short_description: Merge the results of the launch role's tasks (private)
  version_added: 1.0.0
  author: hardened.cloud contributors (!UNKNOWN)
  description:
    - This filter is private to the C(hardened.cloud.launch) role, and may change in any release.
  options:
    _input:
      description: The registered results of the role's tasks.
      type: dict
      required: true

RETURN:
  _value:
    description: The role's C(launch_result).
    type: dict
