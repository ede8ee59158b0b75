---
__launch_adds_hosts: "{{ launch_state in ['present', 'started', 'restarted', 'replaced'] }}"
__launch_waits: "{{ __launch_adds_hosts and launch_wait_for != 'none' }}"
__launch_keeps_file: "{{ launch_inventory_file | default('', true) | trim != '' }}"
__launch_host_vars: "{{ launch_host_vars | default({}, true) }}"
__launch_state_options: {state: "{{ launch_state }}", on_failure: "{{ launch_on_failure }}"}
__launch_for_action:
  provider: "{{ launch_provider }}"
  play_hosts: "{{ launch_play_hosts | bool }}"
  authorized: "{{ __launch_keys.authorized | default({}) }}"
__launch_login:
  address: "{{ launch_address }}"
  authorize_key: "{{ launch_authorize_key }}"
  ssh:
    user: "{{ launch_user }}"
    port: "{{ launch_ssh_port }}"
    private_key_file: "{{ launch_private_key_file }}"
    ssh_common_args: "{{ launch_ssh_common_args }}"
    known_hosts_file: "{{ launch_known_hosts_file }}"
# The hosts that use the role now. A condition on the role may leave some of the play's hosts out.
__launch_callers: "{{ ansible_play_batch | map('extract', hostvars) | selectattr('__launch_request', 'defined')
  | selectattr('__launch_request') | map(attribute='inventory_hostname') | list }}"
