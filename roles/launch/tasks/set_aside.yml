---
# A module refuses a whole call for one bad host, before it writes anything. Call it again without those at fault.
- name: Note the errors that name a host
  ansible.builtin.set_fact:
    __launch_at_fault: "{{ __launch_provision | hardened.cloud.role_refusals | selectattr('name') | list }}"

- name: Find the hosts that the other errors are about
  ansible.builtin.include_tasks: check_entry.yml
  loop: "{{ range(launch_groups | length) | list }}"
  loop_control:
    loop_var: __launch_entry
  when:
    - __launch_at_fault | length == 0
    - launch_groups | length > 1

- name: Leave those hosts out
  ansible.builtin.set_fact:
    __launch_set_aside: "{{ __launch_set_aside + __launch_at_fault }}"

- name: Provision the others
  ansible.builtin.include_tasks: provision.yml
  when: __launch_at_fault | length > 0
