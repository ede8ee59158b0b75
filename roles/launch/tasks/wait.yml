---
# __launch_call is a result of the module. __launch_checked lists the names that need no further wait.
- name: Wait until the hosts are ready
  delegate_to: localhost
  hardened.cloud.wait_for_login: # noqa: args[module]
    hosts: "{{ __launch_running }}"
    until: "{{ launch_wait_for }}"
    timeout: "{{ launch_wait_timeout }}"
    _role_forget_host_keys: "{{ __launch_replaced }}"
    _role_settings: "{{ __launch_settings }}"
  vars:
    __launch_running: "{{ __launch_call | hardened.cloud.role_logins(__launch_settings)
      | rejectattr('name', 'in', __launch_checked) | list if __launch_waits else [] }}"
    __launch_replaced: "{{ __launch_call | hardened.cloud.role_replaced(__launch_settings)
      | rejectattr('name', 'in', __launch_checked) | list }}"
  when: __launch_running | length > 0 or __launch_replaced | length > 0
  register: __launch_wait
  failed_when: false
  ignore_unreachable: true
