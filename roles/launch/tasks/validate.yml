---
- name: Check that the inventory file can be updated
  hardened.cloud.role_inventory_file:
    path: "{{ launch_inventory_file }}"
  check_mode: true
  when: __launch_keeps_file
  register: __launch_file_check

# Ansible checks a role's variables against its argument specification, but does not convert them.
- name: Read the variables, and check the host names
  hardened.cloud.role_settings:
    names: "{{ launch_names }}"
    groups: "{{ launch_groups }}"
    options: "{{ launch_options }}"
    inventory_groups: "{{ launch_inventory_groups }}"
    login: "{{ __launch_login }}"
    logins_of_hosts: "{{ __launch_planned.logins | default({}) }}"
    options_differ: "{{ __launch_planned is undefined and ansible_play_batch | length > 1
      and __launch_callers | map('extract', hostvars, ['__launch_wish', 'options'])
      | reject('eq', __launch_wish.options) | list | length > 0 }}"
    settings:
      provider: "{{ launch_provider }}"
      state: "{{ launch_state }}"
      wait_for: "{{ launch_wait_for }}"
      adds_hosts: "{{ __launch_adds_hosts }}"
      keeps_file: "{{ __launch_keeps_file }}"
  register: __launch_settings

- name: Check the SSH settings and the key
  hardened.cloud.wait_for_login: # noqa: args[module]
    timeout: 300
    _role_checks_settings: true
    _role_settings: "{{ __launch_settings }}"
  when: __launch_waits
  register: __launch_login_check

- name: Check the other variables
  ansible.builtin.set_fact:
    # With launch_play_hosts, a mistake of one host is no reason to refuse the others.
    __launch_mistakes: "{{ __launch_found | rejectattr('name') | list if __launch_planned is defined
      else __launch_found }}"
    __launch_set_aside: "{{ __launch_set_aside + __launch_found | hardened.cloud.role_host_mistakes }}"
    # Later steps set these, unless they are skipped. An earlier use of the role may have left values in them.
    __launch_keys: {}
    __launch_provision: {skipped: true}
    __launch_to_undo: []
    __launch_rollbacks: []
    __launch_note: ""
  vars:
    __launch_found: "{{ [{'name': none}] | product(__launch_settings.mistakes
      + __launch_login_check.mistakes | default([]) + __launch_file_check.mistakes | default([])
      + __launch_rules | selectattr('broken') | map(attribute='error') | list) | map('combine') | unique | list }}"
    __launch_rules:
      - broken: "{{ __launch_differing_hosts | length > 0 }}"
        error:
          message: >-
            The role runs once for all hosts of the play, but {{ __launch_differing_hosts | length }} of them ask for
            other instances than {{ inventory_hostname }} does, such as {{ __launch_differing_hosts[:6] | join(', ') }}.
          hint: "Give all hosts the same names and location, or set launch_play_hosts: true for all of them."
      - broken: "{{ __launch_planned.has_names | default(false) }}"
        error:
          message: launch_play_hosts cannot be combined with launch_names or launch_groups.
          hint: Leave both unset. The play's hosts are the names, and launch_group gives each its group.
      - broken: "{{ __launch_misplaced_options | length > 0 }}"
        error:
          message: launch_options cannot hold {{ __launch_misplaced_options | join(', ') }}.
          hint: Use launch_names, launch_groups, launch_state and launch_on_failure for these.
      - broken: "{{ 'confirmed_ready' in __launch_settings.option_names }}"
        error:
          message: launch_options cannot hold confirmed_ready.
          hint: The role confirms each batch itself, once the batch has passed launch_wait_for.
      - broken: "{{ __launch_keeps_file and __launch_file_extension not in __launch_yaml_extensions }}"
        error:
          message: Ansible would not read launch_inventory_file as YAML.
          hint: End its name in .yml.
      - broken: "{{ __launch_waits and __launch_settings.wait_option in ['false', 'no', 'off', 'n', 'f', '0'] }}"
        error:
          message: "With wait: false in launch_options, there is no host to wait for."
          hint: "Remove that option, or set launch_wait_for: none."
      - broken: "{{ __launch_waits and launch_wait_timeout | int < 1 }}"
        error:
          message: launch_wait_timeout must be at least 1 second.
      - broken: "{{ __launch_adds_hosts and __launch_host_vars is not mapping }}"
        error:
          message: launch_host_vars is text, not a mapping.
          hint: With -e, give it inside a JSON object.
      - broken: "{{ __launch_adds_hosts and __launch_invalid_variables | length > 0 }}"
        error:
          message: launch_host_vars cannot hold {{ __launch_invalid_variables | join(', ') }}.
          hint: Use letters, digits and '_' in a variable's name, and none of name, hostname, groups and groupname.
      - broken: "{{ __launch_adds_hosts and __launch_connection_variables | length > 0 }}"
        error:
          message: launch_host_vars cannot hold {{ __launch_connection_variables | join(', ') }}.
          hint: Use launch_address or launch_ssh_common_args, so that the role logs in the same way as later plays.
      - broken: "{{ __launch_adds_hosts and __launch_invalid_groups | length > 0 }}"
        error:
          message: "launch_inventory_groups holds invalid group names: {{ __launch_invalid_groups | join(', ') }}."
          hint: Use letters, digits and '_'.

    __launch_differing_hosts: "{{ [] if __launch_planned is defined else __launch_callers | map('extract', hostvars)
      | rejectattr('__launch_request', 'eq', __launch_request) | map(attribute='inventory_hostname') | list }}"
    __launch_misplaced_options: "{{ __launch_settings.option_names
      | intersect(['names', 'name', 'instance_names', 'label', 'groups', 'state', 'on_failure']) | sort }}"
    __launch_file_extension: "{{ launch_inventory_file | trim | splitext | last }}"
    __launch_yaml_extensions: "{{ [''] + lookup('ansible.builtin.config', 'YAML_FILENAME_EXTENSIONS') }}"
    __launch_variables: "{{ __launch_host_vars | map('string') | list if __launch_host_vars is mapping else [] }}"
    __launch_invalid_variables: "{{ __launch_variables | reject('match', '[A-Za-z_][A-Za-z0-9_]*$') | list
      + __launch_variables | intersect(['name', 'hostname', 'groups', 'groupname']) }}"
    __launch_connection_variables: "{{ __launch_variables
      | intersect(['ansible_host', 'ansible_ssh_host', 'ansible_ssh_common_args']) }}"
    __launch_invalid_groups: '{{ __launch_settings.common_groups | reject("match", "\w[\w.-]*$") | list }}'
