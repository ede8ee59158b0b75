---
# A call of the module rolls back only what it created itself. This is for new instances that never got ready, and for
# a roll that failed in a later call.
- name: Choose what to roll back
  ansible.builtin.set_fact:
    __launch_to_undo: "{{ __launch_choices[launch_on_failure] if __launch_failed else [] }}"
    __launch_note: "{{ '' if __launch_hosts_at_fault or __launch_failed else __launch_why_not }}"
  vars:
    __launch_choices:
      rollback: "{{ __launch_failed }}"
      rollback_all: "{{ __launch_provision.instances }}"
    __launch_failed: "{{ __launch_failed_in_roll + (__launch_new_failed if __launch_hosts_at_fault else []) }}"
    __launch_failed_names: "{{ __launch_wait.errors | rejectattr('step', 'eq', 'validate') | map(attribute='name')
      | list }}"
    __launch_new_failed: "{{ __launch_provision.instances | selectattr('outcome', 'eq', 'created')
      | selectattr('name', 'in', __launch_failed_names) | list }}"
    # An error without a name is about the wait itself.
    __launch_hosts_at_fault: "{{ __launch_wait.reachable | length > 0
      and __launch_wait.errors | map(attribute='name') is all }}"
    __launch_why_not: >-
      No host was rolled back for its login, because no host got ready or the wait itself failed.
      The cause is then likely to be in the settings, not in the hosts.

- name: Delete what this run created for those instances
  ansible.builtin.include_tasks: undo.yml
  vars:
    __launch_undo_instances: "{{ __launch_to_undo }}"
  when: (__launch_to_undo | hardened.cloud.role_undo).instances | length > 0

# The module deletes nothing if even one instance has deletion protection.
- name: Try again without the instances that cannot be deleted
  ansible.builtin.include_tasks: undo.yml
  vars:
    __launch_blocking: "{{ __launch_rollbacks[0].errors | default([])
      | selectattr('step', 'eq', 'preflight') | map(attribute='name') | select | list }}"
    __launch_undo_instances: "{{ __launch_to_undo | rejectattr('name', 'in', __launch_blocking) | list }}"
  when: 0 < __launch_undo_instances | length < __launch_to_undo | length
