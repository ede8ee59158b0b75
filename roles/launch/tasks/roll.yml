---
# The module has returned early. It goes on with the next batch, or with the extras, once it is told who is ready.
- name: Note which hosts are ready
  ansible.builtin.set_fact:
    __launch_logins: "{{ [__launch_wait] | hardened.cloud.role_merge_waits }}"

- name: Continue until the module is done, or something fails
  ansible.builtin.include_tasks: batches.yml
  vars:
    __launch_calls: "{{ __launch_provision.calls | default(1) }}"
    # Each batch has at least one name, so the last condition only ends a roll that makes no progress.
    __launch_goes_on: "{{ __launch_provision.unconfirmed | length > 0
      and __launch_provision.errors + __launch_logins.errors == []
      and __launch_provision.unconfirmed is subset(__launch_logins.reachable)
      and __launch_calls | int <= __launch_provision.names | length }}"
  when: __launch_goes_on

- name: Skip the names that the roll did not reach
  ansible.builtin.set_fact:
    __launch_provision: "{{ __launch_provision | hardened.cloud.role_end_roll }}"

- name: Wait for those hosts, which are still in service
  ansible.builtin.import_tasks: wait.yml
  vars:
    __launch_call: "{{ __launch_provision }}"
    __launch_checked: "{{ __launch_logins.reachable + __launch_logins.not_reachable }}"

- name: Keep the result of all waits
  ansible.builtin.set_fact:
    __launch_wait: "{{ [__launch_logins, __launch_wait] | hardened.cloud.role_merge_waits }}"
