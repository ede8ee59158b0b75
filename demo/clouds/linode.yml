---
launch_provider: linode
launch_options:
  region: us-east
  type: g6-nanode-1
  image: linode/debian12
  authorized_keys: "{{ lookup('file', lookup('env', 'LAB_SSH_KEY') ~ '.pub') }}"
