---
namespace: hardened
name: cloud
version: 1.0.0
readme: README.md
authors:
  - hardened.cloud contributors
description: Launch many instances on GCE, OpenStack and Linode, and always know what exists
license:
  - GPL-3.0-or-later
tags:
  - cloud
  - gce
  - linode
  - openstack
repository: https://example.org/hardened.cloud
build_ignore:
  - .*
  - "*.tar.gz"
  - Makefile
  - build
  - pyproject.toml
  - tests
