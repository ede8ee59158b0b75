---
launch_provider: linode
machine:
  region: us-east
  type: g6-nanode-1
  image: linode/debian12
