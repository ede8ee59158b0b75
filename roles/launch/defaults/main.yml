---
# meta/argument_specs.yml describes each variable. launch_provider has no default.
launch_options: {}
launch_names:
launch_groups:
launch_play_hosts: false
launch_group:
launch_state: present
launch_on_failure: keep

launch_wait_for: login
launch_wait_timeout: 300
launch_user:
launch_private_key_file:
launch_authorize_key: false
launch_ssh_port:
launch_ssh_common_args:
launch_known_hosts_file:

launch_address: auto
launch_inventory_groups: [launched]
launch_host_vars: {}
launch_inventory_file:
