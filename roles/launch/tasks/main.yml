---
- name: Note what each host asks for
  ansible.builtin.set_fact:
    launch_result: {}
    # Only the options that identify instances. Others may hold a secret, and so may a cloud given as a mapping.
    __launch_request:
      provider: "{{ launch_provider }}"
      state: "{{ launch_state }}"
      names: "{{ launch_names }}"
      identity: "{{ __launch_mappings | map('dict2items') | map('selectattr', 'key', 'in', __launch_identity)
        | map('list') | map('items2dict') | list }}"
      cloud: "{{ launch_options.cloud | default('', true) | string | regex_search('^[^{]*') }}"
    __launch_python: "{{ __launch_chosen_python | regex_replace('^auto.*', '') or ansible_playbook_python }}"
    # Later steps set these, unless they are skipped. An earlier use of the role may have left values in them.
    __launch_provision: {skipped: true}
    __launch_to_undo: []
    __launch_rollbacks: []
    __launch_note: ""
  vars:
    __launch_mappings: "{{ ([launch_options or {}] + (launch_groups or [])) | select('mapping') | list }}"
    __launch_identity:
      [names, name, instance_names, label, group, all, expired, all_deployments,
       deployment, project, project_id, zone, region, region_name]
    __launch_chosen_python: "{{ (ansible_python_interpreter if inventory_hostname == 'localhost'
      else hostvars.localhost.ansible_python_interpreter) | default('', true) }}"

- name: Run once on the controller, for all hosts of the play
  run_once: true # noqa: run-once[task] (add_host rules out the free strategy anyway)
  become: false
  vars:
    ansible_connection: local
    ansible_become: false
    ansible_python_interpreter: "{{ hostvars[inventory_hostname].__launch_python }}"
  block:
    - name: Validate
      ansible.builtin.import_tasks: validate.yml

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

    - name: Roll back
      ansible.builtin.include_tasks: rollback.yml
      when:
        - launch_on_failure != 'keep'
        - __launch_wait.errors | default([]) | length > 0 or __launch_failed_in_roll | length > 0
      vars:
        __launch_failed_in_roll: "{{ __launch_provision.instances | selectattr('error') | list
          if __launch_provision.calls | default(1) > 1 else [] }}"

    - name: Update the inventory
      ansible.builtin.import_tasks: inventory.yml
      vars:
        __launch_tasks:
          mistakes: "{{ __launch_mistakes }}"
          provision: "{{ __launch_provision }}"
          wait: "{{ __launch_wait }}"
          to_undo: "{{ __launch_to_undo }}"
          rollbacks: "{{ __launch_rollbacks }}"
          note: "{{ __launch_note }}"

# On every host, so that each host runs its own rescue.
- name: Fail if there are errors
  ansible.builtin.include_tasks: fail.yml
  when: launch_result.failed
