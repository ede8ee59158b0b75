---
- name: Note what each host asks for
  ansible.builtin.set_fact:
    launch_result: {}
    __launch_asked:
      provider: "{{ launch_provider }}"
      state: "{{ launch_state }}"
      names: "{{ launch_names }}"
      # Only what identifies the instances: the other options may hold a secret, and so may a cloud given as a mapping.
      identity: >-
        {{ ([launch_options | default({}, true)] + launch_groups | default([], true)) | select('mapping')
           | map('dict2items') | map('selectattr', 'key', 'in', __launch_identity) | map('list') | map('items2dict')
           | list }}
      cloud: "{{ launch_options.cloud | default('', true) | string | regex_search('^[^{]*') }}"
  vars:
    __launch_identity:
      [names, name, instance_names, label, group, deployment, project, project_id, zone, region, region_name]

- name: Act once, for all hosts of the play
  run_once: true # noqa: run-once[task] (add_host rules out the free strategy anyway)
  become: false
  block:
    - name: Bring the instances to their state
      delegate_to: localhost
      vars:
        ansible_connection: local
        ansible_become: false
      hardened.cloud.role_launch:
        provider: "{{ launch_provider }}"
        options: "{{ launch_options }}"
        names: "{{ launch_names }}"
        groups: "{{ launch_groups }}"
        state: "{{ launch_state }}"
        on_failure: "{{ launch_on_failure }}"
        wait_for: "{{ launch_wait_for }}"
        wait_timeout: "{{ launch_wait_timeout }}"
        user: "{{ launch_user }}"
        private_key_file: "{{ launch_private_key_file }}"
        ssh_port: "{{ launch_ssh_port }}"
        ssh_common_args: "{{ launch_ssh_common_args }}"
        address: "{{ launch_address }}"
        inventory_groups: "{{ launch_inventory_groups }}"
        host_vars: "{{ launch_host_vars }}"
        inventory_file: "{{ launch_inventory_file }}"
        known_hosts_file: "{{ launch_known_hosts_file }}"
      register: __launch_run

    - name: Set launch_result
      ansible.builtin.set_fact:
        launch_result: "{{ __launch_run.result }}"
        __launch_asked: {}

    - name: Add the ready hosts to the inventory
      ansible.builtin.add_host: "{{ __launch_host | combine(launch_host_vars | default({}, true)) }}" # noqa: args[module]
      loop: "{{ __launch_run.hosts }}"
      loop_control:
        loop_var: __launch_host
        label: "{{ __launch_host.name }}"
      changed_when: false
      # The result holds the variables, which may hold a password.
      no_log: "{{ launch_host_vars | default({}, true) | length > 0 }}"

# On every host, so that each has ansible_failed_result in its rescue.
- name: Fail if anything is not as asked
  hardened.cloud.role_verdict:
    result: "{{ __launch_run.result }}"
    told_by: "{{ __launch_run.acting_host }}"
