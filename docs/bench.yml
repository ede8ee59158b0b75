# Written by `make bench`: the latest result of each row of figures.md, by row and cloud.
# Times and requests are medians. The other figures are those of the worst run. `cloud_seconds` is the simulator's wait.
# A profile lists the requests of our median run, in seconds from the start of ansible-playbook.
rerun:
  gce:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.98
      fastest: 1.67
      slowest: 2.12
      requests: 9
      cpu_seconds: 1.74
      megabytes: 119
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.39
      fastest: 1.07
      slowest: 1.92
      requests: 0
      cpu_seconds: 1.32
      megabytes: 71
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.82
      fastest: 1.81
      slowest: 1.84
      requests: 11
      cpu_seconds: 1.48
      megabytes: 114
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 0.98
      fastest: 0.96
      slowest: 0.98
      requests: 0
      cpu_seconds: 0.97
      megabytes: 83
      throttled_reads: 0
      refused_writes: 0
    profile: |2
        first    last  count
         1.29    1.29      1 200 GET /identity/v3
         1.34    1.34      1 201 POST /identity/v3/auth/tokens
         1.39    1.39      1 200 GET /compute/v2.1/
         1.45    1.45      1 200 GET /network/v2.0/networks
         1.45    1.45      1 200 GET /compute/v2.1/flavors/detail
         1.45    1.45      1 200 GET /image/v2/images
         1.50    1.50      1 200 GET /network/v2.0/security-groups
         1.50    1.50      1 200 GET /compute/v2.1/servers/detail
         1.56    1.56      1 200 GET /network/v2.0/ports
         1.62    1.62      1 200 GET /network/v2.0/floatingips
         1.62    1.62      1 200 GET /volume/v3/volumes/detail
         1.82 s to the end, with 1.48 s of CPU

      Busy time under py-spy, in another run
         0.43 s  Ansible: its start and the rest
         0.34 s  the module: Python's start, and imports
         0.21 s  the module: loading the SDK
         0.08 s  the module: its work
         0.02 s  Ansible: packing the module
  linode:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.49
      fastest: 1.44
      slowest: 1.57
      requests: 7
      cpu_seconds: 1.34
      megabytes: 102
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.0
      fastest: 0.98
      slowest: 1.1
      requests: 0
      cpu_seconds: 1.0
      megabytes: 83
      throttled_reads: 0
      refused_writes: 0
launch:
  gce:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 33.8
      fastest: 33.54
      slowest: 34.4
      requests: 140
      cpu_seconds: 3.59
      megabytes: 118
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.39
      fastest: 1.07
      slowest: 1.92
      requests: 0
      cpu_seconds: 1.32
      megabytes: 71
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 30
    profile: |2
        first    last  count
         2.20    2.20      1 200 GET /machineTypes/e2-small
         2.20    2.20      1 200 GET /global/images/family/debian-12
         2.20    2.20      1 200 GET /global/networks/default
         2.28   33.38     41 200 GET /instances
         2.28    2.28      1 200 GET /global/firewalls
         2.34    2.34      1 200 GET /addresses
         2.36    2.36      1 200 GET /disks
         2.43    2.43      1 200 GET /aggregated/instances
         2.43    2.43      1 200 GET /
         2.49    2.49      1 200 GET /regions/us-central1
         2.55    2.73     50 200 POST /instances
         2.78   33.25     40 200 GET /operations
        33.80 s to the end, with 3.59 s of CPU
  openstack:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 35.03
      fastest: 33.84
      slowest: 35.1
      requests: 199
      cpu_seconds: 3.7
      megabytes: 111
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 0.98
      fastest: 0.96
      slowest: 0.98
      requests: 0
      cpu_seconds: 0.97
      megabytes: 83
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 30
    profile: |2
        first    last  count
         2.71    2.71      1 200 GET /identity/v3
         2.76    2.76      1 201 POST /identity/v3/auth/tokens
         2.82    2.82      1 200 GET /compute/v2.1/
         2.88    2.88      1 200 GET /network/v2.0/networks
         2.88    2.88      1 200 GET /compute/v2.1/flavors/detail
         2.88    2.88      1 200 GET /image/v2/images
         2.94   34.26     42 200 GET /compute/v2.1/servers/detail
         2.94    2.94      1 200 GET /network/v2.0/security-groups
         2.99    2.99      1 200 GET /compute/v2.1/servers
         3.05   34.33     42 200 GET /network/v2.0/floatingips
         3.05    3.05      1 200 GET /volume/v3/volumes/detail
         3.11    3.11      1 200 GET /network/v2.0/subnets
         3.17    3.17      1 200 GET /network/v2.0/routers
         3.17   33.82      2 200 GET /network/v2.0/ports
         3.25    3.25      1 200 GET /compute/v2.1/limits
         3.25    3.25      1 200 GET /network/v2.0/quotas/ID/details
         3.32    3.52     50 202 POST /compute/v2.1/servers
        33.98   34.19     50 201 POST /network/v2.0/floatingips
        35.03 s to the end, with 3.82 s of CPU
  linode:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 33.91
      fastest: 33.73
      slowest: 34.04
      requests: 69
      cpu_seconds: 2.69
      megabytes: 96
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.0
      fastest: 0.98
      slowest: 1.1
      requests: 0
      cpu_seconds: 1.0
      megabytes: 83
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 30
    profile: |2
        first    last  count
         2.18    2.18      1 200 GET /v4/images/linode/debian12
         2.18    2.18      1 200 GET /v4/linode/types/g6-nanode-1
         2.26    2.26      1 200 GET /v4/networking/firewalls
         2.27   20.81      3 200 GET /v4/vpcs/ips
         2.27   33.58     34 200 GET /v4/linode/instances
         2.32    2.32      1 200 GET /v4/volumes
         2.32    2.32      1 200 GET /v4beta/networking/ips
         2.39    2.39      1 200 GET /v4/account/settings
         2.39    2.39      1 200 GET /v4/networking/firewalls/settings
         2.39    2.39      1 200 GET /v4/regions/us-east
         2.44    2.44      1 200 GET /v4/regions/us-east/availability
         2.56    2.65     20 200 POST /v4/linode/instances
         2.77   19.69      3 200 GET /v4/account/events
        33.91 s to the end, with 2.67 s of CPU
role:
  gce:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 40.26
      fastest: 40.26
      slowest: 40.26
      requests: 155
      cpu_seconds: 9.29
      megabytes: 139
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.39
      fastest: 1.07
      slowest: 1.92
      requests: 0
      cpu_seconds: 1.32
      megabytes: 71
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 30
    profile: |2
        first    last  count
         4.36    4.36      1 200 GET /global/images/family/debian-12
         4.37    4.37      1 200 GET /machineTypes/e2-small
         4.37    4.37      1 200 GET /global/networks/default
         4.44   35.83     42 200 GET /instances
         4.44   35.93      4 200 GET /global/firewalls
         4.51    4.51      1 404 GET /global/firewalls/hardened-cloud-default-gikkjdk2qayejwc3
         4.52    4.52      1 200 GET /addresses
         4.53    4.53      1 200 GET /disks
         4.59   36.04      4 200 GET /aggregated/instances
         4.66    4.71      2 200 GET /
         4.77    4.77      1 200 GET /regions/us-central1
         4.89    4.89      1 200 POST /global/firewalls
         4.95    4.95      1 200 GET /global/operations/ID
         5.13   35.99      2 200 GET /global/firewalls/hardened-cloud-default-gikkjdk2qayejwc3
         5.13   35.99      2 404 GET /global/firewalls/hardened-cloud-default-gikkjdk2qayejwc3-1
         5.25    5.49     50 200 POST /instances
         5.56   35.77     40 200 GET /operations
        40.26 s to the end, with 9.29 s of CPU
  openstack:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 41.19
      fastest: 41.19
      slowest: 41.19
      requests: 286
      cpu_seconds: 9.92
      megabytes: 133
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 0.98
      fastest: 0.96
      slowest: 0.98
      requests: 0
      cpu_seconds: 0.97
      megabytes: 83
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 30
    profile: |2
        first    last  count
         4.15    4.15      1 200 GET /identity/v3
         4.21    4.21      1 201 POST /identity/v3/auth/tokens
         4.27    4.27      1 200 GET /compute/v2.1/
         4.33    4.33      1 200 GET /network/v2.0/networks
         4.33    4.33      1 200 GET /image/v2/images
         4.33    4.33      1 200 GET /compute/v2.1/flavors/detail
         4.39   36.63     53 200 GET /compute/v2.1/servers/detail
         4.40   36.47     13 200 GET /compute/v2.1/os-keypairs
         4.40   36.47     13 200 GET /network/v2.0/security-groups
         4.45   36.69     14 200 GET /compute/v2.1/servers
         4.50   36.37     40 200 GET /network/v2.0/floatingips
         4.51    4.51      1 200 GET /volume/v3/volumes/detail
         4.67    4.67      1 200 GET /network/v2.0/subnets
         4.74    4.74      1 200 GET /network/v2.0/routers
         4.74   36.52     14 200 GET /network/v2.0/ports
         4.80    4.80      1 200 GET /compute/v2.1/limits
         4.81    4.81      1 200 GET /network/v2.0/quotas/ID/details
         4.88    4.88      1 201 POST /network/v2.0/security-groups
         4.88    4.88      1 201 POST /compute/v2.1/os-keypairs
         5.15   36.58     13 200 GET /network/v2.0/security-groups/ID
         5.15   36.58     12 200 GET /compute/v2.1/os-keypairs/default-key-wyo3ftp7z6
         5.33    5.52     50 202 POST /compute/v2.1/servers
         5.40    5.40      1 201 POST /network/v2.0/security-group-rules
        36.08   36.25     50 201 POST /network/v2.0/floatingips
        41.19 s to the end, with 9.92 s of CPU
  linode:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 39.95
      fastest: 39.95
      slowest: 39.95
      requests: 78
      cpu_seconds: 6.89
      megabytes: 117
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.0
      fastest: 0.98
      slowest: 1.1
      requests: 0
      cpu_seconds: 1.0
      megabytes: 83
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 30
    profile: |2
        first    last  count
         5.97    5.97      1 200 GET /v4/linode/types/g6-nanode-1
         5.97    5.97      1 200 GET /v4/images/linode/debian12
         6.05   37.01     37 200 GET /v4/linode/instances
         6.06   36.90      3 200 GET /v4/networking/firewalls
         6.06   25.09      3 200 GET /v4/vpcs/ips
         6.12    6.12      1 200 GET /v4/volumes
         6.12    6.12      1 200 GET /v4beta/networking/ips
         6.23    6.23      1 200 GET /v4/account/settings
         6.23    6.23      1 200 GET /v4/networking/firewalls/settings
         6.24    6.24      1 200 GET /v4/regions/us-east
         6.29    6.29      1 200 GET /v4/regions/us-east/availability
         6.41    6.41      1 200 POST /v4/networking/firewalls
         6.57   36.95      3 200 GET /v4/networking/firewalls/ID
         6.70    6.76     20 200 POST /v4/linode/instances
         6.95   23.97      3 200 GET /v4/account/events
        39.95 s to the end, with 6.89 s of CPU
teardown:
  gce:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 2.25
      fastest: 2.15
      slowest: 2.59
      requests: 109
      cpu_seconds: 1.67
      megabytes: 121
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.39
      fastest: 1.07
      slowest: 1.92
      requests: 0
      cpu_seconds: 1.32
      megabytes: 71
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 6.02
      fastest: 6.01
      slowest: 6.05
      requests: 230
      cpu_seconds: 1.97
      megabytes: 118
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 0.98
      fastest: 0.96
      slowest: 0.98
      requests: 0
      cpu_seconds: 0.97
      megabytes: 83
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 3.0
    profile: |2
        first    last  count
         1.30    1.30      1 200 GET /identity/v3
         1.35    1.35      1 201 POST /identity/v3/auth/tokens
         1.40    1.40      1 200 GET /compute/v2.1/
         1.46    1.46      1 200 GET /network/v2.0/networks
         1.51    5.81      8 200 GET /compute/v2.1/servers/detail
         1.51    1.51      1 200 GET /network/v2.0/security-groups
         1.51    1.51      1 200 GET /compute/v2.1/os-keypairs
         1.57    5.86      8 200 GET /network/v2.0/floatingips
         1.57    5.86      8 200 GET /volume/v3/volumes/detail
         1.64    1.96     50 200 GET /compute/v2.1/servers/ID
         1.69    2.01     50 204 DELETE /compute/v2.1/servers/ID
         5.39    5.70     50 200 GET /network/v2.0/floatingips/ID
         5.44    5.76     50 204 DELETE /network/v2.0/floatingips/ID
         6.02 s to the end, with 1.90 s of CPU

      Busy time under py-spy, in another run
         0.78 s  Ansible: its start and the rest
         0.68 s  the module: its work
         0.17 s  the module: loading the SDK
         0.16 s  the module: Python's start, and imports
         0.06 s  Ansible: packing the module
  linode:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.98
      fastest: 1.93
      slowest: 1.98
      requests: 108
      cpu_seconds: 1.55
      megabytes: 102
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.0
      fastest: 0.98
      slowest: 1.1
      requests: 0
      cpu_seconds: 1.0
      megabytes: 83
      throttled_reads: 0
      refused_writes: 0
large-rerun:
  gce:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 20.6
      fastest: 20.6
      slowest: 20.6
      requests: 46
      cpu_seconds: 14.37
      megabytes: 257
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 4.06
      fastest: 4.06
      slowest: 4.06
      requests: 10
      cpu_seconds: 2.62
      megabytes: 131
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 15.13
      fastest: 15.13
      slowest: 15.13
      requests: 219
      cpu_seconds: 13.69
      megabytes: 245
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 2.79
      fastest: 2.79
      slowest: 2.79
      requests: 30
      cpu_seconds: 2.35
      megabytes: 128
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 12.0
      fastest: 12.0
      slowest: 12.0
      requests: 28
      cpu_seconds: 10.77
      megabytes: 198
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 2.33
      fastest: 2.33
      slowest: 2.33
      requests: 10
      cpu_seconds: 2.03
      megabytes: 112
      throttled_reads: 0
      refused_writes: 0
large-check:
  gce:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 17.21
      fastest: 17.21
      slowest: 17.21
      requests: 50
      cpu_seconds: 14.55
      megabytes: 283
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 3.65
      fastest: 3.65
      slowest: 3.65
      requests: 14
      cpu_seconds: 2.56
      megabytes: 131
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 15.96
      fastest: 15.96
      slowest: 15.96
      requests: 223
      cpu_seconds: 14.41
      megabytes: 267
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 3.03
      fastest: 3.03
      slowest: 3.03
      requests: 34
      cpu_seconds: 2.43
      megabytes: 127
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 13.35
      fastest: 13.35
      slowest: 13.35
      requests: 34
      cpu_seconds: 11.81
      megabytes: 219
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 2.72
      fastest: 2.72
      slowest: 2.72
      requests: 16
      cpu_seconds: 2.12
      megabytes: 115
      throttled_reads: 0
      refused_writes: 0
roll:
  gce:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 227.35
      fastest: 227.35
      slowest: 227.35
      requests: 3189
      cpu_seconds: 15.19
      megabytes: 119
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 231.94
      fastest: 231.94
      slowest: 231.94
      requests: 1184
      cpu_seconds: 12.62
      megabytes: 117
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 133.14
      fastest: 133.14
      slowest: 133.14
      requests: 2511
      cpu_seconds: 10.54
      megabytes: 111
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 136.9
      fastest: 136.9
      slowest: 136.9
      requests: 801
      cpu_seconds: 9.26
      megabytes: 109
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 151.84
      fastest: 151.84
      slowest: 151.84
      requests: 2179
      cpu_seconds: 9.96
      megabytes: 99
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 137.75
      fastest: 137.75
      slowest: 137.75
      requests: 652
      cpu_seconds: 8.01
      megabytes: 97
      throttled_reads: 0
      refused_writes: 0
deployment:
  gce:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 2.22
      fastest: 2.15
      slowest: 3.47
      requests: 108
      cpu_seconds: 1.64
      megabytes: 121
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 2.25
      fastest: 2.15
      slowest: 2.59
      requests: 109
      cpu_seconds: 1.67
      megabytes: 121
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 6.29
      fastest: 6.23
      slowest: 6.35
      requests: 231
      cpu_seconds: 2.07
      megabytes: 115
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 6.02
      fastest: 6.01
      slowest: 6.05
      requests: 230
      cpu_seconds: 1.97
      megabytes: 118
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 2.11
      fastest: 2.07
      slowest: 2.14
      requests: 109
      cpu_seconds: 1.59
      megabytes: 101
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.98
      fastest: 1.93
      slowest: 1.98
      requests: 108
      cpu_seconds: 1.55
      megabytes: 102
      throttled_reads: 0
      refused_writes: 0
fallback:
  gce:
    setting:
      commit: 4363e9e
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 63.87
      fastest: 63.87
      slowest: 63.87
      requests: 529
      cpu_seconds: 5.68
      megabytes: 132
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 32.4
      fastest: 32.38
      slowest: 32.47
      requests: 142
      cpu_seconds: 3.31
      megabytes: 124
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 30
  openstack:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 44.52
      fastest: 44.52
      slowest: 44.52
      requests: 441
      cpu_seconds: 4.82
      megabytes: 111
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 35.03
      fastest: 33.84
      slowest: 35.1
      requests: 199
      cpu_seconds: 3.7
      megabytes: 111
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 3.0
  linode:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 65.74
      fastest: 65.74
      slowest: 65.74
      requests: 271
      cpu_seconds: 4.4
      megabytes: 99
      throttled_reads: 0
      refused_writes: 1
    baseline:
      runs: 1
      seconds: 64.7
      fastest: 64.7
      slowest: 64.7
      requests: 140
      cpu_seconds: 4.15
      megabytes: 98
      throttled_reads: 0
      refused_writes: 0
one:
  gce:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 33.8
      fastest: 33.54
      slowest: 34.4
      requests: 140
      cpu_seconds: 3.59
      megabytes: 118
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 34.28
      fastest: 34.28
      slowest: 34.28
      requests: 93
      cpu_seconds: 2.95
      megabytes: 115
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 35.03
      fastest: 33.84
      slowest: 35.1
      requests: 199
      cpu_seconds: 3.7
      megabytes: 111
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 34.3
      fastest: 34.3
      slowest: 34.3
      requests: 103
      cpu_seconds: 2.88
      megabytes: 107
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 33.91
      fastest: 33.73
      slowest: 34.04
      requests: 69
      cpu_seconds: 2.69
      megabytes: 96
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 33.59
      fastest: 33.59
      slowest: 33.59
      requests: 49
      cpu_seconds: 2.5
      megabytes: 95
      throttled_reads: 0
      refused_writes: 0
floor:
  gce:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 33.8
      fastest: 33.54
      slowest: 34.4
      requests: 140
      cpu_seconds: 3.59
      megabytes: 118
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 30
  openstack:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 35.03
      fastest: 33.84
      slowest: 35.1
      requests: 199
      cpu_seconds: 3.7
      megabytes: 111
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 30
  linode:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 64.7
      fastest: 64.7
      slowest: 64.7
      requests: 140
      cpu_seconds: 4.15
      megabytes: 98
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 60
login:
  gce:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 40.26
      fastest: 40.26
      slowest: 40.26
      requests: 155
      cpu_seconds: 9.29
      megabytes: 139
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 35.94
      fastest: 35.94
      slowest: 35.94
      requests: 106
      cpu_seconds: 4.51
      megabytes: 137
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 41.19
      fastest: 41.19
      slowest: 41.19
      requests: 286
      cpu_seconds: 9.92
      megabytes: 133
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 38.96
      fastest: 38.96
      slowest: 38.96
      requests: 183
      cpu_seconds: 5.44
      megabytes: 129
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 39.95
      fastest: 39.95
      slowest: 39.95
      requests: 78
      cpu_seconds: 6.89
      megabytes: 117
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 36.36
      fastest: 36.36
      slowest: 36.36
      requests: 58
      cpu_seconds: 4.79
      megabytes: 116
      throttled_reads: 0
      refused_writes: 0
refusal:
  gce:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.37
      fastest: 1.2
      slowest: 1.44
      requests: 0
      cpu_seconds: 1.35
      megabytes: 82
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.39
      fastest: 1.07
      slowest: 1.92
      requests: 0
      cpu_seconds: 1.32
      megabytes: 71
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.09
      fastest: 1.09
      slowest: 1.11
      requests: 0
      cpu_seconds: 1.1
      megabytes: 84
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 0.98
      fastest: 0.96
      slowest: 0.98
      requests: 0
      cpu_seconds: 0.97
      megabytes: 83
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.11
      fastest: 1.09
      slowest: 1.12
      requests: 0
      cpu_seconds: 1.12
      megabytes: 81
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.0
      fastest: 0.98
      slowest: 1.1
      requests: 0
      cpu_seconds: 1.0
      megabytes: 83
      throttled_reads: 0
      refused_writes: 0
thousand:
  gce:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 37.95
      fastest: 37.95
      slowest: 37.95
      requests: 1120
      cpu_seconds: 15.48
      megabytes: 160
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 32.58
      fastest: 32.58
      slowest: 32.58
      requests: 190
      cpu_seconds: 4.24
      megabytes: 125
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 41.3
      fastest: 41.3
      slowest: 41.3
      requests: 2119
      cpu_seconds: 17.53
      megabytes: 163
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 33.52
      fastest: 33.52
      slowest: 33.52
      requests: 299
      cpu_seconds: 4.56
      megabytes: 114
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 797.12
      fastest: 797.12
      slowest: 797.12
      requests: 2073
      cpu_seconds: 41.16
      megabytes: 145
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 95.37
      fastest: 95.37
      slowest: 95.37
      requests: 231
      cpu_seconds: 5.64
      megabytes: 100
      throttled_reads: 0
      refused_writes: 0
crowd:
  gce:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.81
      fastest: 1.63
      slowest: 1.94
      requests: 9
      cpu_seconds: 1.59
      megabytes: 117
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.78
      fastest: 1.65
      slowest: 1.92
      requests: 9
      cpu_seconds: 1.56
      megabytes: 116
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.78
      fastest: 1.77
      slowest: 1.82
      requests: 11
      cpu_seconds: 1.42
      megabytes: 111
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.79
      fastest: 1.74
      slowest: 1.79
      requests: 11
      cpu_seconds: 1.45
      megabytes: 112
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.5
      fastest: 1.46
      slowest: 1.58
      requests: 9
      cpu_seconds: 1.3
      megabytes: 99
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.52
      fastest: 1.49
      slowest: 1.6
      requests: 9
      cpu_seconds: 1.33
      megabytes: 99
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
cold:
  gce:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.84
      fastest: 1.84
      slowest: 2.21
      requests: 9
      cpu_seconds: 1.65
      megabytes: 120
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.98
      fastest: 1.67
      slowest: 2.12
      requests: 9
      cpu_seconds: 1.74
      megabytes: 119
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 2.05
      fastest: 1.93
      slowest: 2.1
      requests: 11
      cpu_seconds: 1.72
      megabytes: 115
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.82
      fastest: 1.81
      slowest: 1.84
      requests: 11
      cpu_seconds: 1.48
      megabytes: 114
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.61
      fastest: 1.61
      slowest: 1.68
      requests: 7
      cpu_seconds: 1.48
      megabytes: 100
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.49
      fastest: 1.44
      slowest: 1.57
      requests: 7
      cpu_seconds: 1.34
      megabytes: 102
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
commit-launch:
  gce:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      other_commit: 9f66110
    ours:
      runs: 3
      seconds: 33.8
      fastest: 33.54
      slowest: 34.4
      requests: 140
      cpu_seconds: 3.59
      megabytes: 118
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 35.89
      fastest: 35.89
      slowest: 35.89
      requests: 118
      cpu_seconds: 3.45
      megabytes: 127
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      other_commit: 9f66110
    ours:
      runs: 3
      seconds: 35.03
      fastest: 33.84
      slowest: 35.1
      requests: 199
      cpu_seconds: 3.7
      megabytes: 111
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 35.36
      fastest: 35.36
      slowest: 35.36
      requests: 176
      cpu_seconds: 3.42
      megabytes: 119
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      other_commit: 9f66110
    ours:
      runs: 1
      seconds: 64.7
      fastest: 64.7
      slowest: 64.7
      requests: 140
      cpu_seconds: 4.15
      megabytes: 98
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 65.12
      fastest: 65.12
      slowest: 65.12
      requests: 139
      cpu_seconds: 4.07
      megabytes: 108
      throttled_reads: 0
      refused_writes: 0
commit-rerun:
  gce:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      other_commit: 9f66110
    ours:
      runs: 3
      seconds: 1.98
      fastest: 1.67
      slowest: 2.12
      requests: 9
      cpu_seconds: 1.74
      megabytes: 119
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 2.03
      fastest: 2.03
      slowest: 2.3
      requests: 8
      cpu_seconds: 1.83
      megabytes: 129
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      other_commit: 9f66110
    ours:
      runs: 3
      seconds: 1.82
      fastest: 1.81
      slowest: 1.84
      requests: 11
      cpu_seconds: 1.48
      megabytes: 114
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 2.04
      fastest: 2.01
      slowest: 2.09
      requests: 10
      cpu_seconds: 1.71
      megabytes: 125
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: aaac05a
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      other_commit: 9f66110
    ours:
      runs: 3
      seconds: 1.49
      fastest: 1.44
      slowest: 1.57
      requests: 7
      cpu_seconds: 1.34
      megabytes: 102
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.77
      fastest: 1.75
      slowest: 1.81
      requests: 6
      cpu_seconds: 1.63
      megabytes: 111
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
