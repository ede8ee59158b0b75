---
DOCUMENTATION:
  name: role_merge_waits
  short_description: Merge the results of several waits (private)
  version_added: 1.1.0
  author: hardened.cloud contributors (!UNKNOWN)
  description:
    - This filter is private to the C(hardened.cloud.launch) role, and may change in any release.
  options:
    _input:
      description: Results of M(hardened.cloud.wait_for_login), oldest first.
      type: list
      required: true

RETURN:
  _value:
    description: One result for all of them.
    type: dict
