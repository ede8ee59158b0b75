"""A failed or incomplete read never means "absent" or "no drift"."""

from __future__ import annotations

import pytest

from lab.gce import errors

SCRATCH = {"name": "scratch", "size": 10, "keep": False}
B = "us-central1-b"


def warnings_of(result):
    return str(result.get("warnings", ""))


def is_operation_get(request):
    return "/operations/" in request.path


@pytest.mark.parametrize(
    ("collection", "code"),
    [("instances", "UNREACHABLE"), ("disks", "PARTIAL_SUCCESS"), ("addresses", "LIST_OVERHEAD_QUOTA_EXCEED")],
)
def test_an_incomplete_list_is_a_failed_read(gce, collection, code):
    gce.ok("web", static_ip=True, data_volumes=[SCRATCH])
    gce.backend.knobs.incomplete_lists = {collection: code}

    result = gce.run("web", state="absent")

    assert (result.causes, code in result["msg"]) == ({("preflight", "provider")}, True)
    assert len(gce.held()) == 3


def test_an_empty_page_is_no_failed_read(gce):
    gce.backend.knobs.incomplete_lists = {"instances": "NO_RESULTS_ON_PAGE"}

    assert gce.ok("web", state="absent").outcomes == {"web": "unchanged"}


def test_an_operation_that_is_not_found_at_first_is_asked_for_again(gce):
    gce.backend.knobs.failing_instances["web"] = "stockout"
    misses = [errors.not_found("operation").response()] * 4
    gce.gateway.interceptors.append(
        lambda request, forward: misses.pop() if is_operation_get(request) and misses else forward(request)
    )

    assert gce.run("web").causes == {("create", "capacity")}


@pytest.mark.parametrize("refusal", [errors.not_found("operation"), errors.forbidden("get", "operation")])
def test_an_operation_that_can_never_be_read_is_warned_of(gce, refusal):
    gce.gateway.interceptors.append(
        lambda request, forward: refusal.response() if is_operation_get(request) else forward(request)
    )

    assert "outcome of an operation" in warnings_of(gce.ok("web"))
    assert gce.instances()["web"].status == "running"


@pytest.mark.parametrize(
    "knob", [{"filter_quota_is_spent": True}, {"incomplete_lists": {"operations": "LIST_OVERHEAD_QUOTA_EXCEED"}}]
)
def test_operations_are_read_one_by_one_once_the_quota_for_filters_is_spent(gce, knob):
    vars(gce.backend.knobs).update(knob)
    gce.backend.knobs.failing_instances["bad"] = "stockout"

    result = gce.run("a, b, bad", timeout=60)

    assert (result.causes, sorted(gce.instances())) == ({("create", "capacity")}, ["a", "b"])
    assert sum(each.request.path.endswith("/operations") for each in result.requests) <= 1


def test_a_rerun_says_what_it_could_not_compare(gce):
    wanted = {"state": "stopped", "disk_type": "pd-ssd", "static_ip": False}
    gce.ok("web", **wanted)
    with gce.backend.world() as world:
        path = "projects/debian-cloud/global/images/debian-12-newer"
        world.put(world.new("image", path, status="READY", family="debian-12", diskSizeGb="10"))
    assert warnings_of(gce.ok("web", **wanted)) == ""

    for method, words in {
        "disks.list": ["volumes could not be read", "disk_type could not be compared", "image_family could not be"],
        "addresses.list": ["addresses could not be read"],
        "images.get": ["image_family could not be compared"],
        "zoneOperations.list": ["is being deleted"],
    }.items():
        gce.backend.knobs.forbidden = {method}
        result = gce.ok("web", **wanted)
        assert [each for each in words if each not in warnings_of(result)] == [], method
        assert result.of("web")["drift"] == []


def test_a_launch_says_what_it_could_not_check(gce):
    assert warnings_of(gce.ok("web", check=True)) == ""

    for method, words in {
        "machineTypes.get": "machine type 'e2-small' could not be read",
        "regions.get": "quotas of us-central1 could not be read",
        "projects.get": "project could not be read",
        "instances.aggregatedList": "other zones could not be listed",
    }.items():
        gce.backend.knobs.forbidden = {method}
        assert words in warnings_of(gce.ok("web", check=True))
    gce.backend.knobs.forbidden = set()
    gce.backend.quirks.reports_region_quotas = False
    gce.backend.knobs.unreachable_zones = {B}

    result = gce.ok("web")

    assert ("quotas of us-central1" in warnings_of(result), B in warnings_of(result)) == (True, True)
    assert list(gce.instances()) == ["web"]


def test_project_metadata_that_cannot_be_read_blocks_no_launch(gce):
    gce.backend.knobs.vm_dns_setting, gce.backend.knobs.zonal_dns_by_metadata = "GLOBAL_DEFAULT", True
    gce.operator.create_instance("web", B)
    gce.gateway.interceptors.append(
        lambda request, forward: (
            gce.backend.trouble("refused", request) if "commonInstanceMetadata" in request.target else forward(request)
        )
    )

    assert "project could not be read" in warnings_of(gce.ok("web"))
    assert len(gce.held("instance")) == 2


def test_a_boot_disk_that_no_list_shows_yet_is_still_compared(gce):
    gce.ok("web")
    gce.backend.knobs.incomplete_lists = {"disks": "NO_RESULTS_ON_PAGE"}

    assert [each["option"] for each in gce.ok("web", disk_type="pd-ssd").of("web")["drift"]] == ["disk_type"]
