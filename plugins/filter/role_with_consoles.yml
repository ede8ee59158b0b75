---
DOCUMENTATION:
  name: role_with_consoles
  short_description: Add console output to the errors of a wait (private)
  version_added: 1.1.0
  author: hardened.cloud contributors (!UNKNOWN)
  description:
    - This filter is private to the C(hardened.cloud.launch) role, and may change in any release.
  options:
    _input:
      description: A result of M(hardened.cloud.wait_for_login).
      type: dict
      required: true

RETURN:
  _value:
    description: That result, with C(console) in its errors.
    type: dict
