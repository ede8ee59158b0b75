---
DOCUMENTATION:
  name: role_literal_names
  short_description: Protect names from being read as lists or ranges (private)
  version_added: 1.1.0
  author: hardened.cloud contributors (!UNKNOWN)
  description:
    - This filter is private to the C(hardened.cloud.launch) role, and may change in any release.
  options:
    _input:
      description: The names of instances.
      type: list
      required: true

RETURN:
  _value:
    description: The C(confirmed_ready) option of an instance module.
    type: list
