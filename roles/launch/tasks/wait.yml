---
- name: Wait until the hosts are ready
  delegate_to: localhost
  hardened.cloud.wait_for_login: # noqa: args[module]
    hosts: "{{ __launch_running }}"
    until: "{{ launch_wait_for }}"
    timeout: "{{ launch_wait_timeout }}"
    _role_defaults: "{{ __launch_settings.ssh_defaults }}"
    _role_options: ["{{ __launch_settings.ssh }}"]
  vars:
    __launch_running: "{{ __launch_provision | hardened.cloud.role_logins(__launch_settings) }}"
  when:
    - __launch_waits
    - __launch_running | length > 0
  register: __launch_wait
  failed_when: false
  ignore_unreachable: true
