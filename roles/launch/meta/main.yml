---
galaxy_info:
  author: hardened.cloud contributors
  description: From names to hosts that Ansible can log in to, on GCE, OpenStack and Linode
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  galaxy_tags: [cloud, gce, linode, openstack]
allow_duplicates: true
dependencies: []
