---
- name: Undo
  ansible.builtin.include_tasks: providers/{{ launch_provider }}.yml
  vars:
    __launch_step_options:
      state: absent
      undo: "{{ __launch_undo_instances | hardened.cloud.role_undo }}"
      on_failure: keep
      on_extra: ignore
      wait: true

- name: Keep the result of the undo
  ansible.builtin.set_fact:
    __launch_rollbacks: "{{ __launch_rollbacks + [__launch_module_result] }}"
