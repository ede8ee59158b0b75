---
DOCUMENTATION:
  name: role_merge_results
  short_description: Merge the results for the hosts of a play (private)
  version_added: 1.1.0
  author: hardened.cloud contributors (!UNKNOWN)
  description:
    - This filter is private to the C(hardened.cloud.launch) role, and may change in any release.
  options:
    _input:
      description: The C(launch_result) of each call.
      type: list
      required: true

RETURN:
  _value:
    description: One C(launch_result).
    type: dict
