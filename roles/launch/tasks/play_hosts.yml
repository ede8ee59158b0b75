---
- name: Group the hosts into calls
  ansible.builtin.set_fact:
    __launch_plan: "{{ __launch_wishes | hardened.cloud.role_plan_calls }}"
    __launch_members: "{{ __launch_wishes | map('dict2items') | map('selectattr', 'key', 'in', ['name', 'group'])
      | map('list') | map('items2dict') | list }}"
    __launch_results: []
  vars:
    __launch_wishes: "{{ __launch_callers | map('extract', hostvars, '__launch_wish') | list }}"
  no_log: true

# The loop is over numbers, because Ansible prints each item, and the options may hold a secret.
- name: Launch the hosts of each call
  ansible.builtin.include_tasks: call.yml
  loop: "{{ range(__launch_plan | length) | list }}"
  loop_control:
    loop_var: __launch_number
  vars:
    __launch_planned: "{{ __launch_plan[__launch_number] }}"
    launch_names:
    launch_groups: "{{ __launch_planned.groups | hardened.cloud.role_without_hosts(__launch_set_aside) }}"
    launch_options: "{{ __launch_planned.options }}"
    launch_provider: "{{ __launch_planned.provider }}"
    launch_state: "{{ __launch_planned.state }}"
    launch_on_failure: "{{ __launch_planned.on_failure }}"
    launch_wait_for: "{{ __launch_planned.wait_for }}"
    launch_wait_timeout: "{{ __launch_planned.wait_timeout }}"
    launch_inventory_groups: "{{ __launch_planned.inventory_groups }}"
    launch_host_vars: "{{ __launch_planned.host_vars }}"
    launch_inventory_file: "{{ __launch_planned.inventory_file }}"

- name: Set launch_result for all calls
  ansible.builtin.set_fact:
    launch_result: "{{ __launch_results | hardened.cloud.role_merge_results(__launch_set_aside, __launch_members) }}"
    __launch_plan: []
