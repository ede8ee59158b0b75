---
- name: Bring the instances to the requested state
  when:
    - __launch_mistakes | length == 0
    - __launch_planned is undefined or launch_groups | length > 0
  vars:
    # A login needs a running instance, whatever module_defaults says. With confirmed_ready, the module returns after
    # the first batch of a roll, and before it deletes extras. The option does not affect any other launch.
    __launch_step_options: "{{ __launch_state_options
      | combine({'wait': true, 'confirmed_ready': []} if __launch_waits else {'confirmed_ready': none}) }}"
  block:
    - name: Provision
      ansible.builtin.include_tasks: providers/{{ launch_provider }}.yml

    - name: Fall back on Ansible's own Python
      ansible.builtin.include_tasks: fall_back.yml
      when:
        - __launch_python != ansible_playbook_python
        - "'missing_library' in __launch_module_result.errors | default([]) | map(attribute='code')"

    - name: Keep the module's result
      ansible.builtin.set_fact:
        __launch_provision: "{{ __launch_module_result }}"

- name: Go on without the hosts that the module refused
  ansible.builtin.include_tasks: set_aside.yml
  when:
    - __launch_planned is defined
    - launch_groups | length > 0
    - __launch_provision | hardened.cloud.role_refusals | length > 0
