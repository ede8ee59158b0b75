---
DOCUMENTATION:
  name: role_plan_calls
  short_description: Group the hosts of a play into module calls (private)
  version_added: 1.1.0
  author: hardened.cloud contributors (!UNKNOWN)
  description:
    - This filter is private to the C(hardened.cloud.launch) role, and may change in any release.
  options:
    _input:
      description: What each host asks for.
      type: list
      required: true

RETURN:
  _value:
    description: The role's variables for each call.
    type: list
