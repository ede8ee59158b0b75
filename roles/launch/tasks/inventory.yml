---
- name: Describe the ready hosts
  hardened.cloud.role_hosts:
    result: "{{ __launch_tasks | hardened.cloud.role_result(__launch_settings, {}) }}"
    settings: "{{ __launch_settings }}"
  register: __launch_ready

- name: Update the inventory file
  hardened.cloud.role_inventory_file:
    path: "{{ launch_inventory_file }}"
    hosts: "{{ __launch_ready.hosts }}"
    host_vars: "{{ __launch_host_vars }}"
    # Empty groups are written too, so that groups['etcd'] is defined for whoever reads the file.
    groups: "{{ __launch_settings.own_groups if __launch_adds_hosts and not __launch_was_refused else [] }}"
    # The entries of these names describe an instance that no longer exists, or whose host key was forgotten.
    outdated: "{{ __launch_gone + __launch_replaced + (__launch_pending if launch_state == 'absent' else __launch_new) }}"
    provider: "{{ launch_provider }}"
    locations: "{{ __launch_settings.locations }}"
  vars:
    __launch_instances: "{{ (__launch_provision.instances | default([]) + __launch_provision.extra | default([]))
      | rejectattr('outcome', 'eq', 'skipped') | list }}"
    __launch_gone: "{{ __launch_instances | selectattr('status', 'eq', 'absent') | list }}"
    __launch_replaced: "{{ __launch_instances | selectattr('actions', 'contains', 'replace') | list }}"
    __launch_pending: "{{ __launch_instances | selectattr('outcome', 'eq', 'pending') | list }}"
    __launch_new: "{{ __launch_instances | selectattr('id', 'in', __launch_new_ids) | list }}"
    __launch_new_ids: "{{ __launch_instances | map(attribute='resources') | flatten | selectattr('created')
      | selectattr('kind', 'eq', 'instance') | map(attribute='id') | list }}"
    __launch_was_refused: "{{ __launch_provision is not changed and __launch_provision.errors | default(none) != [] }}"
  when:
    - __launch_keeps_file
    - __launch_mistakes | length == 0
  register: __launch_file

- name: Set launch_result
  ansible.builtin.set_fact:
    launch_result: "{{ __launch_tasks | hardened.cloud.role_result(__launch_settings, __launch_file) }}"
    __launch_request: {}
    __launch_first_host: "{{ inventory_hostname }}"

- name: Add the ready hosts to the inventory
  ansible.builtin.add_host: "{{ __launch_host | combine(__launch_host_vars) }}" # noqa: args[module]
  loop: "{{ __launch_ready.hosts | default([]) }}"
  loop_control:
    loop_var: __launch_host
    label: "{{ __launch_host.name }}"
  changed_when: false
  # The task's result holds the variables, which may include a password.
  no_log: "{{ __launch_host_vars | length > 0 }}"
