---
DOCUMENTATION:
  name: role_replaced
  short_description: List the hosts whose keys the launch role forgets (private)
  version_added: 1.1.0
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
    description: The replaced instances, in the form of the C(hosts) option of M(hardened.cloud.wait_for_login).
    type: list
