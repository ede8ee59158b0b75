# Written by `make bench`: the latest result of each row of figures.md, by row and cloud.
# Times and requests are medians. The other figures are those of the worst run. `cloud_seconds` is the simulator's wait.
# A profile lists the requests of our median run, in seconds from the start of ansible-playbook.
rerun:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.85
      fastest: 1.79
      slowest: 1.92
      requests: 9
      cpu_seconds: 1.66
      megabytes: 121
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.1
      fastest: 1.09
      slowest: 1.11
      requests: 0
      cpu_seconds: 1.1
      megabytes: 82
      throttled_reads: 0
      refused_writes: 0
    profile: |2
        first    last  count
         1.44    1.44      1 200 GET /machineTypes/e2-small
         1.44    1.44      1 200 GET /global/images/family/debian-12
         1.44    1.44      1 200 GET /global/networks/default
         1.50    1.50      1 200 GET /instances
         1.50    1.50      1 200 GET /global/firewalls
         1.56    1.62      2 200 GET /addresses
         1.56    1.56      1 200 GET /disks
         1.62    1.62      1 200 GET /global/images/debian-12-bookworm-v20261201
         1.85 s to the end, with 1.66 s of CPU

      Busy time under py-spy, in another run
         0.61 s  Ansible: its start and the rest
         0.27 s  the module: Python's start, and imports
         0.21 s  the module: loading the SDK
         0.15 s  the module: its work
         0.09 s  Ansible: packing the module
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 2.0
      fastest: 1.94
      slowest: 2.01
      requests: 11
      cpu_seconds: 1.67
      megabytes: 118
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.05
      fastest: 1.0
      slowest: 1.11
      requests: 0
      cpu_seconds: 1.06
      megabytes: 85
      throttled_reads: 0
      refused_writes: 0
    profile: |2
        first    last  count
         1.43    1.43      1 200 GET /identity/v3
         1.48    1.48      1 201 POST /identity/v3/auth/tokens
         1.54    1.54      1 200 GET /compute/v2.1/
         1.59    1.59      1 200 GET /network/v2.0/networks
         1.60    1.60      1 200 GET /image/v2/images
         1.60    1.60      1 200 GET /compute/v2.1/flavors/detail
         1.66    1.66      1 200 GET /network/v2.0/security-groups
         1.66    1.66      1 200 GET /compute/v2.1/servers/detail
         1.71    1.71      1 200 GET /network/v2.0/ports
         1.77    1.77      1 200 GET /volume/v3/volumes/detail
         1.77    1.77      1 200 GET /network/v2.0/floatingips
         2.00 s to the end, with 1.70 s of CPU

      Busy time under py-spy, in another run
         0.80 s  Ansible: its start and the rest
         0.20 s  the module: Python's start, and imports
         0.19 s  the module: loading the SDK
         0.15 s  Ansible: packing the module
         0.06 s  the module: its work
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.6
      fastest: 1.55
      slowest: 1.68
      requests: 7
      cpu_seconds: 1.47
      megabytes: 104
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.13
      fastest: 1.09
      slowest: 1.24
      requests: 0
      cpu_seconds: 1.14
      megabytes: 85
      throttled_reads: 0
      refused_writes: 0
launch:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 32.72
      fastest: 32.48
      slowest: 33.08
      requests: 142
      cpu_seconds: 3.67
      megabytes: 121
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.1
      fastest: 1.09
      slowest: 1.11
      requests: 0
      cpu_seconds: 1.1
      megabytes: 82
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 30
    profile: |2
        first    last  count
         1.46    1.46      1 200 GET /machineTypes/e2-small
         1.46    1.46      1 200 GET /global/images/family/debian-12
         1.46    1.46      1 200 GET /global/networks/default
         1.55   32.48     42 200 GET /instances
         1.55    1.55      1 200 GET /global/firewalls
         1.61    1.61      1 200 GET /addresses
         1.62    1.62      1 200 GET /disks
         1.68    1.68      1 200 GET /
         1.68    1.68      1 200 GET /aggregated/instances
         1.73    1.73      1 200 GET /regions/us-central1
         1.79    1.96     50 200 POST /instances
         2.02   32.42     41 200 GET /operations
        32.72 s to the end, with 3.72 s of CPU

      Busy time under py-spy, in another run
         1.58 s  the module: its work
         0.90 s  Ansible: its start and the rest
         0.19 s  the module: Python's start, and imports
         0.16 s  the module: loading the SDK
         0.11 s  Ansible: packing the module
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 33.28
      fastest: 33.08
      slowest: 33.35
      requests: 201
      cpu_seconds: 3.87
      megabytes: 114
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.05
      fastest: 1.0
      slowest: 1.11
      requests: 0
      cpu_seconds: 1.06
      megabytes: 85
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 30
    profile: |2
        first    last  count
         1.59    1.59      1 200 GET /identity/v3
         1.65    1.65      1 201 POST /identity/v3/auth/tokens
         1.70    1.70      1 200 GET /compute/v2.1/
         1.76    1.76      1 200 GET /network/v2.0/networks
         1.76    1.76      1 200 GET /compute/v2.1/flavors/detail
         1.76    1.76      1 200 GET /image/v2/images
         1.81   33.00     43 200 GET /compute/v2.1/servers/detail
         1.82    1.82      1 200 GET /network/v2.0/security-groups
         1.87    1.87      1 200 GET /compute/v2.1/servers
         1.92   33.06     43 200 GET /network/v2.0/floatingips
         1.92    1.92      1 200 GET /volume/v3/volumes/detail
         1.98    1.98      1 200 GET /network/v2.0/subnets
         2.04    2.04      1 200 GET /network/v2.0/routers
         2.04   32.65      2 200 GET /network/v2.0/ports
         2.10    2.10      1 200 GET /compute/v2.1/limits
         2.10    2.10      1 200 GET /network/v2.0/quotas/ID/details
         2.17    2.33     50 202 POST /compute/v2.1/servers
        32.78   32.95     50 201 POST /network/v2.0/floatingips
        33.28 s to the end, with 3.87 s of CPU

      Busy time under py-spy, in another run
         1.76 s  the module: its work
         0.78 s  Ansible: its start and the rest
         0.34 s  the module: loading the SDK
         0.30 s  the module: Python's start, and imports
         0.13 s  Ansible: packing the module
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 32.58
      fastest: 32.48
      slowest: 33.21
      requests: 69
      cpu_seconds: 2.75
      megabytes: 100
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.13
      fastest: 1.09
      slowest: 1.24
      requests: 0
      cpu_seconds: 1.14
      megabytes: 85
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 30
role:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 37.43
      fastest: 37.32
      slowest: 37.81
      requests: 157
      cpu_seconds: 7.84
      megabytes: 142
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.1
      fastest: 1.09
      slowest: 1.11
      requests: 0
      cpu_seconds: 1.1
      megabytes: 82
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 30
    profile: |2
        first    last  count
         2.50    2.50      1 200 GET /machineTypes/e2-small
         2.51    2.51      1 200 GET /global/images/family/debian-12
         2.51    2.51      1 200 GET /global/networks/default
         2.57   34.11     43 200 GET /instances
         2.57   34.17      4 200 GET /global/firewalls
         2.62    2.62      1 404 GET /global/firewalls/hardened-cloud-default-gikkjdk2qayejwc3
         2.63    2.63      1 200 GET /addresses
         2.63    2.63      1 200 GET /disks
         2.69   34.28      4 200 GET /aggregated/instances
         2.74    2.80      2 200 GET /
         2.85    2.85      1 200 GET /regions/us-central1
         2.96    2.96      1 200 POST /global/firewalls
         3.02    3.02      1 200 GET /global/operations/ID
         3.18   34.22      2 200 GET /global/firewalls/hardened-cloud-default-gikkjdk2qayejwc3
         3.18   34.22      2 404 GET /global/firewalls/hardened-cloud-default-gikkjdk2qayejwc3-1
         3.29    3.47     50 200 POST /instances
         3.52   34.05     41 200 GET /operations
        37.43 s to the end, with 7.84 s of CPU

      Busy time under py-spy, in another run
         2.47 s  Ansible: its start and the rest
         2.10 s  the module: its work
         0.63 s  the module: Python's start, and imports
         0.21 s  Ansible: packing the module
         0.17 s  the module: loading the SDK
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 38.31
      fastest: 37.83
      slowest: 38.69
      requests: 289
      cpu_seconds: 8.31
      megabytes: 136
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.05
      fastest: 1.0
      slowest: 1.11
      requests: 0
      cpu_seconds: 1.06
      megabytes: 85
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 30
    profile: |2
        first    last  count
         2.78    2.78      1 200 GET /identity/v3
         2.84    2.84      1 201 POST /identity/v3/auth/tokens
         2.89    2.89      1 200 GET /compute/v2.1/
         2.95    2.95      1 200 GET /network/v2.0/networks
         2.95    2.95      1 200 GET /compute/v2.1/flavors/detail
         2.95    2.95      1 200 GET /image/v2/images
         3.01   35.09     54 200 GET /compute/v2.1/servers/detail
         3.01   34.93     13 200 GET /network/v2.0/security-groups
         3.01   34.93     13 200 GET /compute/v2.1/os-keypairs
         3.06   35.15     14 200 GET /compute/v2.1/servers
         3.12   34.87     41 200 GET /network/v2.0/floatingips
         3.12    3.12      1 200 GET /volume/v3/volumes/detail
         3.28    3.28      1 200 GET /network/v2.0/subnets
         3.35    3.35      1 200 GET /network/v2.0/routers
         3.35   34.98     15 200 GET /network/v2.0/ports
         3.41    3.41      1 200 GET /compute/v2.1/limits
         3.41    3.41      1 200 GET /network/v2.0/quotas/ID/details
         3.48    3.48      1 201 POST /network/v2.0/security-groups
         3.48    3.48      1 201 POST /compute/v2.1/os-keypairs
         3.75   35.04     13 200 GET /network/v2.0/security-groups/ID
         3.75   35.04     12 200 GET /compute/v2.1/os-keypairs/default-key-sky46b5zu3
         3.92    4.11     50 202 POST /compute/v2.1/servers
         3.98    3.98      1 201 POST /network/v2.0/security-group-rules
        34.27   34.67     50 201 POST /network/v2.0/floatingips
        38.31 s to the end, with 8.31 s of CPU

      Busy time under py-spy, in another run
         2.27 s  Ansible: its start and the rest
         2.14 s  the module: its work
         0.64 s  the module: Python's start, and imports
         0.23 s  the module: loading the SDK
         0.11 s  Ansible: packing the module
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 36.13
      fastest: 35.98
      slowest: 36.21
      requests: 79
      cpu_seconds: 5.33
      megabytes: 120
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.13
      fastest: 1.09
      slowest: 1.24
      requests: 0
      cpu_seconds: 1.14
      megabytes: 85
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 30
    profile: |2
        first    last  count
         2.47    2.47      1 200 GET /v4/linode/types/g6-nanode-1
         2.47    2.47      1 200 GET /v4/images/linode/debian12
         2.52   34.31     38 200 GET /v4/linode/instances
         2.52   34.20      3 200 GET /v4/networking/firewalls
         2.52   21.39      3 200 GET /v4/vpcs/ips
         2.58    2.58      1 200 GET /v4beta/networking/ips
         2.58    2.58      1 200 GET /v4/volumes
         2.69    2.69      1 200 GET /v4/account/settings
         2.69    2.69      1 200 GET /v4/networking/firewalls/settings
         2.69    2.69      1 200 GET /v4/regions/us-east
         2.74    2.74      1 200 GET /v4/regions/us-east/availability
         2.85    2.85      1 200 POST /v4/networking/firewalls
         3.01   34.26      3 200 GET /v4/networking/firewalls/ID
         3.12    3.18     20 200 POST /v4/linode/instances
         3.37   20.27      3 200 GET /v4/account/events
        36.13 s to the end, with 5.33 s of CPU

      Busy time under py-spy, in another run
         1.65 s  Ansible: its start and the rest
         0.59 s  the module: its work
         0.42 s  the module: Python's start, and imports
         0.19 s  the module: loading the SDK
         0.13 s  Ansible: packing the module
teardown:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 2.41
      fastest: 2.34
      slowest: 2.45
      requests: 109
      cpu_seconds: 1.87
      megabytes: 123
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.1
      fastest: 1.09
      slowest: 1.11
      requests: 0
      cpu_seconds: 1.1
      megabytes: 82
      throttled_reads: 0
      refused_writes: 0
    profile: |2
        first    last  count
         1.51    2.17      2 200 GET /instances
         1.51    1.51      1 200 GET /global/firewalls
         1.56    2.23      3 200 GET /addresses
         1.57    2.23      2 200 GET /disks
         1.68    2.00     50 200 GET /instances/ID
         1.74    2.06     50 200 DELETE /instances/ID
         2.11    2.11      1 200 GET /operations
         2.41 s to the end, with 1.87 s of CPU

      Busy time under py-spy, in another run
         0.62 s  Ansible: its start and the rest
         0.52 s  the module: its work
         0.28 s  the module: Python's start, and imports
         0.28 s  the module: loading the SDK
         0.14 s  Ansible: packing the module
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 6.29
      fastest: 6.17
      slowest: 6.39
      requests: 230
      cpu_seconds: 2.27
      megabytes: 123
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.05
      fastest: 1.0
      slowest: 1.11
      requests: 0
      cpu_seconds: 1.06
      megabytes: 85
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 3.0
    profile: |2
        first    last  count
         1.43    1.43      1 200 GET /identity/v3
         1.48    1.48      1 201 POST /identity/v3/auth/tokens
         1.54    1.54      1 200 GET /compute/v2.1/
         1.59    1.59      1 200 GET /network/v2.0/networks
         1.64    6.01      8 200 GET /compute/v2.1/servers/detail
         1.65    1.65      1 200 GET /compute/v2.1/os-keypairs
         1.65    1.65      1 200 GET /network/v2.0/security-groups
         1.71    6.07      8 200 GET /network/v2.0/floatingips
         1.71    6.07      8 200 GET /volume/v3/volumes/detail
         1.78    2.10     50 200 GET /compute/v2.1/servers/ID
         1.83    2.15     50 204 DELETE /compute/v2.1/servers/ID
         5.59    5.91     50 200 GET /network/v2.0/floatingips/ID
         5.64    5.96     50 204 DELETE /network/v2.0/floatingips/ID
         6.29 s to the end, with 2.27 s of CPU

      Busy time under py-spy, in another run
         1.18 s  the module: its work
         0.77 s  Ansible: its start and the rest
         0.28 s  the module: Python's start, and imports
         0.25 s  the module: loading the SDK
         0.21 s  Ansible: packing the module
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 2.07
      fastest: 2.0
      slowest: 2.11
      requests: 108
      cpu_seconds: 1.64
      megabytes: 107
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.13
      fastest: 1.09
      slowest: 1.24
      requests: 0
      cpu_seconds: 1.14
      megabytes: 85
      throttled_reads: 0
      refused_writes: 0
large-rerun:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 16.79
      fastest: 16.48
      slowest: 17.53
      requests: 46
      cpu_seconds: 14.14
      megabytes: 264
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 2.75
      fastest: 2.74
      slowest: 2.77
      requests: 10
      cpu_seconds: 2.46
      megabytes: 139
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 16.23
      fastest: 15.74
      slowest: 16.38
      requests: 219
      cpu_seconds: 14.85
      megabytes: 249
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 3.21
      fastest: 3.11
      slowest: 3.28
      requests: 30
      cpu_seconds: 2.76
      megabytes: 130
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 12.7
      fastest: 12.35
      slowest: 12.76
      requests: 28
      cpu_seconds: 11.62
      megabytes: 207
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 2.41
      fastest: 2.33
      slowest: 2.46
      requests: 10
      cpu_seconds: 2.13
      megabytes: 115
      throttled_reads: 0
      refused_writes: 0
large-check:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 17.61
      fastest: 17.56
      slowest: 17.88
      requests: 50
      cpu_seconds: 14.89
      megabytes: 293
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 3.0
      fastest: 3.0
      slowest: 3.16
      requests: 14
      cpu_seconds: 2.51
      megabytes: 141
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 17.36
      fastest: 16.67
      slowest: 18.41
      requests: 223
      cpu_seconds: 15.93
      megabytes: 283
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 3.25
      fastest: 3.19
      slowest: 3.47
      requests: 34
      cpu_seconds: 2.69
      megabytes: 133
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 14.18
      fastest: 14.05
      slowest: 14.53
      requests: 34
      cpu_seconds: 12.81
      megabytes: 224
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 2.82
      fastest: 2.77
      slowest: 2.88
      requests: 16
      cpu_seconds: 2.24
      megabytes: 118
      throttled_reads: 0
      refused_writes: 0
roll:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 225.78
      fastest: 225.17
      slowest: 225.9
      requests: 3176
      cpu_seconds: 15.0
      megabytes: 125
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 231.86
      fastest: 231.72
      slowest: 232.15
      requests: 1190
      cpu_seconds: 12.31
      megabytes: 121
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 132.99
      fastest: 131.6
      slowest: 133.32
      requests: 2494
      cpu_seconds: 11.09
      megabytes: 111
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 137.61
      fastest: 137.29
      slowest: 138.77
      requests: 811
      cpu_seconds: 9.5
      megabytes: 109
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 153.06
      fastest: 152.64
      slowest: 161.06
      requests: 2170
      cpu_seconds: 10.39
      megabytes: 99
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 137.57
      fastest: 136.66
      slowest: 137.74
      requests: 652
      cpu_seconds: 8.09
      megabytes: 98
      throttled_reads: 0
      refused_writes: 0
deployment:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 2.4
      fastest: 2.38
      slowest: 2.65
      requests: 108
      cpu_seconds: 1.88
      megabytes: 122
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 2.41
      fastest: 2.34
      slowest: 2.45
      requests: 109
      cpu_seconds: 1.87
      megabytes: 123
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 6.33
      fastest: 6.32
      slowest: 6.46
      requests: 231
      cpu_seconds: 2.17
      megabytes: 118
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 6.29
      fastest: 6.17
      slowest: 6.39
      requests: 230
      cpu_seconds: 2.27
      megabytes: 123
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 2.2
      fastest: 2.09
      slowest: 2.22
      requests: 109
      cpu_seconds: 1.64
      megabytes: 103
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 2.07
      fastest: 2.0
      slowest: 2.11
      requests: 108
      cpu_seconds: 1.64
      megabytes: 107
      throttled_reads: 0
      refused_writes: 0
fallback:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 64.8
      fastest: 63.82
      slowest: 65.03
      requests: 509
      cpu_seconds: 6.07
      megabytes: 120
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 32.72
      fastest: 32.48
      slowest: 33.08
      requests: 142
      cpu_seconds: 3.67
      megabytes: 121
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 30
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 44.74
      fastest: 44.71
      slowest: 45.17
      requests: 441
      cpu_seconds: 4.68
      megabytes: 112
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 33.28
      fastest: 33.08
      slowest: 33.35
      requests: 201
      cpu_seconds: 3.87
      megabytes: 114
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 3.0
    profile: |2
        first    last  count
         2.30    2.30      1 200 GET /identity/v3
         2.36    2.36      1 201 POST /identity/v3/auth/tokens
         2.42    2.42      1 200 GET /compute/v2.1/
         2.47    2.47      1 200 GET /network/v2.0/networks
         2.48    2.48      1 200 GET /compute/v2.1/flavors/detail
         2.48    2.48      1 200 GET /image/v2/images
         2.48    2.48      1 200 GET /compute/v2.1/os-availability-zone
         2.53   44.25     56 200 GET /compute/v2.1/servers/detail
         2.59    2.59      1 200 GET /compute/v2.1/servers
         2.64   44.31     56 200 GET /network/v2.0/floatingips
         2.64   13.25      3 200 GET /volume/v3/volumes/detail
         2.70    2.70      1 200 GET /network/v2.0/security-groups
         2.81    2.81      1 200 GET /network/v2.0/subnets
         2.88    2.88      1 200 GET /network/v2.0/routers
         2.88   43.87     58 200 GET /network/v2.0/ports
         2.96    2.96      1 200 GET /compute/v2.1/limits
         2.96    2.96      1 200 GET /network/v2.0/quotas/ID/details
         3.03   13.56    100 202 POST /compute/v2.1/servers
         7.93    8.50     50 200 GET /compute/v2.1/servers/ID
         8.05    8.62     50 204 DELETE /compute/v2.1/servers/ID
        44.02   44.19     50 201 POST /network/v2.0/floatingips
        44.74 s to the end, with 4.48 s of CPU

      Busy time under py-spy, in another run
         2.31 s  the module: its work
         0.88 s  Ansible: its start and the rest
         0.28 s  the module: Python's start, and imports
         0.21 s  the module: loading the SDK
         0.06 s  Ansible: packing the module
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 66.59
      fastest: 65.81
      slowest: 66.74
      requests: 271
      cpu_seconds: 4.33
      megabytes: 100
      throttled_reads: 0
      refused_writes: 1
    baseline:
      runs: 3
      seconds: 64.84
      fastest: 64.64
      slowest: 65.24
      requests: 140
      cpu_seconds: 4.01
      megabytes: 99
      throttled_reads: 0
      refused_writes: 0
one:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 32.72
      fastest: 32.48
      slowest: 33.08
      requests: 142
      cpu_seconds: 3.67
      megabytes: 121
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 32.63
      fastest: 32.48
      slowest: 32.74
      requests: 95
      cpu_seconds: 2.72
      megabytes: 119
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 33.28
      fastest: 33.08
      slowest: 33.35
      requests: 201
      cpu_seconds: 3.87
      megabytes: 114
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 33.1
      fastest: 32.9
      slowest: 33.15
      requests: 105
      cpu_seconds: 2.68
      megabytes: 111
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 32.58
      fastest: 32.48
      slowest: 33.21
      requests: 69
      cpu_seconds: 2.75
      megabytes: 100
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 32.27
      fastest: 32.13
      slowest: 32.33
      requests: 49
      cpu_seconds: 2.49
      megabytes: 99
      throttled_reads: 0
      refused_writes: 0
floor:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 32.72
      fastest: 32.48
      slowest: 33.08
      requests: 142
      cpu_seconds: 3.67
      megabytes: 121
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 30
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 33.28
      fastest: 33.08
      slowest: 33.35
      requests: 201
      cpu_seconds: 3.87
      megabytes: 114
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 30
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 64.84
      fastest: 64.64
      slowest: 65.24
      requests: 140
      cpu_seconds: 4.01
      megabytes: 99
      throttled_reads: 0
      refused_writes: 0
    cloud_seconds: 60
login:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 37.43
      fastest: 37.32
      slowest: 37.81
      requests: 157
      cpu_seconds: 7.84
      megabytes: 142
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 34.94
      fastest: 34.87
      slowest: 35.04
      requests: 108
      cpu_seconds: 4.43
      megabytes: 141
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 38.31
      fastest: 37.83
      slowest: 38.69
      requests: 289
      cpu_seconds: 8.31
      megabytes: 136
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 35.57
      fastest: 35.41
      slowest: 35.72
      requests: 190
      cpu_seconds: 4.62
      megabytes: 132
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 36.13
      fastest: 35.98
      slowest: 36.21
      requests: 79
      cpu_seconds: 5.33
      megabytes: 120
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 35.29
      fastest: 35.21
      slowest: 35.38
      requests: 59
      cpu_seconds: 4.17
      megabytes: 120
      throttled_reads: 0
      refused_writes: 0
refusal:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.23
      fastest: 1.15
      slowest: 1.35
      requests: 0
      cpu_seconds: 1.24
      megabytes: 83
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.1
      fastest: 1.09
      slowest: 1.11
      requests: 0
      cpu_seconds: 1.1
      megabytes: 82
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.2
      fastest: 1.13
      slowest: 1.22
      requests: 0
      cpu_seconds: 1.21
      megabytes: 87
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.05
      fastest: 1.0
      slowest: 1.11
      requests: 0
      cpu_seconds: 1.06
      megabytes: 85
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.21
      fastest: 1.21
      slowest: 1.31
      requests: 0
      cpu_seconds: 1.23
      megabytes: 84
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.13
      fastest: 1.09
      slowest: 1.24
      requests: 0
      cpu_seconds: 1.14
      megabytes: 85
      throttled_reads: 0
      refused_writes: 0
thousand:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 38.73
      fastest: 37.0
      slowest: 39.83
      requests: 1124
      cpu_seconds: 16.56
      megabytes: 167
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 34.17
      fastest: 34.09
      slowest: 34.77
      requests: 188
      cpu_seconds: 5.02
      megabytes: 119
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 41.79
      fastest: 40.86
      slowest: 42.74
      requests: 2119
      cpu_seconds: 18.88
      megabytes: 171
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 34.54
      fastest: 34.27
      slowest: 35.07
      requests: 301
      cpu_seconds: 5.04
      megabytes: 114
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 1
      seconds: 798.36
      fastest: 798.36
      slowest: 798.36
      requests: 2070
      cpu_seconds: 45.98
      megabytes: 138
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 95.16
      fastest: 94.57
      slowest: 95.3
      requests: 232
      cpu_seconds: 5.33
      megabytes: 101
      throttled_reads: 0
      refused_writes: 0
crowd:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.76
      fastest: 1.65
      slowest: 1.82
      requests: 9
      cpu_seconds: 1.59
      megabytes: 119
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.75
      fastest: 1.68
      slowest: 1.82
      requests: 9
      cpu_seconds: 1.56
      megabytes: 119
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.93
      fastest: 1.9
      slowest: 1.97
      requests: 11
      cpu_seconds: 1.6
      megabytes: 113
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.89
      fastest: 1.86
      slowest: 1.89
      requests: 11
      cpu_seconds: 1.56
      megabytes: 114
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.69
      fastest: 1.6
      slowest: 1.71
      requests: 9
      cpu_seconds: 1.52
      megabytes: 101
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.63
      fastest: 1.56
      slowest: 1.7
      requests: 9
      cpu_seconds: 1.44
      megabytes: 101
      throttled_reads: 0
      refused_writes: 0
loop:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: google.cloud.gcp_compute_instance 1.15.0
    ours:
      runs: 3
      seconds: 34.0
      fastest: 33.65
      slowest: 34.13
      requests: 102
      cpu_seconds: 3.04
      megabytes: 117
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 314.59
      fastest: 314.59
      slowest: 314.59
      requests: 320
      cpu_seconds: 13.93
      megabytes: 112
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: openstack.cloud.server 2.6.0
    ours:
      runs: 3
      seconds: 33.99
      fastest: 33.46
      slowest: 34.31
      requests: 121
      cpu_seconds: 3.07
      megabytes: 109
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 378.86
      fastest: 378.86
      slowest: 378.86
      requests: 330
      cpu_seconds: 19.0
      megabytes: 120
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 33.53
      fastest: 33.19
      slowest: 34.18
      requests: 59
      cpu_seconds: 2.85
      megabytes: 97
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 307.86
      fastest: 307.86
      slowest: 307.86
      requests: 310
      cpu_seconds: 1.13
      megabytes: 24
      throttled_reads: 0
      refused_writes: 0
async:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: google.cloud.gcp_compute_instance 1.15.0
    ours:
      runs: 3
      seconds: 32.72
      fastest: 32.48
      slowest: 33.08
      requests: 142
      cpu_seconds: 3.67
      megabytes: 121
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 54.3
      fastest: 54.3
      slowest: 54.3
      requests: 1600
      cpu_seconds: 68.19
      megabytes: 2463
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: openstack.cloud.server 2.6.0
    ours:
      runs: 3
      seconds: 33.28
      fastest: 33.08
      slowest: 33.35
      requests: 201
      cpu_seconds: 3.87
      megabytes: 114
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 66.38
      fastest: 66.38
      slowest: 66.38
      requests: 1650
      cpu_seconds: 84.59
      megabytes: 2987
      throttled_reads: 0
      refused_writes: 0
teardown-peer:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: google.cloud.gcp_compute_instance 1.15.0
    ours:
      runs: 3
      seconds: 2.41
      fastest: 2.34
      slowest: 2.45
      requests: 109
      cpu_seconds: 1.87
      megabytes: 123
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 34.4
      fastest: 34.4
      slowest: 34.4
      requests: 200
      cpu_seconds: 55.23
      megabytes: 442
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: openstack.cloud.server 2.6.0
    ours:
      runs: 3
      seconds: 6.29
      fastest: 6.17
      slowest: 6.39
      requests: 230
      cpu_seconds: 2.27
      megabytes: 123
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 45.2
      fastest: 45.2
      slowest: 45.2
      requests: 800
      cpu_seconds: 75.66
      megabytes: 821
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: community.general.linode_v4 14.0.1
    ours:
      runs: 3
      seconds: 2.07
      fastest: 2.0
      slowest: 2.11
      requests: 108
      cpu_seconds: 1.64
      megabytes: 107
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 37.18
      fastest: 37.18
      slowest: 37.18
      requests: 100
      cpu_seconds: 59.81
      megabytes: 335
      throttled_reads: 0
      refused_writes: 0
cold:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.99
      fastest: 1.91
      slowest: 2.1
      requests: 9
      cpu_seconds: 1.81
      megabytes: 122
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.85
      fastest: 1.79
      slowest: 1.92
      requests: 9
      cpu_seconds: 1.66
      megabytes: 121
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 2.09
      fastest: 2.04
      slowest: 2.2
      requests: 11
      cpu_seconds: 1.77
      megabytes: 120
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 2.0
      fastest: 1.94
      slowest: 2.01
      requests: 11
      cpu_seconds: 1.67
      megabytes: 118
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 1.73
      fastest: 1.71
      slowest: 1.81
      requests: 7
      cpu_seconds: 1.61
      megabytes: 106
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.6
      fastest: 1.55
      slowest: 1.68
      requests: 7
      cpu_seconds: 1.47
      megabytes: 104
      throttled_reads: 0
      refused_writes: 0
rerun-peer:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: google.cloud.gcp_compute_instance 1.15.0
    ours:
      runs: 3
      seconds: 1.85
      fastest: 1.79
      slowest: 1.92
      requests: 9
      cpu_seconds: 1.66
      megabytes: 121
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 25.38
      fastest: 25.38
      slowest: 25.38
      requests: 50
      cpu_seconds: 23.37
      megabytes: 118
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: openstack.cloud.server 2.6.0
    ours:
      runs: 3
      seconds: 2.0
      fastest: 1.94
      slowest: 2.01
      requests: 11
      cpu_seconds: 1.67
      megabytes: 118
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 49.71
      fastest: 49.71
      slowest: 49.71
      requests: 300
      cpu_seconds: 35.64
      megabytes: 129
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: community.general.linode_v4 14.0.1
    ours:
      runs: 3
      seconds: 1.6
      fastest: 1.55
      slowest: 1.68
      requests: 7
      cpu_seconds: 1.47
      megabytes: 104
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 25.83
      fastest: 25.83
      slowest: 25.83
      requests: 50
      cpu_seconds: 23.86
      megabytes: 114
      throttled_reads: 0
      refused_writes: 0
teardown-script:
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 2.07
      fastest: 2.0
      slowest: 2.11
      requests: 108
      cpu_seconds: 1.64
      megabytes: 107
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 2.99
      fastest: 2.98
      slowest: 3.03
      requests: 51
      cpu_seconds: 0.39
      megabytes: 29
      throttled_reads: 0
      refused_writes: 0
commit-launch:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      other_commit: 9f66110
    ours:
      runs: 3
      seconds: 32.72
      fastest: 32.48
      slowest: 33.08
      requests: 142
      cpu_seconds: 3.67
      megabytes: 121
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 33.44
      fastest: 32.6
      slowest: 33.57
      requests: 120
      cpu_seconds: 3.21
      megabytes: 131
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      other_commit: 9f66110
    ours:
      runs: 3
      seconds: 33.28
      fastest: 33.08
      slowest: 33.35
      requests: 201
      cpu_seconds: 3.87
      megabytes: 114
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 33.32
      fastest: 33.27
      slowest: 33.41
      requests: 179
      cpu_seconds: 3.34
      megabytes: 122
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      other_commit: 9f66110
    ours:
      runs: 3
      seconds: 64.84
      fastest: 64.64
      slowest: 65.24
      requests: 140
      cpu_seconds: 4.01
      megabytes: 99
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 65.68
      fastest: 64.47
      slowest: 66.09
      requests: 139
      cpu_seconds: 4.17
      megabytes: 108
      throttled_reads: 0
      refused_writes: 0
commit-rerun:
  gce:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      other_commit: 9f66110
    ours:
      runs: 3
      seconds: 1.85
      fastest: 1.79
      slowest: 1.92
      requests: 9
      cpu_seconds: 1.66
      megabytes: 121
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 2.07
      fastest: 1.99
      slowest: 2.14
      requests: 8
      cpu_seconds: 1.86
      megabytes: 130
      throttled_reads: 0
      refused_writes: 0
  openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      other_commit: 9f66110
    ours:
      runs: 3
      seconds: 2.0
      fastest: 1.94
      slowest: 2.01
      requests: 11
      cpu_seconds: 1.67
      megabytes: 118
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 2.18
      fastest: 2.17
      slowest: 2.27
      requests: 10
      cpu_seconds: 1.85
      megabytes: 128
      throttled_reads: 0
      refused_writes: 0
  linode:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      other_commit: 9f66110
    ours:
      runs: 3
      seconds: 1.6
      fastest: 1.55
      slowest: 1.68
      requests: 7
      cpu_seconds: 1.47
      megabytes: 104
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 1.9
      fastest: 1.88
      slowest: 2.05
      requests: 6
      cpu_seconds: 1.78
      megabytes: 111
      throttled_reads: 0
      refused_writes: 0
real:
  real-openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
    ours:
      runs: 3
      seconds: 18.86
      fastest: 18.04
      slowest: 19.4
      requests: 71
      cpu_seconds: 2.04
      megabytes: 112
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 3
      seconds: 12.7
      fastest: 12.11
      slowest: 13.63
      requests: 74
      cpu_seconds: 0.72
      megabytes: 39
      throttled_reads: 0
      refused_writes: 0
    profile: |2
        first    last  count
         1.30    1.30      1 200 GET /identity/v3
         1.30    1.30      1 201 POST /identity/v3/auth/tokens
         1.32    1.32      1 200 GET /compute/v2.1/
         1.33    1.33      1 200 GET /network/v2.0/networks
         1.33    1.33      1 200 GET /image/v2/images
         1.33    1.33      1 200 GET /compute/v2.1/flavors/detail
         1.37   18.67     17 200 GET /compute/v2.1/servers/detail
         1.37    1.37      1 200 GET /network/v2.0/security-groups
         1.39    1.39      1 200 GET /compute/v2.1/servers
         1.41   18.74     17 200 GET /network/v2.0/floatingips
         1.41    1.41      1 200 GET /volume/v3/volumes/detail
         1.43    1.43      1 200 GET /network/v2.0/subnets
         1.44    1.44      1 200 GET /network/v2.0/routers
         1.45    9.78      5 200 GET /network/v2.0/ports
         1.50    1.50      1 200 GET /network/v2.0/quotas/ID/details
         1.50    1.50      1 200 GET /compute/v2.1/limits
         1.53    1.54     10 202 POST /compute/v2.1/servers
        14.47   14.49     10 201 POST /network/v2.0/floatingips
        18.86 s to the end, with 2.04 s of CPU

      Busy time under py-spy, in another run
         1.00 s  Ansible: its start and the rest
         0.41 s  the module: Python's start, and imports
         0.31 s  the module: loading the SDK
         0.25 s  the module: its work
         0.07 s  Ansible: packing the module
real-peer:
  real-openstack:
    setting:
      commit: 8cbe9cb
      date: '2026-12-31'
      machine: 2 cores of AMD EPYC, 24 GB and Linux
      software: Python 3.11.7, ansible-core 2.19.15, openstacksdk 4.27.0, google-api-python-client 2.204.1,
        linode-api4 5.48.0
      peer: openstack.cloud.server 2.6.0
    ours:
      runs: 3
      seconds: 18.86
      fastest: 18.04
      slowest: 19.4
      requests: 71
      cpu_seconds: 2.04
      megabytes: 112
      throttled_reads: 0
      refused_writes: 0
    baseline:
      runs: 1
      seconds: 30.4
      fastest: 30.4
      slowest: 30.4
      requests: 282
      cpu_seconds: 21.08
      megabytes: 668
      throttled_reads: 0
      refused_writes: 0
