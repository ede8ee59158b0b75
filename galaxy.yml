---
namespace: hardened
name: cloud
version: 1.1.0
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
# The build does not read .gitignore. A `manifest` could list what to keep, but an install from git would need distlib.
build_ignore:
  - .*
  - "*/.*"
  - "*.env"
  - "*.json"
  - "*.key"
  - "*.log"
  - "*.pem"
  - "*.tar.gz"
  - "*clouds.yaml"
  - "*secure.yaml"
  - "*venv"
  - Makefile
  - build
  - demo
  - pyproject.toml
  - tests
