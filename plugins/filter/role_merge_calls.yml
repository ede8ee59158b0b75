---
DOCUMENTATION:
  name: role_merge_calls
  short_description: Merge the results of two calls of an instance module (private)
  version_added: 1.1.0
  author: hardened.cloud contributors (!UNKNOWN)
  description:
    - This filter is private to the C(hardened.cloud.launch) role, and may change in any release.
  options:
    _input:
      description: The earlier result. The filter's argument is the later one.
      type: dict
      required: true

RETURN:
  _value:
    description: One result for both calls.
    type: dict
