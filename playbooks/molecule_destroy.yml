---
- name: Remove what molecule_create has made
  hosts: localhost
  gather_facts: false
  become: false
  vars:
    __molecule_file: "{{ molecule_ephemeral_directory }}/hardened_cloud_run"
  tasks:
    - name: Tear down, unless nothing was created
      when: __molecule_file is file
      block:
        - name: Read the run's id
          ansible.builtin.set_fact:
            __molecule_run: "{{ lookup('ansible.builtin.file', __molecule_file) }}"
            __molecule_failures: []

        # The loop is over numbers, because Ansible prints each item, and the options may hold a secret.
        - name: Tear down where each platform is
          ansible.builtin.include_tasks: tasks/molecule_teardown.yml
          loop: "{{ range(__molecule_places | length) | list }}"
          loop_control:
            loop_var: __molecule_number
          vars:
            __molecule_platforms: "{{ molecule_yml.platforms | selectattr('provider', 'defined')
              | selectattr('options', 'defined') | list }}"
            __molecule_places: "{{ __molecule_platforms | map(attribute='provider')
              | zip(__molecule_platforms | map(attribute='options')) | map('list') | unique | list }}"

        - name: Fail, and keep the run's id for the next attempt
          ansible.builtin.fail:
            msg: "{{ __molecule_failures | join('\n') }}"
          when: __molecule_failures | length > 0

        - name: Remove the run's files, and its id last
          ansible.builtin.file:
            path: "{{ item }}"
            state: absent
          loop:
            - "{{ molecule_instance_config }}"
            - "{{ molecule_ephemeral_directory }}/hardened_cloud_key"
            - "{{ __molecule_file }}"
