---
launch_provider: openstack
launch_options:
  image: cirros
  flavor: performance1-1
  network: private
  key_name: my lab key
  auto_ip: true
  # Preflight would see that the quota is short, and refuse before any write. The demo wants a failure halfway.
  preflight: false
