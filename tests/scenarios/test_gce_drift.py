"""A task reports no drift and no warning only if the instance matches its options."""

from __future__ import annotations

import pytest

IMAGE = "debian-12-bookworm-v20261201"
B = "us-central1-b"


def drift(cloud, name="web", **options):
    result = cloud.ok(name, **options)
    assert not result.writes
    return {each["option"]: (each["wanted"], each["actual"]) for each in result.of(name)["drift"]}


def put_image(cloud, path, **fields):
    with cloud.backend.world() as world:
        world.put(world.new("image", path, status="READY", diskSizeGb="10", **fields))


def remove_image(cloud, path):
    with cloud.backend.world() as world:
        world.remove(world.get(path))


def test_an_address_that_the_task_does_not_want_is_drift(gce):
    gce.ok(groups=[{"names": "none"}, {"names": "ephemeral", "public_ip": True}, {"names": "web", "static_ip": True}])
    neither = {"public_ip": False, "static_ip": False}

    assert drift(gce, "none", **neither) == {}
    assert drift(gce, "ephemeral", **neither) == {"public_ip": (False, True)}
    assert drift(gce, **neither) == {"public_ip": (False, True), "static_ip": (False, True)}
    assert drift(gce, public_ip=False, static_ip=True) == drift(gce) == {}


@pytest.mark.parametrize("forbidden", [set(), {"images.*", "networks.*", "subnetworks.*"}], ids=["read", "forbidden"])
def test_the_same_name_in_another_project_is_drift(gce, forbidden):
    put_image(gce, "projects/lab-project/global/images/mine", family="debian-12")
    gce.ok("web")
    gce.backend.knobs.forbidden = forbidden
    elsewhere = {"image_project": "lab-project", "network": "projects/lab-host/global/networks/default"}

    by_family = drift(gce, **elsewhere, subnetwork="default")
    by_name = drift(gce, image_family=None, image=IMAGE, image_project="debain-cloud")

    assert set(by_family) == {"image_family", "network", "subnetwork"}
    assert by_name == {"image": tuple(f"projects/{p}/global/images/{IMAGE}" for p in ("debain-cloud", "debian-cloud"))}
    assert drift(gce, project="481516234200", network="default", subnetwork="default") == {}


def test_a_mistyped_image_or_family_is_drift_even_if_the_instances_image_is_gone(gce):
    gce.ok("web")
    remove_image(gce, f"projects/debian-cloud/global/images/{IMAGE}")

    assert list(drift(gce, image_family="debain-12")) == ["image_family"]
    assert list(drift(gce, image_family=None, image="12345")) == ["image"]
    assert drift(gce, image_family=None, image=IMAGE) == {}


def test_an_image_that_was_made_again_under_its_name_is_drift(gce):
    golden = {"image_family": None, "image_project": None, "image": "golden-v1"}
    gce.ok("web", **golden)
    remove_image(gce, "projects/lab-project/global/images/golden-v1")
    put_image(gce, "projects/lab-project/global/images/golden-v1")

    assert list(drift(gce, **golden)) == ["image"]


@pytest.mark.parametrize(
    ("custom", "standard"), [("custom-1-3840", "n1-standard-1"), ("n2-custom-2-8192", "n2-standard-2")]
)
def test_a_custom_type_that_reads_back_as_a_standard_one_is_no_drift(gce, custom, standard):
    assert gce.ok("web", machine_type=custom).of("web")["drift"] == []

    assert gce.instances()["web"].raw["machineType"].endswith(standard)
    assert drift(gce, machine_type=custom) == {}
    assert drift(gce, machine_type="e2-custom-2-8192") == {"machine_type": ("e2-custom-2-8192", standard)}


def test_a_status_that_google_adds_later_is_unknown(gce):
    gce.ok("web")

    def rename_status(request, forward):
        response = forward(request)
        return type(response)(response.status, response.body.replace(b'"RUNNING"', b'"HIBERNATING"'), response.headers)

    gce.gateway.interceptors.append(rename_status)

    assert gce.ok("web").of("web")["status"] == "unknown"


def test_a_data_disk_that_is_unavailable_is_not_ok(gce):
    data = [{"name": "data", "size": 10}]
    gce.ok("web", data_volumes=data)
    with gce.backend.world() as world:
        world.change(gce.held("volume")[0].raw, status="UNAVAILABLE")

    result = gce.run("web", data_volumes=data)

    assert (result.causes, "Delete" in result["msg"], result.writes) == ({("volume", "provider")}, False, [])


@pytest.mark.parametrize("preflight", [True, False])
def test_a_second_instance_of_a_name_and_deployment_in_another_zone_is_warned_of(gce, preflight):
    gce.ok("web", zone=B)
    gce.ok("db", zone=B, deployment="other")

    created = gce.ok("web, db", preflight=preflight)
    rerun = gce.ok("web, db", preflight=preflight)

    assert len(gce.held("instance")) == 4
    assert f"web in {B}" in str(created["warnings"])
    assert "db in" not in str(created["warnings"])
    assert [sum("/aggregated/" in each.request.path for each in run.requests) for run in (created, rerun)] == [1, 0]


def test_user_data_for_an_image_without_cloud_init_is_warned_of(gce):
    script = "#cloud-config\n"

    debian = gce.ok("web", user_data=script)
    own = gce.ok("own", user_data=script, image_family="golden", image_project=None)

    assert "startup-script" in str(debian["warnings"])
    assert "warnings" not in own
    assert "warnings" not in gce.ok("web", user_data=script)
