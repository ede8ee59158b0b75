---
DOCUMENTATION:
  name: role_logins
  short_description: List the hosts that the launch role waits for (private)
  version_added: 1.0.0
  author: hardened.cloud contributors (!UNKNOWN)
  description:
    - This filter is private to the C(hardened.cloud.launch) role, and may change in any release.
  options:
    _input:
      description: The result of an instance module.
      type: dict
      required: true

RETURN:
  _value:
    description: The C(hosts) option of M(hardened.cloud.wait_for_login).
    type: list
