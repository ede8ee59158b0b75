---
- name: Validate
  ansible.builtin.import_tasks: validate.yml

- name: Make or read the key to authorize
  ansible.builtin.include_tasks: authorize.yml
  when:
    - __launch_settings.key_users | length > 0
    - launch_state != 'absent'
    - __launch_mistakes | length == 0

- name: Provision
  ansible.builtin.import_tasks: provision.yml

- name: Wait
  ansible.builtin.import_tasks: wait.yml
  vars:
    __launch_call: "{{ __launch_provision }}"
    __launch_checked: []

- name: Continue a roll, or delete the extras
  ansible.builtin.include_tasks: roll.yml
  when: __launch_provision.unconfirmed | default([]) | length > 0

- name: Read the consoles of the hosts that did not get ready
  ansible.builtin.include_tasks: console.yml
  when:
    - launch_provider != 'linode'
    - __launch_not_ready | length > 0
  vars:
    __launch_not_ready: "{{ __launch_wait.errors | default([]) | rejectattr('step', 'eq', 'validate')
      | map(attribute='name') | select | list }}"

- name: Roll back
  ansible.builtin.include_tasks: rollback.yml
  when:
    - launch_on_failure != 'keep'
    - __launch_wait.errors | default([]) | length > 0 or __launch_failed_in_roll | length > 0
  vars:
    __launch_failed_in_roll: "{{ __launch_provision.instances | selectattr('error')
      | rejectattr('name', 'in', __launch_provision.shortfall | map(attribute='name') | list) | list
      if __launch_provision.calls | default(1) > 1 else [] }}"

- name: Update the inventory
  ansible.builtin.import_tasks: inventory.yml
  vars:
    __launch_tasks:
      mistakes: "{{ __launch_mistakes }}"
      key: "{{ __launch_keys }}"
      provision: "{{ __launch_provision }}"
      wait: "{{ __launch_wait }}"
      to_undo: "{{ __launch_to_undo }}"
      rollbacks: "{{ __launch_rollbacks }}"
      note: "{{ __launch_note }}"
