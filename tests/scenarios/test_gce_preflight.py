"""What is refused before the first write, and what must not be."""

from __future__ import annotations

import pytest

from lab.gce import Quirks

DATA = {"name": "data", "size": 10}


def test_all_mistakes_in_the_options_come_at_once_and_cost_no_request(gce):
    result = gce.run(
        "web",
        tags="Web_1",
        labels={"Team": "x", "ok": "Not OK", "hardened-cloud-keep": "no"},
        metadata={"a b": "x", "hardened-cloud": None, "user-data": "x", "big": "x" * 300_000},
        user_data="#cloud-config",
        image="golden-v1",
        disk_size=5,
        data_volumes=[{"name": "My Data", "size": 1}],
        network="zones/us-central1-a/disks/d",
        subnetwork="regions/europe-west1/subnetworks/default",
        service_accounts=[{"email": "robot"}, {}],
    )

    messages = [each["message"] for each in result["errors"]]
    for words in (
        "tag 'Web_1'",
        "'Team'",
        "'Not OK'",
        "'hardened-cloud-keep' in labels",
        "'a b'",
        "'hardened-cloud' in metadata",
        "user_data and",
        "'big'",
        "image and image_family",
        "disk_size",
        "device name",
        "not a valid network",
        "not in the region",
        "service_accounts can have only one",
        "'robot'",
    ):
        assert sum(words in message for message in messages) == 1, words
    assert (result.causes, gce.gateway.log) == ({("validate", "invalid_option")}, [])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"zone": ""}, "zone is needed"),
        ({"zone": "../x y"}, "is not a zone"),
        ({"project": "My Project"}, "is not a project"),
        ({"api_url": "compute.example"}, "api_url is not a URL"),
        ({"auth_kind": "serviceaccount"}, "needs service_account_file"),
    ],
)
def test_a_teardown_too_needs_its_zone_and_credentials(gce, options, words):
    assert words in gce.run("web", state="absent", **options)["msg"]
    assert gce.gateway.log == []


def test_every_bad_reference_comes_with_a_suggestion(gce):
    result = gce.run(
        "web",
        machine_type="E2-Small",
        image_family="debain-12",
        disk_type="pd-sdd",
        data_volumes=[{**DATA, "type": "pd-balance"}],
        network="custm",
        subnetwork="custom_a",
        preflight=False,
    )

    suggestions = ("e2-small", "debian-12", "pd-ssd", "pd-balanced", "custom", "custom-a")
    assert sorted(each["hint"] for each in result["errors"]) == sorted(
        f"Did you mean {each!r}?" for each in suggestions
    )
    assert not result.writes


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"zone": "us-centrall-b"}, "Did you mean 'us-central1-b'?"),
        ({"image_project": None}, "needs image_project"),
        ({"image_family": None, "image": "debian-10-buster-v20240618"}, "is obsolete"),
        ({"image_family": "golden", "image_project": None, "disk_size": 10}, "at least 20 GB"),
        ({"network": "custom"}, "custom-a, custom-b."),
        ({"network": "default", "subnetwork": "custom-a"}, "is in the network 'custom'"),
        ({"data_volumes": [{**DATA, "size": 9}]}, "at least 10 GB on a new instance"),
        ({"machine_type": None}, "machine_type is needed"),
        ({"image_family": None}, "image or image_family is needed"),
    ],
)
def test_references_that_cannot_work(gce, options, words):
    result = gce.run("web", static_ip=True, **options)

    assert words in result["msg"]
    assert (result.failed, result.writes) == (True, [])


def test_a_quota_that_is_one_short_is_refused_and_one_that_just_fits_is_not(gce):
    needs = {
        "INSTANCES": 2,
        "CPUS": 4,
        "N2_CPUS": 2,
        "CPUS_ALL_REGIONS": 6,
        "STATIC_ADDRESSES": 2,
        "IN_USE_ADDRESSES": 2,
        "SSD_TOTAL_GB": 20,
        "DISKS_TOTAL_GB": 30,
    }
    wanted = {
        "groups": [{"names": "a"}, {"names": "b", "zone": "us-central1-b", "machine_type": "n2-standard-2"}],
        "machine_type": "e2-standard-4",
        "static_ip": True,
        "disk_type": "pd-balanced",
        "data_volumes": [{"name": "data", "size": 15, "type": "pd-standard"}],
    }
    gce.backend.knobs.quotas = {metric: amount - 1 for metric, amount in needs.items()}

    refused = gce.run(**wanted)

    assert sorted(each["message"].split()[3] for each in refused["errors"]) == sorted(needs)
    assert (refused.causes, refused.writes) == ({("preflight", "quota")}, [])
    gce.backend.knobs.quotas = needs
    gce.ok(**wanted)
    assert sorted(gce.instances()) == ["a", "b"]


def test_a_shared_core_quota_that_may_fit_is_left_to_the_cloud(gce):
    gce.backend.knobs.quotas = {"CPUS": 2}

    assert gce.run("a, b, c").causes == {("preflight", "quota")}
    assert gce.run("a, b").causes == {("create", "quota")}
    assert len(gce.instances()) == 1


def test_the_same_name_elsewhere_is_no_conflict_once_the_projects_metadata_asks_for_zonal_dns(gce):
    gce.backend.knobs.vm_dns_setting, gce.backend.knobs.zonal_dns_by_metadata = "GLOBAL_DEFAULT", True
    gce.operator.create_instance("web", "europe-west1-b")

    gce.ok("web")

    assert sorted(each.location for each in gce.held("instance")) == ["europe-west1-b", "us-central1-a"]


def test_the_same_name_in_another_zone_is_a_conflict_under_global_dns(gce):
    gce.backend.knobs.vm_dns_setting = "GLOBAL_DEFAULT"
    other = gce.operator.create_instance("web", "europe-west1-b")

    refused = gce.run("web, db")

    assert [(each["name"], each["code"]) for each in refused["errors"]] == [("web", "conflict")]
    assert ("europe-west1-b" in refused["msg"], refused.writes) == (True, [])
    assert gce.run("web", preflight=False).causes == {("create", "conflict")}
    assert not gce.ok("web", state="absent", adopt=True).writes
    assert gce.held() == [other]


@pytest.mark.parametrize("quirks", [Quirks(), Quirks.contrary()], ids=["usual", "contrary"])
def test_what_the_user_may_not_read_blocks_no_launch(gce, quirks):
    gce.backend.quirks = quirks
    hidden = ("projects", "regions", "zones", "images", "machineTypes", "diskTypes", "networks", "subnetworks")
    gce.backend.knobs.forbidden = {*(f"{each}.*" for each in (*hidden, "addresses")), "*Operations.list"}
    gce.backend.knobs.failing_instances["bad"] = "stockout"

    result = gce.run("a, b, bad", disk_type="pd-ssd", subnetwork="custom-a", public_ip=True)

    assert (sorted(gce.instances()), result.causes) == (["a", "b"], {("create", "capacity")})
    assert result.of("a")["drift"] == []
    # A teardown that cannot see the addresses must not claim that they are gone.
    assert gce.run("a", state="absent").causes == {("preflight", "auth")}


def test_a_launch_ends_even_if_no_operation_can_be_read(gce):
    gce.backend.knobs.forbidden = {"*Operations.*"}

    gce.ok("a, b", static_ip=True)

    assert [each.status for each in gce.held("instance")] == ["running"] * 2
