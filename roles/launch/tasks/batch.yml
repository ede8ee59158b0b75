---
- name: Run one batch
  when: __launch_goes_on
  block:
    - name: Confirm the ready hosts, and continue
      ansible.builtin.include_tasks: providers/{{ launch_provider }}.yml
      vars:
        __launch_confirmed: "{{ __launch_logins.reachable | hardened.cloud.role_literal_names }}"
        __launch_step_options: "{{ __launch_state_options
          | combine({'wait': true, 'confirmed_ready': __launch_confirmed}) }}"

    - name: Wait for the batch
      ansible.builtin.import_tasks: wait.yml
      vars:
        __launch_call: "{{ __launch_module_result }}"
        __launch_checked: "{{ __launch_logins.reachable
          | difference(__launch_module_result.unconfirmed | default([])) }}"

    - name: Keep the results of the batch
      ansible.builtin.set_fact:
        __launch_provision: "{{ __launch_provision | hardened.cloud.role_merge_calls(__launch_module_result) }}"
        __launch_logins: "{{ [__launch_logins, __launch_wait] | hardened.cloud.role_merge_waits }}"
