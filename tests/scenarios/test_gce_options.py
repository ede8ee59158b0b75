"""GPUs, the maintenance policy, the hostname and the internal address."""

from __future__ import annotations

T4 = [{"accelerator_type": "nvidia-tesla-t4", "accelerator_count": 2}]
N1 = {"machine_type": "n1-standard-1"}


def test_the_options_reach_the_instance_and_a_later_change_is_drift(gce):
    url = "https://www.googleapis.com/compute/v1/projects/lab-project/zones/us-central1-b/acceleratorTypes/nvidia-tesla-t4"
    groups = [
        {"names": "gpu", "guest_accelerators": [{"type": url}], "hostname": " GPU.Example.com. "},
        {"names": "db", "on_host_maintenance": "terminate", "internal_ip": " 127.140.7.7 "},
    ]
    gce.ok(groups=groups, **N1)

    gpu, db = (gce.instances()[name].raw for name in ("gpu", "db"))
    [card] = gpu["guestAccelerators"]
    assert card["acceleratorType"].endswith("/zones/us-central1-a/acceleratorTypes/nvidia-tesla-t4")
    assert (card["acceleratorCount"], gpu["hostname"]) == (1, "gpu.example.com")
    assert gpu["scheduling"]["onHostMaintenance"] == db["scheduling"]["onHostMaintenance"] == "TERMINATE"
    assert db["networkInterfaces"][0]["networkIP"] == "127.140.7.7"
    rerun = gce.ok(groups=groups, on_drift="fail", **N1)
    assert not rerun.writes

    others = {"hostname": "db.example.com", "internal_ip": "127.140.7.8", "on_host_maintenance": "MIGRATE"}
    changed = gce.ok("db", guest_accelerators=T4, on_drift="replace", **others)
    assert {each["option"] for each in changed.of("db")["drift"]} == {"guest_accelerators", "machine_type", *others}
    assert not changed.writes  # An E2 instance could not have this policy, so it is not resized either.


def test_values_that_cannot_be_right_cost_no_request(gce):
    groups = [
        {"names": "a", "hostname": "web", "internal_ip": "10.0.0.1/24", "on_host_maintenance": "STOP"},
        {"names": "b", "guest_accelerators": [*T4, {"type": "nvidia-l4"}]},
        {"names": "c, d", "internal_ip": "127.140.7.7"},
    ]
    result = gce.run(groups=groups)

    for words in ("valid hostname", "one IPv4 address", "MIGRATE or TERMINATE", "only one entry", "127.140.7.7"):
        assert sum(words in each["message"] for each in result["errors"]) == 1, words
    assert not result.requests


def test_what_compute_engine_would_refuse_is_refused_before_any_write(gce):
    taken = gce.operator.create_instance("theirs", zone="us-central1-b").ips[0]
    cases = {
        "e2-small cannot have guest_accelerators": {"guest_accelerators": T4},
        "at most 4 accelerators": {**N1, "guest_accelerators": [{"type": "nvidia-tesla-t4", "count": 8}]},
        "no accelerator type 'nvidia-tesla-t5'": {**N1, "guest_accelerators": [{"type": "nvidia-tesla-t5"}]},
        "cannot be MIGRATE": {"spot": True, "on_host_maintenance": "MIGRATE"},
        "cannot be TERMINATE": {"on_host_maintenance": "TERMINATE"},
        "cannot give out internal_ip 127.140.0.1": {"internal_ip": "127.140.0.1"},
        "theirs in us-central1-b already has": {"internal_ip": taken},
    }
    result = gce.run(groups=[{"names": f"n{index}", **each} for index, each in enumerate(cases.values())])
    for words in cases:
        assert sum(words in each["message"] for each in result["errors"]) == 1, words

    gce.backend.knobs.quotas.update(NVIDIA_T4_GPUS=3, GPUS_ALL_REGIONS=4)
    groups = [{"names": "a, b", "guest_accelerators": T4, **N1}, {"names": "c", "machine_type": "g2-standard-4"}]
    over_quota = gce.run(groups=groups)
    assert [each["message"].split()[3] for each in over_quota["errors"]] == ["NVIDIA_T4_GPUS", "GPUS_ALL_REGIONS"]
    assert not result.writes + over_quota.writes
