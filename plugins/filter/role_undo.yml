---
DOCUMENTATION:
  name: role_undo
  short_description: Describe what the launch role rolls back (private)
  version_added: 1.0.0
  author: hardened.cloud contributors (!UNKNOWN)
  description:
    - This filter is private to the C(hardened.cloud.launch) role, and may change in any release.
  options:
    _input:
      description: Some of the C(instances) in the result of an instance module.
      type: list
      required: true

RETURN:
  _value:
    description: The C(undo) option of that module.
    type: dict
