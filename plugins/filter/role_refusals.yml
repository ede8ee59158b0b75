---
DOCUMENTATION:
  name: role_refusals
  short_description: List the errors for which a whole call was refused (private)
  version_added: 1.1.0
  author: hardened.cloud contributors (!UNKNOWN)
  description:
    - This filter is private to the C(hardened.cloud.launch) role, and may change in any release.
  options:
    _input:
      description: A result of an instance module.
      type: dict
      required: true

RETURN:
  _value:
    description: The errors, if other hosts may succeed without those at fault.
    type: list
