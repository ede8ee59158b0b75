---
- name: Launch
  ansible.builtin.import_tasks: launch.yml

- name: Keep the result of the call
  ansible.builtin.set_fact:
    __launch_results: "{{ __launch_results + [launch_result | combine({'hosts': __launch_planned.logins | list})] }}"
