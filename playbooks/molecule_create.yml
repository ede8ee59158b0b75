---
- name: Give this run its own names
  hosts: localhost
  gather_facts: false
  become: false
  tasks:
    # The file exists before any instance does, so molecule_destroy finds what a killed run has left.
    - name: Choose the run's id, or read the one that it has
      ansible.builtin.set_fact:
        __molecule_run: "{{ lookup('ansible.builtin.password', __molecule_file, length=8, chars=__molecule_chars) }}"
      vars:
        __molecule_file: "{{ molecule_ephemeral_directory }}/hardened_cloud_run"
        __molecule_chars: [ascii_lowercase, digits]

    - name: Check the platforms
      ansible.builtin.assert:
        that: __molecule_wrong | length == 0
        fail_msg: >-
          Each platform needs provider (gce, linode or openstack) and a mapping of options.
          These lack one: {{ __molecule_wrong | join(', ') }}.
        quiet: true
      vars:
        __molecule_right: "{{ molecule_yml.platforms | selectattr('provider', 'defined')
          | selectattr('provider', 'in', ['gce', 'linode', 'openstack'])
          | selectattr('options', 'defined') | selectattr('options', 'mapping') | map(attribute='name') | list }}"
        __molecule_wrong: "{{ molecule_yml.platforms | map(attribute='name') | reject('in', __molecule_right) | list }}"

    - name: Add a host for each platform
      ansible.builtin.add_host:
        # The number keeps two names apart that differ only in what a cloud does not allow.
        name: "{{ ('m' ~ __molecule_run ~ '-' ~ __molecule_number ~ '-' ~ __molecule_platform.name)
          | hardened.cloud.safe_name(__molecule_platform.provider) }}"
        groups: "{{ ['hardened_molecule'] + __molecule_platform.groups | default([]) | difference(['ungrouped']) }}"
        hardened_platform: "{{ __molecule_platform.name }}"
        launch_provider: "{{ __molecule_platform.provider }}"
        launch_group: platform{{ __molecule_number }} # Each group has its own firewall.
        launch_options: "{{ {'expires_in': '2h'}
          | combine(__molecule_platform.options, {'deployment': 'molecule-' ~ __molecule_run}) }}"
        ansible_user: "{{ __molecule_platform.user | default(__molecule_host.ansible_user) | default(omit) }}"
        ansible_port: "{{ __molecule_platform.port | default(__molecule_host.ansible_port) | default(omit) }}"
      loop: "{{ range(1, molecule_yml.platforms | length + 1) | list }}"
      loop_control:
        loop_var: __molecule_number
      vars:
        __molecule_platform: "{{ molecule_yml.platforms[__molecule_number - 1] }}"
        __molecule_host: "{{ hostvars[__molecule_platform.name] }}"
      changed_when: false
      no_log: true # The options may hold a secret.

- name: Launch the platforms
  hosts: hardened_molecule
  gather_facts: false
  roles:
    - role: hardened.cloud.launch
      launch_play_hosts: true
      launch_authorize_key: true
      launch_private_key_file: "{{ molecule_ephemeral_directory }}/hardened_cloud_key"
      launch_known_hosts_file: "{{ molecule_ephemeral_directory }}/hardened_cloud_known_hosts"
      launch_ssh_common_args: "{{ molecule_yml.driver.options.ansible_connection_options.ansible_ssh_common_args
        | default('') }}"
  tasks:
    - name: Describe the instance
      ansible.builtin.set_fact:
        __molecule_instance:
          instance: "{{ hardened_platform }}"
          address: "{{ hostvars[inventory_hostname].ansible_host | default('') }}"
          user: "{{ __molecule_host.ansible_user
            | default(lookup('ansible.builtin.config', 'DEFAULT_REMOTE_USER'), true)
            | default(lookup('ansible.builtin.env', 'USER'), true) }}"
          port: "{{ __molecule_host.ansible_port
            | default(lookup('ansible.builtin.config', 'DEFAULT_REMOTE_PORT'), true) | default(22, true) }}"
          identity_file: "{{ molecule_ephemeral_directory }}/hardened_cloud_key"
      vars:
        __molecule_host: "{{ hostvars[inventory_hostname] }}"

- name: Tell Molecule how to reach the instances
  hosts: localhost
  gather_facts: false
  become: false
  tasks:
    - name: Write the instance configuration
      ansible.builtin.copy:
        dest: "{{ molecule_instance_config }}"
        content: "{{ groups.hardened_molecule | default([]) | map('extract', hostvars)
          | selectattr('__molecule_instance', 'defined') | map(attribute='__molecule_instance') | list | to_nice_yaml }}"
        mode: "0600"
