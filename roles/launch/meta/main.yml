---
galaxy_info:
  author: hardened.cloud contributors
  description: Launch instances on GCE, OpenStack or Linode, and add them to the inventory
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  galaxy_tags: [cloud, gce, linode, openstack]
allow_duplicates: true
dependencies: []
