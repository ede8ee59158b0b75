---
- name: Note what each host asks for
  ansible.builtin.set_fact:
    launch_result: {}
    # Only the options that identify instances. Others may hold a secret, and so may a cloud given as a mapping.
    __launch_request:
      provider: "{{ launch_provider }}"
      state: "{{ launch_state }}"
      play_hosts: "{{ launch_play_hosts | bool }}"
      names: "{{ launch_names }}"
      identity: "{{ __launch_mappings | map('dict2items') | map('selectattr', 'key', 'in', __launch_identity)
        | map('list') | map('items2dict') | list }}"
      cloud: "{{ launch_options.cloud | default('', true) | string | regex_search('^[^{]*') }}"
    __launch_python: "{{ __launch_chosen_python | regex_replace('^auto.*', '') or ansible_playbook_python }}"
    __launch_set_aside: []
  vars:
    __launch_mappings: "{{ ([launch_options or {}] + (launch_groups or [])) | select('mapping') | list }}"
    __launch_identity:
      [names, name, instance_names, label, group, all, expired, all_deployments,
       deployment, project, project_id, zone, region, region_name]
    __launch_chosen_python: "{{ (ansible_python_interpreter if inventory_hostname == 'localhost'
      else hostvars.localhost.ansible_python_interpreter) | default('', true) }}"

- name: Note the variables that may differ between hosts
  ansible.builtin.set_fact:
    __launch_wish:
      name: "{{ inventory_hostname }}"
      group: "{{ launch_group }}"
      options: "{{ launch_options }}"
      login: "{{ __launch_login }}"
      variables:
        provider: "{{ launch_provider }}"
        state: "{{ launch_state }}"
        on_failure: "{{ launch_on_failure }}"
        wait_for: "{{ launch_wait_for }}"
        wait_timeout: "{{ launch_wait_timeout }}"
        inventory_groups: "{{ launch_inventory_groups }}"
        host_vars: "{{ __launch_host_vars }}"
        inventory_file: "{{ launch_inventory_file }}"
        has_names: "{{ launch_names is not none or launch_groups is not none }}"
  when: launch_play_hosts | bool or ansible_play_batch | length > 1
  no_log: true

- name: Run once on the controller, for all hosts of the play
  run_once: true # noqa: run-once[task] (add_host rules out the free strategy anyway)
  become: false
  vars:
    ansible_connection: local
    ansible_become: false
    ansible_python_interpreter: "{{ hostvars[inventory_hostname].__launch_python }}"
  block:
    - name: Launch
      ansible.builtin.include_tasks: "{{ 'play_hosts.yml' if __launch_plans_calls | bool else 'launch.yml' }}"
      vars:
        # If the hosts disagree about launch_play_hosts, validate.yml refuses them.
        __launch_plans_calls: "{{ launch_play_hosts | bool
          and __launch_callers | map('extract', hostvars, ['__launch_request', 'play_hosts']) is all }}"

# On every host, so that each host runs its own rescue.
- name: Fail if there are errors
  ansible.builtin.include_tasks: "{{ 'end_host.yml' if 'failed_hosts' in launch_result else 'fail.yml' }}"
  when: launch_result.failed or ('failed_hosts' in launch_result and launch_result.shortfall | length > 0)
