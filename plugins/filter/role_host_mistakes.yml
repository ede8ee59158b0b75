---
DOCUMENTATION:
  name: role_host_mistakes
  short_description: Turn the mistakes that concern one host into errors (private)
  version_added: 1.1.0
  author: hardened.cloud contributors (!UNKNOWN)
  description:
    - This filter is private to the C(hardened.cloud.launch) role, and may change in any release.
  options:
    _input:
      description: The mistakes that the role has found.
      type: list
      required: true

RETURN:
  _value:
    description: An error for each mistake that has a name.
    type: list
