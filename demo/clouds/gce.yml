---
launch_provider: gce
machine:
  zone: us-central1-a
  machine_type: e2-small
  image_family: debian-12
  image_project: debian-cloud
  public_ip: true
