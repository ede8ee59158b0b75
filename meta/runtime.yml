---
requires_ansible: ">=2.16.0"
action_groups:
  gce:
    - gce_instance
    - gce_instance_info
  linode:
    - linode_instance
    - linode_instance_info
  openstack:
    - openstack_server
    - openstack_server_info
