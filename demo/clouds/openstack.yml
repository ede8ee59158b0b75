---
launch_provider: openstack
launch_user: "{{ lookup('env', 'LAB_SSH_USER') }}"
machine:
  image: cirros
  flavor: performance1-1
  network: private
  auto_ip: true
  # Preflight would see that the quota is short, and refuse before any write. The demo wants a failure halfway.
  preflight: false
