---
- name: Try the hosts that have the same options, in check mode
  ansible.builtin.include_tasks:
    file: providers/{{ launch_provider }}.yml
    apply:
      check_mode: true
  vars:
    __launch_step_options: "{{ __launch_state_options | combine({'groups': [launch_groups[__launch_entry]]},
      {'min_count': 0} if 'min_count' in launch_options else {}) }}"

- name: Note their errors
  ansible.builtin.set_fact:
    __launch_at_fault: "{{ __launch_at_fault
      + __launch_module_result | hardened.cloud.role_refusals(launch_groups[__launch_entry]) }}"
