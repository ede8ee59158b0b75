---
__launch_adds_hosts: "{{ launch_state in ['present', 'started', 'restarted', 'replaced'] }}"
__launch_waits: "{{ __launch_adds_hosts and launch_wait_for != 'none' }}"
__launch_keeps_file: "{{ launch_inventory_file | default('', true) | trim != '' }}"
__launch_host_vars: "{{ launch_host_vars | default({}, true) }}"
__launch_state_options: {state: "{{ launch_state }}", on_failure: "{{ launch_on_failure }}"}
