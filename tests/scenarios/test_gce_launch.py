"""Compute Engine's own flows: names, zones, options, updates and drift."""

from __future__ import annotations

import pytest

from lab.gce import Quirks
from support import sites
from support.playbooks import on_localhost

A, B = "us-central1-a", "us-central1-b"
DATA = {"name": "data", "size": 10}
SCRATCH = {"name": "scratch", "size": 10, "keep": False}
SCOPE = "https://www.googleapis.com/auth/"


def metadata(instance):
    return {item["key"]: item["value"] for item in instance.raw["metadata"]["items"]}


def boot_disk(cloud, name):
    instance = cloud.instances()[name]
    return next(
        each for each in cloud.operator.holdings() if each.dies_with_instance and each.attached_to == instance.id
    )


def test_every_spelling_of_instance_names_through_a_playbook(tmp_path):
    spellings = {
        "list": ["test04-master-c89d3"],
        "text of a list": "['test04-master-c89d3']",
        "commas": "a1, a2",
        "empty": [],
    }
    with sites.simulated("gce", tmp_path, speed=1) as cloud:
        tasks = [
            {"name": name, "hardened.cloud.gce_instance": cloud.options(instance_names=value)}
            for name, value in spellings.items()
        ]
        playbook_run = cloud.play([on_localhost(*tasks)])

        assert playbook_run.status == 0, playbook_run.output
        assert [playbook_run.result(name)["changed"] for name in spellings] == [True, False, True, False]
        assert playbook_run.result("text of a list")["names"] == ["test04-master-c89d3"]
        assert sorted(cloud.instances()) == ["a1", "a2", "test04-master-c89d3"]


def test_no_names_and_bad_names_cost_no_request(gce):
    bad = ["Web_1", "job-", "n" * 64]

    assert not gce.ok(instance_names=[])["changed"]
    refused = gce.run(instance_names=["good", *bad])

    assert [(each["name"], each["code"]) for each in refused["errors"]] == [(name, "invalid_name") for name in bad]
    assert gce.gateway.log == []


@pytest.mark.parametrize("quirks", [Quirks(), Quirks.contrary()], ids=["usual", "contrary"])
def test_the_whole_life_of_the_longest_names(gce, quirks):
    gce.backend.quirks = quirks
    gce.backend.knobs.operation_seconds = 1
    names = ["n" * 62 + "a", "n" * 62 + "b"]
    wanted = {"static_ip": True, "data_volumes": [DATA, SCRATCH], "deployment": "Shop.EU_" + "x" * 55}
    teardown = {"state": "absent", "deployment": wanted["deployment"]}

    launched = gce.ok(names, **wanted)

    for name, instance in gce.instances().items():
        attached = [each for each in gce.held() if each.attached_to == instance.id]
        assert sorted(each.kind for each in attached) == ["address", "volume", "volume"]
        assert [each.ips for each in attached if each.kind == "address"] == [(launched.of(name)["public_ip"],)]
        devices = [(each["deviceName"], each["autoDelete"]) for each in instance.raw["disks"][1:]]
        assert devices == [("data", False), ("scratch", False)]
    assert not gce.ok(names, **wanted).writes

    gce.ok(names, state="stopped", **wanted)
    assert {each.raw["status"] for each in gce.instances().values()} == {"TERMINATED"}
    started = gce.ok(names, state="started", **wanted)
    assert [each["public_ip"] for each in started["instances"]] == [each["public_ip"] for each in launched["instances"]]

    kept = {each["id"] for each in gce.ok(names, **teardown)["kept"]}
    assert len(kept) == 2
    assert {each.id for each in gce.operator.holdings()} == kept

    gce.ok(names, **wanted)
    assert kept < {each.id for each in gce.held("volume") if each.attached_to}
    gce.ok(names, purge_volumes=True, **teardown)
    assert gce.operator.holdings() == []


def test_two_zones_build_together_and_a_teardown_spares_the_same_name_in_the_other_zone(gce):
    attachments = {"static_ip": True, "data_volumes": [SCRATCH]}
    with gce.slow_boots():
        gce.ok(groups=[{"names": "web"}, {"names": "db", "zone": B}], wait=False, **attachments)
        assert {(each.name, each.location, each.status) for each in gce.held("instance")} == {
            ("web", A, "building"),
            ("db", B, "building"),
        }
    before = {each.id for each in gce.operator.holdings()}

    duplicate = gce.ok("web", zone=B, **attachments)
    assert len(gce.held("address")) == 3
    assert gce.info(all=True)["leftovers"] == []
    gce.ok("web", zone=B, state="absent")

    assert duplicate.outcomes == {"web": "created"}
    assert {each.id for each in gce.operator.holdings()} == before


def test_every_option_reaches_the_cloud(gce):
    wanted = {
        "machine_type": "n2-custom-4-8192",
        "image_family": None,
        "image_project": None,
        "image": "golden-v1",
        "disk_size": 30,
        "disk_type": "pd-ssd",
        "data_volumes": [{**DATA, "size": 20, "type": "pd-balanced"}],
        "network": "custom",
        "subnetwork": "custom-b",
        "public_ip": True,
        "tags": {"items": ["web", "ssh"]},
        "labels": {"team": "shop", "tier": 1, "größe": "", "gone": None},
        "metadata": {"enable-oslogin": True},
        "user_data": "#cloud-config\nruncmd: [true]\n",
        "service_accounts": [{"email": "default", "scopes": f"storage-ro, {SCOPE}logging.write"}],
        "spot": True,
        "can_ip_forward": True,
        "shielded_instance_config": {"enable_secure_boot": True, "enable_vtpm": False},
        "deletion_protection": True,
    }

    result = gce.ok("web", **wanted)

    instance = gce.instances()["web"]
    row, (nic,), boot, (data,) = (
        instance.raw,
        instance.raw["networkInterfaces"],
        boot_disk(gce, "web").raw,
        gce.held("volume"),
    )
    links = (row["machineType"], boot["sourceImage"], boot["type"], data.raw["type"], nic["network"], nic["subnetwork"])
    names = ["n2-custom-4-8192", "golden-v1", "pd-ssd", "pd-balanced", "custom", "custom-b"]
    assert [link.rpartition("/")[2] for link in links] == names
    assert (boot["sizeGb"], data.raw["sizeGb"]) == ("30", "20")
    assert (result.of("web")["private_ip"], result.of("web")["public_ip"]) == instance.ips
    assert gce.held("address") == []
    assert row["tags"]["items"] == ["ssh", "web"]
    assert row["labels"] == {"team": "shop", "tier": "1", "größe": ""}
    assert (metadata(instance)["enable-oslogin"], metadata(instance)["user-data"]) == ("true", wanted["user_data"])
    assert row["serviceAccounts"][0]["scopes"] == [f"{SCOPE}devstorage.read_only", f"{SCOPE}logging.write"]
    assert row["scheduling"]["provisioningModel"] == "SPOT"
    assert (row["canIpForward"], row["deletionProtection"]) == (True, True)
    assert (row["shieldedInstanceConfig"]["enableSecureBoot"], row["shieldedInstanceConfig"]["enableVtpm"]) == (
        True,
        False,
    )

    again = gce.ok("web", **wanted)
    assert (again.writes, again.of("web")["drift"]) == ([], [])


def test_references_as_urls_paths_and_ids(gce):
    with gce.backend.world() as world:
        image = world.get("projects/lab-project/global/images/golden-v1")
    root = "https://compute.example/compute/v1/projects"
    wanted = {
        "project_id": "481516234200",
        "zone": f"{root}/lab-project/zones/{A}",
        "machine_type": f"zones/{A}/machineTypes/e2-medium",
        "preemptible": True,
        "static_ip": True,
        "groups": [
            {"names": "shared", "subnetwork": "projects/lab-host/regions/us-central1/subnetworks/shared-a"},
            {"names": "hosted", "network": f"{root}/lab-host/global/networks/shared", "subnetwork": "shared-a"},
            {"names": "by-id", "image": image["id"], "image_project": "lab-project"},
            {"names": "by-path", "image": "projects/debian-cloud/global/images/family/debian-13", "zone": B},
        ],
    }

    gce.ok(**wanted)

    instances = gce.instances()
    assert all(instances[name].ips[0].startswith("127.145.") for name in ("shared", "hosted"))
    assert boot_disk(gce, "by-id").raw["sourceImageId"] == image["id"]
    assert "debian-13" in boot_disk(gce, "by-path").raw["sourceImage"]
    assert {each.raw["scheduling"]["preemptible"] for each in instances.values()} == {True}
    again = gce.ok(**wanted)
    assert (again.writes, [each["drift"] for each in again["instances"]]) == ([], [[]] * 4)


def test_all_that_cannot_change_is_drift(gce):
    gce.ok("web", data_volumes=[DATA])
    other = {
        "machine_type": "e2-medium",
        "image_family": "debian-13",
        "disk_size": 20,
        "disk_type": "pd-ssd",
        "network": "custom",
        "subnetwork": "custom-a",
        "spot": True,
        "preemptible": True,
        "can_ip_forward": True,
        "service_accounts": [{"email": "robot@lab-project.iam.gserviceaccount.com"}],
    }

    result = gce.ok(
        "web",
        **other,
        user_data="only at creation",
        data_volumes=[{**DATA, "type": "pd-ssd"}],
        shielded_instance_config={"enable_secure_boot": True},
    )

    drift = {each["option"]: (each["wanted"], each["actual"]) for each in result.of("web")["drift"]}
    assert set(drift) == {*other, "data_volumes.data.type", "shielded_instance_config.enable_secure_boot"}
    assert (drift["image_family"], drift["network"]) == (("debian-13", "debian-12"), ("custom", "default"))
    assert not result.writes


def test_a_family_that_moved_on_is_no_drift_and_an_obsolete_image_blocks_no_rerun(gce):
    gce.ok("web", image_family=None, image="debian-12-bookworm-v20260101")

    assert gce.ok("web").of("web")["drift"] == []
    retired = gce.ok("web", image_family=None, image="debian-10-buster-v20240618")
    assert [each["option"] for each in retired.of("web")["drift"]] == ["image"]


@pytest.mark.parametrize("quirks", [Quirks(), Quirks.contrary()], ids=["usual", "contrary"])
def test_updates_leave_the_mark_and_other_peoples_keys(gce, quirks):
    gce.backend.quirks = quirks
    gce.operator.create_instance(
        "web", labels={"theirs": "x", "old": "y"}, metadata={"items": [{"key": "a", "value": "1"}]}
    )
    gce.backend.settings.list_lag, gce.backend.knobs.operation_seconds = 3, 1
    wanted = {
        "groups": [{"names": "web", "group": "Front.End"}],
        "labels": {"old": None, "new": "z"},
        "metadata": {"b": "2"},
        "tags": "x, y",
        "public_ip": True,
        "data_volumes": [DATA],
    }

    gce.ok(adopt=True, **wanted)

    instance = gce.instances()["web"]
    assert instance.raw["labels"] == {"theirs": "x", "new": "z"}
    assert sorted(metadata(instance)) == ["a", "b", "hardened-cloud"]
    assert (instance.raw["tags"]["items"], len(instance.ips)) == (["x", "y"], 2)
    assert [each.attached_to for each in gce.held("volume")] == [instance.id]
    again = gce.ok(**wanted)
    assert (again.writes, again.of("web")["drift"]) == ([], [])
    assert [each["group"] for each in gce.info(all=True)["instances"]] == ["Front.End"]

    gce.ok("web", tags=[], metadata={"a": None, "b": None})
    instance = gce.instances()["web"]
    assert (list(metadata(instance)), instance.raw["tags"].get("items")) == (["hardened-cloud"], None)


def test_scripts_and_user_data_reach_no_result(gce):
    gce.ok("web", user_data="first-sesame", metadata={"startup-script": "second-sesame", "plain": "third-sesame"})

    changed = gce.ok("web", metadata={"startup-script": "fourth-sesame"}, diff=True)
    (instance,) = gce.info(names="web")["instances"]

    assert metadata(gce.instances()["web"])["startup-script"] == "fourth-sesame"
    assert changed["diff"]["before"] != changed["diff"]["after"]
    assert "sesame" not in str([changed["diff"], changed["instances"], changed["msg"], instance])
    assert "startup-script" in str(instance["details"])


def test_protection_comes_last_and_absent_never_turns_it_off(gce):
    gce.backend.knobs.failing_instances["bad"] = "stockout"
    gce.run("good, bad", deletion_protection=True, on_failure="rollback_all")
    assert gce.operator.holdings() == []

    gce.ok("good", deletion_protection=True)
    refused = gce.run("good", state="absent", deletion_protection=False)
    assert (refused.causes, refused.writes) == ({("preflight", "conflict")}, [])

    gce.ok("good", deletion_protection=False)
    gce.ok("good", state="absent")
    assert gce.operator.holdings() == []


def test_a_suspended_instance_is_resumed(gce):
    gce.ok("web")
    gce.operator.act(gce.instances()["web"], "suspend")

    assert gce.ok("web", state="started").outcomes == {"web": "updated"}
    assert gce.instances()["web"].status == "running"


def test_a_stopped_instance_that_is_being_deleted_is_not_taken_for_done(gce):
    old = gce.ok("web", state="stopped").of("web")["id"]
    gce.backend.knobs.operation_seconds = 3000
    gce.ok("web", state="absent", wait=False)

    assert gce.ok("web", check=True).outcomes == {"web": "created"}
    assert gce.instances()["web"].id == old


def test_an_instance_with_a_local_ssd_stops_and_keeps_the_data(gce):
    gce.ok("web", machine_type="c3-standard-4-lssd")

    (stop,) = gce.ok("web", machine_type=None, state="stopped").writes

    assert (gce.instances()["web"].status, stop.request.query["discardLocalSsd"]) == ("stopped", ["false"])


def test_tags_in_the_forms_of_google_cloud(gce):
    groups = [{"names": "a"}, {"names": "b", "tags": {"items": ["db"]}}]

    gce.ok(groups=groups, tags={"tag_values": ["web", "ssh"]})

    assert {name: each.raw["tags"]["items"] for name, each in gce.instances().items()} == {
        "a": ["ssh", "web"],
        "b": ["db"],
    }


def test_the_scope_default_stands_for_the_set_that_gcloud_gives(gce):
    gce.ok("web", service_accounts=[{"email": "default", "scopes": "default, storage-ro"}])

    (account,) = gce.instances()["web"].raw["serviceAccounts"]
    assert [each.removeprefix(SCOPE) for each in account["scopes"]] == [
        "devstorage.read_only",
        "logging.write",
        "monitoring.write",
        "pubsub",
        "service.management.readonly",
        "servicecontrol",
        "trace.append",
    ]


@pytest.mark.parametrize("forbidden", [set(), {"machineTypes.get"}], ids=["read", "forbidden"])
def test_types_that_cannot_migrate_stop_for_maintenance(gce, forbidden):
    gce.backend.knobs.forbidden = forbidden
    types = {"gpu": "g2-standard-4", "metal": "c3-standard-192-metal", "plain": "n2-standard-2"}

    gce.ok(groups=[{"names": name, "machine_type": each} for name, each in types.items()])

    policies = {name: each.raw["scheduling"]["onHostMaintenance"] for name, each in gce.instances().items()}
    assert policies == {"gpu": "TERMINATE", "metal": "TERMINATE", "plain": "MIGRATE"}


@pytest.mark.parametrize(("failure", "hint"), [("insufficient_capacity", "later"), ("full_subnetwork", "subnetwork")])
def test_a_full_zone_or_subnetwork_is_a_capacity_error_and_is_not_retried(gce, failure, hint):
    gce.backend.knobs.failing_instances["web"] = failure

    result = gce.run("web")

    assert (result.causes, len(result.writes)) == ({("create", "capacity")}, 1)
    assert (result["changed"], result.of("web")["actions"], gce.held()) == (False, [], [])
    assert hint in result["errors"][0]["hint"]
