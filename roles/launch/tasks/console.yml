---
# The instance module's action calls the _info module. Only that action knows all the secrets of the launch, which it
# takes out of the text, and the credentials in the instance module's module_defaults.
- name: Read the consoles
  ansible.builtin.include_tasks: providers/{{ launch_provider }}.yml
  vars:
    __launch_step_options:
      _role_consoles: "{{ __launch_provision.instances | selectattr('name', 'in', __launch_not_ready) | list }}"

- name: Add the consoles to the errors
  ansible.builtin.set_fact:
    __launch_wait: "{{ __launch_wait | hardened.cloud.role_with_consoles(__launch_module_result) }}"
