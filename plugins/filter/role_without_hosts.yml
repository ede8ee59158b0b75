---
DOCUMENTATION:
  name: role_without_hosts
  short_description: Remove the hosts that have failed from a call (private)
  version_added: 1.1.0
  author: hardened.cloud contributors (!UNKNOWN)
  description:
    - This filter is private to the C(hardened.cloud.launch) role, and may change in any release.
  options:
    _input:
      description: The C(groups) of an instance module.
      type: list
      required: true

RETURN:
  _value:
    description: The entries that still have names.
    type: list
