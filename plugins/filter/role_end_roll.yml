---
DOCUMENTATION:
  name: role_end_roll
  short_description: Mark the names that a roll did not reach as skipped (private)
  version_added: 1.1.0
  author: hardened.cloud contributors (!UNKNOWN)
  description:
    - This filter is private to the C(hardened.cloud.launch) role, and may change in any release.
  options:
    _input:
      description: The merged results of an instance module.
      type: dict
      required: true

RETURN:
  _value:
    description: The same result, in which no name is pending.
    type: dict
