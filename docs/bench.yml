# Written by `make bench`: the latest result of each row of figures.md, by row and cloud.
# Times and requests are medians. The other figures are those of the worst run. `cloud_seconds` is the simulator's wait.
# A profile lists the requests of our median run, in seconds from the start of ansible-playbook.
one:
  gce:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 34.55
      fastest: 33.56
      slowest: 35.24
      requests: 118
      cpu_seconds: 4.5
      megabytes: 129
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 34.9
      fastest: 34.62
      slowest: 35.37
      requests: 71
      cpu_seconds: 4.0
      megabytes: 129
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 34.29
      fastest: 34.2
      slowest: 35.19
      requests: 176
      cpu_seconds: 4.3
      megabytes: 121
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 34.46
      fastest: 34.46
      slowest: 35.17
      requests: 80
      cpu_seconds: 4.0
      megabytes: 120
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 34.34
      fastest: 33.67
      slowest: 35.67
      requests: 68
      cpu_seconds: 4.0
      megabytes: 110
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 34.09
      fastest: 33.72
      slowest: 35.51
      requests: 48
      cpu_seconds: 3.9
      megabytes: 109
      throttled_reads: 0
      refused_writes: 0
floor:
  gce:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 34.55
      fastest: 33.56
      slowest: 35.24
      requests: 118
      cpu_seconds: 4.5
      megabytes: 129
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 30
  openstack:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 34.29
      fastest: 34.2
      slowest: 35.19
      requests: 176
      cpu_seconds: 4.3
      megabytes: 121
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 30
  linode:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 65.53
      fastest: 65.15
      slowest: 65.62
      requests: 139
      cpu_seconds: 5.3
      megabytes: 110
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 60
login:
  gce:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 36.39
      fastest: 35.61
      slowest: 36.67
      requests: 118
      cpu_seconds: 6.5
      megabytes: 149
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 35.66
      fastest: 35.31
      slowest: 35.87
      requests: 71
      cpu_seconds: 4.9
      megabytes: 135
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 36.73
      fastest: 36.53
      slowest: 37.33
      requests: 176
      cpu_seconds: 6.7
      megabytes: 145
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 36.35
      fastest: 35.53
      slowest: 36.78
      requests: 80
      cpu_seconds: 5.3
      megabytes: 126
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 35.93
      fastest: 35.8
      slowest: 36.68
      requests: 68
      cpu_seconds: 5.5
      megabytes: 135
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 35.22
      fastest: 34.65
      slowest: 35.67
      requests: 48
      cpu_seconds: 4.8
      megabytes: 115
      throttled_reads: 0
      refused_writes: 0
refusal:
  gce:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.03
      fastest: 0.96
      slowest: 1.03
      requests: 0
      cpu_seconds: 1.0
      megabytes: 60
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.37
      fastest: 1.34
      slowest: 1.4
      requests: 0
      cpu_seconds: 1.4
      megabytes: 84
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 0.81
      fastest: 0.79
      slowest: 0.85
      requests: 0
      cpu_seconds: 0.8
      megabytes: 46
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.12
      fastest: 0.95
      slowest: 1.2
      requests: 0
      cpu_seconds: 1.1
      megabytes: 83
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.01
      fastest: 1.01
      slowest: 1.07
      requests: 0
      cpu_seconds: 1.0
      megabytes: 56
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.22
      fastest: 1.21
      slowest: 1.36
      requests: 0
      cpu_seconds: 1.2
      megabytes: 84
      throttled_reads: 0
      refused_writes: 0
thousand:
  gce:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 38.15
      fastest: 36.95
      slowest: 40.07
      requests: 1108
      cpu_seconds: 9.3
      megabytes: 154
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 35.13
      fastest: 35.09
      slowest: 35.17
      requests: 168
      cpu_seconds: 4.7
      megabytes: 129
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 40.23
      fastest: 39.27
      slowest: 41.33
      requests: 2108
      cpu_seconds: 12.1
      megabytes: 163
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 35.55
      fastest: 35.27
      slowest: 35.63
      requests: 276
      cpu_seconds: 5.1
      megabytes: 121
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 798.83
      fastest: 798.83
      slowest: 798.83
      requests: 2074
      cpu_seconds: 48.0
      megabytes: 133
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 96.06
      fastest: 95.1
      slowest: 96.26
      requests: 232
      cpu_seconds: 6.9
      megabytes: 110
      throttled_reads: 0
      refused_writes: 0
crowd:
  gce:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 2.36
      fastest: 2.23
      slowest: 2.82
      requests: 8
      cpu_seconds: 2.2
      megabytes: 133
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 2.55
      fastest: 2.15
      slowest: 2.6
      requests: 8
      cpu_seconds: 2.4
      megabytes: 133
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 2.47
      fastest: 2.3
      slowest: 2.61
      requests: 10
      cpu_seconds: 2.1
      megabytes: 125
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 2.46
      fastest: 2.28
      slowest: 2.5
      requests: 10
      cpu_seconds: 2.2
      megabytes: 125
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 2.47
      fastest: 2.33
      slowest: 2.52
      requests: 8
      cpu_seconds: 2.3
      megabytes: 114
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 2.6
      fastest: 2.44
      slowest: 2.71
      requests: 8
      cpu_seconds: 2.4
      megabytes: 113
      throttled_reads: 0
      refused_writes: 0
loop:
  gce:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: google.cloud.gcp_compute_instance 1.15.0
    ours:
      runs: 3
      seconds: 34.52
      fastest: 34.31
      slowest: 34.81
      requests: 80
      cpu_seconds: 4.0
      megabytes: 129
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 317.92
      fastest: 317.92
      slowest: 317.92
      requests: 320
      cpu_seconds: 19.5
      megabytes: 112
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: openstack.cloud.server 2.6.0
    ours:
      runs: 3
      seconds: 34.54
      fastest: 34.07
      slowest: 34.69
      requests: 98
      cpu_seconds: 4.0
      megabytes: 121
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 383.68
      fastest: 383.68
      slowest: 383.68
      requests: 330
      cpu_seconds: 25.6
      megabytes: 122
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 34.13
      fastest: 33.24
      slowest: 35.91
      requests: 58
      cpu_seconds: 4.1
      megabytes: 109
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 308.93
      fastest: 308.93
      slowest: 308.93
      requests: 310
      cpu_seconds: 1.4
      megabytes: 24
      throttled_reads: 0
      refused_writes: 0
async:
  gce:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: google.cloud.gcp_compute_instance 1.15.0
    ours:
      runs: 3
      seconds: 34.55
      fastest: 33.56
      slowest: 35.24
      requests: 118
      cpu_seconds: 4.5
      megabytes: 129
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 62.9
      fastest: 61.84
      slowest: 67.57
      requests: 1600
      cpu_seconds: 88.7
      megabytes: 2436
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: openstack.cloud.server 2.6.0
    ours:
      runs: 3
      seconds: 34.29
      fastest: 34.2
      slowest: 35.19
      requests: 176
      cpu_seconds: 4.3
      megabytes: 121
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 81.1
      fastest: 78.64
      slowest: 81.81
      requests: 1650
      cpu_seconds: 121.7
      megabytes: 2785
      throttled_reads: 0
      refused_writes: 0
teardown-peer:
  gce:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: google.cloud.gcp_compute_instance 1.15.0
    ours:
      runs: 3
      seconds: 3.03
      fastest: 2.68
      slowest: 3.09
      requests: 108
      cpu_seconds: 2.4
      megabytes: 134
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 51.6
      fastest: 48.97
      slowest: 51.9
      requests: 200
      cpu_seconds: 83.2
      megabytes: 360
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: openstack.cloud.server 2.6.0
    ours:
      runs: 3
      seconds: 6.35
      fastest: 6.06
      slowest: 6.39
      requests: 128
      cpu_seconds: 2.6
      megabytes: 128
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 64.04
      fastest: 62.73
      slowest: 69.3
      requests: 800
      cpu_seconds: 109.3
      megabytes: 619
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: community.general.linode_v4 14.0.1
    ours:
      runs: 3
      seconds: 2.82
      fastest: 2.68
      slowest: 2.83
      requests: 57
      cpu_seconds: 2.5
      megabytes: 114
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 50.78
      fastest: 49.13
      slowest: 55.23
      requests: 100
      cpu_seconds: 83.3
      megabytes: 295
      throttled_reads: 0
      refused_writes: 0
rerun-peer:
  gce:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: google.cloud.gcp_compute_instance 1.15.0
    ours:
      runs: 3
      seconds: 2.48
      fastest: 2.43
      slowest: 2.67
      requests: 8
      cpu_seconds: 2.3
      megabytes: 133
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 37.2
      fastest: 37.2
      slowest: 37.2
      requests: 50
      cpu_seconds: 34.2
      megabytes: 113
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: openstack.cloud.server 2.6.0
    ours:
      runs: 3
      seconds: 2.68
      fastest: 2.56
      slowest: 2.93
      requests: 10
      cpu_seconds: 2.4
      megabytes: 125
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 63.74
      fastest: 63.74
      slowest: 63.74
      requests: 300
      cpu_seconds: 51.3
      megabytes: 128
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: community.general.linode_v4 14.0.1
    ours:
      runs: 3
      seconds: 2.49
      fastest: 2.28
      slowest: 2.57
      requests: 6
      cpu_seconds: 2.4
      megabytes: 113
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 36.71
      fastest: 36.71
      slowest: 36.71
      requests: 50
      cpu_seconds: 34.3
      megabytes: 114
      throttled_reads: 0
      refused_writes: 0
teardown-script:
  linode:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 2.82
      fastest: 2.68
      slowest: 2.83
      requests: 57
      cpu_seconds: 2.5
      megabytes: 114
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 3.09
      fastest: 3.05
      slowest: 3.16
      requests: 51
      cpu_seconds: 0.5
      megabytes: 29
      throttled_reads: 0
      refused_writes: 0
real:
  real-openstack:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 25.31
      fastest: 23.47
      slowest: 25.45
      requests: 68
      cpu_seconds: 4.0
      megabytes: 124
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 24.8
      fastest: 19.21
      slowest: 25.53
      requests: 87
      cpu_seconds: 1.2
      megabytes: 39
      throttled_reads: 0
      refused_writes: 0
real-peer:
  real-openstack:
    setting:
      commit: 93cdefb
      date: '2026-12-25'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: openstack.cloud.server 2.6.0
    ours:
      runs: 3
      seconds: 25.31
      fastest: 23.47
      slowest: 25.45
      requests: 68
      cpu_seconds: 4.0
      megabytes: 124
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 50.49
      fastest: 50.49
      slowest: 50.49
      requests: 291
      cpu_seconds: 37.4
      megabytes: 653
      throttled_reads: 0
      refused_writes: 0
